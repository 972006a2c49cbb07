"""Reading from PostgreSQL and SQLite. Importing this module loads no driver."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import pyarrow as pa

from mutuals.errors import InputError, UsageError
from mutuals.storage.address import Address, is_database_url

if TYPE_CHECKING:
    from mutuals.storage.session import Batches, Session

__all__ = ["Database", "connect", "is_database_url"]


def connect(address: Address, *, write: bool) -> "Session":
    session: Session
    if address.is_sqlite:
        from mutuals.storage.sqlite import SqliteSession

        session = SqliteSession(address, write=write)
    else:
        from mutuals.storage.postgres import PostgresSession

        session = PostgresSession(address, write=write)
    try:
        session.prepare()
    except BaseException:
        session.close()
        raise
    return session


@dataclass
class _Read:
    batches: "Batches"
    held: list[pa.RecordBatch] = field(default_factory=list)
    is_cut_off: bool = False


class Database:
    """A context manager over one read-only snapshot: all its reads see the same moment."""

    def __init__(self, url: str) -> None:
        self._address = Address.parse(url)
        self.name = self._address.name
        self._open_read: _Read | None = None

    def __enter__(self) -> Self:
        with self._reading():
            self._session = connect(self._address, write=False)
        return self

    def __exit__(self, *_: object) -> None:
        if self._open_read:
            self._open_read.batches.close()
            self._open_read.is_cut_off = True
        self._session.close()

    def read(self, query: str | None = None, table: str | None = None) -> pa.RecordBatchReader:
        """Stream a query's rows or a table's. Read them before the snapshot closes."""
        with self._reading():
            # A connection carries one result at a time, so an unfinished one moves into memory.
            if self._open_read:
                self._open_read.held.extend(self._open_read.batches)
            schema, batches = self._session.read(self._select(query, table))
        self._open_read = _Read(batches)
        return pa.RecordBatchReader.from_batches(schema, self._batches(self._open_read))

    def tables_read(self, queries: Sequence[str], table: str | None) -> set[Hashable]:
        with self._reading():
            return self._session.tables_read([*queries, *([self._select(None, table)] if table else [])])

    def _batches(self, read: _Read) -> Iterator[pa.RecordBatch]:
        with self._reading():
            yield from read.batches
        if read.is_cut_off:
            raise InputError(f"{self.name} was closed before all its rows were read")
        yield from read.held

    def _select(self, query: str | None, table: str | None) -> str:
        if query and table:
            raise UsageError("give --query or --table, not both")
        if query:
            return query
        if table and self._session.columns(found := self._session.table_sql(table)):
            return f"SELECT * FROM {found}"
        names = self._session.table_names()
        listing = ", ".join(names[:12]) + ", ..." * (len(names) > 12) or "none"
        if table:
            raise InputError(f"{self.name} has no table {table!r}; its tables: {listing}")
        raise UsageError(f"{self.name} needs --table or --query; its tables: {listing}")

    def _reading(self) -> AbstractContextManager[None]:
        return self._address.failing_as(InputError, "cannot read")
