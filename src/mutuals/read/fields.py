"""A block of lines as rows of trimmed fields."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from mutuals.arrays import running_total, to_arrow, to_numpy
from mutuals.errors import InputError
from mutuals.notices import counted
from mutuals.read.cells import SHEET_ERROR, Place, Positions, holds, lengths, shown, trimmed
from mutuals.read.lines import TextBlock
from mutuals.read.quotes import quoted_spans, quotes_only_wrap

COMMENT_MARKS = "#%"
INLINE_COMMENT = r"(^|\s)#(\s|$)"


@dataclass(frozen=True)
class Fields:
    """Rows of any width. Row `r` is `cells[starts[r] : starts[r] + counts[r]]`; none is blank."""

    # The last one is empty and belongs to no row.
    cells: pa.Array
    starts: Positions
    counts: Positions
    # Each row's count without the empty fields at its end.
    widths: Positions
    place: Place

    def __len__(self) -> int:
        return len(self.starts)

    def column(self, at: int) -> pa.Array:
        """Empty for the rows that are too short."""
        return self.cells.take(to_arrow(np.where(at < self.widths, self.starts + at, len(self.cells) - 1)))

    def tails(self, at: int) -> pa.Array:
        """Each row's fields from `at` on, as a list."""
        sizes = np.maximum(self.widths - at, 0)
        offsets = running_total(sizes)
        picked = np.arange(offsets[-1]) + np.repeat(self.starts + at - offsets[:-1], sizes)
        return pa.LargeListArray.from_arrays(to_arrow(offsets), self.cells.take(to_arrow(picked)))

    def rows(self, most_fields: int = 1000) -> list[list[str]]:
        """The start of each row, with each field cut to a length that no id reaches."""
        short = replace(self, widths=np.minimum(self.widths, most_fields)).tails(0)
        cells = pc.utf8_slice_codeunits(short.values, 0, 5000).to_pylist()
        return [cells[start:stop] for start, stop in pairwise(to_numpy(short.offsets).tolist())]

    def describe(self, row: int) -> str:
        (cells,) = self.only(np.array([row])).rows(20)
        return f"{self.place(row)}: {shown(cells)} has {counted(self.widths[row], 'field')}"

    def only(self, rows: Positions) -> "Fields":
        return Fields(
            self.cells, self.starts[rows], self.counts[rows], self.widths[rows], self.place.only(rows)
        )


def without_comments(block: TextBlock, marks: str = COMMENT_MARKS) -> tuple[TextBlock, int]:
    """Blank out the lines that begin with one of `marks`, or with any comment mark and a space."""
    if not any(mark.encode() in block.data for mark in COMMENT_MARKS):
        return block, 0
    glued = f"|(?!{SHEET_ERROR})[{marks}]" if marks else ""
    comment = re.compile(rf"\n *(?:[{COMMENT_MARKS}]+(?=\s){glued}).*".encode())
    lines, count = b"\n" + block.data, 0
    opens, closes = quoted_spans(np.frombuffer(lines, np.uint8))

    def blank(found: re.Match[bytes]) -> bytes:
        nonlocal count
        if opens.searchsorted(found.start()) > closes.searchsorted(found.start()):
            return found[0]
        count += 1
        return b"\n"

    return replace(block, data=comment.sub(blank, lines)[1:]), count


def split_regular(block: TextBlock, delimiter: str, width: int) -> list[pa.Array] | None:
    """The columns of a tidy block, by Arrow's CSV reader: a row a line, `width` fields a row. Else None."""
    data, is_quoted = block.data, b'"' in block.data
    if not data or (delimiter == " " and (b"\t" in data or b"#" in data)):
        return None
    if is_quoted and not quotes_only_wrap(np.frombuffer(data, np.uint8), delimiter):
        return None
    if not (columns := [trimmed(column) for column in _read_csv(data, delimiter, width, pa.string())]):
        return None
    if is_quoted and (len(columns[0]) != data.count(b"\n") or any(holds(column, '"') for column in columns)):
        return None
    needed = columns if delimiter == " " else columns[:2]
    return columns if all(lengths(column).all() for column in needed) else None


