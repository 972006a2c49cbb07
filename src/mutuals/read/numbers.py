"""Columns of any type as numbers and as weights."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mutuals.arrays import to_arrow, to_numpy
from mutuals.graph.ids import decoded, kept
from mutuals.read.cells import NUMBER, Place, holds, lengths, matches, written

# Sums of squares of such weights, and the products of those, stay far below the largest float.
MAX_WEIGHT = 1e50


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
        numbers[present] = to_numpy(kept(text, present).cast(pa.float64()))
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
