"""What the rules take in: all that they need of a span or a log record, and no prompt or answer.

Records are filed by unit. A unit is a trace, a log record that has no trace, or the box of an id or a key.
Records are stored as they are typed here, so a change to them needs a new `COUNT_VERSION`.
"""

from decimal import Decimal
from typing import TypeAlias

from msgspec import Struct

Description: TypeAlias = dict[str, str]  # by dimension, or by `label.NAME`
Place: TypeAlias = tuple[str, str]  # a trace id and a span id
Scored: TypeAlias = tuple[str, str, bool]  # a finding's evaluation, stated source and `by_checker`

# Marks a stated cost that is no valid amount. It is negative, so any copy's readable cost outranks it.
UNREADABLE = Decimal(-1)


class Value(Struct, array_like=True, frozen=True, gc=False):
    """The base of records and rows, each of which is encoded as an array of its fields."""


class Usage(Value, frozen=True, omit_defaults=True):
    """What a span or a grade states about a call."""

    response_id: str = ""
    request_model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    response_model: str = ""
    provider: str = ""
    # The other counts of `truecount.pricing.usage`; the input and the output include their parts.
    parts: dict[str, int] = {}
    stated_cost: Decimal | None = None
    reported_cost: Decimal | None = None
    garbled: bool = False  # a token count was there, and was no number
    tier: str = ""  # the service tier, or empty for the standard one
    embeds: bool = False

    @property
    def model(self) -> str:
        return self.request_model or self.response_model

    @property
    def above_zero(self) -> bool:
        tokens = self.input_tokens or self.output_tokens or self.parts
        return bool(tokens or self.stated_cost or self.reported_cost)


class Cost(Value, frozen=True):
    """The cost of something other than a model call, such as a tool or a person."""

    kind: str
    name: str
    usd: Decimal
    listed: bool = False  # it comes from the configured price of the tool, since no span states it


class Resource(Value, frozen=True):
    service: str = ""
    about: Description = {}
    key: str = ""
    grader_revision: str = ""
    shares_keys_with: str = ""  # the first service of its group in `[keys]`, if it is in one


class Finding(Value, frozen=True):
    """What a grade says. Its source (R6) and its outcome (R7) follow from this in the last stage."""

    evaluation: str
    source: str  # as stated, or empty
    by_checker: bool  # its evaluator calls itself deterministic
    grader: str
    revision: str
    label: str
    score: float | None
    passed: str
    fault: str  # `error`, `void`, or empty
    lower_is_better: bool = False


class Numbering(Value, frozen=True):
    """The place of an SQL grader's grade among that grader's grades of the same subject (R8)."""

    sequence: int
    state: str  # `final`, `withdrawn`, or empty


class Grade(Value, frozen=True, omit_defaults=True, tag=0):
    """A grade (R2). One from a log record is a record by itself; any other lies in its span's record."""

    name: str  # unique within its unit
    unit: str
    carrier: str  # span, event or log
    span_id: str
    time: int
    end: int
    finding: Finding
    resource: Resource
    response_id: str = ""  # if it is usable
    key: str = ""
    usage: Usage | None = None  # if it describes a decision (R5)
    about: Description = {}
    follows_link: bool = False
    reason: str = ""
    value: str = ""
    scope: str = ""
    stated_id: str = ""
    error: str = ""
    explanation: str = ""  # with its varying parts masked
    grader_cost: Decimal | None = None
    altered: bool = False  # SigNoz may have altered the log record
    untimed: bool = False  # the time that it stated cannot be true
    key_service: str = ""  # the service whose key it names
    cost: Cost | None = None  # of the outcome, such as an escalation
    names_conversation: bool = False  # `key` is its conversation, since it names nothing else
    numbering: Numbering | None = None

    @property
    def id(self) -> str:
        return self.unit + self.name

    @property
    def trace_id(self) -> str:
        return "" if self.unit == self.name else self.unit

    @property
    def names_trace(self) -> bool:
        """Says whether it is a log record with a trace id and no span id."""
        return self.carrier == "log" and not self.span_id and bool(self.trace_id)

    @property
    def widened(self) -> bool:
        return self.scope.lower() == "episode"


class Span(Value, frozen=True, omit_defaults=True, tag=1):
    id: str
    parent_id: str
    start: int
    end: int
    resource: Resource
    role: str = ""  # inference, agent, tool, evaluator or grade
    usage: Usage | None = None  # if it is call-like (R3)
    about: Description = {}
    grades: tuple[Grade, ...] = ()
    is_grader: bool = False
    link: Place | None = None
    key: str = ""
    failed: bool = False
    instrumentation: str = ""  # a call-like span's scope and dialect, or a tool span's scope
    tool: str = ""
    error: str = ""
    grader: tuple[str, str] = ("", "")  # the grader's id and revision
    notices: dict[str, int] = {}  # what was lost or altered before it reached us, and how much
    unread: str = ""  # the names of attributes that look like usage or scores, and are not read
    cost: Cost | None = None
    logged: bool = False  # it is a log record that tells of a call, and `id` is that record's name
    tool_call_id: str = ""
    agent: str = ""  # the agent's name
    traced_service: str = ""  # for an imported call, the service in which to seek its twin
    cut_off: bool = False  # its error is an outage or a cancellation


class Pointer(Value, frozen=True):
    """A grade, and where it points (R5)."""

    grade: Grade
    span_id: str  # a span of the unit that holds the pointer, or empty if the grade has no span
    links: int = 0  # how many links the grade has followed
    # The grader's own calls were traced, so the cost that it states is not paid again.
    calls_traced: bool = False
    last_place: Place = ("", "")  # for a grade in a box, the span at which it last pointed


class Forwarded(Value, frozen=True, tag=2):
    """A grade that another unit has sent here. Without a pointer, it takes that grade back."""

    name: str
    pointer: Pointer | None
    judged: bool = False  # the sender has already given the grade's evidence on its response id (R4)


class Mention(Value, frozen=True, order=True):
    """What one place shows of a response id (R4)."""

    start: int
    end: int
    place: str
    by_call: bool
    run: str  # the signature of the call's run
    input_tokens: int  # -1 if unknown
    output_tokens: int


class Witnesses(Value, frozen=True, tag=3):
    """The few mentions of a much-named id that decide what it is, so that its traces need not be read."""

    mentions: tuple[Mention, ...]


class SetAside(Value, frozen=True, tag=4):
    """Replaces all of a unit's records, once the unit is past a limit."""

    what: str
    why: str


Record: TypeAlias = Span | Grade | Forwarded | Witnesses | SetAside
