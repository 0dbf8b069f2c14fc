"""R10: the calls of runs that ended in an error. Each such run counts once, with its last call."""

from collections.abc import Iterable, Mapping

from truecount_queries.rules.decisions.description import is_a_graders_call
from truecount_queries.rules.decisions.subjects import Subject
from truecount_queries.rules.rows import CallItem
from truecount_queries.rules.traces.tree import Node


class Crashes:
    def __init__(self, items: Mapping[Subject, CallItem]) -> None:
        self.calls = {call for call in items if call.copies[0][0].node.crash}
        last: dict[Node | None, Subject] = {}
        for call in sorted(self.calls, key=lambda call: (items[call].start, call.key)):
            if not is_a_graders_call(call):
                last[call.copies[0][0].node.crash] = call
        self._last = set(last.values())

    def runs(self, calls: Iterable[Subject]) -> int:
        return len(self._last.intersection(calls))
