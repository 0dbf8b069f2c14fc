"""Ten models' results on the 500 tasks of SWE-bench Verified, from the OpenHands Index, as OTLP."""

import csv
import json
from typing import NamedTuple

from tests.support.cases import FAIL, PASS
from tests.support.outcomes import TRIAL
from tests.support.records import Case, bodies
from tests.support.service import shared

FOLDER = "data/openhands-swe-bench"
SERVICE = "openhands"


class Result(NamedTuple):
    model: str
    task: str
    trial: str
    resolved: bool
    cost_usd: float


def expected():
    return json.loads(shared(f"{FOLDER}/expected.json").read_text())


def results():
    with shared(f"{FOLDER}/results.csv").open(newline="") as file:
        return [
            Result(row["model"], row["task"], row["trial"], row["resolved"] == "1", float(row["cost_usd"]))
            for row in csv.DictReader(file)
        ]


def otlp(**stated):
    """(signal, body) pairs, with a graded call for each result. `stated` adds attributes such as `layer`."""
    case = Case(SERVICE)
    for number, result in enumerate(results()):
        about = {
            "model": result.model,
            "case": result.task,
            TRIAL: result.trial,
            "decision_type": "swe_bench",
        }
        span = case.span(f"{number}/call", op="chat", cost=result.cost_usd, **about | stated)
        case.event(span.name, **PASS if result.resolved else FAIL)
    return bodies(case.records)


def load(service, **stated):
    """Sends it all under the service name `SERVICE`, and waits until it is counted."""
    for signal, body in otlp(**stated):
        service.send(signal, body)
    service.get("spend")
