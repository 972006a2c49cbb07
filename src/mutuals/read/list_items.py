"""The friends in a column of lists, typed or spelled out."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuals.arrays import to_numpy
from mutuals.graph.ids import is_text, kept, mask_of
from mutuals.read.cells import Place, Positions, holds, is_missing, matches, trimmed, written
from mutuals.read.list_cells import ListCell


def list_items(lists: pa.Array, form: ListCell | None, place: Place) -> tuple[pa.Array, Positions]:
    """Every friend in `lists`, and the row of each. A gap in a list is nobody."""
    items, rows = _split(written(lists), form, place) if form else _flatten(lists)
    present = mask_of(items.is_valid())
    if is_text(items.type):
        present &= ~is_missing(written(items) if items.null_count else items)
    return (items, rows) if present.all() else (kept(items, present), rows[present])


def _flatten(lists: pa.Array) -> tuple[pa.Array, Positions]:
    # `list_parent_indices` would also count the items that a null list may hide.
    sizes = to_numpy(pc.list_value_length(lists).drop_null())
    return pc.list_flatten(lists), np.repeat(np.flatnonzero(mask_of(lists.is_valid())), sizes)


def _split(cells: pa.Array, form: ListCell, place: Place) -> tuple[pa.Array, Positions]:
    """The items of cells such as `2,3` or `["2", "3"]`, some perhaps empty, and the row of each."""
    if form.bracketed:
        unclosed = matches(cells, r"^[\[{(]") & ~matches(cells, r"[\]})]$")
        place.refuse(unclosed, cells, "opens a list and does not close it; put the whole list in quotes")
        cells = pc.utf8_trim(cells, "[]{}()")
    lists = pc.split_pattern(cells, form.separator)
    items, rows = trimmed(lists.flatten()), to_numpy(pc.list_parent_indices(lists))
    if form.bracketed and holds(items, "\"'"):
        torn = matches(items, "^[\"']") & ~matches(items, "^(\".*\"|'.*')$") | matches(items, r"\\")
        place.only(rows).refuse(torn, items, "is part of a quoted id in a list; use JSON Lines for such ids")
        items = trimmed(pc.replace_substring_regex(items, "^[\"'](.*)[\"']$", r"\1"))
    return items, rows
