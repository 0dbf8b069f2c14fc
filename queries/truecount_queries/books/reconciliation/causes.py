"""The likely cause of each gap, by the strongest evidence: ids, tokens, list prices, then proportions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cached_property

from truecount_queries.books.bills.exports import ZERO, usage_usd
from truecount_queries.books.reconciliation import parts
from truecount_queries.books.reconciliation.cells import Cell
from truecount_queries.books.reconciliation.counted import Copies
from truecount_queries.books.reconciliation.proportions import Proportions, Ratio
from truecount_queries.books.reconciliation.sellers import seller
from truecount_queries.books.reconciliation.verdicts import GapCause, Verdict

_NEARLY = Decimal("0.02")  # an explanation may miss a gap by this share of it
_SAME_TOKENS = Decimal("0.0005")
_UNPRICED_AT_MOST = 10  # times the average call: what an unpriced call may be thought to cost
_MOST_COPIES = Decimal("0.7")  # of the count. With more, each call would have been counted four times
_DAYS_TO_COMPARE = 3  # of two days that differ, either may have the other rate
_CHEAPER_TIERS = frozenset({"batch", "flex"})
_REGIONAL = Ratio(1.1, 0)  # a list price may include this premium, and no trace states it
_IN_WORDS: dict[GapCause, str] = {
    "never_traced": "calls that were never traced",
    "different_rate": "a different rate",
    "unpriced": "the calls of unknown cost",
    "counted_twice": "calls counted twice",
    "not_billed": "calls that this bill lacks",
    "partial_day": "a last day of which the export has only a part",
}


@dataclass(frozen=True)
class Series:
    """One provider's cells for one model, in the order of their days."""

    cells: Sequence[Cell]
    price: parts.Pricing  # as the calls were counted
    list_price: parts.Pricing
    copies: Callable[[Cell], Copies | None]

    def verdicts(self) -> list[Verdict]:
        shifted = {id(cell) for cell in _across_midnight(self.cells)}
        at_midnight = Verdict(
            "midnight", "Calls that began just before midnight UTC were billed on the next day."
        )
        return [at_midnight if id(cell) in shifted else self._verdict(cell) for cell in self.cells]

    @cached_property
    def _proportions(self) -> dict[int, Proportions]:
        """Of the cells whose gap a rate could explain."""
        gaps = (cell for cell in self.cells if cell.counted_usd > 0 and not agrees(cell))
        return {id(cell): Proportions(cell, self.price) for cell in gaps if not cell.unpriced_calls}

    def _verdict(self, cell: Cell) -> Verdict:
        if agrees(cell):
            return Verdict("agrees")
        verdict = (
            _apart_from_calls(cell)
            or _by_absence(cell)
            or _by_unpriced(cell)
            or self._by_ids(cell)
            or self._by_copies(cell)
            or self._by_tokens(cell)
            or self._by_list_prices(cell)
            or self._by_proportions(cell)
        )
        if cell.is_open and cell.gap_usd < 0 and verdict.cause in ("not_billed", "unknown"):
            return Verdict("partial_day", "The export was made before this day had ended.")
        return verdict

    def _by_ids(self, cell: Cell) -> Verdict | None:
        matched, listed = sum(its.calls for its in cell.matched), sum(its.calls for its in cell.listed)
        listed_usd = sum((its.usd for its in cell.listed), ZERO)
        if not matched or matched == listed == cell.calls or not cell.is_about(listed_usd, cell.billed_usd):
            return None
        billed_only = listed_usd - sum(its.matched_usd for its in cell.matched)
        at_other_cost = sum((its.matched_usd - its.usd for its in cell.matched), ZERO)
        counted_only = sum((its.usd for its in cell.counted if not its.billed_provider), ZERO)
        without_id = sum(its.calls for its in cell.counted if not its.has_id)
        reason = f"Of {listed:,} billed and {cell.calls:,} traced calls, {matched:,} match by id."
        reason += f" Traced calls with no id: {without_id:,}." if without_id else ""
        direction = 1 if cell.gap_usd > 0 else -1
        if direction * at_other_cost > direction * (billed_only - counted_only):
            return Verdict("different_rate", f"{reason} Those differ in cost by {_usd(at_other_cost)}.")
        if direction > 0:
            return Verdict("never_traced", reason)
        return self._by_copies(cell) or Verdict("not_billed", reason)

    def _by_copies(self, cell: Cell) -> Verdict | None:
        # Calls that merely look alike are no copies if the bill has them all.
        is_all_billed = _has_same_tokens(cell) or cell.billed_calls == cell.calls
        if cell.gap_usd > 0 or cell.billed_usd <= 0 or is_all_billed or not (copies := self.copies(cell)):
            return None
        at_list, billed_at_list = parts.total(cell.counted, self.list_price), _billed_at_list(cell)
        if at_list is not None and billed_at_list is not None and cell.is_about(at_list, billed_at_list):
            return None
        if not any(_explains(cell, -usd) for usd in copies):
            return None
        reason = "The excess is the cost of calls with the same tokens as another."
        # Among many calls with the same tokens, every second one looks like a copy, whether it is one or not.
        own = self._proportions.get(id(cell))
        stand_out = _explains(cell, -copies.simultaneous_usd) or (
            _explains(cell, -copies.repeated_usd)
            and copies.repeated_usd < _MOST_COPIES * cell.counted_usd
            and not (own and own.are_alike())
        )
        has_usage = cell.billed_usage or cell.billed_calls
        if stand_out or has_usage or not self._may_be_rate(cell):
            return Verdict("counted_twice", reason)
        return _undecided(f"{reason} A discount would give the same bill.", "different_rate", "counted_twice")

    def _by_tokens(self, cell: Cell) -> Verdict | None:
        billed, requests = cell.billed_usage, cell.billed_calls
        if _has_same_tokens(cell) or (requests == cell.calls and not (billed and any(cell.usage))):
            what = "tokens" if _has_same_tokens(cell) else "number of calls"
            return _at_other_rate(cell, f"The bill has the same {what} as the traces.")
        if billed and any(cell.usage):
            reason = (
                f"The bill has {billed.input_tokens:,} input and {billed.output_tokens:,} output tokens,"
                f" and the traces have {cell.usage.input_tokens:,} and {cell.usage.output_tokens:,}."
            )
            more = [theirs - ours for theirs, ours in zip(billed, cell.usage, strict=True)]
            if requests == cell.calls:
                return Verdict(
                    "unknown", f"{reason} The calls are as many, so their usage may be misreported."
                )
        elif requests is not None:
            reason, more = (
                f"The bill has {requests:,} calls, and the traces {cell.calls:,}.",
                [requests - cell.calls],
            )
        else:
            return None
        if cell.gap_usd > 0 and min(more) >= 0:
            return Verdict("never_traced", reason)
        if cell.gap_usd < 0 and max(more) <= 0:
            return Verdict("not_billed", reason)
        if cell.gap_usd < 0 and min(more) >= 0:
            return Verdict(
                "different_rate", f"{reason} So it is cheaper by the token, and calls are missing too."
            )
        return Verdict("unknown", reason)

    def _by_list_prices(self, cell: Cell) -> Verdict | None:
        at_list, billed_at_list = parts.total(cell.counted, self.list_price), _billed_at_list(cell)
        if at_list is None:
            return None
        if cell.is_about(at_list, cell.billed_usd if billed_at_list is None else billed_at_list):
            return _at_other_rate(cell, "At list prices, the traced calls and the bill agree.")
        if not billed_at_list or cell.is_about(billed_at_list, cell.billed_usd):
            return None
        # The bill shows a discount, so the gap can be split into the rate's part and the calls'.
        at_billed_rates = at_list * cell.billed_usd / billed_at_list
        of_rate, of_calls = at_billed_rates - cell.counted_usd, cell.billed_usd - at_billed_rates
        reason = (
            f"At list prices the bill is {_usd(billed_at_list)}, and the traced calls are {_usd(at_list)}."
        )
        if abs(of_rate) > cell.rounding_usd:
            reason += f" The rates differ too, by {_usd(of_rate)}."
        if abs(of_rate) > abs(of_calls) or of_calls * cell.gap_usd < 0:
            return Verdict("different_rate", reason)
        return Verdict("never_traced" if of_calls > 0 else "not_billed", reason)

    def _by_proportions(self, cell: Cell) -> Verdict:
        is_at_list, own = self._is_at_list(cell), self._proportions.get(id(cell))
        others = [its for its in self._proportions.values() if its is not own]
        if own and (evidence := own.rate_evidence(others, is_at_list=is_at_list)):
            return _at_other_rate(cell, evidence)
        by_usage = "Both sides are at list prices, so it is the usage that differs."
        if cell.gap_usd < 0:
            if is_at_list and not (cell.is_last_day or (own and own.has_strays)):
                return Verdict("not_billed", by_usage)
            possible: list[GapCause] = ["not_billed"] if is_at_list else ["different_rate", "not_billed"]
            if cell.is_last_day:
                possible.append("partial_day")
            return _undecided("More was counted than billed.", *possible)
        if own and any(its.value + its.error < 1 for its in own.by_part.values()):
            return Verdict("unknown", "The bill is higher for some kinds of token and lower for others.")
        if self._may_be_rate(cell):
            return _undecided("More was billed than counted.", "never_traced", "different_rate")
        no_rate = "No likely price turns the traced tokens into this bill."
        return Verdict("never_traced", by_usage if is_at_list else no_rate)

    def _is_at_list(self, cell: Cell) -> bool:
        """Whether the bill and the count are both at the list prices of the same tiers."""
        at_list, billed_at_list = parts.total(cell.counted, self.list_price), _billed_at_list(cell)
        return (
            at_list is not None
            and billed_at_list is not None
            and cell.is_about(at_list, cell.counted_usd)
            and cell.is_about(billed_at_list, cell.billed_usd)
            and not _has_other_tier(cell)
        )

    def _may_be_rate(self, cell: Cell) -> bool:
        """Whether the dollars alone leave open that the same calls were billed at another rate."""
        if not (own := self._proportions.get(id(cell))) or _has_other_tier(cell):
            return True
        if self._is_at_list(cell):
            return own.is_uniform and own.whole.equals(_REGIONAL) and not own.may_be_whole_calls()
        return own.fits_a_rate() and self._may_last(own)

    def _may_last(self, own: Proportions) -> bool:
        """A rate holds for days on end, so it shows on the day before or after, unless the bill ends here."""
        days = [its for its in self.cells if its.counted_usd > 0 and not its.unpriced_calls]
        at = next(at for at, its in enumerate(days) if its is own.cell)
        beside = days[:at][-1:] + days[at + 1 : at + 2]
        if len(days) < _DAYS_TO_COMPARE or (len(beside) == 1 and agrees(beside[0])):
            return True
        return any(own.is_like(Proportions(its, self.price)) for its in beside)


