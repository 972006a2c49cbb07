"""A result into a database table, in one transaction: readers see the old rows or the new.

Rows gather in a temporary table while the job runs, so the real one is locked only for the final copy.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from mutuals.errors import OutputError, UsageError
from mutuals.graph.ids import as_text
from mutuals.storage.address import Address
from mutuals.storage.database import Database, connect
from mutuals.write.escape import json_arrays
from mutuals.write.inputs import DatabaseInput, Inputs

if TYPE_CHECKING:
    from mutuals.storage.session import Column, Session

# A temporary table hides any real one of the same name.
_STAGE = f"mutuals_stage_{os.urandom(4).hex()}"
_ID_COLUMNS = ("user_id", "candidate_id", "user_a", "user_b", "via")


def check_table(url: str, table: str, *, overwrite: bool, reads: Inputs = ()) -> None:
    """Refuse a table that must not be written, changing nothing."""
    with _writing(url) as (session, name):
        _check(session, name, table, overwrite, reads, None)


def write_table(
    reader: pa.RecordBatchReader, url: str, table: str, *, overwrite: bool, reads: Inputs = ()
) -> None:
    """Create `table`, or replace its rows. It is never dropped, so its indexes, grants and views stay."""
    schema = reader.schema
    with _writing(url) as (session, name):
        _check(session, name, table, overwrite, reads, schema.names)
        staged_rows = _stage(session, reader)
        session.begin_writing()
        # Checked again, as the table may have been made or altered while the job ran.
        target, existing = _check(session, name, table, overwrite, (), schema.names)
        types = {field.name: session.column_type(field.type) for field in schema}
        if existing:
            session.lock(target)
            # TRUNCATE would show an empty table to readers with an older snapshot.
            session.run(f"DELETE FROM {target}")
        else:
            definitions = ", ".join(f'"{column}" {kind}' for column, kind in types.items())
            session.run(f"CREATE TABLE {target} ({definitions})")
        if staged_rows:
            held = {column: existing[column].type for column in types} if existing else types
            _insert(session, target, schema, held, staged_rows)
            for field in schema:
                if held[field.name].lower() != types[field.name].lower():
                    _refuse_altered(session, target, field, held[field.name])
            session.run(f"DROP TABLE {_STAGE}")
        session.run("COMMIT")


def _stage(session: "Session", reader: pa.RecordBatchReader) -> int:
    """Return the number of rows. With none, no temporary table is made."""
    rows = 0
    for batch in filter(len, reader):
        columns = [_plain(column, session.has_arrays) for column in batch.columns]
        session.append_to_temporary(_STAGE, pa.RecordBatch.from_arrays(columns, batch.schema.names))
        rows += len(batch)
    return rows


def _insert(session: "Session", target: str, schema: pa.Schema, types: dict[str, str], rows: int) -> None:
    names = ", ".join(f'"{column}"' for column in types)
    values = ", ".join(session.converted(field, types[field.name]) for field in schema)
    session.insert_staged(f"INSERT INTO {target} ({names}) SELECT {values} FROM {_STAGE}", rows)


@contextmanager
def _writing(url: str) -> Iterator[tuple["Session", str]]:
    address = Address.parse(url)
    with address.failing_as(OutputError, "cannot write"), closing(connect(address, write=True)) as session:
        yield session, address.name


def _check(
    session: "Session",
    database: str,
    table: str,
    overwrite: bool,
    reads: Inputs,
    columns: Sequence[str] | None,
) -> tuple[str, "dict[str, Column] | None"]:
    """The table's SQL, and its columns if it exists."""
    if not table.strip(". "):
        raise UsageError("--output-table is empty; name a table")
    target = session.table_sql(table)
    existing = session.columns(target)
    if existing is None:
        return target, None
    subject = f"{table!r} in {database}"
    changed = session.tables_changed(target)
    if not changed:
        raise OutputError(f"{subject} is not a plain table; choose another --output-table")
    for read in (each for each in reads if isinstance(each, DatabaseInput)):
        with Database(read.url) as source:
            if changed & source.tables_read(read.queries, read.table):
                raise UsageError(f"{subject} is an input of this job; choose another --output-table")
    if not overwrite:
        raise OutputError(f"{subject} exists; add --overwrite to replace its rows")
    needed = {name for name, column in existing.items() if not column.has_default}
    if columns is not None and not needed <= set(columns) <= set(existing):
        raise OutputError(
            f"{subject} has the columns {', '.join(existing)}, but the result has {', '.join(columns)}; "
            "alter the table or choose another --output-table"
        )
    return target, existing


def _refuse_altered(session: "Session", target: str, field: pa.Field, kind: str) -> None:
    """A column of another type may take the id `007` and keep 7, or take the score 0.4 and keep 0."""
    is_id = field.name in _ID_COLUMNS
    query = session.altered(_STAGE, target, field, kind, is_id=is_id)
    for (lost,) in session.rows(f"{query} LIMIT 1") if query else ():
        value = f"the id {lost!r}" if is_id else f"the value {lost}"
        raise OutputError(
            f"column {field.name} is {kind}, which would change {value}; "
            f"make it {session.column_type(field.type)}"
        )


def _plain(column: pa.Array, has_arrays: bool) -> pa.Array:
    """The values as 64-bit numbers or text, which every driver takes. The database converts them back."""
    kind = column.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        offsets = pc.subtract(column.offsets, column.offsets[0]).cast(pa.int32())
        items = _plain(column.flatten(), has_arrays)
        if has_arrays:
            return pa.ListArray.from_arrays(offsets, items)
        return json_arrays(offsets, as_text(items))
    if kind == pa.uuid():
        return as_text(column).cast(pa.string())
    if pa.types.is_integer(kind) and kind != pa.uint64():
        return column.cast(pa.int64())
    return column if pa.types.is_floating(kind) else column.cast(pa.string())
