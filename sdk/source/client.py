"""The client's methods, and the keywords that each takes. The command line makes its options of those."""

import keyword
import textwrap
from collections import defaultdict
from typing import NamedTuple

from sdk.source import shapes
from sdk.source.openapi import Api, Operation, Parameter, python_type

_FILTERS = '''"""The keywords that each route takes. The command line makes options of them.

Each keyword is written once. Those that several routes share are in a private class, named after the first.
"""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Literal, TypedDict

from truecount.client.keywords import Help, Values
'''
_ROUTES = '''"""A method for each route that takes no body."""

from typing import Literal, Unpack

from truecount import advice, answers, books
from truecount import loop as looping
from truecount.client import filters
from truecount.client.answer import Answer
from truecount.client.asking import Asking, segment


class Routes(Asking):
'''


class _Keyword(NamedTuple):
    name: str
    annotation: str


def filters(api: Api) -> str:
    """Keywords that the same routes take go into one class, which those routes' classes extend."""
    takers: dict[_Keyword, list[str]] = defaultdict(list)
    for operation in api.operations:
        for its in _keywords(operation):
            takers[its].append(operation.name)
    groups: dict[tuple[str, ...], list[_Keyword]] = defaultdict(list)
    for its, names in takers.items():
        groups[tuple(names)].append(its)
    shared: dict[tuple[str, ...], str] = {}
    for key, group in groups.items():
        if len(key) > 1:
            name = f"_{_class_name(group[0].name)}"
            # One name can have two meanings, as `source` has.
            shared[key] = f"{name}Of{_class_name(key[0])}" if name in shared.values() else name
    code = [_FILTERS, *(_class(name, [], groups[key]) for key, name in shared.items())]
    for operation in api.operations:
        bases = [name for key, name in shared.items() if operation.name in key]
        own = groups.get((operation.name,), [])
        code.append(_class(_class_name(operation.name), bases, own, operation.description))
    return "\n".join(code)


def _class(name: str, bases: list[str], keywords: list[_Keyword], description: str = "") -> str:
    lines = [f"class {name}({', '.join(bases) or 'TypedDict'}, total=False):"]
    lines += [f'"""{description}"""'] if description else []
    return "\n    ".join(lines + [f"{its.name}: {its.annotation}" for its in keywords])


def routes(api: Api) -> str:
    methods = (_method(its) for its in api.operations if not its.has_body)
    return _ROUTES + textwrap.indent("\n".join(methods), "    ")


def _method(operation: Operation) -> str:
    ahead = _by_position(operation)
    arguments = [f"{part}: str" for part in operation.path_parts]
    arguments += (
        f"{its.name}: {python_type(its.schema)}{'' if its.is_required else ' | None = None'}" for its in ahead
    )
    arguments.append(f"**keywords: Unpack[filters.{_class_name(operation.name)}]")
    path = operation.path
    for part in operation.path_parts:
        path = path.replace(f"{{{part}}}", f"{{segment('{part}', {part})}}")
    given = ", ".join([*(f'"{its.name}": {its.name}' for its in ahead), "**keywords"])
    asked = [
        repr(operation.method),
        f'{"f" * bool(operation.path_parts)}"{path}"',
        f"{{{given}}}" if ahead else "keywords",
        f"shape={operation.shape!r}",
    ]
    # The class has a method named `loop`, which would hide the module.
    module = shapes.module_of(operation).replace("loop", "looping")
    return (
        f"def {operation.name}(self, {', '.join(arguments)}) -> Answer[{module}.{operation.shape}]:\n"
        f'    """{operation.description}"""\n'
        f"    return self._ask({', '.join(asked + ['is_slow=True'] * operation.is_slow)})\n"
    )


def _class_name(name: str) -> str:
    return name.title().replace("_", "")


def _by_position(operation: Operation) -> list[Parameter]:
    return [its for its in operation.parameters if its.is_required or its.name in operation.positional]


def _keywords(operation: Operation) -> list[_Keyword]:
    found = [
        _Keyword(its.name + "_" * keyword.iskeyword(its.name), _annotation(its))
        for its in operation.parameters
        if its not in _by_position(operation)
    ]
    for prefix, description in operation.families.items():
        help = f"Help(dict, 'KEY=VALUE', {_literal(description)})"
        annotation = f"Annotated[Mapping[str, Values] | None, {help}]"
        found.append(_Keyword(f"{prefix.removesuffix('.')}s", annotation))
    return found


def _annotation(parameter: Parameter) -> str:
    schema, help = parameter.schema, parameter.description
    if parameter.choices:
        help += f" One of: {', '.join(parameter.choices)}."
    if parameter.defaults:
        help += f" Default: {','.join(map(str, parameter.defaults))}."
    match schema:
        case {"type": "array"}:
            kind, typed, shown = "Values", "list", "TEXT"
        case {"format": "moment"}:
            kind, typed, shown = "str | date", "str", "TIME"
        case {"type": "integer" | "number"}:
            kind, typed, shown = python_type(schema), python_type(schema), "NUMBER"
        case _:
            kind, typed, shown = python_type(schema), python_type({"type": schema["type"]}), "TEXT"
    return f"Annotated[{kind} | None, Help({typed}, {shown!r}, {_literal(help)})]"


def _literal(text: str) -> str:
    """In pieces, so that the formatter can keep within the length of a line."""
    return " ".join(map(repr, textwrap.wrap(text, 90, drop_whitespace=False)))
