"""`truecount prices`. It is the command that fetches a list, so the service needs no way out."""

from pathlib import Path
from typing import Annotated

import httpx
import typer

from truecount.answers import PriceUpdate
from truecount.arguments import invalid
from truecount.cli.commands.administration import follow_recount
from truecount.cli.display.layout import Lines, table
from truecount.cli.options import asks
from truecount.cli.output import Format, show
from truecount.client import Answer, Client, filters
from truecount.errors import TruecountError
from truecount.words import count, known_money

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Keep the list prices fresh.")


@app.command()
@asks(filters.UpdatePrices, only="")
def update(
    client: Client,
    format: Format,
    source: Annotated[
        str | None, typer.Argument(metavar="[FILE|URL]", help="Default: genai-prices' current list.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would move, and stop.")] = False,
    bundled: Annotated[bool, typer.Option("--bundled", help="Go back to the bundled list.")] = False,
) -> None:
    """Fetch the current price list or read a saved one, show what moves, and reprice history."""
    if bundled and source is not None:
        raise invalid("Give a price list or --bundled, not both.")
    answer = client.update_prices(None if bundled else _read(source), dry_run=dry_run)
    if not dry_run:
        follow_recount(client, client.rebuild_progress())
    show(answer, format, _report)


def _read(source: str | None) -> bytes:
    from genai_prices.update_prices import DEFAULT_UPDATE_URL  # which takes long to load

    source = DEFAULT_UPDATE_URL if source is None else source
    if not source.lower().startswith(("http://", "https://")):
        return Path(source).read_bytes()
    try:
        response = httpx.get(source, follow_redirects=True, timeout=30)
        if response.is_success:
            return response.content
        cause = f"it answered {response.status_code}"
    except (httpx.RequestError, httpx.InvalidURL) as error:
        cause = str(error).rstrip(".") or type(error).__name__
    raise TruecountError(
        "unreachable", f"Cannot fetch {source} ({cause}); save the list some other way, and give its file."
    )


def _report(answer: Answer[PriceUpdate]) -> Lines:
    data = answer.data
    lists = f"from {data['before']} to {data['after']}"
    yield f"A dry run: prices would go {lists}." if data["dry_run"] else f"Prices went {lists}."
    if not data["rows"]:
        yield "No call's cost moves."
        return
    rows = [
        (
            row["model"],
            count(row["calls"]),
            known_money(row["before_usd"], row["unpriced_before"]),
            known_money(row["after_usd"], row["unpriced_after"]),
        )
        for row in data["rows"]
    ]
    yield ""
    yield from table(("Model", "Calls that move", "Before", "After"), rows, figures=3)
