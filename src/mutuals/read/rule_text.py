"""A rule's text file. Its shape is fixed, so the graph's people can settle the delimiter and the header."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mutuals.arrays import to_arrow, to_numpy
from mutuals.errors import InputError
from mutuals.graph.ids import kept, text_array
from mutuals.parallel import ordered_map
from mutuals.read.cells import ROUNDED, SCIENTIFIC, Place, constant, equals, holds, lengths, matches
from mutuals.read.delimiters import CANDIDATES
from mutuals.read.fields import INLINE_COMMENT, split_fields, split_regular, without_comments
from mutuals.read.headers import MOST_TITLES, Row, column_of, header_names, kind_of
from mutuals.read.lines import TextBlock
from mutuals.read.list_cells import LIST_SEPARATORS
from mutuals.read.refusals import refuse_other_formats
from mutuals.read.rule_columns import Rule, choose_id_columns, is_column_name
from mutuals.read.sample import SAMPLE_BYTES, after_banner, rows_of

MAX_COLUMNS = 256
_SAMPLE_ROWS = 100
# As pandas writes the integers of a column with gaps. Up to 15 digits, no float has rounded them.
_WHOLE_FLOAT = r"^(-?\d{1,15})\.0+$"
_ROUNDED_FLOAT = r"^-?\d{16,}\.0+$|" + SCIENTIFIC


class _Part(NamedTuple):
    columns: list[pa.Array]
    place: Place


def text_ids(blocks: Sequence[TextBlock], rule: Rule) -> Iterator[list[pa.Array]]:
    """The id columns of each block of one file."""
    bare = (without_comments(after_banner(block)[0], "")[0] for block in blocks)
    if not (blocks := [block for block in bare if block.data and not block.data.isspace()]):
        return
    head = blocks[0].head(SAMPLE_BYTES // 4)
    refuse_other_formats(head.data.decode(), head.name)
    delimiter, rows = _split_sample(head, rule)
    top, header = _find_header(rows, rule)
    if top:
        blocks = [blocks[0].after(rows[top - 1].line - blocks[0].first_line + 1), *blocks[1:]]
    # With spaces between fields, a third may be the rest of a group's name.
    most = len(header) or (2 if rule.is_groups and delimiter == " " else MAX_COLUMNS)
    usual = min(max([len(header), *(len(row.cells) for row in rows[top:])]), most)
    parts = list(ordered_map(lambda block: _split(block, delimiter, usual, most, rule), blocks, None))
    if not (parts := [part for part in parts if part.columns]):
        return
    width = max(len(header), *(len(part.columns) for part in parts))
    for part in parts:
        blank = constant("", len(part.columns[0])).cast(pa.string())
        part.columns.extend([blank] * (width - len(part.columns)))
    columns = [pa.chunked_array([part.columns[at] for part in parts]) for at in range(width)]
    chosen = choose_id_columns(header or [""] * width, columns, rule, blocks[0].name)
    for part in parts:
        ids = [part.columns[at] for at in chosen]
        for column in ids:
            _refuse_missing(column, part.place, rule)
        for column in ids[: 2 - rule.is_groups]:
            _refuse_near_misses(column, part.place, rule)
        yield ids


def _split_sample(head: TextBlock, rule: Rule) -> tuple[str, list[Row]]:
    """The delimiter under which most rows name a person, else one that splits most rows, and those rows."""
    trials: list[tuple[tuple[int, bool], str, list[Row]]] = []
    for delimiter in CANDIDATES:
        # The first also stands for no delimiter, in a file that lacks it.
        if delimiter == CANDIDATES[0] or delimiter.encode() in head.data:
            with suppress(InputError):
                rows = rows_of(head, delimiter, "", _SAMPLE_ROWS)
                if delimiter == " " and rule.width == 1 and _are_names(rows):
                    continue
                splits = 2 * sum(len(row.cells) > 1 for row in rows) >= len(rows)
                trials.append(((sum(_name_people(rows, rule)), splits), delimiter, rows))
    # Quotes that break every trial are reported when the whole file is split.
    return max(trials, key=lambda trial: trial[0])[1:] if trials else (",", [])


def _are_names(rows: Sequence[Row]) -> bool:
    """`Ann Lee` is one id, even if only `Ann` is in the graph. `7 spam` and `ann 2024-01-31` are not."""
    body = rows[len(rows) // 2 :]
    return all(kind_of(column_of(body, at)) in ("word", "empty") for at in (0, 1))


def _name_people(rows: Sequence[Row], rule: Rule) -> list[bool]:
    """Whether each row names a person in the graph."""
    cells = text_array(chain.from_iterable(row.cells for row in rows))
    found = rule.is_person(_respelled(cells, rule))
    ends = accumulate(len(row.cells) for row in rows)
    return [bool(found[end - len(row.cells) : end].any()) for row, end in zip(rows, ends, strict=True)]


def _find_header(rows: Sequence[Row], rule: Rule) -> tuple[int, list[str]]:
    """How many rows lie above the data, and the header among them.

    A row that could be strangers' ids stays data, so that the notice of unknown ids counts it.
    """
    top, below = 0, rows[len(rows) // 2 :]
    for at, has_person in enumerate(_name_people(rows[: MOST_TITLES + 1], rule)):
        cells = rows[at].cells
        if has_person or any(kind_of([cell]) not in ("word", "empty") for cell in cells):
            break
        if any(cells[-1] in row.cells and row.cells != cells for row in rows[at + 1 :]):
            break
        names = header_names(cells)
        if len(names) >= rule.width and any(map(is_column_name, names[: rule.width] if at else names)):
            return at + 1, names
        kinds = [kind_of(column_of(below, column)) for column in range(len(cells))][: 2 - rule.is_groups]
        if len(cells) < rule.width and " " in cells[0]:
            # Two people with the wrong delimiter between them are no title.
            if rule.is_person(text_array(cells[0].split()[: 2 - rule.is_groups])).all():
                break
            top = at + 1
        elif cells[0] == "" or all(kind not in ("word", "empty") for kind in kinds):
            following = chain.from_iterable(row.cells for row in rows[at + 1 : at + 3])
            if not any(map(is_column_name, following)):
                return at + 1, cells if len(cells) >= max(len(row.cells) for row in below) else []
    return top, []


def _split(block: TextBlock, delimiter: str, usual: int, most: int, rule: Rule) -> _Part:
    if usual >= rule.width and (columns := split_regular(block, delimiter, usual)):
        place = block.place
    else:
        fields = split_fields(block, delimiter)
        if (odd := (fields.widths < rule.width) | (fields.widths > most)).any():
            row = int(odd.argmax())
            is_short = fields.widths[row] < rule.width
            remedy = (
                "complete it or drop it" if is_short else "put quotes around a field that holds the delimiter"
            )
            raise InputError(f"{fields.describe(row)}, but {rule.needs}; {remedy}")
        columns, place = [fields.column(at) for at in range(fields.widths.max(initial=0))], fields.place
    return _Part([_respelled(column, rule) for column in columns], place)


def _respelled(cells: pa.Array, rule: Rule) -> pa.Array:
    """`7.0` as `7`, unless somebody is called `7.0`."""
    if not holds(cells, ".") or not (floats := matches(cells, _WHOLE_FLOAT)).any():
        return cells
    floats &= ~rule.is_person(cells)
    return pc.if_else(
        to_arrow(floats.view("u1")).cast(pa.bool_()),
        pc.replace_substring_regex(cells, _WHOLE_FLOAT, r"\1"),
        cells,
    )


def _refuse_missing(ids: pa.Array, place: Place, rule: Rule) -> None:
    place.refuse(lengths(ids) == 0, ids, f"is no id; {rule.needs}")
    if holds(ids, "\\"):
        place.refuse(equals(ids, "\\N"), ids, f"is a missing value; {rule.needs}")


def _refuse_near_misses(ids: pa.Array, place: Place, rule: Rule) -> None:
    """Cells that name nobody, but were surely meant to."""
    if holds(ids, ".+") and (rounded := matches(ids, _ROUNDED_FLOAT)).any():
        place.refuse(rounded & ~rule.is_person(ids), ids, ROUNDED)
    if holds(ids, "#"):
        commented = matches(ids, INLINE_COMMENT) & ~rule.is_person(ids)
        place.refuse(commented, ids, "seems to end in a comment; give that a line of its own")
    if holds(ids, LIST_SEPARATORS) and (unknown := ~rule.is_person(ids)).any():
        items = pc.split_pattern_regex(kept(ids, unknown), rf"[][{LIST_SEPARATORS}]+")
        cells = to_numpy(pc.list_parent_indices(items))[rule.is_person(items.flatten())]
        unknown[unknown] = np.bincount(cells, minlength=len(items)) > 1
        place.refuse(unknown, ids, f"is a list of people, but {rule.needs}")
