"""What a caller may ask of a list of decisions."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from truecount_api.answers.advice.parameters import Against, invalid
from truecount_api.answers.advice.questions import names_of_correctness
from truecount_api.answers.parameters import AnySource, Values, Verdicts
from truecount_api.answers.shapes import Verdict
from truecount_queries import periods

BACKWARDS = "-newer"  # ends a cursor that leads to the page before

_TRUTHS = {"correct": ["right"], "incorrect": ["wrong"], "checked": ["right", "wrong"], "unchecked": [""]}
# Each of these filters, with those that mean nothing without it.
_NEEDED_BY = {
    "other_source": ("other_verdict",),
    "candidate": ("fix", "eligible"),
    "question": (
        "judge",
        "judge_revision",
        "judge_said",
        "truth",
        "against",
        "correctness",
        "asks_correctness",
    ),
}


class Listed(Verdicts):
    source: AnySource | None = Field(None, description="Only decisions with a verdict from this source.")
    verdict: Verdict | None = Field(None, description="That source's verdict.")
    level: Literal["outermost", "step", "all"] | None = Field(
        None, description="Episodes, their steps, or both. Default: `outermost`, or `all` with `candidate`."
    )
    cost: Literal["known", "unknown"] | None = Field(None, description="Only decisions whose cost is this.")

    other_source: AnySource | None = Field(None, description="Only those that this source has graded too.")
    other_verdict: Verdict | None = Field(None, description="The other source's verdict.")

    candidate: str | None = Field(None, description="Only the decisions in this candidate's cluster.")
    eligible: bool = Field(False, description="With `candidate`: all that could have joined the cluster.")
    fix: Literal["before", "after"] | None = Field(None, description="With `candidate`: one side of its fix.")

    question: str | None = Field(
        None, description="Only decisions on which a judge answered this evaluation."
    )
    judge: str | None = Field(None, description="With `question`: the judge. Default: one with no name.")
    judge_revision: str | None = Field(None, description="With `question`: its revision. Default: none.")
    judge_said: Verdict | None = Field(None, description="With `question`: the judge's answer.")
    truth: Literal["correct", "incorrect", "checked", "unchecked"] | None = Field(
        None, description="With `question`: what the judge's answer is held against."
    )
    against: Against | None = Field(None, description="With `question`: who tells the truth. Default: `any`.")
    correctness: Annotated[
        Values, Field(description="With `question`: the evaluations that ask whether a decision is correct.")
    ]
    asks_correctness: bool = Field(False, description="With `question`: it asks that, whatever its name.")

    @model_validator(mode="after")
    def _refuse_idle_filters(self) -> Self:
        """A filter that does nothing would give a longer list than was asked for."""
        for needed, names in _NEEDED_BY.items():
            for name in names:
                if getattr(self, name) and getattr(self, needed) is None:
                    raise invalid(f"`{name}` needs `{needed}`.")
        return self

    def bind(self) -> dict[str, Any]:
        needs_source = self.verdict or self.reason or self.grader_revision or self.other_source
        whose = [] if self.question is None else [self.judge or "", self.judge_revision or "", self.question]
        texts = ("verdict", "cost", "other_source", "other_verdict", "fix", "judge_said")
        return super().bind() | {
            **{name: getattr(self, name) or "" for name in texts},
            "source": self.source or ("ai_judge" if whose else "math" if needs_source else ""),
            "level": self.level or ("outermost" if self.candidate is None else "all"),
            "whose": whose,
            "judge": whose[:1],
            "question": whose[2:],
            "truths": _TRUTHS[self.truth] if self.truth else [],
            "against": self.against or "any",
            "correctness": names_of_correctness(self.correctness),
            "assumed": [whose] if self.asks_correctness else [],
        }


class DecisionsParameters(Listed):
    limit: int = Field(50, ge=1, le=10_000, description="Rows in a page.")
    cursor: str | None = Field(
        None,
        pattern=rf"^[0-9]{{1,19}}-[a-f0-9]{{25}}({BACKWARDS})?$",
        description="Another page's `next` or `previous`.",
    )

    def bind(self) -> dict[str, Any]:
        cursor = self.cursor or "0-"
        before_ns, _, before_id = cursor.removesuffix(BACKWARDS).partition("-")
        return super().bind() | {
            "before_ns": min(int(before_ns), periods.END_OF_TIME),
            "before_id": before_id,
            "backwards": cursor.endswith(BACKWARDS),
        }
