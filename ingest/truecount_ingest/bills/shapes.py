"""The exports that can be read, and the columns by which each is known."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from truecount_ingest.bills import anthropic, focus, openai, openrouter
from truecount_ingest.bills.entries import CURRENCIES, Entry
from truecount_ingest.files.text import fold
from truecount_queries.books.bills.lines import Bill

_COLUMNS = (*CURRENCIES, *anthropic.COLUMNS, *focus.COLUMNS, *openai.COLUMNS, *openrouter.COLUMNS)
FIELDS = {fold(name): name for name in _COLUMNS}


class Shape(NamedTuple):
    format: str
    columns: set[str]
    read: Callable[[Iterable[Entry], str], list[Bill]]
    may_repeat_rows: bool = False  # one export may have rows that differ in nothing but their amounts


_SHAPES = (
    Shape("focus", {"ChargePeriodStart", "BilledCost", "BillingCurrency"}, focus.read),
    Shape("anthropic_cost_csv", {"usage_date_utc", "cost_usd"}, anthropic.read_console_costs, True),
    Shape(
        "anthropic_usage_csv", {"usage_date_utc", "usage_output_tokens"}, anthropic.read_console_usage, True
    ),
    Shape("anthropic_cost_report", {"starting_at", "amount"}, anthropic.read_reported_costs),
    Shape("anthropic_usage_report", {"starting_at", "uncached_input_tokens"}, anthropic.read_reported_usage),
    Shape("openai_costs", {"start_time", "amount_value"}, openai.read_costs),
    Shape("openai_costs", {"start_time_iso", "amount_value"}, openai.read_costs),
    Shape("openai_usage", {"start_time", "input_tokens"}, openai.read_usage),
    Shape("openrouter_calls", {"generation_id", "created_at", "cost_total"}, openrouter.read_calls),
    Shape("openrouter_days", {"date", "slug", "usage"}, openrouter.read_days),
    Shape("openrouter_days", {"date", "model_permaslug", "usage"}, openrouter.read_days),
)


def shape_of(fields: Collection[str | None]) -> Shape | None:
    return next((shape for shape in _SHAPES if shape.columns.issubset(fields)), None)
