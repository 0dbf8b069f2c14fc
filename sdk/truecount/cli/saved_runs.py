"""Saved runs in a scratch store, so that they are gated just as a service would gate them."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from truecount.arguments import invalid
from truecount.client import Client
from truecount.client.connection import Connection
from truecount.errors import TruecountError
from truecount.suite import results

RUNS = Path("truecount-runs")


def _having(**fields: object) -> dict[str, object]:
    return {"type": "object", "required": list(fields), "properties": fields}


_TEXT = {"type": "string"}
_TRIAL = _having(
    case=_TEXT,
    trial={"type": "integer"},
    cost_usd={"type": ["number", "null"], "minimum": 0, "maximum": 1e12},
    faults={"type": "array", "items": {"type": "array", "minItems": 1, "items": _TEXT}},
)
_ARTIFACT = _having(
    version={"const": 1},
    layer={"enum": ["contract", "regression", "interactive"]},
    revisions=_having(grader=_TEXT) | {"additionalProperties": {"type": ["string", "null"]}},
    summary=_having(planned={"type": "integer"}),
    trials={"type": "array", "items": _TRIAL},
)


@contextmanager
def served(*names: str) -> Iterator[Client]:
    """Each name is an artifact, its folder, or a run in the default folder."""
    trials = [trial for name in names for trial in _read(name)]
    if not (found := entry_points(group="truecount.services", name="scratch")):
        message = "--offline needs the service's statistics. In a clone of Truecount, run: pip install ."
        raise TruecountError("missing_dependency", message)
    with found["scratch"].load()() as url, closing(Connection(url, "")) as connection:
        results.send(connection, "truecount-run", trials)
        with Client(url, token="") as client:
            yield client


def _read(name: str) -> list[results.Trial]:
    places = Path(name), Path(name, "run.json"), RUNS / name / "run.json"
    if not (path := next(filter(Path.is_file, places), None)):
        raise invalid(f"{name!r} is no saved run. Give its run.json, its folder, or its name in {RUNS}.")
    from jsonschema import ValidationError, validate  # late, as every command loads this

    try:
        validate(artifact := json.loads(path.read_bytes()), _ARTIFACT)
    except (ValueError, RecursionError, ValidationError) as error:
        cause = f"{error.json_path}: {error.message[-200:]}" if isinstance(error, ValidationError) else error
        raise invalid(f"{path} is not a run.json as this release writes it: {cause}.") from None
    if (left := artifact["summary"]["planned"] - len(artifact["trials"])) > 0:
        raise TruecountError(
            "not_enough_data", f"{path} lacks {left:,} of its trials. Resume that run first."
        )
    return list(_trials(name, artifact))


def _trials(name: str, artifact: Mapping[str, Any]) -> Iterator[results.Trial]:
    from truecount.suite import grading

    now, revisions = time.time_ns(), dict(artifact["revisions"])
    grader = revisions.pop("grader")
    for trial in artifact["trials"]:
        yield results.Trial(
            origin=name,
            run=name,
            case=trial["case"],
            trial=str(trial["trial"]),
            layer=artifact["layer"],
            decision_type="case",
            start=now,
            end=now,
            calls=[results.Call(time=now, cost_usd=trial["cost_usd"])],
            scores=[grading.score_of(trial["faults"], artifact["layer"], grader)],
            more={f"truecount.revision.{key}": its for key, its in revisions.items()},
        )
