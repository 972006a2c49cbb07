"""Ids as text, as integers and as UUIDs. Like `mutuals.arrays`, nothing here makes Arrow import pandas."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mutuals.arrays import to_arrow, to_numpy

Mask = NDArray[np.bool_]

# Ids in one step of work: enough to hide Python's share, few enough to stay in the cache.
SLICE = 1 << 17
# What the 32-bit offsets of one `string` array reach.
MAX_STRING_BYTES = 2**31 - 2

_UUID_GROUPS = ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32))
UUID_PATTERN = "^" + "-?".join(f"[0-9a-fA-F]{{{stop - start}}}" for start, stop in _UUID_GROUPS) + "$"


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def value_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def widest_integer(kinds: Collection[pa.DataType]) -> pa.DataType | None:
    """The integer type that holds all of `kinds`, if there is one."""
    if not kinds or not all(map(pa.types.is_integer, kinds)):
        return None
    # NumPy answers with a float for uint64 beside a signed type.
    widest = np.result_type(*map(str, kinds))
    return None if widest.kind == "f" else pa.from_numpy_dtype(widest)


def compact(text: pa.LargeStringArray) -> pa.Array:
    """`text` as `string`, if its offsets fit."""
    return text.cast(pa.string()) if text.nbytes <= MAX_STRING_BYTES else text


def decoded(ids: pa.Array) -> pa.Array:
    return ids.dictionary_decode() if pa.types.is_dictionary(ids.type) else ids


def joined(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    if column.type == pa.string() and column.nbytes > MAX_STRING_BYTES:
        column = column.cast(pa.large_string())
    return pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])


def slices(columns: Iterable[pa.Array | pa.ChunkedArray]) -> Iterator[pa.Array]:
    """`columns` in short runs, none of them empty."""
    for column in columns:
        for chunk in getattr(column, "chunks", [column]):
            yield from (chunk.slice(at, SLICE) for at in range(0, len(chunk), SLICE))


def mask_of(flags: pa.BooleanArray) -> Mask:
    """Null is false."""
    flags = pc.and_kleene(flags, flags.is_valid()) if flags.null_count else flags
    bits = np.frombuffer(flags.buffers()[1] or b"", np.uint8)
    unpacked = np.unpackbits(bits, count=flags.offset + len(flags), bitorder="little")
    return unpacked[flags.offset :].view(np.bool_)


def kept(values: pa.Array, keep: Mask) -> pa.Array:
    return values if keep.all() else values.take(to_arrow(np.flatnonzero(keep)))


def text_array(words: Iterable[str]) -> pa.LargeStringArray:
    encoded = [word.encode(errors="backslashreplace") for word in words]
    return _from_bytes(np.cumsum([0, *map(len, encoded)]), b"".join(encoded))


def buffers_of(ids: pa.Array) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """Arrow's offsets, which need not start at 0, and the bytes from the first to the last, uncopied.

    Integers and UUIDs are their own bytes.
    """
    kind = getattr(ids.type, "storage_type", ids.type)
    first, stop = ids.offset, ids.offset + len(ids) + 1
    if is_text(kind):
        offsets = np.frombuffer(ids.buffers()[1], np.int32 if kind == pa.string() else np.int64)[first:stop]
    else:
        offsets = np.arange(first, stop) * kind.byte_width
    return offsets, np.frombuffer(ids.buffers()[-1] or b"", np.uint8)[offsets[0] : offsets[-1]]


def data_of(ids: pa.Array) -> NDArray[np.uint8]:
    return buffers_of(ids)[1]


def bytes_of(ids: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Offsets from 0, and the bytes that they cut into ids."""
    offsets, data = buffers_of(ids)
    return np.subtract(offsets, offsets[0], dtype=np.int64), data


def words_of(data: NDArray[np.uint8], byte_order: str) -> NDArray[np.uint64]:
    """Element `b` is the eight bytes of `data` from `b` on, with zeros past its end."""
    padded = np.concatenate((data, np.zeros(16, np.uint8)))
    return np.ndarray(len(data) + 8, byte_order + "u8", padded, strides=(1,))


