"""What one trace says about ids, and its calls once the ids are known (R4, R5)."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from truecount_queries import keys
from truecount_queries.config import Config
from truecount_queries.settling.calls import Call, CallIndex, find_calls
from truecount_queries.settling.fields import Usage
from truecount_queries.settling.grades import Grade
from truecount_queries.settling.identities import Identity
from truecount_queries.settling.tools import ToolIndex
from truecount_queries.settling.tree import Span, Tree
from truecount_queries.settling.work import Row


class Trace:
    def __init__(self, tree: Tree) -> None:
        self.id = tree.trace_id
        self.tree = tree
        self.calls = find_calls(tree)
        self.tools = ToolIndex(tree)
        self.grades: list[Grade] = []  # those that rest here, earliest first
        self.agents_calls = CallIndex(call for call in self.calls if not call.span.graders)
        self._by_key: dict[str, list[Call]] = {}
        self._keyed_calls: dict[bool, int] = {}
        self.keyed: defaultdict[str, list[Span]] = defaultdict(list)
        for span in tree.order:
            if "key" in span.fields and not span.graders:
                self.keyed[keys.of_business_key(span.fields["key"])].append(span)
        graders_calls = CallIndex(call for call in self.calls if call.span.graders)
        for grade in tree.grades:
            if "grader_cost" in grade.fields and (span := tree.span(grade.span_id)).graders:
                grade.grader_calls_beneath = bool(graders_calls.beneath(span, limit=1))

    def response_ids(self) -> set[str]:
        named = {call.usage.response_id for call in self.calls} | {grade.response_id for grade in self.grades}
        return named - {""}

    def mentions(self, config: Config) -> Iterator[Row]:
        """Where each id and key is named, with the evidence on whether an id is shared."""
        called = set()
        for call in self.calls:
            if response_id := call.usage.response_id:
                called.add(response_id)
                evidence = _evidence("call", self._place(call.span.id), call.usage, call.start, call.end)
                yield "mention", keys.of_response(response_id), call.span.id, evidence
        takers = self._takers(lambda response_id: response_id not in called)
        for call, grade in takers:
            evidence = _evidence("grade", self._place(grade.points_at), call.usage, call.start, call.end)
            yield "mention", keys.of_response(grade.response_id), call.span.id, evidence
        for grade in self.grades:
            if (response_id := grade.response_id) and response_id not in called:
                if grade.source(config)[0] == "math":
                    usage = Usage.read(grade.fields)
                    evidence = _evidence("grade", self._place(grade.points_at), usage, grade.time, grade.end)
                    yield "mention", keys.of_response(response_id), grade.id, evidence
                else:
                    yield "mention", keys.of_response(response_id), "", {}
        for key in self.keyed:
            yield "mention", key, "", {}

    def identify(self, identity: Callable[[str], Identity]) -> None:
        """Gives each call its key, and adds the calls that only grades tell of."""
        taken = set()
        for call, grade in self._takers(lambda response_id: not identity(response_id).called):
            call.usage.response_id = grade.response_id
            taken.add((grade.response_id, call))
        uncalled: defaultdict[tuple[str, str], list[Grade]] = defaultdict(list)
        for grade in self.grades:
            if grade.response_id and not identity(grade.response_id).called and grade.states_a_call:
                uncalled[grade.response_id, grade.points_at].append(grade)
        for (response_id, span_id), grades in uncalled.items():
            if (response_id, self._lone_call(span_id)) not in taken:
                self.calls.append(Call.from_grades("stand_in", self.tree.span(span_id), grades))
        for call in self.calls:
            response_id = call.usage.response_id
            call.shared_id = bool(response_id) and identity(response_id).shared
            if response_id and not call.shared_id:
                call.key = keys.of_response(response_id)
            else:
                call.key = keys.of_span(self.id, call.span.id, response_id if call.form != "span" else "")
        # A shared id with no span to seek it beneath stands for nothing.
        self.calls = [call for call in self.calls if call.span.id or not call.shared_id]
        placed = [call for call in self.calls if call.span.id and not _graders(call)]
        self.agents_calls = CallIndex(placed)
        for call in placed:
            self._by_key.setdefault(call.key, []).append(call)

    def copies_of(self, key: str) -> list[Call]:
        return self._by_key.get(key, [])

    def run_around(self, span: Span) -> tuple[Span, list[Call]]:
        """What scope `episode` means at a span: the run's own span, and its calls."""
        if span.agent:
            return span.agent, self.agents_calls.beneath(span.agent)
        return self._earliest_root or span, self.agents_calls.all()

    def calls_of_key(self, key: str, widened: bool) -> list[Call]:
        tops = self._tops(key, widened)
        if tops is None:
            return self.agents_calls.all()
        return [call for top in tops for call in self.agents_calls.beneath(top)]

    def calls_of_all_keys(self, widened: bool) -> int:
        """A call counts once for each key that reaches it."""
        if widened not in self._keyed_calls:
            index = self.agents_calls
            reaches = (self._tops(key, widened) for key in self.keyed)
            self._keyed_calls[widened] = sum(
                len(index.all()) if tops is None else sum(map(index.count, tops)) for tops in reaches
            )
        return self._keyed_calls[widened]

    def sightings(self, without_calls: list[Call]) -> Iterator[Row]:
        hints = _ends_of_runs(self.calls)
        for call in self.calls + without_calls:
            body = {
                "form": call.form,
                "start": call.start,
                "trace_id": self.id if call.span.id else "",
                "span_id": call.span.id,
                "error": call.error,
                "graders": _graders(call),
                "grader": call.span.grader,
                "crashed": call.span.crashed,
                "shared_id": call.shared_id,
                "hint": hints.get(call, ""),
                "service": call.service,
                "about": call.about,
                "resource": call.last_resort or {},
                "usage": call.usage,
            }
            yield "sighting", call.key, f"{call.span.id}{call.form}", body

    @cached_property
    def _earliest_root(self) -> Span | None:
        arrived = (span for span in self.tree.order if span.arrived and not span.graders)
        roots = (span for span in arrived if not (span.parent and span.parent.arrived))
        return min(roots, key=lambda root: (root.start, root.id), default=None)

    def _tops(self, key: str, widened: bool) -> list[Span] | None:
        """The spans whose calls a key reaches, none beneath another. None stands for the whole trace."""
        tops: list[Span] = []
        for span in self.keyed.get(key, ()):
            top = span.agent if widened else span
            if top is None:
                return None
            if not tops or top.first > tops[-1].last:
                tops.append(top)
        return tops

    def _takers(self, is_free: Callable[[str], bool]) -> list[tuple[Call, Grade]]:
        """Each lone call with no id, and the earliest grade that has an id for it."""
        takers: dict[Call, Grade] = {}
        for grade in self.grades:
            if grade.response_id and is_free(grade.response_id):
                call = self._lone_call(grade.points_at)
                if call and not call.usage.response_id:
                    takers.setdefault(call, grade)
        return list(takers.items())

    def _lone_call(self, span_id: str) -> Call | None:
        calls = self.agents_calls.beneath(self.tree.span(span_id), limit=2)
        return calls[0] if len(calls) == 1 else None

    def _place(self, span_id: str) -> str:
        return span_id and self.id + span_id


def _graders(call: Call) -> bool:
    return call.form == "span" and call.span.graders


def _evidence(witness: str, place: str, usage: Usage, start: int, end: int) -> dict[str, Any]:
    return {
        "witness": witness,
        "place": place,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "start": start,
        "end": end,
    }


def _ends_of_runs(calls: Iterable[Call]) -> dict[Call, str]:
    """Many graded last calls and few graded first ones mean that outcomes hide the cost of their runs."""
    runs: defaultdict[Span | None, list[Call]] = defaultdict(list)
    for call in calls:
        if not call.failed and not _graders(call) and (call.form == "span" or call.span.agent):
            runs[call.span.agent].append(call)
    hints: dict[Call, str] = {}
    for run in runs.values():
        run.sort(key=lambda call: (call.start, call.key))
        if run[0].key != run[-1].key:
            hints |= {run[0]: "first_call", run[-1]: "last_call"}
    return hints
