"""Mailboxes, against a real Dovecot."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from functions.intake import store
from functions.intake.poll import mailbox as polling
from shared.errors import Unavailable
from tests.support import dovecot
from tests.support.api import change, create, delete, found, items, ok, read, refused, titles
from tests.support.mail import mail
from tests.support.samples import typed_pdf

USERNAMES = [f"user{number}" for number in range(30)]
_numbers = count()


@pytest.fixture(scope="module")
def server():
    with dovecot.running(USERNAMES) as running:
        yield running


class Account:
    def __init__(self, server, owner, drain):
        self.server, self.owner, self.drain = server, owner, drain
        self.username = USERNAMES[next(_numbers)]

    def deliver(self, message, folder="INBOX", flags=None):
        with self.server.account(self.username) as client:
            client.create(folder)
            assert client.append(folder, flags, '"04-Mar-2025 09:31:00 +0100"', bytes(message))[0] == "OK"

    def count(self, which="ALL", folder="INBOX"):
        with self.server.account(self.username) as client:
            assert client.select(folder, readonly=True)[0] == "OK"
            return len(client.search(None, which)[1][0].split())

    def add(self, **fields):
        login = {"username": self.username, "password": "env:MAIL_PASSWORD"}
        settings = {"host": "localhost", "port": self.server.tls_port} | login | fields
        self.mailbox = create(self.owner, "mailboxes", **settings)
        return self.finish_poll()

    def poll(self):
        ok(self.owner.post(f"/api/mailboxes/{self.mailbox['id']}/poll"))
        return self.finish_poll()

    def finish_poll(self):
        self.drain("intake")
        self.drain("file")
        return read(self.owner, "mailboxes", self.mailbox)


@pytest.fixture
def account(server, owner, drain, monkeypatch):
    monkeypatch.setenv("MAIL_PASSWORD", dovecot.PASSWORD)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.authority))
    return Account(server, owner, drain)


def test_each_mail_is_captured_once_with_its_attachments_and_is_left_unread(account, owner, drain, db):
    account.deliver(mail(files={"bill.pdf": typed_pdf(["Total for the ironwolf"])}))
    assert account.add(tags=["mail"])["error"] is None
    drain("pdf")
    assert found(owner, "ironwolf", tag="mail") == ["bill.pdf"]
    [arrival] = items(owner, f"mailboxes/{account.mailbox['id']}/refs")
    assert (arrival["title"], read(owner, "refs", arrival)["created_at"][:16]) == (
        "Invoice",
        "2025-03-04T08:31",
    )
    assert db.column("SELECT typed_by_owner FROM refs") == [False, False]

    delete(owner, "refs", arrival), ok(owner.delete(f"/api/trash/{arrival['id']}"))
    account.deliver(mail("Read on the phone"), flags=r"(\Seen)")
    drain("intake", ringing=True)
    account.finish_poll()
    assert titles(owner, f"mailboxes/{account.mailbox['id']}/refs") == ["Read on the phone"]
    assert account.count("UNSEEN") == 1


@pytest.mark.parametrize("after", ["mark_read", "move"])
@pytest.mark.parametrize("broken", ["poll.mailbox.blob_store", "operations.polls.import_refs"])
def test_nothing_is_marked_or_moved_before_it_is_stored(account, owner, monkeypatch, after, broken):
    def fail(*_):
        raise Unavailable("The disk is full.")

    account.deliver(mail())
    with monkeypatch.context() as outage:
        outage.setattr(f"functions.intake.{broken}", fail)
        assert account.add(after=after, move_to="Erledigt.März")["error"] == "The disk is full."
    assert (account.count("UNSEEN"), items(owner, "refs")) == (1, [])

    assert account.poll()["error"] is None
    assert (account.count("UNSEEN"), titles(owner, "refs")) == (0, ["Invoice"])
    assert account.count("ALL", "INBOX" if after == "mark_read" else "Erledigt.M&AOQ-rz") == 1


def test_two_polls_at_once_move_a_mail_once(account, db, monkeypatch):
    source = store.find(db, account.add(after="move")["id"])
    account.deliver(mail())
    moved, both_have_it = [], threading.Barrier(2, timeout=60)
    capture, move = polling._capture_mail, polling._move_mail
    monkeypatch.setattr(polling, "_capture_mail", lambda *args: (capture(*args), both_have_it.wait())[0])
    monkeypatch.setattr(polling, "_move_mail", lambda *args: moved.append(move(*args)))

    with ThreadPoolExecutor(2) as threads:
        outcomes = list(threads.map(polling.poll_mailbox, [source, source]))

    assert [it.skipped for it in outcomes] == [[], []]
    assert (len(moved), account.count(), account.count(folder="Captured")) == (1, 0, 1)


def test_a_move_that_was_refused_is_shown_and_tried_again(account, owner):
    account.deliver(mail("First")), account.deliver(mail("Second"))
    mailbox = account.add(after="move", move_to="a..b")
    assert (len(mailbox["skipped"]), mailbox["references"], account.count()) == (2, 2, 2)
    change(owner, "mailboxes", mailbox, move_to="Done")
    assert (account.finish_poll()["skipped"], account.count(), account.count(folder="Done")) == ([], 0, 2)


def test_a_server_without_move_loses_no_mail_that_is_marked_as_deleted(owner, drain, account, monkeypatch):
    with dovecot.running(USERNAMES, "imap_capability = IMAP4rev1 UIDPLUS") as older:
        monkeypatch.setenv("SSL_CERT_FILE", str(older.authority))
        account.server = older
        account.deliver(mail("Kept")), account.deliver(mail("Struck out"), flags=r"(\Deleted)")
        account.add(after="move")
        assert (account.count("DELETED"), account.count(), account.count(folder="Captured")) == (1, 1, 1)
    assert titles(owner, "refs") == ["Kept"]
    assert "The connection to localhost failed" in account.poll()["error"]


def test_new_numbers_on_the_server_neither_hide_nor_repeat_a_mail(account, owner):
    account.deliver(mail("Old"), "Bills")
    account.add(folder="Bills")
    with account.server.account(account.username) as client:
        client.delete("Bills")
    account.deliver(mail("New"), "Bills"), account.deliver(mail("Old"), "Bills")
    account.poll()
    assert sorted(titles(owner, "refs")) == ["New", "Old"]


def test_earlier_mails_can_be_left_out_and_a_huge_one_is_named(account, owner, monkeypatch):
    monkeypatch.setattr("functions.intake.poll.mailbox.MAIL_BYTES", 1 << 20)
    account.deliver(mail("Earlier"))
    account.add(only_new=True, after="mark_read")
    account.deliver(mail("Huge", files={"a.bin": bytes(1 << 20)})), account.deliver(mail("Later"))
    assert "is larger than 1 MB" in account.poll()["skipped"][0]
    assert (titles(owner, "refs"), account.count("UNSEEN")) == (["Later"], 2)


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_a_certificate_is_checked_unless_the_owner_says_otherwise(account, owner, monkeypatch, security):
    port = account.server.tls_port if security == "tls" else account.server.plain_port
    assert account.add(security=security, port=port)["error"] is None
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate of localhost is not trusted" in account.poll()["error"]
    change(owner, "mailboxes", account.mailbox, security=f"{security}_unverified")
    assert account.finish_poll()["error"] is None


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"password": "env:WRONG"}, "refused the sign-in as user"),
        ({"password": "env:UNSET"}, "UNSET"),
        ({"folder": "Bills"}, "no folder “Bills”. It has: INBOX"),
        ({"port": "plain"}, "does not speak TLS"),
    ],
)
def test_a_failure_is_shown_on_today_until_the_mailbox_is_paused(account, owner, monkeypatch, wrong, cause):
    monkeypatch.setenv("WRONG", "hünter-two")
    mailbox = account.add(**({"port": account.server.plain_port} if "port" in wrong else wrong))
    assert cause in mailbox["error"] and "ter-two" not in mailbox["error"]
    [item] = [each for each in items(owner, "attention") if each["kind"] == "failed_mailbox"]
    assert item["url"] == f"/mailboxes/{mailbox['id']}"
    assert change(owner, "mailboxes", mailbox, paused=True)["next_poll_at"] is None
    assert "failed_mailbox" not in [each["kind"] for each in items(owner, "attention")]


def test_a_password_is_only_ever_a_pointer_and_an_unused_mailbox_costs_nothing(owner, db):
    settings = {"host": "localhost", "username": "owner", "paused": True}
    reply = owner.post("/api/mailboxes", json=settings | {"password": "hunter-two"})
    assert "must point to a secret" in refused(reply, 400) and "hunter-two" not in reply.text
    mailbox = create(owner, "mailboxes", **settings, password="env:MAIL_PASSWORD")
    refused(owner.post("/api/mailboxes", json=settings | {"password": "env:OTHER"}), 409)
    change(owner, "mailboxes", mailbox, paused=False)
    delete(owner, "mailboxes", mailbox)
    assert db.column("SELECT key FROM alarms WHERE queue = 'intake'") == []
