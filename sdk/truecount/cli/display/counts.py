"""The counts, for a person to read."""

from collections.abc import Mapping
from typing import Any

from truecount import answers, words
from truecount.cli.display.layout import Heading, Lines, fields, is_wide, paragraph, table
from truecount.client import Answer
from truecount.words import count, counted, known_money, money, per_correct, percent

_CLUSTERED = "wilson_clustered_by_case"


def headline(answer: Answer[answers.Headline]) -> Lines:
    data = answer.data
    source = words.source(data["source"])
    if not data["decisions"]:
        yield Heading(f"No decisions graded by {source}")
        return
    cost = per_correct(data["cost_per_correct_usd"], data["correct"])
    yield Heading(f"Cost per correct decision, by {source}: {cost}")
    rate, coverage = percent(data["correct_rate"]), data["coverage"]
    if interval := data["correct_rate_ci"]:
        clustered = ", clustered by case" if data["interval_method"] == _CLUSTERED else ""
        rate += f" (95% CI {percent(interval[0])} to {percent(interval[1])}{clustered})"
    yield from fields(
        [
            ("95% CI", _cost_interval(data) if data["cost_per_correct_ci"] else ""),
            ("Correct", f"{data['correct']:,} of {counted(data['decisions'], 'decision')}"),
            ("Rate", rate),
            ("Spend", f"{known_money(data['spend_usd'], data['unpriced'])}, wrong answers included"),
            ("Unpriced", counted(data["unpriced"], "decision") if data["unpriced"] else None),
            ("Crashed", _crashes(data) and f"{_crashes(data)}, in none of the above"),
            ("Coverage", None if coverage is None else f"{percent(coverage)} of the agents' priced spend"),
        ]
    )


def breakdown(answer: Answer[answers.Breakdown]) -> Lines:
    by, rows = answer.data["by"], answer.data["rows"]
    source = words.source(answer.query["parameters"]["source"])
    if not rows:
        yield Heading(f"No decisions graded by {source}")
        return
    yield Heading(f"Cost per correct decision, by {source}")
    more = {"95% CI": _cost_interval} if is_wide() else {}
    more |= {"Crashed": _crashes} if any(map(_crashes, rows)) else {}
    yield from table(
        [*by, "Correct", "Rate", "95% CI", "Spend", "Per correct", *more],
        (
            [
                *(row[key] or "(unstated)" for key in by),
                *_figures(row),
                *(cell(row) for cell in more.values()),
            ]
            for row in rows
        ),
        text=[index for index, key in enumerate(by) if key not in ("hour", "day", "week", "month")],
        figures=5 + len(more),
    )


def _cost_interval(row: Mapping[str, Any]) -> str:
    return words.cost_interval(row["cost_per_correct_ci"])


def _crashes(row: Mapping[str, Any]) -> str:
    runs, usd = row["crashed"], row["crashed_usd"]
    return f"{counted(runs, 'run')}, {money(usd)}" if runs or usd else ""


def _figures(row: Mapping[str, Any]) -> list[str]:
    interval = row["correct_rate_ci"]
    return [
        f"{row['correct']:,}/{row['decisions']:,}",
        percent(row["correct_rate"]),
        f"{interval[0] * 100:.0f}-{interval[1]:.0%}" if interval else words.UNKNOWN,
        known_money(row["spend_usd"], row["unpriced"]),
        per_correct(row["cost_per_correct_usd"], row["correct"]),
    ]


def correction(answer: Answer[answers.Correction]) -> Lines:
    data = answer.data
    partial = any(warning["code"] == "unpriced" for warning in answer.warnings)

    def row(name: str, side: answers.CostPerCorrect) -> list[str]:
        cost = side["cost_per_correct_usd"]
        shown = money(cost) if partial else per_correct(cost, side["correct"])
        return [name, known_money(side["spend_usd"], partial), count(side["correct"]), shown]

    yield Heading("The flattering figure and the true one")
    yield from table(
        ["", "Spend", "Correct", "Per correct"],
        [row("Flattering", data["naive"]), row(f"True, by {words.source(data['source'])}", data["true"])],
        figures=3,
    )
    factor = (
        "" if data["factor"] is None else f"The true cost is {data['factor']:,.2f} times the flattering one. "
    )
    yield from paragraph(
        f"{factor}Flattery leaves out what wrong answers cost, and counts a decision twice when math and"
        " reality both pass it."
    )


def agreement(answer: Answer[answers.Agreement]) -> Lines:
    data = answer.data
    a, b = data["a"], data["b"]
    agreed = data["both"] + data["neither"]
    total = agreed + data["only_a"] + data["only_b"]
    sources = f"{words.source(a)} and {words.source(b)}"
    if not total:
        yield Heading(f"No decisions graded by both {sources}")
        return
    yield Heading(
        f"{sources} agree on {agreed:,} of {counted(total, 'decision')} ({percent(agreed / total)})"
    )
    yield from table(
        ["", f"{b}: correct", f"{b}: incorrect"],
        [
            [f"{a}: correct", count(data["both"]), count(data["only_a"])],
            [f"{a}: incorrect", count(data["only_b"]), count(data["neither"])],
        ],
        figures=2,
    )
