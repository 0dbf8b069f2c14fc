"""A bill as it is kept: each day's sums, and the single calls that it lists."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import msgspec

from truecount_queries.books.bills.lines import Bill, BillLine, Kind
from truecount_queries.periods import nanoseconds

ZERO = Decimal(0)


class BilledCall(NamedTuple):
    """In the order of the table's column `calls`."""

    hash: int
    time: int
    model: str
    model_id: str
    usd: Decimal
    rounding: Decimal
    input_tokens: int
    output_tokens: int


class Size(NamedTuple):
    """Some lines' dollars, or their tokens where they have no money."""

    amount: Decimal
    rounding: Decimal

    def equals(self, other: "Size") -> bool:
        # Even an amount that is not rounded may have passed through a float.
        slack = self.rounding + other.rounding + abs(self.amount).scaleb(-9)
        return abs(self.amount - other.amount) <= slack


@dataclass(frozen=True, eq=False)
class Export:
    """One `Bill` of an imported file. The table `bills` explains the fields."""

    id: str
    imported_at: int
    place: int
    account: str
    as_newest: bool
    provider: str
    kind: Kind
    format: str
    scope: str
    key_ids: Sequence[str]
    key_names: Sequence[str]
    as_of: int | None
    days: frozenset[date]
    lines: Mapping[date, Sequence[BillLine]]  # for each of `days`, and for the days that it only amends

    @cached_property
    def last_day(self) -> date:
        return max(self.days, default=date.min)

    @cached_property
    def sizes(self) -> dict[date, Size]:
        return {day: size(lines) for day, lines in self.lines.items()}

    @cached_property
    def projects(self) -> frozenset[str]:
        return frozenset(line.project for lines in self.lines.values() for line in lines)

    @cached_property
    def models(self) -> frozenset[str]:
        return frozenset(line.model_id for lines in self.lines.values() for line in lines)


def of_file(bills: Sequence[Bill], *, account: str, as_newest: bool, now: int) -> list[Export]:
    """The id depends on what the file says, and not on its encoding or the order of its rows."""
    digest = hashlib.sha256()
    for bill in bills:
        digest.update(msgspec.json.encode(replace(bill, lines=(), notes=())))
        digest.update(b"".join(sorted(map(msgspec.json.encode, bill.lines))))
    return [
        Export(
            digest.hexdigest()[:12],
            now,
            place,
            account,
            as_newest,
            bill.provider,
            bill.kind,
            bill.format,
            bill.scope,
            bill.key_ids,
            bill.key_names,
            nanoseconds(bill.as_of) if bill.as_of else None,
            frozenset(bill.days),
            {day: [] for day in bill.days} | _summed_by_day(bill.lines),
        )
        for place, bill in enumerate(bills)
    ]


def usage_usd(lines: Iterable[BillLine]) -> Decimal:
    return sum((line.billed_usd or ZERO for line in lines if line.category == "usage"), ZERO)


def size(lines: Sequence[BillLine]) -> Size:
    unpaid = (line.counts for line in lines if line.billed_usd is None)
    tokens = sum(its.get("input", 0) + its.get("output", 0) for its in unpaid)
    return Size(usage_usd(lines) + tokens, sum((line.rounding_usd for line in lines), ZERO))


def calls_by_day(bill: Bill) -> dict[date, list[BilledCall]]:
    found = defaultdict(list)
    for line in bill.lines if bill.kind == "calls" else ():
        name = line.response_id
        call = BilledCall(
            int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "little"),  # as in macros/bills.sql
            nanoseconds(line.time or datetime.combine(line.day, time(), UTC)),
            line.model,
            line.model_id,
            round(line.billed_usd or ZERO, 12),
            round(line.rounding_usd, 12),
            line.counts.get("input", 0),
            line.counts.get("output", 0),
        )
        found[line.day].append(call)
    return found


def _summed_by_day(lines: Iterable[BillLine]) -> dict[date, list[BillLine]]:
    alike = defaultdict(list)
    for line in lines:
        alike[line.day, line.project, line.model, line.model_id, line.part, line.tier, line.category].append(
            line
        )
    found = defaultdict(list)
    for its in alike.values():
        found[its[0].day].append(_sum(its))
    return found


def _sum(lines: Sequence[BillLine]) -> BillLine:
    """A figure that any of the lines lacks is unknown in their sum."""
    counts: Counter[str] = Counter()
    for line in lines if all(line.counts or not line.billed_usd for line in lines) else ():
        counts.update(line.counts)
    billed = [line.billed_usd for line in lines if line.billed_usd is not None]
    listed = [line.list_usd for line in lines if line.list_usd is not None]
    requests = [line.requests for line in lines if line.requests is not None]
    return replace(
        lines[0],
        billed_usd=sum(billed, ZERO) if billed else None,
        list_usd=sum(listed, ZERO) if len(listed) == len(lines) else None,
        rounding_usd=sum((line.rounding_usd for line in lines), ZERO),
        counts=dict(counts),
        requests=sum(requests) if len(requests) == len(lines) else None,
        response_id="",
        time=None,
    )
