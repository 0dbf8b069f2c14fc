"""The client's methods, and the keywords that each takes. The command line makes its options of those."""

import keyword
import textwrap

from sdk.source import shapes
from sdk.source.openapi import Api, Operation, Parameter, python_type

_FILTERS = '''"""The keywords that each route takes. The command line makes options of them."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Literal, TypedDict

from truecount.client.keywords import Help, Values
'''
_ROUTES = '''"""A method for each route that takes no body."""

from typing import Literal, Unpack

from truecount import advice, answers
from truecount import loop as looping
from truecount.client import filters
from truecount.client.answer import Answer
from truecount.client.asking import Asking, segment


class Routes(Asking):
'''


def filters(api: Api) -> str:
    """To keep the file short, each class extends the largest earlier one whose keywords it has."""
    classes: dict[str, dict[str, str]] = {}
    code = [_FILTERS]
    for operation in sorted(api.operations, key=lambda its: len(_keywords(its))):
        name, fields = _class_name(operation), _keywords(operation)
        within = [other for other, its in classes.items() if its.items() <= fields.items()]
        base = max(within, key=lambda other: len(classes[other]), default="TypedDict")
        own = [f"{key}: {kind}" for key, kind in fields.items() if key not in classes.get(base, ())]
        code.append("\n    ".join([f"class {name}({base}, total=False):", *(own or ["pass"])]))
        classes[name] = fields
    return "\n".join(code)


def routes(api: Api) -> str:
    methods = (_method(its) for its in api.operations if not its.has_body)
    return _ROUTES + textwrap.indent("\n".join(methods), "    ")


def _method(operation: Operation) -> str:
    ahead = _by_position(operation)
    arguments = [f"{part}: str" for part in operation.path_parts]
    arguments += (
        f"{its.name}: {python_type(its.schema)}{'' if its.is_required else ' | None = None'}" for its in ahead
    )
    arguments.append(f"**keywords: Unpack[filters.{_class_name(operation)}]")
    path = operation.path
    for part in operation.path_parts:
        path = path.replace(f"{{{part}}}", f"{{segment('{part}', {part})}}")
    given = ", ".join([*(f'"{its.name}": {its.name}' for its in ahead), "**keywords"])
    asked = [
        repr(operation.method),
        f'{"f" * bool(operation.path_parts)}"{path}"',
        f"{{{given}}}" if ahead else "keywords",
    ]
    # The class has a method named `loop`, which would hide the module.
    module = shapes.module_of(operation.name).replace("loop", "looping")
    return (
        f"def {operation.name}(self, {', '.join(arguments)}) -> Answer[{module}.{operation.shape}]:\n"
        f'    """{operation.description}"""\n'
        f"    return self._ask({', '.join(asked + ['is_slow=True'] * operation.is_slow)})\n"
    )


def _class_name(operation: Operation) -> str:
    return operation.name.title().replace("_", "")


def _by_position(operation: Operation) -> list[Parameter]:
    return [its for its in operation.parameters if its.is_required or its.name in operation.positional]


def _keywords(operation: Operation) -> dict[str, str]:
    """Each with its annotation."""
    found = {
        its.name + "_" * keyword.iskeyword(its.name): _annotation(its)
        for its in operation.parameters
        if its not in _by_position(operation)
    }
    for prefix, description in operation.families.items():
        help = f"Help(dict, 'KEY=VALUE', {_literal(description)})"
        found[f"{prefix.removesuffix('.')}s"] = f"Annotated[Mapping[str, Values] | None, {help}]"
    return found


def _annotation(parameter: Parameter) -> str:
    schema, help = parameter.schema, parameter.description
    one = schema.get("items", schema)
    if choices := [value for its in one.get("anyOf", [one]) for value in its.get("enum", ())]:
        help += f" One of: {', '.join(choices)}."
    if default := schema.get("default"):
        help += f" Default: {','.join(default) if isinstance(default, list) else default}."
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
