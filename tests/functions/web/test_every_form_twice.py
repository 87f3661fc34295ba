"""Sends a form to every POST route of the web app, and then sends it again, as after a lost reply.

The forms are read from the screens of a filled Void. If a new route is reported as not reached:

| Its form | Add |
|---|---|
| is on no screen | the state in which it appears, and its screen, to `every_state.py` |
| is refused | the fields that a user would type to `typed_fields` |
| is refused because another form came first | its turn to `TURNS` |
| is built by a script | what the script sends to `scripted_forms` |
"""

import json
import re
import socket
import zlib
from collections import defaultdict
from contextlib import nullcontext
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from werkzeug.routing import Map, Rule

from functions.web.screens import VIEWS
from shared import auth, sessions
from shared.domain.markdown import checklists
from shared.store import standby
from tests.functions.agents.test_connector import connector as connector
from tests.functions.monitoring.conftest import Sink
from tests.functions.web.every_state import EDIT_QUEUES, fill_everything, list_screens
from tests.functions.web.form_reading import Form, find_forms
from tests.support import samples, tls
from tests.support.api import create, ok
from tests.support.chat import gateway_url
from tests.support.edits import workers_running
from tests.support.openai_server import OpenAiServer
from tests.support.scripted_model import ScriptedModel
from tests.support.sshd import sshd as sshd

ROUTES = {view.path: re.sub("<.*?>", "*", view.path) for view in VIEWS if view.method == "POST"}
MATCHER = Map([Rule(path, endpoint=route) for path, route in ROUTES.items()]).bind("")

# These wait for a worker. They are sent first, so that the worker finds no job of another form.
WORKERS = {
    "/checks/test": ("probe",),
    "/checks/*/test": ("probe",),
    "/notifiers/*/test": ("notify",),
    "/resources/*/file/edit": EDIT_QUEUES,
    "/resources/*/file/restore": EDIT_QUEUES,
    "/file-edits": EDIT_QUEUES,
    "/file-edits/*/undo": EDIT_QUEUES,
}
# A route comes after those that need what it takes away. The first pattern that matches gives its turn.
TURNS = {
    "/standby/end": 1,
    # The probe worker resolves the made-up signals, and other forms change what the rest are about.
    "/signals/.*|/webhooks/./retry|/patterns/./promote|/provisions/./resume": 2,
    ".*/history/./restore|/(audit|inbox/drafts)/./undo": 2,
    "|".join(map(re.escape, WORKERS)): 3,
    "/hosts|/models/./companions|.*/(cancel|stop|restore|erase)|.*/(links|notes)/./delete": 5,
    "/(projects|resources|agents)/./(delete|retire|merge)|/trash/empty": 7,
    "/spaces/./delete": 8,
    "/see-as": 9,
    "/logout": 10,
    ".*/(delete|purge|merge|disconnect|revoke|end)|/inbox/drafts/(approve|reject)": 6,
    ".*": 4,
}
# Each sign-in makes a session or a link of its own, and neither is a change to what Void holds.
NOT_COUNTED = ["idempotency_keys", "web_keys"]


