"""The help desk's CSV files: its outcomes, its prices, and its provider's bill."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal

from toyworld.helpdesk.tickets import LARGE, SMALL, Call, Ticket
from toyworld.roads.replies import Price

LIST_PRICES = {SMALL: Price(Decimal("0.80"), Decimal(4)), LARGE: Price(Decimal(3), Decimal(15))}
AGREED_PRICES = LIST_PRICES | {LARGE: Price(Decimal("2.40"), Decimal(12))}


def outcomes(tickets: Iterable[Ticket], known_by: datetime) -> str:
    rows = (
        (ticket.key, "solved" if its.is_solved else "reopened", its.time.isoformat(timespec="seconds"))
        for ticket in tickets
        for its in ticket.outcomes
        if its.time < known_by
    )
    return _csv("key,label,time", rows)


def prices(rates: Mapping[str, Price]) -> str:
    rows = ((model, price.of(10**6, 0), price.of(0, 10**6)) for model, price in rates.items())
    return _csv("model,input_usd_per_mtok,output_usd_per_mtok", rows)


def bill(calls: Iterable[Call]) -> str:
    """At the agreed prices, in the form of OpenAI's export of costs."""
    charged: dict[tuple[datetime, str], Decimal] = defaultdict(Decimal)
    for call in calls:
        day, price = call.time.replace(hour=0, minute=0, second=0, microsecond=0), AGREED_PRICES[call.model]
        charged[day, f'"{call.model}, input"'] += price.of(call.input_tokens, 0)
        charged[day, f'"{call.model}, output"'] += price.of(0, call.output_tokens)
    rows = []
    for (start, item), usd in sorted(charged.items()):
        ends = start, start + timedelta(days=1)
        rows.append(
            [*(int(its.timestamp()) for its in ends), *(its.isoformat() for its in ends), usd, "usd", item]
        )
    return _csv(
        "start_time,end_time,start_time_iso,end_time_iso,amount_value,amount_currency,line_item", rows
    )


def _csv(header: str, rows: Iterable[Iterable[object]]) -> str:
    return "".join(f"{line}\n" for line in [header, *(",".join(map(str, row)) for row in rows)])
