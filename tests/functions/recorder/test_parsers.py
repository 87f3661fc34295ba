"""What hosts print that the lab's cannot: other package managers, IPv6, old systemd, other time zones."""

import base64
import gzip
import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from functions.recorder.collectors import containers, listeners, logs, mounts, packages, system, units
from functions.recorder.collectors.base import unit_of
from functions.recorder.log_templates import log_template
from functions.recorder.look.named_paths import NamedPaths
from functions.recorder.masking import Masker
from functions.recorder.models.facts import Container, Listener, Mount, System, Unit
from functions.recorder.shell import Reply, quote, read_reply

NOON = datetime(2025, 3, 4, 12, tzinfo=UTC)


def reply(sections, **more):
    return Reply({name: [text.encode()] for name, text in sections.items()}, NOON, **more)


@pytest.mark.parametrize(
    "text", ["", "a b", "it's", '"$(x)" `y`', "a\\n\nb\n", "*", "-n", "caf\udce9'\udcff"]
)
def test_any_text_is_quoted_as_one_word(text):
    printed = subprocess.check_output(["sh", "-c", f"printf '%s' {quote(text)}"])
    assert printed == text.encode(errors="surrogateescape")


@pytest.mark.parametrize("pack", [gzip.compress, bytes])
def test_a_reply_is_found_among_what_a_login_prints_and_only_if_it_is_whole(pack):
    def output(body):
        packed = base64.encodebytes(pack(body)).decode()
        return f"Welcome!\nvoid-look\n{packed}void-clock {NOON.timestamp() + 90:.0f}.%N -0330\n"

    found = read_reply(output(b"M4rk\nM4rk content\na\nOther end\n\nM4rk end\n"), NOON)
    assert found.all("content") == [b"a\nOther end\n"]
    assert (found.clock_offset_s, found.zone_offset) == (90, -timedelta(hours=3, minutes=30))
    assert found.parse_time("Tue 2025-03-04 12:01:30 UTC") == NOON
    assert read_reply(output(b"M4rk\nM4rk content\na"), NOON) is None


def test_packages_of_rpm_and_of_two_architectures():
    lines = [
        "kernel\t6.1-1\t1741089600",
        "kernel\t6.2-1\t1741089600",
        "libc6:amd64\t2.36\t\tinstalled\t,libgcc-s1 (>= 3), a | b:any",
        "libc6:i386\t2.36\t\tinstalled\t,libgcc-s1 (>= 3), a | b:any",
        "purged\t1\t\tconfig-files\t,",
    ]
    kernel, libc = packages.parse(reply({"package": "\n".join(lines)}))
    assert (kernel.version, kernel.installed_at) == ("6.1-1, 6.2-1", NOON)
    assert (libc.name, libc.version, libc.depends) == ("libc6", "2.36", ["libgcc-s1", "a", "b"])


def test_a_listener_belongs_to_its_first_process_that_is_not_systemd():
    owners = [
        (1, "systemd", ""),
        (31, "nginx", "0::/system.slice/nginx.service"),
        (30, "nginx", "0::/system.slice/nginx.service"),
    ]
    sections = {
        "listener": "tcp 7 00000000000000000000000001000000:01BB\nudp 8 0500000A:0035",
        "listener.owners": "\n".join(f"{pid}\t{name}\t{group}\tsocket:[7]" for pid, name, group in owners),
    }
    found = [(it.key, it.pid, it.unit) for it in listeners.parse(reply(sections))]
    assert found == [("tcp [::1]:443", 30, "nginx.service"), ("udp 10.0.0.5:53", None, None)]


@pytest.mark.parametrize(
    ("cgroup", "unit"),
    [
        ("0::/system.slice/system-postgresql.slice/postgresql@15-main.service", "postgresql@15-main.service"),
        ("1:name=systemd:/system.slice/nginx.service", "nginx.service"),
        ("0::/lxc/101/ns/system.slice/nginx.service", None),
        ("0::/user.slice/user-0.slice/session-3.scope", None),
    ],
)
def test_the_unit_of_a_process(cgroup, unit):
    assert unit_of(cgroup) == unit


def test_a_unit_that_ran_out_of_memory_as_an_old_systemd_shows_it():
    shown = """Id=app.service
Names=app.service web.service
LoadState=loaded
ActiveState=failed
SubState=failed
Result=oom-kill
ExecMainCode=2
ExecMainStatus=9
ExecMainExitTimestamp=Tue 2025-03-04 12:00:00 UTC
InactiveExitTimestamp=n/a
ExecStart={ path=/opt/app/run ; argv[]=app --config=/opt/app/settings ; ignore_errors=no ; start_time=[n/a] }
EnvironmentFiles=/etc/default/app (ignore_errors=yes)
EnvironmentFiles=/opt/app/my env (ignore_errors=no)
MemoryMax=infinity
Requires=system.slice "mnt-my\\\\x2ddisk.mount"

Id=gone.service
LoadState=not-found
ActiveState=inactive"""
    [unit] = units.parse(reply({"unit": shown}))
    assert (unit.aliases, unit.requires, unit.memory_max) == (
        ["web.service"],
        ["mnt-my\\x2ddisk.mount"],
        None,
    )
    assert units.describe(Unit(name="app.service", state="active"), unit) == (
        "app.service failed: it ran out of memory",
        NOON,
    )
    named = NamedPaths()
    named.add_unit(unit)
    assert named.recorded == ["/opt/app/my env", "/opt/app/run", "/opt/app/settings"]


