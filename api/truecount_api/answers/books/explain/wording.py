"""An explanation in one sentence, which every caller shows."""

from collections.abc import Sequence
from datetime import datetime, time
from zoneinfo import ZoneInfo

from truecount.words import money, percent, signed_money
from truecount_analysis.changes.grading import Gap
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
    "other_costs": ("tools, people or other extras cost more", "tools, people or other extras cost less"),
    "correctness": ("decisions were less often correct", "decisions were more often correct"),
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


def slice_named(by: Sequence[str], values: Sequence[str], presence: str) -> str:
    keys = (key.removeprefix("label.").replace("_", " ") for key in by)
    name = ", ".join(f"{key} {value or '(unstated)'}" for key, value in zip(keys, values, strict=True))
    return name if presence == "both" else f"{name}, which is {presence},"


def less_graded(gap: Gap, more: str, less: str) -> str:
    """`more` and `less` name the periods."""
    of_type = f" of the type {gap.decision_type}" if gap.decision_type else ""
    of_type = " with no type" if gap.decision_type == "" else of_type
    what = (
        f"decisions{of_type} are graded by {gap.evaluation}"
        if gap.evaluation
        else f"calls{of_type} are graded"
    )
    return (
        f"In {less}, {percent(gap.less.value)} of the {what}, against {percent(gap.more.value)} in {more}."
        " That alone can move the figure."
    )


def sentence(data: Explanation, effects: Effects, leader: str | None, *, is_graded_alike: bool) -> str:
    """`leader` names the slice that did most, if one stands out."""
    doubt = "" if is_graded_alike else "; but the periods were not graded alike"
    return f"The cost per correct decision {_movement(data, effects, leader)}{doubt}."


def _movement(data: Explanation, effects: Effects, leader: str | None) -> str:
    before, after = (
        data["baseline"]["cost_per_correct_usd"] or 0,
        data["candidate"]["cost_per_correct_usd"] or 0,
    )
    first, second = data["periods"]["baseline"], data["periods"]["candidate"]
    if abs(after - before) <= 1e-12 * before:
        offset = ", as its effects cancelled out" if effects.gross > 1e-9 * before else ""
        return f"stayed at {money(after)} from {first} to {second}{offset}"
    rose = after > before
    size = f" {percent(abs(after / before - 1))}" if before else ""
    moved = (
        f"{'rose' if rose else 'fell'}{size}, from {money(before)} in {first} to {money(after)} in {second}"
    )
    name, usd = (max if rose else min)(effects._asdict().items(), key=lambda its: its[1])
    cause, is_whole = f"because {_CAUSES[name][not rose]}", abs(usd) > WHOLLY * effects.gross
    if data["within_noise"]:
        # The largest of many chance effects means nothing, but a sole cause is a fact.
        return f"{moved}, {f'{cause}, though a change of this size' if is_whole else 'which'} is within noise"
    if not is_whole:
        alike = sum(its for its in effects if (its > 0) == rose)
        cause = f"{'mostly' if usd / alike > 0.5 else 'above all'} {cause} ({signed_money(usd)})"
    return f"{moved}, {cause}{f'; {leader} did most' if leader else ''}"
