"""The rows above the data: titles and a header."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mutuals.errors import InputError
from mutuals.read.cells import NUMBER, Place, shown
from mutuals.read.names import PLACEHOLDERS, has_known_word, is_known, is_list_header, known_pairs, plain

MOST_TITLES = 10
_LABEL = re.compile(r"([^\W\d][\w .:()/#-]{0,63})?")
_KINDS = {
    "integer": re.compile(r"-?\d+$"),
    "decimal": re.compile(NUMBER),
    "date": re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?([T ].*)?$|\d\d?([-/.])\d\d?\2\d{4}( .*)?$"),
    "attributes": re.compile(r"\{(\}$|['\"]\w+['\"]:)"),
    "flag": re.compile(r"(?i)(true|false)$"),
    "uuid": re.compile(r"[0-9a-fA-F]{8}-?[0-9a-fA-F-]{16,}$"),
    "address": re.compile(r".+@.+\..+|https?://|did:"),
}


class Row(NamedTuple):
    cells: list[str]
    line: int
    file: str

    @property
    def place(self) -> str:
        return Place(self.file)(self.line - 1)


class Top(NamedTuple):
    """How many rows lie above the data, and the names in the last of them."""

    rows: int = 0
    header: list[str] | None = None
    # The header was told only by the ids below it.
    is_guess: bool = False


def kind_of(cells: Iterable[str]) -> str:
    """What all of the filled `cells` are: a key of `_KINDS`, else `word`, or `empty`."""
    if not (filled := set(cells) - {"", "\\N"}):
        return "empty"
    return next((kind for kind, form in _KINDS.items() if all(map(form.match, filled))), "word")


def column_of(rows: Sequence[Row], at: int) -> list[str]:
    return [row.cells[at] if at < len(row.cells) else "" for row in rows]


def header_names(cells: Sequence[str]) -> list[str]:
    """A header's names, also when it is written with another separator than the body."""
    if len(filled := list(filter(None, cells))) == 1 or any("," in cell for cell in filled):
        for separator in (r"\s*[,;|\t]\s*", r"\s+"):
            names = re.split(separator, " ".join(filled))
            if all(map(_LABEL.fullmatch, names)) and known_pairs(names):
                return names
    return list(cells)


def find_top(rows: Sequence[Row], has_header: bool | None, wanted: set[str]) -> Top:
    """`wanted` are the column names that the user's options mention."""
    if has_header is False or not rows:
        return Top()
    for at, row in enumerate(rows[: MOST_TITLES + 1]):
        names, below = header_names(row.cells), rows[at + 1 :]
        is_known_header = (known_pairs(names) or is_list_header(names)) and not _are_people(names, rows, row)
        if is_known_header or wanted.intersection(map(plain, names)):
            if all(_stands_apart(title, below) for title in rows[:at]):
                return Top(at + 1, names)
            break
    titles = 0
    while titles < min(MOST_TITLES, len(rows) - 1) and _is_title(rows[titles], rows[titles + 1 :]):
        titles += 1
    first, below = rows[titles], rows[titles + 1 :]
    if has_header or _is_frame_header(first.cells, below):
        return Top(titles + 1, first.cells)
    if below and _stands_apart(first, below):
        if _names_columns(first.cells, below):
            return Top(titles + 1, first.cells, is_guess=True)
        known = [is_known(cell) for cell in first.cells if cell]
        if len(known) > 1 and all(known):
            return Top(titles + 1, first.cells)
        ids = _ids_in([row for row in below if row.cells != first.cells])
        if PLACEHOLDERS.fullmatch(" ".join(map(plain, first.cells))) and not _has_alike(first.cells[0], ids):
            return Top(titles + 1, first.cells, is_guess=True)
        is_set_off = below[0].line > first.line + 1 and below[-1].line - below[0].line == len(below) - 1
        may_be_title = is_set_off and {len(row.cells) for row in below} == {2} != {len(first.cells)}
        if any(known) or may_be_title or _may_name_columns(first.cells, ids):
            raise InputError(
                f"{first.place}: {shown(first.cells)} may be a header, a title or people; "
                "say --header or --no-header"
            )
    return Top(titles)


def _has_alike(name: str, cells: Iterable[str]) -> bool:
    """Whether an id in `cells` differs from `name` only in its last letter or number."""
    alike = re.compile(rf"\b{re.escape(name[:-1])}(\d+|[a-zA-Z])\b")
    return any(alike.search(cell[:2000]) for cell in cells)


