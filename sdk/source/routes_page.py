"""The manual's page of REST routes, which are also the client's methods and the MCP tools."""

from sdk.source.markdown import names, page
from sdk.source.openapi import Api, Operation, Parameter

_INTRODUCTION = """\
Paths are under `/api/v1`. Each heading gives a route, its method in the [Python client](client.md), and the
[token](../guides/serving.md#access) that it needs. [The REST API](api.md) explains what all answers share.
Every route takes `wait`."""

# It gives a file and no answer, so it is not among the endpoints.
_EXPORT = """\
### `GET /statements/{name}/export` (export_statement, read)

A statement as a file. `format` is `html` for one page to print, which is the default, or `xlsx` for a
workbook. `by` is as for `statement`."""


def routes_page(api: Api) -> str:
    [headline] = (its for its in api.operations if its.name == "headline")
    shared = _described(headline)
    first_routes = {
        parameter: its.name for its in reversed(api.operations) for parameter in _described(its).items()
    }
    tools = (its.name for its in api.operations if (its.method, its.role) == ("GET", "read"))
    return page(
        "REST routes and MCP tools",
        _INTRODUCTION,
        "## Shared parameters",
        _listed(shared),
        "## MCP tools",
        f"Each of these takes the parameters of the route with that name: {names(tools)}.",
        "## Routes",
        *(_section(its, api, shared, first_routes) for its in api.operations),
        _EXPORT,
    )


def _section(
    operation: Operation, api: Api, shared: dict[str, str], first_routes: dict[tuple[str, str], str]
) -> str:
    """A parameter that several routes have is explained at the first of them."""
    described = _described(operation)
    own = {name: text for name, text in described.items() if shared.get(name) != text}
    for name, text in own.items():
        if (first := first_routes[name, text]) != operation.name:
            own[name] = f"As for `{first}`."
    sentences = [operation.description, _shared_taken(described, shared)]
    if fields := api.schemas[operation.shape].get("properties"):
        sentences.append(f"Gives {names(fields)}.")
    heading = f"### `{operation.method} /{operation.path}` ({operation.name}, {operation.role})"
    return "\n\n".join(filter(None, [heading, " ".join(filter(None, sentences)), _listed(own)]))


def _shared_taken(described: dict[str, str], shared: dict[str, str]) -> str:
    """Names those that it takes or those that it lacks, whichever are fewer."""
    taken = [name for name, text in shared.items() if described.get(name) == text]
    lacked = [name for name in shared if name not in described]
    if not lacked:
        return "Takes the shared parameters."
    if len(lacked) < len(taken):
        return f"Takes the shared parameters except {names(lacked)}."
    return f"Takes {names(taken)}." if set(taken) - {"wait"} else ""


def _described(operation: Operation) -> dict[str, str]:
    families = {f"{prefix}KEY": text for prefix, text in operation.families.items()}
    return {its.name: _description(its) for its in operation.parameters} | families


def _description(parameter: Parameter) -> str:
    schema, sentences = parameter.schema, [parameter.description]
    if parameter.choices:
        sentences.append(f"One of {names(parameter.choices)}.")
    if parameter.defaults:
        sentences.append(f"Default: {names(parameter.defaults)}.")
    if "maximum" in schema:
        sentences.append(f"At most {schema['maximum']:,.10g}.")
    if parameter.is_required:
        sentences.append("Required.")
    return " ".join(sentences)


def _listed(described: dict[str, str]) -> str:
    """Parameters that are described alike share a line."""
    lines = (
        f"- {names(name for name in described if described[name] == text)}: {text}"
        for text in dict.fromkeys(described.values())
    )
    return "\n".join(lines)
