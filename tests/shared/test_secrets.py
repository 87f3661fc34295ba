import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from werkzeug.serving import make_server

from shared.adapters import programs, secrets
from shared.domain.models import Input
from shared.domain.pointers import Pointer
from shared.errors import Invalid, Unavailable
from shared.operation import parse_input
from tests.support.infisical import StandIn

KEY = "-----BEGIN KEY-----\nabc\n-----END KEY-----\n"


@pytest.fixture(autouse=True)
def empty_cache():
    secrets.clear_cache()
    yield
    secrets.clear_cache()


class Login(Input):
    key: Pointer


@pytest.mark.parametrize("text", ["hunter2", "env:hunter 2", "file:hunter2", "safe:hunter2", KEY + "hunter2"])
def test_a_pasted_secret_is_refused_without_being_repeated(text):
    for attempt in (lambda: parse_input(Login, {"key": text}), lambda: secrets.resolve(text)):
        with pytest.raises(Invalid, match="env:NAME") as refusal:
            attempt()
        assert "hunter" not in json.dumps(refusal.value.body())


def test_env_sees_the_environment_before_the_data_folder(data_folder, monkeypatch):
    (data_folder / ".env").write_text("FIRST=file\nSECOND='a${b}c'\nVOID_PORT=1\n")
    monkeypatch.setenv("FIRST", "process")
    assert [secrets.resolve("env:FIRST"), secrets.resolve("env:SECOND")] == ["process", "a${b}c"]
    assert secrets.list_pointers() == (["env:FIRST", "env:SECOND"], [])


@pytest.mark.parametrize(
    ("content", "value"), [("pass word \n", "pass word "), ("pw\r\n", "pw"), (KEY, KEY), (KEY.strip(), KEY)]
)
def test_a_final_newline_breaks_neither_a_password_nor_a_key(tmp_path, content, value):
    (tmp_path / "secret").write_bytes(content.encode())
    assert secrets.resolve(f"file:{tmp_path}/secret") == value


def test_a_pointer_to_nothing_is_invalid_and_is_left_out_of_known_values(tmp_path):
    for name, content in {"empty": b"\n", "binary": b"\xff", "key": KEY.encode(), "short": b"pw"}.items():
        (tmp_path / name).write_bytes(content)
    nothing = ["env:VOID_NOTHING", "sops:a", "infisical:a", f"file:{tmp_path}"]
    nothing += [f"file:{tmp_path}/{name}" for name in ("missing", "empty", "binary")]
    for pointer in nothing:
        with pytest.raises(Invalid):
            secrets.resolve(pointer)
    pointers = [*nothing, "pasted", f"file:{tmp_path}/short", f"file:{tmp_path}/key"]
    assert secrets.values_to_mask(pointers) == [KEY.strip(), "pw"]


@pytest.fixture
def sops_file(tmp_path, data_folder, configure, monkeypatch):
    tools = programs.ensure_installed("sops") / "bin"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith("SOPS_")]:
        monkeypatch.delenv(name)
    key, path = tmp_path / "age.txt", tmp_path / "lab.yaml"
    subprocess.run([tools / "age-keygen", "-o", key], check=True, capture_output=True)
    recipient = subprocess.check_output([tools / "age-keygen", "-y", key], text=True).strip()
    path.write_text("db: {password: hunter2, port: 5432}\ntokens: [first]\n")
    subprocess.run([tools / "sops", "encrypt", "--age", recipient, "-i", path], check=True)
    (data_folder / ".env").write_text(f"SOPS_AGE_KEY_FILE={key}\n")
    configure(sops_file=path)
    return path


def test_sops_gives_nested_values(sops_file):
    assert secrets.resolve("sops:db/password") == "hunter2"
    assert secrets.resolve(f"sops:{sops_file}#db/port") == "5432"
    assert secrets.list_pointers()[0][1:] == ["sops:db/password", "sops:db/port", "sops:tokens/0"]
    with pytest.raises(Invalid, match="no value at db "):
        secrets.resolve("sops:db")


