"""A connection to a database, through ADBC. PostgreSQL and SQLite fill in what differs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple, TypeVar

import pyarrow as pa
from adbc_driver_manager import Error
from adbc_driver_manager.dbapi import Connection, Cursor

from mutuals.parallel import started

Batches = Generator[pa.RecordBatch]
Result = TypeVar("Result")

_COMMENT = r"--[^\n]*|/\*.*?\*/"
# Quotes and comments are matched, and put back, so that a semicolon inside one is left alone.
_FINAL_SEMICOLON = re.compile(rf"""('[^']*'|"[^"]*"|{_COMMENT})|;(?=(?:[;\s]|{_COMMENT})*+\Z)""", re.DOTALL)


class Column(NamedTuple):
    # As it was declared, such as `varchar(5)`.
    type: str
    has_default: bool


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def subquery(query: str) -> str:
    """A query as people type it, final semicolon and comments included, made fit to select from."""
    return "(" + _FINAL_SEMICOLON.sub(r"\1", query) + "\n)"


class Session(ABC):
    """A reading session holds one snapshot. A writing one keeps nothing until `COMMIT` is run."""

    connection: Connection
    # Whether a column can hold a list.
    has_arrays: ClassVar[bool]

    def run(self, statement: str) -> None:
        self._with_cursor(lambda cursor: cursor.executescript(statement))

    def rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        return self._with_cursor(lambda cursor: cursor.execute(query, values or None).fetchall())

    def schema_of(self, query: str) -> pa.Schema:
        no_rows = f"SELECT * FROM {subquery(query)} AS q LIMIT 0"
        return self._with_cursor(lambda cursor: cursor.execute(no_rows).fetch_arrow_table().schema)

    def stream(self, query: str, options: dict[str, Any] | None = None) -> Batches:
        with self.connection.cursor(adbc_stmt_kwargs=options) as cursor:
            batches = self._call(lambda: iter(cursor.execute(query).fetch_record_batch()))
            while (batch := self._call(lambda: next(batches, None))) is not None:
                yield batch

    def append_to_temporary(self, table: str, batch: pa.RecordBatch) -> None:
        self._with_cursor(lambda cursor: cursor.adbc_ingest(table, batch, "create_append", temporary=True))

    def _with_cursor(self, use: Callable[[Cursor], Result]) -> Result:
        with self.connection.cursor() as cursor:
            return self._call(lambda: use(cursor))

    def _call(self, work: Callable[[], Result]) -> Result:
        """Call the driver on another thread. On the main one it takes Ctrl-C, and ignores other signals."""
        running = started(work)
        try:
            while not wait([running], 0.1).done:
                pass
        except KeyboardInterrupt:
            with suppress(Error):  # SQLite's driver cannot
                self.connection.adbc_cancel()
            wait([running])
            raise
        return running.result()

    def close(self) -> None:
        with suppress(Error, RuntimeError):
            self.connection.close()

    @abstractmethod
    def prepare(self) -> None:
        """Set the new connection up. For reading, this fixes the snapshot."""

    @abstractmethod
    def table_sql(self, name: str) -> str:
        """The SQL for the table that a user means by `name`, which need not exist."""

    @abstractmethod
    def columns(self, table: str) -> dict[str, Column] | None:
        """The columns of a table or view, or None if there is none. `table` is SQL, here and below."""

    @abstractmethod
    def table_names(self) -> list[str]: ...

    @abstractmethod
    def read(self, query: str) -> tuple[pa.Schema, Batches]: ...

    @abstractmethod
    def tables_read(self, queries: Sequence[str]) -> set[Hashable]:
        """The tables behind `queries`, in a form that can be compared between connections."""

    @abstractmethod
    def tables_changed(self, table: str) -> set[Hashable]:
        """The tables that share rows with `table`, in the same form; none if it is a view."""

    @abstractmethod
    def column_type(self, kind: pa.DataType) -> str:
        """The type of a new column for values of this kind."""

    @abstractmethod
    def converted(self, field: pa.Field, to: str) -> str:
        """SQL for a staged column's value, to insert into a column of the type `to`."""

    @abstractmethod
    def altered(self, stage: str, table: str, field: pa.Field, to: str, *, is_id: bool) -> str | None:
        """A query for the staged values that the type `to` has changed in `table`, if it can change any.

        An id must keep its text and a number its value. A type for fractions may round a fraction.
        """

    @abstractmethod
    def begin_writing(self) -> None:
        """Start the transaction that changes the table, if staging has not."""

    def insert_staged(self, statement: str, rows: int) -> None:
        """Run an INSERT ... SELECT of the `rows` rows of a temporary table."""
        self.run(statement)

    def lock(self, table: str) -> None:  # noqa: B027
        """Keep other writers out, but not readers."""
