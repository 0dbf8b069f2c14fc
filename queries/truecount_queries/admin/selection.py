"""What an erasure takes: the spans that a value describes, all beneath them, and the grades about them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from truecount_queries import keys
from truecount_queries.settling.calls import find_calls
from truecount_queries.settling.fields import Reader
from truecount_queries.settling.grades import Grade
from truecount_queries.settling.tree import Span, Tree
from truecount_queries.settling.work import Work, owner_of

Body = Mapping[str, Any]


@dataclass(frozen=True)
class Selector:
    field: str  # service, run, trace, key or label.NAME
    value: str

    def verdict(self, *descriptions: Body) -> bool | None:
        """By the first that states the field, if any does."""
        stated = next(filter(None, (about.get(self.field) for about in descriptions)), None)
        return None if stated is None else stated == self.value


class Entry(NamedTuple):
    what: str  # a trace, span or grade is erased by its id; the others are for the preview
    trace: str
    id: str
    usd: str | None = None


class Selection:
    """Of one share of the candidates. Shares overlap at times, but need nothing from each other."""

    def __init__(self, work: Work, reader: Reader, selector: Selector) -> None:
        self._work = work
        self._reader = reader
        self._selector = selector
        self._trees: dict[str, Tree] = {}
        self._ids: set[str] = set()  # of spans, each after its trace's, and of grades

    def entries(self, traces: Iterable[str], described: Iterable[str]) -> Iterator[Entry]:
        """`described` are subjects that have the value, perhaps only through a grade."""
        traces, described = set(traces), self._calls_of(described)
        self._work.fetch(("manifest",), traces)
        graded = self._calls_of(key for trace in traces for key in self._work.written_by(trace, "grade"))
        spans = {
            (sighting["trace_id"], sighting["span_id"])
            for call in described | graded
            for sighting in self._work.get("sighting", call).values()
            if (own := self._describes(call, sighting)) or (own is None and call in described)
        }
        self._ids |= {trace + span for trace, span in spans if span}
        self._open({*traces, *(trace for trace, span in spans if span)})
        self._take_grades_about(self._gone())
        for tree in self._trees.values():
            yield from self._entries_of(tree)
        yield from self._losses(self._gone())  # now with the graders' own calls

    def _open(self, traces: Iterable[str]) -> None:
        records: defaultdict[str, dict[str, str]] = defaultdict(dict)
        wanted = set(traces)
        for trace, name, body in self._work.select_by_key(
            "records", wanted - self._trees.keys(), limit=2**40
        ):
            records[trace][name] = body
        self._trees |= {trace: Tree(trace, found, self._reader) for trace, found in records.items()}
        for trace in wanted & self._trees.keys():
            self._mark(self._trees[trace])

    def _mark(self, tree: Tree) -> None:
        selector, ids = self._selector, self._ids
        whole = selector == Selector("trace", tree.trace_id)
        ids.update(grade.id for grade in tree.grades if whole or selector.verdict(grade.fields))
        carried: defaultdict[str, list[Grade]] = defaultdict(list)
        for grade in tree.grades:
            carried[grade.span_id].append(grade)
            if grade.carrier == "log" and selector.verdict(grade.fields, grade.resource):
                ids.add(grade.id)
        spent = self._spent_graders(tree, carried)
        for span in tree.order:
            own = selector.verdict(span.fields, span.about, span.resource)
            if (
                whole
                or own
                or span in spent
                or (own is None and span.parent and self._has(tree, span.parent))
            ):
                ids.add(tree.trace_id + span.id)
            if self._has(tree, span):
                ids.update(
                    grade.id for grade in carried[span.id] if selector.verdict(grade.fields) is not False
                )

    def _has(self, tree: Tree, span: Span) -> bool:
        return tree.trace_id + span.id in self._ids

    def _spent_graders(self, tree: Tree, carried: Mapping[str, list[Grade]]) -> set[Span]:
        """Graders' spans that link to what goes, or whose grades all go."""
        fates: defaultdict[Span | None, set[bool]] = defaultdict(set)
        for span in reversed(tree.order):
            fates[span].update(grade.id in self._ids for grade in carried.get(span.id, ()))
            fates[span.parent] |= fates[span]
        return {
            span
            for span in tree.order
            if span.is_grader and (fates[span] == {True} or "".join(span.link or "?") in self._ids)
        }

    def _describes(self, call: str, sighting: Body) -> bool | None:
        """A cached call may have served several customers, so each copy goes by its own trace's grades."""
        grades = self._work.get("grade", call).values()
        nearby = (grade["about"] for grade in grades if grade["trace_id"] == sighting["trace_id"])
        return self._selector.verdict({"service": sighting["service"]}, sighting["about"], *nearby)

    def _calls_of(self, subjects: Iterable[str]) -> set[str]:
        calls = set(subjects)
        episodes = set(filter(keys.is_episode, calls))
        self._work.fetch(("episode",), episodes)
        calls = calls.difference(episodes).union(*map(self._held_by, episodes))
        self._work.fetch(("sighting", "grade"), calls)
        return calls

    def _held_by(self, episode: str) -> list[str]:
        return [call for row in self._work.get("episode", episode).values() for call in row["call_keys"]]

    def _subjects_of(self, traces: Iterable[str]) -> set[str]:
        """The calls that show in some traces, and the episodes that hold them."""
        self._work.fetch(("manifest",), traces)
        calls = {key for trace in traces for key in self._work.written_by(trace, "sighting")}
        self._work.fetch(("member",), calls)
        return calls.union(*(self._work.subs("member", call) for call in calls))

    def _gone(self) -> set[str]:
        """A call goes with its last copy, and an episode with its last call."""
        subjects = self._subjects_of(self._trees)

        def is_taken(call: str, sub: str, sighting: Body) -> bool:
            return owner_of(sub) + sighting["span_id"] in self._ids or bool(self._describes(call, sighting))

        calls = {
            call
            for call in self._calls_of(subjects)
            if all(is_taken(call, *row) for row in self._work.get("sighting", call).items())
        }
        return calls | {
            key for key in subjects if keys.is_episode(key) and calls.issuperset(self._held_by(key))
        }

    def _take_grades_about(self, gone: set[str]) -> None:
        work = self._work
        work.fetch(("grade",), gone)
        work.fetch(("pointer",), self._trees)
        grades = [grade for key in gone for grade in work.get("grade", key).values()]
        for trace in self._trees:
            pointers = work.get("pointer", trace).values()
            grades += [grade for grade in pointers if trace + grade["points_at"] in self._ids]
        self._ids.update(grade["id"] for grade in grades)
        # A log record with no trace is its own, and its id is its name twice.
        self._open(grade["trace_id"] or grade["id"][: len(grade["id"]) // 2] for grade in grades)

    def _entries_of(self, tree: Tree) -> Iterator[Entry]:
        trace = tree.trace_id
        spans = [span for span in tree.order if span.arrived and self._has(tree, span)]
        taken = {span.id for span in spans}
        grades = [grade for grade in tree.grades if grade.id in self._ids or grade.span_id in taken]
        if not spans and not grades:
            return
        yield from (Entry("grade", trace, grade.id) for grade in grades)
        anothers = any(
            self._selector.verdict(span.fields, span.resource) is False
            for span in tree.order
            if span.id not in taken
        )
        if (
            anothers
            or len(grades) < len(tree.grades)
            or not all(call.span.id in taken for call in find_calls(tree))
        ):
            yield from (Entry("span", trace, trace + span.id) for span in spans)
        elif tree.spans.keys() - {""}:
            yield Entry("trace", trace, trace)

    def _losses(self, gone: set[str]) -> Iterator[Entry]:
        work = self._work
        work.fetch(("manifest",), self._trees)
        subjects = gone.union(*(work.written_by(trace, "grade") for trace in self._trees))
        work.fetch(("subject", "grade"), subjects)
        for key in subjects:
            for subject in work.get("subject", key).values():
                if key in gone and subject["size"] == 1 and subject["calls"]:
                    yield Entry("call", "", key, subject["cost"])
                grades = work.get("grade", key).values()
                if subject["role"] == "agents" and grades and all(row["id"] in self._ids for row in grades):
                    yield Entry("decision", "", key)