def _may_name_columns(names: Sequence[str], ids: set[str]) -> bool:
    """`u,v`, `hero1,hero2` or `user_login,friend_login`, above ids that are not made that way."""
    if len(names) != 2 or not all(names) or not all(map(_LABEL.fullmatch, names)):
        return False
    first, second = map(plain, names)
    if (first, second) == ("u", "v"):
        return True
    if first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("01", "12", "ab"):
        return not _has_alike(names[0], ids)
    return any(map(has_known_word, names)) and not any(map(has_known_word, ids))


def _ids_in(rows: Sequence[Row]) -> set[str]:
    return {cell for row in rows for cell in row.cells} - {""}


def _stands_apart(row: Row, below: Sequence[Row]) -> bool:
    """Whether no word of `row` recurs below, other than in a copy of it."""
    others = _ids_in([each for each in below if each.cells != row.cells])
    words = [cell for cell in row.cells if cell and kind_of([cell]) not in ("integer", "date")]
    return bool(words) and others.isdisjoint(words)


def _are_people(names: Sequence[str], rows: Sequence[Row], row: Row) -> bool:
    """`user1 user2` is a header, unless other people are called the same way or it is all there is."""
    if sum(map(is_known, names)) > 1 or is_list_header(names):
        return False
    if row != rows[0] and any(map(str.isdecimal, names)):
        return True
    pair = [names[at] for at in known_pairs(names)[0]]
    if pair[0][:-1] != pair[1][:-1]:
        return False
    others = [cell for each in rows if each.cells != row.cells for cell in each.cells]
    if pair[0][-1].isdecimal() and not others:
        return True
    return _has_alike(pair[0], [*others, *set(names) - set(pair)])


def _is_title(row: Row, below: Sequence[Row]) -> bool:
    filled, body = list(filter(None, row.cells)), below[min(len(below) // 2, MOST_TITLES) :]
    widths = {len(each.cells) for each in body}
    if not _stands_apart(row, below):
        return False
    if len(filled) == 1 and len(widths) == 1 and widths != {1}:
        words = re.split(r"[\s,;|]+", filled[0])
        is_prose = len(words) > 1 and " " in filled[0] and _stands_apart(row._replace(cells=words), below)
        return is_prose or (kind_of(column_of(body, 0)) == "integer" and bool(_LABEL.fullmatch(filled[0])))
    is_set_off = below[0].line > row.line + 1
    if kind_of(column_of(body, 0) + column_of(body, 1)) == "integer":
        # Words of another width than the numbers below them are no header either.
        is_words = kind_of(filled[:1]) == kind_of(filled[1:2]) == "word"
        return is_words and len(widths) == 1 and len(row.cells) not in widths
    return is_set_off and " " in filled[0] and not any(" " in cell for cell in _ids_in(body))


def _is_frame_header(names: Sequence[str], below: Sequence[Row]) -> bool:
    """pandas leaves its index column without a name, and calls unnamed columns 0, 1, ..."""
    has_index = names[0] == "" and kind_of(column_of(below, 0)) == "integer"
    labels = names[has_index:]
    is_numbered = len(labels) > 1 and list(labels) == [str(at) for at in range(len(labels))]
    if has_index:
        return is_numbered or all(map(_LABEL.fullmatch, labels))
    return (
        is_numbered and bool(below) and not any(cell.isdecimal() for row in below for cell in row.cells[:2])
    )


def _names_columns(names: Sequence[str], below: Sequence[Row]) -> bool:
    """Whether these are words above two columns of ids such as integers, or above a column of values."""
    if not all(_LABEL.fullmatch(name) and kind_of([name]) in ("word", "empty") for name in names):
        return False
    body = [row for row in below if row.cells != names]
    kinds = [kind_of(column_of(body, at)) for at, name in enumerate(names[:50]) if name]
    if len(kinds) == 2:
        items = [
            item
            for cell in column_of(body, len(names) - 1)
            for item in re.findall(r"[^\s,;|\[\]]+", cell[:200])
        ]
        return kinds[0] not in ("word", "empty") and kinds[0] == kind_of(items)
    return any(kind not in ("word", "empty") for kind in kinds) and all(len(row.cells) > 1 for row in body)
