"""Attributes in any dialect, as records. This decides what is a grade (R2) and what is call-like (R3)."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import msgspec

from truecount_queries.config import OPINIONS, SOURCES, Config, Void
from truecount_queries.periods import nanoseconds
from truecount_queries.rules import limits
from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.inputs.usage import (
    TOKENS,
    money,
    number,
    read_usage,
    states_tokens_or_cost,
    tokens,
    usable_id,
)
from truecount_queries.rules.records import (
    Description,
    Finding,
    Grade,
    Record,
    Resource,
    SetAside,
    Span,
    Usage,
    Value,
)
from truecount_queries.schema.dimensions import DIMENSIONS

Fields: TypeAlias = dict[str, str]

_STATED = frozenset(dimension.name for dimension in DIMENSIONS if dimension.stated)
_OF_CALLS = frozenset({*TOKENS, "stated_cost", "reported_cost", "request_model", "response_model"})
_OF_OTHERS = frozenset({"is_grader", "agent_name", "tool", "error", "grader", "grader_revision"})
_NOTICES = frozenset({"dropped_records", "dropped_attributes", "altered"})
_OPINION_TYPES = {"llm_judge": "ai_judge", "human": "human"}
_TRUTH_AS_SCORE = {"true": "1", "false": "0"}


class Extracted(Value, frozen=True):
    """A raw row, cut down to the attributes that are read, each as text."""

    trace_id: str
    span_id: str
    log_name: str  # of a log record: a hash of its value, so that identical ones are one (R1)
    start: int
    end: int
    attributes: dict[str, str]
    resource: str  # JSON, so that each distinct one is read once
    parent_id: str = ""
    link: tuple[str, str] = ("", "")
    failed: bool = False
    events: tuple[tuple[int, dict[str, str]], ...] = ()

    @property
    def unit(self) -> str:
        return self.trace_id or self.log_name


class _Shape(NamedTuple):
    """What a set of attribute names holds. Traffic has few shapes, so each is worked out once."""

    fields: tuple[tuple[str, str], ...]  # each with its attribute
    description: tuple[tuple[str, str], ...]
    may_be_a_call: bool
    is_plain: bool  # it has none of the rarer fields


class Reader:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._voids, self._sources = config.voids, config.sources
        names = [
            (field, name if isinstance(name, str) else f"{name.attribute}#{field}")
            for field, candidates in dialects.FIELDS.items()
            for name in candidates
        ]
        self._names = names + [(field, name) for name, field in sorted(config.attributes.items())]
        self._resource_names = self._names + [
            (field, name) for field, candidates in dialects.RESOURCE_FIELDS.items() for name in candidates
        ]
        self._shape = lru_cache(maxsize=1024)(self._match)
        self._resource = lru_cache(maxsize=256)(self._read_resource)

    @property
    def attributes(self) -> list[str]:
        """The names that are read, besides labels."""
        return sorted({name for _, name in self._resource_names})

    def names_of(self, field: str) -> list[str]:
        labelled = (
            [dialects.LABEL_PREFIX + field.removeprefix("label.")] if field.startswith("label.") else []
        )
        return labelled + [name for its_field, name in self._resource_names if its_field == field]

    def read(self, row: Extracted) -> Span | Grade | SetAside | None:
        """A log record that is no grade gives nothing."""
        attributes, resource = row.attributes, self._resource(row.resource)
        shape = self._shape(tuple(attributes))
        fields = {field: attributes[name] for field, name in shape.fields}
        if fields.get("altered") == "rounded_key":
            _set_rounded_ids_apart(fields, row.log_name or row.trace_id + row.span_id)
        if row.log_name:
            if "evaluation" not in fields:
                return None
            return self._grade(row, row.log_name, "log", row.start, fields, resource, False)
        if len(row.events) > 1 and _inherited(row) > limits.INHERITED_CHARACTERS:
            why = f"a span's grade events repeat over {limits.INHERITED_CHARACTERS:,} characters between them"
            return SetAside(f"trace {row.trace_id}", why)
        role = _role(fields.get("operation", ""), fields.get("span_kind", ""), "evaluation" in fields)
        link = row.link if row.link[0] else None
        span = Span(
            row.span_id,
            row.parent_id,
            row.start,
            row.end,
            resource,
            role,
            _usage_of_call(role, fields) if shape.may_be_a_call or role == "inference" else None,
            {field: attributes[name] for field, name in shape.description}
            if shape.description
            else _NO_ABOUT,
            self._grades(row, role, fields, resource) if row.events or "evaluation" in fields else (),
            role == "grade",
            link,
            fields.get("key", ""),
            row.failed,
        )
        return span if shape.is_plain else _with_rarer_fields(span, fields)

    def _grades(self, row: Extracted, role: str, fields: Fields, resource: Resource) -> tuple[Grade, ...]:
        grades, linked = [], bool(row.link[0])
        if role != "grade":  # on an inference or agent span, an error is the model's and not the grader's
            fields = {name: value for name, value in fields.items() if name != "error"}
        if "evaluation" in fields:
            grades.append(self._grade(row, row.span_id, "span", row.start, fields, resource, linked))
        for index, (time, attributes) in enumerate(row.events):
            stated = {field: attributes[name] for field, name in self._shape(tuple(attributes)).fields}
            if "evaluation" in stated:
                inherits = stated["evaluation"] == fields.get("evaluation")
                stated, name = fields | stated if inherits else stated, f"{row.span_id}.{index}"
                grades.append(self._grade(row, name, "event", time, stated, resource, linked and inherits))
        return tuple(grades)

    def _grade(
        self,
        row: Extracted,
        name: str,
        carrier: str,
        time: int,
        fields: Fields,
        resource: Resource,
        linked: bool,
    ) -> Grade:
        get = fields.get
        evaluation, revision = fields["evaluation"], get("grader_revision") or resource.grader_revision
        voided = self._voids and any(_voids(void, evaluation, revision, time) for void in self._voids)
        source, evaluator = get("source", "").lower(), get("evaluator_type", "").lower()
        value, stated_id = get("value", ""), get("response_id", "")
        finding = Finding(
            evaluation,
            source if source in SOURCES else _OPINION_TYPES.get(evaluator, ""),
            evaluator in dialects.CHECKER_TYPES,
            get("grader", ""),
            revision,
            get("label", ""),
            _score(value) if value else None,
            get("passed", ""),
            "void" if voided else "error" if "error" in fields else "",
        )
        response_id = usable_id(stated_id)
        return Grade(
            name,
            row.unit,
            carrier,
            row.span_id,
            time,
            row.end if carrier == "span" else time,
            finding,
            resource,
            response_id,
            get("key", ""),
            _usage_of_grade(fields),
            _description(fields),
            linked,
            get("reason", ""),
            value,
            get("scope", ""),
            "" if response_id else stated_id,
            get("error", ""),
            get("explanation", "") if self._is_explained(finding, fields) else "",
            money(fields["grader_cost"]) if "grader_cost" in fields else None,
            carrier == "log" and "altered" in fields,
        )

    def _is_explained(self, finding: Finding, fields: Fields) -> bool:
        """Whether its explanation would be the cause of its failure. An opinion's is prose, and is none."""
        return (
            "reason" not in fields
            and (finding.source or self._sources.get(finding.evaluation)) not in OPINIONS
        )

    def _read_resource(self, text: str) -> Resource:
        attributes = msgspec.json.decode(text, type=dict[str, str])
        plan = _plan(tuple(attributes), self._resource_names)
        fields = {field: attributes[name] for field, name in plan}
        get = fields.get
        return Resource(get("service", ""), _description(fields), get("key", ""), get("grader_revision", ""))

    def _match(self, present: tuple[str, ...]) -> _Shape:
        plan = _plan(present, self._names)
        fields = {field for field, _ in plan}
        described = tuple(pair for pair in plan if _describes(pair[0]))
        is_plain = fields.isdisjoint(_OF_OTHERS | _NOTICES)
        return _Shape(plan, described, not fields.isdisjoint(_OF_CALLS), is_plain)