@pytest.mark.parametrize(
    ("command", "working_folder", "folders"),
    [
        ("/usr/bin/python3 serve.py", "/home/alice/app", ["/home/alice/app"]),
        ("/opt/app/venv/bin/gunicorn app:main", None, ["/opt/app"]),
        ("/usr/bin/java -jar /srv/app/lib/app.jar", "/var/lib/app", ["/var/lib/app", "/srv/app"]),
        ("/usr/bin/restic backup /srv/documents/taxes", None, []),
        ("/opt/run.sh", "~", []),
    ],
)
def test_the_folders_in_which_a_programs_settings_are_looked_for(command, working_folder, folders):
    named = NamedPaths()
    named.add_unit(Unit(name="app.service", exec_start=[command], working_folder=working_folder))
    assert named.program_folders == folders


def test_an_images_label_cannot_name_any_file_as_its_compose_file():
    named = NamedPaths()
    named.add_container(Container(name="web", compose_files=["/root/notes", "/srv/web/compose.yml"]))
    assert named.recorded == ["/srv/web/compose.yml", "/srv/web/.env"]


def test_what_comes_and_goes_all_day_is_no_change():
    timer_job = Unit(name="logrotate.service", type="oneshot", enabled="static")
    assert (
        units.describe(timer_job, timer_job.model_copy(update={"state": "activating", "invocation": "1"}))
        is None
    )
    assert units.describe(timer_job, timer_job.model_copy(update={"state": "failed"})) is not None
    assert (
        listeners.describe(None, Listener(protocol="udp", address="0.0.0.0", port=50000, process="dig"))
        is None
    )
    disk = Mount(path="/", size_bytes=100, free_bytes=50, inodes=100, free_inodes=50)
    assert mounts.describe(disk, disk.model_copy(update={"free_bytes": 40})) is None
    assert mounts.describe(disk, disk.model_copy(update={"free_inodes": 0})).summary == "/ is out of inodes"


def test_a_reboot_names_the_new_kernel():
    event = system.describe(System(kernel="6.1", boot_id="a"), System(kernel="6.8", boot_id="b"))
    assert event.summary == "The machine was rebooted, and the kernel 6.1 became 6.8"


@pytest.mark.parametrize(
    "line",
    [
        "2025/03/04 14:00:00 [error] 7#7: connect() failed",
        "2025-03-04 14:00:00.000 EET [7] FATAL: no",
        "2025-03-04 12:00:00.000 UTC [7] FATAL: no",
        "2025-03-04T13:00:00+01:00 app: no",
        "7:M 04 Mar 2025 14:00:00.000 # no",
        "[Tue Mar 04 14:00:00.000000 2025] [core:error] no",
        "1741089600: no",
    ],
)
def test_times_in_the_log_files_of_a_host_two_hours_east(line):
    sent = reply(
        {"log.file": f"/var/log/a.log\n{line}\n  and its second line"}, zone_offset=timedelta(hours=2)
    )
    assert [it.at for it in logs.parse_files(sent, Masker(), {"/var/log/a.log": None})] == [NOON, NOON]


def test_journal_lines_lose_their_colours_and_a_key_that_spans_several():
    label = "PRIVATE" + " KEY"
    messages = [
        list(b"\x1b[31mred\x1b[0m"),
        None,
        f"-----BEGIN {label}-----",
        "A" * 64,
        f"-----END {label}-----",
        "x" * 900,
    ]
    entries = [{"MESSAGE": it, "__REALTIME_TIMESTAMP": str(n)} for n, it in enumerate(messages, 1)]
    lines = logs.parse_journal(
        reply({"log.journal": "\n".join([*map(json.dumps, entries), '{"cut'])}), Masker()
    )
    assert [it.text for it in lines] == ["red", *["[redacted]"] * 3, "x" * 500]


def test_journal_lines_with_the_same_time_keep_their_order():
    messages = ["Traceback (most recent call last):", "KeyError: 'port'"]
    entries = [json.dumps({"MESSAGE": it, "__REALTIME_TIMESTAMP": "1"}) for it in reversed(messages)]
    assert [
        it.text for it in logs.parse_journal(reply({"log.journal": "\n".join(entries)}), Masker())
    ] == messages


def test_lines_that_differ_only_in_numbers_times_and_ids_share_a_template():
    first = (
        "Mon 03 Mar 10:01:02 job 5f3c9a1e-1111-2222-3333-444455556666 from 10.0.0.5:4711 took 3ms GET /a?id=x"
    )
    second = "Tue 04 Apr 23:59:59 job abcdefab-aaaa-bbbb-cccc-ddddeeeeffff from 192.168.1.20:9 took 1200ms GET /a?id=y"
    assert log_template(first) == log_template(second) != log_template(first.replace("took", "failed after"))


@pytest.mark.parametrize("typed", ["", "../", "stacks/wiki/", "/srv/wiki/"])
def test_compose_files_are_found_however_their_paths_were_typed(typed):
    files = f"{typed}docker-compose.yml,{typed}more/live.yml"
    labels = {"project.working_dir": "/srv/wiki", "project.config_files": files}
    state = {"Status": "running", "StartedAt": "2025-03-04T20:00:00.5+09:00", "FinishedAt": ""}
    config = {"Image": "wiki", "Labels": {f"com.docker.compose.{name}": it for name, it in labels.items()}}
    row = {"Name": "wiki", "Id": "1", "Image": "2", "State": state, "Config": config}
    [wiki] = containers.parse(reply({"container": json.dumps([row])}))
    assert wiki.compose_files == ["/srv/wiki/docker-compose.yml", "/srv/wiki/more/live.yml"]
    assert wiki.started_at == NOON - timedelta(hours=1, seconds=-0.5)
