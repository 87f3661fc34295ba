from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel

from shared.domain.models import Handle, Input, Output

QUEUE = "enrich"
NO_MODEL = "No model writes summaries. Connect one under Settings, Models, or set VOID_OLLAMA_URL."

SubjectType = Literal["ref", "conversation"]


class EnrichJob(BaseModel):
    """The payload of the queue `enrich`."""

    type: SubjectType
    id: UUID
    step: Literal["summary", "chapters"] = "summary"
    """Two jobs, so that a failure of one does not lose the other."""
    again: bool = False
    """Also replace a model's summary, or an imported one."""
    answers: dict[str, dict[str, Any]] = {}
    """What the model has said so far, by the digest of the question. No part of a long text is read twice."""


class ReadEnrichment(Input):
    space: Handle | None = None


class CatchUp(ReadEnrichment):
    other_models: bool = False
    """Also redo the references that a different model summarised."""


class EnrichmentStatus(Output):
    model: str | None
    """Null while no model is connected for summaries."""
    problem: str | None
    """Why the waiting jobs cannot be done now."""
    done: int
    """References and conversations that a model has summarised."""
    queued: int
    behind: int
    """Those that have only an extractive summary, and no job. Catching up queues them."""


class QueuedCount(Output):
    queued: int
