"""Columns of text cells, and where their rows came from. Nothing here makes Arrow import pandas."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mutuals.arrays import to_arrow, to_numpy
from mutuals.errors import InputError
from mutuals.graph.ids import Mask, as_text, decoded, mask_of, text_array

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
SHEET_ERROR = r"#(N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)"
# An integer, as pandas writes those of a column with gaps, and a number cut to a few digits.
WHOLE_FLOAT = r"^-?\d+\.0+$"
SCIENTIFIC = r"^-?\d([.,]\d+)?[eE]\+\d+$"
ROUNDED = "is an id written as a float, which may have lost digits; export ids as integers or text"
# Sums of squares of such weights, and the products of those, stay far below the largest float.
MAX_WEIGHT = 1e50

Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Place:
    """Names the rows of a batch in messages: row `r` is number `first + r`, or `first + offsets[r]`."""

    name: str
    unit: str = "line"
    first: int = 1
    offsets: Positions | None = None

    def __call__(self, row: int) -> str:
        number = self.first + (row if self.offsets is None else int(self.offsets[row]))
        return f"{self.name}, {self.unit} {number}"

    def only(self, rows: Positions) -> "Place":
        return replace(self, offsets=rows if self.offsets is None else self.offsets[rows])

    def refuse(self, faulty: Mask, values: pa.Array, problem: str) -> None:
        """Report the first faulty row, if there is one."""
        if faulty.any():
            row = int(faulty.argmax())
            raise InputError(f"{self(row)}: {shown(values[row].as_py())} {problem}")


def shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def _bytes(text: pa.Array) -> NDArray[np.uint8]:
    ends = _offsets(text)
    return np.frombuffer(text.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]]


def _offsets(text: pa.Array) -> NDArray[Any]:
    kind = np.int32 if text.type == pa.string() else np.int64
    return np.frombuffer(text.buffers()[1], kind)[text.offset : text.offset + len(text) + 1]


def lengths(text: pa.Array) -> Positions:
    return to_numpy(pc.binary_length(text))


def occurs(word: str, data: bytes) -> bool:
    # Looking for one byte is many times faster than looking for several, and most often settles it.
    return all(byte in data for byte in word.encode()) and word.encode() in data


def holds(text: pa.Array, characters: str) -> bool:
    """Whether any cell has one of `characters`: a quick test that spares most columns a slower one."""
    data = _bytes(text).tobytes()
    return any(occurs(character, data) for character in characters)


def matches(text: pa.Array, pattern: str) -> Mask:
    return mask_of(pc.match_substring_regex(text, pattern))


def equals(text: pa.Array, word: str) -> Mask:
    return mask_of(pc.equal(text, text_array([word]).cast(text.type)[0]))


def is_missing(text: pa.Array) -> Mask:
    """Empty, or Hive's `\\N`."""
    empty: Mask = lengths(text) == 0
    return empty | equals(text, "\\N") if holds(text, "\\") else empty


def trimmed(text: pa.Array) -> pa.Array:
    # As signed bytes, all that is not ASCII lies below the space too.
    is_bare = _bytes(text).view(np.int8).min(initial=127) > ord(" ")
    return text if is_bare else pc.utf8_trim_whitespace(text)


def written(values: pa.Array) -> pa.Array:
    """Values of any type as trimmed text, with nulls empty."""
    try:
        text = as_text(values)
    except pa.ArrowException:
        raise InputError(
            f"a column of {values.type} values is no status, number or text; convert it or leave it out"
        ) from None
    return trimmed(pc.coalesce(text, text_array([""])[0]) if text.null_count else text)


def narrowed(ids: pa.Array) -> pa.Array:
    """Text that is all plain integers as uint32 or uint64, else unchanged. No id may be empty."""
    offsets, data = _offsets(ids), _bytes(ids)
    if data.min(initial=ord("0")) < ord("0") or data.max(initial=0) > ord("9"):
        return ids
    sizes = np.diff(offsets)
    if (sizes[data.take(offsets[:-1] - offsets[0]) == ord("0")] > 1).any():
        return ids
    with suppress(pa.ArrowInvalid):
        return ids.cast(pa.uint32() if sizes.max(initial=0) < 10 else pa.uint64())
    return ids


def split_lists(cells: pa.Array, separator: str, bracketed: bool, place: Place) -> tuple[pa.Array, Positions]:
    """The items of cells such as `2,3` or `["2", "3"]`, some perhaps empty, and the row of each."""
    if bracketed:
        unclosed = matches(cells, r"^[\[{(]") & ~matches(cells, r"[\]})]$")
        place.refuse(unclosed, cells, "opens a list and does not close it; put the whole list in quotes")
        cells = pc.utf8_trim(cells, "[]{}()")
    lists = pc.split_pattern(cells, separator)
    items, rows = trimmed(lists.flatten()), to_numpy(pc.list_parent_indices(lists))
    if bracketed and holds(items, "\"'"):
        torn = matches(items, "^[\"']") & ~matches(items, "^(\".*\"|'.*')$") | matches(items, r"\\")
        place.only(rows).refuse(torn, items, "is part of a quoted id in a list; use JSON Lines for such ids")
        items = trimmed(pc.replace_substring_regex(items, "^[\"'](.*)[\"']$", r"\1"))
    return items, rows


def as_numbers(values: pa.Array, place: Place, what: str) -> NDArray[np.float64]:
    """`values` as floats, with NaN for those that are missing."""
    values = decoded(values)
    if not values.null_count and (pa.types.is_integer(values.type) or pa.types.is_float64(values.type)):
        return to_numpy(values).astype(np.float64)
    text = written(values)
    if holds(text, ","):
        # A decimal comma. Before exactly three digits it may as well mark thousands, and so may a point.
        grouped = matches(text, r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")
        place.refuse(grouped, text, f"is not a number of one meaning; write {what} as in 1234.5")
        text = pc.replace_substring_regex(text, r"^([-+]?\d+),(\d+)$", r"\1.\2")
    numbers, present = np.full(len(text), np.nan), lengths(text) > 0
    try:
        numbers[present] = to_numpy(text.take(to_arrow(np.flatnonzero(present))).cast(pa.float64()))
    except pa.ArrowInvalid:
        place.refuse(present & ~matches(text, NUMBER), text, f"is not a number; write {what} as in 1234.5")
        raise
    return numbers


def as_weights(values: pa.Array, place: Place) -> pa.Array:
    weights = as_numbers(values, place, "weights")
    place.refuse(np.isnan(weights), values, "is no weight; fill it in, or drop such rows with --where")
    place.refuse(weights < 0, values, "is a negative weight; drop such rows with --where 'COLUMN>=0'")
    place.refuse(weights > MAX_WEIGHT, values, f"is more than a weight may be ({MAX_WEIGHT:g}); scale it")
    # -0.0 would show in a score.
    return to_arrow(np.abs(weights))


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind) and hasattr(kind, "value_field")


def constant(word: str, rows: int) -> pa.Array:
    return pa.repeat(text_array([word])[0], rows)


ColumnAt = Callable[[int], pa.Array]
