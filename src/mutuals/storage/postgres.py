"""PostgreSQL. Rows travel by binary COPY in both directions."""

import re
from collections.abc import Hashable, Sequence

import pyarrow as pa
from adbc_driver_postgresql import dbapi

from mutuals.errors import UsageError
from mutuals.storage.address import Address
from mutuals.storage.session import Batches, Column, Session, quoted, subquery

_LONGEST_NAME = 63
_QUOTED_NAME = re.compile(r'"(?:[^"]|"")+"')
_UUID_BYTES = pa.binary(16)
_FINITE = "CASE WHEN isfinite({0}) THEN {0} WHEN {0} > 'epoch' THEN '9999-01-01' ELSE '0001-01-02' END"
# How a value of each type is selected. Any other type (enum, citext, json, inet) is read as its text.
_SELECTED = {
    **dict.fromkeys(("bool", "int2", "int4", "int8", "float4", "float8", "text", "bytea"), "{0}"),
    **dict.fromkeys(("date", "timestamp", "timestamptz"), _FINITE),
    "uuid": "uuid_send({0})",
    "numeric": "trim_scale({0})::text",
}
_BASE_TYPE = """
    WITH RECURSIVE chain(type, is_array, depth) AS (
        SELECT $1::bigint::oid, false, 0
        UNION ALL
        SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, is_array OR typtype <> 'd', depth + 1
        FROM chain JOIN pg_type ON oid = type WHERE typtype = 'd' OR typcategory = 'A'
    )
    SELECT typname::text, is_array FROM chain JOIN pg_type ON oid = type ORDER BY depth DESC LIMIT 1
"""
_USER_SCHEMA = "nspname !~ '^pg_' AND nspname <> 'information_schema'"


