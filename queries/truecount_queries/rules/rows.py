"""What the rules give out: drafts of the rows of the table `decisions`, field for field.

A draft holds all that the last stage needs to work out its verdicts and dollars under any prices,
thresholds and sources. So those can change without a trace being read.
"""

from collections.abc import Sequence
from decimal import Decimal

from truecount_queries.rules.records import Description, Finding, Value


class Related(Value, frozen=True):
    """Another span, and why it was or was not taken for the same call. docs/views.md lists the reasons."""

    reason: str
    trace_id: str
    span_id: str


class CallItem(Value, frozen=True):
    id: str
    start: int
    form: str  # call, failed, cache_hit, or none for a decision with no call
    service: str
    model: str
    response_id: str
    shared_id: bool
    trace_id: str
    span_id: str
    input_tokens: int | None
    output_tokens: int | None
    parts: Sequence[int]  # as `truecount.pricing.usage.apart` gives them
    price_name: str  # what to find its rates by. It is empty if its tokens cannot be priced
    cost: Decimal | None  # if it does not follow from its tokens
    cost_origin: str
    related: Sequence[Related] = ()


class CostItem(Value, frozen=True):
    """A cost that is no call's."""

    kind: str
    name: str
    usd: Decimal | None  # it is unknown if what was stated cannot be read
    trace_id: str
    span_id: str


class GradeItem(Value, frozen=True):
    name: str
    unit: str
    carrier: str
    logged_on: str  # the span of a log record. Any other grade is named after its span
    time: int
    value: str
    error: str
    reason: str
    explanation: str
    cause: str  # its reason, or else its decision's tool error, masked
    stated_id: str
    stated_key: str
    stated_scope: str
    stated_cost: Decimal | None
    grader_cost: Decimal | None


class Mark(Value, frozen=True):
    """A finding that bears on a row.

    Its `place` is `own`; `above` or `below`, for an episode or a step of the row's; `held`, for a
    decision that holds the calls that the row pays for; `payee`, for the grader that it pays; or
    `paid`, for a grader that another row has paid the same.
    """

    place: str
    finding: Finding
    turn: int = 0  # of its own grades, those of the same time have the same turn


class Row(Value, frozen=True):
    time: int
    id: str
    kind: str  # decision, unmatched, spend, grader_spend, notice, skipped or commit
    about: Description
    items: Sequence[CallItem] = ()
    grades: Sequence[GradeItem] = ()  # earliest first
    marks: Sequence[Mark] = ()  # those of its own grades come first, in the same order
    pays: bool = False  # for its calls. Each call is paid for in exactly one row
    outermost: bool = False  # of the episodes that state a cost, so it pays what that is above its calls'
    stated_cost: Decimal | None = None
    stated_origin: str = ""
    hint: str = ""
    crashed: bool = False
    tool_path: str = ""
    tool_error: str = ""
    tools_under: str = ""
    note: str = ""  # what its grades name, if they are unmatched
    times: int = 1  # how many it stands for
    rests_on_sources: bool = False  # mapping a source to `math` could change what its ids are (R4)
    costs: Sequence[CostItem] = ()  # they are paid for with its calls
    crashes: int = 0  # the runs that ended in an error whose last calls it pays for
    # Of an episode that holds others which state their costs: each one's cost, and for each call the number
    # of the one that it lies in, from 1. The calls that lie in none come last, with no stated cost.
    inner_costs: Sequence[Decimal | None] = ()
    inner_places: Sequence[int] = ()
