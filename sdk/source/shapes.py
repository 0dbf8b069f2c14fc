"""The types of the answers' data."""

import json
import re
from collections.abc import Iterator

from sdk.source.openapi import Api, Operation, Schema, python_type
from truecount_queries.schema.sources import VERDICT_SOURCES

# Each module holds its routes' types, and the types within those that no earlier module has.
_TITLES = {
    "answers": "The shapes of the service's answers.",
    "advice": "The shapes of the answers that weigh evidence. Rates are fractions, and intervals are 95%.",
    "loop": "The shapes of the answers about candidates, reviews and the suite.",
    "books": "The shapes of the answers about statements, changes between periods, and bills.",
}
_IN_EVERY_ANSWER = ("Receipt", "CodedWarning", "Selection")


def module_of(operation: Operation) -> str:
    """A module follows the service's folder of its name, and `answers` has the other routes."""
    folder = operation.package.removeprefix("truecount_api.answers.").partition(".")[0]
    return folder if folder in _TITLES else "answers"


def modules(api: Api) -> dict[str, str]:
    homes: dict[str, str] = {}
    code = {}
    for module, title in _TITLES.items():
        imports = [f"from truecount.{home} import {name}" for name, home in homes.items()]
        imports.append("from typing import Any, Literal, NotRequired, TypedDict")
        wanted = [*_IN_EVERY_ANSWER, *(its.shape for its in api.operations if module_of(its) == module)]
        own = [name for name in dict.fromkeys(_with_their_parts(wanted, api)) if name not in homes]
        homes |= dict.fromkeys(own, module)
        constants = [f"VERDICT_SOURCES = {tuple(VERDICT_SOURCES)}"] if module == "answers" else []
        types = (_defined(its, api.schemas[its]) for its in own)
        code[module] = "\n".join([f'"""{title}"""\n', *imports, *constants, *types])
    return code


def _with_their_parts(names: list[str], api: Api) -> Iterator[str]:
    """Each type comes after those that it refers to."""
    for name in names:
        parts = re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(api.schemas[name]))
        yield from _with_their_parts(parts, api)
        yield name


def _defined(name: str, schema: Schema) -> str:
    if "properties" not in schema:
        return f"{name} = {python_type(schema)}"
    lines = [f"class {name}(TypedDict):"]
    if "description" in schema:
        text = schema["description"]
        lines.append(f'"""{text}\n"""'.replace("\n", "\n    ") if "\n" in text else f'"""{text}"""')
    for field, its in schema["properties"].items():
        kind = python_type(its)
        lines.append(f"{field}: {kind if field in schema.get('required', ()) else f'NotRequired[{kind}]'}")
    return "\n    ".join(lines)
