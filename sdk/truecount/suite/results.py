"""Finished trials, ours or another harness's, and the traces that tell the service of them.

Ids are made from each trial's own name, so a trial that is sent again is counted once. Few calls state a
response id, since a replayed or cached one would merge the trial with the decision that first had it.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from truecount.client.connection import Connection
from truecount.client.otlp import Protobuf, deliver
from truecount.errors import TruecountError
from truecount.pricing.usage import Counts
from truecount.recording.usage_attributes import usage_attributes

SPANS_PER_REQUEST = 2000
_VALUES = {str: "string_value", bool: "bool_value", int: "int_value", float: "double_value"}
_OWN_FIELDS = {part: f"{part}_tokens" for part in ("input", "output", "cache_read", "cache_write")}


@dataclass(kw_only=True)
class Call:
    time: int
    model: str | None = None
    responder: str | None = None
    provider: str | None = None
    input_tokens: int | None = None  # including the cached tokens
    output_tokens: int | None = None  # including the reasoning tokens
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    rarer_parts: Counts = field(default_factory=dict)
    tier: str = ""
    cost_usd: float | None = None
    failed: bool = False
    aside: bool = False  # a judge's or a simulated user's, and so no part of the decision's cost
    grader: str | None = None  # the judge that made it, as its scores name it
    grader_revision: str | None = None
    id: str = ""  # identifies it within the trial, even if its position changes
    response_id: str | None = None  # which joins it to its traced copy
    end: int = 0
    traced_service: str | None = None  # the service that may have a traced copy with the same tokens

    @property
    def counts(self) -> Counts:
        own = {part: getattr(self, name) for part, name in _OWN_FIELDS.items()}
        return {part: count for part, count in own.items() if count is not None} | self.rarer_parts

    @property
    def tokens(self) -> tuple[int, int]:
        return self.input_tokens or 0, self.output_tokens or 0

    def with_counts(self, counts: Counts) -> "Call":
        rarer = dict(counts)
        own: dict[str, Any] = {name: rarer.pop(part, None) for part, name in _OWN_FIELDS.items()}
        return replace(self, **own, rarer_parts=rarer)


@dataclass(kw_only=True)
class Cost:
    """A cost other than a model call's."""

    time: int
    usd: float
    kind: str
    name: str | None = None
    aside: bool = False
    id: str = ""  # identifies it within the trial


@dataclass(kw_only=True)
class Score:
    name: str
    value: float | None = None
    error: str | None = None
    source: str | None = None
    deterministic: bool = False  # inferred from its name, so the configuration may override it
    grader: str | None = None
    revision: str | None = None
    reason: str | None = None


@dataclass(kw_only=True)
class Trial:
    origin: str  # a lasting id of its run
    run: str
    case: str
    trial: str
    layer: str
    decision_type: str
    start: int
    end: int
    calls: list[Call] = field(default_factory=list)
    costs: Sequence[Cost] = ()
    tools: Sequence[tuple[str, bool]] = ()  # each one's name, and whether it failed
    scores: list[Score] = field(default_factory=list)
    crashed: bool = False
    withdrawn: bool = False  # its scores take back those that were sent before
    attempt: int | None = None  # tells its scores from a retry's, for a trial whose `end` may change
    cost_usd: float | None = None  # the whole trial's cost, where its calls do not give it
    more: Mapping[str, object] = field(default_factory=dict)  # attributes that describe it
    key: str = ""  # identifies it in place of `case` and `trial`, where those may not be known yet


def send(connection: Connection, service: str, trials: Iterable[Trial]) -> None:
    spans: list[Span] = []
    for trial in trials:
        spans += _spans(trial)
        while len(spans) >= SPANS_PER_REQUEST:
            _post(connection, service, spans[:SPANS_PER_REQUEST])
            del spans[:SPANS_PER_REQUEST]
    if spans:
        _post(connection, service, spans)


