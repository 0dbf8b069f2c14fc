"""For each type of decision, the cheapest model that is good enough."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

from truecount.words import counted
from truecount_analysis.advice import routing as statistics
from truecount_analysis.advice.comparison import Comparison, compare, of_failures_alone
from truecount_analysis.statistics import costs
from truecount_analysis.statistics.methods import Method
from truecount_analysis.statistics.samples import Pairs, Sample, Side, Stratum
from truecount_api.answers.advice import evidence, volume
from truecount_api.answers.advice.evidence import Evidence, Key
from truecount_api.answers.advice.parameters import RoutingParameters
from truecount_api.answers.advice.shapes import ModelFigures, Route, Routing
from truecount_api.answers.advice.volume import Volume
from truecount_api.answers.envelope import Answer, Row, answer, coded
from truecount_api.answers.graders import standing
from truecount_api.answers.parameters import BreakdownParameters
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.warnings import SelectionWarnings, unpriced
from truecount_api.server.service import Service
from truecount_queries.reports import catalogue

CELL = ("decision_type", "lead_model")
MONTH_DAYS = 30


class _Adviser:
    def __init__(self, service: Service, asked: RoutingParameters, selection: BreakdownParameters) -> None:
        self._service, self._asked, self._selection = service, asked, selection
        self.found = Evidence(service, selection, CELL, (*CELL, "layer", "difficulty"), ())
        self.work = self.found.work(*CELL)
        if asked.baseline is not None and asked.baseline not in (models := {model for _, model in self.work}):
            raise evidence.unknown("model", asked.baseline, models, "baseline")
        self.lately = defaultdict(Volume, volume.lately(service, selection))
        self._pairs_by_type = cache(self._read_pairs)
        self._with_trials = cache(self._read_with_trials)
        self._models = _sides(self.found, self.work)
        self._failing_only = standing.failing_only(service, selection.bind(), *CELL)

    def routes(self) -> list[Route]:
        return [self._route(kind) for kind in sorted(self._models)]

    def only_failures(self) -> list[CodedWarning]:
        cells = [
            (kind, model)
            for kind, models in self._models.items()
            if self._have_only_failures(kind, *models)
            for model in models
        ]
        return standing.only_failures(
            {grader for cell in cells for grader in self._failing_only[cell]},
            sum(self.work[cell]["decisions"] for cell in cells),
            f"on {counted(len({kind for kind, _ in cells}), 'type')} of decision",
        )

    def _have_only_failures(self, kind: str, *models: str) -> bool:
        return all((kind, model) in self._failing_only for model in models)

    def _route(self, kind: str) -> Route:
        asked, models = self._asked, self._models[kind]
        current = asked.baseline if asked.baseline in models else self._most_used(kind)
        assert current is not None
        advice = statistics.advise(
            models, current, asked.margin, lambda name, alpha: self._compared(kind, current, name, alpha)
        )
        proposal, next_to_try = advice.proposal, advice.next_to_try
        found = proposal.comparison if proposal else None
        saved = 1 - proposal.cost_share if proposal else 0
        is_priced = costs.known_cost(models[current].sample) is not None
        recent = self.lately[kind, current]
        return {
            "decision_type": kind or None,
            "current": current,
            "proposed": proposal.model if proposal else current,
            "verdict": advice.verdict,
            "reason": advice.reason,
            "samples_needed": _needed(proposal),
            "cost_ratio": 1 / (1 - saved) if is_priced and saved < 1 else None,
            "saving_usd": saved * self.work[kind, current]["all_spend"] if is_priced else None,
            "monthly_saving_usd": saved * recent.spend_usd * MONTH_DAYS / recent.days
            if is_priced and not recent.is_idle
            else None,
            "difference": found.difference.estimate if found and found.difference else None,
            "difference_ci": found.interval if found else None,
            "interval_method": found.interval_method if found else None,
            "models": [
                _figures(name, models[name].sample, asked.source or "math") for name in sorted(models)
            ],
            "next_to_try": next_to_try.model if next_to_try else None,
            "next_to_try_samples_needed": _needed(next_to_try),
            "method": (found.method if found else self._method(kind, *models)).value,
            "volume_days": recent.days,
        }

    def _most_used(self, kind: str) -> str:
        """Among runs, the latest is no more current than the others."""
        models, lately = self._models[kind], {}
        if any("online" in self.work[kind, name]["all_layer"] for name in models):
            lately = {
                name: self.lately[kind, name].calls / max(self.work[kind, name]["all_calls"], 1)
                for name in models
            }
        return statistics.most_used(models, lately)

    def _compared(self, kind: str, current: str, other: str, alpha: float) -> Comparison:
        """As `/compare` does. Trials with no verdict take a query to find, and can only take a pass away."""
        models, margin, method = self._models[kind], self._asked.margin, self._method(kind, current, other)
        if self._have_only_failures(kind, current, other):
            return of_failures_alone(method)
        pairs = self._pairs(kind, current, other)
        found = compare(models[current], models[other], pairs, margin, method, alpha)
        if found.passes and self.found.has_cases:
            baseline, candidate = self._with_trials(kind, current), self._with_trials(kind, other)
            return compare(baseline, candidate, pairs, margin, method, alpha)
        return found

    def _method(self, kind: str, *models: str) -> Method:
        return self._asked.method_for(
            {layer for name in models for layer in self.work[kind, name]["all_layer"]}
        )

    def _pairs(self, kind: str, *models: str) -> Pairs | None:
        if not all(self.work[kind, name]["decisions_with_case"] for name in models):
            return None
        return evidence.as_pairs(self._pairs_by_type(*models).get((kind,), ()))

    def _read_pairs(self, current: str, other: str) -> dict[Key, list[Row]]:
        both = self._selection.model_copy(update={"lead_model": [current, other]})
        sides = evidence.sides_of("lead_model", current, other, both, both)
        return Evidence(self._service, both, CELL[:1]).pairs(sides)[CELL[:1]]

    def _read_with_trials(self, kind: str, model: str) -> Side:
        cell = self._selection.model_copy(update={"decision_type": [kind], "lead_model": [model]})
        return replace(self._models[kind][model], trials=Evidence(self._service, cell).trials_with_verdicts())


def routing(service: Service, asked: RoutingParameters) -> Answer[Routing]:
    selection = asked.selection()
    if not asked.lead_model:  # a filter on `model` would leave out the work that was handed on
        selection = selection.model_copy(update={"model": [], "lead_model": asked.model})
    bound = selection.bind() | {"baseline": asked.baseline, "margin": asked.margin}
    source = asked.source or "math"

    def read() -> tuple[Routing, list[CodedWarning]]:
        adviser = _Adviser(service, asked, selection)
        usual = SelectionWarnings(service, selection, bound, adviser.found.whole)
        rows = adviser.routes()
        unseen = {row["decision_type"] for row in rows if _has_busier(adviser, row, asked.baseline)}
        table = {
            row["decision_type"]: row["proposed"] if row["verdict"] == "switch" else row["current"]
            for row in rows
            if row["decision_type"] and row["decision_type"] not in unseen
        }
        warnings = unpriced("Decisions", sum(model["unpriced"] for row in rows for model in row["models"]))
        if any(row["samples_needed"] and row["method"] == "fixed_sample" for row in rows):
            warnings.append(evidence.ONE_LOOK)
        if unseen:
            message = (
                f"Types left out of the table, as their most used model has no verdict: {len(unseen):,}."
            )
            warnings.append(coded("baseline_absent", message, len(unseen)))
        if asked.baseline and (others := sum(row["current"] != asked.baseline for row in rows)):
            message = (
                f"Types on which the baseline has no verdict, and the most used model stands in: {others:,}."
            )
            warnings.append(coded("baseline_absent", message, others))
        warnings += usual.of_verdicts(source, source_by_default=not asked.source)
        warnings += adviser.only_failures() + standing.never_failing(service, source)
        return {"rows": rows, "table": table}, warnings + usual.crashes(source)

    return answer(service, catalogue.find("routing", asked.version), bound, asked.wait, read)


def _has_busier(adviser: _Adviser, route: Route, baseline: str | None) -> bool:
    """Told to use `current`, a router would move the type off a busier model that nothing has graded."""

    def use(kind: str, model: str) -> tuple[int, int]:
        return adviser.lately[kind, model].calls, adviser.work[kind, model]["all_calls"]

    return route["current"] != baseline and any(
        model and not its["decisions"] and use(kind, model) > use(kind, route["current"])
        for (kind, model), its in adviser.work.items()
        if kind == route["decision_type"]
    )


def _needed(proposal: statistics.Proposal | None) -> int | None:
    return proposal.comparison.plan.to_pass if proposal and proposal.comparison.plan else None


def _sides(found: Evidence, work: dict[Key, Row]) -> dict[str, dict[str, Side]]:
    """By type and model. A decision that names no model cannot be routed to."""
    strata: defaultdict[Key, dict[Stratum, Sample]] = defaultdict(dict)
    for (kind, model, layer, difficulty), sample in found.samples(*CELL, "layer", "difficulty").items():
        strata[kind, model][Stratum(layer, kind, difficulty)] = sample
    by_model: defaultdict[str, dict[str, Row]] = defaultdict(dict)
    for (kind, model), row in found.work_of_every_type(*CELL).items():
        by_model[model][kind] = row
    sides: defaultdict[str, dict[str, Side]] = defaultdict(dict)
    for (kind, model), sample in found.samples(*CELL).items():
        # With cases, a cell is absent from the earlier query if its first decision was counted since.
        if model and (kind, model) in work:
            sides[kind][model] = Side(
                sample, strata[kind, model], evidence.coverage_by_type([kind], by_model[model])
            )
    return sides


def _figures(model: str, sample: Sample, source: str) -> ModelFigures:
    return {
        "model": model,
        "source": source,
        "decisions": sample.decisions,
        "correct": sample.clusters.correct,
        "correct_rate": sample.rate.value,
        "correct_rate_ci": sample.rate.interval(),
        "interval_method": sample.rate.method,
        "spend_usd": round(sample.costs.x, 12),
        "unpriced": sample.decisions - round(sample.costs.n),
        "cost_per_correct_usd": sample.cost_per_correct,
        "cost_per_decision_usd": costs.known_cost(sample),
        "cost_per_correct_ci": costs.interval(sample),
    }
