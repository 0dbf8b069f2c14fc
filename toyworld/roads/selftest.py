"""Tests of the harness itself. Each fault here gives figures that look fine and mean nothing."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import networkx as nx

from toyworld.chance import chance
from toyworld.roads.graders import Parser, checker
from toyworld.roads.parsing import parse_answer
from toyworld.roads.prompts import write_prompt
from toyworld.roads.questions import Question
from toyworld.roads.road_map import RoadMap

Prompter = Callable[[Question], str]

_ROAD = re.compile(r"^(J\d+) -> (J\d+): ([\d.]+)$", re.MULTILINE)
_WORKING = (
    "First I thought of {other}.\nOn checking the roads again, that is not it.\nAnswer: {final}",
    "1. Try {other}.\n2. Try {final}.\n\n**Answer:** {final}\n\nThat beats {other}.",
    "Answer: {other}\nWait, I missed 2 roads. The answer is {final}.",
    "Step 1 suggests {other}, but step 2 overturns it.\n{final}",
)


def harness_faults(
    questions: Sequence[Question], prompter: Prompter = write_prompt, parser: Parser = parse_answer
) -> dict[str, str]:
    """A sentence for each fault found, by its code. Empty if the harness is sound."""
    faults = {}
    if case := _gives_away(questions, prompter):
        faults["prompt_gives_away_answer"] = f"The prompt of {case} gives away its answer."
    if case := next((q.case for q in questions if not _answerable(q, prompter(q))), None):
        faults["prompt_lacks_facts"] = f"The prompt of {case} lacks what is needed to answer it."
    if case := next((q.case for q in questions if not _reads_past_working(q, parser)), None):
        faults["parser_misreads_working"] = f"The parser misreads a reply to {case} that shows its working."
    return faults


def _gives_away(questions: Sequence[Question], prompter: Prompter) -> str | None:
    """Finds a prompt that leaks its answer: new road times must change nothing in it but those times."""
    retimed = {
        road_map: [_retimed(road_map, attempt) for attempt in range(3)]
        for road_map in {question.map for question in questions}
    }
    for question in questions:
        twins = [question, *(replace(question, map=other) for other in retimed[question.map])]
        if len({_ROAD.sub(r"\1 \2", prompter(twin)) for twin in twins}) > 1:
            return question.case
    # Position leaks too, as when the faster route always comes first.
    for kind, asked in Counter(question.type for question in questions).items():
        right = Counter(answer for q in questions if q.type == kind for answer in q.right_answers())
        if asked >= 20 and max(right.values()) > 0.95 * asked:
            return f"nearly every {kind}"
    return None


def _retimed(road_map: RoadMap, attempt: int) -> RoadMap:
    roads = [(start, end, 1 + int(20 * chance(attempt, start, end))) for start, end, _ in road_map.roads]
    return RoadMap(road_map.name, roads)


def _answerable(question: Question, prompt: str) -> bool:
    try:
        return bool(checker(question)(f"Answer: {_solve(prompt)}"))
    except (KeyError, ValueError, nx.NetworkXException):
        return False


def _solve(prompt: str) -> str:
    """Answers from the prompt alone. It uses Bellman-Ford, so that it also checks the answer key."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_weighted_edges_from((start, end, float(time)) for start, end, time in _ROAD.findall(prompt))
    if routes := dict(re.findall(r"^Route ([AB]): (.+)$", prompt, re.MULTILINE)):
        times = {
            letter: sum(graph.edges[road]["weight"] for road in pairwise(routes[letter].split()))
            for letter in "AB"
        }
        return min(times, key=times.__getitem__)
    if trip := re.search(r"journey from (J\d+) to (J\d+)", prompt):
        return f"{nx.bellman_ford_path_length(graph, trip[1], trip[2]):g}"
    if trip := re.search(r"You are at (J\d+)\..* way to (J\d+)", prompt):
        return str(nx.bellman_ford_path(graph, trip[1], trip[2])[1])
    if here := re.search(r"You are at (J\d+)\..* soonest", prompt):
        return min(graph[here[1]], key=lambda end: graph[here[1]][end]["weight"])
    raise ValueError("The prompt asks nothing.")


def _reads_past_working(question: Question, parser: Parser) -> bool:
    """Says whether a reply's conclusion decides its grade, even if the working tried another answer."""
    check = checker(question, parser)
    right, wrong = question.right_answers()[0], question.wrong_answers()[0]
    return all(
        check(reply.format(other=wrong, final=right)) and not check(reply.format(other=right, final=wrong))
        for reply in _WORKING
    )
