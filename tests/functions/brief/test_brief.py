from functions.mcp import catalogue
from shared.auth import authenticate
from tests.support.api import change, create, ok

RUNBOOK = """\
## Backups

Dump it every night, and keep the copies on the NAS.

## Status 502

The pooler has died. Bring it back:

```sh
$ systemctl restart db
```

## Upgrades

Read the release notes.
"""


def slugs(nodes):
    return [node["slug"] for node in nodes]


def test_the_brief_names_the_cause_and_all_that_bears_on_it(lab, owner, tmp_path):
    db = lab.service("db")
    wiki = lab.service("wiki", needs=["db"])
    lab.service("git", needs=["db"])
    lab.service("printer")
    lab.runbook(db, "Postgres", RUNBOOK)
    lab.runbook(wiki, "Editing", "Write short pages.")
    lab.runbook(db, "Vendor's notes", "A 502 comes from the pooler.", "about")
    (tmp_path / "errors.md").write_text("# Errors\n\nOn status 502, restart the pooler.")
    (tmp_path / "install.md").write_text("# Installing\n\nUnpack it.")
    create(owner, "source-docs", location=str(tmp_path), resource="db")
    lab.drain("source_doc")
    create(owner, "pages", title="Diary", body_md="Last May, db gave 502 all night.")
    create(owner, "pages", title="Shopping", body_md="A faster disk for db.")
    create(owner, "pages", title="Proxy", body_md="The proxy gives 502 when it is down.")
    change(owner, "resources", db, version="18")
    ok(owner.patch("/api/resources/printer", json={"version": "2"}))
    for command, target in (
        ("touch tuned", "printer"),
        ("systemctl restart printer", "printer"),
        ("ls", "db"),
    ):
        lab.submit(command, target)
    lab.settle()
    calm = lab.brief("wiki")
    assert (calm["state"], calm["root_causes"], calm["affected"]) == ("well", [], [])

    signal = lab.stop("wiki", "db")
    brief = lab.brief("wiki")

    assert brief["headline"] == "wiki is down, because db is down"
    assert [slugs(cause["path"]) for cause in brief["root_causes"]] == [["wiki", "db"]]
    assert [(it["slug"], it["status"]) for it in brief["affected"]] == [("wiki", "down"), ("git", "running")]
    assert [it["title"] for it in brief["signals"]] == ["db is down", "wiki is down"]
    short = ok(owner.get("/api/resources/wiki/brief?affected_limit=1"))
    assert (short["affected"], short["affected_total"]) == (brief["affected"][:1], 2)
    assert [(it["resource_name"], it["observed"]["status"]) for it in brief["failing_checks"]] == [
        ("db", 502),
        ("wiki", 502),
    ]
    command, edit, *older = brief["recent_changes"]
    assert (command["command"], edit["diff"]["version"]["after"]) == ("touch tuned", "18")
    assert not [it for it in older if "printer" in it["title"] or it["kind"] == "command"]
    assert [(it["title"], it["source"], it["matched"]) for it in brief["passages"]] == [
        ("Postgres", "runbook", True),
        ("Editing", "runbook", False),
        ("Errors", "docs", True),
        ("Vendor's notes", "docs", True),
        ("Diary", "mention", True),
    ]
    assert brief["passages"][0]["locator"]["heading"] == "Status 502"
    assert ok(owner.get(f"/api/signals/{signal['id']}/brief"))["root_causes"] == brief["root_causes"]
    assert lab.brief("git")["headline"] == "db is down, and git depends on that"

    ok(owner.post("/api/health/box/pin"))
    assert lab.brief("wiki")["headline"] == "wiki is down, because box is marked as stopped"


