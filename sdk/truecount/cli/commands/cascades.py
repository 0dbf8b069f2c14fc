"""The command for cascades, and their part of a router's table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from truecount.advice import Cascades, Policy
from truecount.arguments import invalid
from truecount.cli.display.layout import Heading, Lines, paragraph, table
from truecount.cli.options import asks
from truecount.cli.output import Format, show, warn
from truecount.client import Answer, Client
from truecount.client import filters as takes
from truecount.words import UNKNOWN, counted, money, percent

Wanted = Annotated[bool, typer.Option("--cascades", help="Add the cascades to what --export writes.")]

_HEADER = ("Rate", "95% CI", "Per correct", "95% CI")


@asks(takes.Cascades)
def cascades(client: Client, format: Format, **filters: Any) -> None:
    """Cheap models first, and dearer ones for what a checker rejects: the orders that nothing beats."""
    show(client.cascades(**filters), format, _report)


def for_export(client: Client, export: Path | None, filters: Mapping[str, Any]) -> dict[str, Any]:
    """Under a key of their own, since a router without the checker must not take one for a route."""
    if not export:
        raise invalid("--cascades goes with --export. To see them, use `truecount cascades`.")
    shared = {name: value for name, value in filters.items() if name in takes.Cascades.__annotations__}
    answer = client.cascades(**shared)
    warn(answer.warnings)
    return {"cascades": {"rows": answer.data["rows"], "warnings": answer.warnings, "query": answer.query}}


def _report(answer: Answer[Cascades]) -> Lines:
    if not answer.data["searches"]:
        yield Heading("No cases with a math verdict")
    for number, search in enumerate(answer.data["searches"]):
        kind = search["decision_type"]
        rows = [row for row in answer.data["rows"] if row["decision_type"] == kind]
        yield from [""] * bool(number)
        cases = counted(search["cases"], "shared case")
        yield Heading(f"{kind or '(unstated)'}: {counted(len(rows), 'cascade')}, on {cases}")
        yield from paragraph(search["reason"] or "")
        if rows:
            marked = [_cells(row, " *" if row["beaten_by"] else "") for row in rows]
            yield from ("", *_table("In order", marked))
        if any(row["beaten_by"] for row in rows):
            yield "* A cascade of three beats it."
        if alone := sorted(
            search["alone"], key=lambda its: (not its["correct"], its["cost_per_correct_usd"] or 0)
        ):
            yield from ("", *_table("Alone", [_cells(its) for its in alone]))


def _table(title: str, rows: Sequence[Sequence[str]]) -> Lines:
    return table([title, *_HEADER], rows, text=[0], figures=len(_HEADER))


def _cells(policy: Policy, mark: str = "") -> list[str]:
    costs = policy["cost_per_correct_ci"]
    return [
        " > ".join(policy["models"]) + mark,
        percent(policy["correct_rate"]),
        " to ".join(map(percent, policy["correct_rate_ci"])),
        money(policy["cost_per_correct_usd"]) if policy["correct"] else "none correct",
        " to ".join(map(money, costs)) if costs else UNKNOWN,
    ]