def test_sops_stores_values_encrypted_and_off_the_command_line(sops_file, monkeypatch):
    lines, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda line, **rest: lines.append(line) or run(line, **rest))
    values = {"KEY": KEY, "sops:db/password": 'new "pä$$" \\', "sops:mail/pin": "0123"}
    assert secrets.resolve("sops:db/password") == "hunter2"

    with ThreadPoolExecutor() as pool:
        pointers = list(pool.map(secrets.put, values, values.values()))

    assert [secrets.resolve(pointer) for pointer in pointers] == list(values.values())
    assert not any(word in sops_file.read_text() + str(lines) for word in ("BEGIN KEY", "pä$$"))
    assert sorted(path.name for path in sops_file.parent.iterdir()) == ["age.txt", "lab.yaml"]


@pytest.mark.parametrize(("name", "cause"), [("db", "replace other"), ("pin_unencrypted", "unencrypted")])
def test_sops_refuses_a_write_that_would_lose_or_expose_a_value(sops_file, name, cause):
    before = sops_file.read_bytes()
    with pytest.raises(Invalid, match=cause):
        secrets.put(name, "value")
    assert sops_file.read_bytes() == before


def test_sops_says_what_is_wrong_without_quoting_the_file(sops_file, data_folder):
    (data_folder / ".env").unlink()
    with pytest.raises(Unavailable, match="SOPS_AGE_KEY_FILE"):
        secrets.resolve("sops:db/password")
    sops_file.write_text("hunter2")
    with pytest.raises(Invalid, match="not a readable SOPS file") as refusal:
        secrets.resolve("sops:db/password")
    assert "hunter2" not in refusal.value.message


@pytest.fixture(
    params=[("/api/v4/secrets", "projectId"), ("/api/v3/secrets/raw", "workspaceId")], ids=["v4", "v3"]
)
def infisical(request, configure):
    stand_in = StandIn(*request.param)
    server = make_server("127.0.0.1", 0, stand_in)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.port}"
    configure(infisical_url=url, infisical_client_id="void", infisical_client_secret="right")
    configure(infisical_project="lab")
    yield stand_in
    server.shutdown()


def test_infisical_reads_lists_creates_and_updates(infisical):
    assert secrets.resolve("infisical:/db/PASSWORD") == "swordfish"
    assert [secrets.put("NEW", "one"), secrets.put("infisical:db/PASSWORD", "two")] == [
        "infisical:NEW",
        "infisical:db/PASSWORD",
    ]
    assert [secrets.resolve("infisical:NEW"), secrets.resolve("infisical:/db/PASSWORD")] == ["one", "two"]
    assert secrets.list_pointers() == (["infisical:NEW", "infisical:TOKEN", "infisical:db/PASSWORD"], [])
    assert infisical.logins == 1

    infisical.token = "revoked"
    with pytest.raises(Invalid, match="no secret MISSING"):
        secrets.resolve("infisical:MISSING")
    assert infisical.logins == 2


def test_a_value_is_cached_briefly_and_stays_hidden_while_its_store_is_down(infisical, monkeypatch):
    assert secrets.resolve("infisical:TOKEN") == "hunter2"
    infisical.forced = (503, {})
    assert secrets.resolve("infisical:TOKEN") == "hunter2"

    later = secrets.time.monotonic() + 60
    monkeypatch.setattr(secrets.time, "monotonic", lambda: later)
    with pytest.raises(Unavailable):
        secrets.resolve("infisical:TOKEN")
    assert secrets.values_to_mask(["infisical:TOKEN", "infisical:db/PASSWORD"]) == ["hunter2"]
    assert secrets.list_pointers() == ([], ["Infisical answered 503 Service Unavailable."])


def test_infisical_refusals_name_the_cause_and_no_value(infisical, configure):
    secrets.list_pointers()
    infisical.forced = (200, {"approval": {"id": "1"}})
    with pytest.raises(Invalid, match="waits for approval"):
        secrets.put("TOKEN", "new")
    infisical.forced = (
        200,
        {"secret": {"secretKey": "TOKEN", "secretValue": "-", "secretValueHidden": True}},
    )
    with pytest.raises(Invalid, match="may not read"):
        secrets.resolve("infisical:TOKEN")
    infisical.forced = None
    configure(infisical_client_secret="wrong")
    with pytest.raises(Invalid, match=r"^Infisical refused Void's sign-in \(401 Unauthorized\)\.$"):
        secrets.resolve("infisical:TOKEN")
