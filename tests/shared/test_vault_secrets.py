"""`vault:` pointers, with real pass and gpg. bw and op are stand-ins that say what the real ones do."""

import os
import pwd
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from functions.execution.execute.remote import known_secrets
from shared.adapters import secrets
from shared.adapters.secrets import vault
from shared.domain.masking import mask_json
from shared.errors import Invalid, Unavailable
from tests.support import password_store
from tests.support.api import create, ok, refused
from tests.support.runtime import alive, eventually
from tests.support.sshd import sshd  # noqa: F401

KEY = "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\nabc\n-----END RSA PRIVATE KEY-----\n"
BW = """
[ "$1 $2" = "get password" ] && [ $# = 3 ] || exit 2
echo "$3" >> "$0.calls"
if [ "$BW_SESSION" != unlocked-key ]; then
    [ "$BW_NOINTERACTION" = true ] || sleep 600
    printf 'Vault is locked.' >&2; [ -n "$BW_CLEANEXIT" ]; exit
fi
printf 'secret of %s' "$3"
"""


@pytest.fixture(autouse=True)
def empty_cache():
    secrets.clear_cache()
    yield
    secrets.clear_cache()


@pytest.fixture(scope="module")
def shared_store():
    with password_store.created() as store:
        yield store


@pytest.fixture
def store(shared_store, configure, monkeypatch):
    use_pass(shared_store, configure, monkeypatch)
    return shared_store


def use_pass(store, configure, monkeypatch):
    for name in ("GNUPGHOME", "PASSWORD_STORE_DIR", "DISPLAY", "WAYLAND_DISPLAY", "GPG_TTY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(store.home))
    configure(vault_command="pass show")


@pytest.fixture
def bw(tmp_path, monkeypatch):
    """Install a script under the default command's name."""

    def install(script=BW):
        (path := tmp_path / "bw").write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return install


@pytest.mark.parametrize(
    ("entry", "value"),
    [
        ("pass word \n", "pass word "),
        ("hunter2\nlogin: admin\nurl: nas.lan\n", "hunter2"),
        (KEY, KEY),
        (KEY.strip(), KEY),
        ("apiVersion: v1\nkind: Config\n", "apiVersion: v1\nkind: Config\n"),
    ],
)
def test_pass_gives_a_password_without_its_fields_and_a_key_whole(store, entry, value):
    store.insert("lab/Café NAS", entry)
    assert secrets.resolve("vault:lab/Café NAS") == value


def test_pass_names_a_missing_item_and_a_folder(store):
    store.insert("lab/nas", "hunter2")
    with pytest.raises(Invalid, match=r"^Cannot read vault:lab/nsa: the vault has no such item\.$"):
        secrets.resolve("vault:lab/nsa")
    with pytest.raises(Invalid, match="it is a folder of the vault"):
        secrets.resolve("vault:lab")


def test_a_key_that_needs_its_passphrase_is_a_locked_vault(configure, monkeypatch):
    with password_store.created(passphrase="correct horse") as locked:
        locked.insert("nas", "hunter2")
        use_pass(locked, configure, monkeypatch)
        with pytest.raises(Unavailable, match="the vault is locked: gpg lacks the key, or its passphrase"):
            secrets.resolve("vault:nas")


def test_a_key_from_pass_signs_in_and_its_other_secrets_are_masked(store, sshd, owner, drain):  # noqa: F811
    store.insert("pve key", sshd.key_file.read_text())
    store.insert("pve web", "swordfish\n")
    login, credentials = sshd.ssh | {"key": "vault:pve key"}, {"password": "vault:pve web"}
    create(owner, "resources", slug="pve1", type="host", host=sshd.host, ssh=login, credentials=credentials)
    (sshd.work / "motd").write_text("Say swordfish\n")
    asked = create(owner, "executions", target="pve1", command="cat motd", purpose="Read it.")
    drain("execute")
    assert ok(owner.get(f"/api/executions/{asked['id']}"))["output"] == "Say [redacted]\n"


@pytest.mark.parametrize("name", ["", "-c", "--raw", " -c", "/etc/passwd", "../up", "a/../../up", "a\nb"])
def test_a_name_cannot_be_an_option_or_lead_out_of_the_store(name):
    with pytest.raises(Invalid, match="must point to a secret"):
        secrets.resolve(f"vault:{name}")


def test_the_name_is_one_argument_and_a_new_session_needs_no_restart(bw, data_folder):
    bw()
    (data_folder / ".env").write_text("BW_SESSION=expired\nBW_CLEANEXIT=true\n")
    name = "my nas --raw; $(id) 'x'"
    with pytest.raises(Unavailable, match=r"the vault is locked\. Run `bw login` or `bw unlock`"):
        secrets.resolve(f"vault:{name}")
    (data_folder / ".env").write_text("BW_SESSION=unlocked-key\n")
    assert secrets.resolve(f"vault:{name}") == f"secret of {name}"


def test_the_command_has_a_home_as_under_systemd_and_none_of_voids_secrets(bw, data_folder, monkeypatch):
    bw('echo "$HOME|$VOID_TOKEN|$NAS_PASSWORD|$OP_SERVICE_ACCOUNT_TOKEN"')
    (data_folder / ".env").write_text("NAS_PASSWORD=hunter2\nOP_SERVICE_ACCOUNT_TOKEN=ops_1\n")
    monkeypatch.setenv("VOID_TOKEN", "hunter2")
    monkeypatch.delenv("HOME")
    assert secrets.resolve("vault:nas") == f"{pwd.getpwuid(os.getuid()).pw_dir}|||ops_1"


def test_checks_that_fall_due_together_start_the_command_once(bw, monkeypatch):
    monkeypatch.setenv("BW_SESSION", "unlocked-key")
    calls = bw().with_suffix(".calls")
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(secrets.resolve, ["vault:nas"] * 8)) == {"secret of nas"}
    assert calls.read_text() == "nas\n"


