"""A state holds ids as text. Over an export of typed UUIDs, one person may have several spellings in it."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mutuals.arrays import to_arrow
from mutuals.graph.ids import as_text, convert, joined
from mutuals.graph.people import People


class UuidsAndOthers(People):
    """Typed UUIDs that became text when other ids joined them. They still match in any spelling."""

    def find(self, ids: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
        return super().find(respelled(joined(ids)))


def has_uuids(people: People) -> bool:
    return isinstance(people, UuidsAndOthers) or people.key_type == pa.uuid()


def respelled(ids: pa.Array) -> pa.LargeStringArray:
    """`ids` as text, with each UUID as a graph spells it."""
    uuids, fits = convert(ids, pa.uuid())
    places = np.where(fits, len(ids) + fits.cumsum() - 1, np.arange(len(ids)))
    return pa.concat_arrays([as_text(ids), as_text(uuids)]).take(to_arrow(places))
