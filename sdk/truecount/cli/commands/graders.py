"""`truecount graders`: the SQL graders that the service runs."""

from pathlib import Path
from typing import Annotated, Any

import typer

from truecount.arguments import invalid
from truecount.cli.display import graders as display
from truecount.cli.options import asks
from truecount.cli.output import Format, note, progress_bar, show
from truecount.client import Client, filters

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Grade decisions by SQL over your telemetry."
)


@app.command("list")
@asks(filters.Graders)
def list_graders(client: Client, format: Format, **options: Any) -> None:
    """Show how each configured grader is doing, and which come ready-made."""
    show(client.graders(**options), format, display.graders)


@app.command()
@asks(filters.Graders, only="")
def new(
    client: Client,
    format: Format,
    kind: Annotated[str, typer.Argument(metavar="KIND", help="A ready-made grader, from `graders list`.")],
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Default: graders/KIND.sql.")] = None,
) -> None:
    """Save a ready-made grader's SQL for you to adapt, and print its lines for the config file."""
    ready = {its["name"]: its for its in client.graders().data["ready"]}
    if kind not in ready:
        raise invalid(f"There is no ready-made grader {kind!r}. There are: {', '.join(ready)}.")
    file = file or Path("graders", f"{kind}.sql")
    if file.exists():
        raise invalid(f"{file} exists already; name another file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(ready[kind]["sql"], "utf-8")
    note(f"Adapt {file}, and try it with `truecount graders test`. Then add this to truecount.toml:")
    typer.echo(display.config_lines(ready[kind], file))


@app.command("test")
@asks(filters.TestGrader)
def preview(
    client: Client,
    format: Format,
    which: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME|FILE]...", help="A configured grader, or an SQL file. Default: all."),
    ] = None,
    **period: Any,
) -> None:
    """Show what a grader would grade, with examples, and store nothing."""
    which = which or [grader["name"] for grader in client.graders().data["rows"]]
    if not which:
        raise invalid("The service's config file has no [[grader]]. Give an SQL file to try.")
    for name in which:
        with progress_bar(f"Testing {name}"):
            is_file = name.lower().endswith(".sql") or Path(name).is_file()
            answer = client.test_grader(
                Path(name).stem if is_file else name, _sql(name) if is_file else None, **period
            )
        show(answer, format, display.tested)


def _sql(file: str) -> str:
    try:
        return Path(file).read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise invalid(f"{file} is not UTF-8 text; save it as that.") from None
