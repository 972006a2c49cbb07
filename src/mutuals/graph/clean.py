"""From links as they were read to a `Graph`."""

from typing import NamedTuple

from mutuals.errors import InputError
from mutuals.graph.build import build_and_tally
from mutuals.graph.graph import Graph, LinkMeaning
from mutuals.graph.links import Links
from mutuals.graph.people import IdOrder, IdType, number_people
from mutuals.graph.weights import has_faint_links, link_weights
from mutuals.notices import counted, log

_MEANINGS = {
    "friends": "counts each as a friendship",
    "listed": "takes each person's own list",
    "follows": "keeps their direction",
}


class Counts(NamedTuple):
    people: int
    # As they were read.
    links: int
    self_links: int
    # In all lists, once merged.
    entries: int
    friendships: int
    one_way: int
    # Of a one-way link, the namer first.
    example: tuple[str, str] | None


def build_graph(
    raw: Links,
    *,
    links: LinkMeaning = "friends",
    id_order: IdOrder = "natural",
    id_type: IdType | None = None,
    half_life: float | None = None,
    as_of: float | None = None,
    threads: int | None = None,
) -> Graph:
    """Number the people, weigh and merge their links, and say what was found. Times are in seconds."""
    people, (source, target, _) = number_people(
        [raw.source, raw.target, raw.loners],
        id_order,
        from_text=raw.from_text,
        id_type=id_type,
        threads=threads,
    )
    weights, as_of = link_weights(raw, half_life, as_of) if len(source) else (None, None)
    both_ways = links == "friends"
    lists, tally = build_and_tally(len(people), source, target, weights, both_ways, threads)
    check_links(len(source), tally.self_links, raw)
    example = tally.example and (people.text_of(tally.example[0]), people.text_of(tally.example[1]))
    counts = Counts(
        len(people),
        len(source),
        tally.self_links,
        len(lists.items),
        tally.friendships,
        tally.one_way,
        example,
    )
    description = report(raw.description, counts, links)
    faint = has_faint_links(raw, weights)
    return Graph(people, links, lists, description, half_life, as_of, raw.weight is not None, faint)


def check_links(links: int, self_links: int, raw: Links) -> None:
    if links == self_links:
        found = "only links from people to themselves" if self_links else "no links"
        how = f" ({raw.description})" if raw.description else ""
        raise InputError(f"{raw.name} holds {found}{how}; check its path and the options that read it")


def report(reading: str, counts: Counts, links: LinkMeaning) -> str:
    """Say how the input was read and what was found in it, and return those words."""
    both_ways = links == "friends"
    repeats = counts.links - counts.self_links - (counts.friendships if both_ways else counts.entries)
    findings = [f"{counted(counts.people, 'user')}, {counted(counts.friendships, 'friendship')}"]
    if repeats:
        findings.append(f"{counted(repeats, 'repeated or reversed link' if both_ways else 'repeat')} merged")
    if counts.self_links:
        findings.append(f"{counted(counts.self_links, 'self-link')} skipped")
    description = "; ".join(filter(None, [reading, *findings]))
    log.info("%s", description)
    _warn_of_one_way_links(counts, links)
    return description


def _warn_of_one_way_links(counts: Counts, links: LinkMeaning) -> None:
    if counts.example is None or counts.one_way == counts.friendships:
        return
    (namer, named), verb = counts.example, "is" if counts.one_way == 1 else "are"
    others = " and ".join(f"--links {name} {does}" for name, does in _MEANINGS.items() if name != links)
    log.warning(
        "%s",
        f"{counts.one_way:,} of {counted(counts.friendships, 'link')} {verb} "
        f"named one way only ({namer!r} names {named!r}, but not the reverse). "
        f"--links {links} {_MEANINGS[links]}; {others}",
    )
