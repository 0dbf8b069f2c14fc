"""Which spans of a trace speak in its conversation. Most only repeat what the calls beneath them said."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from truecount_api.answers.content import exchanges
from truecount_api.answers.content.exchanges import INPUT, OUTPUT, Exchange
from truecount_api.answers.content.json_text import structured
from truecount_api.answers.content.spans import beneath, first, kinds, tool_of, walk
from truecount_queries.reports.loop.content import Span
from truecount_queries.rules.inputs import dialects

# What these are given is a text to look up, and no message.
_SILENT = dialects.EMBEDDING | dialects.NO_CALL | dialects.TOOL | {"reranker", "retrieval", "guardrail"}


class Speakers(NamedTuple):
    exchanges: dict[str, list[Exchange]]  # by span
    tools: dict[str, str]  # the name of each span's tool
    in_tools: set[str]  # the spans of a tool's own work, such as another agent's
    outermost: set[str]  # a framework's spans that speak as they hold the run's own input and output


def of(spans: Sequence[Span], call_ids: Collection[str]) -> Speakers:
    named = {span["span_id"]: name for span in spans if (name := tool_of(span))}
    stated = {
        span["span_id"]: exchanges.of(span)
        for span in spans
        if span["span_id"] not in named and kinds(span["attributes"]).isdisjoint(_SILENT)
    }
    in_tools = _inside(spans, named)
    if not any(its for id, its in stated.items() if id not in in_tools):
        # A decision may itself be the work of another agent's tool.
        for id in _around(spans, [id for id in call_ids if stated.get(id)]):
            named.pop(id, None)
        in_tools = _inside(spans, named)
    stated = {id: its for id, its in stated.items() if its and id not in in_tools}
    framework = {span["span_id"] for span in spans if not _speaks_for_itself(span, call_ids)} & stated.keys()
    spoken = [exchange for id in stated.keys() - framework for exchange in stated[id]]
    outermost = (framework & _around(spans, call_ids)) - _inside(spans, stated)
    prompts = {its.text for exchange in spoken for its in exchange.heard if its.role == "user"}
    is_said = any(exchange.said for exchange in spoken)
    for id in framework:
        stated[id] = [_beyond(exchange, prompts, is_said, id in outermost) for exchange in stated[id]]
    return Speakers(stated, {id: named[id] for id in named.keys() - in_tools}, in_tools, outermost)


def _speaks_for_itself(span: Span, call_ids: Collection[str]) -> bool:
    """A framework's spans state their whole state as input and output, where others state messages."""
    attributes = span["attributes"]
    return (
        span["span_id"] in call_ids
        or bool(first(attributes, (*INPUT.lists, *OUTPUT.lists)))
        or not any(exchanges.holders(attributes))
    )


def _beyond(exchange: Exchange, prompts: Collection[str], is_said: bool, is_outermost: bool) -> Exchange:
    """What a framework's span adds to the calls.

    The outermost has the user's own words where a prompt wraps them, and the answer that the user got.
    """
    heard, said = exchange.heard, exchange.said
    if prompts:
        asked = [its for its in heard if its.role == "user"][-1:] if is_outermost else []
        heard = tuple(its for its in asked if any(its.text in prompt for prompt in prompts))
    if is_said:
        last = said[-1:] if is_outermost else ()
        said = tuple(its for its in last if its.role == "assistant" and structured(its.text) is its.text)
    return Exchange(heard, said)


def _inside(spans: Sequence[Span], tops: Collection[str]) -> set[str]:
    children = [
        span["span_id"] for span in spans if span["parent_span_id"] and span["parent_span_id"] in tops
    ]
    return {span["span_id"] for span in beneath(spans, set(children))}


def _around(spans: Sequence[Span], ids: Collection[str]) -> set[str]:
    """The spans that have any of these beneath them."""
    found: set[str] = set()
    for span, is_ending in walk(spans):
        if is_ending and (span["span_id"] in ids or span["span_id"] in found):
            found.add(span["parent_span_id"])
    return found
