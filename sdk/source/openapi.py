"""Reads the service's OpenAPI document, and writes its schemas as Python types."""

import re
from typing import Any, NamedTuple

from fastapi import FastAPI

from truecount_api.endpoints import ENDPOINTS
from truecount_api.http import rest

Schema = dict[str, Any]

_PLAIN = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_PACKAGES = {its.name: its.function.__module__.rpartition(".")[0] for its in ENDPOINTS}


class Parameter(NamedTuple):
    name: str
    schema: Schema  # without the null of an optional one, and with its references resolved
    description: str
    is_required: bool

    @property
    def choices(self) -> list[str]:
        one = self.schema.get("items", self.schema)
        return [value for its in one.get("anyOf", [one]) for value in its.get("enum", ())]

    @property
    def defaults(self) -> list[object]:
        """Empty where the default is nothing, zero or false."""
        default = self.schema.get("default") or []
        return default if isinstance(default, list) else [default]


class Operation(NamedTuple):
    name: str
    method: str
    path: str
    description: str
    role: str
    path_parts: list[str]
    parameters: list[Parameter]
    families: dict[str, str]
    positional: list[str]
    has_body: bool
    is_slow: bool
    shape: str  # of the answer's data
    package: str  # that its function is in


class Api(NamedTuple):
    operations: list[Operation]
    schemas: dict[str, Schema]


def read() -> Api:
    app = FastAPI()
    app.include_router(rest.router())
    document = app.openapi()
    schemas = document["components"]["schemas"]
    return Api(
        [
            _operation(path.removeprefix("/api/v1/"), method.upper(), stated, schemas)
            for path, methods in document["paths"].items()
            for method, stated in methods.items()
        ],
        schemas,
    )


def name_in(reference: Schema) -> str:
    return str(reference["$ref"].rpartition("/")[2])


def python_type(schema: Schema) -> str:
    match schema:
        case {"$ref": _}:
            return name_in(schema)
        case {"anyOf": options}:
            return " | ".join(map(python_type, options))
        case {"enum": values}:
            return f"Literal{values}"
        case {"const": value}:
            return f"Literal{[value]}"
        case {"prefixItems": items}:
            return f"tuple[{', '.join(map(python_type, items))}]"
        case {"type": "array", "items": item}:
            return f"list[{python_type(item)}]"
        case {"type": "object", "additionalProperties": dict(value)}:
            return f"dict[str, {python_type(value)}]"
        case {"type": "object"}:
            return "dict[str, Any]"
        case {"type": kind}:
            return _PLAIN[kind]
    return "Any"


def _operation(path: str, method: str, stated: Schema, schemas: dict[str, Schema]) -> Operation:
    envelope = schemas[name_in(stated["responses"]["200"]["content"]["application/json"]["schema"])]
    return Operation(
        stated["operationId"],
        method,
        path,
        stated["description"],
        stated["tags"][0],
        re.findall(r"\{(\w+)\}", path),
        [_parameter(its, schemas) for its in stated["parameters"] if its["in"] == "query"],
        stated.get("x-families", {}),
        stated.get("x-positional", []),
        "requestBody" in stated,
        stated.get("x-slow", False),
        name_in(envelope["properties"]["data"]),
        _PACKAGES[stated["operationId"]],
    )


def _parameter(stated: Schema, schemas: dict[str, Schema]) -> Parameter:
    if "description" not in stated:
        raise ValueError(f"Give the parameter {stated['name']!r} a description. It becomes an option's help.")
    schema = dict(stated["schema"])
    schema |= next(iter(schema.pop("anyOf", ())), {})
    if "$ref" in schema:
        schema = schemas[name_in(schema)]
    return Parameter(stated["name"], schema, stated["description"], stated["required"])
