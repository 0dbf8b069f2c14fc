"""`truecount run` and `truecount schema`. The runner is imported late, as every command loads this."""

import json
import re
import shlex
from collections.abc import Mapping
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from truecount import arguments
from truecount.cli.display.layout import Heading, Lines, fields, table
from truecount.cli.options import Output, Token, Url
from truecount.cli.output import Format, note, print_csv, print_json, print_lines, progress_bar
from truecount.client.connection import Connection
from truecount.client.tables import Table
from truecount.errors import TruecountError
from truecount.words import counted, known_money, money

Cases = Annotated[
    list[Path] | None, typer.Argument(metavar="[PATH]...", help="Case files, or folders. Default: cases.")
]
SuiteReference = Annotated[
    str | None, typer.Option("--suite", metavar="MODULE:NAME", help="The environment, tools and graders.")
]

_SHOWN = 30
_MEANINGS = {
    "contract": "contract checks",
    "regression": "a replay: a component check, and no proof that the task gets done",
    "interactive": "a simulation, graded for task completion",
}
_STOPS = {
    "budget": ("over_budget", "The budget would not bear more trials"),
    "unpriced": (
        "over_budget",
        "The budget cannot be kept, as a trial recorded no call, or one with no price. Have the agent"
        " record its calls, give --price, or leave out --budget",
    ),
    "time_limit": ("not_enough_data", "The time limit was reached"),
    "refused": (
        "provider_refused",
        "The provider refuses the run's requests, which is no fault of the agent's. See to the key, the"
        " credit, the model or the case; another model or case needs a new run",
    ),
}


class Layer(StrEnum):
    CONTRACT = "contract"
    REGRESSION = "regression"
    INTERACTIVE = "interactive"


def _text(metavar: str, help: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help)


def run(
    paths: Cases = None,
    layer: Annotated[
        Layer | None, typer.Option(help="Default: regression with an --agent, else contract.")
    ] = None,
    agent: Annotated[
        str | None, _text("MODULE:NAME|URL", "A function, or a chat completions endpoint.")
    ] = None,
    suite: SuiteReference = None,
    model: Annotated[str | None, _text("NAME", "The model to ask the agent's endpoint for.")] = None,
    sandbox: Annotated[str | None, _text("URL", "Your sandbox, in place of the suite's environment.")] = None,
    user: Annotated[
        str | None, _text("URL", "A chat endpoint that plays the user. Default: the script.")
    ] = None,
    user_model: Annotated[str | None, _text("NAME", "The model to ask that for.")] = None,
    trials: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="Of each case.")] = 1,
    seed: Annotated[int, typer.Option(metavar="N", help="Each trial's seed follows from it.")] = 0,
    concurrency: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=64, help="Default 4, or 1 with a sandbox.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", min=0.1, help="For a trial.")] = 120,
    max_steps: Annotated[
        int, typer.Option(metavar="N", min=1, help="Tool calls and replies in a trial.")
    ] = 100,
    time_limit: Annotated[float | None, _text("SECONDS", "Start no trial after this.")] = None,
    budget: Annotated[float | None, _text("USD", "The most that the run may spend.")] = None,
    price: Annotated[str | None, _text("IN,OUT", "The agent's dollars per million tokens.")] = None,
    agent_revision: Annotated[
        str | None, _text("TEXT", "Default: a digest of its code, or its model.")
    ] = None,
    environment_revision: Annotated[str | None, _text("TEXT", "Default: its own, or a digest.")] = None,
    name: Annotated[
        str | None, _text("NAME", "The run's name. Default: its layer and time.", "--run")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run of that name.")] = False,
    out: Annotated[Path, _text("FOLDER", "Where runs are kept.")] = Path("truecount-runs"),
    offline: Annotated[bool, typer.Option("--offline", help="Send nothing to a service.")] = False,
    url: Url = None,
    token: Token = None,
    format: Output = Format.TABLE,
) -> None:
    """Run cases. Exits 0 if all pass, 3 if any fails, 1 on infrastructure errors, 4 and 5 at the limits."""
    from truecount.suite import runs
    from truecount.suite.cases import case_files
    from truecount.suite.playing.isolation import contained
    from truecount.suite.settings import Limits, Setup

    if resume and name is None:
        raise arguments.invalid("--resume needs the run's name, in --run.")
    chosen: Any = str(layer or ("regression" if agent else "contract"))
    name = runs.new_name(chosen) if name is None else arguments.text("--run", name).strip()
    revisions = agent_revision, environment_revision
    setup = Setup(
        chosen,
        agent,
        suite,
        model,
        sandbox,
        user,
        user_model,
        _price(price),
        *revisions,
        trials,
        seed,
        timeout,
        max_steps,
    )
    with closing(Connection(url, token)) as connection:
        with contained():
            planned = runs.Run(name, case_files.load(paths or [Path("cases")]), setup)
            if agent:
                note(f"Running {name}. If it is cut short, {_resuming(name)}.")
            with progress_bar("Running") as advance_to:
                limits = Limits(concurrency, budget, time_limit)
                finished = planned.play(out, limits, resume=resume, on_progress=advance_to)
        _print(finished.artifact, format)
        note(f"The artifact is {finished.path}.")
        if finished.lost_usd:
            note(
                f"Another {money(finished.lost_usd)} went on trials that were cut short, and is in no result."
            )
        try:
            if not offline:
                finished.send(connection)
        except TruecountError as error:
            later = f"To send the results, {_resuming(name)}."
            if url or error.code not in ("unreachable", "not_truecount"):
                raise TruecountError("not_all_sent", f"{error} {later}") from None
            note(f"No service answers at {connection.url}, so nothing was sent. {later}")
    _exit(finished.artifact)


