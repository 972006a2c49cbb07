"""Ids as each text format spells them. Every function takes all of a graph's ids at once."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mutuals.arrays import running_total, to_arrow, to_numpy
from mutuals.graph.ids import Mask, bytes_of, mask_of, text_array
from mutuals.write.controls import CONTROLS, SHOWN

# The backslash goes first, or it would be doubled in the other escapes.
_JSON = {"\\": "\\\\", '"': '\\"'} | {control: f"\\u{ord(control):04x}" for control in CONTROLS}
_FORMULA_START = r"^[-+=@＝＋－＠]"
# Signed numbers and handles start as formulas do, but compute nothing.
_NO_FORMULA = r"^(?:[-+]?|[-+]\d+(?:\.\d+)?|@[-.@\pL\pM\pN_]*)$"


def _matching(ids: pa.Array, pattern: str) -> Mask:
    return mask_of(pc.match_substring_regex(ids, pattern))


def _utf8_of(ids: pa.Array) -> bytes:
    return bytes_of(ids)[1].tobytes()


def holding(ids: pa.Array, characters: str) -> Mask | None:
    """Which ids hold any of the ASCII `characters`, or None if none does."""
    held = _utf8_of(ids)
    found = [character for character in characters if character.encode() in held]
    return _matching(ids, f"[{''.join(found)}]") if found else None


def _replaced(ids: pa.Array, replacements: Mapping[str, str]) -> pa.Array:
    held = _utf8_of(ids)
    for old, new in replacements.items():
        # Looking for one byte is many times faster than for several, and rules most characters out.
        if old.encode()[:1] in held and old.encode() in held:
            ids = pc.replace_substring(ids, old, new)
    return ids


def _wrapped(ids: pa.Array, chosen: Mask | None, before: str, after: str) -> pa.Array:
    if chosen is None:
        return ids
    where = to_arrow(chosen.view(np.uint8))
    return _joined(text_array(["", before]).take(where), ids, text_array(["", after]).take(where))


def _joined(*columns: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*columns, text_array([""])[0])


def _between(ids: pa.Array, before: str, after: str) -> pa.Array:
    return _joined(text_array([before])[0], ids, text_array([after])[0])


def for_terminal(ids: pa.Array) -> pa.Array:
    return _replaced(ids, SHOWN)


def json_strings(ids: pa.Array) -> pa.Array:
    return _between(_replaced(ids, _JSON), '"', '"')


def json_arrays(offsets: pa.Array, ids: pa.Array) -> pa.Array:
    """Each run of `ids` between two `offsets`, as a JSON array of strings."""
    lists = pa.ListArray.from_arrays(offsets, json_strings(ids))
    return _between(pc.binary_join(lists, text_array([","])[0]), "[", "]")


def inside_csv_quotes(ids: pa.Array) -> pa.Array:
    return _replaced(ids, {'"': '""'})


def quoted_if_holding(ids: pa.Array, characters: str) -> pa.Array:
    """In CSV's way: between quotes, with the id's own quotes doubled."""
    return _wrapped(inside_csv_quotes(ids), holding(ids, characters + '"'), '"', '"')


def formulas(ids: pa.Array) -> Mask | None:
    """Which ids a spreadsheet would run, or None if it would run none."""
    found = _matching(ids, _FORMULA_START)
    if found.any():
        found = found & ~_matching(ids, _NO_FORMULA)
    return found if found.any() else None


def with_apostrophe(ids: pa.Array, chosen: Mask | None) -> pa.Array:
    return _wrapped(ids, chosen, "'", "")


def cell_widths(ids: pa.Array) -> NDArray[np.int64]:
    """How many terminal cells each id takes."""
    lengths, text = to_numpy(pc.utf8_length(ids)), _utf8_of(ids).decode()
    if text.isascii():
        return lengths
    from rich.cells import cell_len

    distinct = set(text)
    cells = np.zeros(ord(max(distinct)) + 1, np.uint8)
    cells[list(map(ord, distinct))] = list(map(cell_len, distinct))
    each = cells[np.frombuffer(text.encode("utf-32-le"), "<u4")]
    return np.add.reduceat(each, running_total(lengths)[:-1], dtype=np.int64)


def padded(ids: pa.Array, spaces: NDArray[np.int64]) -> pa.Array:
    return _joined(ids, pc.binary_repeat(text_array([" "])[0], to_arrow(np.maximum(spaces, 0))))
