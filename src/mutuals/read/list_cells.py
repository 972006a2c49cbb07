"""Whether the second id column holds one friend a cell or a whole list."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mutuals.errors import InputError
from mutuals.read.cells import shown
from mutuals.read.names import is_plural
from mutuals.read.options import ReadOptions

LIST_SEPARATORS = "\x02,;|，、\t "
_OPENERS = ("[", "{", "(")
# Among bare ids this is an id too, as `[deleted]` is.
BRACKETED_WORD = re.compile(r"\[[^\W\d]\w*\]")


class ListCell(NamedTuple):
    separator: str
    bracketed: bool = False


def find_list_cell(
    owners: Sequence[str], friends: Sequence[str], title: str, options: ReadOptions, name: str
) -> ListCell | None:
    """Judge by a sample of both columns. `title` is the name of the second, if it has one."""
    if options.layout == "links":
        return None
    in_owners, in_friends = "".join(owners), "".join(friends)
    # A character that owners hold too is part of the ids, unless it stands between people.
    separators = (
        each
        for each in LIST_SEPARATORS
        if each in in_friends and (each not in in_owners or (each != " " and _recur(each, friends, owners)))
    )
    separator = next(separators, None)
    are_plain = separator is None and "," not in in_friends
    if options.columns is None and are_plain and "," in in_owners and _recur(",", owners, friends):
        raise InputError(
            f"{name} seems to have its friend lists first; give their owners first with --columns A,B"
        )
    filled = [cell for cell in dict.fromkeys(friends) if cell not in ("", "\\N")]
    opened = [cell.startswith(_OPENERS) for cell in filled]
    has_list = any(cell[0] + cell[-1] == "[]" and not BRACKETED_WORD.fullmatch(cell) for cell in filled)
    is_bracketed = any(opened) and (all(opened) or has_list)
    if is_bracketed and not any(owner.startswith(_OPENERS) for owner in owners):
        return ListCell("," if "," in in_friends else separator or ",", bracketed=True)
    is_declared = options.layout == "lists" or is_plural(title)
    if separator is None:
        shared = "," in in_owners and "," in in_friends
        return ListCell("\x02" if shared else ",") if is_declared else None

    several = [cell for cell in filled if separator in cell]
    items = {item.strip() for cell in several for item in cell[:10_000].split(separator)} - {""}
    if options.layout is None and ":" not in in_owners and all(re.search(r":\d+$", item) for item in items):
        raise InputError(
            f"{name}: {shown(several[0])} looks like ranked suggestions with their counts, not friends; "
            "if these are ids, say --layout lists"
        )
    is_unique, recurs = len(set(owners)) == len(owners), not items.isdisjoint(owners)
    is_grouped = all(re.fullmatch(r"[1-9]\d{0,2}([, ]\d{3})+", cell) for cell in several)
    if is_grouped and not is_declared and (title or not is_unique or any(item[0] == "0" for item in items)):
        raise InputError(
            f"{name}: {shown(several[0])} may be one number or a list; "
            "export ids without thousands separators, or say --layout lists"
        )
    if separator == "\x02" or all(item.isdecimal() for item in items) or (is_declared and separator != " "):
        return ListCell(separator)
    if separator == " ":
        if (is_declared and recurs) or options.layout == "lists":
            return ListCell(separator)
        if not is_declared and (title or not (is_unique or recurs)):
            return None
    is_tight = separator != " " and not any(separator + " " in cell for cell in several)
    if not (is_tight or is_unique or recurs):
        return None
    if is_unique and (recurs or (is_tight and not title)):
        return ListCell(separator)
    raise InputError(
        f"{name}: {shown(several[0])} may be one id or a list; say --layout links or --layout lists"
    )


def _recur(separator: str, cells: Sequence[str], ids: Sequence[str]) -> bool:
    """Whether most of the `cells` that hold `separator` are none of `ids`, but have a part that is."""
    known, several = set(ids), [cell for cell in cells if separator in cell]
    split = [
        cell
        for cell in several
        if cell not in known and not known.isdisjoint(map(str.strip, cell.split(separator)))
    ]
    return len(split) * 2 > len(several)
