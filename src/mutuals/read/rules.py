"""The sources of rules: files, queries and objects that hold one id a row, or two."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from mutuals.declare import flag
from mutuals.errors import InputError, UsageError
from mutuals.graph.ids import as_text, decoded, joined, value_type
from mutuals.graph.links import Links
from mutuals.read.cells import is_list, shown
from mutuals.read.frames import read_object
from mutuals.read.id_values import clean_ids
from mutuals.read.json_lines import is_json_lines, json_table
from mutuals.read.lines import text_blocks, unpacked
from mutuals.read.options import rule_query
from mutuals.read.pieces import of_one_type
from mutuals.read.rule_columns import IsPerson, Rule, choose_id_columns
from mutuals.read.rule_text import text_ids
from mutuals.read.tables import read_table, table_format
from mutuals.storage.locations import InputFile, find_files


def read_rule(
    source: Any, width: int, name: str, is_person: IsPerson, database: Any = None
) -> list[pa.ChunkedArray]:
    """The `width` id columns of the rule `name`. Ids that are not in the graph are kept, to be counted."""
    rule = Rule(flag(name), width, name == "groups", is_person)
    parts = list(_parts(source, rule, database))
    return [of_one_type([part[at] for part in parts]) for at in range(width)]


def _parts(source: Any, rule: Rule, database: Any) -> Iterator[list[pa.Array]]:
    if (query := rule_query(source)) is not None:
        if database is None:
            raise UsageError(
                f"{rule.flag} sql:... runs on the input's database, and this input is none; "
                "give the database's URL as the input, or the query's rows as a file or table"
            )
        if not query.strip():
            raise UsageError(f"{rule.flag} needs a query after sql:, such as 'sql:SELECT id FROM banned'")
        yield from _table_ids(database.read(query=query).read_all(), rule, f"the query of {rule.flag}")
    elif isinstance(source, str | os.PathLike):
        for file in find_files([os.fspath(source)]):
            yield from _file_ids(file, rule)
    else:
        rows = read_object(source)
        table = pa.table([rows.source, rows.target], ["", ""]) if isinstance(rows, Links) else rows.read_all()
        yield from _table_ids(table, rule, f"the value of {rule.flag}")


def _file_ids(file: InputFile, rule: Rule) -> Iterator[list[pa.Array]]:
    if file.location is None and sys.stdin.closed:
        raise UsageError(f"standard input can be read only once; give {rule.flag} a file")
    with unpacked(file) as (head, stream):
        if kind := table_format(head):
            return _table_ids(read_table(stream, kind, file.name).read_all(), rule, file.name)
        blocks = list(text_blocks(stream, file))
    try:
        for block in blocks:
            block.check_text()
    except InputError as error:
        # --encoding is for the input alone.
        raise InputError(f"{str(error).rpartition(';')[0]}; save the file of {rule.flag} as UTF-8") from None
    if blocks and is_json_lines(blocks[0]):
        return _table_ids(json_table(blocks), rule, file.name)
    return text_ids(blocks, rule)


def _table_ids(table: pa.Table, rule: Rule, name: str) -> Iterator[list[pa.Array]]:
    if not len(table):
        return
    chosen = choose_id_columns(table.column_names, table.columns, rule, name)
    columns = [joined(table.column(at)) for at in chosen]
    if len(columns) == 2 and is_list(columns[1].type):
        columns = [columns[0].take(pc.list_parent_indices(columns[1])), columns[1].flatten()]
    if rule.is_groups and _is_label(value_type(columns[1].type)):
        columns[1] = as_text(decoded(columns[1]))
    labels = [f"column {shown(table.column_names[at])} of " * (table.num_columns > 1) for at in chosen]
    yield [clean_ids(column, label + name) for column, label in zip(columns, labels, strict=True)]


def _is_label(kind: pa.DataType) -> bool:
    """Whether this type can name a group, though no person."""
    return bool(pa.types.is_boolean(kind) or pa.types.is_temporal(kind))
