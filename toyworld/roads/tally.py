"""The toy world's own count of a run, against which the service's can be checked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from toyworld.roads.replies import Reply

# Models whose shares of right answers lie this close together score alike.
ALIKE = 0.02


@dataclass(frozen=True)
class Graded:
    """A reply and its verdict from each source that gave one."""

    reply: Reply
    verdicts: dict[str, bool]
    judge_cost_usd: Decimal = Decimal(0)


@dataclass(frozen=True)
class Tally:
    decisions: int
    correct: int
    spend_usd: Decimal
    unpriced: int
    cost_per_correct_usd: Decimal | None
    """Spend on the priced decisions, wrong ones included, over the correct priced ones."""


@dataclass(frozen=True)
class Summary:
    run: str
    math: Tally
    reality: Tally
    ai_judge: Tally
    """The decisions that the judge saw, and what they cost. What it cost itself is `grader_usd`."""
    grader_usd: Decimal
    grid: dict[tuple[str, str], Tally]
    """By `math`, for each decision type and model."""
    warnings: tuple[str, ...]


def summarize(run: str, graded: Sequence[Graded]) -> Summary:
    cells = defaultdict(list)
    for each in graded:
        cells[each.reply.question.type, each.reply.model].append(each)
    return Summary(
        run,
        math=_tally(graded, "math"),
        reality=_tally(graded, "reality"),
        ai_judge=_tally(graded, "ai_judge"),
        grader_usd=sum((each.judge_cost_usd for each in graded), Decimal(0)),
        grid={cell: _tally(cells[cell], "math") for cell in sorted(cells)},
        warnings=tuple(_warnings(graded)),
    )


def _tally(graded: Iterable[Graded], source: str) -> Tally:
    verdicts = [(each.verdicts[source], each.reply.cost_usd) for each in graded if source in each.verdicts]
    priced = [(correct, cost) for correct, cost in verdicts if cost is not None]
    spend = sum((cost for _, cost in priced), Decimal(0))
    correct_priced = sum(correct for correct, _ in priced)
    return Tally(
        decisions=len(verdicts),
        correct=sum(correct for correct, _ in verdicts),
        spend_usd=spend,
        unpriced=len(verdicts) - len(priced),
        cost_per_correct_usd=spend / correct_priced if correct_priced else None,
    )


def _warnings(graded: Sequence[Graded]) -> Iterator[str]:
    types = sorted({each.reply.question.type for each in graded})
    scopes = {"overall": graded} | {
        f"on {kind}": [each for each in graded if each.reply.question.type == kind] for kind in types
    }
    for scope, members in scopes.items():
        verdicts = defaultdict(list)
        for each in members:
            if "math" in each.verdicts:
                verdicts[each.reply.model].append(each.verdicts["math"])
        rates = [sum(scores) / len(scores) for scores in verdicts.values()]
        if len(rates) > 1 and max(rates) - min(rates) <= ALIKE:
            yield (
                f"Every model scores alike {scope} ({max(rates):.0%}): the harness may be broken, "
                "or the questions too few or too easy to tell the models apart."
            )
    if unpriced := sum(each.reply.cost_usd is None for each in graded):
        yield f"The cost of {unpriced} of {len(graded)} decisions is unknown, so spend is understated."
