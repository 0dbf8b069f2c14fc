"""The shapes of the answers about statements."""

from typing import Literal

from typing_extensions import TypedDict

from truecount_api.answers.shapes import CodedWarning, Headline, Receipt

Cause = Literal["late_decisions", "late_grades", "regraded", "repriced", "reconfigured", "erased"]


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


class CauseRow(TypedDict):
    """What one cause has added to each figure. `change_usd` is its part of the change in cost per correct."""

    cause: Cause
    decisions: int
    correct: int
    spend_usd: float
    unpriced: int
    change_usd: float | None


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


class Statement(StatementSummary):
    """`then` is what was reported, `now` what is true today, and `causes` add up to the difference.

    `receipt` and `warnings_then` are those of `then`. `labels` are the keys that `by` can name.
    """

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


class ChangedDecision(TypedDict):
    """What a cause has added through one decision. `id` is null if the count no longer has its calls."""

    id: str | None
    time: str
    decisions: int
    correct: int
    spend_usd: float


class ChangedDecisions(TypedDict):
    """Erased decisions are gone, so the rows of `erased` are only those that lost a part."""

    cause: Cause
    rows: list[ChangedDecision]
    next: str | None
