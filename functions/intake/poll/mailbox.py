"""Captures the new mails of a mailbox. A mail is marked or moved only after its reference has been committed."""

from functools import partial
from itertools import islice

from imapclient import DELETED, SEEN, IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from functions.capture.formats.mail import MAIL_TYPE
from functions.capture.limits import MAIL_BYTES
from functions.capture.models import StoredFile
from functions.intake.models import Mailbox, PollOutcome
from functions.intake.poll.imap import signed_in
from functions.intake.poll.progress import PollProgress
from shared.adapters.blobs import blob_store
from shared.domain.digests import sha256_hex
from shared.errors import Permanent

_SEARCHED_AT_ONCE = 20_000


def poll_mailbox(mailbox: Mailbox) -> PollOutcome:
    progress, outcome = PollProgress(mailbox), PollOutcome()
    with signed_in(mailbox) as client:
        keys = _list_mails(client, mailbox)
        known = progress.known_items(keys.values())
        if mailbox.only_new and mailbox.read_at is None:
            progress.set_states([key for key in keys.values() if key not in known], "done")
            return outcome
        for uid, key in keys.items():
            if key in known and known[key].state == "done":
                continue
            if progress.is_time_up:
                outcome.again_s = 0
                break
            try:
                if key not in known and (problem := _capture_mail(client, progress, uid, key)):
                    outcome.skipped.append(problem)
                    continue
                progress.finish_once(key, partial(_mark_or_move, client, mailbox, uid))
            except IMAPClientAbortError:
                raise
            except IMAPClientError as error:  # One mail must not hold up those after it.
                outcome.skipped.append(f"The server refused to send, mark or move mail {uid}: {error}")
    return outcome


def _list_mails(client: IMAPClient, mailbox: Mailbox) -> dict[int, str]:
    """Open the folder, and return each mail's number with a key that no other mail ever has."""
    if not client.folder_exists(mailbox.folder):
        names = ", ".join(islice((str(name) for _, _, name in client.list_folders()), 20))
        raise Permanent(f"The account has no folder “{mailbox.folder}”. It has: {names}.")
    folder = client.select_folder(mailbox.folder, readonly=mailbox.after == "keep")
    # The server changes UIDVALIDITY when it numbers its mails anew.
    prefix = sha256_hex(repr((mailbox.username, mailbox.folder, folder[b"UIDVALIDITY"], mailbox.host)))[:16]
    count, uids = folder[b"EXISTS"], list[int]()
    # Python's IMAP library refuses an answer of more than 1 MB.
    for first in range(1, count + 1, _SEARCHED_AT_ONCE):
        uids += client.search([f"{first}:{min(first + _SEARCHED_AT_ONCE - 1, count)}", "UNDELETED"])
    return {uid: f"{prefix}:{uid}" for uid in sorted(uids)}


def _capture_mail(client: IMAPClient, progress: PollProgress, uid: int, key: str) -> str | None:
    """Store a mail, or return why it was left."""
    facts = client.fetch([uid], ["RFC822.SIZE", "INTERNALDATE"]).get(uid, {})
    received_at = facts.get(b"INTERNALDATE")
    name = f"The mail of {received_at:%Y-%m-%d %H:%M}" if received_at else f"Mail {uid}"
    if facts.get(b"RFC822.SIZE", 0) > MAIL_BYTES:
        return f"{name} is larger than {MAIL_BYTES >> 20} MB."
    # PEEK leaves it unread.
    if not (content := client.fetch([uid], ["BODY.PEEK[]"]).get(uid, {}).get(b"BODY[]")):
        return f"{name} is empty, or the server did not send it."
    blob = blob_store().put([content])
    file = StoredFile(sha256=blob.sha256, size=blob.size, format="file", media_type=MAIL_TYPE)
    progress.capture(key, file, received_at)
    return None


def _mark_or_move(client: IMAPClient, mailbox: Mailbox, uid: int) -> None:
    if mailbox.after == "mark_read":
        client.add_flags([uid], [SEEN], silent=True)
    elif mailbox.after == "move":
        _move_mail(client, uid, mailbox.move_to)


def _move_mail(client: IMAPClient, uid: int, folder: str) -> None:
    if not client.folder_exists(folder):
        client.create_folder(folder)
        client.subscribe_folder(folder)
    if client.has_capability("MOVE"):
        client.move([uid], folder)
        return
    client.copy([uid], folder)
    client.add_flags([uid], [DELETED], silent=True)
    # A plain EXPUNGE would also erase the mails that someone else has marked as deleted.
    if client.has_capability("UIDPLUS"):
        client.uid_expunge([uid])
