"""Attributes in any dialect, as records. This decides what is a grade (R2) and what is call-like (R3)."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from truecount_queries.config import COST_KINDS, OPINIONS, Config
from truecount_queries.periods import DAY, END_OF_TIME, nanoseconds
from truecount_queries.rules import limits
from truecount_queries.rules.inputs import dialects, doubts
from truecount_queries.rules.inputs.findings import read_finding, read_numbering
from truecount_queries.rules.inputs.shapes import NO_ABOUT, OF_CALLS, Shape, Shapes, description
from truecount_queries.rules.inputs.usage import (
    money,
    number,
    read_usage,
    stated_money,
    states_tokens_or_cost,
    tokens,
    usable_id,
)
from truecount_queries.rules.records import (
    Cost,
    Finding,
    Grade,
    Record,
    Resource,
    SetAside,
    Span,
    Usage,
    Value,
)

Fields: TypeAlias = dict[str, str]

EARLIEST = 365 * DAY  # a clock that was not set, or seconds taken for nanoseconds, give a time in 1970
CLOCKS_DIFFER = DAY
_ODD_SCOPES = dialects.REPEATING_SCOPES | dialects.CACHE_DROPPING_SCOPES


class Extracted(Value, frozen=True):
    """A raw row, cut down to the attributes that are read, each as text."""

    trace_id: str
    span_id: str
    log_name: str  # a log record's name is a hash of its value, so identical records count once (R1)
    start: int
    end: int  # for a log record, this is its observed time
    attributes: dict[str, str]
    resource: str  # JSON, so that each distinct one is read once
    received: int = END_OF_TIME
    scope: str = ""
    parent_id: str = ""
    link: tuple[str, str] = ("", "")
    failed: bool = False
    events: tuple[tuple[int, dict[str, str]], ...] = ()

    @property
    def unit(self) -> str:
        return self.trace_id or self.log_name

    def can_be(self, time: int) -> bool:
        return EARLIEST <= time <= self.received + CLOCKS_DIFFER

    def sound(self, time: int) -> int:
        """R1: returns the time if it can be true, else the row's start, its end or its time of receipt."""
        return next((its for its in (time, self.start, self.end) if self.can_be(its)), self.received)


