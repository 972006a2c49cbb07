"""A run of results, as engines hand them to writers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mutuals.arrays import to_arrow
from mutuals.graph.people import People
from mutuals.kernels.rows import Indices


@dataclass(frozen=True)
class Block:
    """All the rows of some users: `users[i]` has rows `offsets[i]` to `offsets[i + 1]`, perhaps none.

    People stay indices until they are written, so that no id is copied more than once.
    """

    people: People
    # Ranked rows are suggestions, the others pairs.
    ranked: bool
    users: Indices
    offsets: NDArray[np.int64]
    candidates: Indices
    mutual: Indices | None = None
    score: NDArray[np.float64] | None = None
    # Row `r` is explained by `via[via_offsets[r] : via_offsets[r + 1]]`.
    via_offsets: NDArray[np.int64] | None = None
    via: Indices | None = None

    def to_batch(self) -> pa.RecordBatch:
        ids, lengths = self.people.ids, self.offsets[1:] - self.offsets[:-1]
        user, candidate = ids.take(to_arrow(self.users.repeat(lengths))), ids.take(to_arrow(self.candidates))
        if self.ranked:
            rank = np.arange(1, len(self.candidates) + 1)
            rank -= self.offsets[:-1].repeat(lengths)
            columns = {"user_id": user, "candidate_id": candidate, "rank": to_arrow(rank)}
        else:
            columns = {"user_a": user, "user_b": candidate}
        if self.mutual is not None:
            columns["mutual"] = to_arrow(self.mutual.astype(np.int64))
        if self.score is not None:
            columns["score"] = to_arrow(self.score)
        if self.via is not None and self.via_offsets is not None:
            offsets = to_arrow(self.via_offsets.astype(np.int32))
            columns["via"] = pa.ListArray.from_arrays(offsets, ids.take(to_arrow(self.via)))
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
