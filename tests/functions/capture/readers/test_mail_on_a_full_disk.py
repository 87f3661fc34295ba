import tempfile
from email.policy import SMTP
from pathlib import Path

import pytest

from functions.capture.formats.base import SourceFile
from functions.capture.readers.mail.mail import read_mail
from shared.errors import Unavailable
from tests.support.mail import mail


def test_a_full_disk_is_not_taken_for_damage_in_the_mail(tmp_path, monkeypatch):
    (path := tmp_path / "scan.eml").write_bytes(
        mail("Scan", "See the attachment.", files={"scan.txt": b"Invoice"}).as_bytes(policy=SMTP)
    )
    monkeypatch.setattr(tempfile, "NamedTemporaryFile", lambda: Path("/dev/full").open("wb"))  # noqa: SIM115
    with pytest.raises(Unavailable, match="No space left on device"):
        read_mail(SourceFile(path, "message/rfc822"))
