"""The `math` checker and the `reality` of a journey."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from toyworld.chance import chance
from toyworld.roads.parsing import parse_answer
from toyworld.roads.questions import JourneyTime, Question
from truecount.checkers import Checker, one_of, tolerance

REVISION = "1"
ESTIMATE_TOLERANCE = 0.15
ARRIVAL_TOLERANCE = 0.2

Parser = Callable[[Question, str], str]


def checker(question: Question, parser: Parser = parse_answer) -> Checker:
    """Grades a reply against the answer that Dijkstra's algorithm gives."""
    parse = partial(parser, question)
    if isinstance(question, JourneyTime):
        usual = tolerance(question.minutes, relative=ESTIMATE_TOLERANCE, parse=parse)
    else:
        usual = replace(one_of(question.right_answers(), parse=parse), reason="not_fastest")
    return replace(usual, id="dijkstra", revision=REVISION)


def arrived_on_time(question: Question, reply: str, traffic: float = 1) -> bool | None:
    """Whether the journey that followed the reply arrived in time, or None if the question leads to none.

    This is not the checker's question: a slightly slower route is in time, and the best can be late.
    """
    journeys = question.journeys()
    if not journeys:
        return None
    try:
        minutes = journeys[parse_answer(question, reply)]
    except (ValueError, KeyError):
        return False
    return round(minutes * traffic / min(journeys.values()), 9) <= 1 + ARRIVAL_TOLERANCE


def traffic(question: Question) -> float:
    """How much slower than the map the roads turn out. The same for every driver."""
    return 1.3 if chance(question.case, "jam") < 0.05 else 1.0
