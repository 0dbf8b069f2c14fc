"""Simulated drivers and a simulated judge. They read the answer key, and err at rates that we set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from toyworld.chance import chance, digest, shuffled
from toyworld.roads.graders import checker
from toyworld.roads.prompts import write_prompt
from toyworld.roads.questions import TIERS, JourneyTime, NextJunction, Question, RouteChoice
from toyworld.roads.replies import Price, Reply

# Raise this with any change that alters a simulated run. It is part of every response id.
REVISION = "1"


@dataclass(frozen=True)
class Driver:
    model: str
    price: Price
    skill: Mapping[str, tuple[float, float, float]]
    """By decision type, the chance of a right answer in each tier."""
    steps: Mapping[str, int]
    """By decision type, the lines of working written for each road ahead."""

    def answer(self, question: Question) -> Reply:
        draw = (self.model, question.case)
        right = chance(*draw, "right") < self.skill[question.type][TIERS.index(question.difficulty)]
        answer = shuffled(question.right_answers() if right else question.wrong_answers(), *draw)[0]
        # Working that is full of numbers and junctions, as a real model's is.
        lines = [
            f"{start} to {end} takes {minutes:g} minutes; I compare that with the other roads from {start}."
            for start, end, minutes in question.map.roads[: self.steps[question.type] * question.roads_ahead]
        ]
        lost = not right and chance(*draw, "lost") < 0.1
        lines.append("I cannot tell from this map." if lost else f"Answer: {answer}")
        return _reply(question, self.model, self.price, write_prompt(question), "\n".join(lines), draw)


_ROUTE, _TIME, _NEXT = RouteChoice.type, JourneyTime.type, NextJunction.type

DRIVERS = (
    Driver(
        "simulated-small",
        Price(Decimal("0.10"), Decimal("0.40")),
        skill={_ROUTE: (0.70, 0.55, 0.50), _TIME: (0.35, 0.10, 0.05), _NEXT: (0.90, 0.75, 0.60)},
        steps={_ROUTE: 0, _TIME: 6, _NEXT: 0},
    ),
    Driver(
        "simulated-adder",
        Price(Decimal("0.30"), Decimal("1.20")),
        skill={_ROUTE: (0.98, 0.95, 0.90), _TIME: (0.65, 0.45, 0.25), _NEXT: (0.70, 0.45, 0.35)},
        steps={_ROUTE: 2, _TIME: 3, _NEXT: 1},
    ),
    Driver(
        "simulated-medium",
        Price(Decimal("1.00"), Decimal("5.00")),
        skill={_ROUTE: (0.85, 0.75, 0.65), _TIME: (0.90, 0.75, 0.55), _NEXT: (0.90, 0.80, 0.65)},
        steps={_ROUTE: 1, _TIME: 4, _NEXT: 2},
    ),
    Driver(
        "simulated-large",
        Price(Decimal("3.00"), Decimal("15.00")),
        skill={_ROUTE: (0.99, 0.96, 0.92), _TIME: (0.98, 0.92, 0.80), _NEXT: (0.97, 0.88, 0.75)},
        steps={_ROUTE: 2, _TIME: 6, _NEXT: 4},
    ),
)

JUDGE = "simulated-judge"
_JUDGE_PRICE = Price(Decimal("0.40"), Decimal("0.40"))


def drive(questions: Sequence[Question]) -> list[Reply]:
    return [driver.answer(question) for question in questions for driver in DRIVERS]


def judge(reply: Reply) -> Reply:
    """An opinion, "correct" or "incorrect", from a judge who passes most wrong answers."""
    draw = (JUDGE, reply.response_id)
    leniency = 0.9 if checker(reply.question)(reply.text) else 0.7
    opinion = "correct" if chance(*draw, "opinion") < leniency else "incorrect"
    return _reply(
        reply.question, JUDGE, _JUDGE_PRICE, write_prompt(reply.question) + reply.text, opinion, draw
    )


def _reply(
    question: Question, model: str, price: Price, prompt: str, text: str, draw: tuple[str, str]
) -> Reply:
    # The id follows from the seed, so a run that is sent twice is counted once.
    response_id = f"simulated-{digest(REVISION, *draw)[:24]}"
    input_tokens, output_tokens = len(prompt) // 3, len(text) // 3
    cost = price.of(input_tokens, output_tokens)
    return Reply(question, model, response_id, text, input_tokens, output_tokens, cost)
