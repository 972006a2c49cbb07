"""JSON Lines: one object a line, read as a table whose columns are the keys."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuals.errors import InputError
from mutuals.graph.ids import data_of, text_array
from mutuals.read.cells import Place, is_list, lengths, shown, trimmed, written
from mutuals.read.columns import Columns, choose_columns, take_links, with_list_cell
from mutuals.read.conditions import shows_status
from mutuals.read.fields import without_comments
from mutuals.read.lines import TextBlock
from mutuals.read.options import ReadOptions
from mutuals.read.pieces import Piece
from mutuals.read.python_values import column_of, list_column_of
from mutuals.read.sample import SAMPLE_BYTES

_STRING_OR_SCALAR = r'"((?:[^"\\]|\\.)*)"|(-?\d[-+.\deE]*|true|false)'


@dataclass(frozen=True)
class JsonLayout:
    columns: Columns
    # The keys that are used, typed as the sample suggests.
    schema: pa.Schema


def is_json_lines(block: TextBlock) -> bool:
    return bool(re.match(rb'\s*\{[ \t]*"', without_comments(block)[0].data))


def settle_json(blocks: Sequence[TextBlock], options: ReadOptions, keys: Sequence[str]) -> JsonLayout:
    heads = [without_comments(block.head(SAMPLE_BYTES))[0] for block in blocks]
    values: dict[str, list[Any]] = {}
    for _, record in chain.from_iterable(map(_records, heads)):
        for key, value in record.items():
            values.setdefault(key, []).append(value)
    # Writers leave out null values, so a status may first appear far below the sample.
    late = [] if "status" in (*values, *keys) else ["status"]
    fallback = (0, 1) if len(values) == 2 else None
    shown_in = [at for at, sample in enumerate(values.values()) if shows_status(sample)]
    columns = choose_columns([*values, *late], options, blocks[0].name, keys, fallback, shown_in)
    names = [name for at, name in enumerate(columns.names[: columns.width]) if at in columns.used]
    schema = pa.schema(
        [(name, _type_of(values.get(name, []), name == columns.names[columns.target])) for name in names]
    )
    table = _read(heads[0], schema)
    columns = with_list_cell(
        columns, lambda at: table[columns.names[at]].combine_chunks(), options, blocks[0].name
    )
    return JsonLayout(columns, schema)


def parse_json(block: TextBlock, layout: JsonLayout) -> Piece:
    block.check_text()
    block, comments = without_comments(block)
    table = _read(block, layout.schema)

    def column(at: int) -> pa.Array:
        return _written(table[layout.columns.names[at]])

    piece = take_links(column, layout.columns, _places(block, len(table)), block.partition, from_text=True)
    return replace(piece, comments=comments).to_keep()


def json_table(blocks: Sequence[TextBlock]) -> pa.Table:
    """Every key of every line. Values keep their types, so `7.0` is a number and an object is no id."""
    bare = [block for block, _ in map(without_comments, blocks) if block.data.strip()]
    if all(_opens_object(block) for block in bare):
        with suppress(pa.ArrowInvalid, pa.ArrowTypeError):
            table = pa.concat_tables([_inferred(block.data) for block in bare], promote_options="permissive")
            if not any(map(_is_past_int64, table.columns)):
                return table
    # Arrow takes neither NaN, nor a key with values of several types, nor integers past int64.
    records = [
        record for block in bare for _, record in _records(block, object_pairs_hook=_with_repeats_listed)
    ]
    keys = dict.fromkeys(chain.from_iterable(records))
    return pa.table({key: _column([record.get(key) for record in records]) for key in keys})


def _inferred(data: bytes) -> pa.Table:
    table = _read_by_arrow(data, pa.schema([]), "infer")
    # Text that looks like a time may still be an id.
    dated = [key for key in table.schema if pa.types.is_timestamp(getattr(key.type, "value_type", key.type))]
    return _read_by_arrow(data, _all_text(dated), "infer").select(table.column_names) if dated else table


def _is_past_int64(column: pa.ChunkedArray) -> bool:
    values = pc.list_flatten(column, recursive=True) if is_list(column.type) else column
    return pa.types.is_floating(values.type) and (pc.max(values).as_py() or 0) >= 2**63


def _column(values: list[Any]) -> pa.Array:
    if set(map(type, values)) - {type(None)} != {list}:
        return column_of(values)
    return list_column_of([value or [] for value in values])


def _written(column: pa.ChunkedArray) -> pa.Array:
    values = column.combine_chunks()
    if not is_list(values.type):
        return written(values)
    return type(values).from_arrays(values.offsets, written(values.values))


def _places(block: TextBlock, rows: int) -> Place:
    """The lines of a block's rows, which blank lines set apart."""
    if rows == block.data.count(b"\n"):
        return block.place
    lines = pc.split_pattern(text_array([block.data.decode()]), "\n").flatten()
    filled = np.flatnonzero(lengths(trimmed(lines)))
    if len(filled) != rows:
        # Arrow also takes two objects on one line, and one on two. This reports the first such line.
        list(_records(block))
    return block.place.only(filled)


