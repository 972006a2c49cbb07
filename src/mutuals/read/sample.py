"""The first rows of the input, from which its layout is settled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mutuals.errors import InputError
from mutuals.read.cells import shown
from mutuals.read.delimiters import choose_delimiter
from mutuals.read.fields import COMMENT_MARKS, split_fields, without_comments
from mutuals.read.headers import MOST_TITLES, Row, Top, find_top, header_names, kind_of
from mutuals.read.lines import TextBlock
from mutuals.read.names import is_known_header, known_pairs, plain
from mutuals.read.options import ReadOptions
from mutuals.read.refusals import refuse_other_formats

SAMPLE_BYTES = 32 << 10
_BANNER = re.compile(rb"%+MatrixMarket(.*)\n(?:\s*%.*\n)*\s*(.*)\n", re.IGNORECASE)


@dataclass(frozen=True)
class Sample:
    name: str
    delimiter: str
    # The characters that begin a comment even when no space follows them.
    marks: str
    top: Top
    # The rows above the data, as they are written.
    above: list[Row]
    body: list[Row]
    # A Matrix Market file's symmetry, such as `general`.
    symmetry: str | None


def take_sample(blocks: Sequence[TextBlock], options: ReadOptions) -> Sample:
    """Split the first blocks of the input, which may come from several parts."""
    heads = [block.head(SAMPLE_BYTES) for block in blocks]
    _, symmetry = after_banner(heads[0])
    heads = [after_banner(head)[0] for head in heads]
    text, with_marks = (
        b"".join(without_comments(head, marks)[0].data for head in heads).decode()
        for marks in (COMMENT_MARKS, "")
    )
    if options.layout is None:
        refuse_other_formats(text, heads[0].name)
    delimiter = options.delimiter or (
        " " if symmetry else choose_delimiter(text if text.strip() else with_marks)
    )
    marks = _comment_marks(text, with_marks, delimiter)
    rows = _rows_of_parts(heads, delimiter, marks)
    wanted = _names_in(options) - set(map(plain, heads[0].partition))
    top = Top() if symmetry else find_top(rows, options.header, wanted)
    if not top.header and not symmetry and rows:
        top = _commented_top(heads[0], rows, delimiter, options) or top
    if not top.header and options.header is None:
        _refuse_late_header(rows)
    above, body = rows[: top.rows], rows[top.rows :]
    if top.header and above:
        body = [row for row in body if row.cells != above[-1].cells]
    return Sample(heads[0].name, delimiter, marks, top, above, body, symmetry)


def rows_of(block: TextBlock, delimiter: str, marks: str, most: int | None = None) -> list[Row]:
    fields = split_fields(without_comments(block, marks)[0], delimiter)
    fields = fields.only(np.arange(len(fields))[:most])
    assert fields.place.offsets is not None
    lines = (block.first_line + fields.place.offsets).tolist()
    return [Row(cells, line, block.name) for cells, line in zip(fields.rows(), lines, strict=True)]


def after_banner(block: TextBlock) -> tuple[TextBlock, str | None]:
    """`block` without a `sep=` line or the top of a Matrix Market file, and that matrix's symmetry."""
    if block.first_line == 1 and re.match(rb'"?sep=."?\n', block.data):
        return block.after(1), None
    if block.first_line > 1 or not (banner := _BANNER.match(block.data)):
        return block, None
    kind, sizes = banner[1].decode().lower().split(), banner[2].split()
    if "coordinate" not in kind or len(sizes) != 3 or sizes[0] != sizes[1] or not sizes[2].isdigit():
        raise InputError(
            f"{block.name} is a Matrix Market file, but no square one in coordinate form with a size line; "
            "export its links as two columns"
        )
    return block.after(banner[0].count(b"\n")), kind[-1]


def announced_rows(block: TextBlock) -> int:
    """The number of entries on the size line of a Matrix Market file that `block` begins."""
    banner = _BANNER.match(block.data) if block.first_line == 1 else None
    return int(banner[2].split()[2]) if banner else 0


def _comment_marks(text: str, with_marks: str, delimiter: str) -> str:
    """A mark begins no comment where it begins ids: in a row of data, or one id in two places."""
    marked = re.compile(rf"{re.escape(delimiter)} ?([{COMMENT_MARKS}]\w+)")
    ids = {each for each in marked.findall(with_marks) if f"\n{each}{delimiter}" in f"\n{with_marks}"}
    ids.update(marked.findall(text))
    return "".join(sorted(set(COMMENT_MARKS) - {each[0] for each in ids}))


def _rows_of_parts(heads: Sequence[TextBlock], delimiter: str, marks: str) -> list[Row]:
    """All their rows, without the titles and header that later parts share with the first."""
    rows, *others = (rows_of(head, delimiter, marks) for head in heads)
    opening = [row.cells for row in rows[: MOST_TITLES + 1]]
    for part in others:
        shared = [at for at, row in enumerate(part[: MOST_TITLES + 1]) if row.cells in opening]
        rows += part[shared[-1] + 1 if shared else 0 :]
    return rows


def _names_in(options: ReadOptions) -> set[str]:
    """The columns that the options call by name."""
    tested = (each.column for each in options.where or () if each.operator)
    names = [*(options.columns or ()), options.weight, options.time, *tested]
    return {plain(name) for name in names if name and not name.isdecimal()} - {""}


def _refuse_late_header(rows: Sequence[Row]) -> None:
    for row in rows:
        if not "".join(row.cells).isdecimal() and is_known_header(row.cells[:10]):
            raise InputError(
                f"{row.place}: {shown(row.cells)} looks like a header below other rows; "
                "move it to the top, or say --no-header if these are people"
            )


def _commented_top(head: TextBlock, rows: Sequence[Row], delimiter: str, options: ReadOptions) -> Top | None:
    """A header in the comment right above the data, as in `# from to`."""
    if not head.first_line < rows[0].line or rows[0].file != head.name:
        return None
    line = head.after(rows[0].line - head.first_line - 1).data.partition(b"\n")[0].strip()
    bare = line.lstrip(COMMENT_MARKS.encode())
    if bare == line or not (
        found := rows_of(replace(head, data=bare.replace(b'"', b"") + b"\n"), delimiter, "")
    ):
        return None
    names = header_names(found[0].cells)
    if len(names) != len(rows[0].cells):
        return None
    if known_pairs(names) and options.header is not False:
        return Top(0, names)
    ids = {cell for row in rows for cell in row.cells}
    if not bare[:1].isspace() and names[-1] in ids and kind_of(ids) != "integer":
        raise doubtful_comment(head.place(rows[0].line - head.first_line - 1), line)
    return None


def doubtful_comment(place: str, line: bytes) -> InputError:
    return InputError(
        f"{place}: {shown(line.decode().strip())} may be a comment or a person; "
        "put a space after the mark, or put the id in quotes"
    )
