"""An export and a state, as the graph that they add up to."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from mutuals.arrays import to_numpy
from mutuals.graph.buckets import Weights
from mutuals.graph.build import build_rows, links_of
from mutuals.graph.graph import Graph
from mutuals.graph.ids import convert, joined, kept
from mutuals.graph.people import IdType, number_people
from mutuals.graph.weights import decay
from mutuals.kernels.rows import Indices, Rows
from mutuals.notices import counted, log
from mutuals.query.plan import without_links
from mutuals.query.rules import Columns
from mutuals.state.saved import Saved
from mutuals.state.schema import damaged
from mutuals.state.spelling import UuidsAndOthers, has_uuids, respelled


def replay(graph: Graph, saved: Saved, id_type: IdType | None, threads: int | None) -> Graph:
    """A cut takes out the export's link. A saved link is newer than any cut of it, and stays."""
    graph = with_people(graph, saved.people, id_type)
    people, lists = graph.people, graph.lists
    cuts, ends = (np.stack([people.find(ids) for ids in pair]) for pair in (saved.cuts, saved.links[:2]))
    # The ends of every link are among the saved people. The kernels check no index.
    if (ends < 0).any():
        raise damaged(saved.folder)
    cuts = np.ascontiguousarray(np.unique(cuts[:, cuts.min(axis=0) >= 0], axis=1), np.uint32)
    if cuts.size:
        lists = without_links(lists, pairs=build_rows(len(people), cuts[0], cuts[1]), threads=threads)
    if ends.size:
        source, target, weights = links_of(lists)
        new_source, new_target = ends.astype(np.uint32)
        source, target = np.append(source, new_source), np.append(target, new_target)
        if weights is not None:
            weight, made = (to_numpy(column.chunk(0)) for column in saved.links[2:])
            weights = np.append(weights, weighed(graph, weight, made))
        lists = build_rows(len(people), source, target, weights, threads=threads)
    each = 1 if graph.links == "follows" else 2
    if ends.size or cuts.size:
        added, ended = (links.shape[1] // each for links in (ends, cuts))
        log.info("%s", f"--state: {counted(added, 'link')} made and {ended:,} ended since the export")
    return replace(graph, lists=lists)


def weighed(graph: Graph, weights: Weights, times: Weights) -> Weights:
    """What new links count for. Ages run from the same moment as the export's."""
    if graph.half_life is None or graph.as_of is None:
        return weights
    return decay(times, graph.half_life, graph.as_of) * (weights if graph.read_weights else 1.0)


def with_people(graph: Graph, columns: Columns, id_type: IdType | None = None) -> Graph:
    """`graph` with those of `columns` that it lacks, as people without links."""
    old, lists = graph.people, graph.lists
    newcomers = [kept(ids, old.find(ids) < 0) for ids in map(joined, columns)]
    if not any(map(len, newcomers)):
        return graph
    if has_uuids(old):
        newcomers = list(map(respelled, newcomers))
    # The ids keep their type if it holds the new ones.
    alike = [convert(ids, old.key_type) for ids in newcomers]
    if old.ids.type != pa.string() and all(fits.all() for _, fits in alike):
        newcomers = [ids for ids, _ in alike]
    else:
        id_type = id_type or "string"
    everyone = [pa.chunked_array([ids]) for ids in (old.ids, *newcomers)]
    people, (moved, *_) = number_people(everyone, old.order, id_type=id_type)
    if has_uuids(old) and not has_uuids(people):
        people = UuidsAndOthers(people.ids, people.order)
    return replace(graph, people=people, lists=_renumbered(lists, moved, len(people)))


def _renumbered(rows: Rows, moved: Indices, people: int) -> Rows:
    """Newcomers do not change the order of the others, so rows stay sorted."""
    start, length = np.zeros(people, np.int64), np.zeros(people, np.uint32)
    start[moved], length[moved] = rows.start, rows.length
    return Rows(start, length, moved[rows.items], rows.weights)
