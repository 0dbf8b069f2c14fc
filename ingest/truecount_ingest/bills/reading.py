"""Tells which export a file is, and has it read."""

from datetime import timedelta
from decimal import Decimal

from truecount_ingest.files.numbers import Numbers
from truecount_ingest.files.table import read_csv
from truecount_ingest.files.text import fold
from truecount_ingest.files.times import Times
from truecount_queries.books.bills.lines import Bill, BillLine
from truecount_queries.books.bills.models import model_id

_PARTS = {"input_no_cache": "input", "input_cache_read": "cache_read", "input_cache_write_5m": "cache_write"}


def read(data: bytes, name: str = "The bill") -> list[Bill]:
    """Reads a file of any known shape, which its bytes tell. Raises `Invalid` or `TooLarge`.

    A cloud's file may hold several providers or accounts, and a zip archive several files, so there may be
    several bills. Store all or none, in this order: of two that overlap, the later is the newer.
    """
    table = read_csv(data, name, {fold(its): its for its in ("usage_date_utc", "model", "token_type", "cost_usd")})
    numbers, times = Numbers(table.texts("cost_usd")), Times()
    lines = tuple(
        BillLine(
            table.require(row, "usage_date_utc", times.read).date(),
            row.cells["model"],
            model_id(row.cells["model"]),
            _PARTS.get(row.cells["token_type"], row.cells["token_type"]),
            billed_usd=table.require(row, "cost_usd", numbers.dollars),
            rounding_usd=Decimal("0.005"),
        )
        for row in table.rows
    )
    first, last = min(its.day for its in lines), max(its.day for its in lines)
    days = tuple(first + timedelta(n) for n in range((last - first).days + 1))
    return [Bill("anthropic", "costs", "anthropic_cost_csv", days, lines)]