class Reader:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.shapes = Shapes(config.attributes)
        self._key_spaces = {service: group[0] for group in config.shared_keys for service in group}
        self._tool_prices = defaultdict(list)
        for price in config.tool_prices:
            self._tool_prices[price.tool].append((nanoseconds(price.since) if price.since else 0, price.usd))
        self._resource = lru_cache(maxsize=256)(self._read_resource)

    def read(self, row: Extracted) -> Span | Grade | SetAside | None:
        """A log record gives a grade, or a span if it tells of a call, or else nothing."""
        attributes, resource = row.attributes, self._resource(row.resource)
        shape = self.shapes.of(tuple(attributes))
        fields = {field: attributes[name] for field, name in shape.fields}
        if fields.get("altered") == "rounded_key":
            _set_rounded_ids_apart(fields, row.log_name or row.trace_id + row.span_id)
        if shape.is_odd or (row.scope or resource.service) in _ODD_SCOPES:
            fields = _evened(row, shape, fields, resource)
        if not row.log_name:
            return self._span(row, shape, fields, resource)
        if "evaluation" in fields:
            return self._grade(row, row.log_name, "log", row.start, fields, resource, False)
        return self._logged_call(row, shape, fields, resource)

    def _span(self, row: Extracted, shape: Shape, fields: Fields, resource: Resource) -> Span | SetAside:
        if len(row.events) > 1 and _inherited(row) > limits.INHERITED_CHARACTERS:
            why = f"a span's grade events repeat over {limits.INHERITED_CHARACTERS:,} characters between them"
            return SetAside(f"trace {row.trace_id}", why)
        get = fields.get
        role = _role(get("operation", ""), get("span_kind", ""), "evaluation" in fields, "tool" in fields)
        usage = _usage_of_call(role, shape, fields) if shape.may_be_a_call or role == "inference" else None
        span = Span(
            row.span_id,
            row.parent_id,
            row.start,
            row.end,
            resource,
            role,
            usage,
            {field: fields[field] for field, _ in shape.description} if shape.description else NO_ABOUT,
            self._grades(row, role, fields, resource) if row.events or "evaluation" in fields else (),
            role in ("grade", "evaluator"),
            row.link if row.link[0] else None,
            get("key", ""),
            row.failed,
            f"{row.scope} {shape.dialect}" if usage else row.scope if role == "tool" else "",
        )
        if shape.feedback:
            span = replace(span, grades=(*span.grades, *self._feedback(row, shape, role, fields, resource)))
        if not shape.is_plain or role == "tool" or "unread" in fields or "doubt" in fields:
            span = self._with_rarer_fields(span, fields)
        return span if row.can_be(row.start) else _with_sound_times(span, row)

    def _logged_call(self, row: Extracted, shape: Shape, fields: Fields, resource: Resource) -> Span | None:
        """Reads a log record that tells of a call as an instant span, beneath the span it was logged on."""
        usage = read_usage(fields, shape.outside)
        is_call = usage.input_tokens is not None and bool(usage.model)
        if not is_call and "unread" not in fields and not usage.input_tokens:
            return None
        if not is_call:
            fields["unread"] = fields.get("unread") or dict(shape.fields).get("input_tokens", "")
        time = row.sound(row.start)
        return Span(
            row.log_name,
            row.span_id,
            time,
            time,
            resource,
            "inference" if is_call else "",
            usage if is_call else None,
            description(fields),
            key=fields.get("key", ""),
            instrumentation=f"{row.scope} {shape.dialect} log",
            notices=_notices(fields, untimed=time != row.start),
            unread=fields.get("unread", ""),
            logged=True,
            agent=fields.get("agent_name", ""),
        )

    def _grades(self, row: Extracted, role: str, fields: Fields, resource: Resource) -> tuple[Grade, ...]:
        grades, linked = [], bool(row.link[0])
        # Except on a grader's span, an error or an added cost belongs to the span and not to its grades.
        if role not in ("grade", "evaluator"):
            fields = {name: value for name, value in fields.items() if name not in ("error", "added_cost")}
        if "evaluation" in fields:
            grades.append(self._grade(row, row.span_id, "span", row.start, fields, resource, linked))
        for index, (time, attributes) in enumerate(row.events):
            stated = {field: attributes[name] for field, name in self.shapes.of(tuple(attributes)).fields}
            if "evaluation" in stated:
                inherits = stated["evaluation"] == fields.get("evaluation")
                stated, name = fields | stated if inherits else stated, f"{row.span_id}.{index}"
                grades.append(self._grade(row, name, "event", time, stated, resource, linked and inherits))
        return tuple(grades)

    def _feedback(
        self, row: Extracted, shape: Shape, role: str, fields: Fields, resource: Resource
    ) -> Iterator[Grade]:
        """OpenInference's grades. Each is read as an event at the span's end."""
        listed: defaultdict[tuple[str, str], Fields] = defaultdict(dict)
        for name, scope, field, attribute in shape.feedback:
            listed[name, scope][field] = row.attributes[attribute]
        for (name, scope), stated in listed.items():
            on, linked = row, bool(row.link[0]) and role in ("", "evaluator")
            if scope == "trace":
                stated["scope"] = "episode"
            elif scope == "session" and (session := (resource.about | fields).get("conversation")):
                stated["key"] = stated["conversation"] = session
                on, linked = replace(row, span_id=""), False
            if "evaluation" in stated:
                yield self._grade(on, f"{row.span_id}.{name}", "event", row.end, stated, resource, linked)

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
        # Only a time that was stated with the grade can tell which of two is the newer.
        if untimed := not row.can_be(time):
            time = row.sound(time)
        finding = read_finding(fields, resource.grader_revision, time, self.config.voids)
        stated_id, usage = get("response_id", ""), _usage_of_grade(fields)
        response_id, service = usable_id(stated_id), get("key_service", "")
        key = get("key", "")
        # Libraries stamp the conversation on every span, so a grade is about it only as a last resort.
        if alone := "conversation" in fields and not (key or usage) and _points_nowhere(row, carrier, fields):
            key = fields["conversation"]
        return Grade(
            name,
            row.unit,
            carrier,
            row.span_id,
            time,
            row.end if carrier == "span" and not untimed else time,
            finding,
            resource,
            response_id,
            key,
            usage,
            description(fields),
            linked,
            get("reason", ""),
            get("value", ""),
            get("scope", ""),
            "" if response_id else stated_id,
            get("error", ""),
            get("explanation", "") if self._is_explained(finding, fields) else "",
            money(fields["grader_cost"]) if "grader_cost" in fields else None,
            carrier == "log" and "altered" in fields,
            untimed,
            service and self._key_spaces.get(service, service),
            _added_cost(fields, "other", finding.evaluation) if "added_cost" in fields else None,
            alone,
            read_numbering(fields) if "sequence" in fields else None,
        )

    def _is_explained(self, finding: Finding, fields: Fields) -> bool:
        """Says whether a grade's explanation is kept as the cause of failure. An opinion's prose is not."""
        return (
            "reason" not in fields
            and (finding.source or self.config.sources.get(finding.evaluation)) not in OPINIONS
        )

    def _read_resource(self, text: str) -> Resource:
        fields = self.shapes.fields_of_resource(msgspec.json.decode(text, type=dict[str, str]))
        get = fields.get
        service = get("service", "")
        shared = self._key_spaces.get(service, "")
        return Resource(service, description(fields), get("key", ""), get("grader_revision", ""), shared)

    def _with_rarer_fields(self, span: Span, fields: Fields) -> Span:
        get = fields.get
        is_judge = get("is_grader", "").lower() in ("true", "1") or get("agent_name") in dialects.JUDGE_AGENTS
        return replace(
            span,
            is_grader=span.is_grader or is_judge,
            tool=get("tool", ""),
            error=get("error", ""),
            grader=(get("grader", ""), get("grader_revision", "")),
            notices=_notices(fields, is_call=span.role == "inference"),
            unread=get("unread", ""),
            cost=None if span.grades and span.is_grader else self._cost(span, fields),
            tool_call_id=get("tool_call_id", ""),
            agent=get("agent_name", ""),
            traced_service=get("traced_service", ""),
            cut_off=span.failed and get("cut_off", "").lower() in ("true", "1"),
            instrumentation="import" if "traced_service" in fields else span.instrumentation,
        )

    def _cost(self, span: Span, fields: Fields) -> Cost | None:
        """R9: what a span costs besides any call."""
        is_tool, tool = span.role == "tool", fields.get("tool", "")
        if "added_cost" in fields:
            return _added_cost(fields, "tool" if is_tool else "other", tool)
        if not is_tool or span.usage:
            return None
        usage = read_usage(fields)
        rates = [price for price in self._tool_prices.get(tool, ()) if price[0] <= span.start]
        amounts = (usage.stated_cost, usage.reported_cost)
        listed = Cost("tool", tool, max(rates)[1], listed=True) if rates else None
        return next((Cost("tool", tool, usd) for usd in amounts if usd is not None), listed)


