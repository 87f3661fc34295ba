"""A mail's text as Markdown, and its attachments."""

import tempfile
from email.errors import MessageError
from html import escape
from pathlib import Path

from lxml.html import tostring
from oxmsg.domain.model import UnrecognizedCodePageError, UnsupportedEncodingError

from functions.capture.formats import compound, detect_media_type
from functions.capture.formats.base import SourceFile
from functions.capture.formats.mail import MAIL_TYPE, WEB_ARCHIVE_TYPE
from functions.capture.limits import MAIL_ATTACHMENTS, MAIL_BYTES
from functions.capture.readers.documents.damage import DAMAGE_ERRORS, damaged_error
from functions.capture.readers.documents.markdown import html_to_markdown
from functions.capture.readers.extraction import Attachment, ExtractedSection, Extraction, Unreadable
from functions.capture.readers.mail.embedded_pictures import embed_pictures
from functions.capture.readers.mail.message import Mail, Part
from functions.capture.readers.mail.mime import parse_mime, to_mail
from functions.capture.readers.mail.outlook import parse_outlook_mail
from shared.domain.decoding import decode_html
from shared.domain.html_parsing import parse_html
from shared.errors import explain_os_errors

_DEEPEST_FORWARD = 10
_MAIL_TYPES = (MAIL_TYPE, WEB_ARCHIVE_TYPE, compound.OUTLOOK_TYPE)
_ERRORS = (*DAMAGE_ERRORS, MessageError, UnrecognizedCodePageError, UnsupportedEncodingError)
_TOO_MANY = f"Only the first {MAIL_ATTACHMENTS} attachments were read. The download has all of them."
_TOO_DEEP = f"Mails that are forwarded more than {_DEEPEST_FORWARD} levels deep were not read."
_PACKED_BY_OUTLOOK = (
    "The attachment winmail.dat was not read. Outlook may have packed other attachments into it."
)


def read_mail(source: SourceFile) -> Extraction:
    if source.path.stat().st_size > MAIL_BYTES:
        raise Unreadable.too_large("mail", f"{MAIL_BYTES >> 20} MB")
    content = _MailContent()
    try:
        content.add_mail(mail := _parse_mail(source.path.read_bytes()))
    except _ERRORS as error:
        raise damaged_error(error, "mail") from error
    if len(content.files) > MAIL_ATTACHMENTS:
        content.warnings.append(_TOO_MANY)
    facts = {"author": mail.people.get("From"), "date": mail.sent_at and mail.sent_at.date().isoformat()}
    return Extraction(
        mail.subject or None,
        [ExtractedSection(html_to_markdown("".join(content.html)))],
        {name: value for name, value in facts.items() if value} | {"document": "Mail"},
        list(dict.fromkeys(content.warnings)),
        attachments=content.files[:MAIL_ATTACHMENTS],
        has_pictures=content.has_pictures,
    )


def mail_html(path: Path) -> str:
    """Return a mail as one page, with its pictures embedded."""
    content = _MailContent()
    content.add_mail(_parse_mail(path.read_bytes()))
    return f"<article>{''.join(content.html)}</article>"


def _parse_mail(data: bytes) -> Mail:
    return parse_outlook_mail(data) if data.startswith(compound.SIGNATURE) else to_mail(parse_mime(data))


class _MailContent:
    """Collects a mail with the mails and pages attached to it.

    Those are read as part of its text. As references of their own, pages would have their pictures fetched, and
    mails could be nested without end.
    """

    def __init__(self) -> None:
        self.html: list[str] = []
        self.files: list[Attachment] = []
        self.warnings: list[str] = []
        self.has_pictures = False

    def add_mail(self, mail: Mail, depth: int = 0) -> None:
        if depth > _DEEPEST_FORWARD:
            self.warnings.append(_TOO_DEEP)
            return
        if depth and (mail.subject or mail.people):
            self.html.append(f"<h2>Attached mail: {escape(mail.subject)}</h2>")
        self.html.append(_render_headers(mail))
        self.warnings += mail.warnings
        shown = {part for body in mail.bodies for part in self._add_html(body, mail.parts)}
        attached = [part for part in mail.parts if part.content and part not in shown]
        if attached:
            self.html.append(f"<p>Attachments: {escape(', '.join(part.filename for part in attached))}</p>")
        for part in attached:
            self._add_attachment(part, depth)
        for forwarded in mail.forwarded:
            self.add_mail(forwarded, depth + 1)

    def _add_html(self, html: str, parts: list[Part]) -> set[Part]:
        """Add a text with the pictures that came with it. Fetching any other would tell the sender of the capture."""
        page = parse_html(html)
        shown = embed_pictures(page, parts)
        for remote in page.xpath("//img[not(starts-with(@src, 'data:'))] | //source | //title"):
            remote.drop_tree()
        for image in page.iter("img"):
            kept = {name: image.get(name) for name in ("src", "alt", "width", "height") if image.get(name)}
            image.attrib.clear()
            image.attrib.update(kept)
            self.has_pictures = True
        body = page.body
        body.tag = "div"
        self.html.append(tostring(body, encoding="unicode"))
        return shown

    def _add_attachment(self, part: Part, depth: int) -> None:
        media_type = _detect_type(part)
        if media_type == "text/html":
            self.html.append(f"<h2>Attached page: {escape(part.filename)}</h2>")
            self._add_html(decode_html(part.content), [])
        elif media_type in _MAIL_TYPES:
            try:
                self.add_mail(_parse_mail(part.content), depth + 1)
            except _ERRORS:
                self.warnings.append(f"The attachment “{part.filename}” is damaged, and was not read.")
        else:
            self.files.append(Attachment(part.filename, part.content))
            if part.filename.lower() == "winmail.dat":
                self.warnings.append(_PACKED_BY_OUTLOOK)


def _render_headers(mail: Mail) -> str:
    date = {"Date": f"{mail.sent_at:%Y-%m-%d %H:%M %z}".strip()} if mail.sent_at else {}
    lines = (f"{name}: {escape(value)}" for name, value in (mail.people | date).items())
    return f"<p>{'<br>'.join(lines)}</p>"


def _detect_type(part: Part) -> str:
    # A full disk would otherwise pass for damage in the mail, which is never tried again.
    with explain_os_errors("An attachment could not be written"), tempfile.NamedTemporaryFile() as file:
        file.write(part.content)
        file.flush()
        return detect_media_type(Path(file.name), part.filename)
