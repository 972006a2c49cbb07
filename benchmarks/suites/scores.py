"""The other scores, a million exclusions, and explanations."""

from benchmarks.harness import same_answer
from benchmarks.jobs import PEER, our_top10, their_top10, warm_up
from benchmarks.tables import faster, target_table, within


def run(bench):
    rows = []
    for name in ("social-1m", "celebrity-200k"):
        for score in ("adamic-adar", "resource-allocation"):
            ours, output = our_top10(bench, bench.graph(name), score=score)
            peer = their_top10(bench, bench.graph(name), output, score=score)
            rows.append(faster(f"{name}, {score}", ours["score"], peer["score"], 3))
    yield target_table("Weighted scores, in float64: scoring the top 10", PEER, rows)

    graph, rows = bench.graph("social-1m"), []
    plain, plain_output = our_top10(bench, graph)
    for measure, options, times in [
        ("jaccard", {"score": "jaccard"}, 4),
        ("cosine", {"score": "cosine"}, 4),
        ("a million exclusions, read from a file", {"exclude": bench.derived("exclusions", graph)}, 1.3),
        ("--explain 3", {"explain": 3}, 1.3),
    ]:
        ours, output = our_top10(bench, graph, **options)
        if "explain" in options:
            bench.call("checks:same_top10", output, plain_output)
        else:
            bench.call("checks:sample_is_right", graph, output, **options)
        rows.append(within(f"social-1m, {measure}", ours["score"], plain["score"], times))
    bare, explained = (
        bench.measure("contenders.product:streamed", warm_up(bench), graph, bench.threads, **options)
        for options in ({}, {"explain": 3})
    )
    same_answer(bare, explained)
    rows.append(within("social-1m, --explain 3, no block kept", explained["score"], bare["score"], 1.3))
    graph = bench.graph("celebrity-200k")
    (plain, _), (ours, output) = our_top10(bench, graph), our_top10(bench, graph, score="jaccard")
    bench.call("checks:sample_is_right", graph, output, score="jaccard")
    rows.append(within("celebrity-200k, jaccard", ours["score"], plain["score"]))
    yield target_table("What options cost: scoring the top 10", "plain `mutual`", rows)
