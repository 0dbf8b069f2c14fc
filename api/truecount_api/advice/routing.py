"""For each type of decision, the cheapest model that is good enough."""

import time
from collections import defaultdict
from functools import cache

from truecount.advice import ModelFigures, Route, Routing
from truecount.answers import Caveat
from truecount_analysis import routing as statistics
from truecount_analysis.samples import Pairs, Sample, Side
from truecount_api.advice import evidence
from truecount_api.advice.evidence import Evidence, Key
from truecount_api.advice.parameters import RoutingParameters
from truecount_api.answer import Answer, Row, answer, caveat
from truecount_api.caveats import Caveats, unpriced
from truecount_api.service import Service
from truecount_queries import periods
from truecount_queries.reports import catalogue

CELL = ("decision_type", "model")
VOLUME_DAYS, MONTH_DAYS = 7, 30


def routing(service: Service, asked: RoutingParameters) -> Answer[Routing]:
    selection = asked.selection()
    bound = selection.bind() | {"baseline": asked.baseline, "margin": asked.margin}
    source = asked.source or "math"

    @cache
    def pairs(current: str, proposed: str) -> dict[Key, list[Row]]:
        both = selection.model_copy(update={"model": [current, proposed]})
        sides = evidence.sides_of("model", current, proposed, both, both)
        return Evidence(service, both, CELL[:1]).pairs(sides)[CELL[:1]]

    def read() -> tuple[Routing, list[Caveat]]:
        pairs.cache_clear()
        found = Evidence(service, selection, CELL, (*CELL, "difficulty"), ())
        caveats = Caveats(service, selection, bound, found.whole)
        work = found.work(*CELL)
        if asked.baseline is not None and asked.baseline not in (models := {model for _, model in work}):
            raise evidence.unknown("model", asked.baseline, models)
        end = min(time.time_ns(), selection.period()[1])
        last_week = {
            "start": periods.rfc3339(max(end - VOLUME_DAYS * periods.DAY, 0)),
            "to": periods.rfc3339(end),
        }
        lately = Evidence(service, selection.model_copy(update=last_week), CELL).work(*CELL)

        def route(kind: str, models: dict[str, Side]) -> Route:
            current = asked.baseline if asked.baseline in models else statistics.most_used(models)
            assert current is not None

            def pairs_with(proposed: str) -> Pairs | None:
                return (
                    evidence.as_pairs(pairs(current, proposed).get((kind,), ())) if found.has_cases else None
                )

            advice = statistics.advise(models, current, asked.margin, pairs_with)
            comparison = advice.comparison
            difference = comparison.difference if comparison else None
            now, then = (statistics.known_cost(models[name].sample) for name in (current, advice.proposed))
            saved = 1 - then / now if now and then is not None else None
            week = lately[kind, current]["all_spend"] if (kind, current) in lately else 0
            return {
                "decision_type": kind or None,
                "current": current,
                "proposed": advice.proposed,
                "verdict": advice.verdict,
                "reason": advice.reason,
                "samples_needed": advice.samples_needed,
                "cost_ratio": advice.cost_ratio,
                "saving_usd": None if saved is None else saved * work[kind, current]["all_spend"],
                "monthly_saving_usd": None if saved is None else saved * week * MONTH_DAYS / VOLUME_DAYS,
                "difference": difference.estimate if difference else None,
                "difference_ci": comparison.interval if comparison else None,
                "interval_method": difference.method if difference else None,
                "models": [_figures(name, side.sample, source) for name, side in sorted(models.items())],
            }

        rows = [route(kind, models) for kind, models in sorted(_sides(found, work).items())]
        # Told to use `current`, a router would move a type off a busier model that nothing has graded.
        unseen = {
            kind
            for (kind, model), its in work.items()
            for row in rows
            if model
            and not its["decisions"]
            and kind == row["decision_type"]
            and row["current"] != asked.baseline
            and its["all_calls"] > work[kind, row["current"]]["all_calls"]
        }
        table = {
            row["decision_type"]: row["proposed"] if row["verdict"] == "switch" else row["current"]
            for row in rows
            if row["decision_type"] and row["decision_type"] not in unseen
        }
        warnings = unpriced("Decisions", sum(model["unpriced"] for row in rows for model in row["models"]))
        if unseen:
            message = (
                f"Types left out of the table, as their most used model has no verdict: {len(unseen):,}."
            )
            warnings.append(caveat("baseline_absent", message, len(unseen)))
        if asked.baseline and (others := sum(row["current"] != asked.baseline for row in rows)):
            message = (
                f"Types on which the baseline has no verdict, and the most used model stands in: {others:,}."
            )
            warnings.append(caveat("baseline_absent", message, others))
        warnings += caveats.of_verdicts(source, source_by_default=not asked.source)
        return {"rows": rows, "table": table}, warnings + caveats.crashes(source)

    return answer(service, catalogue.find("routing", asked.version), bound, asked.wait, read)


def _sides(found: Evidence, work: dict[Key, Row]) -> dict[str, dict[str, Side]]:
    """By type and model. A decision that names no model cannot be routed to."""
    strata: defaultdict[Key, dict[tuple[str, str], Sample]] = defaultdict(dict)
    for (kind, model, difficulty), sample in found.samples(*CELL, "difficulty").items():
        strata[kind, model][kind, difficulty] = sample
    sides: defaultdict[str, dict[str, Side]] = defaultdict(dict)
    for (kind, model), sample in found.samples(*CELL).items():
        # With cases, a cell is absent from the earlier query if its first decision was counted since.
        if model and (kind, model) in work:
            sides[kind][model] = Side(
                sample, strata[kind, model], {kind: evidence.coverage(work[kind, model])}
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
        "cost_per_decision_usd": statistics.known_cost(sample),
    }
