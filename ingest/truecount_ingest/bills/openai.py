"""OpenAI's costs and token usage. Its CSV exports and its API's replies have the same fields."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from truecount.pricing.usage import Counts, tier
from truecount_ingest.bills.drafts import Draft
from truecount_ingest.bills.entries import NO_TOKENS, Entry, with_wholes
from truecount_queries.books.bills.lines import Bill, BillLine
from truecount_queries.books.bills.models import model_id

# `input_tokens` includes all the other input, but the audio and image counts leave out their cached tokens.
_TOKENS = {
    "input_tokens": "input",
    "output_tokens": "output",
    "input_cached_tokens": "cache_read",
    "input_cache_write_tokens": "cache_write",
    "input_audio_tokens": "input_audio",
    "input_cached_audio_tokens": "cache_audio_read",
    "output_audio_tokens": "output_audio",
    "input_image_tokens": "input_image",
    "input_cached_image_tokens": "cache_image_read",
    "output_image_tokens": "output_image",
}
COLUMNS = (
    *_TOKENS,
    *("start_time", "end_time", "start_time_iso", "end_time_iso", "organization_id", "project_id"),
    *("amount_value", "quantity", "quantity_unit", "line_item", "token_type"),
    *("model", "num_model_requests", "batch", "service_tier", "user_id", "user_email"),
)
_TOKENS_IN_UNIT = {"tokens": 1, "1000_tokens": 1000}
_BY_MEDIUM = {
    "audio": {"input": "input_audio", "output": "output_audio", "cache_read": "cache_audio_read"},
    "image": {"input": "input_image", "output": "output_image", "cache_read": "cache_image_read"},
}
_ITEM = re.compile(r"(?P<model>[\w.:/-]+)( (?P<medium>text|audio|image))?( ?\(.*\))?(,(?P<charge>.*))?")


class _Item(NamedTuple):
    model: str
    part: str
    tier: str = ""


def read_costs(entries: Iterable[Entry], format: str) -> list[Bill]:
    draft = Draft("openai", "costs", format)
    for entry in entries:
        day = _cover(draft, entry)
        if not entry.text("amount_value", "amount_currency", "line_item", "quantity"):  # an idle day
            continue
        item = _item(entry.name("line_item").lower(), entry.name("model"), entry.text("token_type"))
        is_capacity = re.search("scale.tier|reserved|capacity", entry.text("line_item"), re.IGNORECASE)
        line = BillLine(
            day,
            item.model,
            model_id(item.model),
            item.part,
            item.tier,
            "purchase" if is_capacity else "usage",
            billed_usd=entry.money("amount_value"),
            rounding_usd=entry.source.rounding("amount_value"),
            counts={} if is_capacity else _billed_tokens(entry, item.part),
            project=entry.hashed("project_id"),
        )
        draft.add(line, entry.hashed("organization_id"))
    return draft.bills()


def read_usage(entries: Iterable[Entry], format: str) -> list[Bill]:
    draft = Draft("openai", "usage", format)
    for entry in entries:
        day, counts = _cover(draft, entry), entry.counts(_TOKENS)
        requests, model = entry.count("num_model_requests"), entry.name("model")
        for parts in _BY_MEDIUM.values():
            if cached := counts.get(parts["cache_read"]):
                counts[parts["input"]] = counts.get(parts["input"], 0) + cached
        if counts or requests:
            line = BillLine(
                day,
                model,
                model_id(model),
                tier="batch" if entry.text("batch").lower() == "true" else tier(entry.name("service_tier")),
                counts=counts,
                requests=requests,
                project=entry.hashed("project_id"),
            )
            draft.add(line, entry.hashed("organization_id"))
    return draft.bills()


def _cover(draft: Draft, entry: Entry) -> date:
    # The ISO times may lack their offset, and Excel may have turned the seconds into 1.79E+09.
    if entry.text("start_time").isdigit() or not entry.text("start_time_iso"):
        return draft.cover(entry, "start_time", "end_time")
    return draft.cover(entry, "start_time_iso", "end_time_iso")


def _item(line_item: str, model: str, token_type: str) -> _Item:
    """Reads a line item such as `priority | gpt-5-mini, cached input, long context`."""
    if search := re.search("(web|file).search(?!.*storage)", line_item):
        return _Item(model, "web_searches" if search[1] == "web" else "storage_searches")
    found = _ITEM.fullmatch(line_item.rpartition("|")[2].strip())
    if not found:
        return _Item(model, _part(token_type) or ("other" if line_item else ""))
    # The stated model of a fine-tuned one's line is its base.
    if not model or found["model"].startswith(("ft-", "ft:")):
        model = found["model"]
    part = _part(token_type) or _part(found["charge"] or "") or ("input" if "embedding" in model else "")
    medium = re.search("audio|image", found["medium"] or found["charge"] or "")
    part = _BY_MEDIUM[medium[0]].get(part, part) if medium else part
    sold_as = re.search(r"\b(batch|flex|priority|fast)\b", line_item.replace(found["model"], ""))
    return _Item(model, part or ("other" if found["charge"] else ""), sold_as[1] if sold_as else "")


def _part(charge: str) -> str:
    if re.search(r"(?<!un)cach", charge):
        return "cache_write" if "writ" in charge else "cache_read"
    return next((part for part in ("input", "output") if part in charge), "")


def _billed_tokens(entry: Entry, part: str) -> Counts:
    quantity, each = entry.quantity("quantity"), _TOKENS_IN_UNIT.get(entry.text("quantity_unit").lower())
    if not (quantity and each) or quantity < 0 or part in ("", *NO_TOKENS):
        return {}
    return with_wholes({part: round(quantity * each)})
