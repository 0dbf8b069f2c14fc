"""A comparison as a release gate, which passes only on evidence."""

from truecount.advice import Comparison, Gate
from truecount.answers import Caveat
from truecount.cli.words import money
from truecount_api.advice.comparison import Comparer
from truecount_api.advice.parameters import GateParameters
from truecount_api.answer import Answer, answer
from truecount_api.service import Service
from truecount_queries.errors import Invalid

# Under these warnings, the failures may be among what is not counted.
_INCOMPLETE = ("settling", "settling_failed", "recounting", "pull_stalled", "backfilling")


def gate(service: Service, asked: GateParameters) -> Answer[Gate]:
    comparer = Comparer(service, asked)

    def read() -> tuple[Gate, list[Caveat]]:
        try:
            comparison, warnings = comparer.read()
        except Invalid as refusal:
            if refusal.code != "unknown_value":
                raise
            return {
                "outcome": "not_enough_data",
                "reason": str(refusal),
                "budget_usd": asked.budget,
                "comparison": None,
            }, []
        return _judged(comparison, asked.budget), warnings

    result = answer(service, comparer.query, comparer.bound, asked.wait, read)
    for warning in result["warnings"]:
        if warning["code"] in _INCOMPLETE and result["data"]["outcome"] == "pass":
            result["data"] |= {"outcome": "not_enough_data", "reason": warning["message"]}
    return result


def _judged(comparison: Comparison, budget: float | None) -> Gate:
    found: Gate = {
        "outcome": "pass",
        "reason": comparison["reason"],
        "budget_usd": budget,
        "comparison": comparison,
    }
    candidate = comparison["candidate"]
    cost = candidate["cost_per_correct_usd"]
    if comparison["verdict"] == "worse":
        return found | {"outcome": "regression"}
    if comparison["verdict"] == "inconclusive":
        return found | {"outcome": "not_enough_data"}
    if budget is not None and candidate["unpriced"]:
        reason = (
            f"The budget cannot be checked: {candidate['unpriced']:,} of the candidate's"
            " decisions have no price."
        )
        return found | {"outcome": "not_enough_data", "reason": reason}
    if budget is not None and (cost is None or cost > budget):
        reason = f"A correct decision costs {money(cost)}, and the budget is {money(budget)}."
        return found | {"outcome": "over_budget", "reason": reason if cost else "No decision is correct."}
    return found
