"""Makes a command's options from the keywords of its route."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Any, is_typeddict

import typer

from truecount.arguments import invalid
from truecount.cli.output import Format
from truecount.client import Client, filters
from truecount.client.connection import DEFAULT_URL
from truecount.client.keywords import Help

Command = Callable[..., None]

# A command's help lists the options that the fewest routes take first, and the common filters last.
_TAKERS = Counter(
    hint.__metadata__[0]
    for route in vars(filters).values()
    if is_typeddict(route)
    for hint in route.__annotations__.values()
)
_COMMON = sorted(filters.Quality.__annotations__, key=lambda name: name in ("version", "wait"))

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


def asks(route: type, only: str | None = None) -> Callable[[Command], Command]:
    """Makes a command of `function(client, format, ..., **keywords)`.

    It has an option for each of the route's keywords, or `only` for those named, besides the function's own.
    Values are left for the service to judge, since its refusals give the reason.
    A function with no docstring gets the route's description as its help.
    """
    helps = {name: hint.__metadata__[0] for name, hint in route.__annotations__.items()}

    def decorate(function: Command) -> Command:
        _, _, *own = (
            its for its in inspect.signature(function).parameters.values() if its.kind is not its.VAR_KEYWORD
        )
        taken = {parameter.name for parameter in own}
        wanted = helps if only is None else only.split()
        offered = sorted(
            (name for name in wanted if name not in taken), key=lambda name: _place(name, helps[name])
        )

        def command(url: str | None, token: str | None, format: Format, **given: Any) -> None:
            for name in offered:
                if helps[name].kind is dict:
                    given[name] = pairs(_flag(name, helps[name]), given[name])
            with Client(url, token=token) as client:
                function(client, format, **given)

        parameters = [
            *own,
            *(_keyword(name, _option(name, helps)) for name in offered),
            _keyword("url", Url),
            _keyword("token", Token),
            _keyword("format", _AnswerOutput, Format.TABLE),
        ]
        # Typer reads a command's options from these.
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        command.__name__ = function.__name__
        command.__doc__ = function.__doc__ or _with_flags(route.__doc__ or "", helps)
        return command

    return decorate


def _place(name: str, help: Help) -> tuple[bool, int]:
    return (True, _COMMON.index(name)) if name in _COMMON else (False, _TAKERS[help])


def _flag(name: str, help: Help) -> str:
    return "--" + (name.removesuffix("s") if help.kind is dict else name.removesuffix("_")).replace("_", "-")


def _with_flags(text: str, helps: Mapping[str, Help]) -> str:
    """Where the text names a parameter, as in `dry_run`, it names that parameter's option instead."""
    flags = {flag[2:]: flag for flag in map(_flag, helps, helps.values())}
    return re.sub("`(.*?)`", lambda word: flags.get(word[1].replace("_", "-"), word[1]), text)


def _option(name: str, helps: Mapping[str, Help]) -> Any:
    help = helps[name]
    repeats = help.kind in (list, dict)
    kind: Any = list[str] if repeats else help.kind
    placeholder = None if kind is bool else help.placeholder
    text = _with_flags(help.text, helps) + " Repeatable." * repeats
    return Annotated[kind | None, typer.Option(_flag(name, help), metavar=placeholder, help=text)]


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
