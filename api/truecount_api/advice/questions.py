"""The questions that judges answer, and which of them ask whether the decision is correct."""

from collections import Counter
from typing import Any, Literal, NamedTuple

from truecount_api.advice.parameters import JudgesParameters
from truecount_api.answer import run
from truecount_api.service import Service

_NAMES_OF_CORRECTNESS = ["correct", "correctness", "is_correct", "answer.correct", "answer_correctness"]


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
        self._named = [name.lower() for name in asked.correctness] or _NAMES_OF_CORRECTNESS
        # Few teams give a judge the name of the proof that it stands in for.
        sizes = Counter(question.judge for question in judged)
        self._assumed = [] if asked.correctness else [its for its in judged if sizes[its.judge] == 1]

    def bind(self) -> dict[str, Any]:
        return {"correctness": self._named, "assumed": [list(question) for question in self._assumed]}

    def asks_correctness(self, question: Question) -> Literal["named", "assumed"] | None:
        if question.evaluation.lower() in self._named:
            return "named"
        return "assumed" if question in self._assumed else None

    def share(self, question: Question) -> float:
        """Of its judge's answers."""
        total = sum(size for other, size in self.answered.items() if other.judge == question.judge)
        return self.answered.get(question, 0) / max(total, 1)
