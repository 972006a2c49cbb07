"""Python and NumPy values as an Arrow column. Plain ones do not make Arrow import pandas."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from itertools import chain
from numbers import Integral
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_arrow
from mutuals.graph.ids import compact, text_array


def is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def column_of(values: Any) -> pa.Array | pa.ChunkedArray:
    """Values of one type as that type, and a mix such as 7 and "ann" as text."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        return to_arrow(values.astype(values.dtype.newbyteorder("="), copy=False))
    if isinstance(values, list) or values.dtype == object:
        kinds = set(map(type, values))
        if kinds in ({int}, {float}):
            with suppress(OverflowError):
                return to_arrow(np.array(values, np.int64 if int in kinds else np.float64))
        # Arrow would merge some mixes in silence: a time of day is lost after a date, a number after a time
        # counts microseconds, True becomes 1, and text becomes bytes.
        if len(kinds - {type(None)}) > 1 and any(issubclass(kind, date | np.datetime64) for kind in kinds):
            return _opaque("date", text_array("" if _is_missing(value) else str(value) for value in values))
        if str in kinds or (len(kinds) > 1 and bool in kinds):
            return compact(text_array(values)) if kinds == {str} else _as_text(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return _as_text(values)


def list_column_of(lists: list[list[Any]]) -> pa.LargeListArray:
    offsets = to_arrow(np.cumsum([0, *map(len, lists)]))
    return pa.LargeListArray.from_arrays(offsets, column_of(list(chain.from_iterable(lists))))


def _as_text(values: Any) -> pa.Array:
    texts: list[str | None] = []
    for value in values:
        if isinstance(value, float) and value.is_integer() and abs(value) < 1 << 53:
            value = int(value)
        if isinstance(value, str | Integral | UUID) and not isinstance(value, bool):
            texts.append(str(value))
        elif _is_missing(value):
            texts.append(None)
        else:
            return _opaque(type(value).__name__, text_array([""] * len(values)).cast(pa.binary()))
    return pa.array(texts, pa.string()) if None in texts else compact(text_array(map(str, texts)))


def _is_missing(value: Any) -> bool:
    """None, NaN, NaT or pandas' NA."""
    is_nan = isinstance(value, float | date | np.datetime64) and value != value
    return is_nan or value is None or type(value).__name__ == "NAType"


def _opaque(type_name: str, storage: pa.Array) -> pa.Array:
    """Values that are no ids. Their column may never be used, so it is refused only when it is chosen."""
    return pa.ExtensionArray.from_storage(pa.opaque(storage.type, type_name, "Python"), storage)
