from uuid import UUID

from functions.execution import output
from functions.execution.models.executions import Execution
from functions.execution.output import OutputChunk
from shared.db import Db


def write_chunk(db: Db, execution_id: UUID, chunk: OutputChunk) -> None:
    """Store a chunk. Writing it again, or a longer one from the same start, does no harm."""
    length = chunk.start + len(chunk.text)
    sql = "UPDATE executions SET output_length = %(length)s WHERE id = %(id)s"
    if not db.execute(sql, id=execution_id, length=length).rowcount:
        return
    db.execute(
        """DELETE FROM output_chunks WHERE execution_id = %(id)s
           AND (start >= %(start)s OR start >= %(head)s AND start + length(text) <= %(tail)s)""",
        id=execution_id,
        start=chunk.start,
        head=output.HEAD,
        tail=length - output.TAIL,
    )
    for start, text in output.head_and_tail_chunks([chunk], length):
        sql = "INSERT INTO output_chunks VALUES (%(id)s, %(start)s, %(text)s)"
        db.execute(sql, id=execution_id, start=start, text=text)


def read_text(db: Db, execution: Execution, offset: int = 0) -> tuple[str, int]:
    """Return the output from `offset`, and its whole length, which may have grown since the execution was read."""
    rows = db.rows(
        """SELECT start, text FROM output_chunks
           WHERE execution_id = %(id)s AND start + length(text) > %(offset)s ORDER BY start""",
        id=execution.id,
        offset=offset,
    )
    chunks = [OutputChunk(**row) for row in rows]
    length = chunks[-1].start + len(chunks[-1].text) if chunks else execution.output_length
    return output.join_chunks(chunks, length, offset), length


def mask_stored_output(db: Db, execution_id: UUID) -> None:
    """Mask the secrets in output that was stored without masking. Every offset stays valid."""
    sql = "SELECT start, text FROM output_chunks WHERE execution_id = %(id)s ORDER BY start"
    chunks = [OutputChunk(**row) for row in db.rows(sql, id=execution_id)]
    for old, new in zip(chunks, output.mask_chunks(chunks), strict=True):
        if new != old:
            sql = "UPDATE output_chunks SET text = %(text)s WHERE execution_id = %(id)s AND start = %(start)s"
            db.execute(sql, id=execution_id, start=new.start, text=new.text)