def agrees(cell: Cell) -> bool:
    """However coarse the rounding, a charge needs a call, and a call of unknown cost needs a line."""
    if (cell.billed_usd > 0 and not cell.calls) or (cell.unpriced_calls and not cell.lines):
        return False
    return abs(cell.gap_usd) <= cell.rounding_usd


def _across_midnight(cells: Sequence[Cell]) -> Iterator[Cell]:
    """Yields the days whose gaps cancel, if each one's excess could be its last minutes' calls."""
    chain: list[Cell] = []
    for cell in cells:
        follows = chain and chain[-1].day + timedelta(1) == cell.day
        for tried in ([*chain, cell], [cell]) if follows else ([cell],):
            excess = -sum((its.gap_usd for its in tried), ZERO)
            slack = sum((its.rounding_usd for its in tried), ZERO)
            chain = tried if slack < excess <= sum(its.late_usd for its in cell.counted) + slack else []
            if len(tried) > 1 and abs(excess) <= slack:
                yield from (its for its in tried if not agrees(its))
                break
            if chain:
                break


def _apart_from_calls(cell: Cell) -> Verdict | None:
    """The causes that lie in what the bill covers."""
    other = cell.billed_usd - usage_usd(cell.call_lines)
    if other and cell.is_about(cell.gap_usd, other):
        return Verdict("not_calls", "These charges are for no tokens, such as storage or a sandbox's hours.")
    outside = sum((its.outside_usd for its in cell.counted), ZERO)
    if cell.lists_calls and outside and cell.is_about(cell.gap_usd, -outside):
        return Verdict("partial_day", "The excess is calls from before the export's first or after its last.")
    used = {*(line.tier for line in cell.token_lines), *(its.naming.tier for its in cell.counted)}
    uncharged = used.difference(line.tier for line in cell.lines)
    if cell.provider == "anthropic" and cell.gap_usd < 0 and "priority" in uncharged:
        return Verdict(
            "not_billed", "Some calls used Priority Tier, which Anthropic's cost report leaves out."
        )
    if cell.gap_usd > 0 and _explains(cell, sum((its.usd for its in cell.elsewhere), ZERO)):
        names = {seller(its.naming, its.id_prefix).name or "no known provider" for its in cell.elsewhere}
        return Verdict(
            "other_provider",
            f"This model's calls for about as much are traced under {', '.join(sorted(names))}, which has"
            " no bill here. If they are this provider's, have them state it in gen_ai.provider.name.",
        )
    return None


