"""Typed values as ids: integers, trimmed text or UUIDs. Nothing is cast that could change who is meant."""

from typing import TypeVar

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_arrow, to_numpy
from mutuals.errors import InputError
from mutuals.graph.ids import Mask, decoded, is_text, mask_of
from mutuals.read.cells import lengths, trimmed

Column = TypeVar("Column", pa.Array, pa.ChunkedArray)


def clean_ids(array: Column, where: str, first_row: int = 1) -> Column:
    """`array` as ids. Messages call it `where`, and count its rows from `first_row`."""
    if not isinstance(array, pa.ChunkedArray):
        return _clean(array, where, first_row)
    chunks = []
    for chunk in array.chunks or [pa.nulls(0, array.type)]:
        chunks.append(_clean(chunk, where, first_row))
        first_row += len(chunk)
    return pa.chunked_array(chunks)


def _clean(array: pa.Array, where: str, first_row: int) -> pa.Array:
    def refuse(faulty: Mask, remedy: str) -> None:
        if faulty.any():
            row = int(faulty.argmax())
            value = array[row].as_py()
            found = "no id" if value is None or value != value or value == "" else repr(value)[:80]
            raise InputError(f"{where} has {found} in row {first_row + row:,}; {remedy}")

    if isinstance(array.type, pa.OpaqueType) and array.type.type_name != "uuid":
        raise _wrong_type(where, f"{array.type.vendor_name} {array.type.type_name}")
    array = decoded(array)
    is_uuid = isinstance(array.type, pa.OpaqueType) or array.type in (pa.uuid(), pa.binary(16))
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    kind, drop_them = array.type, "drop such rows or fill them in"
    if array.null_count or pa.types.is_floating(kind):
        refuse(mask_of(array.is_null(nan_is_null=True)), drop_them)

    if is_uuid:
        return pa.ExtensionArray.from_storage(pa.uuid(), array.cast(pa.binary(16)))
    if pa.types.is_integer(kind):
        return array
    if pa.types.is_null(kind):
        return array.cast(pa.int64())
    if pa.types.is_floating(kind):
        numbers = to_numpy(array)
        refuse(
            numbers != np.trunc(numbers), "an id cannot be a fraction, so check that this is the id column"
        )
        exact = 2 ** (np.finfo(numbers.dtype).nmant + 1)
        refuse(np.abs(numbers) >= exact, "floats round ids this large, so keep them as integers or text")
        return to_arrow(numbers.astype(np.int64))
    if pa.types.is_decimal(kind):
        return _from_decimals(array, where)
    if kind in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(kind):
        try:
            array = array.cast(pa.string())
        except pa.ArrowInvalid:
            raise _wrong_type(where, "binary, not UTF-8,") from None
    if not is_text(array.type):
        raise _wrong_type(where, str(kind))
    array = trimmed(array)
    refuse(lengths(array) == 0, drop_them)
    return array


def _from_decimals(array: pa.Array, where: str) -> pa.Array:
    """As int64 if the type cannot outgrow it, else as digits, so that every batch gets the same type."""
    try:
        if array.type.precision - array.type.scale <= 18:
            return array.cast(pa.int64())
        return array.cast(pa.decimal256(76, 0)).cast(pa.string())
    except pa.ArrowInvalid:
        raise _wrong_type(where, "fractional") from None


def _wrong_type(where: str, kind: str) -> InputError:
    return InputError(
        f"{where} holds {kind} values, not integers, text or UUIDs; convert it or choose another column"
    )
