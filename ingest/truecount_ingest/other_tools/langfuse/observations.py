"""Langfuse's exported observations, as the spans that its SDK would have sent."""

from collections.abc import Iterator

import orjson

from truecount_ingest.other_tools.exports import Entry, Json
from truecount_ingest.other_tools.langfuse import ids
from truecount_ingest.other_tools.scores import MILLISECOND, SCOPE
from truecount_ingest.otlp import rows
from truecount_queries.intake.raw import RawSpan

_TEXTS = {
    "langfuse.observation.input": ("input",),
    "langfuse.observation.output": ("output",),
    "langfuse.observation.model.name": ("provided_model_name", "model"),
    "langfuse.observation.prompt.name": ("prompt_name",),
    "langfuse.observation.prompt.version": ("prompt_version",),
    "langfuse.trace.name": ("trace_name",),
    "langfuse.environment": ("environment",),
    "langfuse.release": ("release",),
    "langfuse.version": ("version",),
    "user.id": ("user_id",),
    "session.id": ("session_id",),
}
_USAGE = ("usage_details", "usage")
_COST = ("total_cost", "calculated_total_cost", "cost_details.total")
FIELDS = (
    *("id", "trace_id", "parent_observation_id", "type", "name", "start_time", "end_time", "timestamp"),
    *("level", "status_message", "metadata", "tags", "trace_tags", "cost_details", *_USAGE, *_COST),
    *(field for fields in _TEXTS.values() for field in fields),
)
CALLS = ("generation", "embedding")

# Langfuse keeps what it had no field for in the metadata, under these names.
_OF_SPAN, _OF_RESOURCE, _OF_SCOPE = "attributes", "resourceAttributes", "scope"
_OWN_JUDGES = "langfuse-llm-as-a-judge"  # the environment in which Langfuse traces its evaluators
_ERROR = 2


def observation(entry: Entry, service: str, now: int) -> RawSpan:
    entry.required("id"), entry.required("trace_id")
    kind = entry.required("type").lower()
    if kind in CALLS and not entry.has(*_USAGE, *_COST, "cost_details"):
        raise entry.refusal("its usage was not exported (by the API, ask for fields=basic,model,usage)")
    stated: dict[str, rows.Value] = {"langfuse.observation.type": kind, **_usage_and_cost(entry)}
    trace_id, span_id = ids.trace_id(entry.id("trace_id")), ids.span_id(entry.id("id"))
    start = _start(entry, "start_time") if entry.has("start_time") else now
    return _span(entry, service, trace_id, span_id, start, stated)


def trace(entry: Entry, service: str) -> RawSpan:
    """In older exports, only a trace's own row has its session and user. It is a span above the rest."""
    trace_id = ids.trace_id(entry.id("id"))
    return _span(entry, service, trace_id, span_of_trace(trace_id), _start(entry, "timestamp"), {})


def span_of_trace(trace_id: str) -> str:
    return ids.span_id(f"trace {trace_id}")


def _start(entry: Entry, field: str) -> int:
    entry.required(field)
    return entry.time(field) or 0


def _span(
    entry: Entry, service: str, trace_id: str, span_id: str, start: int, stated: rows.Attributes
) -> RawSpan:
    metadata = entry.mapping("metadata")
    attributes: dict[str, rows.Value] = {
        name: value for name, value in _kept(metadata, _OF_SPAN) if not name.startswith("langfuse.")
    }
    attributes |= {name: text for name, fields in _TEXTS.items() if (text := entry.text(*fields))}
    for name, value in metadata.items():
        if name.partition(".")[0] not in (_OF_SPAN, _OF_RESOURCE, _OF_SCOPE) and value is not None:
            # An export does not say whose metadata a key was, and `[attributes]` may name either.
            attributes |= rows.texts(
                {f"langfuse.{of}.metadata.{name}": value for of in ("trace", "observation")}
            )
    if tags := entry.nested("tags") or entry.nested("trace_tags"):
        attributes["langfuse.trace.tags"] = tags
    if entry.text("environment") == _OWN_JUDGES:
        attributes["truecount.grader"] = True
    resource = rows.texts(dict(_kept(metadata, _OF_RESOURCE)))
    return rows.span(
        rows.Origin(resource | {"service.name": service or resource.get("service.name", "langfuse")}, SCOPE),
        trace_id=trace_id,
        span_id=span_id,
        parent_span_id=ids.span_id(entry.id("parent_observation_id")),
        name=entry.text("name"),
        kind=0,
        start=start,
        # An export rounds its times. Ending earlier, it gives way to the original if that comes later (R1).
        end=(entry.time("end_time") or start) - MILLISECOND,
        status_code=_ERROR if entry.text("level").upper() == "ERROR" else 0,
        status_message=entry.text("status_message"),
        trace_state="",
        attributes={**attributes, **stated},
        dropped_attributes=0,
        events=[],
        links=(),
    )


def _kept(metadata: dict[str, Json], group: str) -> Iterator[tuple[str, Json]]:
    """A group's attributes, which lie in an object, in JSON text, or under dotted names."""
    inner = metadata.get(group)
    if isinstance(inner, str) and inner.startswith("{") and inner.endswith("}"):
        inner = _object(inner)
    if isinstance(inner, dict):
        yield from inner.items()
    prefix = f"{group}."
    yield from ((name[len(prefix) :], value) for name, value in metadata.items() if name.startswith(prefix))


def _object(text: str) -> Json:
    try:
        found: Json = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    return found


def _usage_and_cost(entry: Entry) -> dict[str, str]:
    """Exports give zeros for what was never stated, even to a span that is no call."""
    usage = entry.mapping("usage_details")
    if not usage and (older := entry.mapping("usage")).get("unit") in ("TOKENS", None):
        usage = {part: older[part] for part in ("input", "output", "total") if older.get(part) is not None}
    total = entry.number(*_COST)
    details = {
        "usage_details": usage,
        "cost_details": {"total": total} if total else entry.mapping("cost_details"),
    }
    amounts = {name: {part: _amount(its) for part, its in parts.items()} for name, parts in details.items()}
    return rows.texts(
        {f"langfuse.observation.{name}": parts for name, parts in amounts.items() if any(parts.values())}
    )


def _amount(stated: Json) -> Json:
    """ClickHouse writes large integers and decimals as text."""
    try:
        return float(stated) if isinstance(stated, str) else stated
    except ValueError:
        return stated
