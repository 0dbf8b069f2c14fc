"""What a suite's runs say of each case, and of the loop that made the cases."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

Advice = Literal["keep", "prune", "repair", "stabilise", "review"]

DAY = 86_400 * 10**9
IDLE_RUNS, IDLE_DAYS, REVIEW_DAYS, FLAKY = 20, 90, 180, 0.2
# These reasons mean that the case and its environment do not fit, and not that the agent is wrong.
MISFITS = frozenset({"tool_contract", "divergence", "environment_error"})


@dataclass(frozen=True)
class CaseRun:
    """One case's trials in one run."""

    case: str
    run: str
    layer: str
    time: int
    scored: int
    failed: int
    cost: float | None
    reasons: Collection[str]
    agent: str
    environment: str
    grader: str
    slice: str

    @property
    def played(self) -> bool:
        """Says whether an agent was tried and scored, which a contract run never does."""
        return self.layer != "contract" and bool(self.scored)

    @property
    def caught(self) -> bool:
        findings = {reason for reason in self.reasons if not reason.endswith("_error")} - MISFITS
        return self.played and bool(self.failed) and bool(findings)


def last_caught(runs: Sequence[CaseRun]) -> int | None:
    return max((run.time for run in runs if run.caught), default=None)


def flakiness(runs: Sequence[CaseRun]) -> float | None:
    """Of the setups that were tried more than once, the share that both passed and failed."""
    setups: defaultdict[tuple[str, ...], list[CaseRun]] = defaultdict(list)
    for run in runs:
        if run.played:
            setups[run.layer, run.agent, run.environment, run.grader].append(run)
    tallies = [(sum(run.failed for run in same), sum(run.scored for run in same)) for same in setups.values()]
    mixed = [0 < failed < scored for failed, scored in tallies if scored > 1]
    return sum(mixed) / len(mixed) if mixed else None


def misfits(runs: Sequence[CaseRun]) -> list[str]:
    """Lists the reasons in `MISFITS` that the latest run of each layer gave. Runs come earliest first."""
    latest = {run.layer: run for run in runs}.values()
    return sorted({reason for run in latest for reason in MISFITS.intersection(run.reasons)})


def cost_per_trial(runs: Sequence[CaseRun]) -> float | None:
    """The cost of a trial in the latest replay or the latest simulation, whichever is higher.

    Runs with no scored trial are skipped, so that an outage does not make a case look cheap.
    """
    latest = {run.layer: run for run in runs if run.played}.values()
    costs = [run.cost / run.scored for run in latest if run.cost is not None]
    return max(costs) if costs and len(costs) == len(latest) else None


def advice(
    runs: Sequence[CaseRun], original: str | None, reviewed: int | None, now: int
) -> tuple[Advice, str]:
    """Says what to do with a case, and why. `original` is the older case that it repeats, if any."""
    caught = last_caught(runs) or 0
    tried = [run for run in runs if run.played and run.time > caught]
    if original:
        return "prune", f"It gives and expects the same as {original}."
    if found := misfits(runs):
        return "repair", f"It no longer fits its environment, or its recordings: {', '.join(found)}."
    if (flakiness(runs) or 0) >= FLAKY:
        return (
            "stabilise",
            "With nothing changed it both passes and fails: mend the agent, or run more trials.",
        )
    if len(tried) >= IDLE_RUNS and tried[-1].time - tried[0].time >= IDLE_DAYS * DAY:
        return "prune", f"It has caught nothing in {len(tried):,} runs, over {IDLE_DAYS} days or more."
    if reviewed is None or now - reviewed > REVIEW_DAYS * DAY:
        return "review", f"It states no review in the last {REVIEW_DAYS} days."
    return "keep", "Nothing speaks against it."


def interactive_finds(runs: Iterable[CaseRun]) -> tuple[int, int, int]:
    """Counts the (case, agent) pairs that failed a simulation.

    It returns how many did, how many of those passed their replay, and how many had no replay.
    """
    found, replays = set(), defaultdict[tuple[str, str], int](int)
    for run in runs:
        if run.layer == "interactive" and run.caught:
            found.add((run.case, run.agent))
        # A replay in which every trial diverged has told nothing.
        elif run.layer == "regression" and (run.caught or run.failed < run.scored):
            replays[run.case, run.agent] += run.caught
    return len(found), sum(replays.get(pair) == 0 for pair in found), len(found - replays.keys())


def differences(runs: Iterable[CaseRun]) -> Counter[str]:
    """Counts the changes in a case's pass rate from one run to the next, by which revision changed too."""
    series: defaultdict[tuple[str, str], list[CaseRun]] = defaultdict(list)
    for run in runs:
        if run.scored:
            series[run.case, run.layer].append(run)
    found: Counter[str] = Counter()
    for before, after in (pair for same in series.values() for pair in pairwise(same)):
        if before.failed * after.scored != after.failed * before.scored:
            changed = [
                name
                for name in ("agent", "grader", "environment")
                if getattr(before, name) != getattr(after, name)
            ]
            found["several" if len(changed) > 1 else changed[0] if changed else "nothing"] += 1
    return found
