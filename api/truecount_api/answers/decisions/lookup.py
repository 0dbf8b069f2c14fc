"""Finds decisions by what their users call them: a key or a conversation."""

from collections import defaultdict

from truecount_api.answers.envelope import Row, run
from truecount_api.server.service import Service

LISTED = 6
KEY_DAYS = 30
MAX_SPANS = 5000


def named(service: Service, name: str) -> list[Row]:
    """The count has the keys that grades state. The rest are in the raw spans, which are slow to search."""
    if not name:
        return []
    asked = {"name": name, "limit": LISTED}
    if found := run(service, "named", asked | {"spans": []}):
        return found
    spans = _under_key(run(service, "keyed_spans", {"key": name, "days": KEY_DAYS, "limit": MAX_SPANS}))
    return run(service, "named", asked | {"spans": spans}) if spans else []


def _under_key(spans: list[Row]) -> list[str]:
    children: defaultdict[str, list[Row]] = defaultdict(list)
    for span in spans:
        children[span["trace_id"] + span["parent_span_id"]].append(span)
    found, waiting = set(), [span for span in spans if span["states_key"]]
    while waiting:
        span = waiting.pop()
        found.add(address := span["trace_id"] + span["span_id"])
        waiting += children.pop(address, [])
    return sorted(found)
