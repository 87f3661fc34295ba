"""Errors that carry a message for the user. REST, MCP and the web app each turn them into their own kind of reply."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_ERROR_CODES = re.compile(r"\[(?:Errno -?\d+|SSL: \w+)\] | \(_ssl\.c:\d+\)")


def remove_error_codes(message: str) -> str:
    """Remove the codes that Python puts around an error's own words, such as `[Errno 111]`."""
    return _ERROR_CODES.sub("", message)


class VoidError(Exception):
    status = 500
    code = "internal"

    def __init__(self, message: str, *, code: str | None = None, **details: Any) -> None:
        self.message = remove_error_codes(message)
        super().__init__(self.message)
        self.code = code or self.code
        self.details = details

    def headers(self) -> dict[str, str]:
        """Return the headers of its HTTP reply."""
        if self.status == 401:
            return {"WWW-Authenticate": "Bearer"}
        return {"Retry-After": str(self.details["retry_after"])} if "retry_after" in self.details else {}

    def body(self) -> dict[str, Any]:
        return {"error": {"code": self.code, "message": self.message, "details": self.details}}


class Invalid(VoidError):
    status, code = 400, "invalid"


class Unauthorized(VoidError):
    status, code = 401, "unauthorized"


class Forbidden(VoidError):
    status, code = 403, "forbidden"


class NotFound(VoidError):
    status, code = 404, "not_found"


class Conflict(VoidError):
    status, code = 409, "conflict"


class TooLarge(VoidError):
    status, code = 413, "too_large"


class TooManyRequests(VoidError):
    status, code = 429, "too_many_requests"


class Unavailable(VoidError):
    """Something Void depends on is down. A job that raises this is parked and keeps its tries."""

    status, code = 503, "unavailable"


class Permanent(VoidError):
    """Trying again cannot help. A job that raises this is dead-lettered at once."""

    status, code = 422, "unprocessable"


class PromptTooLong(Permanent):
    """A text does not fit the model's context."""


def convert_disk_full(error: Exception) -> Exception:
    """Turn a full disk into `Unavailable`: it can hit any write, and is neither a bug nor the job's fault."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable(f"The disk is full: {error.strerror}.")
    return error


@contextmanager
def explain_os_errors(failure: str, kind: type[VoidError] = Unavailable) -> Iterator[None]:
    """Turn an `OSError` into a message that says what failed and why."""
    try:
        yield
    except OSError as error:
        raise kind(f"{failure}: {error.strerror or error}.") from error
