"""The cast of every test: a fresh data folder, a fresh database, the owner and the agents."""

import os
from functools import partial

import pytest

from shared import auth, model_settings, rates
from shared.db import pool
from shared.settings import settings
from tests.support import inprocess, postgres, toy
from tests.support.s3 import s3_server
from tests.support.website import Website

# The tests start many processes, and each would compile every library anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"sshd", "minio"} & set(item.fixturenames):
            item.add_marker(pytest.mark.system)


def _forget_settings():
    if pool.cache_info().currsize:
        pool().close()
    for cached in (settings, pool, rates.wrong_token_limiter):
        cached.cache_clear()
    model_settings.clear_cache()


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """An empty VOID_DATA, and none of the developer's own settings but the download cache.

    No page is rendered in a browser, unless the test sets VOID_BROWSER itself.
    """
    for name in [name for name in os.environ if name.startswith("VOID_") and name != "VOID_CACHE"]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("VOID_DATA", str(folder))
    monkeypatch.setenv("VOID_BROWSER", "off")
    _forget_settings()
    yield folder
    _forget_settings()


@pytest.fixture
def configure(monkeypatch):
    """`configure(ocr_language="deu")` sets VOID_OCR_LANGUAGE for this test; None unsets it."""

    def set_settings(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"VOID_{name.upper()}", "" if value is None else str(value))
        settings.cache_clear()

    return set_settings


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.server() as server:
        yield server


@pytest.fixture
def database_url(postgres_server, configure):
    """A migrated database of this test's own, set as VOID_DATABASE_URL."""
    with postgres_server.reused_database() as url:
        configure(database_url=url)
        yield url
        _forget_settings()


@pytest.fixture
def db(database_url):
    """A `Db` that commits every statement."""
    with postgres.connect(database_url) as connected:
        yield connected


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def s3(minio, monkeypatch):
    """An S3 server, set as VOID_S3_ENDPOINT with its keys. `s3.bucket()` makes a bucket."""
    for name, value in minio.env.items():
        monkeypatch.setenv(name, value)
    settings.cache_clear()
    return minio


@pytest.fixture
def client_for(database_url):
    return inprocess.client


@pytest.fixture
def owner(client_for):
    return client_for(auth.owner_token())


@pytest.fixture
def anonymous(client_for):
    return client_for(None)


@pytest.fixture
def make_agent(owner, client_for):
    def make(slug="scout", **fields):
        created = owner.post("/api/agents", json={"slug": slug, "name": slug.title(), **fields})
        assert created.status_code == 201, created.text
        agent_id = created.json()["id"]
        token = owner.post(f"/api/agents/{agent_id}/tokens").raise_for_status().json()["token"]
        client = client_for(token)
        client.agent_id, client.token = agent_id, token
        return client

    return make


@pytest.fixture
def agent(make_agent):
    return make_agent()


@pytest.fixture
def site():
    with Website() as serving:
        yield serving


@pytest.fixture
def drain(database_url):
    return inprocess.drain


@pytest.fixture
def toy_drain(db, database_url):
    """`drain` for the functions of the toy template, whose queues it makes."""
    toy.prepare(db, database_url)
    return partial(inprocess.drain, functions=toy.functions())
