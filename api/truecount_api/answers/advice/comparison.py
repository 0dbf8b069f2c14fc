"""A candidate against a baseline."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from truecount_analysis.advice import comparison as statistics
from truecount_analysis.advice.comparison import plain_difference
from truecount_analysis.statistics import costs, significance
from truecount_analysis.statistics.differences import Paired
from truecount_analysis.statistics.intervals import ALPHA
from truecount_analysis.statistics.methods import Method
from truecount_analysis.statistics.samples import Pairs, Side, Stratum
from truecount_api.answers import counts
from truecount_api.answers.advice import evidence
from truecount_api.answers.advice.evidence import Evidence, Key
from truecount_api.answers.advice.parameters import BOUNDARIES, CompareParameters
from truecount_api.answers.advice.shapes import Boundary, Comparison, Flip, Flips, MovedSlice
from truecount_api.answers.envelope import Answer, Row, answer, coded
from truecount_api.answers.parameters import BreakdownParameters
from truecount_api.answers.shapes import CodedWarning, Headline
from truecount_api.answers.warnings import SelectionWarnings
from truecount_api.server.service import Service
from truecount_queries.reports import catalogue

SLICED_BY = ("decision_type", "difficulty")
SLICES = ((), *((key,) for key in SLICED_BY))  # the whole, and each of those alone
EXAMPLES = 50


class Arm:
    def __init__(self, service: Service, selection: BreakdownParameters) -> None:
        bound = selection.bind()
        self.evidence = Evidence(service, selection, Stratum._fields, *SLICES)
        self.work = self.evidence.work("decision_type")
        self.sample = self.evidence.samples().get(())
        row = self.evidence.whole
        figures = counts.figures(row, bound["source"], self.sample)
        self.headline: Headline = {**figures, **counts.crashes(row), "coverage": row["coverage"]}
        usual = SelectionWarnings(service, selection, bound, row)
        self.warnings = counts.warnings(service, usual, selection, bound, [row])
        self.has_only_failures = any(warning["code"] == "only_failures" for warning in self.warnings)

    def side(self) -> Side | None:
        if not self.sample:
            return None
        strata = {Stratum(*key): sample for key, sample in self.evidence.samples(*Stratum._fields).items()}
        work = {kind: row for (kind,), row in self.evidence.work_of_every_type("decision_type").items()}
        coverage = evidence.coverage_by_type([kind for (kind,) in self.work], work)
        trials = self.evidence.trials_with_verdicts() if self.evidence.has_cases else None
        return Side(self.sample, strata, coverage, trials)

    def values_of(self, key: str) -> list[str | None]:
        return [
            value or None for value in sorted({v for row in self.work.values() for v in row[f"all_{key}"]})
        ]


class Compared(NamedTuple):
    data: Comparison
    warnings: list[CodedWarning]
    arms: tuple[Arm, Arm]
    layers: set[str]
    pairs: Pairs | None
    shortfall: float


class Comparer:
    def __init__(self, service: Service, asked: CompareParameters) -> None:
        self._service = service
        self._asked = asked
        *self._selections, both = asked.sides()
        self._both = Evidence(service, both, *SLICES)
        self._sides = evidence.sides_of(asked.key, asked.baseline, asked.candidate, *self._selections)
        self.query = catalogue.find("compare", asked.version)
        self.bound: dict[str, Any] = both.bind() | self._sides | {"margin": asked.margin}

    def read(self) -> Compared:
        asked = self._asked
        one, other = (Arm(self._service, selection) for selection in self._selections)
        for side, arm, value in (("baseline", one, asked.baseline), ("candidate", other, asked.candidate)):
            if not (arm.sample if asked.by == "grader_revision" else arm.work) and asked.by != "period":
                raise evidence.unknown(asked.by, value, self._known(), side)
        cased = one.evidence.has_cases and other.evidence.has_cases
        by_case = self._both.pairs(self._sides) if cased else {}
        rows = by_case.get((), {}).get((), [])
        pairs = evidence.as_pairs(rows) if rows else None
        layers = {layer or "" for arm in (one, other) for layer in arm.values_of("layer")}
        method, cost = asked.method_for(layers), costs.Change()
        if one.has_only_failures and other.has_only_failures:
            found = statistics.of_failures_alone(method)
        elif (before := one.side()) and (after := other.side()):
            found = statistics.compare(before, after, pairs, asked.margin, method)
            cost = costs.change(before.sample, after.sample, pairs if pairs and pairs.complete else None)
        else:
            reason = (
                f"The {'candidate' if before else 'baseline'} has no {one.headline['source']} verdict yet."
            )
            found = statistics.Comparison("inconclusive", reason, method)
        difference = found.difference
        paired = isinstance(difference, Paired)
        data: Comparison = {
            "by": asked.by,
            "verdict": found.verdict,
            "reason": found.reason,
            "margin": asked.margin,
            "samples_needed": found.plan.to_settle if found.plan else None,
            "paired": paired,
            "mix_adjusted": found.mix_differs and not paired,
            "difference": difference.estimate if difference else None,
            "difference_ci": found.interval,
            "interval_method": found.interval_method,
            "p_value": found.p_value,
            "cost_per_correct_difference_usd": cost.difference,
            "cost_per_correct_difference_ci": cost.difference_ci,
            "baseline": one.headline,
            "candidate": other.headline,
            "improved": _flips(rows, 1),
            "regressed": _flips(rows, -1),
            "slices": _slices(one, other, by_case if paired else {}, method),
            "boundaries": list(self._boundaries(one, other)) if difference else [],
            "method": method.value,
            "cost_per_correct_ratio": cost.ratio,
            "cost_per_correct_ratio_ci": cost.ratio_ci,
        }
        warnings = list(_warnings(data, found))
        if pairs and pairs.shared and not pairs.complete:
            message = (
                f"The sides share {pairs.shared:,} cases, but not all, so they are not"
                " paired. The baseline alone"
                f" has {pairs.only_baseline:,}, and the candidate {pairs.only_candidate:,}."
            )
            message += " Some decisions have no case." if pairs.without_case else ""
            warnings.append(coded("cases_differ", message, pairs.only_baseline + pairs.only_candidate))
        for name, arm in (("Baseline", one), ("Candidate", other)):
            warnings += [warning | {"message": f"{name}: {warning['message']}"} for warning in arm.warnings]
        return Compared(data, warnings, (one, other), layers, pairs, found.shortfall)

    def _known(self) -> list[str]:
        key = self._asked.key
        anywhere = self._asked.selection(layer=self._asked.layer or ["all" if key == "run" else "online"])
        return [value for (value,) in Evidence(self._service, anywhere, [key]).work(key)]

    def _boundaries(self, one: Arm, other: Arm) -> Iterator[Boundary]:
        for key in BOUNDARIES:
            if key != self._asked.by.removeprefix("lead_") and one.values_of(key) != other.values_of(key):
                yield {"key": key, "baseline": one.values_of(key), "candidate": other.values_of(key)}


def compare(service: Service, asked: CompareParameters) -> Answer[Comparison]:
    comparer = Comparer(service, asked)
    return answer(service, comparer.query, comparer.bound, asked.wait, lambda: comparer.read()[:2])


def _slices(
    one: Arm, other: Arm, by_case: dict[Key, dict[Key, list[Row]]], method: Method
) -> list[MovedSlice]:
    slices: list[MovedSlice] = []
    for key in SLICED_BY:
        before, after = one.evidence.samples(key), other.evidence.samples(key)
        if len(before.keys() | after.keys()) < 2:
            continue
        pairs = by_case.get((key,), {})
        for value in sorted(before.keys() & after.keys()):
            a, b = before[value], after[value]
            difference = plain_difference(a, b, evidence.as_pairs(pairs.get(value, ())))
            # Slices are small, and the correction looks far into the tails, so the test must be exact.
            if isinstance(difference, Paired):
                p_value = difference.p_value(method)
            else:
                p_value = method.p_value(significance.of_rates(a.rate, b.rate), difference.size)
            slices.append(
                {
                    "key": key,
                    "value": value[0] or None,
                    "baseline_rate": a.rate.value,
                    "candidate_rate": b.rate.value,
                    "difference": difference.estimate,
                    "p_value": p_value,
                    "moved": False,
                }
            )
    adjusted = significance.holm([1 if row["p_value"] is None else row["p_value"] for row in slices])
    for row, p_value in zip(slices, adjusted, strict=True):
        row["p_value"], row["moved"] = p_value, p_value < ALPHA
    return sorted(slices, key=lambda row: (not row["moved"], -abs(row["difference"])))


def _flips(rows: list[Row], direction: int) -> Flips:
    """The largest changes first."""
    moved = sorted(
        (row for row in rows if row["difference"] * direction > 0), key=lambda row: -abs(row["difference"])
    )
    examples: list[Flip] = [
        {"case": case, "baseline_rate": before, "candidate_rate": after}
        for row in moved
        for case, before, after in row["examples"]
    ]
    return {"count": sum(row["cases"] for row in moved), "examples": examples[:EXAMPLES]}


def _warnings(data: Comparison, found: statistics.Comparison) -> Iterator[CodedWarning]:
    for boundary in data["boundaries"]:
        one, other = (
            ", ".join(value or "none" for value in side[:5])
            for side in (boundary["baseline"], boundary["candidate"])
        )
        message = f"The {boundary['key']} differs too ({one} against {other}), and may be the cause."
        yield coded("boundary_differs", message)
    if found.mix_differs:
        within = "each case" if data["paired"] else "each layer, type and difficulty that both have"
        yield coded(
            "mix_differs", f"The mix of decisions differs, so the difference is taken within {within}."
        )
    if found.plan and found.method is Method.FIXED_SAMPLE:
        yield evidence.ONE_LOOK
    if found.shortfall:
        message = (
            f"About {found.shortfall:.1%} less of the candidate is graded. It passes only if that"
            " may all be wrong."
        )
        yield coded("less_graded", message)
    if data["difference_ci"] and data["p_value"] is None:
        yield coded("no_spread", "There is no p-value, since every outcome is the same.")
