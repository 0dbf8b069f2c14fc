import re
from collections import Counter
from dataclasses import replace

import pytest

from toyworld.roads.exam import exam
from toyworld.roads.graders import arrived_on_time, checker
from toyworld.roads.parsing import parse_answer
from toyworld.roads.prompts import write_prompt
from toyworld.roads.questions import JourneyTime, NextJunction, RouteChoice
from toyworld.roads.road_map import RoadMap
from toyworld.roads.selftest import harness_faults

# From J1 to J4: 10 minutes by J2, 12 by J3, 13 directly.
SMALL = RoadMap(
    "small", [("J1", "J2", 6), ("J2", "J4", 4), ("J1", "J3", 2), ("J3", "J4", 10), ("J1", "J4", 13)]
)
ROUTE = RouteChoice(SMALL, "J1", ("J1", "J3", "J4"), ("J1", "J2", "J4"))
TIME = JourneyTime(SMALL, "J1", "J4")
NEXT = NextJunction(SMALL, "J1", "J4")
NEAREST = NextJunction(SMALL, "J1")


@pytest.fixture(scope="module")
def questions():
    return exam(1, 21)


@pytest.mark.parametrize(
    ("question", "reply", "correct", "on_time"),
    [
        (ROUTE, "B", True, True),
        (ROUTE, "A", False, True),
        (ROUTE, "No idea", False, False),
        (TIME, "11.5", True, None),
        (TIME, "8.4", False, None),
        (NEXT, "J2", True, True),
        (NEXT, "J3", False, True),
        (NEXT, "J4", False, False),
        (NEXT, "J99", False, False),
        (NEAREST, "J3", True, None),
        (NEAREST, "J2", False, None),
    ],
)
def test_math_and_reality_ask_different_questions(question, reply, correct, on_time):
    assert checker(question)(reply).correct is correct
    assert arrived_on_time(question, reply) is on_time


def test_traffic_can_make_the_best_route_late():
    assert arrived_on_time(ROUTE, "B", traffic=1.3) is False


@pytest.mark.parametrize(
    ("question", "reply", "answer"),
    [
        (TIME, "J1 to J2 is 6, J2 to J4 is 4.\nAnswer: 10", "10"),
        (TIME, "6 + 4 = 10 minutes", "10"),
        (TIME, "From J1 to J4 it takes 10.5 minutes.", "10.5"),
        (TIME, "**Final Answer:**\n\n$\\boxed{10}$", "10"),
        (TIME, "Answer: **10** (6 + 4 = 10)\r\nThis answer is based on 2 roads.", "10"),
        (TIME, "Answer: -10", "-10"),
        (TIME, "Answer: 10 or 12", None),
        (TIME, "Answer: 10,5", None),
        (TIME, "The first road takes 6 and the second 4", None),
        (TIME, "", None),
        (ROUTE, "Route A takes 12.\nRoute B takes 10.\nanswer: b.", "B"),
        (ROUTE, "The answer is Route B, by a mile", "B"),
        (ROUTE, "Answer: (B)", "B"),
        (ROUTE, "Answer: A or B", None),
        (ROUTE, "That is a hard one", None),
        (NEXT, "J3 is nearer, but...\nAnswer: j2", "J2"),
        (NEXT, "Answer: J12", "J12"),
    ],
)
def test_the_parser_takes_the_conclusion_or_nothing(question, reply, answer):
    if answer is None:
        assert checker(question)(reply).reason == "unparseable"
    else:
        assert parse_answer(question, reply) == answer


def test_an_exam_is_balanced_and_begins_a_larger_one(questions):
    assert set(Counter((q.type, q.difficulty) for q in questions).values()) == {7}
    cases = [question.case for question in exam(1)]
    assert len(set(cases)) == len(cases)
    assert cases[: len(questions)] == [question.case for question in questions]


@pytest.mark.parametrize("seed", [0, 2, -3])
def test_the_harness_is_sound_on_other_maps(seed):
    assert harness_faults(exam(seed, 21)) == {}


def example_is_the_answer(question):
    return f"{write_prompt(question)} For example: {question.right_answers()[0]}"


def nearest_road_comes_first(question):
    by_time = RoadMap(question.map.name, sorted(question.map.roads, key=lambda road: road[2]))
    return write_prompt(replace(question, map=by_time))


def no_map(question):
    return write_prompt(question).split("\n\n")[-1]


def no_routes(question):
    return re.sub(r"Route [AB]: .*\n", "", write_prompt(question))


def first_number(question, reply):
    if isinstance(question, JourneyTime):
        return re.search(r"\d+(\.\d+)?", reply)[0]
    return parse_answer(question, reply)


@pytest.mark.parametrize(
    ("broken", "fault"),
    [
        ({"prompter": example_is_the_answer}, "prompt_gives_away_answer"),
        ({"prompter": nearest_road_comes_first}, "prompt_gives_away_answer"),
        ({"prompter": no_map}, "prompt_lacks_facts"),
        ({"prompter": no_routes}, "prompt_lacks_facts"),
        ({"parser": first_number}, "parser_misreads_working"),
        ({"parser": lambda question, reply: question.right_answers()[0]}, "parser_misreads_working"),
    ],
)
def test_the_self_test_names_each_fault_and_no_other(questions, broken, fault):
    assert list(harness_faults(questions, **broken)) == [fault]


def test_the_self_test_sees_that_the_faster_route_is_always_first(questions):
    routes = [q for q in questions if isinstance(q, RouteChoice)]
    rigged = [q if q.right_answers() == ["A"] else replace(q, a=q.b, b=q.a) for q in routes]
    assert list(harness_faults(rigged)) == ["prompt_gives_away_answer"]
