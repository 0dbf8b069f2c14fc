"""Whether a period's outcomes are still due, and how far they could move its figure."""

from typing import Any

from truecount_api.answers.books.statements.shapes import Outlook
from truecount_api.answers.envelope import run
from truecount_api.answers.shapes import Headline
from truecount_api.server.service import Service
from truecount_queries import periods

# The period's own outcomes have had little time to be late, so the delay is learnt from this far back.
HISTORY = 90 * periods.DAY


def outlook(
    service: Service, bound: dict[str, Any], period: tuple[int, int], then: Headline, correct: int, now: int
) -> Outlook | None:
    """None if nothing is due. `correct` counts the correct decisions whose cost is known."""
    start, end = period
    # From a month's start, since the sample's size is then read from stored sums.
    since = periods.month_of(max(min(start, min(end, now) - HISTORY), 0), periods.zone("UTC"))[0]
    [late] = run(service, "lateness", bound | {"from": periods.rfc3339(since)})
    delay = late["seconds"] * periods.SECOND if late["decisions"] else None
    if delay is not None and bound["source"] != "math":
        # Outcomes that are imported in batches state when they happened, and come later than that.
        until_now = {"from": periods.rfc3339(since), "to": periods.rfc3339(now)}
        delay += run(service, "outcomes_behind", bound | until_now)[0]["seconds"] * periods.SECOND
    due_from = start if delay is None else max(start, now - delay)
    if due_from >= end:
        return None
    [work] = run(service, "open_work", bound | {"from": periods.rfc3339(due_from)})
    # A verdict may yet turn only where verdicts have been seen to.
    may_fail = work["right"] if late["turned_wrong"] else 0
    may_pass = work["wrong"] if late["turned_right"] else 0
    if end <= now and not (work["ungraded_runs"] or may_fail or may_pass):
        return None
    figure, spend = then["cost_per_correct_usd"], then["spend_usd"] + float(work["ungraded_usd"])
    low = spend / best if (best := correct + may_pass + work["ungraded_runs"]) else None
    # A wrong outcome may bring a cost of its own, such as an escalation.
    highest_spend = spend + (work["ungraded_runs"] + may_fail) * late["usd_per_wrong"]
    return {
        "reason": "period_open" if end > now else "delay_unknown" if delay is None else "outcomes_due",
        "due_until": None if delay is None or end == periods.END_OF_TIME else periods.rfc3339(end + delay),
        "usual_delay_seconds": None if delay is None else late["seconds"],
        "ungraded_runs": work["ungraded_runs"],
        "ungraded_usd": float(work["ungraded_usd"]),
        "may_be_overturned": may_fail + may_pass,
        # The outcomes may also never come.
        "low_usd": min(low, figure) if low is not None and figure is not None else low,
        "high_usd": highest_spend / worst if (worst := correct - may_fail) else None,
    }
