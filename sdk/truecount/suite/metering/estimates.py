"""What a call cost, for a run's limits and its artifact.

The service prices the tokens again, in the same way.
"""

from functools import cache
from typing import TYPE_CHECKING

from truecount.pricing import usage
from truecount.suite.results import Call

if TYPE_CHECKING:
    from truecount.pricing.prices import PriceBook


def estimate(call: Call) -> float | None:
    if call.cost_usd is not None or call.failed:
        return call.cost_usd or 0.0
    if not call.input_tokens:
        return None
    usd = _book().cost(
        usage.completed(call.counts),
        response_model=call.responder or "",
        request_model=call.model or "",
        provider=call.provider or "",
        tier=call.tier,
        time_ns=call.time,
    )
    return None if usd is None else float(usd)


@cache
def _book() -> "PriceBook":
    from truecount.pricing.prices import PriceBook  # which takes long to load

    return PriceBook()
