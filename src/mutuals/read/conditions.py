"""Which rows count: `--where`, and the stop at a status column."""

import operator
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuals.arrays import to_numpy
from mutuals.errors import InputError
from mutuals.graph.ids import Mask, kept
from mutuals.read.cells import NUMBER, ColumnAt, Place, equals, is_missing, shown, written
from mutuals.read.numbers import as_numbers
from mutuals.read.options import Condition
from mutuals.read.times import moment, to_seconds

# States of a request that is no friendship. They also give away a status column, whatever it is called.
_UNACCEPTED = frozenset({"pending", "requested", "declined", "rejected", "blocked"})
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_LISTED = 8


class Filter(NamedTuple):
    """A condition, and the column that it is about."""

    at: int
    condition: Condition
    on_ids: bool
    on_status: bool


def passing(filters: Sequence[Filter], column: ColumnAt, place: Place) -> Mask:
    """The rows that pass every condition. Several `=` on one column are alternatives."""
    groups: dict[object, list[Mask]] = {}
    for each in filters:
        key = each.at if each.condition.operator == "=" else each.condition
        groups.setdefault(key, []).append(_passes(column(each.at), each, place))
    return np.asarray(np.all([np.any(group, axis=0) for group in groups.values()], axis=0))


def shows_status(sample: Iterable[object]) -> bool:
    return not _UNACCEPTED.isdisjoint(map(str.lower, map(str, sample)))


def statuses(values: pa.Array) -> frozenset[str]:
    return frozenset(pc.utf8_lower(written(values)).unique()[: _MOST_LISTED + 1].to_pylist())


def check_statuses(found: Iterable[tuple[str, frozenset[str]]]) -> None:
    """Stop unless each status column has one value in the whole input, and that value is not a refusal."""
    columns: dict[str, set[str]] = {}
    for name, values in found:
        columns.setdefault(name, set()).update(values)
    for name, seen in columns.items():
        if len(seen) > 1 or seen & _UNACCEPTED:
            listed = ", ".join(map(shown, sorted(seen)[:_MOST_LISTED])) + ", ..." * (len(seen) > _MOST_LISTED)
            example = "accepted" if "accepted" in seen else "VALUE"
            raise InputError(
                f"column {shown(name)} holds {listed}, so some rows may not be friendships; "
                f"choose with --where {shown(f'{name}={example}')}, or keep every row with --where all"
            )


def _passes(values: pa.Array, test: Filter, place: Place) -> Mask:
    condition, what = test.condition, f"column {test.condition.column}"
    is_number = re.match(NUMBER, condition.value)
    if condition.operator in _ORDERS:
        if is_number:
            numbers, limit = as_numbers(values, place, what), float(condition.value)
        else:
            numbers, limit = np.full(len(values), np.nan), moment(condition.value, "--where")
            dated = ~is_missing(written(values))
            numbers[dated] = to_numpy(
                to_seconds(kept(values, dated), what, place.only(np.flatnonzero(dated)))
            )
        return np.asarray(_ORDERS[condition.operator](numbers, limit))
    text, value = written(values), condition.value
    if test.on_status or values.type == pa.uuid() or (value.lower() in ("true", "false") and not test.on_ids):
        text, value = pc.utf8_lower(text), value.lower()
    if is_number and (pa.types.is_decimal(values.type) or not test.on_ids):
        # 1.0 is 1. As floats, two long ids would be equal too.
        zeros = r"(\.\d*[1-9])0+$|\.0*$"
        text, value = pc.replace_substring_regex(text, zeros, r"\1"), re.sub(zeros, r"\1", value)
    same = equals(text, value) if value else is_missing(written(values))
    return same if condition.operator == "=" else ~same
