"""OpenRouter's activity, by call or by day."""

import re
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from truecount_ingest.bills.drafts import Draft
from truecount_ingest.bills.entries import ZERO, Entry
from truecount_queries.books.bills.lines import Bill, BillLine
from truecount_queries.books.bills.models import model_id

# The prompt includes what was cached, and the completion includes the reasoning.
_CALL_TOKENS = {
    "tokens_prompt": "input",
    "tokens_completion": "output",
    "tokens_reasoning": "reasoning",
    "tokens_cached": "cache_read",
}
_DAY_TOKENS = {"prompt_tokens": "input", "completion_tokens": "output", "reasoning_tokens": "reasoning"}
COLUMNS = (
    *_CALL_TOKENS,
    *_DAY_TOKENS,
    *("generation_id", "created_at", "cost_total", "model_permaslug", "byok_usage_inference", "variant"),
    *("date", "slug", "model", "usage", "byok_usage", "requests"),
)
_CUT_OFF = Decimal("0.000001")  # a call's cost ends at six decimals


def read_calls(entries: Iterable[Entry], format: str) -> list[Bill]:
    draft = Draft("openrouter", "calls", format)
    calls: dict[str, BillLine] = {}
    own_key: dict[str, Decimal] = {}
    for entry in entries:
        if not (response_id := entry.name("generation_id")):
            raise entry.refusal("it has no value; fill it in, or remove the row", "generation_id")
        model, counts, time = entry.name("model_permaslug", "model"), entry.counts(_CALL_TOKENS), _time(entry)
        is_free = not entry.text("cost_total") and (not counts or entry.text("variant") == "free")
        own_key[response_id] = entry.money_if_any("byok_usage_inference") or ZERO
        calls[response_id] = BillLine(
            time.date(),
            model,
            model_id(model),
            billed_usd=ZERO if is_free else entry.money("cost_total"),  # it includes `cost_cache`
            rounding_usd=max(_CUT_OFF, entry.source.rounding("cost_total")),
            counts=counts,
            requests=1,
            response_id=response_id,
            time=time,
        )
    for line in calls.values():
        draft.add(line)
    return _bills(draft, sum(own_key.values(), ZERO))


def read_days(entries: Iterable[Entry], format: str) -> list[Bill]:
    draft, own_key = Draft("openrouter", "costs", format), ZERO
    for entry in entries:
        model = entry.name("slug", "model_permaslug", "model")
        own_key += entry.money_if_any("byok_usage") or entry.money_if_any("byok_usage_inference") or ZERO
        line = BillLine(
            entry.time("date").date(),
            model,
            model_id(model),
            billed_usd=entry.money("usage"),
            rounding_usd=max(_CUT_OFF, entry.source.rounding("usage")),
            counts=entry.counts(_DAY_TOKENS),
            requests=entry.count("requests"),
        )
        draft.add(line)
    return _bills(draft, own_key)


def _time(entry: Entry) -> datetime:
    # Excel saves a time that has milliseconds as 00:18.2, and a day as 1/2/26. The id holds the time too.
    in_id = re.match(r"gen-(\d{10})-", entry.text("generation_id"))
    if in_id and re.match(r"\d\d?[:/.]\d\d?[.,/]\d", entry.text("created_at")):
        return entry.source.time(in_id[1])
    return entry.time("created_at")


def _bills(draft: Draft, own_key: Decimal) -> list[Bill]:
    if own_key:
        draft.notes.append(
            f"${own_key.normalize():,f} went through your own keys (BYOK). It is on those providers' bills,"
            " so it was left out of this one."
        )
    return draft.bills()
