"""Builds the one read-only shell script of a look, and reads its reply.

The script prints sections. A line that starts with a random mark, which no file or log can know, begins each.
"""

import base64
import binascii
import re
import shlex
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from shared.domain.targets import INSPECTION_MARK
from shared.errors import Permanent

_MOST_BYTES = 48 * 2**20
_CLOCK_NOISE_S = 2
_FRAME = re.compile(
    INSPECTION_MARK + r"\n([A-Za-z0-9+/=\s]*)\nvoid-clock (\d+(?:\.\d+)?)\S* ([+-]\d\d)(\d\d)"
)
_UNDECODABLE = re.compile(r"([\udc80-\udcff])")
_GZIP_MAGIC = b"\x1f\x8b"

_PRELUDE = r"""
# Commands start in bash. dash runs the same script with a quarter less CPU.
[ -z "$BASH_EXECUTION_STRING" ] || [ ! -x /bin/dash ] || exec /bin/dash -c "$BASH_EXECUTION_STRING"
zone=$(date +%z)
export LC_ALL=C TZ=UTC0 PATH="$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
cd /
has() { command -v "$1" >/dev/null 2>&1; }
for program in awk base64 find sha256sum stat tr xargs; do
  has $program || { echo "The recorder needs the program $program, which is missing." >&2; exit 1; }
done
# A dead network share or a stuck daemon must not hold up the rest.
if has timeout; then within() { timeout -s KILL "$@"; }; else within() { shift; "$@"; }; fi
has gzip || gzip() { cat; }
mark=$(head -c 18 /dev/urandom | base64) now=$(date +%s) user=$(id -u)
section() { printf '\n%s %s\n' "$mark" "$1"; }
gap() { section gap; echo "$1"; }
print() { printf '%s\n' "$1"; }
# Tells whether a cheap summary of some facts differs from the last look's.
differs() {
  digest=$(print "$2" | sha256sum)
  digest=${digest%% *}
  case " $digests " in *" $1=$digest "*) return 1 ;; esac
  section "$1.digest"; echo "$digest"
  anything_differs=yes
}
# Prints the process id, name, control group and target of each open file that matches a pattern.
open_files() {
  within 5 ls -l /proc/[0-9]*/fd/ | PATTERN=$1 awk '
    /^\/proc/ { split($0, part, "/"); pid = part[3]; name = "" }
    $1 ~ /^l.w/ && $NF ~ ENVIRON["PATTERN"] {
      if (name == "") {
        file = "/proc/" pid "/comm"; getline name < file; close(file)
        file = "/proc/" pid "/cgroup"; group = ""
        while ((getline line < file) > 0) if (line ~ /\.service/) group = line
        close(file)
      }
      print pid "\t" name "\t" group "\t" $NF
    }'
}
"""
_ENVELOPE = """
echo {inspection_mark}
{{ printf %s "$mark"
section user; echo "$user"
{body}
section end; }} 2>/dev/null </dev/null | gzip -c | base64
echo "void-clock $(date +%s.%N) $zone"
"""


def quote(text: str) -> str:
    """Quote any text as one word of the shell. Bytes that are not UTF-8 come as surrogates."""
    parts = _UNDECODABLE.split(text.replace("\0", ""))
    parts[::2] = map(shlex.quote, parts[::2])
    parts[1::2] = (rf'''"$(printf '\{ord(byte) - 0xDC00:o}')"''' for byte in parts[1::2])
    return "".join(parts)


def quote_all(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))


def assign(**values: str | int | Iterable[str]) -> str:
    """Return shell code that sets variables. A list becomes lines, and loses any item with a line break."""
    texts = {
        name: str(value) if isinstance(value, str | int) else "\n".join(it for it in value if "\n" not in it)
        for name, value in values.items()
    }
    return "".join(f"{name}={quote(text)}\n" for name, text in texts.items())


def compact(code: str) -> str:
    """Drop the comments and indentation of fixed shell code, which would be sent at every look."""
    lines = (line.strip() for line in code.splitlines())
    return "".join(f"{line}\n" for line in lines if line and not line.startswith("#"))


def build_script(pieces: Iterable[str], digests: Mapping[str, str]) -> str:
    known = assign(digests=" ".join(f"{name}={digest}" for name, digest in digests.items()))
    return compact(_PRELUDE) + known + _ENVELOPE.format(inspection_mark=INSPECTION_MARK, body="".join(pieces))


def as_text(data: bytes) -> str:
    """Decode what a host printed. A byte that is not UTF-8 is written out, so that no difference is lost."""
    return data.decode(errors="backslashreplace").replace("\0", "")


@dataclass
class Reply:
    sections: dict[str, list[bytes]]
    received_at: datetime
    clock_offset_s: float = 0
    zone_offset: timedelta = field(default_factory=timedelta)
    """How far the host's local time is ahead of UTC."""

    def has(self, name: str) -> bool:
        return name in self.sections

    def all(self, name: str) -> list[bytes]:
        return self.sections.get(name, [])

    def text(self, name: str) -> str:
        return as_text(b"\n".join(self.all(name))).strip("\n")

    def lines(self, name: str) -> list[str]:
        return [line for line in self.text(name).split("\n") if line]

    @property
    def digests(self) -> dict[str, str]:
        """The new digest of each summary that differed."""
        names = (name for name in self.sections if name.endswith(".digest"))
        return {name.removesuffix(".digest"): self.text(name) for name in names}

    def moment(self, host_time: datetime | float) -> datetime | None:
        """Convert a time on the host's clock to Void's. Returns None for one that is out of any range."""
        try:
            when = host_time if isinstance(host_time, datetime) else datetime.fromtimestamp(host_time, UTC)
            return when.astimezone(UTC) - timedelta(seconds=self.clock_offset_s)
        except (OverflowError, OSError, ValueError):
            return None

    def parse_time(self, text: str) -> datetime | None:
        """Read a time as `stat`, systemd and Docker print it. They write "never" as nothing or as year 1.

        It is UTC, except that Podman keeps the zone in which a time was written.
        """
        found = re.search(r"([12]\d{3}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?)([+-][01]\d:[0-5]\d)?", text)
        return self.moment(datetime.fromisoformat(found[1] + (found[2] or "Z"))) if found else None


def read_reply(output: str, received_at: datetime) -> Reply | None:
    """Read what the script printed, among whatever a login prints. Returns None if it did not run to its end."""
    if not (frame := _FRAME.search(output)):
        return None
    try:
        data = base64.b64decode(frame[1])
        if data.startswith(_GZIP_MAGIC):
            data = zlib.decompressobj(wbits=31).decompress(data, _MOST_BYTES)
    except (binascii.Error, zlib.error):
        return None
    if len(data) >= _MOST_BYTES:
        raise Permanent(f"It sent more than {_MOST_BYTES // 2**20} MB.")
    mark, *parts = data.split(b"\n" + data.partition(b"\n")[0] + b" ")
    sections: dict[str, list[bytes]] = {}
    for part in parts:
        name, _, body = part.partition(b"\n")
        sections.setdefault(as_text(name), []).append(body)
    if not mark or "end" not in sections:
        return None
    offset_s = float(frame[2]) - received_at.timestamp()
    zone = timedelta(hours=int(frame[3]), minutes=int(frame[3][0] + frame[4]))
    return Reply(sections, received_at, offset_s if abs(offset_s) > _CLOCK_NOISE_S else 0, zone)