_decode = msgspec.json.Decoder(Extracted).decode_lines


def records_in(rows: bytes, reader: Reader) -> dict[str, list[Record]]:
    """Reads rows into records, by unit. Each line holds the fields of `Extracted`, as a JSON array."""
    return _by_unit(_decode(rows), reader)


def packed_records_in(rows: bytes, config: Config) -> bytes | None:
    """Does `records_in` in a worker, and packs the result. Returns None if that would be too large.

    Grade events share their span's attributes in memory, and packing copies those for each.
    """
    extracted = _decode(rows)
    if sum(_inherited(row) for row in extracted if len(row.events) > 1) > 4 * len(rows):
        return None
    return msgspec.msgpack.encode(_by_unit(extracted, Reader(config)))


def _by_unit(rows: list[Extracted], reader: Reader) -> dict[str, list[Record]]:
    records: defaultdict[str, list[Record]] = defaultdict(list)
    for row in rows:
        if record := reader.read(row):
            records[row.trace_id or row.log_name].append(record)
    return records


def _evened(row: Extracted, shape: Shape, fields: Fields, resource: Resource) -> Fields:
    """Corrects the fields of a library that quotes text, repeats its log records or has doubtful counts."""
    unread = [name for name in shape.loose if number(row.attributes[name])]
    if dialects.QUOTING in row.attributes:
        fields = {
            field: bare for field, text in fields.items() if (bare := text.strip('"')) not in ("", "null")
        }
        fields = doubts.with_mlflows_cache(fields)
    if shape.cache_either_way:
        fields = doubts.with_cache_inside(fields, dialects.READS_IN_METADATA in row.attributes)
    if row.scope in dialects.CACHE_DROPPING_SCOPES:
        fields = doubts.with_lost_cache_noted(fields)
    if shape.may_be_estimated:
        fields = doubts.with_estimate_noted(fields)
    is_repeat = (row.scope or resource.service) in dialects.REPEATING_SCOPES and shape.dialect == "gen_ai"
    if "evaluation" not in fields and (
        is_repeat or ("repeats_a_log" in fields and "request_model" not in fields)
    ):
        # The span's log record may never arrive, so the span is reported as unread unless a call lies beneath
        # it.
        if not row.log_name:
            unread += [name for field, name in shape.fields if field == "input_tokens"]
        fields = {
            field: text for field, text in fields.items() if field not in OF_CALLS and field != "operation"
        }
    if unread:
        fields["unread"] = ",".join(filter(None, (fields.get("unread"), *unread)))
    return fields


