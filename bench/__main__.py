"""Runs the benchmarks, and prints each figure beside its baseline from the same run."""

import argparse
from functools import partial
from pathlib import Path

from bench import backfill, books, candidates, graders, neighbours, pull, scale, traces, trickle
from bench.measure import HEADER

BENCHMARKS = {
    "scale": scale.run,
    "books": books.run,
    "trickle": trickle.run,
    "neighbours": neighbours.run,
    "traces": traces.run,
    "pull": pull.run,
    "backfill": backfill.run,
    "graders": graders.run,
    "candidates": candidates.run,
}

if __name__ == "__main__":  # the processes that it spawns import this too
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("--only", choices=BENCHMARKS, action="append")
    parser.add_argument("--full", action="store_true", help="the sizes of docs/internals/performance.md")
    parser.add_argument("--keep", type=Path, help="a folder for the large store, which later runs take up")
    parser.add_argument("--decisions", type=int, help="the size of the large store")
    arguments = parser.parse_args()
    for name, large in (("scale", scale), ("books", books)):
        kept = arguments.keep and arguments.keep / name
        BENCHMARKS[name] = partial(large.run, kept=kept, size=arguments.decisions)
    print(HEADER)
    for name in arguments.only or BENCHMARKS:
        for result in BENCHMARKS[name](arguments.full):
            print(result, flush=True)
