"""The best k of one user, where the score is the count and indices are in id order.

A row is one 64-bit key: the count, then the inverted index. The keys ascend, and one pass of minima
and maxima puts a newcomer in its place, with no branch to mispredict and no sort at the end.
The functions are those of `best_scores`, but `Found.score` is not filled.
"""

from typing import Any

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from mutuals.kernels.jit import helper
from mutuals.kernels.plan import Found
from mutuals.kernels.rows import Indices
from mutuals.kernels.scratch import Scratch

Kept = tuple[Found, NDArray[np.uint64], Any]

# An insertion passes over all k keys. Beyond this a heap is faster.
LARGEST_K = 256
LOW_HALF = np.uint64(0xFFFFFFFF)


@helper
def _key(person: Any, count: Any) -> Any:
    return (uint64(count) << uint64(32)) | (uint64(person) ^ LOW_HALF)


@helper
def begin(found: Found, place: Indices, scratch: Scratch, base: Any) -> Kept:
    return found, scratch.keys, base


@helper
def would_enter(kept: Kept, room: int, person: Any, count: Any) -> Any:
    return _key(person, count) > kept[1][0]


@helper
def last_count(kept: Kept) -> Any:
    """The count of the k-th row, or 0 while there is room."""
    return np.int64(kept[1][0] >> uint64(32))


@helper
def enter(kept: Kept, k: int, room: int, row: tuple[Any, Any, Any]) -> int:
    keys, key, top = kept[1], _key(row[0], row[1]), uint64(k - 1)
    for at in range(top):
        keys[at] = max(keys[at], min(keys[at + uint64(1)], key))
    keys[top] = max(keys[top], key)
    return max(room - 1, 0)


@helper
def finish(kept: Kept, k: int, room: int) -> Any:
    found, keys, row = kept
    for at in range(k - 1, room - 1, -1):
        key, keys[uint64(at)] = keys[uint64(at)], 0
        found.candidates[row], found.mutual[row] = ~key & LOW_HALF, key >> uint64(32)
        row += uint64(1)
    return row