def _post(connection: Connection, service: str, spans: list[Span]) -> None:
    request = ExportTraceServiceRequest()
    group = request.resource_spans.add()
    group.resource.attributes.add(key="service.name").value.string_value = service
    group.scope_spans.add().spans.extend(spans)
    if complaint := deliver(connection, Protobuf("traces", request.SerializeToString())):
        raise TruecountError("not_all_sent", f"The service did not take the results: {complaint.message}.")


def _spans(trial: Trial) -> Iterator[Span]:
    trace_id = _id(16, trial.origin, trial.key or [trial.case, trial.trial])
    root = _id(8, "trial")

    def span(name: str, own: object, time: int, attributes: Mapping[str, Any], failed: bool = False) -> Span:
        made = Span(trace_id=trace_id, span_id=_id(8, own), name=_encodable(name), parent_span_id=root)
        made.start_time_unix_nano = made.end_time_unix_nano = max(time, 0)
        made.status.code = Status.STATUS_CODE_ERROR if failed else Status.STATUS_CODE_UNSET
        # Every span has the layer, so that none counts as online before the rest of its trace arrives.
        for key, value in {**attributes, "truecount.layer": trial.layer}.items():
            if value is not None:
                stated = _encodable(value) if isinstance(value, str) else value
                setattr(made.attributes.add(key=_encodable(key)).value, _VALUES[type(value)], stated)
        return made

    described = {
        "gen_ai.operation.name": "invoke_agent",
        "augmentloop.decision.type": trial.decision_type,
        "truecount.run.id": trial.run,
        "truecount.case.id": trial.case,
        "truecount.trial": trial.trial,
    }
    whole = span(
        f"trial {trial.case}"[:200], "trial", trial.start, {**trial.more, **described}, trial.crashed
    )
    whole.parent_span_id, whole.end_time_unix_nano = b"", max(trial.end, trial.start, 0)
    yield whole
    for at, call in enumerate(trial.calls):
        made = span("chat", ["call", call.id or at], call.time, _of_call(call), call.failed)
        # An `aside` call ends a nanosecond later, so that it replaces a version sent as the agent's (R1).
        made.end_time_unix_nano = max(call.end, made.end_time_unix_nano) + call.aside
        yield made
    for at, cost in enumerate(trial.costs):
        yield span("cost", ["cost", at], cost.time, _of_cost(cost))
    for at, (tool, failed) in enumerate(trial.tools):
        stated = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}
        yield span(f"execute_tool {tool}"[:200], ["tool", at], trial.start + at, stated, failed)
    for score in trial.scores:
        # The type makes it a decision even with no call.
        whose = {"augmentloop.decision.type": trial.decision_type, "augmentloop.cost.usd": trial.cost_usd}
        own = ["grade", score.name, trial.attempt or trial.end]
        made = span(f"grade {score.name}"[:200], own, trial.end, _of_score(score) | whose)
        made.end_time_unix_nano += trial.withdrawn
        yield made


def _of_call(call: Call) -> dict[str, Any]:
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": call.model,
        "gen_ai.response.model": call.responder,
        "gen_ai.response.id": call.response_id,
        "gen_ai.provider.name": call.provider,
        **usage_attributes(call.counts, call.tier),
        "truecount.traced.service": call.traced_service,
        "augmentloop.cost.usd": call.cost_usd,
        "truecount.grader": call.aside or None,
        "truecount.grader.id": (call.grader or call.model) if call.aside else None,
        "truecount.revision.grader": call.grader_revision,
    }


def _of_cost(cost: Cost) -> dict[str, Any]:
    return {
        "truecount.cost.usd": cost.usd,
        "truecount.cost.kind": cost.kind,
        "truecount.cost.name": cost.name,
        "truecount.grader": cost.aside or None,
    }


def _of_score(score: Score) -> dict[str, Any]:
    return {
        "gen_ai.evaluation.name": score.name,
        "gen_ai.evaluation.score.value": score.value,
        "error.type": score.error,
        "augmentloop.grade.source": score.source,
        "gen_ai.evaluation.evaluator.type": "deterministic" if score.deterministic else None,
        "augmentloop.grade.reason": score.reason,
        "truecount.grader.id": score.grader,
        "truecount.revision.grader": score.revision,
    }


def _id(size: int, *parts: object) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()[:size]


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
