"""No worker runs here, so no command is sent anywhere."""

from uuid import uuid4

from tests.rights.table import ITS_OWN, LISTS, OWN_SECRET_ONLY, OWNER_ONLY, READS, Case

HOST_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
ASKS = (401, "ok", 404, "ok", "ok")


def host(w):
    ssh = {"key": "env:NO_SUCH_KEY", "host_key": HOST_KEY}
    return w.make("/api/resources", slug=w.name(), type="host", host="127.0.0.1", ssh=ssh)


def command(w):
    return {"target": host(w), "command": f"touch {w.name()}"}


def guest(w):
    return {"target": host(w), "kind": "vm", "name": w.name(), "template": 9000}


def evacuation(w):
    node = host(w)
    w.make("/api/resources", slug=w.name(), type="lxc", attributes={"vmid": 101}, runs_on=node)
    return {"target": node, "to": host(w)}


def hook(w):
    fixed = {"secret": "env:NO_SUCH_SECRET", "repository": "ada/site", "agent": w.agent.agent_id}
    return {"name": w.name(), **fixed, **command(w)}


def asked(w):
    return w.agent.post("/api/executions", json=command(w)).json()


def execution(w):
    return f"/api/executions/{asked(w)['id']}"


def many(w):
    w.owner.patch(f"/api/resources/{host(w)}", json={"tags": [tag := uuid4().hex]})
    return {"tag": tag, "command": "uptime"}


def batch(w):
    return f"/api/executions/batches/{w.agent.post('/api/executions/batches', json=many(w)).json()['id']}"


def approval(w):
    return f"/api/approvals/{asked(w)['approval_id']}"


def grant(w):
    w.post(f"{approval(w)}/approve", grant={"up_to": "read_only"})
    return f"/api/grants/{w.owner.get('/api/grants').json()['items'][0]['id']}"


def provision(w):
    return f"/api/provisions/{w.agent.post('/api/provisions', json=guest(w)).json()['id']}"


def failed_provision(w):
    path = provision(w)
    w.db.execute("UPDATE provisions SET status = 'failed' WHERE id = %(id)s", id=path.rpartition("/")[2])
    return path


def snapshot(w):
    body = {"target": host(w), "command": "true", "snapshot": "tank"}
    found = w.agent.post("/api/executions", json=body).json()["snapshot_id"]
    w.db.execute("UPDATE guest_snapshots SET status = 'taken' WHERE id = %(id)s", id=found)
    return f"/api/snapshots/{found}"


def webhook(w):
    return f"/api/webhooks/{w.post('/api/webhooks', **hook(w))['id']}"


def failed_push(w):
    path = webhook(w)
    w.db.execute(
        """INSERT INTO pushes (webhook_id, repository, ref, after, status)
           SELECT id, repository, 'refs/heads/main', repeat('a', 40), 'failed' FROM webhooks WHERE id = %(id)s""",
        id=path.rpartition("/")[2],
    )
    return path


CASES = [
    Case("executions.run", ASKS, lambda c, w: c.post("/api/executions", json=command(w))),
    Case("executions.preflight", READS, lambda c, w: c.post("/api/executions/preflight", json=command(w))),
    Case("executions.verdict"),
    Case("executions.list", LISTS, lambda c, w: asked(w) and c.get("/api/executions")),
    Case("executions.get", ITS_OWN, lambda c, w: c.get(execution(w))),
    Case("executions.output", ITS_OWN, lambda c, w: c.get(f"{execution(w)}/output")),
    Case("executions.cancel", ITS_OWN, lambda c, w: c.post(f"{execution(w)}/cancel")),
    Case("batches.run", ASKS, lambda c, w: c.post("/api/executions/batches", json=many(w))),
    Case("batches.get", ITS_OWN, lambda c, w: c.get(batch(w))),
    Case("batches.cancel", ITS_OWN, lambda c, w: c.post(f"{batch(w)}/cancel")),
    Case("approvals.list", LISTS, lambda c, w: c.get("/api/approvals")),
    Case("approvals.get", ITS_OWN, lambda c, w: c.get(approval(w))),
    Case("approvals.approve", OWNER_ONLY, lambda c, w: c.post(f"{approval(w)}/approve")),
    Case("approvals.reject", OWNER_ONLY, lambda c, w: c.post(f"{approval(w)}/reject")),
    Case("grants.list", LISTS, lambda c, w: grant(w) and c.get("/api/grants")),
    Case("grants.end", OWNER_ONLY, lambda c, w: c.post(f"{grant(w)}/end")),
    Case("policy.classify", LISTS, lambda c, w: c.post("/api/policy/classify", json={"command": "uptime"})),
    Case("policy.get", OWNER_ONLY, lambda c, w: c.get("/api/policy")),
    Case("policy.set", OWNER_ONLY, lambda c, w: c.patch("/api/policy", json={"mode": "careful"})),
    Case(
        "policy.set_mode",
        OWNER_ONLY,
        lambda c, w: c.post("/api/policy/modes", json={"resource": w.resource, "mode": "trusted"}),
    ),
    Case("provisions.create", ASKS, lambda c, w: c.post("/api/provisions", json=guest(w))),
    Case("provisions.evacuate", ASKS, lambda c, w: c.post("/api/provisions/evacuate", json=evacuation(w))),
    Case("provisions.list", LISTS, lambda c, w: c.get("/api/provisions")),
    Case("provisions.get", ITS_OWN, lambda c, w: c.get(provision(w))),
    Case("provisions.cancel", ITS_OWN, lambda c, w: c.post(f"{provision(w)}/cancel")),
    Case("provisions.resume", OWNER_ONLY, lambda c, w: c.post(f"{failed_provision(w)}/resume")),
    Case("snapshots.list", LISTS, lambda c, w: snapshot(w) and c.get("/api/snapshots")),
    Case("snapshots.get", ITS_OWN, lambda c, w: c.get(snapshot(w))),
    Case("snapshots.roll_back", ITS_OWN, lambda c, w: c.post(f"{snapshot(w)}/rollback")),
    Case("webhooks.create", OWNER_ONLY, lambda c, w: c.post("/api/webhooks", json=hook(w))),
    Case("webhooks.list", OWNER_ONLY, lambda c, w: c.get("/api/webhooks")),
    Case("webhooks.get", OWNER_ONLY, lambda c, w: c.get(webhook(w))),
    Case("webhooks.update", OWNER_ONLY, lambda c, w: c.patch(webhook(w), json={"branch": "live"})),
    Case("webhooks.delete", OWNER_ONLY, lambda c, w: c.delete(webhook(w))),
    Case("webhooks.retry", OWNER_ONLY, lambda c, w: c.post(f"{failed_push(w)}/retry")),
    Case("webhooks.deliver", OWN_SECRET_ONLY, lambda c, w: c.post(f"{webhook(w)}/gitea", json={})),
    Case("webhooks.deliver_github", OWN_SECRET_ONLY, lambda c, w: c.post(f"{webhook(w)}/github", json={})),
]
