"""The options that commands share, each declared once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from truecount.arguments import invalid
from truecount.cli.output import Format
from truecount.client import Client
from truecount.client.connection import DEFAULT_URL

Command = Callable[..., None]


def _option(kind: Any, flag: str, metavar: str, help: str) -> Any:
    return Annotated[kind | None, typer.Option(flag, metavar=metavar, help=help)]


def _several(name: str, help: str = "") -> dict[str, Any]:
    help = help or f"Only this {name.replace('_', ' ')}."
    return {name: _option(list[str], f"--{name.replace('_', '-')}", "TEXT", f"{help} Repeatable.")}


Url = Annotated[
    str | None,
    typer.Option("--url", envvar="TRUECOUNT_URL", metavar="URL", help=f"The service. Default {DEFAULT_URL}."),
]
Token = Annotated[
    str | None,
    typer.Option("--token", envvar="TRUECOUNT_TOKEN", metavar="TOKEN", help="Sent as a bearer token."),
]


def _without_receipt(format: Format) -> Format:
    if format is Format.SQL:
        raise invalid("This command has no receipt, and so no SQL to print.")
    return format


Output = Annotated[
    Format,
    typer.Option("--format", metavar="[table|json|csv]", help="How to print it.", callback=_without_receipt),
]
_AnswerOutput = Annotated[
    Format, typer.Option("--format", help="How to print the answer. sql prints the SQL that made it.")
]

# By the client's keywords. Values are left for the service to judge, whose refusals give the reason.
_FILTERS = {
    "by": _option(
        list[str],
        "--by",
        "KEYS",
        "Filters' names, hour, day, week, month or label.KEY. Default decision_type,model. For spend: kind.",
    ),
    "a": _option(str, "--a", "SOURCE", "One source, opinions included. Default math."),
    "b": _option(str, "--b", "SOURCE", "The other source. Default reality."),
    "source": _option(
        str, "--source", "SOURCE", "Whose verdicts: math, reality or provable. An opinion is no headline."
    ),
    "k": _option(int, "--k", "N", "The largest k. Default: the most trials of a case, up to 20."),
    "margin": _option(float, "--margin", "FRACTION", "The fall in the rate that is borne. Default 0.05."),
    "method": _option(
        str, "--method", "METHOD", "confidence_sequence, the default on online data, or fixed_sample."
    ),
    "budget": _option(float, "--budget", "USD", "The most that a correct decision may cost."),
    "max_cost_rise": _option(
        float, "--max-cost-rise", "FRACTION", "The rise in cost per correct that is borne: 0.2 is 20%."
    ),
    "kind": _option(str, "--kind", "KIND", "rate or cases. Default: cases for a small suite."),
    "false_pass_rate": _option(
        float,
        "--false-pass-rate",
        "FRACTION",
        "The share of wrong answers that the checker passes. Default 0.",
    ),
    "checker_cost": _option(float, "--checker-cost", "USD", "What one check costs. Default: as recorded."),
    "max_models": _option(int, "--max-models", "N", "The most models in a cascade: 2, or 3 by default."),
    "min_cases": _option(
        int, "--min-cases", "N", "Weigh every model that leaves so many cases shared by all."
    ),
    "against": _option(
        str, "--against", "SOURCE", "The truth: math, reality, provable or human. Default: any of them."
    ),
    **_several("correctness", "An evaluation that asks whether a decision is correct, or none."),
    "size": _option(int, "--size", "N", "Decisions in the sample. Default 20."),
    "seed": _option(int, "--seed", "N", "The same seed draws the same sample."),
    "reference_from": _option(str, "--reference-from", "TIME", "Default: four windows before its end."),
    "reference_to": _option(str, "--reference-to", "TIME", "Default: --from, itself a week ago by default."),
    **_several("queue", "failure, negative_feedback, rare_path, cost_outlier or drift."),
    **_several("status", "open, promoted and reopened by default; fixed, dismissed or all."),
    "reviewer": _option(str, "--reviewer", "NAME", "Who does this, for the log."),
    "note": _option(str, "--note", "TEXT", "Why, for the log."),
    "verdict": _option(str, "--verdict", "VERDICT", "Only correct or incorrect ones, by --source."),
    "from_": _option(str, "--from", "TIME", "Inclusive: RFC 3339, a date, or a time ago such as 7d."),
    "to": _option(str, "--to", "TIME", "Exclusive, written like --from."),
    "tz": _option(str, "--tz", "ZONE", "The IANA zone of dates, and of times that state none. Default UTC."),
    **_several("service"),
    **_several("deployment"),
    **_several("model"),
    **_several("lead_model", "Only work that this model led."),
    **_several("decision_type"),
    **_several("difficulty"),
    **_several("layer", "Default online, or every layer with --run; or all."),
    **_several("run"),
    **_several("case"),
    **_several("trial"),
    **_several("conversation"),
    **_several("agent_revision"),
    **_several("environment_revision"),
    **_several("simulator_revision"),
    **_several("evaluation", "Go by the grades of this evaluation alone."),
    **_several("grader", "Go by the grades of this grader alone."),
    **_several("grader_revision"),
    **_several("reason", "Only verdicts with this reason."),
    "labels": _option(list[str], "--label", "KEY=VALUE", "Only this label. Repeatable."),
    "level": _option(
        str, "--level", "LEVEL", "outermost (the default), or step for the steps inside episodes."
    ),
    "limit": _option(int, "--limit", "N", "Rows in a page."),
    "cursor": _option(str, "--cursor", "CURSOR", "Go on from where a page ended."),
    "version": _option(int, "--version", "N", "The query's version. Default 1."),
    "wait": _option(
        float, "--wait", "SECONDS", "How long to wait for all that was sent to be counted, up to 60."
    ),
}


def asks(filters: type | None = None) -> Callable[[Command], Command]:
    """Makes a command of `function(client, format, ..., **filters)`, with an option for each filter."""
    keys = filters.__annotations__ if filters else {}

    def decorate(function: Command) -> Command:
        def command(url: str | None, token: str | None, format: Format, **given: Any) -> None:
            if "labels" in given:
                given["labels"] = pairs("--label", given["labels"])
            with Client(url, token=token) as client:
                function(client, format, **given)

        _, _, *own = inspect.signature(function).parameters.values()
        parameters = [
            *(parameter for parameter in own if parameter.kind is not parameter.VAR_KEYWORD),
            *(_keyword(name, _FILTERS[name]) for name in sorted(keys, key=list(_FILTERS).index)),
            _keyword("url", Url),
            _keyword("token", Token),
            _keyword("format", _AnswerOutput, Format.TABLE),
        ]
        # Typer reads a command's options from these.
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        command.__name__, command.__doc__ = function.__name__, function.__doc__
        return command

    return decorate


def pairs(flag: str, given: list[str] | None) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in given or ():
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise invalid(f"{flag} takes a name, = and a value, not {pair!r}.")
        values.setdefault(key, []).append(value)
    return values


def _keyword(name: str, annotation: Any, default: object = None) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
