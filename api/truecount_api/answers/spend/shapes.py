"""The shapes of the answers about spend and runs."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict


class SpendSums(TypedDict):
    """The dollars lack the `unpriced_calls`."""

    calls: int
    failed_calls: int
    input_tokens: int
    output_tokens: int
    unpriced_calls: int
    spend_usd: float
    graded_usd: float
    grader_usd: float
    ungraded_usd: float


class SpendDetails(TypedDict, total=False):
    """The dollars are parts of `spend_usd`. A run that both crashed and looped is in both."""

    model_usd: float
    tool_usd: float
    human_usd: float
    other_usd: float
    crashed_usd: float
    looped_usd: float
    cached_input_tokens: int
    cached_input_share: float | None
    cache_hits: int
    cache_hit_rate: float | None


class SpendPart(SpendSums, SpendDetails):
    pass


class UnpricedParts(TypedDict):
    """How many calls of unknown cost each part of the spend lacks."""

    graded: int
    ungraded: int
    grader: int
    crashed: int
    looped: int


class Spend(SpendPart):
    """Without `by`, it has only its required fields.

    Each row has the keys in `by`, null where nothing claims it, and the fields of a `SpendPart`.
    `rest` sums the rows that `limit` leaves out.
    """

    by: NotRequired[list[str]]
    rows: NotRequired[list[dict[str, Any]]]
    rest: NotRequired[SpendPart | None]
    unpriced_in: NotRequired[UnpricedParts]


class RunRow(TypedDict):
    """An agent's run, as a whole. Only `spend_usd` is filtered: it is the known part that passes the filters.

    `cost_usd` is null if any part of it is unknown. `run` is the suite's run that this was played in, if any.
    """

    id: str
    time: str
    service: str | None
    deployment: str | None
    agent: str | None
    model: str | None
    key: str | None
    conversation: str | None
    labels: dict[str, str]
    layer: str
    run: str | None
    case: str | None
    tool_path: str | None
    cost_usd: float | None
    spend_usd: float
    calls: int
    failed_calls: int
    unpriced_calls: int
    cache_hits: int
    input_tokens: int
    cached_input_tokens: int
    output_tokens: int
    crashed: bool
    looped: bool
    graded_by: list[str]
    trace_id: str | None


class Runs(TypedDict):
    """The figures are of all the pages. `spend_usd` includes `outside_runs_usd`, such as graders' spend."""

    order: Literal["dearest", "latest"]
    runs: int
    spend_usd: float
    unpriced_calls: int
    outside_runs_usd: float
    rows: list[RunRow]
    next: str | None


class Charge(TypedDict):
    """A call, which has a time; another cost; or what a decision states beyond its calls."""

    time: str | None
    kind: str
    model: str | None
    agent: str | None
    tool: str | None
    input_tokens: int | None
    cached_input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    cost_origin: str
    trace_id: str | None
    span_id: str | None


class RunDetail(RunRow):
    """`decisions` has the ids of those that hold its calls."""

    charges: list[Charge]
    decisions: list[str]