def _type_of(values: Sequence[Any], may_be_list: bool) -> pa.DataType:
    if may_be_list and any(isinstance(value, list) for value in values):
        return pa.list_(
            _type_of([item for value in values if isinstance(value, list) for item in value], False)
        )
    return pa.int64() if values and all(type(value) is int for value in values) else pa.string()


def _read(block: TextBlock, schema: pa.Schema) -> pa.Table:
    """The keys of `schema`, in its types or else as text."""
    if _opens_object(block):
        with suppress(pa.ArrowInvalid):
            return _read_by_arrow(block.data, schema)
        # A key with values of several types, or numbers past 64 bits: with quotes around them, all are text.
        quoted = pc.replace_substring_regex(text_array([block.data.decode()]), _STRING_OR_SCALAR, r'"\1\2"')
        with suppress(pa.ArrowInvalid):
            return _read_by_arrow(data_of(quoted).tobytes(), _all_text(schema))
    return _read_by_python(block, schema)


def _opens_object(block: TextBlock) -> bool:
    """Arrow 26 crashes on a block that begins with `null`."""
    return bool(re.match(rb"\s*\{", block.data))


def _all_text(keys: Iterable[pa.Field]) -> pa.Schema:
    return pa.schema(
        [(key.name, pa.list_(pa.string()) if is_list(key.type) else pa.string()) for key in keys]
    )


def _read_by_arrow(data: bytes, schema: pa.Schema, other_keys: str = "ignore") -> pa.Table:
    from pyarrow import json as arrow_json

    return arrow_json.read_json(
        pa.py_buffer(data),
        arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=other_keys),
    )


def _read_by_python(block: TextBlock, schema: pa.Schema) -> pa.Table:
    """Slow, but it names a faulty line, and takes what Arrow 27 does not: NaN, and lines above 1 MB."""
    as_written = {"parse_int": str, "parse_float": str, "parse_constant": lambda _: None}
    records = list(_records(block, object_pairs_hook=_with_repeats_listed, **as_written))
    columns = {}
    for key in schema:
        rows = [_texts(record.get(key.name), key, place) for place, record in records]
        columns[key.name] = (
            list_column_of(rows) if is_list(key.type) else text_array(chain.from_iterable(rows))
        )
    return pa.table(columns)


def _with_repeats_listed(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last value of a repeated key in silence."""
    record: dict[str, Any] = {}
    for key, value in pairs:
        record[key] = [record[key], value] if key in record else value
    return record


def _texts(value: Any, key: pa.Field, place: str) -> list[str]:
    """A list's items or the one value, with null as empty text."""
    items = value if isinstance(value, list) else [value]
    is_nested = any(isinstance(item, list | dict) for item in items)
    if value is not None and (is_nested or is_list(key.type) != isinstance(value, list)):
        needed = "a list of ids" if is_list(key.type) else "one value"
        raise InputError(f"{place}: {shown(key.name)} is {shown(value)}; it needs {needed}")
    return ["" if item is None else item if isinstance(item, str) else json.dumps(item) for item in items]


def _records(block: TextBlock, **parsers: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line's place and object. `parsers` are the hooks of `json.JSONDecoder`."""
    decoder, place = json.JSONDecoder(**parsers), block.place
    for at, line in enumerate(block.data.split(b"\n")):
        if not line.strip():
            continue
        record = None
        with suppress(ValueError, RecursionError):
            record = decoder.decode(line.decode())
        if not isinstance(record, dict):
            raise InputError(f"{place(at)}: {shown(line.decode())} is no JSON object; write one a line")
        yield place(at), record
