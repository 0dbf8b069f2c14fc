"""Runs the benchmarks, and prints each figure beside its baseline from the same run."""

import argparse

from bench import backfill, candidates, neighbours, pull, scale, traces
from bench.measure import HEADER

BENCHMARKS = {
    "scale": scale.run,
    "neighbours": neighbours.run,
    "traces": traces.run,
    "pull": pull.run,
    "backfill": backfill.run,
    "candidates": candidates.run,
}

if __name__ == "__main__":  # the processes that it spawns import this too
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("--only", choices=BENCHMARKS, action="append")
    parser.add_argument("--full", action="store_true", help="the sizes of docs/performance.md")
    arguments = parser.parse_args()
    print(HEADER)
    for name in arguments.only or BENCHMARKS:
        for result in BENCHMARKS[name](arguments.full):
            print(result, flush=True)
