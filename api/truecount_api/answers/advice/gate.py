"""A comparison as a release gate, which passes only on evidence."""

from typing import Literal

from truecount.words import counted
from truecount_analysis.advice import regressions
from truecount_analysis.advice.regressions import Regressions, Tried
from truecount_api.answers.advice import cost_limits, trials
from truecount_api.answers.advice.comparison import EXAMPLES, Compared, Comparer
from truecount_api.answers.advice.cost_limits import Ruling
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


def gate(service: Service, asked: GateParameters) -> Answer[Gate]:
    comparer = Comparer(service, asked)

    def read() -> tuple[Gate, list[CodedWarning]]:
        try:
            compared = comparer.read()
        except Invalid as refusal:
            if refusal.code != "unknown_value":
                raise
            return _gate(Ruling("not_enough_data", str(refusal)), asked, None, None), []
        cases = _by_case(compared) if _kind(asked, compared) == "cases" else None
        comparison = compared.data
        ruling = _on_cases(cases, compared) if cases else _on_rate(comparison)
        warnings = [warning for warning in compared.warnings if not (cases and warning == ONE_LOOK)]
        if cases:
            comparison["samples_needed"] = None  # they would be for the rate
            warnings += trials.unnumbered([row for arm in compared.arms for row in arm.evidence.trials])
        if ruling.outcome == "pass" and not asked.any_cost:
            on_cost = cost_limits.ruling(compared, asked, on_cases=bool(cases))
            if on_cost and on_cost.outcome == "pass":
                warnings.append(coded("cost_unchecked", on_cost.reason))
            elif on_cost:
                ruling = on_cost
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


def _on_rate(comparison: Comparison) -> Ruling:
    outcomes: dict[str, GateOutcome] = {"worse": "regression", "inconclusive": "not_enough_data"}
    return Ruling(outcomes.get(comparison["verdict"], "pass"), comparison["reason"])


def _on_cases(cases: Regressions, compared: Compared) -> Ruling:
    if cases.broken:
        reason = f"{counted(len(cases.broken), 'case')} passed before, and not now."
        if all(row["trials"] <= 1 for arm in compared.arms for row in arm.evidence.trials):
            reason += " In one trial a flaky case looks the same, so run 3 or more if yours may be flaky."
        return Ruling("regression", reason)
    if cases.fell_together or compared.data["verdict"] == "worse":
        return Ruling("regression", "The cases pass less often than before, by more than luck explains.")
    if cases.missing:
        reason = f"{counted(len(cases.missing), 'case')} passed before, with no verdict now."
        return Ruling("not_enough_data", reason)
    if cases.unsettled:
        reason = (
            f"{counted(len(cases.unsettled), 'case')} passed less often than before, in too few trials to"
            f" tell broken from flaky. Run both sides again with {cases.trials_needed} trials."
        )
        return Ruling("not_enough_data", reason)
    if not cases.passing:
        return Ruling("not_enough_data", "The candidate passes none of the baseline's cases.")
    if compared.shortfall > compared.data["margin"]:
        return Ruling("not_enough_data", "Less of the candidate is graded, and that may hide a failure.")
    return Ruling("pass", "No case that passed now fails" + (", but for flaky ones." if cases.flaky else "."))


def _gate(
    ruling: Ruling, asked: GateParameters, comparison: Comparison | None, cases: Regressions | None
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
        "unsettled": some(cases.unsettled) if cases else None,
        "trials_needed": cases.trials_needed if cases else None,
    }
