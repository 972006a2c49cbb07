"""What separates the fields. It is taken from the body, since a header may be written with another."""

import re
from collections.abc import Sequence

from mutuals.read.names import known_pairs

DELIMITER_NAMES = {
    "\x01": "Hive's \\x01",
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "pipes",
    " ": "spaces",
    ":": "colons",
}
# The least likely to be part of an id comes first.
CANDIDATES = "\x01\t;,| "
_TOKEN = re.compile(f"[^{CANDIDATES}]+")
_SEPARATOR = re.compile(f"[:{CANDIDATES}]")
_QUOTED = re.compile(rf'(?<![^\n:{CANDIDATES}])"(?:[^"]|"")*+"')
_OWNER_AND_COLON = re.compile(r"([^:'{\x01\t;,|]+?) *:(?!//)([^:\x01]*)")


def choose_delimiter(text: str) -> str:
    """The delimiter of a sample without comments. A file of one column gets the tab."""
    lines = [line[:2000].strip(" ") for line in _QUOTED.sub("q", text).split("\n")]
    lines = [line for line in lines if _SEPARATOR.search(line) and _TOKEN.search(line)]
    header = next((at + 1 for at, line in enumerate(lines[:10]) if _is_header(line)), 0)
    body = lines[max(min(len(lines) // 4, 10), header) :] or lines
    characters = "".join(body)
    if ":" in characters and _is_colon_list(body):
        return ":"
    present = [each for each in CANDIDATES if each in characters]
    if not present:
        return "\t"
    best = next((each for each in present if 2 * sum(each in line for line in body) >= len(body)), present[0])
    # A rare tab still separates names with spaces: the other lines are people without friends.
    best = present[0] if best == " " and present[0] in "\x01\t" else best
    for other in present:
        if other != best and _splits_first(other, best, body):
            best = other
    return best


def _is_header(line: str) -> bool:
    return bool(known_pairs(_TOKEN.findall(line)) or known_pairs(re.split(r"[\t;,|]", line)))


def _is_colon_list(body: Sequence[str]) -> bool:
    """Whether every line is `owner:friends`, as opposed to ids or times that hold a colon."""
    rows = [found.groups() for line in body if (found := _OWNER_AND_COLON.fullmatch(line))]
    if not rows or len(rows) < sum(":" in line or " " not in line for line in body):
        return False
    owners, tails = {owner for owner, _ in rows}, [tail.strip() for _, tail in rows]
    if not owners.isdisjoint(
        item.strip() for tail in tails for item in (*_TOKEN.findall(tail), *tail.split(","))
    ):
        return True
    is_split = any(len(_TOKEN.findall(tail)) > 1 for tail in tails)
    are_names = " " not in "".join(owners) or "," in "".join(tails) or "" in tails
    return len(rows) == len(body) and are_names and (len(owners) == len(rows) or not is_split)


def _splits_first(other: str, best: str, body: Sequence[str]) -> bool:
    """Whether `other` ends the first id, and `best` only separates the items of a later field."""
    rows = [line.split(best) for line in body]
    heads = [row[0].strip().split(other) for row in rows if other in row[0].strip()]
    is_mixed_space = (
        best == "\t" and other == " " and all(len(row) == 1 for row in rows if " " in row[0].strip())
    )
    if not heads or (len(heads) * 2 < len(rows) and not is_mixed_space):
        return False
    if all(head[0].isdecimal() and head[1].strip()[:1] in "0123456789[" for head in heads):
        return True
    # As in `Ann Lee,Bo Chen`: what stands in both ids is part of them.
    if any(other in row[1].strip() for row in rows if len(row) > 1):
        return False
    if other != " " and best not in "\x01\t":
        return True
    later = {token for line in body for token in _TOKEN.findall(line)[1:]}
    return sum(head[0] in later for head in heads) * 2 > len(heads)
