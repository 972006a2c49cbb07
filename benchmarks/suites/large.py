"""Top 10 on social-10m, where the peer takes too long."""

from benchmarks.jobs import whole_top10
from benchmarks.tables import memory_within, stage_row, stage_table, target_table, within


def run(bench):
    staged, whole, output = whole_top10(bench, bench.graph("social-10m"))
    bench.call("checks:sample_is_right", bench.graph("social-10m"), output)
    yield stage_table("Top 10 on the largest graph", [stage_row("social-10m", "mutuals", staged, whole)])
    (large, large_paths), (small, small_paths) = (
        (whole_top10(bench, graph)[1], bench.call("contenders.product:paths", graph))
        for graph in map(bench.graph, ("social-10m", "social-1m"))
    )
    per_path = large.seconds / large_paths * 1e9, small.seconds / small_paths * 1e9
    targets = [
        within("whole command, for each 1e9 paths", *per_path, 2),
        memory_within("peak memory", large.peak_bytes, small.peak_bytes, 6e9),
    ]
    yield target_table("social-10m: targets", "social-1m", targets)