def schema() -> None:
    """Print the JSON Schema of case files."""
    from truecount.suite.cases.case_files import SCHEMA

    print_json(json.loads(SCHEMA.read_bytes()))


def report(artifact: Mapping[str, Any]) -> Lines:
    summary, trials = artifact["summary"], artifact["trials"]
    scored = summary["passed"] + summary["failed"]
    yield Heading(f"{artifact['run']}: {summary['passed']:,} of {counted(scored, 'trial')} passed")
    yield from fields(
        [
            ("Layer", f"{artifact['layer']}, {_MEANINGS[artifact['layer']]}"),
            ("Agent", artifact["revisions"]["agent"]),
            ("Did not pass", ", ".join(f"{size:,} {kind}" for kind, size in summary["kinds"].items())),
            (
                "Errors",
                f"{summary['errors']:,}, the infrastructure's, and apart" if summary["errors"] else None,
            ),
            ("Not run", counted(left, "trial") if (left := summary["planned"] - len(trials)) else None),
            ("Spend", known_money(summary["spend_usd"], summary["unpriced"])),
        ]
    )
    found: dict[tuple[str, str, str], list[str]] = {}
    for trial in trials:
        for kind, detail in trial["faults"]:
            found.setdefault((trial["case"], kind, detail), []).append(str(trial["trial"]))
    rows = [[case, ", ".join(numbers), kind, detail] for (case, kind, detail), numbers in found.items()]
    rows += [[case, "", "skipped", reason] for case, reason in artifact["skipped"].items()]
    if rows:
        yield from ["", *table(["Case", "Trials", "Kind", "Why"], rows[:_SHOWN], text=[0, 1, 3])]
    if len(rows) > _SHOWN:
        yield f"The artifact has {len(rows) - _SHOWN:,} more."


def _print(artifact: Mapping[str, Any], format: Format) -> None:
    if format is Format.JSON:
        print_json(artifact)
    elif format is Format.CSV:
        rows = [
            [
                trial["case"],
                trial["trial"],
                trial["outcome"],
                *next(iter(trial["faults"]), ["", ""]),
                trial["cost_usd"],
            ]
            for trial in artifact["trials"]
        ]
        print_csv(Table(["case", "trial", "outcome", "kind", "why", "cost_usd"], rows))
    else:
        print_lines(report(artifact))


def _exit(artifact: Mapping[str, Any]) -> None:
    summary = artifact["summary"]
    if artifact["refusal"]:
        note(artifact["refusal"])
    if artifact["stopped"]:
        code, why = _STOPS[artifact["stopped"]]
        raise TruecountError(code, f"{why}. To go on, {_resuming(artifact['run'])}.")
    if summary["failed"]:
        raise TruecountError("trials_failed", f"{counted(summary['failed'], 'trial')} failed.")
    if summary["errors"]:
        raise TruecountError("trial_errors", f"{counted(summary['errors'], 'trial')} could not be graded.")


def _resuming(name: str) -> str:
    return f"add --run {shlex.quote(name)} --resume"


def _price(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r" *([0-9]*\.?[0-9]+) *, *([0-9]*\.?[0-9]+) *", text)):
        raise arguments.invalid(
            f"--price takes dollars for a million input and output tokens, as in 0.15,0.60, not {text!r}."
        )
    return float(match[1]), float(match[2])


ALL = (run, schema)
