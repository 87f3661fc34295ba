"""Turns a file's bytes into text with plain line ends, and edited text back into the file's own form."""

import codecs
import re
from dataclasses import dataclass

from shared.domain.diffing import BoundedMatcher
from shared.errors import Invalid


@dataclass(frozen=True)
class TextFile:
    raw: str
    """With the line ends that the file has."""
    encoding: str

    @property
    def text(self) -> str:
        return plain_line_ends(self.raw)

    @property
    def newline(self) -> str:
        """The line end that most of its lines have."""
        return "\r\n" if 2 * self.raw.count("\r\n") > self.raw.count("\n") else "\n"

    def with_own_line_ends(self, text: str) -> str:
        """Give each unchanged line the end that it had, and every other line the file's usual one."""
        if self.raw.count("\r\n") in (0, self.raw.count("\n")):
            return text.replace("\n", self.newline)
        old, new = split_lines(self.raw), split_lines(text)
        result = [line.replace("\n", self.newline) for line in new]
        matcher = BoundedMatcher(split_lines(self.text), new, autojunk=False)
        for start, new_start, size in matcher.get_matching_blocks():
            result[new_start : new_start + size] = old[start : start + size]
        return "".join(result)

    def encode(self, text: str) -> bytes:
        if self.encoding == "utf-8-sig":
            text = text.removeprefix("\ufeff")
        try:
            return self.with_own_line_ends(text).encode(self.encoding)
        except UnicodeEncodeError:
            raise Invalid(
                "The file is not UTF-8, and its encoding lacks a character of the new text."
            ) from None


def decode_file(data: bytes) -> TextFile:
    """Read bytes as UTF-8, or else as Latin-1, which gives every byte back unchanged."""
    encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    try:
        return TextFile(data.decode(encoding), encoding)
    except UnicodeDecodeError:
        return TextFile(data.decode("latin-1"), "latin-1")


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """Split after each newline only. `str.splitlines` also splits at form feeds and other characters."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)
