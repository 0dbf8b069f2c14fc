"""Anthropic's costs and token usage, from its console and from both of its reporting APIs."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal

from truecount.pricing.usage import tier
from truecount_ingest.bills.drafts import Draft
from truecount_ingest.bills.entries import ZERO, Entry, with_wholes
from truecount_queries.books.bills.lines import Bill, BillLine
from truecount_queries.books.bills.models import model_id

# None of these counts includes another.
_CONSOLE_TOKENS = {
    "usage_input_tokens_no_cache": "input",
    "usage_input_tokens_cache_read": "cache_read",
    "usage_input_tokens_cache_write_5m": "cache_write",
    "usage_input_tokens_cache_write_1h": "cache_write_1h",
    "usage_output_tokens": "output",
    "web_search_count": "web_searches",
}
_API_TOKENS = {
    "uncached_input_tokens": "input",
    "cache_read_input_tokens": "cache_read",
    "cache_creation.ephemeral_5m_input_tokens": "cache_write",
    "cache_creation.ephemeral_1h_input_tokens": "cache_write_1h",
    "output_tokens": "output",
    "server_tool_use.web_search_requests": "web_searches",
}
_TOKEN_TYPES = _API_TOKENS | {
    "input_no_cache": "input",
    "input_cache_read": "cache_read",
    "input_cache_write": "cache_write",
    "input_cache_write_5m": "cache_write",
    "input_cache_write_1h": "cache_write_1h",
    "output": "output",
}
COLUMNS = (
    *_CONSOLE_TOKENS,
    *_API_TOKENS,
    *("usage_date_utc", "model", "model_version", "workspace", "usage_type", "cost_usd", "list_price_usd"),
    *("starting_at", "ending_at", "amount", "list_amount", "requests", "description", "service_tier"),
    *("token_type", "cost_type", "speed", "workspace_id", "organization_id", "rbac_group_id"),
    *("api_key", "api_key_id", "context_window", "inference_geo"),
)
_HALF_A_CENT = Decimal("0.005")


def read_console_costs(entries: Iterable[Entry], format: str) -> list[Bill]:
    draft = Draft("anthropic", "costs", format)
    for entry in entries:
        day, billed = entry.time("usage_date_utc").date(), entry.money("cost_usd")
        draft.add(_charge(entry, day, billed, entry.money_if_any("list_price_usd"), _HALF_A_CENT))
        draft.note_key(entry.text("api_key_id"), entry.text("api_key"))
    return draft.bills()


def read_console_usage(entries: Iterable[Entry], format: str) -> list[Bill]:
    draft = Draft("anthropic", "usage", format)
    for entry in entries:
        draft.add(_usage(entry, entry.time("usage_date_utc").date(), _CONSOLE_TOKENS))
        draft.note_key(entry.text("api_key_id"), entry.text("api_key"))
    return draft.bills()


def read_reported_costs(entries: Iterable[Entry], format: str) -> list[Bill]:
    draft = Draft("anthropic", "costs", format)
    for entry in entries:
        day = _reported_day(draft, entry)
        if not _is_idle(entry):
            cents, list_cents = entry.money("amount"), entry.money_if_any("list_amount")
            listed = None if list_cents is None else list_cents.scaleb(-2)
            draft.add(_charge(entry, day, cents.scaleb(-2), listed, ZERO), entry.hashed("organization_id"))
    return draft.bills()


def read_reported_usage(entries: Iterable[Entry], format: str) -> list[Bill]:
    draft = Draft("anthropic", "usage", format)
    for entry in entries:
        day = _reported_day(draft, entry)
        if not _is_idle(entry):
            draft.add(_usage(entry, day, _API_TOKENS), entry.hashed("organization_id"))
    return draft.bills()


def _is_idle(entry: Entry) -> bool:
    return entry.row.cells.keys() <= {"starting_at", "ending_at", "results"}


def _reported_day(draft: Draft, entry: Entry) -> date:
    if entry.text("rbac_group_id"):
        raise entry.refusal("a person in two teams is charged in both; ask for the report without this group")
    # The analytics API's rows are in no buckets, and it lists no idle days.
    if entry.text("results"):
        return draft.cover(entry, "starting_at", "ending_at")
    return entry.day("starting_at", "ending_at")


def _charge(entry: Entry, day: date, billed: Decimal, listed: Decimal | None, rounding: Decimal) -> BillLine:
    described = re.match("(Claude .*?) Usage", entry.name("description"))
    model = entry.name("model") or (described[1] if described else "")
    return BillLine(
        day,
        model,
        model_id(model),
        _part(entry),
        _tier(entry),
        billed_usd=billed,
        list_usd=listed,
        rounding_usd=rounding,
        requests=entry.count("requests"),
        project=entry.hashed("workspace_id", "workspace"),
    )


def _usage(entry: Entry, day: date, tokens: Mapping[str, str]) -> BillLine:
    model = entry.name("model_version", "model")
    return BillLine(
        day,
        model,
        model_id(model),
        tier=_tier(entry),
        counts=with_wholes(entry.counts(tokens)),
        requests=entry.count("requests"),
        project=entry.hashed("workspace_id", "workspace"),
    )


def _part(entry: Entry) -> str:
    token_type, cost_type = entry.text("token_type").lower(), entry.text("cost_type").lower()
    if re.search("web.search", f"{cost_type} {token_type} {entry.text('usage_type')}"):
        return "web_searches"
    if token_type:
        return _TOKEN_TYPES.get(token_type, "other")
    return "" if cost_type in ("", "token", "tokens") else "other"


def _tier(entry: Entry) -> str:
    sold_as = re.search("batch|priority|flex", entry.text("usage_type").lower())
    return tier(entry.name("speed")) or tier(entry.name("service_tier")) or (sold_as[0] if sold_as else "")
