"""For each type of decision, the cascades of models that nothing beats on both rate and cost."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from truecount_analysis.advice import cascades as statistics
from truecount_analysis.advice import common_cases
from truecount_analysis.statistics.costs import LEAST_PRICED_SHARE
from truecount_api.answers.advice import attempts
from truecount_api.answers.advice.attempts import Attempts, Reading, Rows
from truecount_api.answers.advice.parameters import CascadesParameters
from truecount_api.answers.advice.shapes import Cascade, Cascades, LeftOut, Policy, Search
from truecount_api.answers.envelope import Answer, answer, coded
from truecount_api.answers.graders import standing
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.warnings import SelectionWarnings
from truecount_api.server.service import Service
from truecount_queries.errors import Unavailable
from truecount_queries.reports import catalogue

NAMED = 5  # in a warning
PATIENCE_SECONDS = 60

_SLOTS = threading.BoundedSemaphore(2)  # each answer holds all its cases in memory


class _Shared(NamedTuple):
    """The models that are weighed, and their rows for the cases that all of them have tried."""

    models: list[str]
    rows: Rows  # by model, and then by case
    cases: int
    cases_left_out: int
    left_out: list[LeftOut]


class _Outcome(NamedTuple):
    search: Search
    cascades: list[Cascade]


def cascades(service: Service, asked: CascadesParameters) -> Answer[Cascades]:
    if not asked.lead_model:  # a filter on `model` would leave out the work that was handed on
        asked = asked.model_copy(update={"model": [], "lead_model": asked.model})
    bound = asked.bind()

    def read() -> tuple[Cascades, list[CodedWarning]]:
        usual = SelectionWarnings(service, asked, bound)
        if not _SLOTS.acquire(timeout=PATIENCE_SECONDS):
            raise Unavailable("Other cascades are being worked out; try again.", code="overloaded")
        try:
            reading = attempts.read(service, bound)
            outcomes = [_search(kind or None, its, asked) for kind, its in reading.by_type.items()]
        finally:
            _SLOTS.release()
        rows = [row for outcome in outcomes for row in outcome.cascades]
        data: Cascades = {
            "rows": sorted(rows, key=lambda row: row["cost_per_correct_usd"] or 0),
            "searches": [outcome.search for outcome in outcomes],
            "false_pass_rate": asked.false_pass_rate,
            "checker_cost_usd": asked.checker_cost,
            "interval_method": "bonferroni_over_cascades",
        }
        general = usual.of_verdicts("math", source_by_default=not asked.source)
        general += standing.doubts(service, bound | {"source": "math"})
        elsewhere = any(warning["code"] == "other_layers" for warning in general)
        crashes = sum(warning["count"] or 0 for warning in usual.crashes("math"))
        return data, [*_about_the_result(data, elsewhere), *_about_the_data(data, reading, crashes), *general]

    return answer(service, catalogue.find("cascades", asked.version), bound, asked.wait, read)


def _search(kind: str | None, tried: Attempts, asked: CascadesParameters) -> _Outcome:
    shared = _shared(tried, asked.min_cases)
    search: Search = {
        "decision_type": kind,
        "cases": shared.cases,
        "cases_left_out": shared.cases_left_out,
        "weighed": 0,
        "reason": None,
        "alone": [],
        "left_out": shared.left_out,
    }
    if not shared.models:
        enough = f"{asked.min_cases:,} cases" if (asked.min_cases or 1) > 1 else "a case"
        search["reason"] = f"No two models of known cost share {enough}."
        return _Outcome(search, [])
    if asked.checker_cost is None and tried.traced_check_usd is None:
        search["reason"] = "The checker made calls of unknown cost. Price them, or give `checker_cost`."
        return _Outcome(search, [])

    def mean(column: str) -> statistics.Floats:
        values: statistics.Floats = shared.rows[column] / shared.rows["scored"]
        return values.reshape(len(shared.models), shared.cases).T

    if asked.checker_cost is None:
        check_cost = mean("fees") + mean("checks") * (tried.traced_check_usd or 0)
    else:
        check_cost = mean("checks") * asked.checker_cost
    results = statistics.Results(mean("passes"), mean("crashes"), mean("cost"), check_cost)
    found = statistics.search(results, asked.false_pass_rate, asked.max_models)
    search["weighed"] = found.weighed
    search["alone"] = [_policy(kind, shared, its) for its in found.alone]
    if not found.cascades:
        search["reason"] = (
            "A model alone does as well as each cascade, on both rate and cost."
            if results.passed.any()
            else "No model passed any of the cases that they share."
        )
    return _Outcome(search, [_cascade(kind, shared, its) for its in found.cascades])


def _shared(found: Attempts, least: int | None) -> _Shared:
    names, rows, model = found.models, found.rows, found.rows["model"]
    hashes, case = np.unique(rows["case_hash"], return_inverse=True)
    scored, unpriced = (np.bincount(model, rows[name], len(names)) for name in ("scored", "unpriced_trials"))
    priced = scored >= LEAST_PRICED_SHARE * (scored + unpriced)
    tried = np.zeros((len(names), len(hashes)), bool)
    tried[model, case] = (rows["scored"] > 0) & priced[model]
    chosen = common_cases.choose(tried, least)
    common = np.asarray(tried[chosen].all(axis=0)) & bool(chosen)
    decided = np.bincount(model[rows["scored"] + rows["unpriced_trials"] > 0], minlength=len(names))
    left_out: list[LeftOut] = [
        {"model": name, "cases": int(decided[at]), "why": "few_shared_cases" if priced[at] else "unpriced"}
        for at, name in enumerate(names)
        if at not in chosen
    ]
    kept = rows[np.isin(model, chosen) & common[case]]
    return _Shared([names[at] for at in chosen], kept, int(common.sum()), int((~common).sum()), left_out)


def _policy(kind: str | None, shared: _Shared, found: statistics.Policy) -> Policy:
    return {
        "decision_type": kind,
        "models": [shared.models[at] for at in found.order],
        "cases": shared.cases,
        "correct": round(found.correct, 9),
        "correct_rate": found.correct / shared.cases,
        "correct_rate_ci": found.rate_interval,
        "spend_usd": round(found.spend, 12),
        "cost_per_case_usd": found.spend / shared.cases,
        "cost_per_correct_usd": found.spend / found.correct if found.correct else None,
        "cost_per_correct_ci": found.cost_per_correct_interval,
    }


def _cascade(kind: str | None, shared: _Shared, found: statistics.Policy) -> Cascade:
    return {
        **_policy(kind, shared, found),
        "checker_usd": round(found.checker_spend, 12),
        "reached": found.reached,
        "beaten_by": [shared.models[at] for at in found.beaten_by] if found.beaten_by else None,
    }


def _about_the_result(data: Cascades, elsewhere: bool) -> Iterator[CodedWarning]:
    rows, searches = data["rows"], data["searches"]
    cure = " Only the online layer was read, and others have decisions: try `layer=all`." * elsewhere
    if not searches:
        yield coded(
            "no_cases", f"No decision here has a `truecount.case.id`, a model and a math verdict.{cure}"
        )
    if reasons := [search["reason"] for search in searches if search["reason"]]:
        why = " ".join(sorted(set(reasons)))
        yield coded("no_cascade", f"Types that have no cascade: {len(reasons):,}. {why}{cure}", len(reasons))
    if rows:
        rate = data["false_pass_rate"]
        passes = f"{rate * 100:g}% of wrong answers" if rate else "no wrong answer (`false_pass_rate`)"
        assumed = f"It is taken to pass {passes}, and to fail no right one."
        yield coded("needs_checker", f"A cascade needs the checker at run time. {assumed}")
    if data["checker_cost_usd"] is None and (free := sum(not row["checker_usd"] for row in rows)):
        message = (
            f"Cascades whose checker has no recorded cost, and is taken to be free: {free:,}."
            " If it is not, give `checker_cost`."
        )
        yield coded("checker_taken_as_free", message, free)
    if few := sum(0 < search["cases"] < statistics.LEAST_CASES for search in searches):
        message = (
            f"Types with under {statistics.LEAST_CASES} shared cases, whose costs have no interval: {few:,}."
        )
        yield coded("too_few_decisions", message, few)


def _about_the_data(data: Cascades, reading: Reading, crashes: int) -> Iterator[CodedWarning]:
    """`crashes` are all the runs that crashed with no verdict, in a trial or not."""

    def total(column: str) -> int:
        return sum(int(its.rows[column].sum()) for its in reading.by_type.values())

    weighed = [search for search in data["searches"] if search["cases"]]
    if few := _left_out(weighed, "few_shared_cases"):
        message = f"Models left out for sharing too few cases, which `min_cases` can let in: {_listed(few)}."
        yield coded("models_left_out", message, len(few))
    if unpriced := _left_out(data["searches"], "unpriced"):
        allowed = 1 - LEAST_PRICED_SHARE
        message = f"Models left out, as over {allowed:.0%} of their trials are unpriced: {_listed(unpriced)}."
        yield coded("models_left_out", message, len(unpriced))
    counts = {
        "cases_differ": (
            "Cases left out, as some model has no result on them; the rest may be easier or harder",
            sum(search["cases_left_out"] for search in weighed),
        ),
        "unpriced": ("Trials of unknown cost, which are left out", total("unpriced_trials")),
        "trials_apart": ("Trials that neither passed nor failed, and are left out", total("apart")),
        "several_decisions": (
            "Trials of several decisions, which pass only if all do (give repeats a `truecount.trial` each)",
            total("several"),
        ),
        "ungraded_calls": (
            "Calls in these trials that have no math verdict, and whose cost is left out",
            total("ungraded_calls"),
        ),
        "crashed": (
            "Crashed runs that count against no model here, as they state no case, or another type or lead",
            max(crashes - total("ungraded_crashes"), 0),
        ),
        "unpaired": ("Decisions left out for having no case or no model", reading.unpaired),
    }
    for code, (message, count) in counts.items():
        if count:
            yield coded(code, f"{message}: {count:,}.", count)


def _left_out(searches: list[Search], why: str) -> list[str]:
    return sorted({its["model"] for search in searches for its in search["left_out"] if its["why"] == why})


def _listed(models: list[str]) -> str:
    return ", ".join(models[:NAMED]) + (f" and {len(models) - NAMED:,} more" if models[NAMED:] else "")
