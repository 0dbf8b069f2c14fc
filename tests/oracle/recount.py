"""The twelve counting rules, applied slowly and all at once, to check the service against.

Nothing here or in the modules that it imports shares code with the product. It reads the standard
attribute names only, and knows no bundled prices.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from tests.support.records import SECOND

from . import other_costs
from .calls import Usage
from .config import Config
from .decisions import DESCRIPTIVE, Decision, Decisions
from .grades import SOURCES, standing
from .reading import UNREADABLE, instant, money, text

VERDICT_KEYS = ("reason", "grader_revision")
GRADE_FILTERS = ("evaluation", "grader")


@dataclass
class Verdict:
    decision: Decision
    correct: bool
    description: dict
    is_step: bool
    has_steps: bool


@dataclass
class Expense:
    """One line of /spend. `decision` describes it, and a verdict on any of `holders` makes it graded."""

    decision: Decision
    cost: Decimal | None
    holders: list = field(default_factory=list)
    graders: bool = False
    calls: int = 0
    failed_calls: int = 0
    tokens: dict = field(default_factory=dict)
    unpriced: bool = False
    crashed: bool = False
    ends_a_crash: bool = False


class Recount:
    def __init__(self, records, config=None):
        self.decisions = Decisions(records, config or Config())
        self.holders = defaultdict(list)
        for decision in self.decisions.all:
            if len(decision.calls) == 1 or not all(grade.voided for grade in decision.grades):
                for call in decision.calls:
                    self.holders[call].append(decision)
        # Each of the agents' calls by itself, and each decision with no calls, with where it lies.
        places = {its: self._place(call) for call, its in self.decisions.of_call.items() if not call.graders}
        places |= self.decisions.call_less
        self.crash = {its: self.decisions.forest.crash_over(place) for its, place in places.items()}
        in_order = {its: places[its] for its in sorted(places, key=lambda its: its.time)}
        runs = set(self.crash.values()) - {None}
        self.last = {run: last for run in runs if (last := self._last_of(run, in_order))}
        self.expenses = [*self._call_expenses(), *self._stated_expenses(), *self._grading_expenses()]

    def data(self, route, **filters):
        """What the service should put under `data`, the interval aside."""
        return getattr(self, f"_{route}")(filters)

    def verdicts(self, source, filters):
        """Every decision's verdict from one source (R8), and how the decisions nest (R11)."""
        stands = {}
        for decision in self.decisions.all:
            grades = [
                grade
                for grade in decision.grades
                if all(_allows(filters, name, getattr(grade, name)) for name in GRADE_FILTERS)
            ]
            if grades := standing(grades, source):
                stands[decision] = grades
        nested = [(inner, outer) for inner in stands for outer in self._above(inner) if outer in stands]
        steps, with_steps = {inner for inner, _ in nested}, {outer for _, outer in nested}
        verdicts = []
        for decision, grades in stands.items():
            wrong = [grade for grade in grades if grade.outcome == "incorrect"]
            why = {name: text((wrong or grades)[0].attributes, name) for name in VERDICT_KEYS}
            nesting = decision in steps, decision in with_steps
            verdicts.append(Verdict(decision, not wrong, decision.description | why, *nesting))
        return verdicts

    def rests_on_a_tie(self):
        """Whether some call's largest episodes are equal in size and time, so that either may describe it."""
        ranks = [sorted(map(_rank, holders)) for holders in self.holders.values()]
        return any(len(rank) > 1 and rank[0] == rank[1] for rank in ranks)

    def _place(self, call):
        """Its earliest, unless one at the same time is in a run that crashed."""
        first, crash_over = call.sightings[0], self.decisions.forest.crash_over
        beside = (s.place for s in call.sightings if not (s.stand_in or s.graders) and s.start <= first.end)
        return next(filter(crash_over, beside), first.place)

    def _last_of(self, run, places):
        """The call that a crashed run counts with. An attempt that was made again has none."""
        its = [one for one in places if self.crash[one] == run]
        if sound := [one for one in its if not any(call.failed for call in one.calls)]:
            graded_at = [
                span
                for holder in self.holders[next(iter(sound[-1].calls), None)]
                for span in self.decisions.spans_over_failures(holder.calls, holder.grades)
            ]
            return sound[-1] if set(graded_at) & set(self.decisions.forest.path(run)) else its[-1]
        later = [
            one for one, at in places.items() if at and at.trace == run.trace and one.time > its[-1].time
        ]
        retried = any(not (c.failed or c.no_call or c.cache_hit) for one in later for c in one.calls)
        return None if retried and not self.decisions.forest.is_a_named_run(run) else its[-1]

    def _above(self, decision):
        one_call = next(iter(decision.calls), None)
        return [other for other in self.holders[one_call] if decision.calls < other.calls]

    def _counted(self, source, filters):
        innermost = filters.get("level") == "step"
        return [
            verdict
            for verdict in self.verdicts(source, filters)
            if (verdict.is_step and not verdict.has_steps if innermost else not verdict.is_step)
            and _passes(filters, verdict.decision.time, verdict.description)
        ]

    def _headline(self, filters):
        source = filters.get("source", "math")
        figures = {"source": source, **_figures(self._counted(source, filters))}
        # The rules define coverage under descriptive filters only.
        if not filters.keys() & {*GRADE_FILTERS, *VERDICT_KEYS}:
            agents = [expense for expense in self._expenses(filters) if not expense.graders]
            graded = [expense for expense in agents if _is_graded(expense, [source])]
            figures["coverage"] = _ratio(_total(graded), _total(agents))
            figures |= _crashes(self._lost(filters))
        return figures

    def _breakdown(self, filters):
        keys = filters["by"].split(",")
        groups = defaultdict(list)
        for verdict in self._counted(filters.get("source", "math"), filters):
            values = verdict.description | _periods(verdict.decision.time, _zone(filters))
            groups[tuple(values.get(key) for key in keys)].append(verdict)
        lost = defaultdict(list)
        for expense in self._lost(filters) if set(keys).isdisjoint(VERDICT_KEYS) else ():
            values = expense.decision.description | _periods(expense.decision.time, _zone(filters))
            lost[tuple(values.get(key) for key in keys)].append(expense)
        rows = [
            dict(zip(keys, values, strict=True))
            | _figures(groups[values])
            | (_crashes(lost[values]) if set(keys).isdisjoint(VERDICT_KEYS) else {})
            for values in {*groups, *(values for values, its in lost.items() if any(_crashes(its).values()))}
        ]
        return {"rows": rows}

    def _lost(self, filters):
        """The spend of crashed runs that has no verdict."""
        source = filters.get("source", "math")
        return [its for its in self._expenses(filters) if its.crashed and not _is_graded(its, [source])]

    def _correction(self, filters):
        math, reality = self._counted("math", filters), self._counted("reality", filters)
        priced = [v.decision for v in math if v.correct and v.decision.cost is not None]
        spend = _total(priced)
        correct = sum(verdict.correct for verdict in math + reality)
        per_correct = _ratio(spend, correct) if priced else None
        naive = {"spend_usd": spend, "correct": correct, "cost_per_correct_usd": per_correct}
        true = {name: _figures(math)[name] for name in naive}
        factor = _ratio(true["cost_per_correct_usd"], naive["cost_per_correct_usd"])
        return {"naive": naive, "true": true, "factor": factor}

    def _agreement(self, filters):
        others = {verdict.decision: verdict for verdict in self.verdicts(filters["b"], filters)}
        pairs = [
            (a.correct, b.correct)
            for a in self.verdicts(filters["a"], filters)
            if (b := others.get(a.decision))
            and not (a.is_step and b.is_step)
            and _passes(filters, a.decision.time, a.decision.description)
        ]
        return {
            "both": pairs.count((True, True)),
            "only_a": pairs.count((True, False)),
            "only_b": pairs.count((False, True)),
            "neither": pairs.count((False, False)),
        }

    def _spend(self, filters):
        expenses = self._expenses(filters)
        agents = [expense for expense in expenses if not expense.graders]
        graded = _total(expense for expense in agents if _is_graded(expense, [*SOURCES, "unknown"]))
        return {
            "calls": sum(expense.calls for expense in expenses),
            "failed_calls": sum(expense.failed_calls for expense in expenses),
            "input_tokens": sum(expense.tokens.get("input", 0) for expense in expenses),
            "output_tokens": sum(expense.tokens.get("output", 0) for expense in expenses),
            "unpriced_calls": sum(expense.unpriced for expense in expenses),
            "spend_usd": _total(expenses),
            "graded_usd": graded,
            "grader_usd": _total(expenses) - _total(agents),
            "ungraded_usd": _total(agents) - graded,
        }

    def _expenses(self, filters):
        return [e for e in self.expenses if _passes(filters, e.decision.time, e.decision.description)]

    def _call_expenses(self):
        for call, alone in self.decisions.of_call.items():
            holders = self.holders[call]
            largest, crash = min(holders, key=_rank), self.crash.get(alone)
            line = Expense(largest, alone.calls_cost, holders, call.graders, crashed=bool(crash))
            line.ends_a_crash = self.last.get(crash) is alone
            if not call.cache_hit:
                line.tokens = alone.tokens
            if not call.cache_hit and not call.no_call:
                line.calls, line.failed_calls = int(not call.failed), int(call.failed)
                line.unpriced = not call.failed and line.cost is None
            yield line
            for amount in self.decisions.calls.costs_with(call):
                yield _other(largest, amount, holders, graders=call.graders, crashed=bool(crash))

    def _stated_expenses(self):
        for decision in self.decisions.all + self.decisions.unmatched:
            above = self._above(decision)
            amounts = other_costs.of_grades(decision.grades)
            if (
                len(decision.calls) > 1
                and decision.states_a_cost
                and not any(its.states_a_cost for its in above)
            ):
                amounts.append(max((decision.calls_cost or 0) - self.decisions.known_cost(decision.calls), 0))
            crashed = all(
                map(self.crash.get, [self.decisions.of_call[call] for call in decision.calls] or [decision])
            )
            holders = [] if decision in self.decisions.unmatched else [decision, *above]
            yield from (_other(decision, amount, holders, crashed=crashed) for amount in amounts)
        for decision in self.decisions.call_less:
            crash = self.crash[decision]
            line = Expense(decision, decision.calls_cost, [decision], tokens=Usage(decision.grades).counts)
            line.crashed, line.ends_a_crash = bool(crash), self.last.get(crash) is decision
            yield line

    def _grading_expenses(self):
        for decision in self.decisions.all + self.decisions.unmatched:
            fees = {
                (grade.source, grade.evaluation, money(grade.attributes, "grader_cost"))
                for grade in decision.grades
                if not self._paid_through_calls(grade)
            }
            yield from (Expense(decision, amount, graders=True) for _, _, amount in fees if amount)

    def _paid_through_calls(self, grade):
        grader = self.decisions.forest.grader_over(grade.seat)
        return grader and self.decisions.calls.any_of_a_grader_under(grader)


