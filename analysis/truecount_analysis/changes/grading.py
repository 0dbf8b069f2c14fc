"""Where one period has less graded than the other, which can move its figure by itself."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from truecount_analysis.advice.shortfall import sampled_loss
from truecount_analysis.statistics.intervals import Rate
from truecount_analysis.statistics.samples import Coverage

LEAST_LOSS = 0.02  # of the decisions, or of their cost


class Graded(NamedTuple):
    """One decision type in one period."""

    coverage: Coverage
    usd: float  # of its decisions with a verdict


class Gap(NamedTuple):
    """The graded share of calls, or the share of verdicts that an evaluation had a part in."""

    more: Rate
    less: Rate
    decision_type: str | None = None
    evaluation: str | None = None

    @property
    def loss(self) -> float:
        return sampled_loss(self.more, self.less) * (self.more.value if self.evaluation else 1)


def gap(more: Mapping[str, Graded], less: Mapping[str, Graded]) -> Gap | None:
    """The worst gap, if enough is lost. A type that has no work at all in `less` has lost no grades."""
    one, other = (Coverage.of_all(its.coverage for its in side.values()) for side in (more, less))
    decisions, usd = one.decisions or 1, sum(its.usd for its in more.values()) or 1
    losses = []
    for name in sorted(more.keys() & less.keys()):
        if found := list(_gaps(name, more[name].coverage, less[name].coverage)):
            worst = max(found, key=lambda its: its.loss)
            weight = max(more[name].coverage.decisions / decisions, more[name].usd / usd)
            losses.append((worst.loss * weight, worst))
    if sum(loss for loss, _ in losses) >= LEAST_LOSS:
        return max(losses, key=lambda its: its[0])[1]
    # If only grades state the type, ungraded calls have none. So the periods are compared whole too.
    if one.graded and other.graded and (whole := Gap(one.graded, other.graded)).loss >= LEAST_LOSS:
        return whole
    return None


def _gaps(decision_type: str, more: Coverage, less: Coverage) -> Iterator[Gap]:
    if more.graded and less.graded:
        yield Gap(more.graded, less.graded, decision_type)
    for name in more.evaluations if less.decisions else ():
        was, now = (Rate(its.evaluations.get(name, 0) / its.decisions, its.decisions) for its in (more, less))
        yield Gap(was, now, decision_type, name)
