"""What the rules give out: drafts of the rows of the table `decisions`, field for field.

A draft holds all that the last stage needs to work out its verdicts and dollars under any prices,
thresholds and sources. So those can change without a trace being read.
"""

from collections.abc import Sequence
from decimal import Decimal

from truecount_queries.rules.records import Description, Finding, Value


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
    cache_read_tokens: int
    cache_write_tokens: int
    price_name: str  # what to find its rates by. It is empty if its tokens cannot be priced
    cost: Decimal | None  # if it does not follow from its tokens
    cost_origin: str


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
    outermost: bool = False  # so it pays what it states above its calls' cost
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