_NO_ABOUT: Description = {}
_decode = msgspec.json.Decoder(Extracted).decode_lines


def records_in(rows: bytes, reader: Reader) -> dict[str, list[Record]]:
    """By unit. Each line holds the fields of `Extracted`, as a JSON array."""
    records: defaultdict[str, list[Record]] = defaultdict(list)
    for row in _decode(rows):
        if record := reader.read(row):
            records[row.trace_id or row.log_name].append(record)
    return records


def packed_records_in(rows: bytes, config: Config) -> bytes:
    """The same for another process."""
    return msgspec.msgpack.encode(records_in(rows, Reader(config)))


def _plan(present: tuple[str, ...], names: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Each field with the first of its attributes that is present. Sorted, so equal rows encode alike."""
    prefix, has = dialects.LABEL_PREFIX, set(present)
    plan = {"label." + name.removeprefix(prefix): name for name in present if name.startswith(prefix)}
    for field, name in names:
        if name in has:
            plan.setdefault(field, name)
    return tuple(sorted(plan.items()))


def _set_rounded_ids_apart(fields: Fields, record: str) -> None:
    """A rounded id stands for many, so each record's becomes its own.

    A call's response id goes instead: two ids would make two calls of one that two libraries recorded.
    """
    for name in ("key", "response_id"):
        value = number(fields.get(name, ""))
        if value and abs(value) >= 2**53 and value == number(repr(float(value))):
            is_a_calls = name == "response_id" and "evaluation" not in fields
            fields[name] = "" if is_a_calls else f"{fields[name]} (rounded, in {record})"


def _inherited(row: Extracted) -> int:
    each = len(row.resource) + sum(len(name) + len(value) for name, value in row.attributes.items())
    return each * sum(bool(attributes) for _, attributes in row.events)


def _describes(field: str) -> bool:
    return field in _STATED or field.startswith("label.")


def _description(fields: Mapping[str, str]) -> Description:
    described = _described_among(tuple(fields))
    return {name: fields[name] for name in described} if described else _NO_ABOUT


@lru_cache(maxsize=256)
def _described_among(fields: tuple[str, ...]) -> list[str]:
    return sorted(filter(_describes, fields))


@lru_cache(maxsize=256)
def _role(operation: str, span_kind: str, grades: bool) -> str:
    kinds = (operation.lower(), span_kind.lower())
    if not dialects.INFERENCE.isdisjoint(kinds):
        return "inference"
    if not dialects.AGENT.isdisjoint(kinds):
        return "agent"
    return "grade" if grades else ""


def _usage_of_call(role: str, fields: Fields) -> Usage | None:
    if role == "grade":
        return None
    usage = read_usage(fields)
    is_call_like = role == "inference" or states_tokens_or_cost(usage) or (usage.model and usage.response_id)
    return usage if is_call_like else None


def _usage_of_grade(fields: Fields) -> Usage | None:
    """R5: a grade describes a decision when it gives a model, tokens, a cost, a type or a case."""
    is_typed = "decision_type" in fields or "case" in fields
    if not is_typed and _OF_CALLS.isdisjoint(fields):
        return None
    usage = read_usage(fields)
    return usage if is_typed or usage.model or states_tokens_or_cost(usage) else None


def _with_rarer_fields(span: Span, fields: Fields) -> Span:
    get = fields.get
    is_judge = get("is_grader", "").lower() in ("true", "1") or get("agent_name") in dialects.JUDGE_AGENTS
    notices = {
        "dropped_records": tokens(get("dropped_records", "")),
        "dropped_attributes": "dropped_attributes" in fields,
        "altered_by_signoz": "altered" in fields,
    }
    return msgspec.structs.replace(
        span,
        is_grader=span.is_grader or is_judge,
        tool=get("tool", ""),
        error=get("error", ""),
        grader=(get("grader", ""), get("grader_revision", "")),
        notices={name: int(count) for name, count in notices.items() if count},
    )


def _score(value: str) -> float | None:
    score = number(_TRUTH_AS_SCORE.get(value.lower(), value))
    if score is None:
        return None
    # As a float, no other number may become the 1 or 0 that decides by itself, or infinite.
    rounded = max(min(float(score), sys.float_info.max), -sys.float_info.max)
    return (
        rounded
        if rounded not in (0, 1) or score == rounded
        else rounded + (1e-15 if score > rounded else -1e-15)
    )


def _voids(void: Void, evaluation: str, revision: str, time: int) -> bool:
    return (
        void.evaluation in (None, evaluation)
        and void.grader_revision in (None, revision)
        and (void.start is None or nanoseconds(void.start) <= time)
        and (void.end is None or time < nanoseconds(void.end))
    )
