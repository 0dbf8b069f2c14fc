"""What differs between a reference window and a recent one, with false alarms controlled across all of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from truecount_analysis.statistics import costs, significance
from truecount_analysis.statistics.differences import Unpaired
from truecount_analysis.statistics.intervals import ALPHA, Rate
from truecount_analysis.statistics.methods import Method, worth
from truecount_analysis.statistics.samples import Coverage, Sample

Measure = Literal["correct_rate", "cost_per_decision", "graded_share", "mix"]
Slice = tuple[tuple[str, str], ...]  # keys with their values; empty for the whole window

# With enough data any change is significant, so these are the least that are called drift.
LEAST_POINTS, LEAST_COST_CHANGE, LEAST_MIX_MOVED = 0.02, 0.05, 0.05
FEWEST_CASES = 5
# The whole is compared at a common mix only if the types that both windows have make up this much of each.
LEAST_SHARE_IN_COMMON = 0.8
# P-values are multiplied by this. A confidence sequence allows for a sample that grows, but a sliding window
# is a new sample each week.
SLIDING = 3
# Each measure's share of the allowed rate of false alarms.
SHARES: dict[Measure, float] = {
    "correct_rate": 0.55,
    "cost_per_decision": 0.15,
    "graded_share": 0.15,
    "mix": 0.15,
}


@dataclass(frozen=True)
class Window:
    """One period's sums: for the whole, for each decision type, and for the slices that were asked for."""

    samples: Mapping[Slice, Sample]
    coverage: Mapping[Slice, Coverage]
    mixes: Mapping[str, Mapping[str, Coverage]]  # by a key, and by its value
    repeats: float = 1  # how many decisions a decision's case has, on average


@dataclass(frozen=True)
class Change:
    measure: Measure
    slice: Slice
    reference: float
    recent: float
    p_value: float
    size: float
    large: bool

    @property
    def drifted(self) -> bool:
        return self.large and self.p_value < ALPHA


class Untested(NamedTuple):
    slice: Slice
    measure: Measure
    reason: Literal["new", "gone", "too_few", "unpriced"]
    decisions: int  # in both windows


def changes(reference: Window, recent: Window, method: Method) -> list[Change]:
    """Returns every change that could be tested, with adjusted p-values, the surest drift first."""
    found = [*_of_samples(reference, recent), *_of_coverage(reference, recent), *_of_mixes(reference, recent)]
    factor = SLIDING if method is Method.CONFIDENCE_SEQUENCE else 1
    adjusted = [
        replace(change, p_value=min(method.p_value(change.p_value, change.size) * factor / share, 1))
        for change, share in zip(found, _shares(found), strict=True)
    ]
    return sorted(adjusted, key=lambda its: (not its.drifted, its.p_value, len(its.slice), its.slice))


def untested(reference: Window, recent: Window) -> list[Untested]:
    """Lists the slices that could not be tested, largest first. An untested rate implies an untested cost."""
    found = []
    for key in reference.samples.keys() | recent.samples.keys():
        before, after = reference.samples.get(key), recent.samples.get(key)
        size = sum(sample.decisions for sample in (before, after) if sample)
        if not (before and after):
            found.append(Untested(key, "correct_rate", "gone" if before else "new", size))
        elif (cases := _cases(before, after)) < FEWEST_CASES:
            found.append(Untested(key, "correct_rate", "too_few", size))
        elif costs.per_decision_p_value(before, after) is None:
            reason: Literal["too_few", "unpriced"] = "too_few" if cases < costs.LEAST_CASES else "unpriced"
            found.append(Untested(key, "cost_per_decision", reason, size))
    return sorted(found, key=lambda its: (-its.decisions, its.slice))


def overdue(reference: Window, recent: Window, keys: Sequence[str]) -> int:
    """Estimates how many recent calls still lack a grade, from each slice's usual graded share."""
    expected = (
        usual.value * now.calls - now.graded_calls
        for key, now in recent.coverage.items()
        if _keys(key) == tuple(keys) and (usual := reference.coverage.get(key, Coverage()).graded)
    )
    return max(round(sum(expected)), 0)


def _shares(found: list[Change]) -> list[float]:
    """Gives each test its share of the allowed false alarms.

    A measure's share is split evenly among its levels of slicing, and a level's among its tests, so that many
    small slices do not blunt their type's test. Identical tests, as when a slice is all of its type, pool
    their shares.
    """
    tests = Counter((change.measure, _keys(change.slice)) for change in found)
    levels = Counter(measure for measure, _ in tests)
    in_use = sum(SHARES[measure] for measure in levels)
    alike = [replace(change, slice=()) for change in found]
    pooled: defaultdict[Change, float] = defaultdict(float)
    for change, test in zip(found, alike, strict=True):
        measure = change.measure
        pooled[test] += SHARES[measure] / in_use / levels[measure] / tests[measure, _keys(change.slice)]
    return [pooled[test] for test in alike]


