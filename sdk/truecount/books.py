# Generated from the OpenAPI document by `make generate`. Do not edit.
"""The shapes of the answers about statements, changes between periods, and bills."""

from typing import Any, Literal, TypedDict

from truecount.answers import (
    CodedWarning,
    Headline,
    Receipt,
)


class Effects(TypedDict):
    """Dollars of a change in cost per correct. They add up to it."""

    mix: float
    calls: float
    tokens: float
    price: float
    other_costs: float
    correctness: float


class PriceParts(TypedDict):
    """They add up to the effect of price."""

    model: float
    caching: float
    rates: float


class PeriodNames(TypedDict):
    baseline: str
    candidate: str


class SliceFigures(TypedDict):
    """A slice in one period. `share` is of the decisions of known cost."""

    decisions: int
    correct: int
    unpriced: int
    share: float
    spend_usd: float
    cost_per_correct_usd: float | None


class SliceChange(TypedDict):
    """What a slice adds to the whole change, which is not the change in its own cost per correct."""

    change_usd: float
    presence: Literal["both", "new", "gone"]
    effects: Effects
    price_parts: PriceParts
    baseline: SliceFigures
    candidate: SliceFigures


class Explanation(TypedDict):
    """Each row has the keys in `by` and the fields of `rest`, which sums the rows beyond `limit`.

    If a period has no cost per correct, the figures of the change are null and `reason` says why.
    """

    sentence: str
    reason: str | None
    change_usd: float | None
    change_ci: tuple[float, float] | None
    within_noise: bool | None
    method: Literal["shapley"]
    effects: Effects | None
    price_parts: PriceParts | None
    periods: PeriodNames
    baseline: Headline
    candidate: Headline
    by: list[str]
    by_basis: Literal["asked", "explains_most", "none_stands_out"]
    rows: list[dict[str, Any]]
    rest: SliceChange | None


class CauseRow(TypedDict):
    """What one cause has added to each figure. `change_usd` is its part of the change in cost per correct."""

    cause: Literal["late_decisions", "late_grades", "regraded", "repriced", "reconfigured", "erased"]
    decisions: int
    correct: int
    spend_usd: float
    unpriced: int
    change_usd: float | None


class Outlook(TypedDict):
    """Why a statement was provisional, and how far its cost per correct decision could still move.

    `low_usd` is the figure if every outcome that is due comes and is right, and `high_usd` if each is wrong.
    They are null where nothing would be correct. Neither allows for work that had not been done yet.
    """

    reason: Literal["period_open", "outcomes_due", "delay_unknown"]
    due_until: str | None
    usual_delay_seconds: int | None
    ungraded_runs: int
    ungraded_usd: float
    may_be_overturned: int
    low_usd: float | None
    high_usd: float | None


class StatementLine(TypedDict):
    """`spend_usd` is the graded decisions'. `all_spend_usd` adds ungraded work and graders, to charge back.

    `value` is null for what states none (`unclaimed`), and for what has been erased (`erased`).
    """

    value: str | None
    kind: Literal["stated", "unclaimed", "erased"]
    decisions: int
    correct: int
    spend_usd: float
    unpriced: int
    cost_per_correct_usd: float | None
    all_spend_usd: float
    unpriced_calls: int


class StatementBreakdown(TypedDict):
    """The reported figures by one key, the dearest first. The rows add up to the statement's totals."""

    by: str
    rows: list[StatementLine]


class BillShare(TypedDict):
    """How much of what the imported bills charge for the period the selected calls now account for."""

    billed_usd: float
    counted_usd: float
    share: float | None
    providers: list[str]
    billed_days: int


class Statement(TypedDict):
    """`then` is what was reported, `now` what is true today, and `causes` add up to the difference.

    `receipt` and `warnings_then` are those of `then`. `labels` are the keys that `by` can name.
    """

    name: str
    closed_at: str
    start: str
    end: str
    tz: str
    filters: dict[str, list[str]]
    provisional: bool
    then: Headline
    now: Headline
    change_usd: float | None
    causes: list[CauseRow]
    outlook: Outlook | None
    all_spend_usd: float
    breakdowns: list[StatementBreakdown]
    labels: list[str]
    bill: BillShare | None
    receipt: Receipt
    warnings_then: list[CodedWarning]


