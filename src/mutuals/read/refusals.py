"""Text that would pass for links or friend lists, and is neither."""

import re
from collections.abc import Sequence

from mutuals.errors import InputError
from mutuals.read.cells import shown
from mutuals.read.headers import Row, column_of, kind_of

_EXPORT = "export its links as two columns"
_ARROW = re.compile(r" (<?-+>|=>|→)( |$)")
_FORMATS = {
    r"<(\?xml|graphml|gexf|!doctype|html)": f"XML or HTML; {_EXPORT}",
    r"(strict )?(di)?graph\b[^\n,;]*\s*[\[{]|Creator \"": f"GML or DOT; {_EXPORT}",
    r"\*(vertices|network)\b": f"a Pajek network; {_EXPORT}",
    r"\[\s*[\[{]|[\[{] *\n": "one JSON document; write one object a line (JSON Lines)",
    r"[\[(][^\n\])]*,[^\n]*[\])],?\n": "bracketed rows; remove the brackets, or write one JSON object a line",
    r"\{'\w+': ?": "printed Python dicts; write them with json.dumps, one a line",
    r"(c\b.*\n)*p [a-z]+ \d+ \d+\s": f"a DIMACS graph; {_EXPORT}",
    r"(.*\n){0,3}[-+|=: \t]*(---|===)[-+|=: \t]*\n": "a table drawn with lines; remove them, or export CSV",
    r"(.*\n)*(//|--) ": "text with // or -- comments; begin comments with #",
    r"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
}


def refuse_other_formats(text: str, name: str) -> None:
    for form, kind in _FORMATS.items():
        if re.match(form, text[:2000].lstrip(), re.IGNORECASE):
            raise InputError(f"{name} looks like {kind}")


def refuse_other_shapes(rows: Sequence[Row], name: str) -> None:
    cells = [row.cells for row in rows]
    unlabelled = [row[1:] for row in cells]
    if _is_matrix(cells, False) or _is_matrix(unlabelled, True) or _is_matrix(unlabelled[1:], True):
        raise InputError(
            f"{name} looks like an adjacency matrix; {_EXPORT}, or say --layout links or --layout lists"
        )
    if any(_ARROW.search(" ".join(row[:2])) for row in cells[:10]):
        raise InputError(f"{name} has ids joined by arrows; remove them, or say --columns 1,3 for links")
    if _is_metis(rows):
        raise InputError(f"{name} looks like a METIS graph, where the line number is the user; {_EXPORT}")


def refuse_torn_times(rows: Sequence[Row], at: int) -> None:
    """Between fields that spaces separate, the clock would be lost."""
    for row, clock in zip(rows, column_of(rows, at + 1), strict=True):
        if re.match(r"\d\d?:\d\d", clock):
            raise InputError(
                f"{row.place}: a space cuts {shown(clock)} off its date; "
                "put the time in quotes, or write it as 2024-01-31T09:30:00"
            )


def count_line(rows: Sequence[Row]) -> Row | None:
    """The first row, if it may be `n m` or `n n m` above links of people numbered up to n."""
    if len(rows) < 4 or not _are_counts(rows[0].cells):
        return None
    *people, links = map(int, rows[0].cells)
    if len(people) > 2 or len(set(people)) != 1 or not 3 <= links <= people[0] ** 2:
        return None
    numbers = [cell for row in rows[1:] for cell in row.cells[:2] if cell.isdecimal()]
    return rows[0] if all(float(cell) <= people[0] for cell in numbers) else None


def ids_are_elsewhere(rows: Sequence[Row], columns: Sequence[int]) -> bool:
    """Whether the first two of three columns are unlikely to be the people, as in `ann,follows,bob`."""
    first, second, third = (set(column_of(rows, at)) for at in columns[:3])
    kinds = [kind_of(cells) for cells in (first, second, third)]
    if kinds[0] == kinds[1] == "integer" or not first.isdisjoint(second):
        return False
    if kinds[0] != kinds[1]:
        return True
    return kinds[2] == kinds[0] and (len(third) >= len(second) or not third.isdisjoint(first | second))


def _are_counts(cells: Sequence[str]) -> bool:
    return all(cell.isdecimal() and len(cell) < 19 for cell in cells)


def _is_matrix(rows: Sequence[list[str]], had_labels: bool) -> bool:
    if len(rows) < 2 or (width := len(rows[0])) < 3 - had_labels or any(len(row) != width for row in rows):
        return False
    values = {cell for row in rows for cell in row}
    if "" in values or "\\N" in values or kind_of(values) not in ("integer", "decimal"):
        return False
    is_square = len(rows) == width or 20 <= len(rows) < width
    if {float(value) for value in values} <= {0, 1}:
        return is_square or not had_labels
    return is_square and width > 2 and not any(float(row[at]) for at, row in enumerate(rows))


def _is_metis(rows: Sequence[Row]) -> bool:
    """Counts on the first line, and below them lists that agree when each is owned by its line."""
    top, *body = rows
    if not body or not 2 <= len(top.cells) <= 4 or not _are_counts(top.cells):
        return False
    people = int(top.cells[0])
    if body[-1].line - top.line > people or not all(_are_counts(row.cells) for row in body):
        return False
    lists = {row.line - top.line: set(map(int, row.cells)) for row in body}
    if max(max(lists), *map(max, lists.values())) > people:
        return False
    named = [(owner, friend) for owner in lists for friend in lists[owner] if friend in lists]
    agree = all(owner != friend and owner in lists[friend] for owner, friend in named)
    is_whole = sum(map(len, lists.values())) == 2 * int(top.cells[1])
    return bool(named) and agree and (is_whole or len(named) > 20)
