"""A recent window against a reference, with outcomes that are not due yet left out."""

import time
from collections import defaultdict

from truecount_analysis.advice import drift as statistics
from truecount_analysis.advice.drift import Slice, Window
from truecount_analysis.statistics.methods import Method
from truecount_analysis.statistics.samples import Coverage
from truecount_api.answers.advice import evidence
from truecount_api.answers.advice.evidence import Evidence
from truecount_api.answers.advice.parameters import DriftParameters
from truecount_api.answers.advice.shapes import Change, Drift, Untested
from truecount_api.answers.envelope import Answer, answer, coded, run
from truecount_api.answers.graders import standing
from truecount_api.answers.parameters import BreakdownParameters
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.warnings import SelectionWarnings
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.reports import catalogue, paging

MIXES = ("decision_type", "model")  # beside those of `by`
LISTED = 100
DECISIONS_FOR_LATENESS = 200_000
ENOUGH = 20  # of a type, for its own lateness to count


def drift(service: Service, asked: DriftParameters) -> Answer[Drift]:
    now = time.time_ns()
    reference, recent = asked.windows(now)

    def during(start: int, end: int) -> BreakdownParameters:
        unbounded = asked.model_copy(update={"start": None, "to": None})
        return unbounded.selection(start=periods.rfc3339(min(start, end)), to=periods.rfc3339(end))

    bound = during(*recent).bind()

    def read() -> tuple[Drift, list[CodedWarning]]:
        usual = SelectionWarnings(service, asked, bound)
        delays = delays_in(service, during(*reference))
        # Failures are often known sooner than successes, so what has come in early is no fair sample.
        due = max(now - delays[-1] * periods.SECOND, 0) if delays else now
        method = Method.for_layers(bound["layer"] or ["online"])
        before, after = (
            _window(service, during(start, min(end, due)), asked.by) for start, end in (reference, recent)
        )
        changes = statistics.changes(before, after, method)
        untested = statistics.untested(before, after)
        fallen = any(c.drifted and c.measure == "graded_share" and c.recent < c.reference for c in changes)
        sizes = [its.samples[()].decisions if () in its.samples else 0 for its in (before, after)]
        data: Drift = {
            "drifted": any(change.drifted for change in changes) if changes else None,
            "reference_decisions": sizes[0],
            "recent_decisions": sizes[1],
            "lateness": {
                "median_seconds": delays[0] if delays else None,
                "p95_seconds": delays[1] if delays else None,
                "p99_seconds": delays[2] if delays else None,
                "due_before": periods.rfc3339(due),
                "overdue_calls": statistics.overdue(before, after, asked.by) if fallen else 0,
            },
            "rows": [_shown(change) for change in changes],
            "method": method.value,
            "untested": [_untested(its) for its in untested[:LISTED]],
        }
        warnings = usual.of_verdicts(bound["source"], source_by_default=not asked.source)
        warnings += usual.crashes(bound["source"]) + standing.doubts(service, bound)
        if not changes:
            message = (
                f"Nothing can be compared: the reference has {sizes[0]:,} decisions, and the"
                f" recent window {sizes[1]:,} that are due."
            )
            warnings.append(coded("too_few_decisions", message))
        elif count := sum(its.measure == "correct_rate" for its in untested):
            message = f"Slices whose rate is untested, as one window has too little of them: {count:,}."
            warnings.append(coded("untested", message, count))
        if recent[1] - due > (recent[1] - recent[0]) / 100:
            message = (
                f"Decisions since {periods.rfc3339(due)[:16]}Z are left out, as their outcomes"
                " are not due yet."
            )
            warnings.append(coded("outcomes_pending", message))
        if count := data["lateness"]["overdue_calls"]:
            warnings.append(
                coded("outcomes_overdue", f"Calls that would usually be graded by now: {count:,}.", count)
            )
        return data, warnings

    stated = {"reference_from": periods.rfc3339(reference[0]), "reference_to": periods.rfc3339(reference[1])}
    return answer(
        service, catalogue.find("drift", asked.version), bound | stated | {"by": asked.by}, asked.wait, read
    )


def delays_in(service: Service, reference: BreakdownParameters) -> list[int]:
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
    keys = list(dict.fromkeys((*by, *MIXES)))
    levels = [[], ["decision_type"], by]
    found = Evidence(service, selection, *levels, keys)
    work = found.work(*keys)

    def coverage(wanted: list[str]) -> dict[Slice, Coverage]:
        groups: defaultdict[Slice, list[Coverage]] = defaultdict(list)
        for values, row in work.items():
            groups[tuple((key, values[keys.index(key)]) for key in wanted)].append(evidence.coverage(row))
        return {key: Coverage.of_all(parts) for key, parts in groups.items()}

    whole = found.samples().get(())
    return Window(
        {
            tuple(zip(level, values, strict=True)): its
            for level in levels
            for values, its in found.samples(*level).items()
        },
        {key: its for level in levels for key, its in coverage(level).items()},
        {key: {kind: its for ((_, kind),), its in coverage([key]).items()} for key in keys},
        whole.clusters.size_squares / whole.decisions if whole else 1,
    )


def _shown(change: statistics.Change) -> Change:
    return {
        "measure": f"{change.slice[0][0]}_mix" if change.measure == "mix" else change.measure,
        "slice": _named(change.slice),
        "reference": change.reference,
        "recent": change.recent,
        "p_value": change.p_value,
        "drifted": change.drifted,
    }


def _untested(its: statistics.Untested) -> Untested:
    return {
        "measure": its.measure,
        "slice": _named(its.slice),
        "reason": its.reason,
        "decisions": its.decisions,
    }


def _named(values: Slice) -> dict[str, str | None]:
    return {key: value or None for key, value in values}
