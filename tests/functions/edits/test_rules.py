"""The commands that Void proposes, and its verdict on the checks."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest

from functions.edits.models import EditedFile
from functions.edits.rules import programs
from functions.edits.rules.checks import CheckResult, judge_checks
from functions.edits.rules.programs import HostFacts

BEGAN = datetime(2026, 1, 1, tzinfo=UTC)
SITE = "/etc/nginx/sites-enabled/photos"


def proposed(*paths, units=None, root=True, users=None, action="change", has="nginx sshd docker systemctl"):
    files = [EditedFile(path=path, real_path=path, action=action) for path in paths]
    host = HostFacts(root, frozenset(has.split()), units or {})
    return tuple(programs.propose_commands(files, host, users or {}, {}).values())


@pytest.mark.parametrize(
    ("state", "reload"),
    [
        ("active", "systemctl reload-or-restart nginx"),
        ("failed", "systemctl reset-failed nginx && systemctl restart nginx"),
        ("enabled", "systemctl restart nginx"),
        ("off", None),
        (None, "nginx -s reload"),
    ],
)
def test_the_reload_fits_the_state_of_the_unit(state, reload):
    assert proposed(SITE, "/etc/nginx/nginx.conf", units=state and {"nginx": state}) == ("nginx -t", reload)


def test_nothing_is_proposed_that_could_only_fail():
    assert proposed(SITE, has="") == proposed(SITE, root=False) == proposed("/srv/notes.txt") == (None, None)
    assert proposed("/srv/a/compose.yaml", action="delete") == (None, None)
    unit = "/etc/systemd/system/app.service"
    assert proposed(unit, units={"app.service": "active"}, action="delete") == (
        None,
        "systemctl daemon-reload",
    )


def test_units_are_restarted_after_systemd_has_read_them_again():
    paths = "/srv/app/.env", "/etc/systemd/system/app.service.d/port.conf"
    assert proposed(*paths, units={"app.service": "active"}, users={paths[0]: ["app.service"]}) == (
        None,
        "systemctl daemon-reload && systemctl restart app",
    )


def test_a_path_stays_text_in_a_proposed_command():
    assert (
        proposed("/srv/a; {b}/compose.yml")[0] == "docker compose --project-directory '/srv/a; {b}' config -q"
    )


def test_the_reloaded_units_are_read_from_the_command():
    assert programs.restarted_units("nginx -t && systemctl reload nginx; systemctl restart a b@c") == [
        *("nginx", "a", "b@c")
    ]
    assert programs.restarted_units("systemctl --user restart app; systemctl daemon-reload") == []


@pytest.mark.parametrize(
    ("before", "passes", "result_at", "now", "expected"),
    [
        pytest.param(True, True, 1, 2, "wait", id="too early to trust"),
        pytest.param(True, True, 5, 5, "keep", id="still up"),
        pytest.param(True, False, 20, 35, "wait", id="may be starting"),
        pytest.param(True, False, 30, 31, "revert", id="stayed down"),
        pytest.param(True, False, 20, 125, "revert", id="down, and then no result"),
        pytest.param(True, True, -5, 125, "keep", id="never probed again"),
        pytest.param(False, False, 5, 5, "still down", id="was down already"),
        pytest.param(False, True, 5, 5, "recovered", id="mended"),
        pytest.param(None, False, 31, 31, "keep", id="added meanwhile"),
    ],
)
def test_the_verdict_on_the_checks(before, passes, result_at, now, expected):
    ids = dict.fromkeys(("id", "resource_id", "space_id"), UUID(int=1))
    at = BEGAN + timedelta(seconds=result_at)
    check = CheckResult(**ids, name="http", resource_name="site", passes=passes, message="", at=at)
    baseline = {} if before is None else {str(check.id): before}
    verdict = judge_checks(baseline, [check], BEGAN, BEGAN + timedelta(seconds=now), 30)
    outcomes = {None: "keep", True: "recovered", False: "still down"}
    assert (
        "wait" if not verdict else "revert" if verdict.broken else outcomes[verdict.recovered]
    ) == expected
