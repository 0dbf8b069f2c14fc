"""What the rules give out: drafts of the rows of the table `decisions`, field for field.

A draft holds all that the last stage needs to work out its verdicts and dollars under any prices,
thresholds and sources. So those can change without a trace being read.
"""

from collections.abc import Sequence
from decimal import Decimal

from truecount_queries.rules.records import Description, Finding, Value


class Related(Value, frozen=True):
    """Another span, and why it was or was not taken for the same call. See docs/reference/views.md."""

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
    price_name: str  # by which its rates are found. If its tokens are not priced, it has only the provider
    cost: Decimal | None  # None if the cost is unknown, or is left for the last stage to price
    cost_origin: str
    cached_tokens: int = 0  # of its input, what the provider read from its prompt cache
    agent: str = ""  # the nearest named agent at or above it
    tool: str = ""  # the tool inside which it was made
    related: Sequence[Related] = ()


class CostItem(Value, frozen=True):
    """A cost that is no call's."""

    kind: str
    name: str
    usd: Decimal | None  # None if the stated amount cannot be read
    trace_id: str
    span_id: str
    agent: str = ""
    tool: str = ""


class AgentRun(Value, frozen=True):
    """The run (R4) that all a row's calls are in. Only one of a run's rows has the fields after `looped`."""

    id: int = 0
    start: int = 0  # of its first call
    looped: bool = False
    agent: str = ""
    key: str = ""
    conversation: str = ""  # unless it is the row's
    tool_path: str = ""
    trace_id: str = ""  # unless it is its first call's


NO_RUN = AgentRun()


class GradeItem(Value, frozen=True):
    name: str
    unit: str
    carrier: str
    logged_on: str  # a log record's span; any other grade has its span's id in `name`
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

    Its `place` says whose finding it is: `own`, the row's; `above`, an episode's that holds the row; `below`,
    a step's within the row; `held`, a decision's that holds the calls that the row pays for; `payee`, the
    grader's that the row pays; or `paid`, a grader's that another row has paid the same amount.
    """

    place: str
    finding: Finding
    turn: int = 0  # the rank in time among the row's own grades; equal times have equal turns


class Row(Value, frozen=True):
    time: int
    id: str
    kind: str  # decision, unmatched, spend, grader_spend, notice, skipped or commit
    about: Description
    items: Sequence[CallItem] = ()
    grades: Sequence[GradeItem] = ()  # earliest first
    marks: Sequence[Mark] = ()  # the marks of its own grades come first, in the order of `grades`
    pays: bool = False  # the row pays for its calls; each call is paid for in exactly one row
    # It states a cost and no episode around it does, so it pays the excess over its calls' costs.
    outermost: bool = False
    stated_cost: Decimal | None = None
    stated_origin: str = ""
    hint: str = ""
    crashed: bool = False
    tool_path: str = ""
    tool_error: str = ""
    tools_under: str = ""
    note: str = ""  # what its grades name, if they are unmatched
    times: int = 1  # how many occurrences a notice stands for
    # Mapping an evaluation to `math` could change how its response ids are judged (R4).
    rests_on_sources: bool = False
    costs: Sequence[CostItem] = ()  # other costs (R9), which are paid with its calls
    crashes: int = 0  # how many crashed runs have their last call paid for in this row
    # For an episode that holds others which state their costs, `inner_costs` has each inner episode's cost,
    # and `inner_places` has each call's inner episode, numbered from 1. Calls in none get a last entry with
    # no cost.
    inner_costs: Sequence[Decimal | None] = ()
    inner_places: Sequence[int] = ()
    agent_run: AgentRun = NO_RUN
