"""Answers what a diagnosis asks about paths, names and certificates. None of it is stored."""

import posixpath
import re
import stat
from contextlib import suppress
from pathlib import PurePosixPath

from functions.recorder.collectors.files import account_name, file_type
from functions.recorder.models.questions import Certificate, PathStatus, Questions
from functions.recorder.shell import Reply, as_text, compact, quote, quote_all

_MOST_PATHS = 200
_MOST_NAMES = 20
_MOST_CERTIFICATES = 20
_HOST_NAME = re.compile(r"\w[\w.-]{0,252}", re.ASCII)

# Only a key's public half leaves the host. Names are looked up side by side, since a dead resolver is slow.
_FUNCTIONS = compact(r"""
describe_path() {
  section path; print "$1"
  format='%f|%s|%u|%U|%g|%G|%y|%z'
  if within 1 stat -L -c "$format" "$1" || { [ $? -lt 124 ] && stat -c "$format" "$1"; }; then readlink -f "$1"
  elif [ $? -lt 124 ]; then
    folder=${1%/*}
    while [ -n "$folder" ] && [ ! -e "$folder" ]; do folder=${folder%/*}; done
    [ -d "$folder/" ] && [ ! -x "$folder/" ] || echo absent
  fi
}
resolve() {
  found=$(within 2 getent ahosts "$1")
  case $? in 0 | 2) printf '%s\n' "$1 $(print "$found" | awk '!seen[$1]++ { printf "%s ", $1 }')" ;; esac
}
describe_certificate() {
  section certificate; print "$1"; print "$2"
  [ ! -f "$1" ] || head -c 100000 "$1" | sed -n '/^-----BEGIN CERTIFICATE/,/^-----END CERTIFICATE/p'
  [ ! -f "$2" ] || within 2 openssl pkey -in "$2" -passin pass: -pubout
}
""")
_PUBLIC_KEY = re.compile(rb"-----BEGIN PUBLIC KEY-----.*?-----END PUBLIC KEY-----", re.DOTALL)


def script(questions: Questions) -> str:
    asked = (PurePosixPath(posixpath.normpath(path)) for path in questions.paths if _is_usable(path))
    paths = dict.fromkeys(str(each) for path in asked for each in (path, *path.parents))
    names = [name for name in dict.fromkeys(questions.names) if _HOST_NAME.fullmatch(name)][:_MOST_NAMES]
    pairs = [(it.path, it.key_path or "") for it in questions.certificates if _is_usable(it.path)]
    pieces = [
        *(f"describe_path {quote(path)}\n" for path in list(paths)[:_MOST_PATHS]),
        *(
            f"describe_certificate {quote_all([path, key if _is_usable(key) else ''])}\n"
            for path, key in pairs[:_MOST_CERTIFICATES]
        ),
    ]
    if names:
        pieces.append(f"section names; for name in {quote_all(names)}; do resolve $name & done; wait\n")
    return _FUNCTIONS + "".join(pieces) if pieces else ""


def parse_paths(reply: Reply) -> list[PathStatus]:
    return [_parse_path(as_text(section).split("\n"), reply) for section in reply.all("path")]


def parse_names(reply: Reply) -> dict[str, list[str]]:
    return {name: addresses for name, *addresses in map(str.split, reply.lines("names"))}


def parse_certificates(reply: Reply) -> list[Certificate]:
    return [_parse_certificate(section) for section in reply.all("certificate")]


def _is_usable(path: str) -> bool:
    return path.startswith("/") and path.isprintable() and len(path) <= 300


def _parse_path(lines: list[str], reply: Reply) -> PathStatus:
    path, status, real_path = [*lines, "", ""][:3]
    if status.count("|") != 7:
        return PathStatus(path=path, exists=False if status == "absent" else None)
    hex_mode, size, uid, user, gid, group, modified, changed = status.split("|")
    return PathStatus(
        path=path,
        exists=True,
        type=file_type(int(hex_mode, 16)),
        owner=account_name(uid, user),
        group=account_name(gid, group),
        mode=f"{stat.S_IMODE(int(hex_mode, 16)):03o}",
        size=int(size),
        real_path=real_path or None,
        modified_at=reply.parse_time(modified),
        changed_at=reply.parse_time(changed),
    )


def _parse_certificate(section: bytes) -> Certificate:
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    path, key_path, pem = section.split(b"\n", 2)
    found = Certificate(path=as_text(path), key_path=as_text(key_path) or None)
    try:
        certificate = x509.load_pem_x509_certificate(pem)
        found.subject = certificate.subject.rfc4514_string()
    except (ValueError, x509.InvalidVersion):
        found.error = "It holds no certificate in PEM form that the login can read."
        return found
    found.not_before, found.not_after = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if key := _PUBLIC_KEY.search(pem):
        with suppress(ValueError, UnsupportedAlgorithm):
            found.key_matches = load_pem_public_key(key[0]) == certificate.public_key()
    return found
