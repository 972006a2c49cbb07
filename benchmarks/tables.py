"""Measurements as Markdown."""


def table(title, columns, rows):
    lines = [columns, ["---"] * len(columns), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def seconds(value):
    if value < 0.01:
        return f"{value * 1000:#.3g} ms"
    return f"{value:#.3g} s" if value < 99.95 else f"{value:,.0f} s"


def megabytes(size):
    return f"{size / 1e6:,.0f} MB"


def stage_table(title, rows):
    """`rows` are made by `stage_row`."""
    return table(
        title, ["graph", "contender", "load", "score", "write", "whole command", "peak memory"], rows
    )


def stage_row(graph, contender, staged, whole):
    """Stages come from the run `staged`; the total and the memory from `whole`, if there is one."""
    stages = [seconds(staged[name]) if name in staged.returned else "" for name in ("load", "score", "write")]
    totals = [seconds(whole.seconds), megabytes(whole.peak_bytes)] if whole else ["", ""]
    return [graph, contender, *stages, *totals]


def target_table(title, baseline, rows):
    """`rows` are made by `faster`, `within` and `memory_within`."""
    return table(title, ["measure", "mutuals", baseline, "ratio", "target", "met"], rows)


def faster(measure, ours, theirs, times=None):
    target = [f"at least {times:g}×", verdict(theirs / ours >= times)] if times else ["", ""]
    return [measure, seconds(ours), seconds(theirs), f"{theirs / ours:.2f}× as fast", *target]


def within(measure, ours, baseline, times=None):
    ratio = ours / baseline
    target = [f"at most {times:g}×", verdict(ratio <= times)] if times else ["", ""]
    return [measure, seconds(ours), seconds(baseline), f"{ratio:.2f}× as long", *target]


def memory_within(measure, ours, theirs, limit):
    target = [f"at most {megabytes(limit)}", verdict(ours <= limit)]
    return [measure, megabytes(ours), megabytes(theirs), f"{ours / theirs:.2f}× as much", *target]


def verdict(met):
    return "yes" if met else "**no**"
