"""Outages whose cause is a service or machine that is down, or that logs a new error."""

from types import SimpleNamespace

from functions.diagnosis.ranking.fixes import reread_commands
from functions.recorder.models.facts import Container
from functions.recorder.models.logs import LogLine
from tests.functions.diagnosis.example_stack import (
    APP,
    LONG_AGO,
    PROXY,
    SETTINGS,
    SITE,
    STORE,
    STORE_SETTINGS,
    at,
)
from tests.functions.diagnosis.scenario import gives


@gives("vault", "high", "`vault.service` was stopped 3 s before", "systemctl start vault.service")
def test_stopped_beside_an_edit_that_has_not_taken_effect(it):
    it.edit(SITE, "8836", "8863")
    it.stop(STORE)


@gives("vault", "high", "`vault.service` was stopped", "systemctl start vault.service")
def test_stopped_after_an_edit_that_was_taken_back(it):
    it.edit(STORE_SETTINGS, "7001", "7002", -900)
    it.edit(STORE_SETTINGS, "7002", "7001", -600)
    it.restart(STORE, -500)
    it.stop(STORE)


@gives("vault", "high", "`vault.service` was stopped", "systemctl start vault.service")
def test_stopped_just_after_the_repair_of_an_earlier_fault(it):
    it.edit(SETTINGS, "7001", "7002", -300)
    it.edit(SETTINGS, "7002", "7001", -12)
    it.restart(APP, -11.5)
    it.earlier_outages.append((at(-300), at(-11)))
    it.stop(STORE)


@gives("box", "high", "`vault.service` was stopped", "systemctl start vault.service")
def test_stopped_service_that_the_owner_never_named(it):
    del it.resources[2]
    it.stop(STORE)


@gives("vault", "high", "was killed by SIGKILL", "systemctl start vault.service")
def test_killed(it):
    it.end(STORE, result="signal", exit_kind="killed", exit_status=9)


@gives("vault", "high", "is frozen", "sudo -n systemctl kill --signal=SIGCONT vault.service")
def test_frozen_with_a_login_that_is_not_root(it):
    it.is_root = False
    it.set_unit(STORE, stopped=True)


@gives("vault", "high", "is masked", "systemctl unmask vault.service && systemctl start vault.service")
def test_masked(it):
    it.write("/etc/systemd/system/vault.service", None, type="link", link_target="/dev/null")
    it.end(STORE, state="inactive", load_state="masked")


@gives(
    "albums",
    "high",
    "ran out of memory 3 s before, at its limit of 64 MB",
    "systemctl restart albums.service",
)
def test_out_of_memory(it):
    it.end(APP, result="oom-kill", memory_max=2**26)


@gives("albums", "medium", "is crashing in a loop, with status 2: `panic: index 7 is out of range`")
def test_crash_loop_that_also_reads_a_harmless_edit(it):
    it.edit("/etc/default/albums", "MODE=live", "MODE=live\nPAGE_SIZE=40")
    for seconds in (-4, -2):
        it.log(APP, "panic: index 7 is out of range", [seconds - 0.1])
        it.systemd(APP, f"{APP}: Main process exited, code=exited, status=2/INVALIDARGUMENT", seconds)
        it.systemd(APP, f"Started {APP}.", seconds + 1)
    it.end(APP, state="activating", sub_state="auto-restart", result="exit-code")


@gives(
    "albums",
    "high",
    "box was restarted 6 s before, and `albums.service` did not start, because it is not enabled",
    "systemctl start albums.service",
)
def test_not_started_after_a_reboot(it):
    it.booted_at = at(-6)
    it.end(APP, state="inactive", enabled="disabled", started_at=None, ended_at=None)


@gives("vault", "medium", "never logged while it was well: `error: page 7 is torn`")
def test_new_log_line_further_down(it):
    it.log(STORE, "error: page 7 is torn")
    it.log(APP, "request failed: timed out")
    for name in ("ann", "bob"):
        it.log(APP, f"ERROR no avatar could be found for {name}", [-300])
    it.log(APP, "ERROR no avatar could be found for cy", [1])


@gives("box", "medium", "box does not answer over SSH either")
def test_unreachable(it):
    it.look_result, it.message = "unreachable", "http: Could not connect to 10.0.0.5:8443: No route to host"


@gives("albums", "medium", "A command was run on albums through Void 5 s before, by owner")
def test_command_on_a_machine_that_cannot_be_seen(it):
    it.look_result = "failed"
    it.through_void("command", "albums", "systemctl stop albums")


@gives("gate", "high", "The check was edited in Void 5 s before, by owner")
def test_check_edited(it):
    it.through_void("edit", "gate", '-params: {"port": 8443}\n+params: {"port": 8444}', "The check")


@gives("vault", "high", "`vault.service` was stopped", "systemctl start vault.service")
def test_stopped_beside_an_edit_that_a_reload_refused(it):
    it.edit(SITE, "listen 8443", "lisen 8443")
    it.systemd(PROXY, f"Reloading {PROXY}...", -4.5)
    it.log(PROXY, f"unknown directive lisen in {SITE}:1", [-4.4])
    it.systemd(PROXY, f"{PROXY}: Control process exited, code=exited, status=1/FAILURE", -4.3)
    it.systemd(PROXY, f"Reload failed for {PROXY}.", -4.2)
    it.stop(STORE)


@gives(
    "vault",
    "high",
    "`vault.service` was stopped",
    "systemctl start vault.service && systemctl start albums.service",
)
def test_the_fix_also_starts_what_was_stopped_along_with_it(it):
    it.units[APP].requires = [STORE]
    it.stop(APP)
    it.stop(STORE)


