"""How much less of a candidate is graded than of its baseline: the room in which failures could hide."""

from collections.abc import Iterator

from truecount_analysis.statistics import significance
from truecount_analysis.statistics.intervals import ALPHA, Rate
from truecount_analysis.statistics.samples import Coverage, Pairs, Side

SAMPLED = 0.9  # a baseline with a smaller graded share is taken to be graded by random sampling

Loss = tuple[float, str]  # a share of the candidate, and its cause


def shortfall_of(baseline: Side, candidate: Side, pairs: Pairs | None) -> Loss:
    """Returns the largest loss of grading, with its cause. The causes overlap, so they are not added."""
    # With the same cases and as many verdicts, further ungraded calls are side work.
    fewer = 1 - candidate.sample.decisions / baseline.sample.decisions
    most_ungraded = max(fewer, 0) if pairs and pairs.complete else 1

    causes: dict[str, float] = {}
    for kind, before in baseline.coverage.items():
        if before.decisions:
            lost, cause = max(_losses(before, candidate.coverage.get(kind, Coverage()), most_ungraded))
            causes[cause] = causes.get(cause, 0) + lost * before.decisions / baseline.sample.decisions
    losses = [(sum(causes.values()), max(causes, key=causes.__getitem__, default=""))]

    # If only grades state the decision type, ungraded calls have none. So the sides are compared whole too.
    if not candidate.coverage.get("", Coverage(decisions=1)).decisions:
        one, other = (Coverage.of_all(side.coverage.values()) for side in (baseline, candidate))
        losses += _losses(one, other, most_ungraded)
    if baseline.trials and candidate.trials:
        losses.append((sampled_loss(baseline.trials, candidate.trials), "more of its trials have no verdict"))
    if pairs and pairs.shared:
        # In what is mostly one suite, new cases do not make up for missing ones.
        made_up = 0 if pairs.shared >= pairs.only_baseline else pairs.only_candidate
        lacking = (pairs.only_baseline - made_up) / (pairs.only_baseline + pairs.shared)
        losses.append((lacking, f"it has no verdict on {pairs.only_baseline:,} of the baseline's cases"))
    return max(losses)


def _losses(before: Coverage, after: Coverage, most_ungraded: float) -> Iterator[Loss]:
    if not (before.decisions and after.decisions):
        yield bool(before.decisions), "it has no verdict on a decision type that the baseline has"
        return
    if before.graded and after.graded:
        lost = min(sampled_loss(before.graded, after.graded), most_ungraded)
        yield lost, "fewer of its calls are graded, or their outcomes have not arrived"
    spoilt = after.spoilt / after.attempted - before.spoilt / before.attempted
    yield max(spoilt, 0), "more of its grades are errors, or unscored"
    for name in before.evaluations:
        was, now = (
            Rate(side.evaluations.get(name, 0) / side.decisions, side.decisions) for side in (before, after)
        )
        yield sampled_loss(was, now) * was.value, f"less of it is graded by {name!r}"


def sampled_loss(before: Rate, after: Rate) -> float:
    if after.value >= before.value:
        return 0
    by_luck = before.value < SAMPLED and significance.of_rates(before, after) >= ALPHA
    return 0 if by_luck else 1 - after.value / before.value