def test_a_locked_vault_is_asked_once_for_masking(bw):
    calls = bw().with_suffix(".calls")
    assert secrets.values_to_mask(["vault:a", "vault:b"]) == []
    assert len(calls.read_text().split()) == 1


@pytest.mark.parametrize(
    ("complaint", "error", "cause"),
    [
        ("You are not logged in.", Unavailable, "bw login"),
        ("Not found.", Invalid, "no such item"),
        (
            "More than one result was found. Try getting a specific object by `id` instead.",
            Invalid,
            "item's id",
        ),
        ("No password available for this login.", Invalid, "no such field"),
        ("[ERROR] You are not currently signed in.", Unavailable, "OP_SERVICE_ACCOUNT_TOKEN"),
        ('[ERROR] could not read secret: "nas" isn\'t an item in the "Lab" vault.', Invalid, "no such item"),
        ("Something new", Unavailable, "bw ended with status 1"),
    ],
)
def test_a_failure_names_its_cause_and_repeats_nothing_that_was_printed(bw, complaint, error, cause):
    bw(f"echo hunter2; cat >&2 <<'END'\n{complaint}\nhunter2\nEND\nexit 1")
    with pytest.raises(error, match=cause) as failure:
        secrets.resolve("vault:nas")
    assert "hunter2" not in failure.value.message


def test_a_missing_program_a_broken_command_and_an_unusable_value(bw, configure):
    for script, cause in {"true": "is empty", r"printf '\377'": "not UTF-8"}.items():
        bw(script)
        with pytest.raises(Invalid, match=cause):
            secrets.resolve("vault:nas")
    configure(vault_command="no-such-manager get")
    with pytest.raises(Invalid, match=r"no program no-such-manager.*VOID_VAULT_COMMAND"):
        secrets.resolve("vault:nas")
    with pytest.raises(Invalid, match="with its quotes closed"):
        configure(vault_command="pass 'show")
        secrets.resolve("vault:nas")


def test_a_command_that_hangs_is_ended_with_its_children(bw, monkeypatch):
    monkeypatch.setattr(vault, "_TIMEOUT_S", 2)
    child = bw('echo hunter2; sleep 600 & echo $! > "$0.pid"; wait').with_suffix(".pid")
    with pytest.raises(
        Unavailable, match=r"bw did not answer in 2 s\. It may be waiting for a passphrase\.$"
    ):
        secrets.resolve("vault:nas")
    pid = int(child.read_text())
    eventually(lambda: not (psutil.pid_exists(pid) and alive(psutil.Process(pid))))


def test_a_reference_of_1password_is_a_pointer_and_not_an_address(bw, owner, monkeypatch):
    monkeypatch.setenv("BW_SESSION", "unlocked-key")
    bw()
    pointer = "vault:op://Home lab/ntfy/private url?attribute=value"
    create(owner, "notifiers", name="Phone", url=pointer)
    assert {f"secret of {pointer[6:]}", "unlocked-key"} <= set(known_secrets())
    assert mask_json({"password": pointer}) == {"password": pointer}


def test_void_neither_writes_to_the_vault_nor_lists_it(bw, owner):
    bw("echo 'Not found.' >&2; exit 1")
    reply = owner.post("/api/secrets", json={"name": "vault:nas", "value": "hunter2"})
    assert "Add it in your password manager" in refused(reply, 400)
    assert ok(owner.get("/api/secrets"))["items"] == []