def _other(decision, amount, holders, **more):
    unknown = amount == UNREADABLE
    return Expense(decision, None if unknown else amount, holders, unpriced=unknown, **more)


def _crashes(lost):
    return {"crashed": sum(expense.ends_a_crash for expense in lost), "crashed_usd": _total(lost)}


def _rank(decision):
    return -len(decision.calls), decision.time


def _figures(verdicts):
    priced = [verdict for verdict in verdicts if verdict.decision.cost is not None]
    spend = _total(verdict.decision for verdict in priced)
    correct = sum(verdict.correct for verdict in verdicts)
    return {
        "decisions": len(verdicts),
        "correct": correct,
        "correct_rate": _ratio(correct, len(verdicts)),
        "spend_usd": spend,
        "unpriced": len(verdicts) - len(priced),
        "cost_per_correct_usd": _ratio(spend, sum(verdict.correct for verdict in priced)),
    }


def _is_graded(expense, sources):
    return any(standing(holder.grades, source) for holder in expense.holders for source in sources)


def _total(items):
    return sum((item.cost or 0 for item in items), Decimal(0))


def _ratio(part, whole):
    return Decimal(part) / whole if whole and part is not None else None


def _allows(filters, name, value):
    wanted = filters.get(name)
    return wanted is None or value in (wanted if isinstance(wanted, list) else [wanted])


def _passes(filters, time, description):
    filters = {"layer": "all" if "run" in filters else "online", **filters}
    if filters["layer"] == "all":
        del filters["layer"]
    descriptive = ("service", "model", "lead_model", *DESCRIPTIVE, *VERDICT_KEYS)
    names = [name for name in filters if name in descriptive or name.startswith("label.")]
    return (
        all(_allows(filters, name, description.get(name)) for name in names)
        and ("from" not in filters or time >= instant(filters["from"], _zone(filters)))
        and ("to" not in filters or time < instant(filters["to"], _zone(filters)))
    )


def _zone(filters):
    return ZoneInfo(filters.get("tz", "UTC"))


def _periods(time, zone):
    local = datetime.fromtimestamp(time // SECOND, zone)
    return {
        "hour": local.replace(minute=0, second=0).isoformat(),
        "day": local.date().isoformat(),
        "week": (local.date() - timedelta(days=local.weekday())).isoformat(),
    }
