"""The rules that choose how delimited text is read. docs/input.md has them as a table.

A sample settles the layout once for all parts. What a sample cannot show, whether the first column
repeats, is recorded as an expectation, and `check_owners` holds the whole input to it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from mutuals.errors import InputError
from mutuals.notices import counted
from mutuals.read.cells import shown
from mutuals.read.columns import Columns, choose_columns
from mutuals.read.conditions import shows_status
from mutuals.read.headers import Row, column_of, kind_of
from mutuals.read.list_cells import BRACKETED_WORD, LIST_SEPARATORS, find_list_cell
from mutuals.read.names import is_list_header, is_plural, known_pairs
from mutuals.read.options import ReadOptions
from mutuals.read.pieces import Piece, of_one_type
from mutuals.read.refusals import count_line, ids_are_elsewhere, refuse_other_shapes, refuse_torn_times
from mutuals.read.sample import Sample

# links: a link a row. lists: a person and their friends a row. pairs: two fields so far, which are both.
Shape = Literal["links", "lists", "pairs"]
_VALUES = ("decimal", "date", "attributes")
_WHOLE_OR_MISSING = re.compile(r"-?\d+(\.0+)?|\\N|(?i:nan?|null)|")
_SAY_WHICH = "say --layout links (the first two are the ids) or --layout lists, or choose with --columns A,B"


@dataclass(frozen=True)
class Layout:
    """All that is needed to parse any block of the input. It can be pickled."""

    delimiter: str
    marks: str
    columns: Columns
    shape: Shape
    # The last row above the data, as it is written, and how many title rows there are.
    header: tuple[str, ...] = ()
    titles: int = 0
    # The first part, and how many of its lines lie above the data.
    top_lines: tuple[str, int] = ("", 0)
    header_is_guess: bool = False
    # Rows of links may have any number of fields after the ids.
    is_ragged: bool = False
    # Every link also stands for its reverse.
    is_mirrored: bool = False
    first_column: Literal["unique", "repeating"] | None = None
    has_integer_ids: bool = False
    # Separators that the sample's ids do not hold, so that an id with one is a surprise.
    strays: str = ""
    has_bracketed_ids: bool = False
    # A first row that may count the people and the links.
    count_line: Row | None = None


def settle_layout(sample: Sample, options: ReadOptions, keys: Sequence[str] = ()) -> Layout:
    """The layout of the input that `sample` begins. `keys` are those of its key=value folders."""
    rows, header = sample.body, sample.top.header or []
    width = len(header) or max((len(row.cells) for row in rows), default=2)
    filled = [at for at in range(min(width, 100)) if any(column_of(rows, at)) or any(header[at : at + 1])]
    if len(filled) < 2 and not (header or options.layout == "lists"):
        raise InputError(
            f"{rows[0].place}: {shown(rows[0].cells[-1])} is one field, and a link needs two ids; "
            "put a tab or comma between them, or name one ASCII character with --delimiter"
        )
    if len(filled) > 2:
        filled = [at for at in filled if str(at + 1) not in (options.weight, options.time)]
    is_chosen = bool(options.layout or options.columns or sample.symmetry)
    if rows and not (is_chosen or options.weight or known_pairs(header)):
        refuse_other_shapes(rows, sample.name)
    shape, first_column = _shape(sample, filled, options, is_chosen)

    names, fallback = _names_and_fallback(header, width, filled, shape, options)
    shown_in = [at for at in filled if shape != "lists" and shows_status(column_of(rows, at))]
    columns = choose_columns(names, options, sample.name, keys, fallback, shown_in)
    if columns.time is not None and sample.delimiter == " ":
        refuse_torn_times(rows, columns.time)

    linked = [row for row in rows if len(row.cells) > 1]
    owners, friends = column_of(linked, columns.source), column_of(linked, columns.target)
    if shape != "lists" and not sample.symmetry:
        cell = find_list_cell(owners, friends, columns.names[columns.target], options, sample.name)
        if cell and len(filled) > 2 and not (header or options.columns):
            raise InputError(
                f"{sample.name} has lists in cells and further columns; choose with --columns A,B"
            )
        if cell:
            columns, shape, first_column = replace(columns, list_cell=cell), "links", None
    has_words = _has_words(owners) and not columns.list_cell and _has_words(friends)
    held = "".join(owners) + " " * (not columns.list_cell and " " in "".join(friends))
    ids = set(owners if columns.list_cell else owners + friends)
    has_brackets = any(owner.startswith(("[", "{")) for owner in set(owners))
    return Layout(
        sample.delimiter,
        sample.marks,
        replace(columns, has_words=has_words),
        shape,
        header=tuple(sample.above[-1].cells) if header and sample.above else (),
        titles=max(len(sample.above) - bool(header), 0),
        top_lines=(sample.name, sample.above[-1].line if sample.above else 0),
        header_is_guess=sample.top.is_guess,
        is_ragged=options.layout == "links" or (not header and first_column is None and width > 2),
        is_mirrored=sample.symmetry not in (None, "general") and options.links != "friends",
        first_column=None if first_column == "repeating" and len(set(owners)) < len(owners) else first_column,
        has_bracketed_ids=has_brackets or any(map(BRACKETED_WORD.fullmatch, ids)),
        count_line=count_line(rows) if options.header is None and not (header or sample.symmetry) else None,
        has_integer_ids=kind_of(ids) == "integer",
        strays="" if options.layout else "".join(each for each in LIST_SEPARATORS if each not in held),
    )


def _shape(
    sample: Sample, filled: Sequence[int], options: ReadOptions, is_chosen: bool
) -> tuple[Shape, Literal["unique", "repeating"] | None]:
    """What a row is, and what the first column must then turn out to be."""
    rows, header = sample.body, sample.top.header
    widths = {len(row.cells) for row in rows}
    overflows = max(widths, default=0) > (len(header) if header else min(filled, default=0) + 2)
    is_wide = is_list_header(header or [])
    if options.layout == "lists":
        return ("lists" if is_wide or (overflows and not options.columns) else "links"), None
    if header and not is_chosen and (is_wide or (overflows and len(header) == 2 and is_plural(header[1]))):
        return "lists", None
    has_values = bool(options.weight or options.time)
    if header or is_chosen or (has_values and len(filled) < 3):
        return "links", None
    if len(filled) == 2:
        return ("pairs", "unique") if list(filled) == [0, 1] else ("links", None)
    kinds = [kind_of(column_of(rows, at)) for at in filled[:3]]
    if kinds[2] in _VALUES and not {kinds[0], kinds[1]} & set(_VALUES):
        return "links", None
    if len(widths) > 1 and not has_values and _is_list_like(rows, filled):
        return "lists", "unique"
    if ids_are_elsewhere(rows, filled):
        raise InputError(
            f"{rows[0].place}: {shown(rows[0].cells)} does not show which are the two ids; {_SAY_WHICH}"
        )
    return "links", "repeating"


def _names_and_fallback(
    header: list[str], width: int, filled: list[int], shape: Shape, options: ReadOptions
) -> tuple[list[str], tuple[int, int] | None]:
    """The columns' names, and the two that hold the ids if neither a flag nor the names tell."""
    if shape == "lists":
        return [""] * (filled[0] + 2), (filled[0], filled[0] + 1)
    names = header or [""] * max(width, 2)
    named = [at for at in filled if names[at] and not names[at].startswith("Unnamed: ")]
    if len(named) == 2:
        return names, (named[0], named[1])
    takes_first = len(filled) == 2 or not any(names) or (options.layout == "links" and not known_pairs(names))
    return names, (filled[0], filled[1]) if takes_first and len(filled) > 1 else None