class StatementSummary(TypedDict):
    """`start` is inclusive and `end` exclusive. `filters` are the parameters that select its decisions."""

    name: str
    closed_at: str
    start: str
    end: str
    tz: str
    filters: dict[str, list[str]]
    provisional: bool
    then: Headline


class Statements(TypedDict):
    rows: list[StatementSummary]


class ChangedDecision(TypedDict):
    """What a cause has added through one decision. `id` is null if the count no longer has its calls."""

    id: str | None
    time: str
    decisions: int
    correct: int
    spend_usd: float


class ChangedDecisions(TypedDict):
    """Erased decisions are gone, so the rows of `erased` are only those that lost a part."""

    cause: Literal["late_decisions", "late_grades", "regraded", "repriced", "reconfigured", "erased"]
    rows: list[ChangedDecision]
    next: str | None


class BillExport(TypedDict):
    """What one file says of one provider. `billed_usd` is its usage, and null if it has only tokens.

    `other_usd` is its tax, credits and the like. `standing_days` are those that no newer export has replaced.
    """

    id: str
    imported_at: str
    account: str | None
    provider: str
    kind: Literal["costs", "usage", "calls"]
    format: str
    first_day: str
    last_day: str
    days: int
    standing_days: int
    billed_usd: float | None
    other_usd: float


class ImportedBill(TypedDict):
    """`billed_usd` is the file's usage. `replaced_usd` is what earlier exports said of its `replaced_days`.

    `already_imported` says that the store had this file, and is unchanged.
    """

    id: str
    dry_run: bool
    already_imported: bool
    lines: int
    billed_usd: float | None
    replaced_days: int
    replaced_usd: float
    rows: list[BillExport]


class Bills(TypedDict):
    rows: list[BillExport]


class GapByCause(TypedDict):
    cause: Literal[
        "agrees",
        "never_traced",
        "different_rate",
        "unpriced",
        "counted_twice",
        "not_billed",
        "other_provider",
        "not_calls",
        "midnight",
        "partial_day",
        "filtered_out",
        "unknown",
    ]
    rows: int
    gap_usd: float


class ReconciliationRow(TypedDict):
    """`model` is the traces' name, and `billed_model` the bill's. `gap_usd` is billed less counted.

    `reason` gives the evidence for the `cause`. Where that is `unknown`, `possible_causes` has those that the
    evidence cannot tell apart. The last four are null unless the bill lists single calls.
    """

    day: str
    provider: str
    model: str | None
    billed_model: str | None
    billed_usd: float
    counted_usd: float
    gap_usd: float
    rounding_usd: float
    cause: Literal[
        "agrees",
        "never_traced",
        "different_rate",
        "unpriced",
        "counted_twice",
        "not_billed",
        "other_provider",
        "not_calls",
        "midnight",
        "partial_day",
        "filtered_out",
        "unknown",
    ]
    possible_causes: list[
        Literal[
            "agrees",
            "never_traced",
            "different_rate",
            "unpriced",
            "counted_twice",
            "not_billed",
            "other_provider",
            "not_calls",
            "midnight",
            "partial_day",
            "filtered_out",
            "unknown",
        ]
    ]
    reason: str
    calls: int
    unpriced_calls: int
    matched_calls: int | None
    billed_only_calls: int | None
    counted_only_calls: int | None
    other_cost_calls: int | None


class OtherCharge(TypedDict):
    provider: str
    category: Literal["usage", "tax", "credit", "purchase", "adjustment"]
    billed_usd: float


class Reconciliation(TypedDict):
    """Only the providers and days that have a bill are compared. `unbilled_usd` was counted on the others.

    `price_rows` are lines of a price file, with its header. `other_charges` are in no row and no total.
    """

    billed_usd: float
    counted_usd: float
    gap_usd: float
    unbilled_usd: float
    causes: list[GapByCause]
    rows: list[ReconciliationRow]
    price_rows: list[str]
    other_charges: list[OtherCharge]


class UnmatchedCall(TypedDict):
    """A bill's ids are not kept. A call that was only billed can be found in the bill by its `time`."""

    match: Literal["billed_only", "counted_only", "other_cost"]
    time: str
    provider: str
    model: str | None
    response_id: str | None
    trace_id: str | None
    billed_usd: float | None
    counted_usd: float | None


class UnmatchedCalls(TypedDict):
    """The greatest difference first."""

    rows: list[UnmatchedCall]
