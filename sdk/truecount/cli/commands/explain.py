"""The command that says why the cost per correct decision moved."""

from collections.abc import Mapping
from typing import Any

from truecount.books import Explanation
from truecount.cli.display.layout import Lines, paragraph, table
from truecount.cli.options import asks
from truecount.cli.output import Format, show
from truecount.client import Answer, Client
from truecount.client import filters as takes
from truecount.words import between, money, per_correct, percent, signed_money

SLICES_SHOWN = 10
_NAMES = {
    "mix": "Mix of slices",
    "calls": "Calls a decision",
    "tokens": "Tokens a call",
    "price": "Price a token",
    "other_costs": "Other costs",
    "correctness": "Correctness",
    "model": "  of which the choice of model",
    "caching": "  of which caching",
    "rates": "  of which rates",
}
_BASES = {
    "asked": "",
    "explains_most": ", which explains most",
    "none_stands_out": ", though no key explains more than chance would",
}


@asks(takes.Explain)
def explain(client: Client, format: Format, **filters: Any) -> None:
    if format is Format.TABLE and filters["limit"] is None:
        filters["limit"] = SLICES_SHOWN
    show(client.explain(**filters), format, _report)


def _report(answer: Answer[Explanation]) -> Lines:
    data = answer.data
    yield from paragraph(data["sentence"])
    if not (data["effects"] and data["price_parts"]):
        return
    steps = [[data["periods"]["baseline"], money(data["baseline"]["cost_per_correct_usd"])]]
    for name, usd in dict[str, Any](data["effects"]).items():
        parts = dict[str, Any](data["price_parts"]) if name == "price" else {}
        steps.append([f"  {_NAMES[name]}", signed_money(usd)])
        steps += [[f"  {_NAMES[part]}", signed_money(its)] for part, its in parts.items() if its]
    steps.append([data["periods"]["candidate"], money(data["candidate"]["cost_per_correct_usd"])])
    yield from ("", *table([f"Correct by {data['baseline']['source']}", "Per correct"], steps, figures=1))
    yield f"Change: {signed_money(data['change_usd'])}{between(data['change_ci'], signed_money)}"
    if by := data["by"]:
        rows = [_cells(", ".join(row[key] or "(unstated)" for key in by), row) for row in data["rows"]]
        rows += [_cells("(the rest)", data["rest"])] if data["rest"] else []
        yield from ("", *paragraph(f"By {', '.join(by)}{_BASES[data['by_basis']]}:"))
        yield from table(["Slice", "Mainly", "Share", "Before", "After", "Adds"], rows, text=[0], figures=4)


def _cells(name: str, row: Mapping[str, Any]) -> list[str]:
    sides, effects = (row["baseline"], row["candidate"]), row["effects"]
    main = max(effects, key=lambda its: abs(effects[its]))
    return [
        name if row["presence"] == "both" else f"{name} ({row['presence']})",
        main.replace("_", " ") if effects[main] else "",
        " > ".join(percent(its["share"]) for its in sides),
        *(
            per_correct(its["cost_per_correct_usd"], its["correct"]) if its["decisions"] else ""
            for its in sides
        ),
        signed_money(row["change_usd"]),
    ]
