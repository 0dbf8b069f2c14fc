"""What a caller may ask of these answers."""

import re
import time
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from truecount_analysis.statistics.methods import Method
from truecount_api.answers.parameters import (
    BUCKETS,
    AnySource,
    BreakdownParameters,
    HeadlineParameters,
    Leveled,
    Moment,
    Scope,
    Values,
    Verdicts,
)
from truecount_queries import periods
from truecount_queries.errors import Invalid
from truecount_queries.schema.dimensions import REVISIONS

BOUNDARIES = ("model", *REVISIONS, "grader_revision")
SIDES = (*BOUNDARIES, "run", "period", "service", "deployment", "lead_model", "conversation")
REFERENCE_WINDOWS = 4

Against = Literal["any", "math", "reality", "provable", "human"]
Margin = Annotated[
    float, Field(ge=0, lt=1, description="The fall in the correct rate that is borne: 0.05 is 5 points.")
]


def invalid(message: str, parameter: str | None = None) -> Invalid:
    return Invalid(message, code="invalid_parameter", parameter=parameter)


class Narrowable(HeadlineParameters):
    def selection(self, **changes: Any) -> BreakdownParameters:
        """The filters alone, with relative times resolved."""
        start, end = map(periods.rfc3339, self.period())
        filters = self.model_dump(include=set(HeadlineParameters.model_fields)) | (self.model_extra or {})
        update = filters | {"by": [], "start": start, "to": end} | changes
        return BreakdownParameters.model_validate({}).model_copy(update=update)


class TrialsParameters(Verdicts):
    source: AnySource = Field("math", description="Whose verdicts pass or fail a trial.")
    k: int | None = Field(
        None, ge=1, le=1000, description="The largest k. Default: the most trials, up to 20."
    )

    def bind(self) -> dict[str, Any]:
        return super().bind() | {"level": "outermost"}


class Weighing(Narrowable):
    margin: Margin = 0.05
    method: Method | None = Field(
        None, description="The test. Default: `confidence_sequence` on online data, else `fixed_sample`."
    )

    def method_for(self, layers: Collection[str]) -> Method:
        return self.method or Method.for_layers(layers)


class CompareParameters(Weighing):
    by: str = Field(
        "model", description=f"What differs: {', '.join(SIDES)} or label.KEY.", examples=list(SIDES)
    )
    baseline: str = Field(
        description="The baseline's value of `by`. A period is FROM..TO, with either end optional."
    )
    candidate: str = Field(description="The candidate's value of `by`.")

    @model_validator(mode="after")
    def _check_sides(self) -> Self:
        if self.by not in SIDES and not re.fullmatch(r"label\..+", self.by):
            raise invalid(
                f"by={self.by!r} cannot be compared. There are: {', '.join(SIDES)}, label.KEY.", "by"
            )
        if self.baseline == self.candidate:
            raise invalid("The baseline and the candidate are the same.", "candidate")
        if self.by == "period" and (self.start or self.to):
            raise invalid(
                "With by=period, the baseline and the candidate take the place of `from` and `to`.",
                "from" if self.start else "to",
            )
        return self

    @property
    def key(self) -> str:
        """A model is judged on all the work that it was given, with what it handed on."""
        return "lead_model" if self.by == "model" else self.by

    def sides(self) -> tuple[BreakdownParameters, BreakdownParameters, BreakdownParameters]:
        """The baseline, the candidate, and what holds both."""
        if self.by != "period":
            both = self.selection(**{self.by: []} | {self.key: [self.baseline, self.candidate]})
            one, other = (
                both.model_copy(update={self.key: [name]}) for name in (self.baseline, self.candidate)
            )
            return one, other, both
        zone, now = periods.zone(self.tz), time.time_ns()
        a = periods.stretch("baseline", self.baseline, zone, now)
        b = periods.stretch("candidate", self.candidate, zone, now)
        if max(a[0], b[0]) < min(a[1], b[1]):
            raise invalid("The two periods overlap.", "candidate")
        one, other, both = (
            self.selection(start=periods.rfc3339(start), to=periods.rfc3339(end))
            for start, end in (a, b, (min(*a, *b), max(*a, *b)))
        )
        return one, other, both


