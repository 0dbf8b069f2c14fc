"""How much work each model has had lately."""

from typing import NamedTuple

from truecount_api.answers.counts import MAX_BREAKDOWN_ROWS
from truecount_api.answers.envelope import Row, run
from truecount_api.answers.parameters import BreakdownParameters
from truecount_api.server.service import Service

WEEK_HOURS = 168  # as in the query
STRAY = 0.05  # of a week's calls. Fewer before it are no sign that the model was in use all week
BETWEEN_BATCHES = range(6 * 24, 32 * 24)  # hours. A weekend is shorter, and a longer pause is no schedule


class Volume(NamedTuple):
    """Of one lead model on one type, in that type's last week."""

    calls: int = 0
    spend_usd: float = 0
    days: float = 7  # that the spend stands for
    is_idle: bool = False  # the type has had no work for a week, while others have


def lately(service: Service, selection: BreakdownParameters) -> dict[tuple[str, str], Volume]:
    rows = run(service, "volume", selection.bind() | {"limit": MAX_BREAKDOWN_ROWS})
    return {(row["decision_type"], row["lead_model"]): _volume(row) for row in rows}


def _volume(row: Row) -> Volume:
    """A week may hold two weekly batches, or a month's. So a batch stands for the time since the last."""
    batch, calls, is_idle = row["batch_calls"], row["recent_calls"], bool(row["is_idle"])
    before = calls + row["earlier_calls"] - batch
    if row["hour_before_batch"] in BETWEEN_BATCHES and 0 < batch <= 2 * before:
        return Volume(calls, row["batch_spend"], row["hour_before_batch"] / 24, is_idle)
    return Volume(calls, row["recent_spend"], _days(row), is_idle)


def _days(row: Row) -> float:
    """Three nightly batches span two days, and are three days' work. Less than a day is taken for one."""
    if row["earlier_calls"] > STRAY * row["recent_calls"]:
        return WEEK_HOURS / 24
    hours = row["oldest_hour"] * row["busy_hours"] / max(row["busy_hours"] - 1, 1)
    return float(min(max(hours, 24), WEEK_HOURS) / 24)
