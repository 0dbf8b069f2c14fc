"""Saved runs in a scratch store, so that they are gated just as a service would gate them."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import entry_points
from pathlib import Path

from truecount import results
from truecount.arguments import invalid
from truecount.client import Client
from truecount.client.connection import Connection
from truecount.errors import TruecountError

RUNS = Path("truecount-runs")


@contextmanager
def served(*names: str) -> Iterator[Client]:
    """Each name is an artifact, its folder, or a run in the default folder."""
    trials = [trial for name in names for trial in _read(name)]
    if not (found := entry_points(group="truecount.services", name="scratch")):
        message = "--offline needs the statistics, which the SDK lacks: pip install truecount"
        raise TruecountError("missing_dependency", message)
    with found["scratch"].load()() as url, closing(Connection(url, "")) as connection:
        results.send(connection, "truecount-run", trials)
        with Client(url, token="") as client:
            yield client


def _read(name: str) -> list[results.Trial]:
    places = Path(name), Path(name, "run.json"), RUNS / name / "run.json"
    if not (path := next(filter(Path.is_file, places), None)):
        raise invalid(f"{name!r} is no saved run. Give its run.json, its folder, or its name in {RUNS}.")
    try:
        return list(_trials(name, path.read_bytes()))
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise invalid(f"{path} is not a run.json as `truecount run` writes it: {cause}.") from None


def _trials(name: str, saved: bytes) -> Iterator[results.Trial]:
    from truecount.suite import grading, journal  # late, as every command loads this

    artifact, now = json.loads(saved), time.time_ns()
    if artifact["version"] != journal.VERSION:
        raise ValueError("it is of another version than this release reads")
    revisions = dict(artifact["revisions"])
    for trial in artifact["trials"]:
        cost = trial["cost_usd"]
        yield results.Trial(
            origin=name,
            run=name,
            case=str(trial["case"]),
            trial=str(trial["trial"]),
            layer=str(artifact["layer"]),
            decision_type="case",
            start=now,
            end=now,
            calls=[results.Call(time=now, cost_usd=None if cost is None else float(cost))],
            scores=[grading.score_of(trial["faults"], artifact["layer"], str(revisions["grader"]))],
            more={
                f"truecount.revision.{key}": its and str(its)
                for key, its in revisions.items()
                if key != "grader"
            },
        )
