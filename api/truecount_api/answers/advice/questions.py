"""The questions that judges answer, and which of them ask whether the decision is correct."""

from collections import Counter
from typing import Any, Literal, NamedTuple

from truecount_api.answers.advice.parameters import JudgesParameters
from truecount_api.answers.envelope import run
from truecount_api.server.service import Service

_NAMES_OF_CORRECTNESS = ["correct", "correctness", "is_correct", "answer.correct", "answer_correctness"]


def names_of_correctness(given: list[str]) -> list[str]:
    return [name.lower() for name in given] or _NAMES_OF_CORRECTNESS


class Question(NamedTuple):
    grader: str
    revision: str
    evaluation: str

    @property
    def judge(self) -> tuple[str, str]:
        return self.grader, self.revision


class Questions:
    """All of them, whichever were asked about, so that picking one changes none of its figures."""

    def __init__(self, service: Service, asked: JudgesParameters, bound: dict[str, Any]) -> None:
        judged = {
            Question(row["grader"], row["revision"], row["evaluation"]): row["judged"]
            for row in run(service, "questions", bound)
        }
        self.answered: dict[Question, int] = {question: size for question, size in judged.items() if size}
        self._named = names_of_correctness(asked.correctness)
        # Few teams give a judge the name of the proof that it stands in for. Where one judge has
        # such a name, though, the others are there to ask something else.
        is_told = asked.correctness or any(its.evaluation.lower() in self._named for its in judged)
        sizes = Counter(grader for grader, _ in {(its.grader, its.evaluation) for its in judged})
        self._assumed = [] if is_told else [its for its in judged if sizes[its.grader] == 1]

    def bind(self) -> dict[str, Any]:
        return {"correctness": self._named, "assumed": [list(question) for question in self._assumed]}

    def asks_correctness(self, question: Question) -> Literal["named", "assumed"] | None:
        if question.evaluation.lower() in self._named:
            return "named"
        return "assumed" if question in self._assumed else None

    def shares(self, paid: Question) -> dict[Question, float]:
        """The questions that bear a payment, and the part of each.

        A traced call names no question, and often no revision. A fee may be for a question with no answer.
        """
        if paid in self.answered:
            return {paid: 1.0}
        sizes = {its: size for its, size in self.answered.items() if its.judge == paid.judge}
        if not (sizes or paid.revision):
            sizes = {its: size for its, size in self.answered.items() if its.grader == paid.grader}
        return {its: size / sum(sizes.values()) for its, size in sizes.items()}
