"""Keeps the gateway's memory small, and its garbage collections short."""

import ctypes
import gc
import linecache
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_M_ARENA_MAX = -8
_ARENAS = 2


def limit_malloc_arenas() -> None:
    """Make threads share their free memory. glibc would keep up to eight pools of it for each core."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _ARENAS)


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """For imports, which make many objects and little garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def freeze_loaded_code() -> None:
    """Leave all that exists now out of later collections, each of which would hold up requests for 0.1 s."""
    # pydantic has read the source of every model, for the fields' docstrings.
    linecache.clearcache()
    return_free_memory()
    gc.freeze()


def return_free_memory() -> None:
    """Give unused memory back to the system, which glibc does not do by itself."""
    gc.collect()
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
