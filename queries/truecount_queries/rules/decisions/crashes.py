"""R10: the calls of runs that ended in an error. Each such run counts once, with its last call."""

from collections.abc import Iterable, Mapping

from truecount_queries.rules.decisions.description import is_a_graders_call
from truecount_queries.rules.decisions.subjects import Subject
from truecount_queries.rules.rows import CallItem
from truecount_queries.rules.traces.copies import Copy, Identified
from truecount_queries.rules.traces.tree import Node


class Crashes:
    def __init__(self, items: Mapping[Subject, CallItem]) -> None:
        self.calls = {call for call in items if _place(call)[0].node.crash}
        self._cut_off = {call for call in self.calls if _place(call)[0].node.cut_off}
        self._last: set[Subject] = set()
        if self.calls:
            self._find_last_calls(items)

    def runs(self, calls: Iterable[Subject]) -> int:
        return len(self._last.intersection(calls))

    def hint(self, calls: Iterable[Subject]) -> str:
        return "cut_off" if self._cut_off and self._cut_off.issuperset(calls) else ""

    def _find_last_calls(self, items: Mapping[Subject, CallItem]) -> None:
        last: dict[Node, Subject] = {}
        last_sound: dict[Node, Subject] = {}  # each run's last call that did not fail
        latest: dict[str, int] = {}  # the start of each trace's last call that did not fail
        for call in sorted(items, key=lambda call: (items[call].start, call.key)):
            item, run = items[call], _place(call)[0].node.crash
            if is_a_graders_call(call):
                continue
            if item.form == "call":
                latest[item.trace_id] = item.start
            if run:
                last[run] = call
                if item.form != "failed":
                    last_sound[run] = call
        for run, call in last.items():
            if sound := last_sound.get(run):
                # A failed call is left out of its run's decision, so it does not have the run's verdict.
                self._last.add(sound if sound is call or _is_graded_whole(run, sound) else call)
            elif run.is_a_named_run or items[call].start >= latest.get(items[call].trace_id, 0):
                self._last.add(call)  # otherwise the span is only an attempt, since a later call succeeded


def _place(call: Subject) -> tuple[Copy, Identified]:
    """Returns the copy that tells whether the call's run crashed.

    The earliest copy may be a gateway's, whose clock is behind and whose trace shows no crash.
    """
    first = call.copies[0]
    if len(call.copies) > 1:
        for copy, trace in call.copies:
            is_beside = copy.sighting.form == "span" and copy.sighting.start <= first[0].sighting.end
            if copy.node.crash and is_beside and not copy.by_grader:
                return copy, trace
    return first


def _is_graded_whole(run: Node, call: Subject) -> bool:
    """Says whether a decision that holds the call is graded at the run's span, or above it."""
    nodes = _place(call)[1].trace.tree.nodes
    spans = (target.own for subject in (call, *call.above) for _, target in subject.grades)
    return any(own and nodes.get(own.id) is own and own.first <= run.first <= own.last for own in spans)