def _of_samples(reference: Window, recent: Window) -> Iterator[Change]:
    shared = {
        key: (before, after)
        for key, before in sorted(reference.samples.items())
        if (after := recent.samples.get(key)) and _cases(before, after) >= FEWEST_CASES
    }
    for key, (before, after) in shared.items():
        yield _of_rates(key, (not key and _types(reference, recent)) or [(before.rate, after.rate)])
        if (p_value := costs.per_decision_p_value(before, after)) is not None:
            old, new = before.cost_per_decision or 0, after.cost_per_decision or 0
            size = worth(before.clusters.cases, after.clusters.cases)
            large = abs(new - old) >= LEAST_COST_CHANGE * old
            yield Change("cost_per_decision", key, old, new, p_value, size, large)


def _types(reference: Window, recent: Window) -> list[tuple[Rate, Rate]]:
    """Returns the rates of the decision types that both windows have, if these cover most of each."""
    shared = sorted(
        key for key in reference.samples.keys() & recent.samples.keys() if _keys(key) == ("decision_type",)
    )
    for samples in (reference.samples, recent.samples):
        if sum(samples[key].decisions for key in shared) < LEAST_SHARE_IN_COMMON * samples[()].decisions:
            return []
    return [(reference.samples[key].rate, recent.samples[key].rate) for key in shared]


def _of_rates(key: Slice, strata: list[tuple[Rate, Rate]]) -> Change:
    """Tests a change in rate. Strata are weighted alike in both windows, so harder work is no fall."""
    difference = Unpaired(strata)
    old, new = difference.rates
    # The z-test overstates the evidence where few decisions are wrong, so the exact test has to agree.
    sizes = (sum(rate.size for rate in side) for side in zip(*strata, strict=True))
    exact = significance.of_rates(*map(Rate, (old, new), sizes))
    p_value = max(exact, difference.p_value(Method.FIXED_SAMPLE) or 0)
    return Change("correct_rate", key, old, new, p_value, difference.size, abs(new - old) >= LEAST_POINTS)


def _of_coverage(reference: Window, recent: Window) -> Iterator[Change]:
    for key in sorted(reference.coverage.keys() & recent.coverage.keys()):
        usual, now = reference.coverage[key].graded, recent.coverage[key].graded
        if usual and now and (usual.value or now.value):
            # A conversation is mostly graded whole or not at all, so its repeats add no evidence.
            a, b = (
                Rate(usual.value, usual.size / reference.repeats),
                Rate(now.value, now.size / recent.repeats),
            )
            large = abs(b.value - a.value) >= LEAST_MIX_MOVED * a.value
            p_value = significance.of_rates(a, b)
            yield Change("graded_share", key, a.value, b.value, p_value, worth(a.size, b.size), large)


def _of_mixes(reference: Window, recent: Window) -> Iterator[Change]:
    """Tests each mix for a change, and reports it by the kind whose share moved most."""
    for key, before in reference.mixes.items():
        old, new = _counts(before, reference.repeats), _counts(recent.mixes[key], recent.repeats)
        if old and new and len(kinds := sorted(old.keys() | new.keys())) > 1:
            moved, p_value = significance.of_mixes(old, new)
            sizes = sum(old.values()), sum(new.values())
            shares = [(old.get(kind, 0) / sizes[0], new.get(kind, 0) / sizes[1], kind) for kind in kinds]
            was, now, kind = max(
                shares, key=lambda share: (round(abs(share[1] - share[0]), 9), share[1] - share[0])
            )
            yield Change("mix", ((key, kind),), was, now, p_value, worth(*sizes), moved >= LEAST_MIX_MOVED)


def _counts(kinds: Mapping[str, Coverage], repeats: float) -> dict[str, float]:
    """Counts each kind's calls, graded or not, as independent draws.

    An episode's calls and a case's repeats are not independent, so the counts are scaled down for them.
    """
    graded = Coverage.of_all(kinds.values())
    each = graded.graded.size / graded.calls if graded.graded else 1
    counts = {kind: max(its.calls, its.decisions) * each / repeats for kind, its in kinds.items()}
    return {kind: count for kind, count in counts.items() if count}


def _cases(*samples: Sample) -> int:
    return min(sample.clusters.cases for sample in samples)


def _keys(key: Slice) -> tuple[str, ...]:
    return tuple(name for name, _ in key)
