"""Jinja, with everything escaped unless it is marked as safe."""

import json
import shlex
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlencode, urlsplit

from flask import Request
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from functions.capture.progress import format_progress
from functions.monitoring.probes import KINDS as CHECK_KINDS
from functions.search.addresses import hit_path
from functions.web import addresses, assets, diffs, draft_wording, prose, wording
from functions.web.view import zone_names
from functions.workspace.models import Priority, ProjectStatus, TaskStatus, Theme
from shared.domain.durations import format_estimate
from shared.domain.job_names import name_job
from shared.domain.models import UUID_PATTERN
from shared.domain.timecode import format_timecode
from shared.domain.wording import format_count
from shared.errors import remove_error_codes
from shared.model_settings import model_settings

_TIME_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))
_IRREGULAR_PAST_TENSES = {
    "ask": "asked for",
    "awaiting_approval": "asked for",
    "cancel": "cancelled",
    "conflict": "found a conflict in",
    "done": "finished",
    "fulfil": "fulfilled",
    "held": "held",
    "retry": "retried",
    "rolled_back": "rolled back",
    "running": "started",
    "set": "set",
    "step": "advanced",
    "timed_out": "timed out",
    "undo": "undid a change to",
    "undone": "undid",
    "withdraw": "withdrew",
}


def render(template: str, /, **values: Any) -> str:
    return _environment.get_template(template).render(values)


def _render_relative_time(moment: datetime) -> Markup:
    local = moment.astimezone()
    seconds = (datetime.now(UTC) - moment).total_seconds()
    span = next(
        (f"{abs(seconds) // size:.0f} {unit}" for size, unit in _TIME_UNITS if abs(seconds) >= size), None
    )
    if abs(seconds) > 7 * 86400:
        words = _format_day(local.date())
    elif seconds < -1:
        words = f"in {span or f'{-seconds:.0f} s'}"
    else:
        words = f"{span} ago" if span else "just now"
    return Markup('<time datetime="{}" title="{:%Y-%m-%d %H:%M %Z}">{}</time>').format(
        moment.isoformat(timespec="seconds"), local, words
    )


def _render_due_time(moment: datetime) -> Markup:
    """Render when something is next due. A time that has passed means that it waits for its worker."""
    return (
        _render_relative_time(moment)
        if moment > datetime.now(UTC) + timedelta(seconds=1)
        else Markup("due now")
    )


def _format_day(day: date) -> str:
    return f"{day.day} {day:%b}" + ("" if day.year == date.today().year else f" {day.year}")


def _past_tense(action: str) -> str:
    """Put an audit entry's action, which is a verb or a new status, in the past tense."""
    regular = action if action.endswith("ed") else f"{action.removesuffix('e')}ed"
    return _IRREGULAR_PAST_TENSES.get(action, regular).replace("_", " ")


def _current_url_with(request: Request, **changes: object) -> str:
    """Return the current URL with some query parameters changed. The offset is reset unless one is given."""
    query = request.args.to_dict() | {"offset": None} | changes
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{request.path}?{given}" if given else request.path


_environment = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters |= {
    "ago": _render_relative_time,
    "cause": lambda error: remove_error_codes(error or ""),
    "counted": format_count,
    "day": _format_day,
    "diff_lines": diffs.parse_diff_lines,
    "due": _render_due_time,
    "prose": prose.prepare_for_display,
    "host": lambda url: (urlsplit(url).hostname or "").removeprefix("www."),
    "href": addresses.item_url,
    "hit_href": hit_path,
    "job_name": name_job,
    "json": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    "markdown": prose.render_markdown,
    "outline": prose.heading_outline,
    "past": _past_tense,
    "quoted": shlex.quote,
    "estimate": format_estimate,
    "snippet": prose.clean_snippet,
    "timecode": format_timecode,
    "without_ids": wording.remove_ids,
    "word": wording.format_label,
}
_environment.tests["diff"] = diffs.is_diff
_environment.tests["uuid"] = lambda value: isinstance(value, str) and bool(UUID_PATTERN.fullmatch(value))
_environment.globals |= {
    "address": addresses.entity_url,
    "compare_texts": diffs.compare_texts,
    "describe_effect": draft_wording.describe_effect,
    "here": _current_url_with,
    "format_progress": format_progress,
    "format_value": wording.format_value,
    "icon": assets.render_icon,
    "now": lambda: datetime.now(UTC),
    "outside_recipients": lambda: model_settings().outside_recipients,
    "readable_fields": draft_wording.readable_fields,
    "static": assets.static_url,
    "today": date.today,
    "type_icon": lambda name: assets.render_icon(addresses.TYPES.get(name, ("", "circle-dot"))[1]),
    "zones": lambda: sorted(zone_names()),
    "CHECK_KINDS": CHECK_KINDS,
    "PRIORITIES": get_args(Priority),
    "PROJECT_STATUSES": get_args(ProjectStatus),
    "TASK_STATUSES": get_args(TaskStatus),
    "TYPES": addresses.TYPES,
    "THEMES": get_args(Theme),
}
