"""The types of the answers' data."""

import json
import re
from collections.abc import Iterator

from sdk.source.openapi import Api, Schema, python_type

# Each module holds its routes' types, and the types within those that no earlier module has.
# `answers` has the routes that are not named here.
_ROUTES = {
    "advice": {"trials", "compare", "gate", "routing", "cascades", "judges", "audit_sample", "drift"},
    "loop": {
        "candidates",
        "candidate",
        "promote",
        "promoted_cases",
        "review",
        "reviews",
        "register_cases",
        "suite",
        "loop",
    },
}
_TITLES = {
    "answers": "The shapes of the service's answers.",
    "advice": "The shapes of the answers that weigh evidence. Rates are fractions, and intervals are 95%.",
    "loop": "The shapes of the answers about candidates, reviews and the suite.",
}


def module_of(route: str) -> str:
    return next((module for module, routes in _ROUTES.items() if route in routes), "answers")


def modules(api: Api) -> dict[str, str]:
    homes: dict[str, str] = {}
    code = {}
    for module, title in _TITLES.items():
        imports = [f"from truecount.{home} import {name}" for name, home in homes.items()]
        wanted = [
            "Receipt",
            "CodedWarning",
            "Selection",
            *(its.shape for its in api.operations if module_of(its.name) == module),
        ]
        own = [name for name in dict.fromkeys(_with_their_parts(wanted, api)) if name not in homes]
        homes |= dict.fromkeys(own, module)
        imports.append("from typing import Any, Literal, NotRequired, TypedDict")
        code[module] = "\n".join(
            [f'"""{title}"""\n', *imports, *(_defined(its, api.schemas[its]) for its in own)]
        )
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
        lines.append(f"{field}: {kind if field in schema['required'] else f'NotRequired[{kind}]'}")
    return "\n    ".join(lines)
