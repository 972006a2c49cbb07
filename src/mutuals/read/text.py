"""One block of delimited text to links, under a settled layout. What does not fit it is reported."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mutuals.errors import InputError
from mutuals.graph.ids import decoded, is_text, value_type
from mutuals.notices import counted
from mutuals.read.cells import Place, equals, holds, matches, occurs, shown
from mutuals.read.columns import take_links
from mutuals.read.delimiters import DELIMITER_NAMES
from mutuals.read.fields import (
    INLINE_COMMENT,
    Fields,
    split_fields,
    split_integer_pairs,
    split_regular,
    without_comments,
)
from mutuals.read.headers import MOST_TITLES, header_names
from mutuals.read.layout import Layout
from mutuals.read.lines import TextBlock
from mutuals.read.names import is_known_header, known_pairs, plain
from mutuals.read.pieces import Piece, of_one_type
from mutuals.read.sample import after_banner, announced_rows, doubtful_comment, rows_of


def parse_block(block: TextBlock, layout: Layout) -> Piece:
    block.check_text()
    columns = layout.columns
    bare, comments = without_comments(after_banner(block)[0], layout.marks)
    if block.first_line == 1:
        bare = _below_top(bare, layout)
    if comments and not layout.has_integer_ids:
        _check_comments(block, layout)
    # Parts that were joined by `cat` repeat their header.
    has_header = bool(layout.header) and occurs(max(layout.header, key=len), bare.data)
    may_lack_friends = layout.shape == "lists" or (layout.shape == "pairs" and b"\\" in bare.data)
    odd_row = None
    if not (has_header or may_lack_friends) and (regular := _split_tidy(bare, layout)):
        piece = take_links(regular.__getitem__, columns, bare.place, block.partition, from_text=True)
    else:
        fields = split_fields(bare, layout.delimiter)
        fields = _without_headers(fields, layout) if has_header else fields
        odd_row = _check_widths(fields, layout)

        def column(at: int) -> pa.Array:
            return fields.tails(at) if layout.shape != "links" and at == columns.target else fields.column(at)

        piece = take_links(column, columns, fields.place, block.partition, from_text=True)
    _check_ids(piece, layout)
    if layout.is_mirrored:
        piece = _mirrored(piece)
    rows = len(piece.owners) + piece.filtered
    piece = replace(piece, rows=rows, announced=announced_rows(block), comments=comments, odd_row=odd_row)
    return piece.to_keep()


def describe(layout: Layout, pieces: list[Piece]) -> str:
    is_lists = layout.shape == "lists" or layout.columns.list_cell or any(piece.odd_row for piece in pieces)
    separated = DELIMITER_NAMES.get(layout.delimiter, repr(layout.delimiter))
    notes = [f"{'friend lists' if is_lists else 'links'} separated by {separated}"]
    if layout.shape == "links" and (layout.columns.width > 2 or any(layout.columns.names[:2])):
        notes.append(str(layout.columns))
    return ", ".join(notes) + f"; {counted(layout.titles, 'title line')} skipped" * bool(layout.titles)


def _split_tidy(block: TextBlock, layout: Layout) -> list[pa.Array] | None:
    columns = layout.columns
    is_only_ids = len(columns.names) == columns.width == 2 and not (columns.filters or columns.list_cell)
    integers = is_only_ids and layout.has_integer_ids and split_integer_pairs(block, layout.delimiter)
    return integers or split_regular(block, layout.delimiter, columns.width)


def _below_top(block: TextBlock, layout: Layout) -> TextBlock:
    """The start of a part, without its titles and header."""
    if block.name == layout.top_lines[0]:
        return block.after(max(layout.top_lines[1] - block.first_line + 1, 0))
    rows = rows_of(block.head(0, 2 * MOST_TITLES), layout.delimiter, layout.marks, MOST_TITLES + 1)
    for row in rows[: layout.titles + 1]:
        if tuple(row.cells) == layout.header:
            return block.after(row.line - block.first_line + 1)
    names = header_names(rows[0].cells) if rows else []
    is_header = known_pairs(names) if layout.header else is_known_header(names)
    if names and (is_header or sorted(names) == sorted(layout.header)):
        if list(map(plain, names)) == list(map(plain, layout.columns.names[: len(names)])):
            return block.after(rows[0].line - block.first_line + 1)
        raise InputError(
            f"{rows[0].place}: the header {shown(names)} is not that of {layout.top_lines[0]}; "
            "give every part the same columns"
        )
    return block


def _check_comments(block: TextBlock, layout: Layout) -> None:
    """Below the first row, `#ann,bob` may as well be a link of `#ann`."""
    top = re.match(rb"(?:\s*[#%].*\n)*", block.data) if block.first_line == 1 else None
    comments = re.compile(rb"^ *[#%]\w.*", re.MULTILINE).finditer(block.data, top.end() if top else 0)
    for comment in comments:
        fields = comment[0].split(None if layout.delimiter == " " else layout.delimiter.encode())
        fits = len(fields) == layout.columns.width or (layout.shape == "lists" and layout.delimiter != " ")
        is_skipped = chr(comment[0].lstrip()[0]) in layout.marks
        if fits and len(fields) > 1 and is_skipped and not known_pairs([field.decode() for field in fields]):
            raise doubtful_comment(block.at(comment.start()), comment[0])


def _without_headers(fields: Fields, layout: Layout) -> Fields:
    same = [equals(fields.column(at), name) for at, name in enumerate(layout.header)]
    return fields.only(np.flatnonzero(~np.logical_and.reduce(same)))


def _check_widths(fields: Fields, layout: Layout) -> str | None:
    """Refuse a row whose fields may have shifted. Describe the first row that only a list explains."""
    columns = layout.columns
    if layout.strays and (layout.shape != "links" or columns.list_cell):
        alone = fields.only(np.flatnonzero(fields.counts == 1))
        problem = "is not split like the other lines; correct it, or say --layout lists if it is one id"
        alone.place.refuse(matches(alone.column(0), f"[{layout.strays}]"), alone.column(0), problem)
    if layout.shape != "links":
        odd = fields.widths != columns.target + 1
    else:
        odd = (fields.widths > columns.width) & (not layout.is_ragged)
        if max(columns.source, columns.target) > 1:
            odd |= fields.counts < len(layout.header)
    if not odd.any():
        return None
    found = fields.describe(int(odd.argmax()))
    if layout.shape == "links":
        raise InputError(
            f"{found}, where {columns.width} are expected; put quotes around a field that holds the "
            "delimiter, or say --layout links to ignore further fields or --layout lists for friend lists"
        )
    return found


def _check_ids(piece: Piece, layout: Layout) -> None:
    """What the sample suggested about the ids must hold for all of them."""
    place = piece.place
    assert place is not None
    for ids in (piece.source, piece.target):
        if layout.has_integer_ids and not pa.types.is_integer(ids.type):
            _check_among_integers(decoded(ids), layout, place)
        elif layout.header_is_guess and is_text(value_type(ids.type)):
            problem = "stands in the first row too, which may then be people; say --header or --no-header"
            for at in (layout.columns.source, layout.columns.target):
                place.refuse(equals(decoded(ids), layout.columns.names[at]), ids, problem)
    last = f"{piece.source[-1]} {piece.target[-1]}" if len(piece.source) else ""
    if layout.strays and re.fullmatch(r"(?i)(grand )?total:? \d+", last):
        raise InputError(
            f"{place(len(piece.source) - 1)}: {shown(last)} may be a sum below the rows; "
            "drop it, or say --layout links or --layout lists if these are people"
        )
    if layout.strays and is_text(piece.target.type) and holds(piece.target, "#"):
        problem = "may hold a comment; give that a line of its own, or say --layout links or --layout lists"
        place.refuse(matches(piece.target, INLINE_COMMENT), piece.target, problem)
    strays = layout.strays.replace(" ", "")
    if strays and is_text(piece.target.type) and holds(piece.target, strays + "[{"):
        signs = rf"[{strays}]\S" + r"|^[\[{]" * (not layout.has_bracketed_ids)
        problem = "may be one id or a list; say --layout links or --layout lists"
        place.refuse(matches(piece.target, signs), piece.target, problem)


def _check_among_integers(ids: pa.Array, layout: Layout, place: Place) -> None:
    if layout.header_is_guess:
        problem = f"is no integer, so {shown(list(layout.header))} may be people; say --header or --no-header"
        place.refuse(~matches(ids, r"^-?\d+$"), ids, problem)
    if layout.strays:
        problem = "is unlike the integer ids above it; correct it, or say --layout links or --layout lists"
        unlike = rf"[{layout.strays}]|^\d+[.:]\d+$|^\d{{4}}-\d\d-\d\d|(?i:^(user_?id|source|src|from)$)"
        place.refuse(matches(ids, unlike), ids, problem)


def _mirrored(piece: Piece) -> Piece:
    def both(first: pa.Array | None, second: pa.Array | None) -> pa.Array | None:
        return first if not first else of_one_type([first, second]).combine_chunks()

    return replace(
        piece,
        source=both(piece.source, piece.target),
        target=both(piece.target, piece.source),
        weight=both(piece.weight, piece.weight),
        time=both(piece.time, piece.time),
    )
