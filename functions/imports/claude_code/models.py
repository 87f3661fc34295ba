from typing import Annotated, Self

from pydantic import AwareDatetime, Field

from functions.capture.import_models import Key
from functions.imports.models import Destination
from shared.domain.import_reports import ImportReport
from shared.domain.masking import mask_secrets
from shared.domain.models import BODY_LENGTH, Body, Input, Title, fit_title
from shared.domain.validation import NOT_BLANK

BATCH = 100


class Transcript(Input):
    """One conversation as readable text, with the secrets masked that can be told by their form."""

    session_id: Key
    version: Key
    """A later copy of the conversation has one that sorts after it."""
    title: Title
    folder: Annotated[str, Field(max_length=4096)] = ""
    """Where Claude Code was started."""
    started_at: AwareDatetime | None = None
    text: Annotated[Body, NOT_BLANK]

    def without(self, secrets: list[str]) -> Self:
        """Return it with these values masked too."""
        if not (present := [it for it in secrets if it in self.text or it in self.title]):
            return self
        title, text = mask_secrets(self.title, present), mask_secrets(self.text, present)
        return self.model_copy(update={"title": fit_title(title), "text": text[:BODY_LENGTH]})


class ImportTranscripts(Destination):
    items: Annotated[list[Transcript], Field(max_length=BATCH)]


class MaskedUpload(Input):
    """What is stored in place of an uploaded file."""

    masked_transcripts: list[Transcript]
    report: ImportReport
    """What reading the file had to say."""