@gives("vault", "high", "`vault.service` was stopped", "systemctl start vault.service")
def test_stopped_while_another_program_has_the_same_port_on_another_address(it):
    it.stop(STORE)
    it.listen("resolver.service", 7001, address="127.0.0.53")


@gives("vault", "high", "`vault@main.service` was stopped", "systemctl start vault@main.service")
def test_an_instance_of_a_unit_that_only_starts_its_instances(it):
    instance = "vault@main.service"
    it.units[instance] = it.units[STORE].model_copy(update={"name": instance})
    it.units[STORE].type, it.listeners[2].unit = "oneshot", instance
    it.stop(instance)


@gives("box", "high", "`vault.service` is frozen", "systemctl thaw vault.service")
def test_a_frozen_service_that_neither_the_owner_nor_an_error_names(it):
    del it.resources[2]
    it.set_unit(STORE, frozen=True)
    it.log(APP, "request failed: timed out")


@gives("vault", "medium", "`vault.service` failed on SIGSEGV", "systemctl start vault.service")
def test_a_segmentation_fault(it):
    it.systemd(STORE, f"{STORE}: Main process exited, code=killed, status=11/SEGV", -3)
    it.end(STORE, result="signal", exit_kind="killed", exit_status=11)


@gives(
    "albums", "medium", "`albums.service` failed with status 1 3 s before: `error: the licence has run out`"
)
def test_a_failed_start_that_first_lists_a_harmless_new_setting(it):
    it.path("/usr/bin/albums", type="file", size=9, changed_at=at(LONG_AGO - 9))
    it.edit(SETTINGS, "workers = 4", "workers = 4\nlog_format = compact")
    it.fail_to_start(APP, "using log_format compact", "error: the licence has run out")


@gives("vault", "medium", "`error: queue 7 is stuck`")
def test_a_log_file_in_the_services_own_log_folder(it):
    it.answers.logs += [
        LogLine(source="/var/log/vault/main.log", at=at(s), text="error: queue 7 is stuck") for s in (-1, 1)
    ]


@gives("albums", "medium", "`KeyError: 'owner'`")
def test_the_line_of_a_stack_trace_that_says_what_went_wrong(it):
    for line in (
        "Exception occurred during processing of request",
        "Traceback (most recent call last):",
        "KeyError: 'owner'",
    ):
        it.log(APP, line)


@gives("box", "high", "The container `cache` was stopped", "docker start cache")
def test_a_container_of_the_same_compose_project_that_the_owner_never_named(it):
    it.resources[1].unit, it.resources[1].container = None, "web"
    running = {"state": "running", "compose_files": ["/opt/web/compose.yml"], "started_at": at(LONG_AGO)}
    cache = Container(name="cache", ports=[6379], **running)
    stopped = cache.model_copy(update={"state": "exited", "exit_code": 0, "ended_at": at(-3), "ports": []})
    it.containers = [Container(name="web", **running), stopped]
    it.change("container", "cache", cache, stopped, -3)
    it.log("container:web", "Error: getaddrinfo ENOTFOUND cache")


@gives("box", "medium", "The clock of box is 2 d behind")
def test_a_wrong_clock(it):
    it.clock_offset_s = -2 * 86_400
    it.log(APP, "store: certificate is not yet valid")


@gives("box", "low", "box does not answer over SSH")
def test_ssh_is_silent_but_the_service_answers(it):
    it.look_result = "unreachable"


@gives("vault", "high", "was killed by SIGKILL", "systemctl restart vault.service")
def test_killed_and_then_its_stop_command_fails(it):
    it.log(STORE, "Removed stale pid file.", [-3.2])
    it.systemd(STORE, f"{STORE}: Control process exited, code=exited, status=2/INVALIDARGUMENT", -3)
    it.end(STORE, result="exit-code", exit_kind="killed", exit_status=9)


@gives("albums", "medium", "failed with status 1 3 s before: `ModuleNotFoundError: yaml`")
def test_a_check_before_the_start_fails(it):
    it.systemd(APP, f"Starting {APP}...", -4)
    it.log(APP, "ModuleNotFoundError: yaml", [-3.5])
    it.systemd(APP, f"{APP}: Control process exited, code=exited, status=1/FAILURE", -3)
    it.end(APP, result="exit-code")


@gives("albums", "medium", "`error: table covers does not exist`")
def test_a_new_error_rather_than_an_edit_that_the_service_has_not_read(it):
    it.edit("/etc/default/albums", "MODE=live", "MODE=live\nEXPORT_DIR=out")
    it.log(APP, "error: table covers does not exist")


@gives("albums", "medium", "because it runs out of memory: `MemoryError`")
def test_a_crash_loop_that_the_look_caught_running_and_whose_stack_trace_quotes_code(it):
    for seconds in (-3, 2):
        it.log(APP, '    page = render() if path == "/" else "Not found"', [seconds])
        it.log(APP, "MemoryError", [seconds])
        it.systemd(APP, f"{APP}: Main process exited, code=exited, status=1/FAILURE", seconds)
        it.systemd(APP, f"Started {APP}.", seconds + 1)


def test_a_fix_recreates_a_container_in_its_own_compose_project():
    made = {
        "compose_project": "live",
        "compose_files": ["/srv/a.yml"],
        "compose_env_files": ["/srv/live.env"],
    }
    service = SimpleNamespace(container=Container(name="web", **made))
    [command] = reread_commands(None, service, "/srv/a.yml")
    assert " ".join(command) == "docker compose -p live -f /srv/a.yml --env-file /srv/live.env up -d"
