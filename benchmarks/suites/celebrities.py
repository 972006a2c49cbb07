"""Top 10 on celebrity-1m beside sparse_dot_topn, which takes some ten minutes."""

from benchmarks.jobs import PEER, race
from benchmarks.tables import faster, stage_table, target_table


def run(bench):
    ours, whole, peer, rows = race(bench, "celebrity-1m", bench.graph("celebrity-1m"))
    yield stage_table("Top 10 among celebrities", rows)
    ratios = [
        faster("celebrity-1m, scoring", ours["score"], peer["score"], 100),
        faster("celebrity-1m, whole command", whole.seconds, peer.seconds),
    ]
    yield target_table("Celebrities: target", PEER, ratios)
