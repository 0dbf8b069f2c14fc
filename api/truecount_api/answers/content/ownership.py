"""Which spans of a trace are one decision's, so that it never shows another's prompt as its own."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from truecount_api.answers.content.spans import Span, above, beneath, first, is_a_graders, kinds
from truecount_queries.rules.inputs import dialects

_OF_A_DECISION = (*dialects.FIELDS["decision_type"], "gen_ai.response.id", "ai.response.id")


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
    crowded: set[str] = set()
    for span in spans:
        if span["span_id"] not in kin and _is_work_of_its_own(span):
            line = {span["span_id"], *(its["span_id"] for its in above(by_id, span))}
            if line.isdisjoint(graders):
                crowded |= line
    own = beneath(spans, {*call_ids, *(outer.keys() - crowded)})
    return Owned(own, [span for id, span in outer.items() if id in crowded])


def is_a_grade(record: Span) -> bool:
    return first(record["attributes"], dialects.FIELDS["evaluation"]) is not None


def _is_work_of_its_own(span: Span) -> bool:
    attributes = span["attributes"]
    return (
        not kinds(attributes).isdisjoint(dialects.INFERENCE | {"evaluator"})
        or first(attributes, _OF_A_DECISION) is not None
        or any(name.startswith(("gen_ai.usage.", "llm.token_count.")) for name in attributes)
        or any(map(is_a_grade, span["events"]))
    )
