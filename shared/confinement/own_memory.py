"""Lets a forked process pay for its memory while it waits, and not one page at a time while it works."""

from contextlib import suppress
from pathlib import Path

from shared.confinement import libc

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MADV_POPULATE_WRITE = 23
_SPARE_HEAP = 8 << 20
_LARGEST_MAPPING = 40 << 20
"""Larger ones are address space that a library has reserved and will not use."""


def take_own_memory() -> None:
    """Grow the heap, and copy the pages that are still shared with the parent. This needs glibc and Linux 5.14."""
    with suppress(AttributeError, OSError):
        libc.call("mallopt", _M_TRIM_THRESHOLD, 4 * _SPARE_HEAP)
        libc.call("mallopt", _M_MMAP_THRESHOLD, 2 * _SPARE_HEAP)
        bytearray(_SPARE_HEAP)
        for line in Path("/proc/self/maps").read_text().splitlines():
            addresses, rights, _, _, _, *name = line.split()
            start, end = (int(address, 16) for address in addresses.split("-"))
            if rights == "rw-p" and name in ([], ["[heap]"]) and end - start < _LARGEST_MAPPING:
                libc.call("madvise", start, end - start, _MADV_POPULATE_WRITE)
