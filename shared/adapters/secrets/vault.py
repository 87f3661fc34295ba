"""`vault:NAME`: what a password manager's command prints for that name. Only the settings name the command."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from shared.adapters.secrets import env
from shared.errors import Invalid, Unavailable, VoidError
from shared.settings import settings

UNLOCKING_VARIABLES = ("BW_SESSION", "OP_SERVICE_ACCOUNT_TOKEN", "OP_CONNECT_TOKEN")

_TIMEOUT_S = 20
_LARGEST = 1_000_000
_OWN_VARIABLES = ("BW_", "BITWARDENCLI_", "NODE_EXTRA_CA_CERTS", "OP_", "PASSWORD_STORE_", "GNUPGHOME")
# With these, bw prints something other than the value, or exits with 0 when it fails.
_MISLEADING_VARIABLES = ("BW_RESPONSE", "BW_QUIET", "BW_CLEANEXIT")
# What the command prints is never passed on, because it may quote the secret. These are the words of bw, op and pass.
_CAUSES: tuple[tuple[str, type[VoidError], str], ...] = (
    (
        r"vault is locked|you are not logged in",
        Unavailable,
        "the vault is locked. Run `bw login` or `bw unlock`, and put the new BW_SESSION in .env in the data folder",
    ),
    (
        r"not (currently )?signed in|no accounts configured|session expired",
        Unavailable,
        "1Password is not signed in. Put OP_SERVICE_ACCOUNT_TOKEN in .env in the data folder",
    ),
    (
        r"decryption failed",
        Unavailable,
        "the vault is locked: gpg lacks the key, or its passphrase, for which Void cannot ask",
    ),
    (r"more than one (result|item)", Invalid, "several items match that name. Use the item's id"),
    (r"invalid secret reference", Invalid, "it should have the form vault:op://VAULT/ITEM/FIELD"),
    (
        r"not a login|no \w+ available for this|does not have a field",
        Invalid,
        "the item has no such field, or that is empty",
    ),
    (
        r"^not found\.|is not in the password store|isn't an item|isn't a vault",
        Invalid,
        "the vault has no such item",
    ),
)
_PASS = ("pass", "gopass", "passage")
_FIELD = re.compile(r"[\w -]+:( |$)|otpauth://")
_TREE = re.compile(r"[├└]──|[|`]--")


class VaultSecrets:
    def get(self, place: str) -> str:
        program, *options = shlex.split(settings().vault_command)
        printed = _run_command(program, [*options, place], f"Cannot read vault:{place}")
        # The final newline is no part of a password, but OpenSSH refuses a key without one.
        value = printed.rstrip("\r\n")
        if Path(program).name in _PASS:
            value = _without_pass_fields(value, place)
        return value + "\n" if "\n" in value else value

    def put(self, place: str, value: str) -> None:
        raise Invalid(f"Void cannot set vault:{place}. Add it in your password manager, or use a bare name.")

    def list_places(self) -> list[str]:
        """List nothing: the vault may hold much that is no business of Void's, or of its agents."""
        return []


def _run_command(program: str, arguments: list[str], failure: str) -> str:
    if not (found := shutil.which(os.path.expanduser(program))):  # noqa: PTH111 (this form never raises)
        raise Invalid(
            f"{failure}: there is no program {program}. Install it, or give its full path in VOID_VAULT_COMMAND."
        )
    try:
        with subprocess.Popen(
            [found, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_command_environment(Path(found)),
            start_new_session=True,  # So that it cannot ask for a passphrase on Void's terminal.
        ) as process:
            try:
                output, complaint = process.communicate(timeout=_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise Unavailable(
                    f"{failure}: {program} did not answer in {_TIMEOUT_S} s. It may be waiting for a passphrase."
                ) from None
    except OSError as error:
        raise Invalid(f"{failure}: {program} does not start ({error.strerror}).") from None
    if process.returncode:
        for words, kind, cause in _CAUSES:
            if re.search(words, complaint.decode(errors="replace"), re.IGNORECASE | re.MULTILINE):
                raise kind(f"{failure}: {cause}.")
        raise Unavailable(
            f"{failure}: {program} ended with status {process.returncode}. Run it as Void's user to see why."
        )
    if len(output) <= _LARGEST and b"\0" not in output:
        with suppress(UnicodeDecodeError):
            return output.decode()
    raise Invalid(f"{failure}: it is not UTF-8 text of at most 1 MB.")


def _command_environment(program: Path) -> dict[str, str]:
    """Give the command its own variables from `.env`, as it is now, and none of Void's settings."""
    stored = {name: it for name, it in env.read_env_file().items() if it and name.startswith(_OWN_VARIABLES)}
    # systemd gives root's service no HOME, and that is where these programs keep the vault.
    given = {"HOME": os.path.expanduser("~"), **os.environ, **stored}  # noqa: PTH111
    given |= {"BW_NOINTERACTION": "true", "LC_ALL": "C.UTF-8", "LANGUAGE": "en", "NO_COLOR": "1"}
    # A bw from npm needs the node beside it, which a service's PATH may lack.
    given["PATH"] = os.pathsep.join([given.get("PATH", os.defpath), str(program.parent)])
    return {
        name: value
        for name, value in given.items()
        if not name.upper().startswith("VOID_") and name not in _MISLEADING_VARIABLES
    }


def _without_pass_fields(entry: str, place: str) -> str:
    """By the custom of pass, a password stands on the first line, with lines such as `login: me` below it."""
    first, *others = [line for line in entry.splitlines() if line] or [""]
    if others and _TREE.match(others[0]):
        raise Invalid(f"Cannot read vault:{place}: it is a folder of the vault, and not an item.")
    # A key with headers, or a YAML file, has such lines too.
    is_document = first.startswith(("---", "# ")) or _FIELD.match(first)
    return first if others and _FIELD.match(others[0]) and not is_document else entry