def split_integer_pairs(block: TextBlock, delimiter: str) -> list[pa.Array] | None:
    """The columns of a block of nothing but pairs of plain integers, never made text. Else None."""
    data = block.data
    # Arrow would read hexadecimal. The others only spare a parse that is bound to be turned down.
    if any(sign.encode() in data for sign in 'xX" '.replace(delimiter, "")):
        return None
    columns = _read_csv(data, delimiter, 2, pa.uint64())
    spelled = 0
    for at, numbers in enumerate(map(to_numpy, columns)):
        if (largest := int(numbers.max(initial=0))) < 1 << 32:
            columns[at] = columns[at].cast(pa.uint32(), safe=False)
        further_digits = (np.count_nonzero(numbers >= 10**power) for power in range(1, len(str(largest))))
        spelled += 2 * len(numbers) + int(sum(further_digits))
    # A sign, a leading zero or a space would make the block longer than its digits and separators.
    return columns if columns and spelled == len(data) else None


def _read_csv(data: bytes, delimiter: str, width: int, kind: pa.DataType) -> list[pa.Array]:
    """No columns unless each line has `width` fields of type `kind`."""
    names = [str(at) for at in range(width)]
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, kind), check_utf8=False, null_values=[]),
        )
    except pa.ArrowInvalid:
        return []
    return [column.chunk(0) for column in table.combine_chunks().columns]


def split_fields(block: TextBlock, delimiter: str) -> Fields:
    """Split lines of any width. The delimiter " " stands for any run of spaces and tabs.

    Separators are overwritten with spaces, so the block itself is the data of an Arrow array to be trimmed.
    """
    data = block.data
    if delimiter == " " and b"#" in data:
        data = re.sub(rb'[ \t]#(?:[ \t][^"\n]*)?(?=\n)', b"", data)
    text = np.frombuffer(bytearray(data + b"\n"), np.uint8)
    separators = b"\n \t" if delimiter == " " else b"\n" + delimiter.encode()
    ends = np.flatnonzero(np.logical_or.reduce([text == byte for byte in separators]))
    line_feeds, is_quoted = ends[text[ends] == ord("\n")], b'"' in data
    if is_quoted:
        ends = _outside_quotes(ends, text, separators, replace(block, data=data))
    row_ends = np.flatnonzero(text[ends] == ord("\n")) + 1
    offsets = np.concatenate(([0], ends + 1)).astype(np.int32)
    starts = np.concatenate(([0], row_ends[:-1]))
    lines = (
        line_feeds.searchsorted(offsets[starts]) if len(line_feeds) > len(starts) else np.arange(len(starts))
    )
    text[ends] = ord(" ")
    cells = pc.utf8_trim_whitespace(
        pa.StringArray.from_buffers(len(ends), *map(pa.py_buffer, (offsets, text)))
    )
    if is_quoted:
        cells = _unquoted(cells)

    filled = lengths(cells) > 0
    if delimiter == " " and not filled[:-1].all():
        kept = np.flatnonzero(filled)
        cells = cells.take(to_arrow(np.append(kept, len(cells) - 1)))
        starts = kept.searchsorted(starts)
        counts = widths = kept.searchsorted(row_ends) - starts
    else:
        counts = row_ends - starts
        widths = np.maximum.reduceat(np.arange(1, len(cells) + 1) * filled, starts) - starts
    return Fields(cells, starts, counts, widths, block.place.only(lines)).only(np.flatnonzero(widths > 0))


def _outside_quotes(
    ends: Positions, text: NDArray[np.uint8], separators: bytes, block: TextBlock
) -> Positions:
    opens, closes = quoted_spans(text, separators)
    first, last = ends.searchsorted(opens), ends.searchsorted(closes)
    follows = text[np.minimum(closes + 1, len(text) - 1)]
    # A stray quote would otherwise swallow every row up to the next one.
    broken = (closes == len(text)) | ((last > first) & ~np.isin(follows, list(separators + b" ")))
    if broken.any():
        raise InputError(
            f"{block.at(int(opens[broken.argmax()]))}: a quote opens a field and none closes it; "
            'put the field in quotes and double the quotes within it, as in "5"" disk"'
        )
    steps = np.bincount(first, minlength=len(ends)) - np.bincount(last, minlength=len(ends))
    return np.compress(np.cumsum(steps) == 0, ends)


def _unquoted(cells: pa.Array) -> pa.Array:
    quoted = pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"'))
    inner = pc.binary_slice(cells.view(pa.binary()), 1, -1)
    if b'""' in inner.buffers()[2].to_pybytes():
        inner = pc.replace_substring(inner, '""', '"')
    return trimmed(pc.if_else(quoted, inner, cells.view(pa.binary())).view(pa.string()))
