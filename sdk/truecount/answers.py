# Generated from the OpenAPI document by `make generate`. Do not edit.
"""The shapes of the service's answers."""

from typing import Any, Literal, NotRequired, TypedDict

VERDICT_SOURCES = ("math", "reality", "provable", "ai_judge", "human", "unknown")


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


class Headline(TypedDict):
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
    crashed: int
    crashed_usd: float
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


class SpendPart(TypedDict):
    calls: int
    failed_calls: int
    input_tokens: int
    output_tokens: int
    unpriced_calls: int
    spend_usd: float
    graded_usd: float
    grader_usd: float
    ungraded_usd: float
    model_usd: NotRequired[float]
    tool_usd: NotRequired[float]
    human_usd: NotRequired[float]
    other_usd: NotRequired[float]
    crashed_usd: NotRequired[float]
    looped_usd: NotRequired[float]
    cached_input_tokens: NotRequired[int]
    cached_input_share: NotRequired[float | None]
    cache_hits: NotRequired[int]
    cache_hit_rate: NotRequired[float | None]


class UnpricedParts(TypedDict):
    """How many calls of unknown cost each part of the spend lacks."""

    graded: int
    ungraded: int
    grader: int
    crashed: int
    looped: int


class Spend(TypedDict):
    """Without `by`, it has only its required fields.

    Each row has the keys in `by`, null where nothing claims it, and the fields of a `SpendPart`.
    `rest` sums the rows that `limit` leaves out.
    """

    calls: int
    failed_calls: int
    input_tokens: int
    output_tokens: int
    unpriced_calls: int
    spend_usd: float
    graded_usd: float
    grader_usd: float
    ungraded_usd: float
    model_usd: NotRequired[float]
    tool_usd: NotRequired[float]
    human_usd: NotRequired[float]
    other_usd: NotRequired[float]
    crashed_usd: NotRequired[float]
    looped_usd: NotRequired[float]
    cached_input_tokens: NotRequired[int]
    cached_input_share: NotRequired[float | None]
    cache_hits: NotRequired[int]
    cache_hit_rate: NotRequired[float | None]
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


class RunDetail(TypedDict):
    """`decisions` has the ids of those that hold its calls."""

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
    charges: list[Charge]
    decisions: list[str]


class Finding(TypedDict):
    """`cure` ends with the lines to paste, where the cure is configuration."""

    severity: Literal["high", "medium", "low"]
    count: int
    meaning: str
    examples: list[str]
    cure: str


Quality = dict[str, Finding]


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
    verdicts: dict[str, Literal["correct", "incorrect"]]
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


class CostDetail(TypedDict):
    """A cost that is no call's."""

    kind: str
    name: str | None
    cost_usd: float | None
    trace_id: str | None
    span_id: str | None


class DecisionDetail(TypedDict):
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
    verdicts: dict[str, Literal["correct", "incorrect"]]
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
    calls: list[CallDetail]
    grades: list[GradeDetail]
    costs: list[CostDetail]


class Turn(TypedDict):
    """`tool` is the one that a `tool_call` calls."""

    role: Literal["system", "user", "assistant", "tool_call", "tool_result"]
    content: str
    tool: str | None


class RecordedText(TypedDict):
    """An attribute, or a log record's body. `on` names its span, and its event if it has one."""

    on: str
    name: str
    text: str


class Conversation(TypedDict):
    """`recorded` is all the content that the messages were read from, with what no reader knows."""

    decision_id: str
    messages: list[Turn]
    recorded: list[RecordedText]


class SpanDetail(TypedDict):
    span_id: str
    parent_span_id: str | None
    name: str
    time: str
    seconds: float
    failed: bool


class Trace(TypedDict):
    rows: list[SpanDetail]


class QueryText(TypedDict):
    name: str
    version: int
    description: str
    sha256: str
    parameters: dict[str, str]
    sql: str


class Queries(TypedDict):
    rows: list[QueryText]


class KnownValues(TypedDict):
    """At most 200, the commonest or the nearest first."""

    values: list[str]


class Views(TypedDict):
    """For each view, its columns and their types, in order."""

    views: dict[str, dict[str, str]]


