"""Reads a decision's conversation from all its traces. The pages and drafted cases both use this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from truecount_api.answers.content import exchanges, ownership
from truecount_api.answers.content.dialogue import Dialogue
from truecount_api.answers.shapes import DecisionDetail
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.reports.loop import content
from truecount_queries.reports.loop.content import Event, Span


@dataclass
class Content:
    dialogue: Dialogue = field(default_factory=Dialogue)
    spans: list[Span] = field(default_factory=list)  # that it was read from
    around: list[Span] = field(default_factory=list)  # the spans above, which hold other work too
    is_shared: bool = False  # Some of it had to be taken from one of those.
    is_expired: bool = False
    traces_left_out: int = 0  # for their size or number
    silent_traces: int = 0  # whose calls have no content, there or in another trace


def of_decision(service: Service, decision: DecisionDetail) -> Content:
    calls = _calls_by_trace(decision)
    times = [_nanoseconds(call["time"]) for call in decision["calls"] if not call["trace_id"]]
    untraced = content.Untraced(times, decision["conversation"] or "")
    traces = content.traces(service.store.engine, list(calls), _nanoseconds(decision["time"]), untraced)
    found = Content(traces_left_out=len(calls) - len(traces))
    found.is_expired = any(id and not spans for id, spans in traces.items())
    spoken = set[str]()
    for trace_id in sorted(filter(traces.get, traces), key=lambda id: traces[id][0]["start"]):
        spans: list[Span] = [
            {**span, "events": _own_events(span["events"], decision, [] if trace_id else times)}
            for span in traces[trace_id]
        ]
        own, shared = ownership.of_calls(spans, calls[trace_id])
        if not any(map(exchanges.of, own)) and (around := next(filter(exchanges.of, shared), None)):
            own = [around, *_moved_under(around, own)]
            found.is_shared = True
        if any(map(exchanges.of, own)):
            spoken.update(calls[trace_id].values())
        found.dialogue.add(own, calls[trace_id])
        found.spans += own
        found.around += shared
        found.is_expired |= any(span["is_expired"] for span in own)
    found.silent_traces = sum(spoken.isdisjoint(calls[id].values()) for id in traces)
    return found


def _calls_by_trace(decision: DecisionDetail) -> dict[str, dict[str, str]]:
    """The call that each span tells of. A decision with no call has a span that stands for one."""
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    found[decision["trace_id"] or ""][decision["span_id"] or ""] = decision["id"]
    for call in decision["calls"]:
        copies = (its for its in call["related"] if its["joined"] and its["reason"] != "replay")
        for record in (call, *copies):
            found[record["trace_id"] or ""][record["span_id"] or ""] = call["id"]
    return found


def _own_events(events: list[Event], decision: DecisionDetail, times: Sequence[int]) -> list[Event]:
    """Calls that are log records may share a span or a session, so other calls' records are left out."""
    if times:
        prompts = [event["time"] for event in events if exchanges.is_a_prompt(event)]
        start = max((time for time in prompts if time <= min(times)), default=min(times))
        end = min(
            (time for time in prompts if time > max(times)), default=None if prompts else max(times) + 1
        )
        events = [
            event for event in events if start <= event["time"] and (end is None or event["time"] < end)
        ]
    ids = {call["response_id"] for call in decision["calls"]}
    own = {None, *ids}
    return [
        event
        for event in events
        if None in ids
        or event["attributes"].get("gen_ai.response.id") in own
        or ownership.is_a_grade(event["attributes"])
    ]


def _moved_under(parent: Span, spans: Sequence[Span]) -> Iterator[Span]:
    ids = {span["span_id"] for span in spans}
    for span in spans:
        yield span if span["parent_span_id"] in ids else {**span, "parent_span_id": parent["span_id"]}


def _nanoseconds(time: str) -> int:
    return periods.parse("time", time, periods.zone("UTC"), 0)
