"""A statement's bridge and breakdowns, as rows of numbers and then as rows of text."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import fsum
from typing import Literal, NamedTuple

from truecount import answers, books
from truecount.statements.causes import CAUSES
from truecount.statements.prose import moved
from truecount.words import UNKNOWN, decimal_places, per_correct, percent

# A `stated` row is named by a user's text. One that is `apart` belongs to none of those, and a `sum` adds up.
Role = Literal["stated", "cause", "apart", "sum"]

ROUNDED = "Each amount is rounded by itself, so a column may miss its total in the last place."
_INCOMPLETE = "A + after an amount means that some of its cost is unknown."


class Step(NamedTuple):
    """A row of the bridge. A cause's figures are what it has added."""

    title: str
    meaning: str
    role: Role
    decisions: int
    correct: int
    spend_usd: float
    unpriced: int
    per_correct_usd: float | None


class Line(NamedTuple):
    """A row of a breakdown."""

    title: str
    role: Role
    decisions: int
    correct: int
    spend_usd: float
    unpriced: int
    per_correct_usd: float | None
    all_spend_usd: float
    unpriced_calls: int


class Row(NamedTuple):
    title: str
    role: Role
    figures: list[str]
    meaning: str = ""


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[Row]
    notes: list[str]


@dataclass(frozen=True)
class _Dollars:
    """Writes a column's amounts with the same decimal places."""

    places: int

    def plain(self, usd: float, unpriced: int = 0) -> str:
        if unpriced and not usd:
            return UNKNOWN
        if usd and not self._rounded(usd):
            return f"<{self.plain(10**-self.places, unpriced)}"
        return f"${self._rounded(usd):,f}{'+' * bool(unpriced)}"

    def signed(self, usd: float) -> str:
        return ("+" if usd > 0 else "-" if usd else "") + self.plain(abs(usd))

    def add_up(self, parts: Sequence[float], total: float) -> bool:
        return sum(map(self._rounded, parts)) == self._rounded(total)

    def _rounded(self, usd: float) -> Decimal:
        return Decimal(f"{usd:.{self.places}f}")


def steps(statement: books.Statement) -> list[Step]:
    """What was reported, each cause that has moved it, and what is true today."""

    def end(title: str, its: answers.Headline) -> Step:
        counts = its["decisions"], its["correct"], its["spend_usd"], its["unpriced"]
        return Step(title, "", "sum", *counts, its["cost_per_correct_usd"])

    def cause(its: books.CauseRow) -> Step:
        words, counts = CAUSES[its["cause"]], (its["decisions"], its["correct"], its["spend_usd"])
        return Step(words.title, words.meaning, "cause", *counts, its["unpriced"], its["change_usd"])

    return [
        end("Reported", statement["then"]),
        *map(cause, moved(statement)),
        end("Today", statement["now"]),
    ]


def bridge(statement: books.Statement) -> Table:
    *parts, now = found = steps(statement)
    figures = [its.per_correct_usd for its in found]
    known = [usd for usd in figures if usd is not None]
    spend = _Dollars(decimal_places(max(abs(its.spend_usd) for its in found)))
    each = _Dollars(max(decimal_places(usd or 0) for usd in (figures[0], figures[-1])))
    has_unpriced = any(its.unpriced for its in found)

    def row(its: Step) -> Row:
        is_end, usd = its.role == "sum", its.per_correct_usd
        counts = [its.decisions, its.correct, *[its.unpriced] * has_unpriced]
        cells = [f"{number:,}" if is_end or not number else f"{number:+,}" for number in counts]
        cells.append(spend.plain(its.spend_usd, its.unpriced) if is_end else spend.signed(its.spend_usd))
        if usd is None:
            cells.append(per_correct(None, its.correct) if is_end else UNKNOWN)
        else:
            cells.append(each.plain(usd) if is_end else each.signed(usd))
        return Row(its.title, its.role, cells, its.meaning)

    adds_up = spend.add_up([its.spend_usd for its in parts], now.spend_usd) and (
        known != figures or each.add_up(known[:-1], known[-1])
    )
    return Table(
        "What has changed since closing",
        ["", "Decisions", "Correct", *["Unpriced"] * has_unpriced, "Spend", "Per correct"],
        [row(its) for its in found],
        [_INCOMPLETE] * has_unpriced + [ROUNDED] * (not adds_up),
    )


def key_name(by: str) -> str:
    return by.removeprefix("label.") if by.startswith("label.") else by.replace("_", " ")


def title(by: str) -> str:
    return f"{'Chargeback by' if by.startswith('label.') else 'By'} {key_name(by)}"


def lines(statement: books.Statement, breakdown: books.StatementBreakdown) -> list[Line]:
    """The stated values, then what has none, and last the total, which all the others add up to."""
    name = key_name(breakdown["by"])
    apart = {
        "unclaimed": f"Unclaimed: no {name}" if breakdown["by"].startswith("label.") else f"No {name} stated",
        "erased": "Erased since closing",
    }
    found = [
        Line(
            apart.get(its["kind"]) or its["value"] or "",
            "stated" if its["kind"] == "stated" else "apart",
            its["decisions"],
            its["correct"],
            its["spend_usd"],
            its["unpriced"],
            its["cost_per_correct_usd"],
            its["all_spend_usd"],
            its["unpriced_calls"],
        )
        for its in sorted(breakdown["rows"], key=lambda its: its["kind"] != "stated")
    ]
    then = statement["then"]
    counts = then["decisions"], then["correct"], then["spend_usd"], then["unpriced"]
    all_spend = statement["all_spend_usd"], sum(its.unpriced_calls for its in found)
    return [*found, Line("Total", "sum", *counts, then["cost_per_correct_usd"], *all_spend)]


def breakdown(statement: books.Statement, of: books.StatementBreakdown, most: int | None = None) -> Table:
    """Beyond the `most` dearest values, the rest share a row."""
    *parts, total = lines(statement, of)
    stated = sum(its.role == "stated" for its in parts)
    rest = None
    if most is not None and stated > most + 1:
        parts[most:stated] = [rest := _together(parts[most:stated])]
    spend = _Dollars(decimal_places(total.all_spend_usd))

    def row(its: Line) -> Row:
        return Row(
            its.title,
            its.role,
            [
                f"{its.decisions:,}",
                f"{its.correct:,}",
                spend.plain(its.spend_usd, its.unpriced),
                per_correct(its.per_correct_usd, its.correct) if its.decisions and its is not rest else "",
                spend.plain(its.all_spend_usd, its.unpriced_calls),
                percent(its.all_spend_usd / total.all_spend_usd) if total.all_spend_usd else "",
            ],
        )

    adds_up = spend.add_up([its.spend_usd for its in parts], total.spend_usd) and spend.add_up(
        [its.all_spend_usd for its in parts], total.all_spend_usd
    )
    notes = {
        "The Excel export has every row.": rest,
        _INCOMPLETE: total.unpriced or total.unpriced_calls,
        ROUNDED: not adds_up,
    }
    return Table(
        title(of["by"]),
        [key_name(of["by"]), "Decisions", "Correct", "Graded spend", "Per correct", "All spend", "Share"],
        [row(its) for its in (*parts, total)],
        [note for note, applies in notes.items() if applies],
    )


def _together(rest: list[Line]) -> Line:
    return Line(
        f"The other {len(rest):,}",
        "apart",
        sum(its.decisions for its in rest),
        sum(its.correct for its in rest),
        fsum(its.spend_usd for its in rest),
        sum(its.unpriced for its in rest),
        None,
        fsum(its.all_spend_usd for its in rest),
        sum(its.unpriced_calls for its in rest),
    )
