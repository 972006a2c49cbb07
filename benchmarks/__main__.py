"""Run mutuals and its peers, check that their answers agree, and print the timings as Markdown.

Generated graphs are kept in the folder MUTUALS_BENCH_DIR (default: ~/.cache/mutuals/benchmarks).
The exit status is 1 if a contender fails or answers differ. A missed target shows in its table.
"""

import argparse
import os
import platform
import sys
import tempfile
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules

from benchmarks import suites
from benchmarks.harness import SMALL_USERS, Bench, Failed, Skipped
from mutuals.parallel import thread_count

SUITES = {
    each.name: import_module(f"benchmarks.suites.{each.name}") for each in iter_modules(suites.__path__)
}


def arguments():
    listing = (f"  {name:13}{suite.__doc__.splitlines()[0]}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n".join(["suites:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    default = " ".join(suites.DEFAULT)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", default=suites.DEFAULT, help=f"default: {default}"
    )
    parser.add_argument("--threads", type=int, default=thread_count(None), help="for every contender")
    parser.add_argument("--repeats", type=int, default=1, help="keep the fastest of this many runs")
    parser.add_argument(
        "--small", action="store_true", help=f"try the suites on {SMALL_USERS:,} users a graph"
    )
    given = parser.parse_args()
    if unknown := set(given.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    return given


def processor():
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    return next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine()
    )


def main():
    given = arguments()
    folder = Path(os.environ.get("MUTUALS_BENCH_DIR", "~/.cache/mutuals/benchmarks")).expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    versions = ", ".join(
        f"{name} {version(name)}"
        for name in ("mutuals", "numba", "pyarrow", "polars", "scipy")
        if find_spec(name)
    )
    print(f"{processor()}, {given.threads} threads; Python {platform.python_version()}, {versions}.")
    print("Small graphs: these figures say nothing of the targets.\n" if given.small else "")
    status = 0
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        bench = Bench(folder, Path(scratch), given.threads, given.repeats, given.small)
        for name in given.suites:
            try:
                for table in SUITES[name].run(bench):
                    print(table, flush=True)
            except Skipped as reason:
                print(f"Skipped {name}: {reason}\n")
            except Failed as reason:
                print(f"FAILED {name}: {reason}\n")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
