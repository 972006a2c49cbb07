"""The column names that are known to hold the two people of a link."""

import re
from collections.abc import Sequence

# Who names, then who is named. Letter case, punctuation and the endings below do not count.
PAIRS = {
    "user": "friend friends friendlist candidate contact contacts otheruser frienduser",
    "source": "target targets destination dest",
    "src": "dst dest tgt trg",
    "from": "to",
    "fromnode": "tonode",
    "fromuser": "touser",
    "sourcenode": "targetnode",
    "sourceuser": "targetuser",
    "account": "targetaccount friend",
    "follower": "followee followed following user",
    "requester": "addressee recipient receiver",
    "sender": "receiver recipient",
    "person": "friend friends",
    "member": "friend friends",
    "node": "neighbor neighbors neighbour neighbours",
    "ego": "alter",
    "uid": "fid friend friends",
    "用户": "好友 朋友 好友列表",
    "用戶": "好友 朋友 好友列表",
    "姓名": "好友 朋友 好友列表",
    "关注者": "被关注者",
}
# Tried only when no pair above is found, since `id` is more often the number of the row.
WEAK_PAIRS = {
    "user": "follows following followee followed target",
    "id": "friend friends",
    "name": "friend friends",
}
# These make a pair with 1 and 2, or with a and b: `node_1,node_2`, `user_a,user_b`.
NUMBERED = "user userid uid id node nodeid person friend name vertex 用户 好友"
STATUS = re.compile(r"(friend(ship)?|follow|request)?stat(us|e)|(is)?(accepted|confirmed|pending)|状态")
# Names that say only "first" and "second". They mark a header, but choose no columns among others.
PLACEHOLDERS = re.compile(
    r"u v|x y|a b|i j|left right|head tail|start(id)? end(id)?|who whom|(v|c|col|column|field)[01] \3[12]"
)
_ENDINGS = ("id", "", "ids", "name")
STEMS = {stem for pairs in (PAIRS, WEAK_PAIRS) for first in pairs for stem in (first, *pairs[first].split())}
_KNOWN = {stem + ending for stem in STEMS for ending in _ENDINGS}
_BEGINNINGS = (*STEMS, *NUMBERED.split())
_PEOPLE_WORDS = {"id", "user", "friend", "follower", "source", "target", "src", "dst", "node"}
_PUNCTUATION = re.compile(r"[\W_]")
_PLURALS = re.compile(r".*(friends|contacts|targets|neighbou?rs|ids|list|列表)")


def plain(name: str) -> str:
    """`User ID`, `user_id` and `userId` are one name."""
    return _PUNCTUATION.sub("", name.casefold())


def known_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """Where each known pair stands among `names`. More than one leaves the choice to the user."""
    places = {plain(name): at for at, name in reversed(list(enumerate(names)))}
    if not any(name.startswith(_BEGINNINGS) for name in places):
        return []
    return _named(PAIRS, places) or _numbered(places) or _named(WEAK_PAIRS, places)


def is_known(name: str) -> bool:
    """Whether `name` is one half of a known pair, other than a numbered one."""
    return plain(name) in _KNOWN


def is_known_header(names: Sequence[str]) -> bool:
    """Whether `names` hold a known pair that nobody would take for people, unlike `user1,user2`."""
    return sum(map(is_known, names)) > 1 and bool(known_pairs(names))


def has_known_word(name: str) -> bool:
    """As in `friend_login`, but not in `friend_7`."""
    words = re.split(r"[_ .]", name)
    return all(map(str.isalpha, words)) and any(word.casefold() in _PEOPLE_WORDS for word in words)


def is_plural(name: str) -> bool:
    return bool(_PLURALS.fullmatch(plain(name)))


def is_list_header(names: Sequence[str]) -> bool:
    """`name, friend 1, friend 2, ...`, as a spreadsheet of friend lists begins."""
    numbered = [bool(re.fullmatch(r"(friend|好友)(id)?\d+", plain(name))) for name in names]
    return len(names) > 2 and is_known(names[0]) and all(numbered[1:])


def _named(pairs: dict[str, str], places: dict[str, int]) -> list[tuple[int, int]]:
    def find(stem: str) -> int | None:
        return next((places[stem + ending] for ending in _ENDINGS if stem + ending in places), None)

    found = [(find(first), find(second)) for first, seconds in pairs.items() for second in seconds.split()]
    return sorted({(a, b) for a, b in found if a is not None and b is not None})


def _numbered(places: dict[str, int]) -> list[tuple[int, int]]:
    for ending in _ENDINGS:
        for stem in NUMBERED.split():
            for marks in ("123", "abc"):
                first, second, third = (places.get(stem + mark + ending) for mark in marks)
                if first is not None and second is not None and third is None:
                    return [(first, second)]
    return []
