"""Id order: plain integers first and by value, then all other ids by code point; or all by code point."""

from typing import Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mutuals.arrays import to_numpy
from mutuals.graph.ids import as_text, bytes_of, is_plain_integer, words_of

IdOrder = Literal["natural", "text"]


def id_positions(ids: pa.Array, order: IdOrder) -> NDArray[np.intp]:
    """The positions that put distinct `ids` in id order."""
    if order == "natural" and pa.types.is_integer(ids.type):
        numbers = to_numpy(ids)
        if numbers.min(initial=0) >= 0:
            return np.arange(len(ids)) if (numbers[1:] > numbers[:-1]).all() else numbers.argsort()
    # UTF-8 sorts as its code points do, and a UUID's bytes as its text does.
    ids = ids if ids.type == pa.uuid() else as_text(ids)
    offsets, data = bytes_of(ids)
    groups = np.zeros(len(ids), np.int64)
    if order == "natural" and ids.type != pa.uuid() and (plain := is_plain_integer(ids)).any():
        lengths = np.diff(offsets)
        groups = np.where(plain, lengths, lengths.max() + 1)
    return _sort_bytes(offsets, words_of(data, ">"), groups.astype(np.uint64))


def _sort_bytes(
    offsets: NDArray[np.int64], words: NDArray[np.uint64], groups: NDArray[np.uint64]
) -> NDArray[np.intp]:
    """Sort by group, then bytes. Each round packs the group and the next bytes of the ids still tied into
    one integer, which NumPy sorts several times as fast as any sort that compares strings.
    """
    positions, depth = np.arange(len(groups)), 0
    tied = positions.copy()
    while len(tied):
        members = positions[tied]
        start, end = offsets[members], offsets[members + 1]
        left = end - start - depth
        if left.max() <= 0:
            # These differ only in their number of trailing zero bytes.
            positions[tied] = members[np.lexsort((left, groups))]
            break
        width = (64 - max(int(groups.max()).bit_length(), 1)) // 8
        ahead = words[np.minimum(start + depth, end)] >> (64 - 8 * width)
        past_end = (8 * (width - left.clip(0, width))).view(np.uint64)
        keys = (groups << 8 * width) | (ahead >> past_end << past_end)
        order = keys.argsort()
        positions[tied], keys = members[order], keys[order]
        opens = np.concatenate(([True], keys[1:] != keys[:-1], [True]))
        has_twin = ~(opens[:-1] & opens[1:])
        tied, groups, depth = tied[has_twin], opens[:-1][has_twin].cumsum(dtype=np.uint64), depth + width
    return positions


def order_key(text: str, order: IdOrder) -> tuple[int, int, str]:
    """The same order, for placing one id among others."""
    is_plain = order == "natural" and text.isascii() and text.isdigit() and (text == "0" or text[0] != "0")
    return (0, len(text), text) if is_plain else (1, 0, text)
