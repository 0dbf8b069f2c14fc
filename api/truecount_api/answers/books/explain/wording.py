"""An explanation in one sentence, which every caller shows."""

from datetime import datetime, time
from zoneinfo import ZoneInfo

from truecount.words import money, percent, signed_money
from truecount_analysis.changes.split import Effects
from truecount_api.answers.books.explain.parameters import Span
from truecount_api.answers.books.explain.shapes import Explanation
from truecount_api.answers.shapes import Headline
from truecount_queries import periods

WHOLLY = 0.995  # of all the effects
# Each effect, as the cause of a rise and of a fall.
_CAUSES = {
    "mix": ("the mix moved to dearer work", "the mix moved to cheaper work"),
    "calls": ("decisions took more calls", "decisions took fewer calls"),
    "tokens": ("calls used more tokens", "calls used fewer tokens"),
    "model": ("calls went to dearer models", "calls went to cheaper models"),
    "caching": ("caching saved less", "caching saved more"),
    "rates": ("prices rose", "prices fell"),
    "other_costs": ("other costs rose", "other costs fell"),
    "correctness": ("fewer decisions were correct", "more decisions were correct"),
}


def name_of(span: Span, zone: ZoneInfo) -> str:
    def moment(nanoseconds: int) -> str:
        local = datetime.fromtimestamp(nanoseconds // periods.SECOND, zone)
        return f"{local:%Y-%m-%d}" if local.time() == time() else f"{local:%Y-%m-%d %H:%M}"

    if month := span.month(zone):
        return f"{month:%B %Y}"
    if span.end == periods.END_OF_TIME:
        return f"the time since {moment(span.start)}"
    return (
        f"{moment(span.start)}..{moment(span.end)}" if span.start else f"the time before {moment(span.end)}"
    )


def why_null(period: str, figures: Headline) -> str | None:
    """Why a period has no cost per correct, if it has none."""
    if figures["cost_per_correct_usd"] is not None:
        return None
    if not figures["decisions"]:
        return f"No decision in {period} has a {figures['source']} verdict"
    if not figures["correct"]:
        return f"No decision in {period} was correct"
    return f"No correct decision in {period} has a known cost"


def sentence(data: Explanation, effects: Effects, leader: str | None) -> str:
    """`leader` names the slice that did most, if one stands out."""
    before, after = (
        data["baseline"]["cost_per_correct_usd"] or 0,
        data["candidate"]["cost_per_correct_usd"] or 0,
    )
    first, second = data["periods"]["baseline"], data["periods"]["candidate"]
    if abs(after - before) <= 1e-12 * before:
        offset = ", as its effects cancelled out" if effects.gross > 1e-9 * before else ""
        return f"The cost per correct decision stayed at {money(after)} from {first} to {second}{offset}."
    rose = after > before
    size = f" {percent(abs(after / before - 1))}" if before else ""
    moved = (
        f"The cost per correct decision {'rose' if rose else 'fell'}{size},"
        f" from {money(before)} in {first} to {money(after)} in {second}"
    )
    if data["within_noise"]:
        return f"{moved}, which is within noise."
    name, usd = (max if rose else min)(effects._asdict().items(), key=lambda its: its[1])
    alike = sum(its for its in effects if (its > 0) == rose)
    if abs(usd) > WHOLLY * effects.gross:
        cause = f"because {_CAUSES[name][not rose]}"
    else:
        extent = "mostly" if usd / alike > 0.5 else "above all"
        cause = f"{extent} because {_CAUSES[name][not rose]} ({signed_money(usd)})"
    return f"{moved}, {cause}{f'; {leader} did most' if leader else ''}."
