"""`truecount import bill`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from truecount.arguments import invalid
from truecount.books import BillExport, ImportedBill
from truecount.cli.display.layout import Heading, Lines, fields, table
from truecount.cli.options import asks
from truecount.cli.output import Format, progress_bar, show
from truecount.client import Answer, Client
from truecount.client import filters as takes
from truecount.client.bill_fetching import APIS
from truecount.words import counted, money

_Files = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="FILE", help="Exports or saved replies: CSV, Excel, JSON or Parquet; or folders of them."
    ),
]
_Provider = Annotated[
    str | None,
    typer.Option(
        "--provider",
        metavar="[openai|anthropic]",
        help="Fetch its bill, with the key in OPENAI_ADMIN_KEY or ANTHROPIC_ADMIN_KEY.",
    ),
]
_From = Annotated[
    str | None,
    typer.Option("--from", metavar="DAY", help="The first UTC day to fetch. Default: the 1st of last month."),
]
_To = Annotated[
    str | None, typer.Option("--to", metavar="DAY", help="The day after the last to fetch. Default: now.")
]


@asks(takes.ImportBill)
def import_bill(
    client: Client,
    format: Format,
    files: _Files = None,
    provider: _Provider = None,
    from_: _From = None,
    to: _To = None,
    **options: Any,
) -> None:
    """Bring in a provider's bill from its files, or fetch OpenAI's or Anthropic's."""
    files = files or []
    if not provider and len(files) == 1 and str(files[0]).lower() in APIS and not files[0].exists():
        provider, files = str(files[0]), []
    if files and (provider or from_ or to):
        raise invalid("--provider, --from and --to are for fetching. A file shows its provider and its days.")
    if provider:
        name: Any = provider.lower()  # the client checks it
        with progress_bar("Fetching") as advance_to:
            answer = client.fetch_bill(name, from_=from_, to=to, on_progress=advance_to, **options)
    elif files:
        with progress_bar("Importing"):
            answer = client.import_bill(*files, **options)
    else:
        raise invalid("Give the file of a bill, or --provider openai or --provider anthropic to fetch one.")
    show(answer, format, _report)


def _report(answer: Answer[ImportedBill]) -> Lines:
    data = answer.data
    bill = "token counts" if data["billed_usd"] is None else f"a bill of {_dollars(data['billed_usd'])}"
    if data["dry_run"]:
        yield Heading(f"Dry run: read {bill}, and stored nothing")
    else:
        yield Heading(f"Already imported: {bill}" if data["already_imported"] else f"Imported {bill}")
    replaced = (
        f"{_dollars(data['replaced_usd'])} on {counted(data['replaced_days'], 'day')} of earlier exports"
    )
    yield from fields(
        [
            ("Id", data["id"]),
            ("Lines", f"{data['lines']:,}"),
            ("Replaces", replaced if data["replaced_days"] else None),
        ]
    )
    yield ""
    header = ["Provider", "First day", "Last day", "Usage", "Tax, credits, other"]
    yield from table(header, map(_row, data["rows"]), figures=2)
    if not data["dry_run"]:
        first = min(row["first_day"] for row in data["rows"])
        yield from ("", f"Next: truecount reconciliation --from {first}")


def _row(export: BillExport) -> list[str]:
    usage = "tokens only" if export["billed_usd"] is None else _dollars(export["billed_usd"])
    other = _dollars(export["other_usd"]) if export["other_usd"] else ""
    return [export["provider"], export["first_day"], export["last_day"], usage, other]


def _dollars(usd: float) -> str:
    """To the cent, as on an invoice, unless that would hide most of it."""
    return "-" * (usd < 0) + (money(abs(usd)) if 0 < abs(usd) < 1 else f"${abs(usd):,.2f}")
