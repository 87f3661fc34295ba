"""Discovery, checks, commands, the recorder, edits and updates, with real Docker, Podman and Compose."""

from datetime import UTC, datetime, timedelta
from importlib.resources import files

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support import tls
from tests.support.api import create, delete, items, ok
from tests.support.edits import Editor, workers_running
from tests.support.lab import containers
from tests.support.lab.recording import Recorder

ZONE = "/etc/zone"
UPDATES = "/api/resources/lab/updates"
SERVICE = "services:\n  web:\n    image: {image}\n    network_mode: bridge\n"
OVERRIDE = "services:\n  web:\n    environment: {PLACE: '${PLACE:-cellar}'}\n"


@pytest.fixture(scope="module", params=["docker", "podman"])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def engine_host(engine):
    with containers.boot_with(getattr(containers, f"start_{engine}")) as booted:
        containers.build_image(booted, "localhost/app:1")
        booted.path(ZONE).write_bytes(files("tzdata").joinpath("zoneinfo/America/Denver").read_bytes())
        yield booted


@pytest.fixture
def host(engine_host):
    yield engine_host
    engine_host.run("docker ps -aq | xargs -r docker rm -f")


@pytest.fixture
def registry(host, configure, monkeypatch, tmp_path):
    """The address of a real registry on the host, which both the host and Void trust."""
    authority, port = tls.issue("Lab", ca=True), host.free_port()
    issued, address = tls.issue("registry", by=authority), f"127.0.0.1:{port}"
    key = issued.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    host.write("/etc/registry.pem", (key + issued.pem).decode())
    host.write(f"/etc/docker/certs.d/{address}/ca.crt", authority.pem.decode())
    host.write(
        "/etc/registry.yml",
        "version: 0.1\nstorage: {inmemory: {}}\n"
        f"http: {{addr: '{address}', tls: {{certificate: /etc/registry.pem, key: /etc/registry.pem}}}}\n",
    )
    host.add_service(f"registry-{port}", "/usr/bin/docker-registry serve /etc/registry.yml")
    host.wait_for_port(port)
    (tmp_path / "authority.pem").write_bytes(authority.pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    configure(fetch_allow="127.0.0.1/32")
    return address


only_docker = pytest.mark.parametrize("engine", ["docker"], indirect=True)


def start(host, name, options="", image="localhost/app:1", command=""):
    # Podman keeps a time in the zone of the call that wrote it.
    host.run(f"TZ={ZONE} docker run -d --name {name} {options} {image} {command}")


def record_without_checks(host, owner, drain):
    recorder = Recorder(host.resource(), owner, drain)
    for check in items(owner, "checks"):
        delete(owner, "checks", check)
    recorder.look()
    return recorder


def push_a_newer_build(host, image):
    """Leave the host with the build that it has."""
    containers.build_image(host, "localhost/newer", "2")
    host.run(f"""
        docker tag {image} localhost/older && docker tag localhost/newer {image} && docker push {image}
        docker tag localhost/older {image} && docker rmi localhost/newer
    """)


def lookup(owner, drain):
    ok(owner.patch("/api/updates", json={"ask_registries": True}))
    drain("image_lookup")
    [image] = ok(owner.get(UPDATES))["images"]
    assert image["lookup"]["error"] is None
    return image["lookup"]


def test_a_container_is_discovered_checked_entered_and_edited(host, owner, drain):
    start(host, "wiki", "--label com.docker.compose.project=notes")
    host.run("docker run --name once localhost/app:1 true")
    create(owner, "resources", **host.resource())
    ok(owner.post("/api/hosts/lab/discover"))
    drain("discover")
    [draft] = [it for it in items(owner, "pending-changes", status="pending") if "container" in it["reason"]]
    ok(owner.post(f"/api/pending-changes/{draft['id']}/approve"))
    attributes = {"container": "wiki", "image": "localhost/app:1", "compose_project": "notes"}
    assert ok(owner.get("/api/resources/wiki"))["attributes"] == attributes
    [check] = items(owner, "checks", resource="wiki")

    def message_after(command):
        host.run(command)
        return ok(owner.post(f"/api/checks/{check['id']}/test"))["message"]

    editor = Editor(owner, "wiki")
    command = create(owner, "executions", target="wiki", command="echo '● café' > /tmp/a; cat /tmp/a; exit 3")
    editor.decide(command)
    drain("execute")
    ended = ok(owner.get(f"/api/executions/{command['id']}"))
    assert (ended["exit_code"], "● café" in ended["output"].splitlines()) == (3, True)

    with workers_running("file_read", "probe"):
        assert message_after("true") == "wiki is running"
        assert editor.apply("/tmp/a", "café", "tea")["status"] == "applied"
        assert host.run("docker exec wiki cat /tmp/a") == "● tea\n"
        assert message_after("docker stop wiki") == "wiki exited with 0, expected running"
        assert message_after("docker rm wiki") == "Docker has no container wiki"


def test_the_recorder_has_a_containers_end_and_its_log_at_the_right_time(host, owner, drain):
    recorder = record_without_checks(host, owner, drain)
    start(host, "wiki", command="sh -c 'echo Opened the index; exec idle'")
    created = recorder.look()["wiki"]
    assert created["exact"]
    host.run("docker kill wiki && docker wait wiki")
    change = recorder.look()["wiki"]
    assert change["summary"] == "The container wiki exited with status 137"

    wiki = create(
        owner, "resources", slug="wiki", type="container", runs_on="lab", attributes={"container": "wiki"}
    )
    [line] = recorder.logs(wiki["id"])["lines"]
    assert line["text"] == "Opened the index"
    for at in (created["occurred_at"], change["occurred_at"], line["at"]):
        assert abs(datetime.now(UTC) - datetime.fromisoformat(at)) < timedelta(hours=1)


def test_a_newer_build_is_found_in_a_real_registry(host, registry, owner, drain):
    image = f"{registry}/wiki:latest"
    host.run(f"docker tag localhost/app:1 {image} && docker push {image} && docker pull {image}")
    start(host, "wiki", image=image)
    record_without_checks(host, owner, drain)
    assert not lookup(owner, drain)["has_newer_build"]
    push_a_newer_build(host, image)
    assert lookup(owner, drain)["has_newer_build"]


@only_docker
def test_an_update_creates_a_compose_service_anew_with_its_settings(host, registry, owner, drain):
    image = f"{registry}/shop:latest"
    host.run(f"docker tag localhost/app:1 {image} && docker push {image}")
    host.write("/srv/my shop/compose.yaml", SERVICE.format(image=image))
    host.write("/srv/my shop/compose.override.yaml", OVERRIDE)
    host.write("/srv/my shop/live.env", "PLACE=attic\n")
    host.run("cd '/srv/my shop' && docker compose -p live --env-file live.env up -d")
    push_a_newer_build(host, image)
    record_without_checks(host, owner, drain)

    body = {"container": "live-web-1", "revision": lookup(owner, drain)["tag_digest"]}
    run = ok(owner.post(UPDATES, json=body))
    ok(owner.post(f"/api/approvals/{run['approval_id']}/approve"))
    drain("execute", "update_outcome")
    outcome = ok(owner.get(f"/api/updates/{run['id']}"))["outcome"]
    assert outcome["result"] == "applied", outcome
    assert host.run("docker exec live-web-1 sh -c 'cat /version; echo $PLACE'") == "2\nattic\n"


@only_docker
@pytest.mark.parametrize(
    ("options", "name", "place"),
    [("", "wiki-web-1", "cellar"), ("-p live --env-file live.env", "live-web-1", "attic")],
    ids=["not recorded yet", "recorded"],
)
def test_an_edit_of_a_compose_file_keeps_its_project_and_its_overrides(
    host, owner, drain, options, name, place
):
    host.write("/srv/wiki/compose.yaml", SERVICE.format(image="localhost/app:1") + "    user: '5'\n")
    host.write("/srv/wiki/compose.override.yaml", OVERRIDE)
    host.write("/srv/wiki/live.env", "PLACE=attic\n")
    recorder = record_without_checks(host, owner, drain)
    host.run(f"cd /srv/wiki && docker compose {options} up -d")
    if options:
        recorder.look()

    with workers_running("file_read"):
        assert Editor(owner, "lab").apply("/srv/wiki/compose.yaml", "'5'", "'6'")["status"] == "applied"
    assert host.run("docker ps -a --format '{{.Names}}'") == f"{name}\n"
    assert host.run(f"docker exec {name} sh -c 'echo $(id -u) $PLACE'") == f"6 {place}\n"
