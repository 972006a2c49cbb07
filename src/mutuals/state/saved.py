"""Reading the state."""

import math
import os
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_arrow
from mutuals.errors import InputError, UsageError
from mutuals.graph.ids import text_array
from mutuals.query.options import RULE_WIDTHS, QueryOptions
from mutuals.query.rules import Choices, Columns
from mutuals.read.times import moment
from mutuals.state.schema import FILE, check, damaged, folder_of, reporting


@dataclass(frozen=True)
class Saved:
    """What the export does not hold."""

    folder: Path
    people: Columns
    # Two people, a weight and a time.
    links: Columns
    cuts: Columns
    choices: dict[str, Choices]


def read_state(options: QueryOptions, links: str) -> Saved:
    folder, since = folder_of(options.state), _export_time(options.export_time)
    if not (folder / FILE).is_file():
        raise InputError(f"{folder} holds no state; give the folder that mutuals serve --state wrote")
    with (
        reporting(InputError, f"read the state in {folder}"),
        closing(sqlite3.connect(_address(folder), uri=True)) as database,
    ):
        # One snapshot, though a server may be writing.
        database.execute("BEGIN")
        check(database, folder, links)

        def select(query: str, *values: Any) -> Columns:
            cursor = database.execute(query, values)
            names = [each[0] for each in cursor.description]
            columns = list(zip(*cursor, strict=True)) or [()] * len(names)
            return [pa.chunked_array([_array(*each, folder)]) for each in zip(names, columns, strict=True)]

        of_rule = "SELECT a, b FROM choices WHERE rule = ? AND"
        choices = {
            rule: Choices(
                select(f"{of_rule} made", rule)[:width],
                select(f"{of_rule} NOT made AND at >= ?", rule, since)[:width],
            )
            for rule, width in RULE_WIDTHS.items()
        }
        forgotten = select("SELECT id FROM forgotten")
        return Saved(
            folder,
            select("SELECT id FROM people WHERE at >= ?", since),
            select("SELECT a, b, weight, time FROM links WHERE at >= ?", since),
            select("SELECT a, b FROM cuts WHERE at >= ?", since),
            choices | {"remove": Choices(forgotten, [forgotten[0][:0]])},
        )


def _address(folder: Path) -> str:
    # To read, SQLite creates its log, which a read-only folder forbids. With no log, no server is writing.
    is_frozen = not os.access(folder, os.W_OK) and not (folder / f"{FILE}-wal").exists()
    return f"{(folder / FILE).absolute().as_uri()}?mode=ro&immutable={int(is_frozen)}"


def _export_time(given: Any) -> float:
    since = -math.inf if given is None else moment(given, "--export-time")
    if since > time.time():
        raise UsageError(f"--export-time {given} is in the future; a time without a zone is read as UTC")
    return since


def _array(name: str, values: tuple[Any, ...], folder: Path) -> pa.Array:
    """SQLite holds a value of any type in any column."""
    kinds = set(map(type, values))
    if name not in ("weight", "time") and kinds <= {str}:
        return text_array(values)
    if name in ("weight", "time") and kinds <= {float}:
        numbers = np.array(values, float)
        if np.isfinite(numbers).all() and (name == "time" or (numbers >= 0).all()):
            return to_arrow(numbers)
    raise damaged(folder)
