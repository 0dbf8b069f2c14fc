"""Reads each model's trials of each case, within limits."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecount_api.answer import Row, run, statement
from truecount_api.service import Service
from truecount_queries.errors import Invalid

MAX_DECISIONS = 2_000_000
MAX_MODELS = 50  # of one type
MAX_TYPES = 200
MAX_GROUPS = 100_000  # of type, model and graders

# The columns of the query `attempts`, with a number for each type and model.
_ROW = np.dtype(
    [
        ("type", "i2"),
        ("model", "i2"),
        ("case_hash", "u8"),
        *((name, "u4") for name in ("scored", "passes", "crashes")),
        *((name, "f8") for name in ("cost", "fees")),
        *(
            (name, "u4")
            for name in ("unpriced_trials", "apart", "several", "ungraded_calls", "ungraded_crashes")
        ),
    ]
)
Rows = NDArray[np.void]


class Attempts(NamedTuple):
    """Of one type of decision."""

    models: list[str]  # in order of name
    rows: Rows  # one for each model and case
    traced_check_usd: float | None  # the mean cost of the checkers' own calls, unless a price is unknown


class Reading(NamedTuple):
    by_type: dict[str, Attempts]
    unpaired: int  # decisions with no case, or no model


def read(service: Service, bound: dict[str, Any]) -> Reading:
    # From stored sums where it can be, so that a refusal is quick.
    checked = run(service, "checked", bound | {"limit": MAX_GROUPS})
    _limit(len(checked), MAX_GROUPS - 1, "combinations of type, model and graders", "Narrow the filters")
    paired = [row for row in checked if row["selected"] and row["lead"] and row["checks_with_case"]]
    decisions = sum(row["checks_with_case"] for row in paired)
    unpaired = sum(row["checks"] for row in checked if row["selected"]) - decisions
    models: defaultdict[str, set[str]] = defaultdict(set)
    for row in paired:
        models[row["decision_type"]].add(row["lead"])
    most_models = max(map(len, models.values()), default=0)
    _limit(most_models, MAX_MODELS, "models on one type of decision", "Name some with `lead_model`")
    _limit(len(models), MAX_TYPES, "types of decision", "Name some with `decision_type`")
    _limit(decisions, MAX_DECISIONS, "decisions that have a case", "Narrow `from`, `run` or `lead_model`")
    if not models:
        return Reading({}, unpaired)

    names = {kind: sorted(its) for kind, its in sorted(models.items())}
    table, traced = _table(service, bound, names), _traced_check_costs(checked)
    # In a fixed order, so that the same data gives the same sums to the last digit.
    table = table[np.lexsort((table["case_hash"], table["model"], table["type"]))]
    _, *of_types = np.split(table, np.searchsorted(table["type"], range(len(names))))
    by_type = {
        kind: Attempts(names[kind], rows, traced[kind]) for kind, rows in zip(names, of_types, strict=True)
    }
    return Reading(by_type, unpaired)


def _limit(found: int, most: int, what: str, cure: str) -> None:
    if found > most:
        raise Invalid(f"Cascades are sought among at most {most:,} {what}. {cure}.", code="too_many_rows")


def _table(service: Service, bound: dict[str, Any], names: dict[str, list[str]]) -> Rows:
    """A row whose type and model are not among `names` has -1 for both."""
    # Trials with no verdict make rows too, which the count of decisions did not bound.
    most = 2 * MAX_DECISIONS
    columns = service.store.engine.columns(statement("attempts", bound | {"limit": most + 1}))
    if not columns:
        return np.empty(0, _ROW)
    kinds, leads, *figures = columns
    _limit(len(kinds), most, "pairs of a model and a case", "Narrow the filters")
    numbers = {
        (kind, model): (of_type, of_model)
        for of_type, kind in enumerate(names)
        for of_model, model in enumerate(names[kind])
    }
    numbered = (numbers.get(pair, (-1, -1)) for pair in zip(kinds, leads, strict=True))
    return np.rec.fromarrays([*np.fromiter(numbered, "2i2", len(kinds)).T, *figures], dtype=_ROW)


def _traced_check_costs(checked: list[Row]) -> dict[str, float | None]:
    """By type. A traced call names no answer, so all that its grader has checked share its cost."""
    checks: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by grader and type
    totals: Counter[str] = Counter()
    for row in checked:
        totals[row["decision_type"]] += row["checks"]
        for grader in row["graders"] if row["checks"] else ():
            checks[grader][row["decision_type"]] += row["checks"]
    spent: defaultdict[str, float] = defaultdict(float)
    unknown = set()
    for row in sorted((row for row in checked if not row["checks"]), key=repr):
        [grader], stated = row["graders"], row["decision_type"]
        shares = {stated: 1} if stated and stated in checks[grader] else checks[grader]
        for kind, share in shares.items():
            spent[kind] += float(row["traced_usd"]) * share / sum(shares.values())
            if row["traced_unpriced"]:
                unknown.add(kind)
    return {kind: None if kind in unknown else spent[kind] / total for kind, total in totals.items() if total}
