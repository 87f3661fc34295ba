"""The connection pool, and one transaction's view of the database."""

import atexit
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import Any, TypeVar
from uuid import UUID

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.rows import DictRow, dict_row
from psycopg.types.json import JsonbDumper
from psycopg_pool import ConnectionPool, PoolTimeout
from pydantic import BaseModel

from shared.domain.models import Entity, Listing, Paging
from shared.domain.rights import Scopes
from shared.errors import Conflict, NotFound, Unavailable
from shared.settings import settings

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
E = TypeVar("E", bound=Entity)
Connection = psycopg.Connection[DictRow]

URL_FILE = "database-url"
"""`void up` writes this in the data folder, so that a function started alone finds the embedded server."""

_CONNECTIONS = 12
_SPARE_WAIT_S = 0.001
_DEADLOCK_RETRIES = 3
_side_reads = ThreadPoolExecutor(_CONNECTIONS, "parallel-read")

psycopg.adapters.register_dumper(dict, JsonbDumper)


def database_url() -> str:
    if url := settings().database_url:
        return url
    try:
        return (settings().data / URL_FILE).read_text().strip()
    except FileNotFoundError:
        raise Unavailable("There is no database: start `void up`, or set VOID_DATABASE_URL.") from None


def _configure_connection(connection: Connection) -> None:
    # Optional filters (`%(x)s IS NULL OR …`) only fold away in a plan that is made for the values.
    connection.execute("SET plan_cache_mode = force_custom_plan; SET jit = off; SET TimeZone = 'UTC'")
    # The vector index is read further for as long as a search wants rows.
    connection.execute(
        "SET hnsw.ef_search = 60; SET hnsw.iterative_scan = relaxed_order; SET hnsw.scan_mem_multiplier = 8"
    )
    # A runtime that hangs, or whose machine is gone, must not keep its locks from the others for hours.
    connection.execute(
        """SET idle_in_transaction_session_timeout = '5min';
           SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"""
    )
    connection.commit()


@cache
def pool() -> ConnectionPool[Connection]:
    opened: ConnectionPool[Connection] = ConnectionPool(
        database_url(),
        kwargs={"row_factory": dict_row},
        configure=_configure_connection,
        check=ConnectionPool.check_connection,
        min_size=1,
        max_size=_CONNECTIONS,
        max_idle=20,
        timeout=20,
        # Its waits double, so after a long outage it would sleep for minutes. The next request starts it again.
        reconnect_timeout=20,
        num_workers=1,
        open=True,
    )
    atexit.register(opened.close)
    return opened


