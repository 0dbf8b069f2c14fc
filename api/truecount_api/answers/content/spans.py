"""What part each span of a trace plays."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from truecount_queries.rules.inputs import dialects

Span = Mapping[str, Any]  # as `reports.loop.content` reads it
Attributes = Mapping[str, str]


def first(attributes: Attributes, names: Iterable[object]) -> str | None:
    return next((attributes[str(name)] for name in names if str(name) in attributes), None)


def beneath(spans: Sequence[Span], tops: Collection[str]) -> list[Span]:
    """In the order given, with no grader's spans: a judge's prompt may hold the right answer."""
    children = defaultdict(list)
    for span in spans:
        if not is_a_graders(span["attributes"]):
            children[span["parent_span_id"]].append(span["span_id"])
    found, pending = set(), list(tops)
    while pending:
        found.add(id := pending.pop())
        pending += children.pop(id, ())
    return sorted(
        (span for span in spans if span["span_id"] in found), key=lambda s: s["span_id"] not in tops
    )


def above(by_id: Mapping[str, Span], span: Span) -> Iterator[Span]:
    """The nearest comes first. A span that is its own ancestor ends the climb."""
    seen = set()
    while (id := span["parent_span_id"]) in by_id and id not in seen:
        seen.add(id)
        yield (span := by_id[id])


def is_a_graders(attributes: Attributes) -> bool:
    return (
        attributes.get("truecount.grader", "").lower() in ("true", "1")
        or attributes.get("gen_ai.agent.name") in dialects.JUDGE_AGENTS
        or ("gen_ai.evaluation.name" in attributes and not is_model(attributes))
    )


def is_model(attributes: Attributes) -> bool:
    """It is a call to a model, or an agent."""
    return not kinds(attributes).isdisjoint(dialects.INFERENCE | dialects.AGENT)


def kinds(attributes: Attributes) -> set[str]:
    return {
        attributes.get(str(name), "").lower()
        for field in ("operation", "span_kind")
        for name in dialects.FIELDS[field]
    }


def tool_of(span: Span) -> str | None:
    attributes = span.get("attributes", {})
    return None if is_model(attributes) else first(attributes, dialects.FIELDS["tool"])


def tool_calls(spans: Sequence[Span]) -> list[tuple[str, Span]]:
    """Each with its tool's name. A second instrumentation's span of the same call is none."""
    by_id = {span["span_id"]: span for span in spans}
    return [
        (name, span)
        for span in spans
        if (name := tool_of(span)) and name != tool_of(by_id.get(span["parent_span_id"], {}))
    ]
