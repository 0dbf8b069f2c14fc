"""The graders reach Gradebook's published figures from its roads and its real models' answers."""

import csv
import json
from collections import Counter

import pytest

from tests.support.paths import SHARED
from toyworld.roads.graders import arrived_on_time, checker
from toyworld.roads.questions import JourneyTime, NextJunction, RouteChoice
from toyworld.roads.road_map import RoadMap

DATA = SHARED / "data/gradebook-run"

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="Gradebook's run is not in ../shared/data")


def rows(name):
    return list(csv.DictReader((DATA / name).read_text().splitlines()))


def test_the_graders_reach_268_correct_and_121_on_time():
    roads = RoadMap("gradebook", [(r["from"], r["to"], float(r["minutes"])) for r in rows("roads.csv")])
    routes = {r["query_id"]: [tuple(r[letter].split()) for letter in "AB"] for r in rows("route-options.csv")}
    records = [json.loads(line) for line in (DATA / "recording.jsonl").read_text().splitlines()]

    correct, on_time = Counter(), {}
    for record in (record for record in records if record["type"] == "decision"):
        kind, *junctions = record["query_id"].split("-")
        if kind == "route_choice":
            question = RouteChoice(roads, junctions[0], *routes[record["query_id"]])
        else:
            question = {"eta_estimate": JourneyTime, "next_hop": NextJunction}[kind](roads, *junctions)
        reply = str(record["chosen"])
        correct[kind, record["model"]] += checker(question)(reply).correct
        if (arrived := arrived_on_time(question, reply)) is not None:
            on_time[record["response_id"]] = arrived

    assert correct.total() == 268
    assert (sum(on_time.values()), len(on_time)) == (121, 140)
    grid = json.loads((DATA / "expected.json").read_text())["grid"]
    assert correct == {(cell["decision_type"], cell["model"]): cell["correct"] for cell in grid}
    assert on_time == {r["graded_response_id"]: r["on_time"] for r in records if r["type"] == "outcome"}