class Db:
    """Runs SQL with named parameters.

    Every statement may also use `%(scope)s`: `in_scope(%(scope)s, 'page', space_id)` holds for the rows
    that the actor may see, which leaves out spaces in the trash.
    """

    def __init__(self, connection: Connection, scopes: Scopes | None = None) -> None:
        self.connection = connection
        self._scopes = scopes or Scopes()

    @cached_property
    def scope(self) -> dict[str, list[str]]:
        """`spaces`, `types` and `hidden` (spaces), each only where it limits something."""
        trashed = self.column("SELECT id FROM spaces WHERE deleted_at IS NOT NULL")
        limits = {
            "spaces": self._scopes.spaces,
            "types": self._scopes.visible_types(),
            "hidden": trashed or None,
        }
        return {name: list(map(str, values)) for name, values in limits.items() if values is not None}

    def clear_scope_cache(self) -> None:
        """Clear the cached scope. Call this after a space enters or leaves the trash."""
        self.__dict__.pop("scope", None)

    def execute(self, sql: str, /, **params: Any) -> psycopg.Cursor[DictRow]:
        if "%(scope)s" in sql:
            params["scope"] = self.scope
        return self.connection.execute(sql.encode(), params)

    def rows(self, sql: str, /, **params: Any) -> list[DictRow]:
        return self.execute(sql, **params).fetchall()

    def column(self, sql: str, /, **params: Any) -> list[Any]:
        """Return the first column of every row."""
        return [next(iter(row.values())) for row in self.rows(sql, **params)]

    def value(self, sql: str, /, **params: Any) -> Any:
        """Return the first column of the first row, or None."""
        return next(iter(self.column(sql, **params)), None)

    def all(self, model: type[M], sql: str, /, **params: Any) -> list[M]:
        return [model.model_validate(row) for row in self.rows(sql, **params)]

    def first(self, model: type[M], sql: str, /, **params: Any) -> M | None:
        return next(iter(self.all(model, sql, **params)), None)

    def get(self, model: type[E], entity_id: UUID, sql: str, /, **params: Any) -> E:
        """Return the entity that `%(id)s` selects. One that is out of scope gives the same error as a missing one."""
        if (found := self.first(model, sql, id=entity_id, **params)) is None:
            raise NotFound(f"There is no {model.TYPE.replace('_', ' ')} {entity_id}.")
        return found

    def one(self, model: type[M], sql: str, /, **params: Any) -> M:
        """Return the first row as a model. There must be one."""
        return model.model_validate(self.execute(sql, **params).fetchone())

    def listing(self, model: type[M], sql: str, order: str, paging: Paging, /, **params: Any) -> Listing[M]:
        page = f"{sql} ORDER BY {order} LIMIT {paging.limit} OFFSET {paging.offset}"
        items = self.all(model, page, **params)
        if len(items) < paging.limit and (items or not paging.offset):
            return Listing(items=items, total=paging.offset + len(items))
        return Listing(items=items, total=self.value(f"SELECT count(*) FROM ({sql}) AS matches", **params))

    def copy(self, table: str, columns: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
        """Insert many rows at once. `columns` has each one's type, in the order of a row's values."""
        sql = f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT BINARY)"
        with self.connection.cursor().copy(sql.encode()) as copy:
            copy.set_types(list(columns.values()))
            for row in rows:
                copy.write_row(row)

    @contextmanager
    def savepoint(self, *, keep: bool = True) -> Iterator[None]:
        """An error inside undoes only the work inside. With `keep=False` it is undone in any case."""
        self.execute("SAVEPOINT attempt")
        undo = True
        try:
            yield
            undo = not keep
        finally:
            if undo:
                self.execute("ROLLBACK TO attempt")
                self.clear_scope_cache()
            self.execute("RELEASE attempt")

    @contextmanager
    def reusing_plans(self) -> Iterator[None]:
        """Plan each statement inside only once for this connection. This suits those that look rows up by key."""
        # A plan that was made while a table was small must not scan it when it is large.
        self.execute("SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off")
        try:
            yield
        finally:
            if self.connection.info.transaction_status == TransactionStatus.INTRANS:
                self.execute("SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = on")

    def lock(self, key: str) -> None:
        """Hold a lock on a name until the transaction ends, for check-then-act where there is no row yet."""
        self.execute("SELECT pg_advisory_xact_lock(hashtextextended(%(key)s, 0))", key=key)


@contextmanager
def transaction(scopes: Scopes | None = None) -> Iterator[Db]:
    """Open a transaction that commits on exit, unless there was an error. It begins with its first statement."""
    try:
        with pool().connection() as connection:
            try:
                yield Db(connection, scopes)
            except psycopg.errors.ReadOnlySqlTransaction as error:
                # A session can stay read-only after the database has become writable again.
                connection.close()
                raise Unavailable("The database is read-only.", code="database_read_only") from error
    except (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout) as error:
        if error.sqlstate is None or error.sqlstate.startswith(("08", "25P03", "53", "57P")):
            raise Unavailable("The database cannot be reached or is out of room.") from error
        raise


def retry_on_deadlock(attempt: Callable[[], T]) -> T:
    """Run `attempt`, which is a whole transaction, and run it again if Postgres ends it to break a deadlock."""
    for _ in range(_DEADLOCK_RETRIES):
        with suppress(psycopg.errors.DeadlockDetected):
            return attempt()
    return attempt()


def read_in_parallel(db: Db, read: Callable[[Db], T]) -> Callable[[], T]:
    """Start a read on a second connection, which sees only what is committed. Call the result to wait for it.

    With no connection free, it is done at once on `db`: requests that waited for one could wait for each other.
    """
    connections = pool()
    try:
        spare = connections.getconn(_SPARE_WAIT_S)
    except PoolTimeout:
        result = read(db)
        return lambda: result

    other = Db(spare, db._scopes)
    other.scope = db.scope

    def on_spare() -> T:
        try:
            with spare:
                return read(other)
        finally:
            connections.putconn(spare)

    return _side_reads.submit(on_spare).result


def lock_clause(lock: bool) -> str:
    # Not FOR UPDATE, which would also block rows that merely refer to this one.
    return " FOR NO KEY UPDATE" if lock else ""


@contextmanager
def conflict_on_duplicate(constraint: str, message: str) -> Iterator[None]:
    """Turn the violation of a unique constraint into a conflict that the user can read."""
    try:
        yield
    except psycopg.errors.UniqueViolation as error:
        if error.diag.constraint_name != constraint:
            raise
        raise Conflict(message, code="already_exists") from None