def _by_absence(cell: Cell) -> Verdict | None:
    if cell.billed_usd < 0:
        return Verdict("unknown", "The charge is negative, as a refund would make it.")
    if not cell.calls:
        return Verdict("never_traced", "No such call was traced on this day.")
    if not cell.lines:
        return Verdict("not_billed", "The bill has no such charge. Another account may have paid for these.")
    return None


def _by_unpriced(cell: Cell) -> Verdict | None:
    unpriced, priced = cell.unpriced_calls, cell.calls - cell.unpriced_calls
    if not unpriced or cell.gap_usd < 0:
        return None
    has_tokens = all(its.tokens for its in cell.counted if its.is_unpriced)
    reason = f"Calls of unknown cost, with no {'price' if has_tokens else 'token count'}: {unpriced:,}."
    if _has_same_tokens(cell) or cell.billed_calls == cell.calls:
        return Verdict("unpriced", reason, is_all_traced=has_tokens)
    if priced and cell.gap_usd > _UNPRICED_AT_MOST * unpriced * cell.counted_usd / priced:
        return (
            None
            if cell.billed_calls or cell.billed_usage
            else _undecided(f"{reason} The gap is far more.", "never_traced", "unpriced")
        )
    if has_tokens and (cell.billed_usage or cell.billed_calls):
        return Verdict("unpriced", f"{reason} The bill's usage differs from the traces' too.")
    assumed = " Price rows assume that every call was traced." if has_tokens else ""
    return Verdict("unpriced", reason + assumed, is_all_traced=has_tokens)


