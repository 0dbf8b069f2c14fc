"""The manual's page of commands."""

from collections.abc import Iterator
from typing import Any

import typer

from sdk.source.markdown import names, page
from truecount.cli.app import application

# These have no route whose parameters would explain their options.
_IN_FULL = ("serve", "run", "signoz provision")
_INTRODUCTION = """\
Most options are [a route's parameters](routes.md), and `truecount COMMAND --help` explains them all.
[The command line](cli.md) describes output formats and exit codes."""


def commands_page() -> str:
    commands = dict(_commands(typer.main.get_command(application())))
    shared = _flags(commands["headline"])
    return page(
        "Commands and their options",
        _INTRODUCTION,
        f"These options are shared, and each command takes those that apply to it: {names(shared)}.",
        "\n".join(_summary(name, command, shared) for name, command in commands.items()),
        *(f"## truecount {name}\n\n{_explained(commands[name])}" for name in _IN_FULL),
    )


def _commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Those that the service adds come in no set order, so all are sorted."""
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def _options(command: Any) -> list[Any]:
    return [its for its in command.params if its.param_type_name == "option"]


def _flags(command: Any) -> list[str]:
    return [its.opts[0] for its in _options(command)]


def _summary(name: str, command: Any, shared: list[str]) -> str:
    own = names(flag for flag in _flags(command) if flag not in shared)
    if name in _IN_FULL:
        own = f"[below](#truecount-{name.replace(' ', '-')})"
    return f"- `{_usage(name, command)}`: {command.help}" + (f" Options: {own}." if own else "")


def _usage(name: str, command: Any) -> str:
    arguments = (its for its in command.params if its.param_type_name == "argument")
    words = (its.name.upper() if its.required else f"[{its.name.upper()}]" for its in arguments)
    return " ".join(["truecount", name, *words])


def _explained(command: Any) -> str:
    lines = []
    for option in _options(command):
        variable = f" (`{option.envvar}`)" if option.envvar else ""
        is_set = option.default is not None and option.default is not False
        default = f" Default: `{getattr(option.default, 'value', option.default)}`." if is_set else ""
        usage = " ".join(filter(None, [option.opts[0], option.metavar]))
        lines.append(f"- `{usage}`{variable}: {option.help}{default}")
    return "\n".join(lines)
