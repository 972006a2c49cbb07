"""Columns of text cells, and where their rows came from. Nothing here makes Arrow import pandas."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mutuals.arrays import to_numpy
from mutuals.errors import InputError
from mutuals.graph.ids import Mask, as_text, buffers_of, data_of, mask_of, text_array

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
SHEET_ERROR = r"#(N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)"
# An integer, as pandas writes those of a column with gaps, and a number cut to a few digits.
WHOLE_FLOAT = r"^-?\d+\.0+$"
SCIENTIFIC = r"^-?\d([.,]\d+)?[eE]\+\d+$"
ROUNDED = "is an id written as a float, which may have lost digits; export ids as integers or text"

Positions = NDArray[np.int64]
ColumnAt = Callable[[int], pa.Array]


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


def lengths(text: pa.Array) -> Positions:
    return to_numpy(pc.binary_length(text))


def occurs(word: str, data: bytes) -> bool:
    # Looking for one byte is many times faster than looking for several, and most often settles it.
    return all(byte in data for byte in word.encode()) and word.encode() in data


def holds(text: pa.Array, characters: str) -> bool:
    """Whether any cell has one of `characters`: a quick test that spares most columns a slower one."""
    data = data_of(text).tobytes()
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
    is_bare = data_of(text).view(np.int8).min(initial=127) > ord(" ")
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
    offsets, data = buffers_of(ids)
    if data.min(initial=ord("0")) < ord("0") or data.max(initial=0) > ord("9"):
        return ids
    sizes = np.diff(offsets)
    if (sizes[data.take(offsets[:-1] - offsets[0]) == ord("0")] > 1).any():
        return ids
    with suppress(pa.ArrowInvalid):
        return ids.cast(pa.uint32() if sizes.max(initial=0) < 10 else pa.uint64())
    return ids


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind) and hasattr(kind, "value_field")


def constant(word: str, rows: int) -> pa.Array:
    return pa.repeat(text_array([word])[0], rows)
