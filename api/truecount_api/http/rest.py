"""Makes a REST route of each endpoint."""

import inspect
import json
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ValidationError

from truecount_api.answers.envelope import Answer
from truecount_api.answers.parameters import Parameters, Upload
from truecount_api.endpoints import ENDPOINTS, Endpoint
from truecount_api.http.problems import DOCUMENTED, reasons
from truecount_api.server.access import Role
from truecount_api.server.service import Service
from truecount_ingest.otlp.body import read_body
from truecount_ingest.otlp.memory_budget import MemoryBudget
from truecount_queries.errors import BadParameter, Invalid


def router() -> APIRouter:
    """Its routes find the service in their application's `state.service`."""
    api = APIRouter(prefix="/api/v1", responses=DOCUMENTED)
    for endpoint in ENDPOINTS:
        api.add_api_route(
            endpoint.path,
            _handler(endpoint),
            methods=[endpoint.method],
            name=endpoint.name,
            operation_id=endpoint.name,
            description=endpoint.description,
            tags=[endpoint.role],
            # The bearer scheme is there for the OpenAPI document, and checks nothing.
            dependencies=[
                Depends(HTTPBearer(auto_error=False)),
                Depends(guard(endpoint.role, endpoint.types["asked"])),
            ],
            openapi_extra=_for_clients(endpoint) | _described_body(endpoint),
        )
    return api


def _handler(endpoint: Endpoint) -> Callable[..., Answer[Any]]:
    def handle(request: Request, **given: Any) -> Answer[Any]:
        service: Service = request.app.state.service
        roles = service.settings.access.roles(request.headers.get("authorization", ""))
        return endpoint.call(service, with_content="admin" in roles, **given)

    asked = endpoint.types["asked"]
    takes: dict[str, Any] = {"request": Request, "asked": Annotated[asked, Query()]}
    takes |= dict.fromkeys(endpoint.path_parts, str)
    if endpoint.max_body_bytes:
        takes["body"] = Annotated[Any, Depends(_body_reader(endpoint), scope="function")]
    # FastAPI reads a route's parameters and its answer's shape from this.
    handle.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=its)
            for name, its in takes.items()
        ],
        return_annotation=endpoint.types["return"],
    )
    return handle


def guard(role: Role, asked: type[Parameters]) -> Callable[[Request], Any]:
    single = asked.names() - asked.repeatable()

    async def check(request: Request) -> None:
        request.app.state.service.settings.access.require_of_request(role, request.headers)
        for name in sorted(single):
            if len(request.query_params.getlist(name)) > 1:  # FastAPI would silently take the last
                raise BadParameter(name, f"{name!r} may be given only once.")

    return check


def _body_reader(endpoint: Endpoint) -> Callable[[Request], AsyncIterator[Any]]:
    """FastAPI would read a body before the token is checked, and with no limit."""
    model = endpoint.types["body"]

    async def read(request: Request) -> AsyncIterator[Upload | BaseModel]:
        with MemoryBudget() as budget:
            data = await read_body(request, endpoint.max_body_bytes, budget)
            if model is Upload:
                yield Upload(data, request.headers.get("content-type", ""))
            else:
                yield _parsed(data, model)

    return read


def _parsed(data: bytes, model: type[BaseModel]) -> BaseModel:
    try:
        return model.model_validate_json(data)
    except ValidationError as error:
        message = f"The body must be JSON with {' and '.join(model.model_fields)}. {reasons(error.errors())}"
        raise Invalid(message, code="invalid_parameter") from None


def _for_clients(endpoint: Endpoint) -> dict[str, Any]:
    """What OpenAPI has no words for, and the client is generated from."""
    stated = {
        "x-families": endpoint.types["asked"].families,
        "x-positional": endpoint.positional,
        "x-slow": endpoint.is_slow,
    }
    return {name: value for name, value in stated.items() if value}


def _described_body(endpoint: Endpoint) -> dict[str, Any]:
    if not endpoint.max_body_bytes:
        return {}
    model = endpoint.types["body"]
    schema: dict[str, Any] = {"description": "A file."} if model is Upload else model.model_json_schema()
    for name, part in schema.pop("$defs", {}).items():  # OpenAPI would seek them at its own root
        schema = json.loads(
            json.dumps(schema).replace(json.dumps({"$ref": f"#/$defs/{name}"}), json.dumps(part))
        )
    content = {media_type: {"schema": schema} for media_type in endpoint.media_types}
    return {"requestBody": {"required": model is not Upload, "content": content}}
