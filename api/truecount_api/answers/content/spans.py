"""What part each span of a trace plays."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from truecount_queries.reports.loop.content import Span
from truecount_queries.rules.inputs import dialects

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
    return [span for span in spans if span["span_id"] in found]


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
    names = (*dialects.FIELDS["operation"], *dialects.FIELDS["span_kind"])
    # MLflow writes its kinds as JSON.
    return {value.strip('"').lower() for value in _values(attributes, names)}


def tool_of(span: Span) -> str | None:
    attributes = span["attributes"]
    if is_model(attributes):
        return None
    is_named = any(attributes.get(name) == value for name, value in dialects.NAMED_AFTER_TOOL.items())
    return next(_values(attributes, dialects.FIELDS["tool"]), None) or (span["name"] if is_named else None)


def _values(attributes: Attributes, names: Iterable[dialects.Name]) -> Iterator[str]:
    for name in names:
        if isinstance(name, dialects.Beside) and not attributes.keys().isdisjoint(name.others):
            name = name.attribute
        if isinstance(name, str) and name in attributes:
            yield attributes[name]


def walk(spans: Sequence[Span]) -> Iterator[tuple[Span, bool]]:
    """Each span as it begins, and again, with True, as it ends. A trace may be too deep for recursion."""
    ids = {span["span_id"] for span in spans}
    children: defaultdict[str | None, list[Span]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span["start"], reverse=True):
        parent = span["parent_span_id"]
        children[parent if parent and parent in ids else None].append(span)
    pending = [(span, False) for span in children[None]]
    while pending:
        yield (step := pending.pop())
        if not step[1]:
            pending += [(step[0], True), *((child, False) for child in children[step[0]["span_id"]])]
