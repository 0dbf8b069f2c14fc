"""A recent window against a reference, with outcomes that are not due yet left out."""

import time
from collections import defaultdict

from truecount.advice import Change, Drift
from truecount.answers import Caveat
from truecount_analysis import drift as statistics
from truecount_analysis.drift import Measure, Window
from truecount_analysis.samples import Coverage
from truecount_api.advice import evidence
from truecount_api.advice.evidence import Evidence, Key
from truecount_api.advice.parameters import DriftParameters
from truecount_api.answer import Answer, answer, caveat, run
from truecount_api.caveats import Caveats
from truecount_api.parameters import BreakdownParameters
from truecount_api.service import Service
from truecount_queries import periods
from truecount_queries.reports import catalogue, paging

MIXES: dict[Measure, str] = {"decision_type_mix": "decision_type", "model_mix": "model"}
DECISIONS_FOR_LATENESS = 200_000
ENOUGH = 20  # of a type, for its own lateness to count


def drift(service: Service, asked: DriftParameters) -> Answer[Drift]:
    now = time.time_ns()
    reference, recent = asked.windows(now)

    def during(start: int, end: int) -> BreakdownParameters:
        unbounded = asked.model_copy(update={"start": None, "to": None})
        return unbounded.selection(start=periods.rfc3339(min(start, end)), to=periods.rfc3339(end))

    bound = during(*recent).bind()

    def read() -> tuple[Drift, list[Caveat]]:
        caveats = Caveats(service, asked, bound)
        delays = _delays(service, during(*reference))
        # Failures are often known sooner than successes, so what has come in early is no fair sample.
        due = max(now - delays[-1] * periods.SECOND, 0) if delays else now
        before, after = (
            _window(service, during(start, min(end, due)), asked.by) for start, end in (reference, recent)
        )
        changes = statistics.changes(before, after)
        fallen = any(c.drifted and c.measure == "graded_share" and c.recent < c.reference for c in changes)
        sizes = [sum(sample.decisions for sample in window.samples.values()) for window in (before, after)]
        data: Drift = {
            "drifted": any(change.drifted for change in changes) if changes else None,
            "reference_decisions": sizes[0],
            "recent_decisions": sizes[1],
            "lateness": {
                "median_seconds": delays[0] if delays else None,
                "p95_seconds": delays[1] if delays else None,
                "p99_seconds": delays[2] if delays else None,
                "due_before": periods.rfc3339(due),
                "overdue_calls": statistics.overdue(before, after) if fallen else 0,
            },
            "rows": [_shown(change, asked.by) for change in changes],
        }
        warnings = caveats.of_verdicts(bound["source"], source_by_default=not asked.source)
        warnings += caveats.crashes(bound["source"])
        if not changes:
            message = (
                f"Nothing can be compared: the reference has {sizes[0]:,} decisions, and the"
                f" recent window {sizes[1]:,} that are due."
            )
            warnings.append(caveat("too_few_decisions", message))
        if recent[1] - due > (recent[1] - recent[0]) / 100:
            message = (
                f"Decisions since {periods.rfc3339(due)[:16]}Z are left out, as their outcomes"
                " are not due yet."
            )
            warnings.append(caveat("outcomes_pending", message))
        if count := data["lateness"]["overdue_calls"]:
            warnings.append(
                caveat("outcomes_overdue", f"Calls that would usually be graded by now: {count:,}.", count)
            )
        return data, warnings

    stated = {"reference_from": periods.rfc3339(reference[0]), "reference_to": periods.rfc3339(reference[1])}
    return answer(
        service, catalogue.find("drift", asked.version), bound | stated | {"by": asked.by}, asked.wait, read
    )


def _delays(service: Service, reference: BreakdownParameters) -> list[int]:
    """Three percentiles, then the slowest type's. The oldest decisions have had longest to be graded."""
    bound = reference.bind()
    for end in dict.fromkeys(
        (paging.end_of_first(service.store.engine, bound, DECISIONS_FOR_LATENESS), bound["to"])
    ):
        if rows := run(service, "delays", bound | {"to": end}):
            slowest = max(row["seconds"][2] for row in rows if row["in_all"] or row["decisions"] >= ENOUGH)
            return [*rows[0]["seconds"], slowest]
    return []


def _window(service: Service, selection: BreakdownParameters, by: list[str]) -> Window:
    keys = list(dict.fromkeys((*by, *MIXES.values())))
    found = Evidence(service, selection, by, (), keys)
    work = found.work(*keys)

    def coverage(*wanted: str) -> dict[Key, Coverage]:
        groups: defaultdict[Key, list[Coverage]] = defaultdict(list)
        for values, row in work.items():
            groups[tuple(values[keys.index(key)] for key in wanted)].append(evidence.coverage(row))
        return {key: Coverage.of_all(parts) for key, parts in groups.items()}

    whole = found.samples().get(())
    return Window(
        found.samples(*by),
        coverage(*by),
        {measure: {kind: its for (kind,), its in coverage(key).items()} for measure, key in MIXES.items()},
        whole.clusters.size_squares / whole.decisions if whole else 1,
    )


def _shown(change: statistics.Change, by: list[str]) -> Change:
    keys = [MIXES[change.measure]] if change.measure in MIXES else by if change.slice else []
    return {
        "measure": change.measure,
        "slice": {key: value or None for key, value in zip(keys, change.slice, strict=True)},
        "reference": change.reference,
        "recent": change.recent,
        "p_value": change.p_value,
        "drifted": change.drifted,
    }
