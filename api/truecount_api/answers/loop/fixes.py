"""Each promoted cluster's rate online, before its fix and after."""

from typing import Any

from truecount_analysis.advice import comparison
from truecount_analysis.statistics.methods import Method
from truecount_analysis.statistics.samples import Costs, Coverage, Sample, Side, Stratum
from truecount_analysis.triage.ranking import FEEDBACK
from truecount_api.answers.advice.parameters import CompareParameters
from truecount_api.answers.counts import clusters_of
from truecount_api.answers.envelope import Row, run
from truecount_api.answers.loop import candidates
from truecount_api.answers.loop.parameters import online
from truecount_api.answers.loop.shapes import Fix, OnlineRate
from truecount_api.answers.loop.standing import Standings
from truecount_api.server.service import Service
from truecount_queries import periods

MARGIN = CompareParameters.model_fields["margin"].default
METHOD = Method.CONFIDENCE_SEQUENCE  # a fix is watched online, day after day
_MOVED = " But its evaluation fails no less often than before, for other reasons: see the candidates."


def fixes(service: Service, standings: Standings) -> list[Fix]:
    followed = [
        id for id in standings.reviewed() if standings.of(id).cases or standings.of(id).fixed_at is not None
    ]
    found = candidates.clusters(service, online(), standings, *followed) if followed else []
    return [_fix(service, standings, cluster) for cluster in found]


def sides(standings: Standings, cluster: Row) -> dict[str, Any]:
    """What tells the queries which decisions could have joined it, and which of those came after its fix."""
    fixed_at = standings.of(cluster["candidate"]).fixed_at
    return {
        "unfixed": standings.unfixed(cluster),
        "evaluations": sorted(candidates.shares_of(cluster)),
        "fixed_at": periods.END_OF_TIME if fixed_at is None else fixed_at,
    }


def _fix(service: Service, standings: Standings, cluster: Row) -> Fix:
    standing = standings.of(cluster["candidate"])
    fixed_at = standing.fixed_at
    its = {"ids": [cluster["candidate"]], "decision_type": [cluster["type"]]} | sides(standings, cluster)
    rows = {row["is_after"]: row for row in run(service, "fix", online() | standings.merges() | its)}
    before, after = rows.get(0), rows.get(1)
    if fixed_at is None:
        found = _inconclusive("No fix is marked yet.")
    elif after and not after["thumbs"] and FEEDBACK in candidates.evaluations_of(cluster):
        found = _inconclusive("No feedback of any kind has come since the fix.")
    elif before and after:
        found = comparison.compare(_side(before), _side(after), None, MARGIN, METHOD)
    else:
        found = _inconclusive(f"Nothing is graded {'since' if before else 'before'} the fix.")
    names = candidates.names_of(cluster, candidates.redactor(service))
    return {
        "candidate": cluster["candidate"],
        "status": standings.status(cluster),
        "decision_type": names[0],
        "evaluation": names[1],
        "reason": names[2],
        "cases": len(standing.cases),
        "fixed_at": None if fixed_at is None else periods.rfc3339(fixed_at),
        "before": _rate(before),
        "after": None if fixed_at is None else _rate(after),
        "verdict": None if fixed_at is None else found.verdict,
        "why": found.reason + _MOVED * (found.verdict == "better" and _has_moved(before, after)),
        "difference": found.difference.estimate if found.difference else None,
        "difference_ci": found.interval,
        "p_value": found.p_value,
        "method": METHOD.value,
    }


def _inconclusive(reason: str) -> comparison.Comparison:
    return comparison.Comparison("inconclusive", reason, METHOD)


def _has_moved(before: Row | None, after: Row | None) -> bool:
    """A failure that is only worded anew leaves its cluster too."""
    if not (before and after and after["failures"]):
        return False
    return bool(after["failures"] * before["decisions"] >= before["failures"] * after["decisions"])


def _side(row: Row) -> Side:
    """With its coverage, so that a failure which is merely no longer looked for does not pass for fixed."""
    sample = Sample(clusters_of(row), Costs(*[0] * len(Costs._fields)))
    graded = min(row["graded_calls"], row["calls"])
    return Side(
        sample,
        {Stratum(): sample},
        {"all": Coverage(row["calls"], graded, row["decisions"], row["decisions"])},
    )


def _rate(row: Row | None) -> OnlineRate:
    failures, decisions = (row["decisions"] - row["correct"], row["decisions"]) if row else (0, 0)
    return {"failures": failures, "decisions": decisions, "rate": failures / decisions if decisions else None}