def _at_other_rate(cell: Cell, evidence: str) -> Verdict:
    if all(its.is_stated for its in cell.counted):
        return Verdict(
            "different_rate", f"{evidence} The calls state their own cost, which no price file changes."
        )
    return Verdict("different_rate", evidence, is_all_traced=True)


def _undecided(evidence: str, *possible: GapCause) -> Verdict:
    could_be = ", or ".join(_IN_WORDS[cause] for cause in possible)
    reason = f"{evidence} The gap is unexplained: it could be {could_be}. An export of tokens would tell."
    return Verdict("unknown", reason, possible=possible)


def _has_other_tier(cell: Cell) -> bool:
    """Whether the bill has a tier that no trace states, and whose price could make a gap of this sign."""
    tiers = {line.tier for line in cell.call_lines} - {"", *(its.naming.tier for its in cell.counted)}
    return bool(tiers & _CHEAPER_TIERS if cell.gap_usd < 0 else tiers - _CHEAPER_TIERS)


def _has_same_tokens(cell: Cell) -> bool:
    """A difference that is slight beside the gap is none."""
    if not (cell.billed_usage and any(cell.usage)):
        return False
    slight = min(
        _SAME_TOKENS, _NEARLY * abs(cell.gap_usd) / max(cell.billed_usd, cell.counted_usd, Decimal("1e-12"))
    )
    pairs = zip(cell.billed_usage, cell.usage, strict=True)
    return all(abs(theirs - ours) <= slight * theirs for theirs, ours in pairs)


def _billed_at_list(cell: Cell) -> Decimal | None:
    prices = [line.list_usd for line in cell.call_lines]
    return None if None in prices or not prices else sum(filter(None, prices), ZERO)


def _explains(cell: Cell, usd: Decimal) -> bool:
    return bool(usd) and abs(cell.gap_usd - usd) <= cell.rounding_usd + _NEARLY * abs(cell.gap_usd)


def _usd(amount: Decimal) -> str:
    return f"${abs(amount):,.2f}" if abs(amount) >= 1 else f"${abs(amount):.6f}"