def typed_fields(owner, agent, things, servers):
    """Return what a user types or chooses in a form, where any text in its required fields would not do."""
    site, sshd = servers.site, servers.sshd
    task, box = things["task"]["id"], things["box"]["id"]
    # These are made after the screens were read, so that no other form acts on them.
    page, trashed = (create(owner, "pages", title=title)["id"] for title in ("Kept", "Trashed"))
    ok(owner.delete(f"/api/pages/{trashed}"))
    drafts = [create(agent, "tasks", title=title)["pending_change_id"] for title in ("Wanted", "Unwanted")]
    http_check = {"resource": box, "kind": "http", "params.url": site.url("/zfs")}
    return {
        "/authorize": {"agent": agent.agent_id},
        "/capture": {"text": "Typed."},
        "/chat": {"body": "Hello."},
        "/checks": http_check,
        "/checks/test": http_check,
        "/conversations/*/messages": {"body": "Hello."},
        "/executions": {"target": "pve", "command": "true"},
        "/executions/batches": {"type": "host", "command": "true"},
        "/hosts/scan": {"host": sshd.host, "port": sshd.port},
        "/hosts/*/repin": {"fingerprint": things["fingerprint"]},
        "/inbox/drafts/approve": {"ids": drafts[0]},
        "/inbox/drafts/reject": {"ids": drafts[1]},
        "/maintenance": {"timezone": "UTC", "starts_at": "2099-01-01T10:00", "ends_at": "2099-01-01T11:00"},
        "/memory-folders": {"path": "/nowhere/notes"},
        "/links": {"choice": f"task:{task}"},
        "/models/claude": {"anthropic_api_key": servers.model.key},
        "/models/ollama": {"ollama_url": servers.model.url},
        "/notifiers": {"kind": "", "url": servers.sink.url},
        "/notifiers/test": {"kind": "", "url": servers.sink.url},
        "/pages/*/merge": {"choice": f"page:{page}"},
        "/refs/*/highlights/quote": {"title": "Quotes", "highlight_id": things["highlight"]["id"]},
        "/resources/*/file/edit": {"path": str(things["file"])},
        "/provisions": {"target": "pve", "template": "local:vztmpl/debian.tar.zst"},
        "/provisions/evacuate": {"target": "pve", "to": "pve2"},
        "/resources/*/dependencies": {"other": "pve2"},
        "/resources/*/merge": {"other": "wiki-0"},
        "/resources/*/runbooks": {"choice": f"page:{page}"},
        "/routines": {"prompt": "What is new?"},
        "/skills": {"name": "Uptime", "command": "uptime"},
        "/skills/*/run": {"resource": "pve"},
        "/tags/merge": {"merged": "rack", "into": "shelf"},
        "/trash/purge": {"ids": trashed},
        "/watched-folders": {"path": "/nowhere/post"},
        "/webhooks": {"target": "pve", "secret": "env:TYPED", "command": "true", "repository": "ada/site"},
    }


def scripted_forms(owner, things, servers):
    """Return what scripts and other programs send, and forms that appear in a reply or in an opposite state."""
    note, page, sshd = things["note"]["id"], things["page"]["id"], servers.sshd
    login = {"host": sshd.host, "fingerprint": things["fingerprint"]} | sshd.ssh
    highlights = f"/refs/{note}/highlights"
    picture = {"files": {"file": ("image.png", samples.png("Rack"))}}
    links = {"files": {"file": ("links.txt", servers.site.url("/zfs").encode())}}
    checklist = create(owner, "pages", title="Packing", body_md="- [ ] Cables")["id"]
    upload = create(owner, "uploads", filename="big.txt", size=4)["id"]
    ok(owner.put(f"/api/uploads/{upload}/parts/0", content=b"Text"))
    as_owner = {"headers": {"Authorization": f"Bearer {auth.owner_token()}"}}
    return [
        Form("/attachments", {"entity_type": "page", "entity_id": page}, picture),
        Form("/backups/key/saved", {"key": ok(owner.post("/api/recovery-key/show"))["key"]}),
        Form("/checklist/hide"),
        Form("/hosts", login | {"slug": "second"}),
        Form("/import", {"kind": "bookmarks"}, links),
        Form("/login", {"token": auth.owner_token()}),
        Form("/login-links", {}, as_owner),
        Form(sessions.create_sign_in_link()),
        Form("/models/openai/companions"),
        Form("/pages/files", {}, picture),
        Form("/pages/preview", {"body_md": "# Typed"}),
        Form(
            f"/pages/{checklist}/tick", {"item": checklists.find_items("- [ ] Cables")[0].key, "done": "true"}
        ),
        Form(highlights, {"quote": "every month"}),
        Form(f"{highlights}/{things['removed_highlight']['id']}/restore"),
        Form(f"/refs/{note}/position", {"position": "0.5"}),
        Form("/share", {"text": "Shared."}),
        Form("/spaces/lab", {"position": "0"}),
        Form("/standby/end"),
        Form("/uploads", {}, {"json": {"filename": "other.txt", "size": 4, "key": "1"}}),
        Form(f"/uploads/{upload}/complete", {}, {"json": {"checksums": [zlib.crc32(b"Text")]}}),
    ]


