"""Mails that arrive in a real mailbox, which Void polls and empties from both runtimes."""

import re
from collections import Counter
from email.policy import SMTP

from tests.chaos.lab import MAIL_USER
from tests.support.api import create, items, ok
from tests.support.mail import mail


class Mail:
    PROMISE = "Each mail is captured once, and moved once"

    def __init__(self, lab, load):
        self._lab, self._load, self._owner = lab, load, load.clients[0]
        self._mails, self._attachments = {}, {}
        mailbox = create(
            self._owner,
            "mailboxes",
            host="127.0.0.1",
            port=lab.dovecot.tls_port,
            security="tls_unverified",
            username=MAIL_USER,
            password=lab.mail_password,
            after="move",
            interval_s=10,
        )
        self._path = f"/api/mailboxes/{mailbox['id']}"

    def work(self, dice):
        word, attached = self._load.word(), self._load.word()
        self._attachments[attached] = self._load.note(attached).encode()
        message = mail(word, self._load.note(word), files={f"{attached}.txt": self._attachments[attached]})
        self._mails[word] = message.as_bytes(policy=SMTP)
        with self._lab.dovecot.account(MAIL_USER) as account:
            assert account.append("INBOX", None, None, self._mails[word])[0] == "OK"
        # Asking as well makes polls overlap with those of the schedule.
        self._load.ask(dice, "POST", f"{self._path}/poll")

    def _subjects(self, folder):
        with self._lab.dovecot.account(MAIL_USER) as account:
            status, [count] = account.select(folder, readonly=True)
            if status != "OK" or count == b"0":
                return []
            _, headers = account.fetch("1:*", "(BODY.PEEK[HEADER.FIELDS (SUBJECT)])")
        return re.findall(r"Subject: (\w+)", str(headers))

    def undone(self):
        if error := ok(self._owner.get(self._path))["error"]:
            yield f"The last poll of the mailbox failed: {error}"
        yield from (f"Mail {word} is still in the inbox." for word in self._subjects("INBOX"))

    def breaches(self):
        moved = Counter(self._subjects("Captured"))
        yield from (f"Mail {word} was moved {moved[word]} times." for word in self._mails if moved[word] != 1)
        for word, content in (self._mails | self._attachments).items():
            # A mail's text may name its attachment, so it is the stored bytes that tell them apart.
            hits = {hit["id"] for hit in items(self._owner, "search", q=word, mode="text")}
            copies = sum(self._owner.get(f"/api/refs/{hit}/file").content == content for hit in hits)
            if copies != 1:
                yield f"Search finds {copies} whole copies of the mail or attachment {word}."
        if (count := ok(self._owner.get(self._path))["references"]) != len(self._mails):
            yield f"{len(self._mails)} mails became {count} references."

    def figures(self):
        return {"Mails": len(self._mails)}
