"""How much work each model has had lately."""

from collections import defaultdict
from typing import NamedTuple

from truecount_api.answer import Row, run
from truecount_api.counts import MAX_BREAKDOWN_ROWS
from truecount_api.parameters import BreakdownParameters
from truecount_api.service import Service

WEEK_HOURS = 168  # as in the query


class Volume(NamedTuple):
    """Of one lead model on one type, in the data's last week."""

    calls: int = 0
    spend_usd: float = 0
    days: float = 7  # of that week, in which the type existed


def lately(service: Service, selection: BreakdownParameters) -> dict[tuple[str, str], Volume]:
    by_type: defaultdict[str, list[Row]] = defaultdict(list)
    for row in run(service, "volume", selection.bind() | {"limit": MAX_BREAKDOWN_ROWS}):
        by_type[row["decision_type"]].append(row)
    days = {kind: _days(rows) for kind, rows in by_type.items()}
    return {
        (kind, row["lead_model"]): Volume(row["recent_calls"], row["recent_spend"], days[kind])
        for kind, rows in by_type.items()
        for row in rows
    }


def _days(rows: list[Row]) -> float:
    """Three nightly batches span two days, and are three days' work. Less than a day is taken for one."""
    oldest, busy = (
        max(row["oldest_hour"] for row in rows),
        len({hour for row in rows for hour in row["busy_hours"]}),
    )
    hours = oldest * busy / (busy - 1) if busy > 1 else oldest
    return float(min(max(hours, 24), WEEK_HOURS) / 24)