class GateParameters(CompareParameters):
    wait: float = Field(60, ge=0, le=60, description="Seconds to wait for all that was sent to be counted.")
    budget: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="The most that a correct decision may cost, in dollars."
    )
    max_cost_rise: float | None = Field(
        None,
        ge=0,
        allow_inf_nan=False,
        description="The rise in cost per correct that is borne: 0.2 is 20%."
        " With neither this nor `budget`, the gate closes if the cost has more than doubled.",
    )
    any_cost: bool = Field(False, description="Set no limit on cost, and let an unknown cost pass.")
    kind: Literal["rate", "cases"] | None = Field(
        None,
        description="What to gate on. Default: `cases` for a suite that is too small to judge a rate by.",
    )

    @property
    def has_cost_limit(self) -> bool:
        return self.budget is not None or self.max_cost_rise is not None

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.any_cost and self.has_cost_limit:
            raise invalid("`any_cost` sets no limit, so leave out `budget` and `max_cost_rise`.", "any_cost")
        return self


class RoutingParameters(Weighing):
    baseline: str | None = Field(
        None, description="The current model. Default: each type's most used lately."
    )


class CascadesParameters(Leveled):
    source: Literal["math"] | None = Field(None, description="Only a checker can drive a cascade.")
    level: Literal["outermost"] = Field("outermost", description="A cascade tries whole decisions again.")
    false_pass_rate: float = Field(
        0, ge=0, le=1, description="The share of wrong answers that the checker passes at run time."
    )
    checker_cost: float | None = Field(
        None,
        ge=0,
        le=1e6,
        description="Dollars for one check. Default: what the checker is recorded to cost.",
    )
    max_models: int = Field(3, ge=2, le=3, description="The most models in a cascade.")
    min_cases: int | None = Field(
        None, ge=1, lt=2**32, description="Weigh every model that leaves so many cases shared by all."
    )

    @field_validator("source", mode="before")
    @classmethod
    def _refuse_all_but_checkers(cls, source: Any) -> Any:
        if source not in (None, "math"):
            raise Invalid(
                f"source={source} cannot drive a cascade. That takes a checker which can tell a wrong answer"
                " at run time, so only math verdicts will do.",
                code="source_not_math",
            )
        return source

    def bind(self) -> dict[str, Any]:
        return super().bind() | {"source": "math"}


class JudgesParameters(Scope):
    grader: Annotated[Values, Field(description="Only these judges.")]
    against: Against = Field(
        "any", description="The truth. `any` is a proof where there is one, else a person's audit."
    )
    correctness: Annotated[
        Values,
        Field(
            description="The evaluations that ask whether a decision is correct, and so are held against any"
            " proof. Default: those with names such as `correctness`, and a judge's only one."
        ),
    ]

    def bind(self) -> dict[str, Any]:
        # As filters of all grades, these two would take the proofs away.
        unfiltered = self.model_copy(update={"grader": [], "evaluation": []})
        return Scope.bind(unfiltered) | {"judge": self.grader, "question": self.evaluation}


class SampleParameters(JudgesParameters):
    size: int = Field(20, ge=1, le=1000, description="Decisions in the sample.")
    seed: int = Field(0, ge=0, lt=2**63, description="The same seed draws the same sample.")


class DriftParameters(Narrowable, BreakdownParameters):
    start: Moment | None = Field(
        None, alias="from", description="The recent window's start. Default: a week."
    )
    reference_from: Moment | None = Field(
        None, description="The reference's start. Default: four windows before its end."
    )
    reference_to: Moment | None = Field(None, description="The reference's end. Default: `from`.")

    @field_validator("by")
    @classmethod
    def _refuse_times(cls, keys: list[str]) -> list[str]:
        if unfit := {*BUCKETS, "evaluation", "grader", "reason", "grader_revision"}.intersection(keys):
            raise invalid(f"by={min(unfit)!r} gives no slice that two windows' calls have in common.", "by")
        return keys

    def windows(self, now: int) -> tuple[tuple[int, int], tuple[int, int]]:
        """The reference and the recent one."""

        def moment(name: str, text: str | None, default: int) -> int:
            return max(default, 0) if text is None else periods.parse(name, text, periods.zone(self.tz), now)

        end = moment("to", self.to, now)
        start = moment("from", self.start, end - 7 * periods.DAY)
        before = moment("reference_to", self.reference_to, start)
        since = moment("reference_from", self.reference_from, before - REFERENCE_WINDOWS * (end - start))
        if not since <= before <= start < end:
            raise invalid("The order must be `reference_from`, `reference_to`, `from`, `to`.", "from")
        return (since, before), (start, end)
