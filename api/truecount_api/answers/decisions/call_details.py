"""Why a call costs what it does, and why it is one call."""

from decimal import Decimal
from math import isclose

from truecount.pricing.prices import PRICE_NAME_JOINT, PriceBook, Rates
from truecount.pricing.usage import PARTS
from truecount_api.answers.envelope import Row
from truecount_api.answers.shapes import RelatedSpan, UsagePart

# Each reason: whether the span was taken for the same call, and why.
_REASONS = {
    "wrapper": (True, "It lies around this call and no other, so it is a second record of it."),
    "attempt": (True, "It lies beneath this call and states no usage and no id, so it is an attempt at it."),
    "same_id": (True, "It has the same response id."),
    "twin": (True, "Another instrumentation recorded it with the same model and tokens, at the same time."),
    "recorded": (True, "The SDK and an instrumentation recorded the same tokens in one decision block."),
    "replay": (True, "It is the same call in a replay of the run, which counts once."),
    "other_id": (False, "It lies around this call, but has another response id, so it adds nothing to it."),
    "other_work": (False, "It lies beneath this call, but asked another model, so the two count apart."),
    "tool_between": (False, "It asked a model itself. The calls beneath its tool or agent count apart."),
}
_SHARED = "Calls with other token counts have its response id too, so the id joins nothing."
_CACHE_HIT = "An earlier run paid for this response id, so this is a cache hit and costs nothing."


def explained(call: Row, prices: PriceBook) -> Row:
    """From a call as the query `decision` lists it."""
    inner = ("parts", "price_name", "shared_id")
    return {name: value for name, value in call.items() if name not in inner} | {
        "tier": call["price_name"].split(PRICE_NAME_JOINT, 3)[-1],
        "usage": _usage(call, prices),
        "related": [_related(its) for its in call["related"]],
        "note": _CACHE_HIT if call["cost_origin"] == "cache_hit" else _SHARED if call["shared_id"] else None,
    }


def _usage(call: Row, prices: PriceBook) -> list[UsagePart]:
    priced = _parts(call, _rates(call, prices))
    total = sum(part["cost_usd"] or 0 for part in priced)
    # While history is being repriced, today's rates are not those that made the cost.
    fits = call["cost_usd"] is None or isclose(total, call["cost_usd"], abs_tol=1e-11)
    return priced if fits else _parts(call, None)


def _rates(call: Row, prices: PriceBook) -> Rates | None:
    if not call["price_name"] or call["cost_origin"] not in ("user_price", "bundled_price", "unknown"):
        return None
    response_model, request_model, provider, tier = call["price_name"].split(PRICE_NAME_JOINT, 3)
    return prices.rates(
        {"input": call["input_tokens"] or 0},
        response_model=response_model,
        request_model=request_model,
        provider=provider,
        tier=tier,
        time_ns=call["time"],
    )


def _parts(call: Row, rates: Rates | None) -> list[UsagePart]:
    found = [
        _part(part.name, count, rates.of(part) if rates else None, part.per)
        for part, count in zip(PARTS, call["parts"], strict=False)
        if count
    ]
    if rates and rates.per_thousand_calls:
        found.append(_part("requests", 1, rates.per_thousand_calls, 1000))
    return found


def _part(name: str, count: int, rate: Decimal | None, per: int) -> UsagePart:
    return {
        "part": name,
        "count": count,
        "rate_usd": None if rate is None else float(rate),
        "per": per,
        "cost_usd": None if rate is None else float(rate * count / per),
    }


def _related(span: Row) -> RelatedSpan:
    joined, why = _REASONS[span["reason"]]
    return {
        "reason": span["reason"],
        "joined": joined,
        "why": why,
        "trace_id": span["trace_id"] or None,
        "span_id": span["span_id"] or None,
    }
