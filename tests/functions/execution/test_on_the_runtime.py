"""One real `void up`, since starting it is most of the cost."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.support.api import create, ok
from tests.support.mcp import call
from tests.support.runtime import Runtime, eventually

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("execution")]

UNTIL_RELEASED = "echo ran >> runs; echo started; timeout 60 sh -c 'while [ -e runs ]; do sleep 0.2; done'"


@pytest.fixture(scope="module")
def void(tmp_path_factory, postgres_server):
    with (
        postgres_server.database() as url,
        Runtime(tmp_path_factory.mktemp("execution"), database_url=url) as runtime,
    ):
        yield runtime


@pytest.fixture
def lab(void, new_lab):
    yield (lab := new_lab(void.owner))
    ok(void.owner.delete("/api/resources/pve1"))
    (lab.sshd.work / "runs").unlink(missing_ok=True)


@pytest.fixture
def tool(void, request):
    agent = create(void.owner, "agents", name=request.node.name[-40:], capabilities=["read", "execute"])
    return partial(call, void, create(void.owner, f"agents/{agent['id']}/tokens")["token"])


def test_an_agent_runs_commands_through_the_official_client(lab, tool):
    run = partial(tool, "void.run", target="pve1", purpose="To see.", declared_risk="read_only")
    done = run(command="seq 1 20000")
    assert (done["status"], done["exit_code"]) == ("succeeded", 0)
    assert (
        done["output"].startswith("1\n") and done["output"].endswith("20000\n") and "narrow" in done["next"]
    )

    assert tool("void.preflight", target="pve1", command=UNTIL_RELEASED)["verdict"] == "ask"
    asked = run(command="touch made && echo done")
    assert asked["status"] == "awaiting_approval" and "void.execution_status" in asked["next"]
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(tool, "void.execution_status", id=asked["id"], wait=60, offset=2)
        ok(lab.decide(asked))
    assert (waiting.result()["status"], waiting.result()["output"]) == ("succeeded", "ne\n")

    assert tool("void.cancel_execution", id=run(command="rm made")["id"])["status"] == "cancelled"


def test_an_agent_reads_on_many_targets_at_once(lab, tool):
    for slug, protected in (("a", False), ("b", False), ("c", True)):
        lab.host(slug, tags=["rack"], protected=protected)

    ran = tool("void.run", tag="rack", command="echo same")

    assert ran["results"] == [
        {"targets": ["a", "b"], "status": "succeeded", "exit_code": 0, "output": "same\n"},
        {"targets": ["c"], "status": "awaiting_approval"},
    ]
    assert tool("void.cancel_execution", id=ran["id"])["results"][1]["status"] == "cancelled"
    assert tool("void.execution_status", id=ran["id"])["status"] == "finished"


def test_an_agent_asks_for_a_guest_and_an_evacuation(lab, tool):
    lab.guest("proxy", 101)
    lab.add("pve2", "host")
    plan = tool("void.provision", target="pve1", kind="vm", name="wiki", template=9000)
    assert tool("void.execution_status", id=plan["id"])["steps"][1]["command"].startswith(
        "sudo -n qm clone 9000 $VMID"
    )
    plan = tool("void.evacuate_host", target="pve1", to="pve2")
    assert tool("void.cancel_execution", id=plan["id"])["status"] == "cancelled"


@pytest.mark.parametrize("victim", ["worker", "runtime"])
def test_a_command_is_interrupted_and_not_run_again_after_a_sigkill(void, lab, victim):
    asked = lab.submit(UNTIL_RELEASED)
    ok(lab.decide(asked))
    eventually(lambda: lab.get(asked)["output"])

    if victim == "worker":
        for worker in void.workers("execute"):
            worker.kill()
    else:
        void.kill()
        void.start()

    ended = lab.get(asked, wait=60)
    assert (ended["status"], ended["output"], lab.file("runs")) == ("interrupted", "started\n", "ran\n")


def test_the_official_client_gets_no_secret_from_a_file_or_an_address(lab, tool):
    (lab.sshd.work / "compose.yaml").write_text("user: app\npassword: swordfish\n")
    lab.change("pve1", url="http://127.0.0.1:9/?token=swordfish")

    done = tool("void.run", target="pve1", command="cat compose.yaml", purpose="To see.")

    assert done["output"] == "user: app\npassword: [redacted]\n"
    replies = [tool("void.get_entity", type="resource", id="pve1"), tool("void.search", query="pve1")]
    assert "token=REDACTED" in str(replies) and "swordfish" not in str(replies)