class AttributeProposal(TypedDict):
    """`mapped` is an active line of the file, and `suggested` a comment. `read` needs no line at all.

    `examples` is empty if they are content and the caller is not the administrator.
    """

    attribute: str
    use: str
    status: Literal["mapped", "suggested", "read"]
    traces: int
    values: int
    examples: list[str]
    note: str | None


class UndecidedEvaluation(TypedDict):
    """How many of its grades need a source or a threshold, and its words that need a meaning."""

    evaluation: str
    without_source: int
    scores: int
    lowest: float | None
    highest: float | None
    words: list[str]


class GraderProposal(TypedDict):
    """`file` is where the config file expects its `sql`."""

    evaluation: str
    source: str
    summary: str
    why: str
    file: str
    sql: str


class Proposals(TypedDict):
    """`text` is the config file. `scope` is what an import of outcomes by key needs, if anything."""

    sampled_traces: int
    attributes: list[AttributeProposal]
    evaluations: list[UndecidedEvaluation]
    graders: list[GraderProposal]
    scope: Literal["episode"] | None
    text: str


class ConfigStatus(TypedDict):
    """`file_sha256` is of the file that was last taken up. The rows are those of a recount under way."""

    state: Literal["none", "in_force", "pending", "faulty"]
    file: str
    file_sha256: str | None
    fault: str | None
    rows_done: int | None
    rows_total: int | None


class Rows(TypedDict):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


class ImportedWord(TypedDict):
    """A label in the file. Its `meaning` is null if it decides nothing."""

    word: str
    rows: int
    meaning: Literal["correct", "incorrect"] | None


class ImportedColumn(TypedDict):
    field: str
    column: str


class Imported(TypedDict):
    """`accepted` counts the file's rows but the `skipped`; with `dry_run`, none was stored."""

    accepted: int
    matched: int
    unmatched: int
    unmatched_examples: list[str]
    dry_run: bool
    skipped: int
    unscored: int
    outranked: int
    words: list[ImportedWord]
    evaluations: list[str]
    read_from: list[ImportedColumn]
    sheet: str | None


class ImportedEvaluation(TypedDict):
    evaluation: str
    source: str
    scores: int
    matched: int


class ImportedExports(TypedDict):
    """Each of `scores` is `matched`, `unmatched`, or `unplaced` if its span was not found.

    The `withdrawn` were taken back, and are not among them.
    """

    observations: int
    already_traced: int
    scores: int
    matched: int
    unmatched: int
    unplaced: int
    skipped: int
    withdrawn: int
    unmatched_examples: list[str]
    unplaced_examples: list[str]
    evaluations: list[ImportedEvaluation]
    dry_run: bool


class Grader(TypedDict):
    name: str
    revision: str
    evaluation: str
    source: str
    every_seconds: int
    state: Literal["ok", "reading_history", "failing"]
    ran_at: str | None
    graded_until: str | None
    ungraded_through: str | None
    error: str | None


class ReadyGrader(TypedDict):
    name: str
    summary: str
    evaluation: str
    source: str
    sql: str


class Graders(TypedDict):
    rows: list[Grader]
    ready: list[ReadyGrader]


class GradeExample(TypedDict):
    result: Literal["correct", "incorrect", "unscored", "no_grade", "unmatched", "expired"]
    subject: str
    label: str | None
    value: float | None
    reason: str | None


class GraderTest(TypedDict):
    """Each count is of the subjects, such as keys or runs, that the query's rows name."""

    name: str
    until: str
    correct: int
    incorrect: int
    unscored: int
    no_grade: int
    unmatched: int
    expired: int
    examples: list[GradeExample]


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


class Rebuild(TypedDict):
    running: bool
    rows_done: int | None
    rows_total: int | None


class PriceMove(TypedDict):
    """Of a model's calls, those whose cost changes. The dollars lack the unpriced ones."""

    model: str
    calls: int
    before_usd: float
    after_usd: float
    unpriced_before: int
    unpriced_after: int


class PriceUpdate(TypedDict):
    before: str
    after: str
    dry_run: bool
    rows: list[PriceMove]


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
