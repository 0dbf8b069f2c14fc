"""One trace as a tree: its grades (R2), and where each of them points (R5).

Nothing here recurses, and each span is visited a fixed number of times, however deep the trace.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from truecount_queries.rules import dialects
from truecount_queries.settling.fields import Fields, Reader, description
from truecount_queries.settling.grades import Grade

MAX_LINKS = 8

Place = tuple[str, str]  # a trace id and a span id


@dataclass(slots=True, eq=False)
class Span:
    """With the defaults, a span that others name and that has not arrived."""

    id: str
    parent_id: str = ""
    arrived: bool = False
    start: int = 0
    end: int = 0
    error: bool = False
    link: Place | None = None
    fields: Fields = field(default_factory=dict)
    resource: Fields = field(default_factory=dict)
    role: str = ""  # inference, agent or grade
    is_grader: bool = False

    # What follows from its place in the tree.
    parent: "Span | None" = None
    first: int = 0  # the spans at or beneath it are numbered first..last
    last: int = 0
    about: Fields = field(default_factory=dict)  # its own description over its ancestors'
    agent: "Span | None" = None  # the outermost agent span at or above it
    graders: bool = False  # at or beneath a grader's span
    grader: tuple[str, str] = ("", "")  # the id and revision of the nearest such grader
    crashed: bool = False  # the agent's run, or the case, that it is part of ended in an error
    passes_to: "Span | Place | None" = None


class Tree:
    def __init__(self, trace_id: str, records: Mapping[str, str], reader: Reader) -> None:
        self.trace_id = trace_id
        self.spans: dict[str, Span] = {}
        self.order: list[Span] = []  # each span before those beneath it
        self.grades: list[Grade] = []
        self._linked: set[str] = set()
        # Sorted, so that whatever ties are left go by value and not by the order of reading (R1).
        for name, record in sorted(records.items()):
            self._read(name, orjson.loads(record), reader)
        for grade in reversed(self.grades):
            if "grader" in grade.fields and (span := self.spans.get(grade.span_id)) and span.is_grader:
                span.grader = grade.fields["grader"], grade.revision
        self._arrange()

    def span(self, span_id: str) -> Span:
        if span_id not in self.spans:
            self.spans[span_id] = Span(span_id, first=len(self.order), last=len(self.order))
            self.order.append(self.spans[span_id])
        return self.spans[span_id]

    def follow(self, arrivals: Iterable[Grade]) -> tuple[list[Grade], list[tuple[str, Grade]]]:
        """The grades that come to rest in this trace, earliest first, and those that go on to another."""
        resting, leaving = [], []
        for grade in (*self.grades, *arrivals):
            trace_id, span_id, links = self._destination(grade)
            stays = (span_id, links) == (grade.points_at, grade.links_followed)
            moved = grade if stays else replace(grade, points_at=span_id, links_followed=links)
            if trace_id == self.trace_id:
                resting.append(moved)
            else:
                leaving.append((trace_id, moved))
        return sorted(resting, key=lambda grade: (grade.time, grade.response_id, grade.id)), leaving

    def _destination(self, grade: Grade) -> tuple[str, str, int]:
        links = grade.links_followed
        span = self.span(grade.points_at)
        onward = span.link if not links and grade.id in self._linked else span.passes_to
        while isinstance(onward, tuple):
            links += 1
            if links > MAX_LINKS:
                return self.trace_id, "", links
            if onward[0] != self.trace_id:
                return *onward, links
            span = self.span(onward[1])
            onward = span.passes_to
        return self.trace_id, (onward or span).id, links

    def _read(self, name: str, record: Any, reader: Reader) -> None:
        fields = reader.fields(record["attributes"])
        resource = reader.fields(record["resource"], resource=True)
        span_id, start, end = record["span_id"], record["start"], record["end"]

        def add_grade(carrier: str, suffix: str, time: int, until: int, stated: Fields) -> str:
            grade_id = f"{self.trace_id}{name}{suffix}"
            self.grades.append(
                Grade(grade_id, carrier, record["trace_id"], span_id, time, until, stated, resource, span_id)
            )
            return grade_id

        if record["is_log"]:
            if "evaluation" in fields:
                add_grade("log", "", start, end, fields)
            return

        role = _role(fields)
        link = (record["link"][0], record["link"][1]) if all(record["link"]) else None
        self.spans[span_id] = Span(
            span_id, record["parent_id"], True, start, end, record["error"], link, fields, resource, role
        )
        self.spans[span_id].is_grader = (
            role == "grade"
            or fields.get("is_grader", "").lower() in ("true", "1")
            or fields.get("agent_name") in dialects.JUDGE_AGENTS
        )
        # On an inference or agent span, an error is the model's and not the grader's.
        own = {name: value for name, value in fields.items() if name != "error" or role == "grade"}
        if "evaluation" in fields:
            self._note_link(add_grade("span", "", start, end, own), link)
        for index, (time, attributes) in enumerate(record["events"]):
            stated = reader.fields(attributes)
            if "evaluation" not in stated:
                continue
            if stated["evaluation"] == fields.get("evaluation"):
                self._note_link(add_grade("event", f".{index}", time, time, own | stated), link)
            else:
                add_grade("event", f".{index}", time, time, stated)

    def _note_link(self, grade_id: str, link: Place | None) -> None:
        if link:
            self._linked.add(grade_id)

    def _arrange(self) -> None:
        children: dict[Span | None, list[Span]] = {}
        for span in list(self.spans.values()):
            if span.parent_id:
                if span.parent_id not in self.spans:
                    self.spans[span.parent_id] = Span(span.parent_id)
                span.parent = self.spans[span.parent_id]
        self._cut_cycles()
        for span in self.spans.values():
            children.setdefault(span.parent, []).append(span)
        stack = children.get(None, [])
        while stack:
            span = stack.pop()
            span.first = span.last = len(self.order)
            self.order.append(span)
            _inherit(span)
            stack += children.get(span, ())
        for span in reversed(self.order):
            if span.parent and span.last > span.parent.last:
                span.parent.last = span.last

    def _cut_cycles(self) -> None:
        reached_from: dict[Span, Span] = {}
        for origin in self.spans.values():
            path: list[Span] = []
            span: Span | None = origin
            while span and span not in reached_from:
                reached_from[span] = origin
                path.append(span)
                span = span.parent
            if span and path and reached_from[span] is origin:
                min(path[path.index(span) :], key=lambda member: member.id).parent = None


def _role(fields: Fields) -> str:
    kinds = (fields.get("operation", "").lower(), fields.get("span_kind", "").lower())
    if not dialects.INFERENCE.isdisjoint(kinds):
        return "inference"
    if not dialects.AGENT.isdisjoint(kinds):
        return "agent"
    return "grade" if "evaluation" in fields else ""


def _inherit(span: Span) -> None:
    parent, own = span.parent, description(span.fields)
    span.about = (parent.about | own if own else parent.about) if parent else own
    span.agent = (parent and parent.agent) or (span if span.role == "agent" else None)
    span.graders = span.is_grader or bool(parent and parent.graders)
    if span.graders and not span.grader[0]:
        stated = span.fields.get("grader", ""), span.fields.get("grader_revision", "")
        span.grader = parent.grader if parent and not stated[0] else stated
    is_run = span is span.agent or ("case" in own and span.role != "inference")
    span.crashed = (span.error and is_run) or bool(parent and parent.crashed)
    if span.is_grader and span.link:
        span.passes_to = span.link
    elif span.graders and parent:
        span.passes_to = parent.passes_to or parent
