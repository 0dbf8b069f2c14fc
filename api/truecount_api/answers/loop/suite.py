"""The cases that runs have registered, and the health of each."""

import time
from collections import defaultdict
from contextlib import suppress
from datetime import date
from typing import Any

from truecount_analysis.triage import health
from truecount_analysis.triage.health import CaseRun
from truecount_api.answers.envelope import Answer, answer, not_sql, run
from truecount_api.answers.loop.parameters import Registration
from truecount_api.answers.loop.shapes import CaseHealth, CaseResult, Registered, SuiteHealth
from truecount_api.answers.parameters import Period, Scope
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.errors import Invalid
from truecount_queries.reports import catalogue
from truecount_queries.reports.loop import ledgers

MAX_CASE_RUNS = 500_000
_ORDER = ("prune", "repair", "stabilise", "review", "keep")


def register(service: Service, body: Registration) -> Answer[Registered]:
    service.store.registry.add(body.run, (case.model_dump() for case in body.cases))
    data: Registered = {"registered": len(body.cases)}
    return answer(service, not_sql("cases"), {}, 0, lambda: (data, []))


def suite(service: Service, asked: Period) -> Answer[SuiteHealth]:
    bound = every_layer(asked)

    def read() -> tuple[SuiteHealth, list[CodedWarning]]:
        runs, cases = runs_by_case(service, bound), service.store.registry.read()
        alike = defaultdict(list)
        for case in cases:
            alike[case.fingerprint].append(case)
        # One that has not run in the period has left the suite, as far as can be told.
        rows = [
            _health(case, runs[case.id], [its for its in alike[case.fingerprint] if its.id in runs])
            for case in cases
            if case.id in runs
        ]
        rows.sort(key=lambda row: (_ORDER.index(row["advice"]), row["case"]))
        return {"rows": rows, "latest": [its for row in rows for its in _latest(runs[row["case"]])]}, []

    return answer(service, catalogue.find("case_runs"), bound, asked.wait, read)


def every_layer(asked: Period) -> dict[str, Any]:
    period = {
        "from": asked.start,
        "to": asked.to,
        "tz": asked.tz,
        "layer": ["contract", "regression", "interactive"],
    }
    return Scope.model_validate(period).bind() | {"limit": MAX_CASE_RUNS}


def runs_by_case(service: Service, bound: dict[str, Any]) -> dict[str, list[CaseRun]]:
    """Of the registered runs, earliest first."""
    rows, revisions = run(service, "case_runs", bound), service.store.registry.revisions()
    if len(rows) == MAX_CASE_RUNS:
        raise Invalid(f"Cases have run {MAX_CASE_RUNS:,} times or more. Give a `from`.", code="too_many_rows")
    runs = defaultdict(list)
    for row in rows:
        if registered := revisions.get((row["case_id"], row["run"])):
            grader, given = registered
            row["environment"] += given  # what a case gives is part of what the agent meets
            cost = None if row["unpriced_parts"] else row["spend"]
            same = {
                name: row[name]
                for name in ("run", "layer", "scored", "failed", "reasons", "agent", "environment", "slice")
            }
            runs[row["case_id"]].append(
                CaseRun(case=row["case_id"], time=row["time_ns"], cost=cost, grader=grader, **same)
            )
    return dict(runs)


def _latest(runs: list[CaseRun]) -> list[CaseResult]:
    return [
        {
            "case": its.case,
            "run": its.run,
            "layer": its.layer,
            "time": periods.rfc3339(its.time),
            "scored": its.scored,
            "passed": its.scored - its.failed,
        }
        for its in runs
        if its.run == runs[-1].run
    ]


def _health(case: ledgers.Registered, runs: list[CaseRun], alike: list[ledgers.Registered]) -> CaseHealth:
    reviewed, caught = None, health.last_caught(runs)
    with suppress(ValueError):
        reviewed = (date.fromisoformat(case.reviewed) - periods.EPOCH.date()).days * periods.DAY
    # One that has not run since may be this very case, under the id that it had.
    original = next(its for its in alike if its.expectations == case.expectations and its.last >= case.last)
    advice, why = health.advice(runs, None if original is case else original.id, reviewed, time.time_ns())
    return {
        "case": case.id,
        "candidate": case.candidate or None,
        "runs": len(runs),
        "last_run": periods.rfc3339(runs[-1].time),
        "last_caught": None if caught is None else periods.rfc3339(caught),
        "duplicates": [its.id for its in alike if its is not case][:20],
        "last_review": case.reviewed or None,
        "compatible": not health.misfits(runs),
        "flakiness": health.flakiness(runs),
        "cost_per_trial_usd": health.cost_per_trial(runs),
        "advice": advice,
        "why": why,
    }
