"""The shapes of the answers about bills."""

from typing import Literal

from typing_extensions import TypedDict

from truecount_queries.books.bills.lines import Category, Kind
from truecount_queries.books.reconciliation.verdicts import GapCause

CallMatch = Literal["billed_only", "counted_only", "other_cost"]


class BillExport(TypedDict):
    """What one file says of one provider. `billed_usd` is its usage, and null if it has only tokens.

    `other_usd` is its tax, credits and the like. `standing_days` are those that no newer export has replaced.
    """

    id: str
    imported_at: str
    account: str | None
    provider: str
    kind: Kind
    format: str
    first_day: str
    last_day: str
    days: int
    standing_days: int
    billed_usd: float | None
    other_usd: float


class Bills(TypedDict):
    rows: list[BillExport]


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
    cause: GapCause
    possible_causes: list[GapCause]
    reason: str
    calls: int
    unpriced_calls: int
    matched_calls: int | None
    billed_only_calls: int | None
    counted_only_calls: int | None
    other_cost_calls: int | None


class GapByCause(TypedDict):
    cause: GapCause
    rows: int
    gap_usd: float


class OtherCharge(TypedDict):
    provider: str
    category: Category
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

    match: CallMatch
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
