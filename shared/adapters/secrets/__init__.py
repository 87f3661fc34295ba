"""Resolves pointers to secret values, at the moment of use."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from shared.adapters.secrets import file
from shared.adapters.secrets.env import EnvSecrets
from shared.adapters.secrets.infisical import InfisicalSecrets
from shared.adapters.secrets.sops import SopsSecrets
from shared.adapters.secrets.vault import UNLOCKING_VARIABLES, VaultSecrets
from shared.domain.pointers import parse_pointer
from shared.errors import Invalid, Unavailable, VoidError
from shared.ports import SecretStore
from shared.settings import settings

# bw takes seconds for each value.
_CACHE_SECONDS = {"sops": 30, "infisical": 30, "vault": 300}
_STORES: dict[str, SecretStore] = {
    "env": EnvSecrets(),
    "file": file.FileSecrets(),
    "sops": SopsSecrets(),
    "infisical": InfisicalSecrets(),
    "vault": VaultSecrets(),
}
_VAULT_WAIT_S = 60
_vault_turn = threading.Lock()
_cache: dict[str, tuple[float, str]] = {}


def resolve(pointer: str) -> str:
    """Return the secret. Raise `Invalid` if the pointer names nothing, and `Unavailable` if its store is down."""
    if value := _fresh_value(pointer):
        return value
    if not pointer.startswith("vault:"):
        return _read_and_cache(pointer)
    # Checks fall due together, and each bw is a Node.js process of its own.
    if not _vault_turn.acquire(timeout=_VAULT_WAIT_S):
        raise Unavailable(f"Cannot read {pointer}: the vault's command is still busy with other secrets.")
    try:
        return _fresh_value(pointer) or _read_and_cache(pointer)
    finally:
        _vault_turn.release()


def _fresh_value(pointer: str) -> str | None:
    expiry, value = _cache.get(pointer, (0, ""))
    return value if time.monotonic() < expiry else None


def _read_and_cache(pointer: str) -> str:
    store, place = _parse_pointer(pointer)
    if not (value := _STORES[store].get(place)):
        raise Invalid(f"{pointer} is empty.")
    if store in _CACHE_SECONDS:
        _cache[pointer] = (time.monotonic() + _CACHE_SECONDS[store], value)
    return value


def values_to_mask(pointers: Iterable[str]) -> list[str]:
    """Return the secrets to hide in output, longest first. Those that cannot be read are left out."""
    values, down = set(), set()
    for pointer in set(pointers):
        # The last value seen is worth hiding too, above all while its store is down.
        values.add(_cache.get(pointer, (0, ""))[1].strip())
        store = pointer.partition(":")[0]
        try:
            if store not in down:
                values.add(resolve(pointer).strip())
        except Unavailable:
            # Each further try would wait for the same server or vault. SOPS files fail one by one.
            if store in ("infisical", "vault"):
                down.add(store)
        except Exception:
            continue
    return sorted(values - {""}, key=len, reverse=True)


def put(name: str, value: str) -> str:
    """Store a value and give its pointer. A bare name goes to Infisical, else SOPS, else a file."""
    pointer = name if ":" in name else _default_pointer(name)
    store, place = _parse_pointer(pointer)
    _STORES[store].put(place, value)
    clear_cache()
    return pointer


def find_pointer_holding(name: str, value: str) -> str | None:
    """Return the pointer that `put` would give, if its store already holds this value."""
    pointer = name if ":" in name else _default_pointer(name)
    store, place = _parse_pointer(pointer)
    with suppress(Invalid):
        return pointer if _STORES[store].get(place) == value else None
    return None


def list_pointers() -> tuple[list[str], list[str]]:
    """Return the pointers of all stored secrets, and a message for each store that could not be asked."""
    pointers, problems = [], []
    for store, secrets in _STORES.items():
        try:
            pointers += [f"{store}:{place}" for place in sorted(secrets.list_places())]
        except VoidError as error:
            problems.append(error.message)
    return pointers, problems


def local_pointers() -> list[str]:
    """Return the pointers of the secrets in the data folder and of the vault's keys, which cost nothing to read."""
    files = [f"file:{place}" for place in _STORES["file"].list_places()]
    return files + [f"env:{name}" for name in UNLOCKING_VARIABLES]


def clear_cache() -> None:
    _cache.clear()


def _default_pointer(name: str) -> str:
    if settings().infisical_url:
        return f"infisical:{name}"
    return f"sops:{name}" if settings().sops_file else f"file:{file.secrets_folder() / name}"


def _parse_pointer(pointer: str) -> tuple[str, str]:
    try:
        return parse_pointer(pointer)
    except ValueError as error:
        raise Invalid(f"A credential {error}.") from None