def _is_list_like(rows: Sequence[Row], filled: Sequence[int]) -> bool:
    """Rows of links differ in width too, where a last column of another kind may be empty."""
    owners = column_of(rows, filled[0])
    if any(len(row.cells) < 2 for row in rows):
        return True
    ids, further = (
        {kind_of([cell]) for row in rows for cell in row.cells[part]} for part in (slice(2), slice(2, 4))
    )
    is_unique = len(set(owners)) == len(owners) and ids != {"integer"}
    return is_unique or not ids.isdisjoint(further - {"empty"})


def _has_words(ids: Sequence[str]) -> bool:
    """Whether some id is no whole number, so that no program took the column for floats."""
    return not all(map(_WHOLE_OR_MISSING.fullmatch, set(ids)))


def check_owners(layout: Layout, pieces: Sequence[Piece], name: str) -> None:
    """Hold the first column of the whole input, and its number of rows, to what the layout expects."""
    rows, announced = sum(piece.rows for piece in pieces), sum(piece.announced for piece in pieces)
    if announced and announced != rows:
        raise InputError(
            f"{name} has {counted(rows, 'row')}, but its Matrix Market size line announces {announced:,}; "
            "copy the file again, or correct that line"
        )
    if (top := layout.count_line) and rows - 1 in (int(top.cells[-1]), 2 * int(top.cells[-1])):
        raise InputError(
            f"{top.place}: {shown(top.cells)} seems to count the people and links below it; "
            "put # before it, or say --no-header if these are people"
        )
    odd_row = next((piece.odd_row for piece in pieces if piece.odd_row), None)
    if layout.first_column == "repeating" and _repeated(pieces) is None:
        raise InputError(
            f"{name} has three or more fields a row and no first id twice, like friend lists; {_SAY_WHICH}"
        )
    if layout.first_column == "unique" and odd_row and (owner := _repeated(pieces)) is not None:
        raise InputError(
            f"{odd_row}, unlike a link, but {shown(owner)} begins several rows, unlike a friend list; "
            f"correct the row, or {_SAY_WHICH}"
        )


def _repeated(pieces: Sequence[Piece]) -> str | None:
    # Links repeat early, and then the rest need not be hashed.
    for some in (pieces[:1], pieces[:16], pieces):
        owners = of_one_type([piece.owners for piece in some])
        # The distinct ids become one array, and `string` ends at 2 GB.
        owners = owners.cast(pa.large_string()) if owners.type == pa.string() else owners
        if len(owners.unique()) < len(owners):
            counts = owners.value_counts().sort("descending", by="counts")
            return str(counts.field("values")[0].as_py())
    return None
