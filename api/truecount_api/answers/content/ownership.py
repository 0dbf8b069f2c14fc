"""Which spans of a trace are one decision's, so that it never shows another's prompt as its own."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from truecount_api.answers.content.spans import (
    Attributes,
    above,
    beneath,
    first,
    is_a_graders,
    kinds,
    tool_of,
)
from truecount_queries.reports.loop.content import Span
from truecount_queries.rules.inputs import dialects

_USAGE = ("gen_ai.usage.", "llm.token_count.")


class Owned(NamedTuple):
    own: list[Span]
    shared: list[Span]  # those above, nearest first, which hold other decisions or calls too


def of_calls(spans: Sequence[Span], call_ids: Collection[str]) -> Owned:
    """The calls, and all that lies beneath each span above them which holds nobody else's work."""
    by_id = {span["span_id"]: span for span in spans}
    calls = [span for span in spans if span["span_id"] in call_ids]
    outer = {span["span_id"]: span for call in calls for span in above(by_id, call)}
    kin = outer.keys() | {span["span_id"] for span in beneath(spans, call_ids)}
    graders = {span["span_id"] for span in spans if is_a_graders(span["attributes"])} - kin
    runs = {_run_around(by_id, call) for call in calls if _is_a_call(call)}
    crowded: set[str] = set()
    for span in spans:
        # A call that failed beside the decision's own is an attempt at them, though the count leaves it out.
        is_attempt = span["failed"] and span["parent_span_id"] in kin and not _is_a_decision(span)
        is_call = _is_a_call(span) and not (is_attempt and not _has_usage(span))
        if span["span_id"] in kin or not (is_call or _is_a_decision(span)):
            continue
        line = [span["span_id"], *(its["span_id"] for its in above(by_id, span))]
        # A decision with no call is a step of the run that it lies in.
        if graders.isdisjoint(line) and (is_call or runs.isdisjoint(line)):
            crowded.update(line)
    own = beneath(spans, {*call_ids, *(outer.keys() - crowded)})
    return Owned(own, [span for id, span in outer.items() if id in crowded])


def is_a_grade(attributes: Attributes) -> bool:
    return first(attributes, dialects.FIELDS["evaluation"]) is not None


def _run_around(by_id: Mapping[str, Span], call: Span) -> str | None:
    """The nearest span above a call that states a decision's type, or else that is an agent's."""
    typed = (its for its in above(by_id, call) if first(its["attributes"], dialects.FIELDS["decision_type"]))
    agents = (its for its in above(by_id, call) if not kinds(its["attributes"]).isdisjoint(dialects.AGENT))
    return next((span["span_id"] for span in chain(typed, agents)), None)


def _is_a_call(span: Span) -> bool:
    attributes = span["attributes"]
    return kinds(attributes).isdisjoint(dialects.NO_CALL) and (
        not kinds(attributes).isdisjoint(dialects.INFERENCE | dialects.EVALUATOR)
        or first(attributes, ("gen_ai.response.id", "ai.response.id")) is not None
        or (not tool_of(span) and _has_usage(span))
    )


def _has_usage(span: Span) -> bool:
    return any(name.startswith(_USAGE) for name in span["attributes"])


def _is_a_decision(span: Span) -> bool:
    is_typed = first(span["attributes"], dialects.FIELDS["decision_type"]) is not None
    return is_typed or any(is_a_grade(event["attributes"]) for event in span["events"])
