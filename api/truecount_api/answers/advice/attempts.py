"""Reads each model's trials of each case, within limits."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecount_api.answers.envelope import Row, run, statement
from truecount_api.server.service import Service
from truecount_queries.errors import Invalid
from truecount_queries.schema.dimensions import REVISIONS
from truecount_queries.templates import filled

MAX_DECISIONS = 2_000_000
MAX_MODELS = 50  # of one type
MAX_TYPES = 200
MAX_GROUPS = 100_000  # of type, model and graders

# Filters that choose among decisions, and not among the calls of the graders that checked them.
_OF_DECISIONS = ("decision_type", "reason", "grader_revision")
# Filters that a grader's calls pass only if they state as much as the decisions do.
_OFTEN_UNSTATED = (
    *("difficulty", "run", "case", "trial", "conversation", "label_keys", "label_values"),
    *REVISIONS,
)

# With one number for its type and model a row has a fixed width, so millions are read as they arrive.
_NUMBERED = (
    "SELECT toInt32(transform(hex(type) || ' ' || hex(lead), {pairs:Array(String)},"
    " arrayEnumerate({pairs:Array(String)}), 0) - 1), * EXCEPT (type, lead) FROM"
)
_ROW = np.dtype(
    [
        ("model", "<i4"),
        ("case_hash", "<u8"),
        *((name, "<u4") for name in ("scored", "passes", "crashes", "checks")),
        *((name, "<f8") for name in ("cost", "fees")),
        *(
            (name, "<u4")
            for name in ("unpriced_trials", "apart", "several", "ungraded_calls", "ungraded_crashes")
        ),
    ]
)
Rows = NDArray[np.void]
Prices = dict[tuple[str, str], float | None]  # of one check, by grader and type, unless it is unknown


class Attempts(NamedTuple):
    """Of one type of decision."""

    models: list[str]  # in order of name
    rows: Rows  # one for each model and case
    traced_check_usd: float | None  # what the checkers' own calls cost for one decision, unless it is unknown


class Reading(NamedTuple):
    by_type: dict[str, Attempts]
    unpaired: int  # decisions with no case, or no model


def read(service: Service, bound: dict[str, Any]) -> Reading:
    checked = _checked(service, bound)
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
    prices = _prices(service, bound, checked)
    by_type = {
        kind: Attempts(names[kind], rows, _traced_check_usd(kind, paired, prices))
        for kind, rows in zip(names, _tables(service, bound, names), strict=True)
    }
    return Reading(by_type, unpaired)


def _checked(service: Service, bound: dict[str, Any]) -> list[Row]:
    """From stored sums where it can be, so that a refusal is quick."""
    rows = run(service, "checked", bound | {"limit": MAX_GROUPS})
    _limit(len(rows), MAX_GROUPS - 1, "combinations of type, model and graders", "Narrow the filters")
    return sorted(rows, key=repr)  # so that the same data gives the same sums to the last digit


def _limit(found: int, most: int, what: str, cure: str) -> None:
    if found > most:
        raise Invalid(f"Cascades are sought among at most {most:,} {what}. {cure}.", code="too_many_rows")


def _tables(service: Service, bound: dict[str, Any], names: dict[str, list[str]]) -> Iterator[Rows]:
    """For each type, the rows of its models in `names`, whose places there are their `model`."""
    pairs = [
        f"{kind.encode().hex()} {model.encode().hex()}".upper() for kind in names for model in names[kind]
    ]
    # Trials with no verdict make rows too, which the count of decisions did not bound.
    most = 2 * MAX_DECISIONS
    sql = f"{filled(_NUMBERED, {'pairs': pairs})} ({statement('attempts', bound | {'limit': most + 1})})"
    table = np.frombuffer(service.store.engine.encoded(sql, "RowBinary"), _ROW)
    _limit(len(table), most, "pairs of a model and a case", "Narrow the filters")
    table = table[np.lexsort((table["case_hash"], table["model"]))]
    firsts = list(accumulate(map(len, names.values()), initial=0))[:-1]
    _, *of_types = np.split(table, np.searchsorted(table["model"], firsts))
    for first, rows in zip(firsts, of_types, strict=True):
        rows["model"] -= first
        yield rows


def _traced_check_usd(kind: str, paired: list[Row], prices: Prices) -> float | None:
    """The mean over the decisions that cascades are made of, since others may have had other graders."""
    rows = [row for row in paired if row["decision_type"] == kind]
    spent = 0.0
    for row in rows:
        for grader in row["graders"]:
            if (price := prices.get((grader, kind), 0)) is None:
                return None
            spent += price * row["checks_with_case"]
    return spent / sum(int(row["checks_with_case"]) for row in rows)


def _prices(service: Service, bound: dict[str, Any], checked: list[Row]) -> Prices:
    """Filters must not make a checker free. So one with no calls under them is priced without them."""

    def without(*filters: str) -> Prices:
        lifted: dict[str, Any] = {name: [] for name in filters if bound[name]}
        return _shared_out(_checked(service, bound | lifted) if lifted else checked)

    near = without(*_OF_DECISIONS)
    if not any(bound[name] for name in _OFTEN_UNSTATED):
        return near
    # Calls with no grader's id, from elsewhere, could be any judge's.
    far = without(*_OF_DECISIONS, *_OFTEN_UNSTATED)
    return {(grader, kind): price for (grader, kind), price in far.items() if grader} | near


def _shared_out(checked: list[Row]) -> Prices:
    """A traced call names no answer, so all that its grader has checked share its cost."""
    checks: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by grader and type
    for row in checked:
        for grader in row["graders"] if row["checks"] else ():
            checks[grader][row["decision_type"]] += row["checks"]
    prices: Prices = {}
    # Where neither a judge nor a checker has an id, it is the judge that calls a model.
    if any(row["has_judge_without_id"] for row in checked):
        checks.pop("", None)
    for row in (row for row in checked if row["graders"] and not row["checks"]):
        [grader], stated = row["graders"], row["decision_type"]
        served = {stated: checks[grader][stated]} if stated and stated in checks[grader] else checks[grader]
        for kind in served:
            so_far = prices.get((grader, kind), 0)
            prices[grader, kind] = (
                None
                if so_far is None or row["traced_unpriced"]
                else so_far + float(row["traced_usd"]) / sum(served.values())
            )
    return prices
