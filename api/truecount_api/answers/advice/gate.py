"""A comparison as a release gate, which passes only on evidence."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from truecount.words import counted, money
from truecount_analysis.advice import regressions
from truecount_analysis.advice.regressions import Regressions, Tried
from truecount_analysis.statistics import costs
from truecount_analysis.statistics.intervals import Interval
from truecount_api.answers.advice import trials
from truecount_api.answers.advice.comparison import EXAMPLES, Compared, Comparer
from truecount_api.answers.advice.evidence import ONE_LOOK
from truecount_api.answers.advice.parameters import GateParameters
from truecount_api.answers.advice.shapes import Comparison, Gate, GateOutcome, SomeCases
from truecount_api.answers.envelope import Answer, answer, coded
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries.errors import Invalid

# Under these warnings, the failures may be among what is not counted.
_INCOMPLETE = ("settling", "settling_failed", "recounting", "pull_stalled", "backfilling")
_SAMPLES_OF_WORK = {"online", "benchmark"}  # in these layers a case stands for others like it
DEFAULT_COST_RISE = 1.0


class _Ruling(NamedTuple):
    outcome: GateOutcome
    reason: str


def gate(service: Service, asked: GateParameters) -> Answer[Gate]:
    comparer = Comparer(service, asked)

    def read() -> tuple[Gate, list[CodedWarning]]:
        try:
            compared = comparer.read()
        except Invalid as refusal:
            if refusal.code != "unknown_value":
                raise
            return _gate(_Ruling("not_enough_data", str(refusal)), asked, None, None), []
        cases = _by_case(compared) if _kind(asked, compared) == "cases" else None
        comparison = compared.data
        ruling, ratio_ci = _on_rate(comparison), comparison["cost_per_correct_ratio_ci"]
        if cases:
            ruling, ratio_ci = _on_cases(cases, compared), _ratio_on_cases(compared) or ratio_ci
            comparison["samples_needed"] = None  # they would be for the rate
        if ruling.outcome == "pass":
            objections = filter(None, (_on_budget(comparison, asked), _on_rise(comparison, ratio_ci, asked)))
            ruling = min(objections, key=lambda its: its.outcome != "over_budget", default=ruling)
        warnings = [warning for warning in compared.warnings if not (cases and warning == ONE_LOOK)]
        if cases:
            warnings += trials.unnumbered([row for arm in compared.arms for row in arm.evidence.trials])
        if ruling.outcome == "pass":
            warnings += _unlimited_cost(comparison, asked)
        return _gate(ruling, asked, comparison, cases), warnings

    result = answer(service, comparer.query, comparer.bound, asked.wait, read)
    for warning in result["warnings"]:
        if warning["code"] in _INCOMPLETE and result["data"]["outcome"] == "pass":
            result["data"] |= {"outcome": "not_enough_data", "reason": warning["message"]}
    return result


def _kind(asked: GateParameters, compared: Compared) -> Literal["rate", "cases"]:
    if asked.kind:
        return asked.kind
    pairs = compared.pairs
    if not pairs or not pairs.shared or pairs.without_case or _SAMPLES_OF_WORK & compared.layers:
        return "rate"
    return "cases" if regressions.is_too_small(pairs.shared + pairs.only_baseline, asked.margin) else "rate"


def _by_case(compared: Compared) -> Regressions:
    before, after = (arm.evidence.trials_by_case() for arm in compared.arms)
    return regressions.regressions({case: (its, after.get(case, Tried())) for case, its in before.items()})


def _ratio_on_cases(compared: Compared) -> Interval | None:
    before, after = (arm.sample for arm in compared.arms)
    if before and after and compared.pairs and compared.pairs.complete:
        return costs.ratio_on_these_cases(before, after, compared.pairs)
    return None


def _on_rate(comparison: Comparison) -> _Ruling:
    outcomes: dict[str, GateOutcome] = {"worse": "regression", "inconclusive": "not_enough_data"}
    return _Ruling(outcomes.get(comparison["verdict"], "pass"), comparison["reason"])


def _on_cases(cases: Regressions, compared: Compared) -> _Ruling:
    if cases.broken:
        return _Ruling("regression", f"{counted(len(cases.broken), 'case')} passed before, and not now.")
    if cases.fell_together or compared.data["verdict"] == "worse":
        return _Ruling("regression", "The cases pass less often than before, by more than luck explains.")
    if cases.missing:
        reason = f"{counted(len(cases.missing), 'case')} passed before, with no verdict now."
        return _Ruling("not_enough_data", reason)
    if not cases.passing:
        return _Ruling("not_enough_data", "The candidate passes none of the baseline's cases.")
    if compared.shortfall > compared.data["margin"]:
        return _Ruling("not_enough_data", "Less of the candidate is graded, and that may hide a failure.")
    return _Ruling(
        "pass", "No case that passed now fails" + (", but for flaky ones." if cases.flaky else ".")
    )


def _on_budget(comparison: Comparison, asked: GateParameters) -> _Ruling | None:
    if asked.budget is None:
        return None
    candidate = comparison["candidate"]
    if candidate["unpriced"]:
        reason = f"The budget cannot be checked. Decisions with no price: {candidate['unpriced']:,}."
        return _Ruling("not_enough_data", reason)
    if not candidate["correct"]:
        return _Ruling("over_budget", "No decision is correct.")
    if not (interval := candidate["cost_per_correct_ci"]):
        return _Ruling("not_enough_data", "One case shows nothing of how costs vary.")
    reason = (
        f"A correct decision costs {money(candidate['cost_per_correct_usd'])} (95% CI {money(interval[0])} to"
        f" {money(interval[1])}), and the budget is {money(asked.budget)}."
    )
    return _against(interval, asked.budget, reason)


def _on_rise(comparison: Comparison, interval: Interval | None, asked: GateParameters) -> _Ruling | None:
    """With no limit and no budget, it objects only to a large rise that buys no proven gain."""
    is_stated = asked.max_cost_rise is not None
    if not is_stated and (asked.budget is not None or comparison["verdict"] == "better"):
        return None
    rise = DEFAULT_COST_RISE if asked.max_cost_rise is None else asked.max_cost_rise
    sides = comparison["baseline"], comparison["candidate"]
    if sides[1]["cost_per_correct_usd"] == 0 and not sides[1]["unpriced"]:
        return None
    if not interval or (is_stated and any(side["unpriced"] for side in sides)):
        reason = "The rise in cost cannot be checked: a cost per correct is unknown, or the baseline is free."
        before, after = (side["cost_per_correct_ci"] for side in sides)
        seems_over = before and after and after[0] > (1 + rise) * before[1]
        return _Ruling("not_enough_data", reason) if is_stated or seems_over else None
    reason = (
        f"A correct decision costs {comparison['cost_per_correct_ratio']:.2f} times the baseline's (95% CI"
        f" {interval[0]:.2f} to {interval[1]:.2f}), and `max_cost_rise` allows {1 + rise:g} times."
    )
    ruling = _against(interval, 1 + rise, reason)
    return ruling if is_stated or (ruling and ruling.outcome == "over_budget") else None


def _unlimited_cost(comparison: Comparison, asked: GateParameters) -> Iterator[CodedWarning]:
    """Without this, a pass would seem to vouch for a cost that nothing held it to."""
    if asked.budget is not None or asked.max_cost_rise is not None:
        return
    ratio, candidate = comparison["cost_per_correct_ratio"], comparison["candidate"]
    cure = "To gate on cost, give `budget` or `max_cost_rise`."
    if ratio is None and (candidate["unpriced"] or candidate["spend_usd"]):
        yield coded("cost_unchecked", f"It passes, but the rise in its cost is not known. {cure}")
    elif ratio and ratio > 1 + DEFAULT_COST_RISE:
        message = f"It passes, but a correct decision costs {ratio:.2f} times the baseline's. {cure}"
        yield coded("cost_unchecked", message)


def _against(interval: Interval, limit: float, reason: str) -> _Ruling | None:
    if interval[1] <= limit:
        return None
    return _Ruling("over_budget" if interval[0] > limit else "not_enough_data", reason)


def _gate(
    ruling: _Ruling, asked: GateParameters, comparison: Comparison | None, cases: Regressions | None
) -> Gate:
    def some(names: list[str]) -> SomeCases:
        return {"count": len(names), "examples": names[:EXAMPLES]}

    return {
        "outcome": ruling.outcome,
        "reason": ruling.reason,
        "budget_usd": asked.budget,
        "comparison": comparison,
        "kind": "cases" if cases else "rate" if comparison else None,
        "max_cost_rise": asked.max_cost_rise,
        "broken": some(cases.broken) if cases else None,
        "flaky": some(cases.flaky) if cases else None,
        "missing": some(cases.missing) if cases else None,
    }
