"""Which calls each grade is about (R5)."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from truecount_queries import keys
from truecount_queries.config import Config
from truecount_queries.settling.calls import Call, CallIndex
from truecount_queries.settling.fields import Fields, description, money
from truecount_queries.settling.grades import Grade
from truecount_queries.settling.identities import Identity
from truecount_queries.settling.trace import Trace
from truecount_queries.settling.tree import Span
from truecount_queries.settling.work import Row

# Summed over one trace's graded episodes, or over its keys: they may hold the same calls again and again.
MAX_EPISODE_CALLS = 600_000


class TooBig(Exception):
    """Past a stated limit. The message goes into the report that takes the place of the grades."""


@dataclass(slots=True)
class Target:
    key: str
    named: str  # in a person's words, for when nothing matches
    calls: tuple[str, ...] = ()  # of an episode
    span_about: Fields | None = None
    span_cost: Decimal | None = None
    tools: Fields | None = None

    @classmethod
    def of(cls, calls: list[Call], trace: Trace, span: Span, *, covers: bool = True) -> "Target":
        """`span` is the decision's own. Its cost is the decision's if it covers all these calls."""
        members = sorted({call.key for call in calls})
        cost = money(span.fields.get("stated_cost")) if covers else None
        tools = trace.tools.beneath(span)
        if len(members) == 1:
            return cls(members[0], "", span_cost=cost, tools=tools)
        # A span that never arrives must not take the layer or the deployment with it.
        resource = span.resource if span.arrived else min(calls, key=_start).span.resource
        about = description(resource) | span.about
        return cls(keys.of_calls(members), "", tuple(members), about, cost, tools)


def rows(graded: list[tuple[Grade, Target]], config: Config) -> Iterator[Row]:
    for grade, target in graded:
        place: dict[str, object] = {
            "named": target.named,
            "span_about": target.span_about or {},
            "span_cost": target.span_cost,
        }
        if target.tools:
            place["tools"] = target.tools
        yield "grade", target.key, grade.id, grade.row(config) | place


class TraceTargets:
    """The targets of the grades that rest in one trace."""

    def __init__(self, trace: Trace, identity: Callable[[str], Identity]) -> None:
        self.graded: list[tuple[Grade, Target]] = []
        self.by_name: list[tuple[str, Grade]] = []  # their calls may be in any trace
        self.without_calls: list[Call] = []
        self._trace = trace
        self._identity = identity
        self._known: dict[tuple[object, ...], Target] = {}
        self._only_calls: dict[Span, str] = {}
        self._episode_calls = 0
        sharing: defaultdict[str, list[Call]] = defaultdict(list)
        for call in trace.calls:
            if call.shared_id and (call.form != "span" or not call.span.graders):
                sharing[call.usage.response_id].append(call)
        self._sharing = {response_id: CallIndex(calls) for response_id, calls in sharing.items()}
        self._at_bare_spans: defaultdict[Span, list[Grade]] = defaultdict(list)

        for grade in trace.grades:
            span = trace.tree.span(grade.points_at)
            found = self._by_id(grade, span) if grade.response_id else self._by_span(grade, span)
            if isinstance(found, str):
                self.by_name.append((found, grade))
            else:
                self.graded.append((grade, found))
        for span, grades in self._at_bare_spans.items():
            if stating := [grade for grade in grades if grade.states_a_call]:
                self.without_calls.append(Call.from_grades("none", span, stating))
                self.without_calls[-1].key = keys.of_span(trace.id, span.id)

    def _by_id(self, grade: Grade, span: Span) -> Target | str:
        response_id = grade.response_id
        named = Target(keys.of_response(response_id), f"response id {response_id}")
        if self._identity(response_id).shared:
            name = span, response_id, grade.widened
            if name not in self._known:
                self._known[name] = self._by_shared_id(*name)
            return self._known[name]
        if grade.widened:
            return named.key
        if "stated_cost" in span.fields and self._only_call(span) == named.key:
            named.span_cost = money(span.fields["stated_cost"])
        if tools := self._trace.tools.beneath(span):
            first = self._trace.agents_calls.beneath(span, limit=3)  # a call, and perhaps its copies
            named.tools = tools if {call.key for call in first} == {named.key} else None
        return named

    def _by_shared_id(self, span: Span, response_id: str, widened: bool) -> Target:
        calls = self._sharing[response_id].beneath(span) if response_id in self._sharing else []
        if not calls:
            # The id tells nothing, so only the span can tell one unmatched subject from another.
            key = keys.of_span(self._trace.id if span.id else "", span.id, response_id)
            return Target(key, f"shared response id {response_id}")
        if widened:
            return self._run_around(min(calls, key=_start).span)
        beneath = self._trace.agents_calls.beneath(span, limit=len(calls) + 1)
        return self._counted(Target.of(calls, self._trace, span, covers=beneath == calls))

    def _only_call(self, span: Span) -> str:
        """The key of the one call beneath a span, however many copies of it lie there."""
        if span not in self._only_calls:
            calls = self._trace.agents_calls.beneath(span)
            alone = calls and all(call.key == calls[0].key for call in calls)
            self._only_calls[span] = calls[0].key if alone else ""
        return self._only_calls[span]

    def _by_span(self, grade: Grade, span: Span) -> Target | str:
        index = self._trace.agents_calls
        has_calls = bool(span.id and index.beneath(span, limit=1))
        if not has_calls and "key" in grade.fields:
            return keys.of_business_key(grade.fields["key"])
        if not span.id:
            return Target(keys.of_span(self._trace.id, "", grade.id), "no response id, key or span")
        if grade.widened and (index.beneath(span.agent, limit=1) if span.agent else index.all()):
            return self._run_around(span)
        if has_calls:
            if (span,) not in self._known:
                self._known[span,] = self._counted(Target.of(index.beneath(span), self._trace, span))
            return self._known[span,]
        self._at_bare_spans[span].append(grade)
        state = "with no call" if span.arrived else "that has not arrived"
        named = f"a span {state}: {self._trace.id}/{span.id}"
        return Target(keys.of_span(self._trace.id, span.id), named, tools=self._trace.tools.beneath(span))

    def _run_around(self, span: Span) -> Target:
        if ("run", span.agent) not in self._known:
            self._known["run", span.agent] = self._counted(_run(self._trace, span))
        return self._known["run", span.agent]

    def _counted(self, target: Target) -> Target:
        self._episode_calls += len(target.calls)
        if self._episode_calls > MAX_EPISODE_CALLS:
            raise TooBig(f"its graded episodes hold over {MAX_EPISODE_CALLS:,} calls between them")
        return target


class NamedTargets:
    """The targets of grades that name a key, or a response id with scope `episode`."""

    def __init__(self) -> None:
        # Every call of a long run may be named, and each name leads to the same episode.
        self._runs: dict[tuple[str, Span | None], Target] = {}

    def of(self, name: str, grades: list[Grade], traces: list[Trace]) -> list[tuple[Grade, Target]]:
        if response_id := grades[0].response_id:
            target = self._run_of_call(name, traces) or Target(name, f"response id {response_id}")
            return [(grade, target) for grade in grades]
        unmatched = Target(name, f"key {grades[0].fields['key']}")
        targets = {wide: _under_key(name, traces, wide) or unmatched for wide in {g.widened for g in grades}}
        return [(grade, targets[grade.widened]) for grade in grades]

    def _run_of_call(self, key: str, traces: list[Trace]) -> Target | None:
        copies = [(call, trace) for trace in traces for call in trace.copies_of(key)]
        if not copies:
            return None
        call, trace = min(copies, key=lambda copy: (copy[0].form != "span", copy[0].start, copy[1].id))
        if (run := (trace.id, call.span.agent)) not in self._runs:
            self._runs[run] = _run(trace, call.span)
        return self._runs[run]


def _run(trace: Trace, span: Span) -> Target:
    own, calls = trace.run_around(span)
    return _gathered(calls, trace, own)


def _under_key(key: str, traces: list[Trace], widened: bool) -> Target | None:
    if any(trace.calls_of_all_keys(widened) > MAX_EPISODE_CALLS for trace in traces):
        raise TooBig(f"the keys of one of its traces reach over {MAX_EPISODE_CALLS:,} calls between them")
    calls = [call for trace in traces for call in trace.calls_of_key(key, widened)]
    if not calls:
        return None
    # Of spans that start together, the outer one is the earlier.
    trace, span = min(
        ((trace, span) for trace in traces for span in trace.keyed.get(key, ())),
        key=lambda stated: (stated[1].start, stated[0].id, stated[1].first),
    )
    own = trace.run_around(span)[0] if widened else span
    return _gathered([call for call in calls if not call.failed] or calls, trace, own)


def _gathered(calls: list[Call], trace: Trace, own: Span) -> Target:
    beneath = {call.key for call in trace.agents_calls.beneath(own)}
    return Target.of(calls, trace, own, covers=all(call.key in beneath for call in calls))


def _start(call: Call) -> tuple[int, str]:
    return call.start, call.key
