"""Times as seconds since 1970, UTC: epoch numbers, timestamps, and dates as people write them."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuals.arrays import to_arrow, to_numpy
from mutuals.errors import InputError, UsageError
from mutuals.graph.ids import Mask, as_text, decoded, is_text, joined, kept, mask_of, text_array, value_type
from mutuals.read.dates import Refuse, Seconds, calendar_seconds, parse_dates
from mutuals.read.id_values import Column

_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# An epoch number below 1e11 is seconds (until the year 5138), and so on up to nanoseconds (from 1973).
_UNIT_LIMITS = np.array([1e11, 1e14, 1e17])
# The years 1990 to 2099, as spreadsheets count days.
_SPREADSHEET_DAYS = 32_874, 73_050
# 2024, 202401, 20240131, 202401310930 and 20240131093000: the year's place value, the digits that fill the
# date up, and from where on another small number shows that the column counts seconds from some start.
_PACKED_DATES = (
    (1, 101_000_000, 0),
    (100, 1_000_000, 1),
    (10**4, 0, 1),
    (10**8, 0, 10**8),
    (10**10, 0, 10**8),
)
_NUMBER = r"^-?\d+(\.\d+)?([eE]\+?\d+)?$"
_REMEDY = "write times as 2024-01-31, 2024-01-31T09:30:00Z or seconds since 1970"


def to_seconds(
    array: Column, where: str, place: Callable[[int], str] = lambda row: f"row {row + 1:,}"
) -> Column:
    """`array` as float64 seconds. Give it a whole column: one date can settle how all the others are read."""
    chunks = getattr(array, "chunks", [array])
    column = pa.chunked_array(map(decoded, chunks), value_type(array.type))
    if isinstance(column.type, pa.OpaqueType) and is_text(column.type.storage_type):
        column = column.cast(column.type.storage_type)

    def refuse(row: int, problem: str) -> InputError:
        at = f" in {place(row)}" if len(column) > 1 else ""
        if (value := column[row].as_py()) is None or value != value or not str(value).strip():
            return InputError(f"{where} has no time{at}; drop such rows or fill them in")
        return InputError(f"{where} has {value!r:.80}{at}, which {problem}; {_REMEDY}")

    if column.null_count:
        raise refuse(int(mask_of(joined(column.is_null())).argmax()), "is missing")
    seconds = _seconds(column, where, refuse) if len(column) else np.empty(0)
    if not (known := np.isfinite(seconds)).all():
        raise refuse(int(known.argmin()), "is not a time")
    return to_arrow(seconds) if isinstance(array, pa.Array) else pa.chunked_array([to_arrow(seconds)])


def moment(value: Any, flag: str = "--as-of") -> float:
    """One time, as a flag or a keyword gives it."""
    if isinstance(value, date):
        value = value.isoformat()
    try:
        return float(to_seconds(text_array([str(value)]), flag)[0].as_py())
    except InputError as error:
        raise UsageError(str(error)) from None


def _seconds(column: pa.ChunkedArray, where: str, refuse: Refuse) -> Seconds:
    kind = column.type
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return _from_timestamps(column.cast(pa.timestamp("ms")) if pa.types.is_date(kind) else column)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return _from_numbers(to_numpy(joined(column.cast(pa.float64(), safe=False))), refuse)
    if not is_text(kind):
        raise InputError(f"{where} holds {kind} values, not times; choose another column with --time")
    text = pa.chunked_array([pc.utf8_trim_whitespace(as_text(chunk)) for chunk in column.chunks])
    for fast_type in (pa.float64(), pa.timestamp("us", "UTC"), pa.timestamp("us")):
        with suppress(pa.ArrowInvalid):
            # Failing is slow, so the first value is tried alone.
            text[:1].cast(fast_type)
            return _seconds(text.cast(fast_type), where, refuse)
    encoded = text.dictionary_encode()
    codes = np.concatenate([to_numpy(chunk.indices) for chunk in encoded.chunks])
    written = encoded.chunks[-1].dictionary

    def refusing(among: Mask) -> Refuse:
        return lambda at, problem: refuse(int((codes == np.flatnonzero(among)[at]).argmax()), problem)

    seconds, is_number = np.empty(len(written)), mask_of(pc.match_substring_regex(written, _NUMBER))
    if is_number.any():
        numbers = to_numpy(kept(written, is_number).cast(pa.float64()))
        seconds[is_number] = _from_numbers(numbers, refusing(is_number))
    seconds[~is_number] = parse_dates(kept(written, ~is_number), refusing(~is_number))
    return seconds.take(codes)


def _from_timestamps(column: pa.ChunkedArray) -> Seconds:
    """Divided in two parts, so that one moment gives one float in every unit."""
    ticks, per_second = to_numpy(joined(column.cast(pa.int64()))), _TICKS[column.type.unit]
    seconds: Seconds = ticks // per_second + ticks % per_second / per_second
    return seconds


def _from_numbers(numbers: Seconds, refuse: Refuse) -> Seconds:
    low, high = numbers.min(), numbers.max()
    if _SPREADSHEET_DAYS[0] <= low and high <= _SPREADSHEET_DAYS[1]:
        raise refuse(0, "could be seconds or a spreadsheet's count of days")
    units = np.array(list(_TICKS.values()))
    seconds: Seconds = numbers / units[_UNIT_LIMITS.searchsorted(np.abs(numbers), "right")]
    for scale, filler, rivals_from in _PACKED_DATES:
        if high < 1900 * scale or low >= 2100 * scale:
            continue
        packed = (numbers >= 1900 * scale) & (numbers < 2100 * scale)
        if (~packed & (numbers >= rivals_from) & (numbers < 10**8)).any():
            continue
        digits = numbers[packed].astype(np.int64) * (10**10 // scale) + filler
        month, day, hour, minute, second = (digits // 100**at % 100 for at in range(4, -1, -1))
        clock = np.where(
            (hour < 24) & (minute < 60) & (second < 61), hour * 3600 + minute * 60 + second, np.nan
        )
        seconds[packed] = calendar_seconds(digits // 10**10, month, day) + clock
    return seconds
