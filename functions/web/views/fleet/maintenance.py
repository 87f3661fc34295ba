import re
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from functions.inventory.operations.resources import list_resources
from functions.monitoring.models.maintenance import Window
from functions.monitoring.operations import maintenance
from functions.web.view import Done, Screen, View, Visit, command_view
from functions.web.views.fleet import form_values
from functions.web.views.fleet.form_values import Form
from shared.errors import Invalid

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SCHEDULE_FIELDS = ("repeat", "timezone", "days", "time", "cron", "duration_s", "starts_at", "ends_at")
_WEEKLY = re.compile(rf"(\d+) (\d+) \* \* (\*|(?:(?:{'|'.join(_DAYS)}),?)+)")


class WindowTimes(NamedTuple):
    """A window's times as its form shows them, in the window's time zone."""

    repeat: str = "once"
    starts_at: datetime | None = None
    ends_at: datetime | None = None
    days: tuple[str, ...] = ("sun",)
    time: str = "04:00"


def _window_times(window: Window) -> WindowTimes:
    zone = ZoneInfo(window.timezone)
    start, end = (at and at.astimezone(zone) for at in (window.starts_at, window.ends_at))
    if not (weekly := _WEEKLY.fullmatch(window.cron or "")):
        return WindowTimes("cron" if window.cron else "once", start, end)
    minute, hour, days = weekly.groups()
    weekdays = _DAYS if days == "*" else tuple(days.split(","))
    return WindowTimes("weekly", start, end, weekdays, f"{hour:0>2}:{minute:0>2}")


def _show_windows(visit: Visit) -> Screen:
    windows = visit.query(maintenance.list_windows)
    covered = visit.list_all(list_resources) if any(it.resource_id for it in windows.items) else []
    return Screen(
        "fleet/maintenance.html",
        windows=windows,
        times={window.id: _window_times(window) for window in windows.items},
        names={resource.id: resource.name for resource in covered},
    )


def _show_new_form(visit: Visit) -> Screen:
    maintenance.create_window.authorise(visit.actor)
    return _form_screen(None, WindowTimes(), visit.list_all(list_resources, retired=False))


def _show_edit_form(visit: Visit, id: UUID) -> Screen:
    window = visit.call(maintenance.get_window, id=id)
    return _form_screen(
        window, _window_times(window), visit.list_all(list_resources) if window.resource_id else []
    )


def _form_screen(window: Window | None, times: WindowTimes, resources: list[Any]) -> Screen:
    return Screen("fleet/window.html", window=window, times=times, resources=resources, days=_DAYS)


def _create_window(visit: Visit) -> Done:
    kind, _, handle = visit.request.form.get("covers", "").partition(":")
    covers = {kind: handle} if kind in ("space", "resource") else {}
    window = visit.submit(maintenance.create_window, **covers, **_read_schedule(visit.request.form))
    if window.ends_at and window.ends_at <= datetime.now(UTC):
        return Done("Saved, but this window is already over, so it holds back no alerts.", "/maintenance")
    return Done("The window is open." if window.active else "Planned.", "/maintenance")


def _update_window(visit: Visit, id: UUID) -> Done:
    schedule = _read_schedule(visit.request.form)
    # The parts of a schedule only make sense together.
    made_from = dict.fromkeys([*schedule, "timezone"], _SCHEDULE_FIELDS)
    visit.submit_changes(maintenance.update_window, made_from, id=id, **schedule)
    return Done("Saved.", "/maintenance")


def _read_schedule(form: Form) -> dict[str, Any]:
    bounds = {name: form_values.read_datetime(form, name) for name in ("starts_at", "ends_at")}
    if (repeat := form.get("repeat", "once")) == "once":
        if not bounds["ends_at"]:
            raise Invalid("Say when it ends.")
        return bounds | {"cron": None, "duration_s": None}
    cron = _read_weekly_cron(form) if repeat == "weekly" else form.get("cron", "")
    return bounds | {"cron": cron, "duration_s": form_values.read_seconds(form, "duration_s")}


def _read_weekly_cron(form: Form) -> str:
    days, time = form.getlist("days"), re.fullmatch(r"(\d\d):(\d\d)", form.get("time", ""))
    if not (days and time):
        raise Invalid("Choose at least one day, and the time at which it opens.")
    return f"{int(time[2])} {int(time[1])} * * {'*' if set(days) == set(_DAYS) else ','.join(days)}"


VIEWS = [
    View("GET", "/maintenance", _show_windows),
    View("GET", "/maintenance/new", _show_new_form),
    View("GET", "/maintenance/<uuid:id>", _show_edit_form),
    View("POST", "/maintenance", _create_window),
    View("POST", "/maintenance/<uuid:id>", _update_window),
    command_view("/maintenance/<uuid:id>/delete", maintenance.delete_window, "Window removed."),
]
