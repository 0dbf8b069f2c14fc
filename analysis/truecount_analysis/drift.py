"""What differs between a reference window and a recent one, with false alarms controlled across all of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from truecount_analysis import costs, significance
from truecount_analysis.intervals import ALPHA
from truecount_analysis.samples import Coverage, Sample

Measure = Literal["correct_rate", "cost_per_decision", "graded_share", "decision_type_mix", "model_mix"]
Slice = tuple[str, ...]

# With enough data any change is significant, so these are the least that are called drift.
LEAST_POINTS, LEAST_COST_CHANGE, LEAST_MIX_MOVED = 0.02, 0.05, 0.05


@dataclass(frozen=True)
class Window:
    samples: Mapping[Slice, Sample]
    coverage: Mapping[Slice, Coverage]
    mixes: Mapping[Measure, Mapping[str, Coverage]]
    repeats: float = 1  # how many decisions a decision's case has, on average


@dataclass(frozen=True)
class Change:
    measure: Measure
    slice: Slice
    reference: float
    recent: float
    p_value: float
    large: bool

    @property
    def drifted(self) -> bool:
        return self.large and self.p_value < ALPHA


def changes(reference: Window, recent: Window) -> list[Change]:
    """All that could be tested, with adjusted p-values, the surest drift first."""
    found = [*_of_slices(reference, recent), *_of_mixes(reference, recent)]
    adjusted = significance.holm([change.p_value for change in found])
    ordered = sorted(zip(found, adjusted, strict=True), key=lambda pair: (pair[0].p_value, pair[0].slice))
    return sorted(
        (replace(change, p_value=p) for change, p in ordered), key=lambda change: not change.drifted
    )


def overdue(reference: Window, recent: Window) -> int:
    """How many more of the recent calls would be graded, at each slice's usual share."""
    expected = (
        usual.value * now.calls - now.graded_calls
        for key, now in recent.coverage.items()
        if (usual := reference.coverage.get(key, Coverage()).graded)
    )
    return max(round(sum(expected)), 0)


def _of_slices(reference: Window, recent: Window) -> Iterator[Change]:
    for key in reference.samples.keys() & recent.samples.keys():
        before, after = reference.samples[key], recent.samples[key]
        a, b = before.rate, after.rate
        large = abs(b.value - a.value) >= LEAST_POINTS
        yield Change("correct_rate", key, a.value, b.value, significance.of_rates(a, b), large)
        if (p_value := costs.per_decision_p_value(before, after)) is not None:
            old, new = before.cost_per_decision or 0, after.cost_per_decision or 0
            yield Change(
                "cost_per_decision", key, old, new, p_value, abs(new - old) >= LEAST_COST_CHANGE * old
            )
    shares = {
        key: (reference.coverage[key], recent.coverage[key])
        for key in reference.coverage.keys() & recent.coverage.keys()
    }
    if recent.coverage.keys() - reference.coverage.keys():  # a new slice has no past but the whole's
        shares[()] = Coverage.of_all(reference.coverage.values()), Coverage.of_all(recent.coverage.values())
    for key, (earlier, later) in shares.items():
        usual, now = earlier.graded, later.graded
        if usual and now and (usual.value or now.value):
            large = abs(now.value - usual.value) >= LEAST_MIX_MOVED * usual.value
            yield Change(
                "graded_share", key, usual.value, now.value, significance.of_rates(usual, now), large
            )


def _of_mixes(reference: Window, recent: Window) -> Iterator[Change]:
    """Each is told by the kind whose share moved most."""
    for measure, before in reference.mixes.items():
        after = recent.mixes[measure]
        old, new = _counts(before, reference.repeats), _counts(after, recent.repeats)
        if old and new and len(kinds := sorted(old.keys() | new.keys())) > 1:
            moved, p_value = significance.of_mixes(old, new)
            shares = [
                (old.get(k, 0) / sum(old.values()), new.get(k, 0) / sum(new.values()), k) for k in kinds
            ]
            was, now, kind = max(shares, key=lambda share: (round(abs(share[1] - share[0]), 9), share[1]))
            yield Change(measure, (kind,), was, now, p_value, moved >= LEAST_MIX_MOVED)


def _counts(kinds: Mapping[str, Coverage], repeats: float) -> dict[str, float]:
    """Of calls, graded or not. An episode's calls, and a case's repeats, are no new draws of the mix."""
    graded = Coverage.of_all(kinds.values())
    worth = graded.graded.size / graded.calls if graded.graded else 1
    counts = {kind: max(its.calls, its.decisions) * worth / repeats for kind, its in kinds.items()}
    return {kind: count for kind, count in counts.items() if count}