def _set_rounded_ids_apart(fields: Fields, record: str) -> None:
    """Makes each id that was rounded to a float unique to its record, since many ids round alike.

    A call's response id is dropped instead. If two libraries recorded the call, two ids would count it twice.
    """
    for name in ("key", "conversation", "response_id"):
        value = number(fields.get(name, ""))
        if value and abs(value) >= 2**53 and value == number(repr(float(value))):
            is_a_calls = name == "response_id" and "evaluation" not in fields
            fields[name] = "" if is_a_calls else f"{fields[name]} (rounded, in {record})"


def _points_nowhere(row: Extracted, carrier: str, fields: Fields) -> bool:
    if carrier == "log":
        return not row.trace_id
    role = _role(fields.get("operation", ""), fields.get("span_kind", ""), True, False)
    return carrier == "span" and role == "grade" and not (row.parent_id or row.link[0])


def _inherited(row: Extracted) -> int:
    each = len(row.resource) + sum(len(name) + len(value) for name, value in row.attributes.items())
    return each * sum(bool(attributes) for _, attributes in row.events)


@lru_cache(maxsize=256)
def _role(operation: str, span_kind: str, grades: bool, names_a_tool: bool) -> str:
    kinds = (operation.lower(), span_kind.lower())
    if kinds[1] in dialects.NO_CALL and not grades:
        return ""
    for role, words in (
        ("inference", dialects.INFERENCE),
        ("agent", dialects.AGENT),
        ("evaluator", dialects.EVALUATOR),
    ):
        if not words.isdisjoint(kinds):
            return role
    return "grade" if grades else "tool" if names_a_tool or not dialects.TOOL.isdisjoint(kinds) else ""


def _usage_of_call(role: str, shape: Shape, fields: Fields) -> Usage | None:
    if role == "grade" or (role == "evaluator" and "evaluation" in fields):
        return None
    if role != "inference":  # any span may have a provider's reply as its output
        fields.pop("reply_usage", None)
    usage = read_usage(fields, shape.outside)
    if role == "inference" or (usage.model and usage.response_id):
        return usage
    # On a tool span, a cost without tokens is the tool's cost and does not make the span call-like (R3).
    telling = replace(usage, stated_cost=None, reported_cost=None) if role == "tool" else usage
    return usage if states_tokens_or_cost(telling) else None


def _usage_of_grade(fields: Fields) -> Usage | None:
    """R5: a grade describes a decision when it gives a model, tokens, a cost, a type or a case."""
    is_typed = "decision_type" in fields or "case" in fields
    if not is_typed and OF_CALLS.isdisjoint(fields):
        return None
    usage = read_usage(fields)
    return usage if is_typed or usage.model or states_tokens_or_cost(usage) else None


def _added_cost(fields: Fields, kind: str, name: str) -> Cost | None:
    """Reads an added cost. `kind` and `name` are the defaults, for when the fields state none."""
    stated, usd = fields.get("cost_kind", kind).lower(), stated_money(fields["added_cost"])
    return (
        None
        if usd is None
        else Cost(stated if stated in COST_KINDS else "other", fields.get("cost_name", name), usd)
    )


def _notices(fields: Fields, *, untimed: bool = False, is_call: bool = False) -> dict[str, int]:
    notices = {
        "dropped_records": tokens(fields.get("dropped_records", "")),
        "dropped_attributes": "dropped_attributes" in fields,
        "altered_by_signoz": "altered" in fields,
        "impossible_times": untimed,
        "running_totals": "tool" in fields and fields.get("operation") == dialects.RUNNING_TOTALS,
    }
    if is_call and "doubt" in fields:  # the span above a call may repeat its counts
        notices[fields["doubt"]] = 1
    return {name: int(count) for name, count in notices.items() if count}


def _with_sound_times(span: Span, row: Extracted) -> Span:
    """Replaces a span's impossible times. Only a call-like span is reported: grades report their own."""
    time = row.sound(row.start)
    notices = span.notices | {"impossible_times": 1} if span.usage else span.notices
    return replace(span, start=time, end=time, notices=notices)
