"""R4 and R5 across traces: each call with all its copies, and each subject with all its grades."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from truecount_queries.rules import keys
from truecount_queries.rules.decisions import business_keys, targets
from truecount_queries.rules.decisions.replacement import has_numbered, not_replaced
from truecount_queries.rules.decisions.targets import Aimed, Finder, PastLimit, Target, TraceTargets
from truecount_queries.rules.limits import Budget
from truecount_queries.rules.records import Pointer, SetAside
from truecount_queries.rules.traces import stray_tools, twins
from truecount_queries.rules.traces.copies import Copy, Identified
from truecount_queries.rules.traces.repeats import join_replays


class Subject(Struct, eq=False):
    """What grades are about: a call if it has `copies`, an episode if it has `calls`, else unmatched."""

    key: str
    copies: list[tuple[Copy, Identified]] = []  # earliest first
    grades: list[Aimed] = []  # earliest first
    calls: list["Subject"] = []
    above: list["Subject"] = []  # the episodes that hold it (R11)
    below: list["Subject"] = []  # the graded calls and the episodes that it holds


class Subjects:
    def __init__(self, traces: Sequence[Identified], budget: Budget, *, with_replaced: bool = False) -> None:
        """`with_replaced` keeps the grades that an SQL grader has replaced, which an erasure must find."""
        self.by_key: dict[str, Subject] = {}
        self.set_aside: list[SetAside] = []
        self._budget = budget
        self._finders: dict[str, Finder] = {}
        twins.join_across(traces)
        stray_tools.pay_once([trace.paid_tools for trace in traces if trace.paid_tools])
        twins.cede_to_graders(traces)
        join_replays(traces)
        by_name: list[Pointer] = []
        for trace in traces:
            for copy in trace.copies:
                self._subject(copy.key).copies.append((copy, trace))
            if trace.grades:
                by_name += self._aim(trace)
            if trace.trace.unit.set_aside:
                self.set_aside.append(trace.trace.unit.set_aside)
        for subject in self.by_key.values():
            if len(subject.copies) > 1:
                subject.copies.sort(key=_copy_order)
        self._aim_by_name(by_name, traces)
        if not with_replaced:
            self._drop_replaced()
        for subject in self.by_key.values():
            if len(subject.grades) > 1:
                subject.grades.sort(key=_grade_order)
            if subject.grades and (members := subject.grades[0][1].calls):
                subject.calls = [self.by_key[key] for key in members]

    def _drop_replaced(self) -> None:
        for subject in [its for its in self.by_key.values() if its.grades and has_numbered(its.grades)]:
            subject.grades = not_replaced(subject.grades)
            if not (subject.grades or subject.copies):
                del self.by_key[subject.key]

    def _subject(self, key: str) -> Subject:
        subject = self.by_key.get(key)
        if not subject:
            subject = self.by_key[key] = Subject(key)
        return subject

    def _finder(self, trace: Identified) -> Finder:
        if trace.id not in self._finders:
            self._finders[trace.id] = Finder(trace, self._budget)
        return self._finders[trace.id]

    def _aim(self, trace: Identified) -> list[Pointer]:
        try:
            found = TraceTargets(self._finder(trace))
        except PastLimit as limit:
            self.set_aside.append(SetAside(f"the grades of trace {trace.id}", str(limit)))
            return []
        for copy in found.decisions_without_calls():
            self._subject(copy.key).copies.append((copy, trace))
        for aimed in found.aimed:
            self._subject(aimed[1].key).grades.append(aimed)
        return found.by_name

    def _aim_by_name(self, pointers: list[Pointer], traces: Sequence[Identified]) -> None:
        """Finds the subjects, in any trace, of grades that name a key, or a whole run by a response id."""
        of_key: defaultdict[str, list[Pointer]] = defaultdict(list)
        for pointer in pointers:
            if response_id := pointer.grade.response_id:
                target = self._run_of_call(response_id)
                self._subject(target.key).grades.append((pointer, target))
            else:
                of_key[pointer.grade.key].append(pointer)
        stating: defaultdict[str, list[Finder]] = defaultdict(list)
        for trace in traces if of_key else ():
            for key in (*trace.keyed, *trace.conversations.keys() - trace.keyed.keys()):
                if key in of_key:
                    stating[key].append(self._finder(trace))
        for key, named in of_key.items():
            try:
                asked = [business_keys.Asked.by(pointer.grade) for pointer in named]
                found = {how: business_keys.target(key, stating[key], how) for how in set(asked)}
            except PastLimit as limit:
                self.set_aside.append(SetAside(f"the grades of {key}", str(limit)))
                continue
            clear = business_keys.clarified([its.grade for its in named], [found[how] for how in asked])
            for pointer, target in zip(named, clear, strict=True):
                self._subject(target.key).grades.append((pointer, target))

    def _run_of_call(self, response_id: str) -> Target:
        call = self.by_key.get(keys.of_response(response_id))
        for copy, trace in call.copies if call else ():
            if copy.node.id and not copy.by_grader:
                return self._finder(trace).run_around(copy.node)
        return targets.of_response(response_id)


def _copy_order(seen: tuple[Copy, Identified]) -> tuple[bool, int, str, str, str]:
    copy, trace = seen
    return (
        copy.sighting.form != "span",
        copy.sighting.start,
        copy.node.id and trace.id,
        copy.node.id,
        trace.id,
    )


def _grade_order(aimed: Aimed) -> tuple[bool, int, str, str, str]:
    """Orders grades by time. A grade whose time cannot be true comes first, so it outranks none."""
    grade = aimed[0].grade
    return (
        not grade.untimed,
        0 if grade.untimed else grade.time,
        grade.reason,
        grade.finding.revision,
        grade.id,
    )
