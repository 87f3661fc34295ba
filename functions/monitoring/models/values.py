"""Types that monitoring's models share."""

from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Literal
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, AwareDatetime, ConfigDict, Field, StringConstraints

from shared.domain.validation import matching

State = Literal["unknown", "up", "degraded", "down"]
Status = Literal["running", "stopped", "down", "unknown"]
Severity = Literal["info", "warning", "critical"]
SignalState = Literal["open", "acknowledged", "muted", "resolved"]
Tone = Literal["info", "success", "warning", "failure"]
Purpose = Literal["alert", "cause", "reminder", "recovery"]

WORST_FIRST: tuple[Status, ...] = ("down", "stopped", "unknown", "running")
YEAR_S = 366 * 86_400

_known_timezones = cache(available_timezones)


def _validate_moment(moment: datetime) -> datetime:
    if not 2000 <= moment.year <= 2200:
        raise ValueError("must be between the years 2000 and 2200")
    return moment.astimezone(UTC)


def _validate_timezone(name: str) -> str:
    if name not in _known_timezones():
        raise ValueError("must be a time zone such as Europe/Berlin")
    return name


def _validate_cron(text: str) -> str:
    if len(text.split()) != 5:
        raise ValueError("must have five fields, such as `0 4 * * sun`")
    try:
        CronSim(text, datetime.now(UTC))
    except (CronSimError, ValueError) as error:
        raise ValueError(f"is not a cron expression: {error}") from None
    return text


Moment = Annotated[AwareDatetime, AfterValidator(_validate_moment)]
Zone = Annotated[str, AfterValidator(_validate_timezone)]
Cron = Annotated[str, StringConstraints(max_length=200), AfterValidator(_validate_cron)]
Seconds = Annotated[int, Field(ge=1, le=YEAR_S)]
Timeout = Annotated[float, Field(ge=0.1, le=300, description="One deadline for the whole probe, in seconds.")]
Failures = Annotated[int, Field(ge=1, le=100, description="How many failures in a row change the state.")]
PushToken = Annotated[
    str, matching(r"^[A-Za-z0-9_-]{8,100}$", "should be 8 to 100 letters, digits, dashes and underscores")
]
NotifierUrl = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=4_000),
    Field(description="An Apprise URL, a plain webhook's `http(s)` address, or a pointer to either."),
]

TIMEOUT_S = 10.0
FAILURES = 3

# Every entity has a method `state`, so the field that JSON calls `state` is `status` in Python.
ALIASED = ConfigDict(validate_by_name=True, serialize_by_alias=True)
