"""Which clusters most deserve a case, and what kind of case. docs/guides/failures.md gives the formulas."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Literal, NamedTuple

from truecount_analysis.statistics import significance
from truecount_analysis.statistics.intervals import ALPHA, Rate

Direction = Literal["rising", "falling", "steady"]
Mode = Literal["replay", "environment", "simulated_user", "trials", "invariant", "online", "judge"]

FEEDBACK = "user_feedback"
PROOFS = frozenset({"math", "reality"})
# How many correct decisions it takes to expect what they all did, and to forbid what none did.
ENOUGH_TO_REQUIRE = 5
ENOUGH_TO_FORBID = 20
_SEVERITY = {"reality": 3.0, "math": 2.0, "human": 2.0, "ai_judge": 1.0, "unknown": 1.0, "": 0.5}
_CERTAINTY = {"math": 1.0, "reality": 0.8}
_CHANGES_STATE = re.compile(
    r"(?i:add|approve|book|cancel|charge|close|commit|create|delete|deploy|edit|exchange|exec|execute|insert"
    r"|issue|modify|move|pay|place|post|purchase|put|refund|remove|reserve|return|run|save|schedule|send|set"
    r"|submit|transfer|update|write)"
)
_ONLY_READS = re.compile(r"(?i:check|fetch|find|get|list|look|lookup|query|read|search|show|view)")


class Factors(NamedTuple):
    impact: float
    likelihood: float
    reproducibility: float
    coverage_gap: float
    cost: float

    @property
    def score(self) -> float:
        return self.impact * self.likelihood * self.reproducibility * self.coverage_gap / self.cost


class Counts(NamedTuple):
    """Decisions in all, and in the recent window."""

    size: int
    recent: int
    mean_cost: float | None = None


@dataclass(frozen=True)
class Cluster:
    counts: Counts
    graded: Counts  # the decisions that could have joined it
    sources: Collection[str]  # has the source '' where nothing failed
    commonest_path: str
    on_that_path: int
    has_tools: bool
    cases: int


def factors(cluster: Cluster, everything: Counts) -> Factors:
    own, steps = cluster.counts, len(tools_of(cluster.commonest_path))
    dearness = (
        own.mean_cost / everything.mean_cost if own.mean_cost is not None and everything.mean_cost else 1
    )
    share = own.size / max(everything.size, own.size)
    recent_share = own.recent / max(everything.recent, own.recent) if everything.recent else share
    certainty = max(_CERTAINTY.get(source, 0.5) for source in cluster.sources)
    return Factors(
        impact=max(_SEVERITY[source] for source in cluster.sources) * min(max(sqrt(dearness), 0.5), 4),
        likelihood=(share + recent_share) / 2,
        reproducibility=certainty * (1 + cluster.on_that_path / own.size) / 2,
        coverage_gap=1 / (1 + cluster.cases),
        cost=1 + min(steps, 10) / 10 + cluster.has_tools / 2 + PROOFS.isdisjoint(cluster.sources),
    )


class Trend(NamedTuple):
    earlier_rate: float | None
    recent_rate: float | None
    direction: Direction | None
    p_value: float | None


def trends(clusters: Sequence[Cluster]) -> list[Trend]:
    """Tests each cluster for a trend. The chance of any false alarm among them is that of one test."""
    windows = [_windows(cluster) for cluster in clusters]
    tested = {
        at: significance.of_rates(*rates) for at, rates in enumerate(windows) if all(r.size for r in rates)
    }
    adjusted = dict(zip(tested, significance.holm(list(tested.values())), strict=True))
    found = []
    for at, (earlier, recent) in enumerate(windows):
        direction: Direction | None = None
        if at in adjusted:
            moved: Direction = "rising" if recent.value > earlier.value else "falling"
            direction = moved if adjusted[at] < ALPHA else "steady"
        before, after = (rate.value if rate.size else None for rate in (earlier, recent))
        found.append(Trend(before, after, direction, adjusted.get(at)))
    return found


def _windows(cluster: Cluster) -> tuple[Rate, Rate]:
    def rate(members: int, graded: int) -> Rate:
        graded = max(graded, members)  # the counts are read a moment apart, so they may disagree
        return Rate(members / graded if graded else 0, graded)

    own, graded = cluster.counts, cluster.graded
    return rate(own.size - own.recent, graded.size - graded.recent), rate(own.recent, graded.recent)


def tools_of(path: str) -> list[str]:
    return [
        step.rstrip("+").rstrip("!") for step in path.split(" > ") if step not in ("", "...", "(very many)")
    ]


def changes_state(tool: str) -> bool:
    """Guesses from the verb in a tool's name whether it changes state."""
    return bool(_CHANGES_STATE.fullmatch(next(iter(_verbs(tool)), "")))


def only_reads(tool: str) -> bool:
    return bool(verbs := _verbs(tool)) and all(map(_ONLY_READS.fullmatch, verbs))


def _verbs(tool: str) -> list[str]:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", tool)
    return [word for word in words if _ONLY_READS.fullmatch(word) or _CHANGES_STATE.fullmatch(word)]


def most_calls(right_paths: Mapping[str, int], other_paths: Collection[str]) -> dict[str, int] | None:
    """The most times that a correct decision called each tool, with 2 for a run of it. None if too few."""
    if sum(right_paths.values()) < ENOUGH_TO_FORBID:
        return None
    most = Counter[str]()
    for path in (*right_paths, *other_paths):
        repeated = [tool for step in path.split(" > ") if step.endswith("+") for tool in tools_of(step)]
        most |= Counter(tools_of(path) + repeated)
    return dict(most)


def always_called(right_paths: Mapping[str, int]) -> dict[str, bool]:
    """The tools that every correct decision called, and whether each always succeeded in the end."""
    if sum(right_paths.values()) < ENOUGH_TO_REQUIRE:
        return {}
    common = set.intersection(*(set(tools_of(path)) for path in right_paths))
    steps = [{step.rstrip("+") for step in path.split(" > ")} for path in right_paths]
    return {tool: all(tool in taken for taken in steps) for tool in sorted(common)}


def modes(
    *,
    sources: Collection[str],
    tools: Collection[str],
    has_state: bool,
    replies: int,
    right_paths: int,
    rising: bool,
) -> Iterator[tuple[Mode, str]]:
    """Yields each way of testing that suits a cluster, with its reason.

    The first is the one to start with.
    """
    mutating = sorted(filter(changes_state, set(tools)))
    stateful = bool(mutating or (has_state and tools))
    if PROOFS.isdisjoint(sources):
        yield "judge", "Nothing proves the right answer: use a calibrated judge, and audit it by hand."
    if stateful:
        which = f"Tools seem to change state ({', '.join(mutating)})" if mutating else "Tools act on a state"
        yield (
            "environment",
            f"{which}, and a replay cannot show what they do: run it on a simulator or a sandbox.",
        )
    if replies:
        yield "simulated_user", "The user's replies matter: a simulated user gives them."
    if not (stateful or replies):
        yield "replay", "The input and the actions are fixed, so a replay will do."
    if right_paths > 1:
        yield "trials", f"Correct decisions take {right_paths:,} paths: repeat trials, and grade the outcome."
    if mutating or "reality" in sources:
        yield "invariant", "One such failure has real effects: state what must never happen as an invariant."
    if rising:
        yield "online", "Its rate is rising, which no fixed case would show: keep watching it online."
