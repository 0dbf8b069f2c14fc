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

# Summed over the graded episodes of one trace, which may hold each other's calls again and again.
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

    @classmethod
    def of(cls, calls: list[Call], span: Span, *, covers: bool = True) -> "Target":
        """`span` is the decision's own. Its cost is the decision's if it covers all these calls."""
        members = sorted({call.key for call in calls})
        cost = money(span.fields.get("stated_cost")) if covers else None
        if len(members) == 1:
            return cls(members[0], "", span_cost=cost)
        # A span that never arrives must not take the layer or the deployment with it.
        resource = span.resource if span.arrived else min(calls, key=_start).span.resource
        return cls(keys.of_calls(members), "", tuple(members), description(resource) | span.about, cost)


def rows(graded: list[tuple[Grade, Target]], config: Config) -> Iterator[Row]:
    episodes = {target.key: target.calls for _, target in graded if target.calls}
    for key, calls in episodes.items():
        yield "episode", key, "", {"call_keys": calls}
        for call in calls:
            yield "member", call, key, {"size": len(calls)}
    for grade, target in graded:
        place = {
            "named": target.named,
            "span_about": target.span_about or {},
            "span_cost": target.span_cost,
        }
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
        if not self._identity(response_id).shared:
            if grade.widened:
                return named.key
            if "stated_cost" in span.fields:
                beneath = self._trace.agents_calls.beneath(span, limit=2)
                if [call.key for call in beneath] == [named.key]:
                    named.span_cost = money(span.fields["stated_cost"])
            return named
        sharing = self._sharing.get(response_id)
        if not sharing or not sharing.beneath(span, limit=1):
            return Target(named.key, f"shared response id {response_id}")
        if grade.widened:
            return self._run_around(min(sharing.beneath(span), key=_start).span)
        if (span, response_id) not in self._known:
            calls = sharing.beneath(span)
            covers = len(self._trace.agents_calls.beneath(span, limit=len(calls) + 1)) == len(calls)
            self._remember((span, response_id), Target.of(calls, span, covers=covers))
        return self._known[span, response_id]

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
                self._remember((span,), Target.of(index.beneath(span), span))
            return self._known[span,]
        self._at_bare_spans[span].append(grade)
        state = "with no call" if span.arrived else "that has not arrived"
        return Target(keys.of_span(self._trace.id, span.id), f"a span {state}: {self._trace.id}/{span.id}")

    def _run_around(self, span: Span) -> Target:
        if ("run", span.agent) not in self._known:
            own, calls = self._trace.run_around(span)
            covers = self._trace.agents_calls.beneath(own) == calls
            self._remember(("run", span.agent), Target.of(calls, own, covers=covers))
        return self._known["run", span.agent]

    def _remember(self, name: tuple[object, ...], target: Target) -> None:
        self._known[name] = target
        self._episode_calls += len(target.calls)
        if self._episode_calls > MAX_EPISODE_CALLS:
            raise TooBig(f"its graded episodes hold over {MAX_EPISODE_CALLS:,} calls between them")


def by_name(name: str, grades: list[Grade], traces: list[Trace]) -> list[tuple[Grade, Target]]:
    """The targets of grades that name a key, or a response id with scope `episode`."""
    if response_id := grades[0].response_id:
        target = _run_of_call(name, traces) or Target(name, f"response id {response_id}")
        return [(grade, target) for grade in grades]
    unmatched = Target(name, f"key {grades[0].fields['key']}")
    targets = {wide: _under_key(name, traces, wide) or unmatched for wide in {g.widened for g in grades}}
    return [(grade, targets[grade.widened]) for grade in grades]


def _run_of_call(key: str, traces: list[Trace]) -> Target | None:
    copies = [(call, trace) for trace in traces for call in trace.copies_of(key)]
    if not copies:
        return None
    call, trace = min(copies, key=lambda copy: (copy[0].form != "span", copy[0].start, copy[1].id))
    return _gathered([(trace, *trace.run_around(call.span))])


def _under_key(key: str, traces: list[Trace], widened: bool) -> Target | None:
    parts = []
    for trace in traces:
        reached = -1
        for span in trace.keyed.get(key, ()):
            # A span beneath one already taken adds nothing, and a key may stand on every span.
            if span.first > reached:
                own, calls = trace.run_around(span) if widened else (span, trace.agents_calls.beneath(span))
                parts.append((trace, own, calls))
                reached = len(trace.tree.order) if widened and not span.agent else own.last
    return _gathered(parts)


def _gathered(parts: list[tuple[Trace, Span, list[Call]]]) -> Target | None:
    calls = [call for _, _, part in parts for call in part]
    calls = [call for call in calls if not call.failed] or calls
    if not calls:
        return None
    trace, own, _ = min(parts, key=lambda part: (part[1].start, part[0].id, part[1].id))
    beneath = {call.key for call in trace.agents_calls.beneath(own)}
    return Target.of(calls, own, covers=all(call.key in beneath for call in calls))


def _start(call: Call) -> tuple[int, str]:
    return call.start, call.key
