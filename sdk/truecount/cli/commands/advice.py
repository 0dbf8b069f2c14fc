"""The commands that weigh evidence."""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from truecount.arguments import invalid
from truecount.cli import saved_runs
from truecount.cli.commands import cascades as of_cascades
from truecount.cli.commands.explain import explain
from truecount.cli.display import advice as display
from truecount.cli.display import gate_files
from truecount.cli.options import asks
from truecount.cli.output import Format, show
from truecount.client import Client
from truecount.client import filters as takes
from truecount.errors import TruecountError

Side = Annotated[str, typer.Option(metavar="VALUE", help="A value of --by. A period is FROM..TO.")]


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help)


@asks(takes.Trials)
def trials(client: Client, format: Format, **filters: Any) -> None:
    show(client.trials(**filters), format, display.trials)


@asks(takes.Compare)
def compare(client: Client, format: Format, baseline: Side, candidate: Side, **filters: Any) -> None:
    show(client.compare(baseline, candidate, **filters), format, display.comparison)


@asks(takes.Gate)
def gate(
    client: Client,
    format: Format,
    baseline: Side,
    candidate: Side,
    markdown: Annotated[Path | None, _file("Write a summary here.")] = None,
    junit: Annotated[Path | None, _file("Write JUnit XML here.")] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="The sides are saved runs. It needs no service.")
    ] = False,
    **filters: Any,
) -> None:
    """A release gate. Exits 0 on a pass, 3 on a regression, 4 on too little data and 5 over budget."""
    name = f"{candidate} against {baseline}"
    try:
        if offline and filters["by"] not in (None, "run"):
            raise invalid("With --offline the sides are runs, so leave out --by.")
        filters |= {"by": "run"} if offline else {}
        with saved_runs.served(baseline, candidate) if offline else nullcontext(client) as asked:
            answer = asked.gate(baseline, candidate, **filters)
    except TruecountError as error:
        # Else an earlier run's pass would be left in the files.
        gate_files.write(name, error, markdown, junit)
        raise
    gate_files.write(name, answer, markdown, junit)
    show(answer, format, display.gate)
    if answer.data["outcome"] != "pass":
        raise TruecountError(answer.data["outcome"], f"The gate is closed. {answer.data['reason']}")


@asks(takes.Routing)
def routing(
    client: Client,
    format: Format,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="The current model. Default: each type's most used lately."),
    ] = None,
    export: Annotated[Path | None, _file("Write each type's model here, as JSON for a router.")] = None,
    cascades: of_cascades.Wanted = False,
    **filters: Any,
) -> None:
    answer = client.routing(baseline, **filters)
    more = of_cascades.for_export(client, export, filters) if cascades else {}
    if export:
        export.write_text(
            json.dumps({"routes": answer.data["table"], "query": answer.query} | more, indent=2) + "\n"
        )
    show(answer, format, display.routing)


@asks(takes.Judges)
def judges(client: Client, format: Format, **filters: Any) -> None:
    show(client.judges(**filters), format, display.judges)


@asks(takes.AuditSample)
def audit(client: Client, format: Format, **filters: Any) -> None:
    """Draw questions that only a judge has answered. As CSV, fill in `label` and import them."""
    show(client.audit_sample(**filters), format, display.audit_sample)


@asks(takes.Drift)
def drift(client: Client, format: Format, **filters: Any) -> None:
    show(client.drift(**filters), format, display.drift)


ALL = (trials, compare, gate, routing, of_cascades.cascades, judges, audit, drift, explain)
