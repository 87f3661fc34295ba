"""What the queues of commands and edits carry."""

from typing import Literal
from uuid import UUID

from pydantic import BaseModel


class ExecutionJob(BaseModel):
    """A job of the queue `execute`."""

    id: UUID


class EditJob(BaseModel):
    """A job of the queue `file_edit`, or of `file_read` to make the diff."""

    kind: Literal["edit"]
    id: UUID
    deaths: int = 0
    """How many earlier jobs for this step have died."""


class FollowUpJob(BaseModel):
    """A job of the queue `execution_followup`."""

    kind: Literal["health", "provision"]
    id: UUID
    look: int = 0


class FinishedExecutionJob(BaseModel):
    """A job of the queue `learn`: a command other than a read has ended, and its checks have been run again."""

    execution_id: UUID
