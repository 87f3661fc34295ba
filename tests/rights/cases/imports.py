from base64 import b64encode

from tests.rights.table import OWN_SECRET_ONLY, OWNER_ONLY, Case

GATUS = {"files": [{"path": "config.yaml", "content": b64encode(b"endpoints: []").decode()}]}
SOURCE = {"source_kind": "test"}
LINKS = {"file": ("links.txt", b"http://127.0.0.1:9/")}
PAGES = {"kind": "markdown", "source": "/a", "pages": []}


def posting(operation, path, body):
    return Case(f"imports.{operation}", OWNER_ONLY, lambda c, w: c.post(f"/api/imports/{path}", json=body))


def start_run(caller):
    return caller.post("/api/imports/runs", data={"kind": "bookmarks"}, files=LINKS)


def run(world):
    return f"/api/imports/runs/{start_run(world.owner).json()['id']}"


def account(world):
    return {"url": f"http://127.0.0.1:9/{world.name()}", "api_key": "env:KARAKEEP_API_KEY"}


def karakeep(world):
    return f"/api/karakeep/{world.post('/api/karakeep', **account(world))['id']}"


CASES = [
    posting("markdown", "markdown", {"source": "/a", "files": []}),
    posting("place_pages", "pages/places", PAGES),
    posting("pages", "pages", PAGES),
    *(posting(name, name, {name: []}) for name in ("projects", "conversations", "services", "personas")),
    posting("feeds", "feeds", {"feeds": []}),
    posting("claude_code", "claude-code", {"items": []}),
    posting("gatus", "gatus", GATUS),
    posting("kuma", "kuma", {"tables": {}}),
    posting("refs", "refs", SOURCE | {"items": []}),
    posting("wanted_files", "wanted-files", SOURCE | {"file_keys": {}}),
    Case("imports.keep_file", OWNER_ONLY, lambda c, w: c.post("/api/imports/files", files=LINKS)),
    Case("import_runs.list", OWNER_ONLY, lambda c, w: c.get("/api/imports/runs")),
    Case("import_runs.start", OWNER_ONLY, lambda c, w: start_run(c)),
    Case("import_runs.get", OWNER_ONLY, lambda c, w: c.get(run(w))),
    Case("import_runs.repeat", OWNER_ONLY, lambda c, w: c.post(f"{run(w)}/repeat")),
    Case("import_runs.cancel", OWNER_ONLY, lambda c, w: c.post(f"{run(w)}/cancel")),
    Case("import_runs.delete", OWNER_ONLY, lambda c, w: c.delete(run(w))),
    Case("import_runs.record_end"),
    Case("karakeep.list", OWNER_ONLY, lambda c, w: c.get("/api/karakeep")),
    Case("karakeep.arrivals", OWNER_ONLY, lambda c, w: c.get("/api/karakeep/arrivals")),
    Case("karakeep.connect", OWNER_ONLY, lambda c, w: c.post("/api/karakeep", json=account(w))),
    Case("karakeep.get", OWNER_ONLY, lambda c, w: c.get(karakeep(w))),
    Case("karakeep.update", OWNER_ONLY, lambda c, w: c.patch(karakeep(w), json={"enabled": False})),
    Case("karakeep.sync", OWNER_ONLY, lambda c, w: c.post(f"{karakeep(w)}/sync")),
    Case("karakeep.new_token", OWNER_ONLY, lambda c, w: c.post(f"{karakeep(w)}/token")),
    Case("karakeep.disconnect", OWNER_ONLY, lambda c, w: c.delete(karakeep(w))),
    Case("karakeep.deliver", OWN_SECRET_ONLY, lambda c, w: c.post(f"{karakeep(w)}/webhook", json={})),
    Case("karakeep.record_sync"),
    Case("seed.apply", OWNER_ONLY, lambda c, w: c.post("/api/imports/seed", json={"files": []})),
    Case("seed.export", OWNER_ONLY, lambda c, w: c.get("/api/imports/export")),
]