def test_a_fix_is_offered_where_it_worked_and_where_it_carries_over(lab, owner):
    for slug in ("wiki", "git"):
        lab.service(slug)
    lab.service("db", type="database")
    lab.mend("wiki")
    signal = lab.stop("wiki")
    lab.run("touch wiki.up", "wiki")

    past = ok(owner.get(f"/api/signals/{signal['id']}/brief"))
    assert (past["state"], past["failing_checks"]) == ("over", [])
    assert [(it["execution"]["command"], it["outcome"]["verdict"]) for it in past["attempts"]] == [
        ("touch wiki.up", "fixed")
    ]

    def offered(slug):
        return [(fix["command"], fix["worked_here"], fix["tried"]) for fix in lab.brief(slug)["past_fixes"]]

    assert offered("git") == []
    lab.stop("wiki", "git", "db")
    assert offered("wiki") == [("touch wiki.up", 1, False), ("systemctl restart wiki", 1, False)]
    assert (offered("git"), offered("db")) == ([("systemctl restart git", 0, False)], [])

    (fix,) = lab.brief("git")["past_fixes"]
    create(owner, "executions", **{name: fix[name] for name in ("target", "command", "purpose")})
    assert offered("git") == [("systemctl restart git", 0, True)]
    lab.settle()
    assert lab.brief("git")["state"] == "well"
    assert [command for command, *_ in offered("wiki")] == ["systemctl restart wiki", "touch wiki.up"]


def test_a_warning_has_fixes_of_its_own_while_they_can_be_sent(lab, owner):
    script = "[ ! -e junk ] || { echo 'The cache is large'; exit 1; }"
    create(
        owner,
        "checks",
        resource="box",
        kind="ssh-script",
        name="cache",
        params={"script": script},
        failures=1,
    )
    lab.service("wiki")
    lab.mend("wiki")
    lab.file("junk").touch()
    lab.probe()
    assert (lab.brief("wiki")["state"], lab.brief("box")["headline"]) == (
        "well",
        "box: cache needs attention",
    )

    assert lab.outcome(lab.run("rm junk", "box"))["verdict"] == "fixed"
    lab.file("junk").touch()
    lab.probe()
    assert [fix["command"] for fix in lab.brief("box")["past_fixes"]] == ["rm junk"]

    change(owner, "resources", lab.host, ssh={"key": None})
    assert lab.brief("box")["past_fixes"] == []


def test_trouble_without_a_resource_or_a_check_has_a_brief_too(owner, db):
    signal = db.value(
        """INSERT INTO signals (id, kind, title, message, severity, flapping, state, created_at, updated_at)
           VALUES (gen_random_uuid(), 'resolver', 'Void cannot resolve names', '', 'warning', false, 'open',
                   now(), now()) RETURNING id"""
    )
    assert ok(owner.get(f"/api/signals/{signal}/brief"))["headline"] == "Void cannot resolve names"
    db.execute("UPDATE signals SET resolved_at = created_at + interval '3 min', resolution = 'recovered'")
    assert (
        ok(owner.get(f"/api/signals/{signal}/brief"))["headline"] == "Void's resolver recovered after 3 min"
    )
    create(owner, "resources", slug="attic", name="???")
    assert ok(owner.get("/api/resources/attic/brief"))["state"] == "unwatched"


def test_an_agent_is_briefed_only_on_what_it_may_see(lab, owner, make_agent, monkeypatch):
    monkeypatch.setattr("functions.mcp.tools.incidents._WAIT_S", 0)
    create(owner, "spaces", name="vault")
    lab.service("ledger", space="vault")
    wiki = lab.service("wiki", needs=["ledger"])
    lab.service("git")
    lab.runbook(wiki, "Ledger keys", "Status 502 means that the ledger is down.", space="vault")
    lab.mend("ledger")
    lab.run("touch ledger-notes", "wiki")
    scoped, default = make_agent("scoped", scopes={"spaces": ["inbox"]}), make_agent()
    lab.stop("ledger", "wiki", "git")

    def call(agent, **arguments):
        return catalogue.call_tool(authenticate(f"Bearer {agent.token}"), "void.brief", arguments)

    brief = lab.brief("wiki", scoped)
    assert "ledger" not in str(brief).lower()
    assert (brief["cause_hidden"], brief["recent_changes"][0]["kind"]) == (True, "command")
    assert "outside your scopes" in call(scoped, resource="wiki").next
    assert call(scoped, resource="git").past_fixes == []

    told = call(default, signal=brief["signal"]["id"])
    assert (slugs(told.root_causes), told.passages[0]["title"]) == (["ledger"], "Ledger keys")
    assert [fix["command"] for fix in told.past_fixes] == ["systemctl restart ledger"]
