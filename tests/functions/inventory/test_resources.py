from shared.adapters.ssh import generate_key_pair
from tests.support.api import create, items, link, refused


def slugs(reply):
    return [item["slug"] for item in reply.json()["items"]]


def page(owner, title):
    return create(owner, "pages", title=title, body_md="Restart it.")


def test_every_type_can_be_made_from_a_name_alone(owner):
    for name in owner.get("/api/ontology").json()["types"]:
        made = owner.post("/api/resources", json={"name": f"My {name}", "type": name})
        assert (made.status_code, made.json()["status"], made.json()["protected"]) == (201, "unknown", False)

    assert slugs(owner.get("/api/resources?type=host")) == ["my-host", "my-pve-node"]
    assert owner.get("/api/resources/my-pve-node").json()["lineage"] == ["pve_node", "host", "machine"]


def test_a_resource_is_tagged_found_trashed_and_restored_like_any_item(owner, add, edges):
    add("pve1", "host")
    made = add("git", description="Forgejo, for the dotfiles", tags=["Code"], runs_on="pve1")
    assert slugs(owner.get("/api/resources?tag=code")) == slugs(owner.get("/api/resources?q=GI")) == ["git"]
    assert owner.get("/api/search?q=dotfiles&mode=text").json()["items"][0]["id"] == made["id"]

    owner.delete("/api/resources/git").raise_for_status()
    assert (owner.get("/api/resources/git").status_code, edges()) == (404, set())
    assert owner.get("/api/search?q=dotfiles&mode=text").json()["items"] == []

    owner.post(f"/api/trash/{made['id']}/restore").raise_for_status()
    assert edges() == {"git runs_on pve1"}

    owner.delete("/api/resources/git")
    assert owner.delete(f"/api/trash/{made['id']}").json() == {"purged": 1}


def test_a_change_keeps_the_parts_that_it_does_not_name(owner, add):
    key = generate_key_pair()[1]
    ssh = {"key": "env:SSH_KEY", "host_key": f"pve1.lan {key}"}
    add("ct", "lxc", ssh=ssh, attributes={"vmid": "101", "rack": "a"}, credentials={"api": "env:API"})

    change = {"ssh": {"port": 2222}, "attributes": {"rack": None, "os": "Debian"}, "version": "13"}
    after = owner.patch("/api/resources/ct", json=change).json()

    assert after["ssh"] == {"user": "root", "port": 2222, "key": "env:SSH_KEY", "host_key": key}
    assert (after["attributes"], after["credentials"]) == ({"vmid": 101, "os": "Debian"}, {"api": "env:API"})


def test_bad_values_are_refused_by_field_and_a_pasted_secret_is_not_repeated(owner):
    for fields, cause in [
        ({"type": "toaster"}, "type: “toaster” is not one of backup_job"),
        ({"host": "pve1:8006"}, "host: should be a host name"),
        ({"host": "-oProxyCommand"}, "host: should be a host name"),
        ({"url": "git.lan"}, "url: should be a whole URL"),
        ({"url": "https://me:hunter2@git.lan"}, "url: must not hold a password"),
        ({"url": "https://me:hunter2/x@git.lan"}, "url: should be a whole URL"),
        ({"attributes": {"vmid": 7}}, "vmid: Input should be greater"),
        ({"attributes": {"container": "a b"}}, "container: should start with a letter or a digit"),
        (
            {"type": "network", "attributes": {"vlan": "ten"}},
            "attributes.vlan: should be of the kind integer",
        ),
        ({"attributes": {"rack": {"row": 1}}}, "attributes.rack: should be true, false, a number"),
        ({"ssh": {"host_key": "SHA256:abc"}}, "ssh.host_key: should be a public key line"),
        ({"ssh": {"key": "hunter2"}}, "ssh.key: must point to a secret"),
        ({"credentials": {"admin": "hunter2"}}, "credentials.admin: must point to a secret"),
    ]:
        reply = owner.post("/api/resources", json={"name": "x", **fields})
        assert cause in refused(reply, 400)
        assert "hunter2" not in reply.text


def test_default_checks_follow_a_change_in_the_same_request(owner, add):
    add("git", url="http://127.0.0.1:9")
    owner.patch("/api/resources/git", json={"url": None, "host": "127.0.0.1", "attributes": {"port": 9}})

    assert [check["kind"] for check in items(owner, "checks", resource="git")] == ["tcp"]


def test_the_lifecycle_has_steps_and_preconditions(owner, add):
    add("pve", "host")
    git = add("git", runs_on="pve")

    def become(state):
        return owner.patch("/api/resources/git", json={"lifecycle": state})

    assert (
        refused(become("production"), 409) == "git cannot be production: it has no check; it has no runbook."
    )
    owner.patch("/api/resources/git", json={"url": "http://127.0.0.1:9"})
    link(owner, ("resource", git), ("page", page(owner, "Git")), "runbook")
    assert become("production").status_code == 200
    assert "can become active, deprecated, retired" in refused(become("planned"), 409)

    assert "still run on it" in refused(owner.post("/api/resources/pve/retire"), 409)
    assert owner.post("/api/resources/pve/retire", json={"with_guests": True}).json()["retired_at"]
    assert slugs(owner.get("/api/resources?retired=true")) == ["git", "pve"]
    assert become("active").json()["retired_at"] is None


def test_the_audit_of_gaps(owner, add):
    def gaps(slug):
        return [gap["kind"] for gap in owner.get(f"/api/inventory/gaps?resource={slug}").json()["items"]]

    add("db")
    add("ct", "lxc")
    git, book = add("git", url="http://127.0.0.1:9", needs=["db"]), page(owner, "Git")
    link(owner, ("page", book), ("resource", git), "runbook")
    assert (gaps("ct"), gaps("git")) == (["no_checks", "no_runbook", "unplaced"], [])

    owner.patch("/api/resources/git", json={"tags": ["code"], "description": "Ours."})
    assert gaps("git") == []
    owner.patch("/api/resources/git", json={"version": "2"})
    assert gaps("git") == ["stale_runbook"]
    owner.patch(f"/api/pages/{book['id']}", json={"body_md": "Restart version 2."})
    assert gaps("git") == []

    owner.delete(f"/api/pages/{book['id']}")
    owner.post("/api/resources/db/retire")
    assert gaps("git") == ["dangling_dependency", "dangling_link", "no_runbook"]