@pytest.fixture
def servers(monkeypatch, site, sshd):
    """The test's own servers. A form, also one that is added later, can contact no other."""
    with ScriptedModel() as model, OpenAiServer("openrouter") as openai, tls.Server(None, None) as receiver:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
        urls = (model.url, openai.url, gateway_url())
        ports = (site.port, sshd.port, receiver.port, *(urlsplit(url).port for url in urls))
        own = {("127.0.0.1", port) for port in ports}
        connect, resolve, refused = socket.socket.connect, socket.getaddrinfo, []

        def refuse(what):
            refused.append(what)  # The code under test may catch the error.
            raise PermissionError(f"A form contacts {what}.")

        def guarded_connect(self, address):
            return connect(self, address) if address[:2] in own else refuse(address)

        def guarded_resolve(host, *rest, **options):
            only_parses = options.get("flags", 0) & socket.AI_NUMERICHOST
            return resolve(host, *rest, **options) if only_parses or host == "127.0.0.1" else refuse(host)

        monkeypatch.setattr(socket.socket, "connect", guarded_connect)
        monkeypatch.setattr(socket, "getaddrinfo", guarded_resolve)
        yield SimpleNamespace(site=site, sshd=sshd, model=model, openai=openai, sink=Sink(receiver))
        assert refused == []


def group_by_route(forms, typed):
    """Group the forms by route and by the names of their fields, in the order in which to send them."""
    groups = defaultdict(dict)
    for form in forms:
        route, _ = MATCHER.match(urlsplit(form.address).path)
        form.fields |= typed.get(route, {})
        groups[route, frozenset(form.fields)].setdefault(json.dumps([form.address, form.fields]), form)
    turns = {it: next(n for pattern, n in TURNS.items() if re.fullmatch(pattern, it)) for it, _ in groups}
    return [(key[0], groups[key].values()) for key in sorted(groups, key=lambda key: turns[key[0]])]


def send(web, route, form, key):
    csrf_token = sessions.csrf_token(web.cookies.get(sessions.COOKIE, ""))
    headers = {"HX-Request": "true", "X-CSRF-Token": csrf_token, "Idempotency-Key": key}
    request = form.request | {"headers": headers | form.request.get("headers", {})}
    with workers_running(*WORKERS[route]) if route in WORKERS else nullcontext():
        return web.post(form.address, data=form.fields or None, **request)


def row_counter(db):
    tables = db.column(
        """SELECT format('%%I.%%I', schemaname, tablename) FROM pg_tables
           WHERE schemaname IN ('public', 'pgmq') AND tablename <> ALL(%(skipped)s)""",
        skipped=NOT_COUNTED,
    )
    sql = " UNION ALL ".join(f"SELECT '{table}' AS name, count(*) FROM {table}" for table in tables)
    return lambda: {(row["name"], row["count"]) for row in db.rows(sql)}


def test_every_route_is_sent_a_form_twice_and_acts_once(web, owner, agent, db, servers, connector):
    things = fill_everything(owner, agent, db, servers)
    screens = [*list_screens(web, owner, things), connector.consent_path()]
    forms = [*scripted_forms(owner, things, servers), *find_forms(web, screens, servers.site.url("/typed"))]
    typed = typed_fields(owner, agent, things, servers)
    standby.begin(db, datetime.now(UTC))
    count_rows, faults = row_counter(db), []
    unreached = dict.fromkeys(ROUTES.values(), "No screen has a form for it.")
    for route, alike in group_by_route(forms, typed):
        for form in alike:
            first = send(web, route, form, key := str(uuid4()))
            if first.status_code == 500:
                faults.append(f"{route} crashes.")
            if not first.is_success:
                # An earlier form may have used up its subject, so the next of its kind is tried.
                if route in unreached:
                    unreached[route] = f"Its form is refused: {first.text[:200]}"
                continue
            unreached.pop(route, None)
            rows = count_rows()
            if send(web, route, form, key).status_code == 500:
                faults.append(f"{route} crashes when it is sent again.")
            if changed := sorted(table for table, _ in count_rows() - rows):
                faults.append(f"{route} acts twice, on {', '.join(changed)}.")
            break
    faults += [f"{route} is not reached. {why}" for route, why in unreached.items()]
    assert not faults, "\n".join(faults)
