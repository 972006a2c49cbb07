"""A link's weight: its strength, faded by its age."""

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_numpy
from mutuals.errors import UsageError
from mutuals.graph.buckets import Weights
from mutuals.graph.ids import SLICE
from mutuals.graph.links import Links

# Taylor's series of 2 ** x, whose terms are (x ln 2) ** n / n!. For |x| <= 0.5 the rest is below 1e-17.
_SERIES = np.cumprod([1, *(0.6931471805599453 / n for n in range(1, 14))])
_HALVINGS_TO_ZERO = 1100
# The square of a smaller weight comes close to the smallest float64.
_FAINTEST = 2.0**-500
FAINT_LINKS = (
    "jaccard and cosine cannot be computed, since some links are over 500 half-lives old or weigh below "
    "1e-150; choose a longer --half-life or another --score, or drop such links with --where"
)


def link_weights(
    raw: Links, half_life: float | None, as_of: float | None
) -> tuple[Weights | None, float | None]:
    """Each link's weight times its decay, and the moment that ages run from."""
    weights = None if raw.weight is None else floats(raw.weight)
    if half_life is None:
        return weights, None
    if raw.time is None:
        raise UsageError("--half-life needs each link's time; name its column with --time")
    times = floats(raw.time)
    as_of = float(times.max()) if as_of is None else as_of
    decayed = decay(times, half_life, as_of)
    return decayed if weights is None else decayed * weights, as_of


def has_faint_links(raw: Links, weights: Weights | None) -> bool:
    """Whether a link that should weigh something is too light to be squared."""
    if weights is None or weights.min() >= _FAINTEST:
        return False
    return raw.weight is None or bool(floats(raw.weight)[weights < _FAINTEST].any())


def decay(times: Weights, half_life: float, as_of: float) -> Weights:
    """The share of its weight that a link keeps. One made after `as_of` keeps all of it, and no more.

    >>> decay(np.array([0.0, 10.0, 20.0, 30.0]), half_life=10, as_of=20).tolist()
    [0.25, 0.5, 1.0, 1.0]
    """
    shares = np.minimum(times - as_of, 0)
    for start in range(0, len(shares), SLICE):
        ages = shares[start : start + SLICE]
        ages[:] = _power_of_two(np.maximum(ages, -_HALVINGS_TO_ZERO * half_life) / half_life)
    return shares


def _power_of_two(exponents: Weights) -> Weights:
    """Adding and multiplying give the same bits on every processor, which `np.exp2` does not."""
    whole = np.rint(exponents)
    return np.ldexp(np.polyval(_SERIES[::-1], exponents - whole), whole.astype(np.int32))


def floats(column: pa.ChunkedArray) -> Weights:
    return np.concatenate([to_numpy(chunk) for chunk in column.chunks if len(chunk)])
