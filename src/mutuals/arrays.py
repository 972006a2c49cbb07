"""Offsets from lengths, and NumPy to Arrow and back without a copy.

Arrow's own converters import pandas where it is installed.
"""

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_arrow_type = cache(pa.from_numpy_dtype)


def to_arrow(numbers: NDArray[Any]) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(_arrow_type(numbers.dtype), len(numbers), [None, buffer])


def to_numpy(numbers: pa.Array) -> NDArray[Any]:
    """A read-only view of integers or floats that hold no nulls."""
    return np.from_dlpack(numbers)


def running_total(counts: NDArray[np.integer]) -> NDArray[np.int64]:
    """The total before each count, and then the total of all."""
    totals = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=totals[1:])
    return totals
