"""The input of the statistics: sums over decisions, and never the decisions themselves."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from truecount_analysis.statistics.intervals import Clusters, Rate


class Costs(NamedTuple):
    """Sums over cases, of their priced decisions: how many (n), how many correct (y), and their spend (x).

    A field with two letters is the sum of those two figures' products.
    """

    n: float
    y: float
    x: float
    nn: float
    yy: float
    xx: float
    xn: float
    xy: float

    def weighted(self, weight: float) -> "Costs":
        """Each case counts `weight` times, so a product of two of its figures takes the weight twice."""
        return Costs(**{name: value * weight ** len(name) for name, value in self._asdict().items()})


@dataclass(frozen=True)
class Sample:
    clusters: Clusters
    costs: Costs

    @classmethod
    def of_all(cls, samples: Iterable["Sample"]) -> "Sample":
        """Adds up samples, which must share no case."""
        clusters, costs = zip(*((sample.clusters, sample.costs) for sample in samples), strict=True)
        return cls(
            Clusters(*map(sum, zip(*clusters, strict=True))), Costs(*map(sum, zip(*costs, strict=True)))
        )

    @property
    def decisions(self) -> int:
        return self.clusters.decisions

    @property
    def rate(self) -> Rate:
        return Rate.of(self.clusters)

    @property
    def cost_per_decision(self) -> float | None:
        return self.costs.x / self.costs.n if self.costs.n else None

    @property
    def cost_per_correct(self) -> float | None:
        return self.costs.x / self.costs.y if self.costs.y else None


@dataclass(frozen=True)
class Coverage:
    """How much of some work a source has graded."""

    calls: int = 0
    graded_calls: int = 0
    decisions: int = 0  # decisions with a verdict
    attempted: int = 0  # decisions with a grade, scored or not
    spoilt: int = 0  # decisions with a grade that is an error, or unscored
    evaluations: Mapping[str, int] = field(default_factory=dict)

    @property
    def graded(self) -> Rate | None:
        """The graded share of the calls. Its size is discounted, since episodes are graded whole."""
        each = max(self.graded_calls / self.decisions, 1) if self.decisions else 1
        return Rate(self.graded_calls / self.calls, self.calls / each / min(each, 2)) if self.calls else None

    @classmethod
    def of_all(cls, parts: Iterable["Coverage"]) -> "Coverage":
        """Adds up the counts, and leaves `evaluations` empty."""
        counts = [(p.calls, p.graded_calls, p.decisions, p.attempted, p.spoilt) for p in parts]
        return cls(*map(sum, zip(*counts, strict=True)))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Pairs:
    """Two sides, case by case."""

    differences: Mapping[float, int]  # how many cases' rates differ by each amount
    only_baseline: int = 0
    only_candidate: int = 0
    without_case: int = 0
    # Sums of a baseline's figure times its candidate's, named as in `Costs`.
    xx: float = 0
    xy: float = 0
    yx: float = 0
    yy: float = 0

    @property
    def shared(self) -> int:
        return sum(self.differences.values())

    @property
    def complete(self) -> bool:
        return bool(self.shared) and not (self.only_baseline or self.only_candidate or self.without_case)


class Stratum(NamedTuple):
    layer: str = ""
    decision_type: str = ""
    difficulty: str = ""


@dataclass(frozen=True)
class Side:
    sample: Sample
    strata: Mapping[Stratum, Sample]
    coverage: Mapping[str, Coverage]  # by decision type
    trials: Rate | None = None  # the share of its trials that have a verdict, where it has cases