def as_text(ids: pa.Array) -> pa.LargeStringArray:
    """Each id as it is written. UUIDs are in lower case, with hyphens."""
    ids = decoded(ids)
    if ids.type == pa.large_string():
        return ids
    if ids.type != pa.uuid():
        return ids.cast(pa.large_string())
    digits = np.frombuffer(data_of(ids).data.hex().encode(), np.uint8).reshape(-1, 32)
    written = np.full((len(ids), 36), ord("-"), np.uint8)
    for hyphens, (start, stop) in enumerate(_UUID_GROUPS):
        written[:, start + hyphens : stop + hyphens] = digits[:, start:stop]
    return _from_bytes(np.arange(len(ids) + 1) * 36, written.ravel())


def is_plain_integer(text: pa.LargeStringArray) -> Mask:
    """Digits alone, with no sign and no leading zero."""
    padded = mask_of(pc.starts_with(text, "0")) & (to_numpy(pc.binary_length(text)) > 1)
    return mask_of(pc.ascii_is_decimal(text)) & ~padded


def convert(ids: pa.Array, kind: pa.DataType) -> tuple[pa.Array, Mask]:
    """Those of `ids` that are the same id in the type `kind`, in that type, and which they are.

    `kind` is an integer type, the UUID type or `large_string`.
    """
    ids = decoded(ids)
    if ids.null_count:
        present = mask_of(ids.is_valid())
        converted, present[present] = convert(ids.drop_null(), kind)
        return converted, present
    if kind in (ids.type, pa.large_string()):
        return (ids if ids.type == kind else as_text(ids)), np.ones(len(ids), np.bool_)
    if kind == pa.uuid():
        return _as_uuids(as_text(ids))
    if pa.types.is_integer(ids.type):
        numbers, limits = to_numpy(ids), np.iinfo(str(kind))
        fits = (numbers >= limits.min) & (numbers <= limits.max)
        return kept(ids, fits).cast(kind), fits
    return _as_integers(as_text(ids), kind)


def _as_integers(text: pa.LargeStringArray, kind: pa.DataType) -> tuple[pa.Array, Mask]:
    with suppress(pa.ArrowInvalid):
        # Failing is slow, so the first id is tried alone.
        text[:1].cast(kind)
        if (numbers := text.cast(kind)).cast(pa.large_string()).equals(text):
            return numbers, np.ones(len(text), np.bool_)
    fits, limits = np.zeros(len(text), np.bool_), np.iinfo(str(kind))
    signed = mask_of(pc.starts_with(text, "-"))
    fits[~signed] = _plain_up_to(kept(text, ~signed), limits.max)
    if signed.any():
        digits = pc.utf8_slice_codeunits(kept(text, signed), 1)
        fits[signed] = _plain_up_to(digits, -limits.min) & ~mask_of(pc.starts_with(digits, "0"))
    return kept(text, fits).cast(kind), fits


def _plain_up_to(text: pa.LargeStringArray, largest: int) -> Mask:
    limit, lengths = text_array([str(largest)])[0], to_numpy(pc.binary_length(text))
    in_range = lengths < len(str(largest))
    if (as_long := lengths == len(str(largest))).any():
        in_range |= as_long & mask_of(pc.less_equal(text, limit))
    return in_range & is_plain_integer(text)


def _as_uuids(text: pa.LargeStringArray) -> tuple[pa.Array, Mask]:
    fits = mask_of(pc.match_substring_regex(text, UUID_PATTERN))
    packed = bytes.fromhex(data_of(kept(text, fits)).tobytes().translate(None, b"-").decode())
    storage = pa.Array.from_buffers(pa.binary(16), len(packed) // 16, [None, pa.py_buffer(packed)])
    return pa.ExtensionArray.from_storage(pa.uuid(), storage), fits


def _from_bytes(offsets: NDArray[np.int64], data: bytes | NDArray[np.uint8]) -> pa.LargeStringArray:
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))
