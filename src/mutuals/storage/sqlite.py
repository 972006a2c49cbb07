"""SQLite, where each value has a type of its own and the driver guesses a column's from its first rows.

So a query's rows go to a temporary table first, each column's type is settled from all of them, and one
sample row in front tells the driver.
"""

import os
import tempfile
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

import pyarrow as pa
from adbc_driver_sqlite import dbapi

from mutuals.errors import InputError
from mutuals.storage.address import Address
from mutuals.storage.session import Batches, Column, Result, Session, quoted, subquery

_BATCH_ROWS = {"adbc.sqlite.query.batch_rows": 1 << 16}
_INSERT_ROWS = 200_000
# The wait for a lock is made of short ones, between which Ctrl-C gets its turn.
_LOCK_WAIT_SECONDS, _LOCK_TURN_MS = 60, 250
_INTEGER, _LONG_INTEGER, _REAL, _TEXT, _BLOB = 1, 2, 4, 8, 16
_KINDS = f"""sum(DISTINCT CASE typeof({{0}}) WHEN 'integer' THEN
    CASE WHEN {{0}} BETWEEN {-(2**53)} AND {2**53} THEN {_INTEGER} ELSE {_LONG_INTEGER} END
    WHEN 'real' THEN {_REAL} WHEN 'text' THEN {_TEXT} WHEN 'blob' THEN {_BLOB} END)"""
# SQLite holds that 2.0 is 2, so their text must agree too.
_AS_TEXT = """CAST(CASE WHEN typeof({0}) = 'real' AND {0} = CAST({0} AS INTEGER)
    THEN CAST({0} AS INTEGER) ELSE {0} END AS TEXT)"""


