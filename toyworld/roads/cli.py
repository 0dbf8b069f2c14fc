"""The command line of `python -m toyworld`."""

import os
import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from toyworld.roads import runs
from toyworld.roads.live import Budget, LiveDrivers
from toyworld.roads.replies import Price
from toyworld.roads.tally import Summary, Tally
from truecount import TruecountError

_AMOUNT = r"\s*(\d+\.?\d*|\.\d+)\s*"
_LIVE = "Live drivers"

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def run(
    endpoint: Annotated[
        str | None,
        typer.Option(help="OTLP/HTTP base URL. Without it the OTEL_* variables decide, else port 4318."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Draws the map.", show_default=str(runs.SEED))] = None,
    size: Annotated[
        int | None, typer.Option(help="Questions of each type.", show_default=str(runs.SIZE))
    ] = None,
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds to keep trying each OTLP request.")] = 10,
    replay: Annotated[Path | None, typer.Option(help="Send this recording of a live run.")] = None,
    live: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="An OpenAI-compatible base URL. Its key is read from TOYWORLD_API_KEY.",
            rich_help_panel=_LIVE,
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=IN,OUT",
            help="A model and its US dollars per million tokens. Repeat for several.",
            rich_help_panel=_LIVE,
        ),
    ] = None,
    cap: Annotated[
        str | None, typer.Option(metavar="USD", help="The most to spend.", rich_help_panel=_LIVE)
    ] = None,
    record: Annotated[
        Path | None, typer.Option(help="A new file for the recording.", rich_help_panel=_LIVE)
    ] = None,
    max_tokens: Annotated[
        int, typer.Option(min=1, help="The longest reply.", rich_help_panel=_LIVE)
    ] = LiveDrivers.max_tokens,
) -> None:
    """Have drivers answer questions about a road map, grade them, and send the run to Truecount."""
    try:
        if replay and any(option is not None for option in (seed, size, live, model, cap, record)):
            raise _invalid(
                "--replay takes the whole run from its recording: drop the options that set one up."
            )
        seed, size = runs.SEED if seed is None else seed, runs.SIZE if size is None else size
        if replay:
            summary = runs.send_recording(endpoint, replay, timeout=timeout)
        elif live and model and cap and record:
            key = os.environ.get("TOYWORLD_API_KEY", "").strip()
            drivers = LiveDrivers(live, _prices(model), _budget(cap), key, max_tokens)
            summary = runs.send_live_run(endpoint, drivers, record, seed=seed, size=size, timeout=timeout)
            typer.echo(f"Recorded in {record}. ${drivers.budget.charged_usd:.6f} counted against the cap.")
        elif any(option is not None for option in (live, model, cap, record)):
            raise _invalid("A live run needs all of --live, --model, --cap and --record.")
        else:
            summary = runs.send_run(endpoint, seed=seed, size=size, timeout=timeout)
    except TruecountError as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from error
    _show(summary)


def _prices(models: list[str]) -> dict[str, Price]:
    prices = {}
    for model in models:
        match = re.fullmatch(rf"(\S+)={_AMOUNT},{_AMOUNT}", model)
        if match is None:
            raise _invalid(f"--model takes a name and its prices, as in my-model=0.15,0.60, not {model!r}.")
        if match[1] in prices:
            raise _invalid(f"--model names {match[1]} twice.")
        prices[match[1]] = Price(Decimal(match[2]), Decimal(match[3]))
    return prices


def _budget(cap: str) -> Budget:
    if not re.fullmatch(_AMOUNT, cap):
        raise _invalid(f"--cap takes US dollars, as in 0.50, not {cap!r}.")
    return Budget(Decimal(cap))


def _invalid(message: str) -> TruecountError:
    return TruecountError("invalid_argument", message)


def _show(summary: Summary) -> None:
    table = Table("decision type", "model", title=f"Sent {summary.run}", box=None, title_justify="left")
    for heading in ("correct", "spend", "per correct"):
        table.add_column(heading, justify="right", no_wrap=True)
    for (decision_type, model), tally in summary.grid.items():
        table.add_row(decision_type, model, *_figures(tally))
    table.add_row("all, by math", "", *_figures(summary.math), style="bold")
    table.add_row("all, by reality", "", *_figures(summary.reality))
    Console(markup=False, emoji=False).print(table)
    for warning in summary.warnings:
        typer.echo(f"Warning: {warning}", err=True)


def _figures(tally: Tally) -> tuple[str, str, str]:
    spend = "unknown" if 0 < tally.unpriced == tally.decisions else f"${tally.spend_usd:.6f}"
    each = "-" if tally.cost_per_correct_usd is None else f"${tally.cost_per_correct_usd:.6f}"
    return f"{tally.correct} of {tally.decisions}", spend, each
