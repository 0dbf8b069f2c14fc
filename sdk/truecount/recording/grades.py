"""What a grade states, as span attributes."""

from decimal import Decimal
from typing import Literal, Required, TypedDict, get_args

from truecount import arguments
from truecount.pricing.costs import CostKind, cost_attributes
from truecount.recording.tracing import Attributes

Source = Literal["math", "reality", "ai_judge", "human"]


class Details(TypedDict, total=False):
    """The keyword arguments of every way to grade."""

    grader: Required[str]
    """Which checker, judge's model, system or person gave the grade."""
    revision: Required[str | int]
    """The grader's revision. Grades of different revisions may not be comparable."""
    reason: str | None
    """Why the grade fell as it did: one of a few fixed words, since answers are grouped by it."""
    explanation: str | None
    """Free text. It is sent as it stands, with whatever it quotes."""
    score: float | None
    """A value on the grader's own scale. Without `correct`, the service's threshold decides."""
    direction: Literal["minimize", "maximize"] | None
    """`minimize` says that a lower score is better."""
    error: str | BaseException | None
    """The grader failed, so the grade is neither right nor wrong. Only an exception's type is sent."""
    grader_cost_usd: float | Decimal | None
    """What grading cost, where the grader's calls are not recorded."""
    cost_usd: float | Decimal | None
    """What the outcome cost, such as an escalation to a person. It adds to the decision's cost."""
    cost_kind: CostKind | None
    """The kind of that cost. The default is `other`."""
    scope: Literal["episode"] | None
    """`episode` widens the grade to the whole run."""


def grade_attributes(name: str, correct: bool | None, source: Source, details: Details) -> Attributes:
    if unknown := sorted(details.keys() - Details.__annotations__.keys()):
        raise arguments.invalid(f"A grade takes no argument named {unknown[0]!r}.")
    attributes: Attributes = {
        "gen_ai.evaluation.name": arguments.text("name", name),
        "augmentloop.grade.source": arguments.choice("source", source, get_args(Source)),
        "truecount.grader.id": arguments.text("grader", details.get("grader")),
        "truecount.revision.grader": arguments.text("revision", details.get("revision")),
        **_result(correct, details.get("score"), details.get("error")),
    }
    # A judge may well leave these two empty, which is no mistake of the caller's.
    if reason := details.get("reason"):
        attributes["augmentloop.grade.reason"] = str(reason)
    if explanation := details.get("explanation"):
        attributes["gen_ai.evaluation.explanation"] = str(explanation)
    if (cost := details.get("grader_cost_usd")) is not None:
        attributes["truecount.grader.cost.usd"] = arguments.amount("grader_cost_usd", cost)
    if (cost := details.get("cost_usd")) is not None:
        attributes |= cost_attributes(arguments.amount("cost_usd", cost), details.get("cost_kind") or "other")
    if (direction := details.get("direction")) is not None:
        directions = ("minimize", "maximize")
        attributes["truecount.grade.direction"] = arguments.choice("direction", direction, directions)
    if (scope := details.get("scope")) is not None:
        attributes["truecount.grade.scope"] = arguments.choice("scope", scope, ["episode"])
    return attributes


def _result(correct: bool | None, score: float | None, error: str | BaseException | None) -> Attributes:
    if error is not None:
        if correct is not None or score is not None:
            raise arguments.invalid("A grade with an error is neither right nor wrong, and has no score.")
        kind = type(error).__qualname__ if isinstance(error, BaseException) else error
        return {"error.type": arguments.text("error", kind)}
    if correct is None:
        if score is None:
            raise arguments.invalid("A grade needs correct=True or False, a score, or an error.")
        return {"gen_ai.evaluation.score.value": arguments.number("score", score)}
    # A truthy value is not enough, since "no" and 0.2 are both truthy.
    if correct not in (True, False):
        raise arguments.invalid(f"correct must be True or False, not {correct!r}.")
    return {
        "gen_ai.evaluation.score.label": "correct" if correct else "incorrect",
        "gen_ai.evaluation.score.value": float(correct)
        if score is None
        else arguments.number("score", score),
    }
