"""Each of Void's functions, alone under the stock `functions-framework` command."""

from contextlib import suppress

import httpx
import pytest
from pydantic import RootModel

from shared import queue
from tests.support import stock_command
from tests.support.runtime import eventually, free_port
from triggers import delivery, template

pytestmark = pytest.mark.system


@pytest.fixture
def stock(function, database_url):
    port = free_port()
    where = ["--source", function.source, "--target", function.target, "--host", "127.0.0.1", "--port", port]
    with (
        stock_command.running(*where) as server,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=60, verify=False, trust_env=False
        ) as client,
    ):

        def listening():
            assert server.is_alive()
            with suppress(httpx.ConnectError):
                return client.get("/robots.txt")

        eventually(listening, every=0.02)
        yield client


@pytest.mark.parametrize("function", template.load().http, ids=lambda function: function.name)
def test_an_http_function_answers_under_the_stock_command(function, stock):
    path = function.trigger.http[0]
    reply = stock.get(path, follow_redirects=True)
    if path == "/":
        assert (reply.status_code, reply.url.path) == (200, "/login")
    elif function.name == "public":
        assert (reply.status_code, reply.headers["Content-Type"]) == (404, "text/html; charset=utf-8")
    elif function.name == "oauth":  # It has no public address here.
        assert (reply.status_code, reply.json()["error"]) == (404, "not_found")
    else:
        assert (reply.status_code, reply.json()["error"]["code"]) == (401, "unauthorized")


@pytest.mark.parametrize("function", template.load().workers, ids=lambda function: function.name)
def test_a_worker_takes_a_cloud_event_under_the_stock_command(function, stock, db):
    queue.send(db, function.queue, RootModel[dict]({} if function.trigger.cron else {"unheard_of": 1}))
    event = delivery.encode_cloud_event(function, delivery.claim_delivery(db, function, runtime=1))

    assert stock.post("/", content=event, headers={"Content-Type": delivery.CONTENT_TYPE}).status_code == 200
    # A tick needs no payload. Any other function has read this one, and told the database what is wrong with it.
    assert db.column("SELECT code FROM dead_letters") == (
        [] if function.trigger.cron else ["invalid_payload"]
    )