class SqliteSession(Session):
    has_arrays = False

    def __init__(self, address: Address, *, write: bool) -> None:
        self._path = Path(address.name).absolute()
        self._is_new = not self._path.exists()
        if self._is_new and not write:
            raise InputError(f"{self._path}: no such file (an absolute path is sqlite:////PATH)")
        # The driver reports any file that it cannot open as a lack of memory.
        if self._is_new:
            tempfile.TemporaryFile(dir=self._path.parent).close()
        elif not (self._path.is_file() and os.access(self._path, os.R_OK)):
            raise OSError("it is not a file that this user can read")
        # Only a connection that may write can undo the half-made change that a killed writer left.
        mode = "rwc" if write else "rw" if os.path.exists(f"{self._path.resolve()}-journal") else "ro"
        self._writes = write
        self._reads = count()
        self._lock_wait = _LOCK_WAIT_SECONDS
        self.connection = dbapi.connect(f"{self._path.as_uri()}?mode={mode}", autocommit=True)

    def prepare(self) -> None:
        self.rows(f"PRAGMA busy_timeout = {_LOCK_TURN_MS}")
        self.run("PRAGMA foreign_keys = ON" if self._writes else "BEGIN")
        # The first query fixes the snapshot.
        self.table_names()

    def _call(self, work: Callable[[], Result]) -> Result:
        deadline = time.monotonic() + self._lock_wait
        while True:
            try:
                return super()._call(work)
            except dbapi.Error as error:
                if "database is locked" not in str(error) or time.monotonic() > deadline:
                    raise

    def close(self) -> None:
        self._lock_wait = 0
        # After a full disk, the next read is what undoes a half-written change.
        with suppress(dbapi.Error):
            self.run("ROLLBACK")
        with suppress(dbapi.Error, OSError):
            self.table_names()
        super().close()
        if self._is_new and self._path.exists() and not self._path.stat().st_size:
            self._path.unlink()

    def table_sql(self, name: str) -> str:
        return f"main.{quoted(name)}"

    def columns(self, table: str) -> dict[str, Column] | None:
        found = self.rows(
            "SELECT name, type, dflt_value IS NOT NULL OR (pk AND upper(type) = 'INTEGER') "
            "FROM pragma_table_info(?, 'main')",
            _name(table),
        )
        return {name: Column(kind, bool(has_default)) for name, kind, has_default in found} or None

    def table_names(self) -> list[str]:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        return sorted(name for (name,) in self.rows(query))

    def read(self, query: str) -> tuple[pa.Schema, Batches]:
        names = self.schema_of(query).names
        columns = [f"c{number}" for number in range(len(names))]
        copy = f"temp.mutuals_read_{next(self._reads)}"
        self.run(f"CREATE TABLE {copy} ({', '.join(columns)})")
        self.run(f"INSERT INTO {copy} SELECT * FROM {subquery(query)}")
        (kinds,) = self.rows(f"SELECT {', '.join(map(_KINDS.format, columns))} FROM {copy}")
        types, samples, forms = zip(*map(_settled, names, kinds), strict=True)
        self.run(f"INSERT INTO {copy} (rowid, {', '.join(columns)}) VALUES (0, {', '.join(samples)})")
        selected = ", ".join(form.format(column) for form, column in zip(forms, columns, strict=True))
        schema = pa.schema(zip(names, types, strict=True))
        return schema, self._after_sample(f"SELECT {selected} FROM {copy} ORDER BY rowid", schema)

    def _after_sample(self, query: str, schema: pa.Schema) -> Batches:
        for number, batch in enumerate(self.stream(query, _BATCH_ROWS)):
            rows = pa.RecordBatch.from_arrays(batch.columns, schema=schema).slice(0 if number else 1)
            rows.validate(full=True)  # SQLite does not check that text is UTF-8
            yield rows

    def tables_read(self, queries: Sequence[str]) -> set[Hashable]:
        # A compiled query opens each table or index by its first page, whatever views lie between.
        pages = set()
        for query in queries:
            for batch in self.stream(f"EXPLAIN SELECT * FROM {subquery(query)}", _BATCH_ROWS):
                steps = batch.select(["opcode", "p2"]).to_pylist()
                pages |= {step["p2"] for step in steps if step["opcode"] in ("OpenRead", "ReopenIdx")}
        owners = self.rows("SELECT rootpage, tbl_name FROM sqlite_master")
        return {self._identity(table) for page, table in owners if page in pages}

    def tables_changed(self, table: str) -> set[Hashable]:
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage AND name = ? COLLATE NOCASE"
        return {self._identity(name) for (name,) in self.rows(query, _name(table))}

    def _identity(self, table: str) -> Hashable:
        file = os.stat(self._path)
        return file.st_dev, file.st_ino, table.lower()

    def column_type(self, kind: pa.DataType) -> str:
        if pa.types.is_integer(kind) and kind != pa.uint64():
            return "INTEGER"
        return "REAL" if pa.types.is_floating(kind) else "TEXT"

    def converted(self, field: pa.Field, to: str) -> str:
        return quoted(field.name)  # the column's affinity converts it

    def altered(self, stage: str, table: str, field: pa.Field, to: str, *, is_id: bool) -> str | None:
        # No affinity changes the value of a count or a score.
        ids = f"SELECT CAST({quoted(field.name)} AS TEXT) FROM"
        return f"{ids} {stage} EXCEPT {ids} {table}" if is_id else None

    def insert_staged(self, statement: str, rows: int) -> None:
        # The driver cannot cancel a statement, so Ctrl-C gets its turn between short ones.
        for first in range(1, rows + 1, _INSERT_ROWS):
            self.run(f"{statement} WHERE rowid BETWEEN {first} AND {first + _INSERT_ROWS - 1}")

    def begin_writing(self) -> None:
        self.run("BEGIN IMMEDIATE")


def _name(table: str) -> str:
    return table.removeprefix("main.")[1:-1].replace('""', '"')


def _settled(name: str, kinds: int | None) -> tuple[pa.DataType, str, str]:
    """The type that holds all of a column's values, a sample of it, and how to select them."""
    kinds = kinds or _TEXT
    if kinds == _BLOB:
        return pa.binary(), "x'00'", "{0}"
    if kinds & _BLOB:
        raise InputError(f"column {name!r} mixes blobs with other values; leave it out or cast it in --query")
    if not kinds & (_REAL | _TEXT):
        return pa.int64(), "0", "{0}"
    if not kinds & (_LONG_INTEGER | _TEXT):
        return pa.float64(), "0.5", "CAST({0} AS REAL)"
    return pa.string(), "''", "{0}" if kinds == _TEXT else _AS_TEXT