class PostgresSession(Session):
    has_arrays = True

    def __init__(self, address: Address, *, write: bool) -> None:
        self._writes = write
        self.connection = dbapi.connect(address.uri, autocommit=True)

    def prepare(self) -> None:
        self.run(f"BEGIN ISOLATION LEVEL {'READ COMMITTED' if self._writes else 'REPEATABLE READ READ ONLY'}")
        # The first query fixes the snapshot.
        self.rows("SELECT set_config('client_encoding', 'UTF8', true)")
        self.rows("SELECT set_config('client_min_messages', 'error', true)")
        # Below 1, a float loses digits on its way to text.
        self.rows("SELECT set_config('extra_float_digits', '1', true)")

    def table_sql(self, name: str) -> str:
        parts = re.findall(rf"{_QUOTED_NAME.pattern}|[^.]+", name)
        # The server would cut the name short, and so replace the rows of any table that begins alike.
        if self._writes and any(len(part.strip('"').encode()) > _LONGEST_NAME for part in parts):
            raise UsageError(
                f"a name in PostgreSQL has at most {_LONGEST_NAME} bytes; shorten --output-table"
            )
        exact, folded = (
            ".".join(part if _QUOTED_NAME.fullmatch(part) else quoted(case(part)) for part in parts)
            for case in (str, str.lower)
        )
        return exact if self._oid(exact) else folded

    def _oid(self, table: str) -> int | None:
        return self.rows("SELECT to_regclass($1)::oid::bigint", table)[0][0] or None

    def columns(self, table: str) -> dict[str, Column] | None:
        if not (oid := self._oid(table)):
            return None
        found = self.rows(
            "SELECT attname::text, format_type(atttypid, atttypmod), atthasdef OR attidentity <> '' "
            f"FROM pg_attribute WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
        )
        return {name: Column(*facts) for name, *facts in found}

    def table_names(self) -> list[str]:
        found = self.rows(
            "SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            f"WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND {_USER_SCHEMA} ORDER BY 1"
        )
        return [name for (name,) in found]

    def read(self, query: str) -> tuple[pa.Schema, Batches]:
        names = self.schema_of(query).names
        columns = [f"c{number}" for number in range(len(names))]
        source = f"{subquery(query)} AS q({', '.join(columns)})"
        (oids,) = self.rows(
            f"SELECT {', '.join(f'pg_typeof({column})::oid::bigint' for column in columns)} "
            f"FROM (SELECT) AS one LEFT JOIN (SELECT * FROM {source} LIMIT 0) AS q ON true"
        )
        types = [self.rows(_BASE_TYPE, oid)[0] for oid in oids]
        selected = (_selected(column, *kind) for column, kind in zip(columns, types, strict=True))
        query = f"SELECT {', '.join(selected)} FROM {source}"
        schema = pa.schema(
            (name, (pa.list_(pa.uuid()) if is_array else pa.uuid()) if base == "uuid" else kind)
            for name, kind, (base, is_array) in zip(names, self.schema_of(query).types, types, strict=True)
        )
        return schema, (_as_schema(batch, schema) for batch in self.stream(query))

    def tables_read(self, queries: Sequence[str]) -> set[Hashable]:
        # The server locks every table that a query touches, through views and functions too.
        for query in queries:
            # A function's tables show only once it runs.
            limit = "OFFSET 0" if self._calls_user_function(query) else "LIMIT 0"
            self.rows(f"SELECT count(r.*) FROM (SELECT * FROM {subquery(query)} AS q {limit}) AS r")
        return self._identities("SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()")

    def _calls_user_function(self, query: str) -> bool:
        explain = f"EXPLAIN (VERBOSE) SELECT * FROM {subquery(query)} AS q"
        batches = self.stream(explain, {"adbc.postgresql.use_copy": False})
        plan = "".join(line for batch in batches for line in batch[0].to_pylist())
        functions = self.rows(
            "SELECT quote_ident(proname) FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace "
            f"JOIN pg_language l ON l.oid = prolang WHERE {_USER_SCHEMA} AND lanname NOT IN ('c', 'internal')"
        )
        return any(f"{name}(" in plan for (name,) in functions)

    def tables_changed(self, table: str) -> set[Hashable]:
        return self._identities(f"""
            WITH RECURSIVE own(id) AS (
                SELECT oid FROM pg_class WHERE oid = {self._oid(table)} AND relkind IN ('r', 'p')
            ), above(id) AS (
                TABLE own UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = id
            ), below(id) AS (
                TABLE own UNION SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = id
            ) TABLE above UNION TABLE below
        """)

    def _identities(self, tables: str) -> set[Hashable]:
        """Names and ids are the same under any host name or login, and on a replica."""
        return set(
            self.rows(
                "SELECT d.oid::bigint, datname::text, c.oid::bigint, relname::text FROM pg_class c, "
                f"pg_database d WHERE datname = current_database() AND c.oid IN ({tables})"
            )
        )

    def column_type(self, kind: pa.DataType) -> str:
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            return self.column_type(kind.value_type) + "[]"
        if pa.types.is_integer(kind):
            bits = kind.bit_width * (1 if pa.types.is_signed_integer(kind) else 2)
            return "integer" if bits <= 32 else "bigint" if bits == 64 else "numeric"
        return {pa.uuid(): "uuid", pa.float64(): "double precision"}.get(kind, "text")

    def converted(self, field: pa.Field, to: str) -> str:
        # The type without its length: a cast to varchar(5) would cut short what an insert refuses.
        ((unlimited,),) = self.rows("SELECT format_type($1::text::regtype, -1)", to)
        # Straight from a float, `numeric` keeps only 15 digits.
        step = "::text" if pa.types.is_floating(field.type) and self._base(to) == "numeric" else ""
        return f"CAST({quoted(field.name)}{step} AS {unlimited})"

    def altered(self, stage: str, table: str, field: pa.Field, to: str, *, is_id: bool) -> str | None:
        if pa.types.is_floating(field.type) and self._base(to) in ("float4", "numeric"):
            return None
        column, form = quoted(field.name), "text" if is_id else "float8"
        return f"SELECT {column}::text FROM {stage} WHERE CAST({column} AS {to})::{form} <> {column}::{form}"

    def _base(self, kind: str) -> str:
        ((oid,),) = self.rows("SELECT $1::text::regtype::oid::bigint", kind)
        return str(self.rows(_BASE_TYPE, oid)[0][0])

    def begin_writing(self) -> None:
        """Staging is part of the one transaction, so that a connection pooler cannot part them."""

    def lock(self, table: str) -> None:
        self.run(f"LOCK TABLE {table} IN EXCLUSIVE MODE")


def _selected(column: str, base: str, is_array: bool) -> str:
    form = _SELECTED.get(base, "{0}::text")
    if not is_array:
        return form.format(f"{column}::{base}" if base in _SELECTED else column)
    if form == "{0}":
        return f"{column}::{base}[]"
    each = _selected("item", base, False)
    return f"CASE WHEN {column} IS NOT NULL THEN ARRAY(SELECT {each} FROM unnest({column}) AS item) END"


def _as_schema(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    columns = []
    for column, kind in zip(batch.columns, schema.types, strict=True):
        if column.type != kind:
            column = column.cast(_UUID_BYTES if kind == pa.uuid() else pa.list_(_UUID_BYTES)).cast(kind)
        columns.append(column)
    return pa.RecordBatch.from_arrays(columns, schema=schema)
