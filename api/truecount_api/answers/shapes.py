"""The shapes of the service's answers. The OpenAPI document and the client's types are made from these."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypeAliasType, TypedDict

Verdict = Literal["correct", "incorrect"]


class Receipt(TypedDict):
    """Which SQL made an answer, from which parameters, under which rules and configuration."""

    name: str
    version: int
    sql: str
    sha256: str
    parameters: dict[str, Any]
    rules_version: int
    config_sha256: str
    prices_version: str
    settled_through: str | None


class CodedWarning(TypedDict):
    code: str
    message: str
    count: int | None


class Selection(TypedDict):
    """The parameters of `/decisions` that list what is behind a figure, and how many that is, if known.

    With `of`, they are the parameters of that route instead.
    """

    filters: dict[str, str | list[str]]
    decisions: int | None
    of: NotRequired[Literal["runs"]]


class Figures(TypedDict):
    source: str
    decisions: int
    correct: int
    correct_rate: float | None
    correct_rate_ci: tuple[float, float] | None
    interval_method: Literal["wilson", "wilson_clustered_by_case"] | None
    spend_usd: float
    unpriced: int
    cost_per_correct_usd: float | None
    cost_per_correct_ci: tuple[float, float] | None


class Crashes(TypedDict):
    """Runs that ended in an error and have no verdict. They are in no other figure."""

    crashed: int
    crashed_usd: float


class Headline(Figures, Crashes):
    coverage: float | None


class Breakdown(TypedDict):
    """Each row has the keys in `by`, null where unstated, and a headline's fields but `coverage`."""

    by: list[str]
    rows: list[dict[str, Any]]


class CostPerCorrect(TypedDict):
    spend_usd: float
    correct: int
    cost_per_correct_usd: float | None


class Correction(TypedDict):
    source: str
    naive: CostPerCorrect
    true: CostPerCorrect
    factor: float | None


class Agreement(TypedDict):
    a: str
    b: str
    both: int
    only_a: int
    only_b: int
    neither: int


class DecisionRow(TypedDict):
    """An episode has no response id, and the trace and span of its earliest call."""

    id: str
    time: str
    service: str | None
    deployment: str | None
    model: str | None
    decision_type: str | None
    difficulty: str | None
    layer: str
    run: str | None
    case: str | None
    trial: str | None
    agent_revision: str | None
    environment_revision: str | None
    simulator_revision: str | None
    labels: dict[str, str]
    verdicts: dict[str, Verdict]
    step_for: list[str]
    cost_usd: float | None
    cost_origin: str
    call_count: int
    input_tokens: int
    output_tokens: int
    response_id: str | None
    trace_id: str | None
    span_id: str | None
    lead_model: str | None
    conversation: str | None


class Decisions(TypedDict):
    """`next` is the cursor of the older page, and `previous` that of the newer one."""

    rows: list[DecisionRow]
    next: str | None
    previous: str | None


class Total(TypedDict):
    """Of all a list's pages. `correct` is by its `source`, and the spend lacks the `unpriced` decisions."""

    decisions: int
    source: str | None
    correct: int | None
    spend_usd: float
    unpriced: int


class UsagePart(TypedDict):
    """Parts do not overlap. The rate is for `per` of them, and is null where none made the call's cost."""

    part: str
    count: int
    rate_usd: float | None
    per: int
    cost_usd: float | None


class RelatedSpan(TypedDict):
    """Another span, and why it was or was not taken for the same call."""

    reason: str
    joined: bool
    why: str
    trace_id: str | None
    span_id: str | None


class CostDetail(TypedDict):
    """A cost that is no call's."""

    kind: str
    name: str | None
    cost_usd: float | None
    trace_id: str | None
    span_id: str | None


class CallDetail(TypedDict):
    id: str
    time: str
    service: str | None
    model: str | None
    response_id: str | None
    trace_id: str | None
    span_id: str | None
    failed: bool
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    cost_origin: str
    priced_as: str | None
    tier: str | None
    usage: list[UsagePart]
    related: list[RelatedSpan]
    note: str | None


class GradeDetail(TypedDict):
    id: str
    time: str
    source: str
    source_basis: Literal["stated", "mapped", "inferred"] | None
    evaluation: str
    grader: str | None
    grader_revision: str | None
    outcome: Literal["correct", "incorrect", "unscored", "error", "void"]
    standing: bool
    why: str
    label: str | None
    value: str | None
    threshold: float | None
    lower_is_better: bool
    error: str | None
    reason: str | None
    explanation: str | None
    stated_cost_usd: float | None
    grader_cost_usd: float | None
    carrier: Literal["span", "event", "log"]
    trace_id: str | None
    span_id: str | None


class DecisionDetail(DecisionRow):
    calls: list[CallDetail]
    grades: list[GradeDetail]
    costs: list[CostDetail]


class SpanDetail(TypedDict):
    span_id: str
    parent_span_id: str | None
    name: str
    time: str
    seconds: float
    failed: bool


class Trace(TypedDict):
    rows: list[SpanDetail]


class Finding(TypedDict):
    """`cure` ends with the lines to paste, where the cure is configuration."""

    severity: Literal["high", "medium", "low"]
    count: int
    meaning: str
    examples: list[str]
    cure: str


Quality = TypeAliasType("Quality", dict[str, Finding])  # so that it has a name in the OpenAPI document


class QueryText(TypedDict):
    name: str
    version: int
    description: str
    sha256: str
    parameters: dict[str, str]
    sql: str


class Queries(TypedDict):
    rows: list[QueryText]


class Rebuild(TypedDict):
    running: bool
    rows_done: int | None
    rows_total: int | None


class Forgotten(TypedDict):
    """`traces` go whole. The other spans lie in traces that stay, and the other log records are no grades."""

    dry_run: bool
    decisions: int
    calls: int
    spend_usd: float
    grades: int
    traces: int
    other_spans: int
    other_logs: int
    examples: list[str]
    backups: list[str]


class Erasing(TypedDict):
    running: bool
    failing: bool
    traces_done: int | None
    traces_total: int | None


class Backup(TypedDict):
    name: str
    raw_rows: int


class Rows(TypedDict):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


class Difference(TypedDict):
    """A side is null where it lacks the row. A rollup has no id."""

    what: str
    id: str | None
    response_id: str | None
    time: str | None
    settled: str | None
    recounted: str | None


class Verified(TypedDict):
    """`sound` is null while it runs."""

    running: bool
    rows_done: int
    rows_total: int
    sound: bool | None
    decisions: int
    differing: int
    differing_rollups: int
    differences: list[Difference]


class PriceMove(TypedDict):
    """Of a model's calls, those whose cost changes. The dollars lack the unpriced ones."""

    model: str
    calls: int
    before_usd: float
    after_usd: float
    unpriced_before: int
    unpriced_after: int


class PriceUpdate(TypedDict):
    before: str  # the lists' names, as a receipt's `prices_version` gives them
    after: str
    dry_run: bool
    rows: list[PriceMove]
