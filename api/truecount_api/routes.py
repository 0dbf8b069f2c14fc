"""The REST routes. Each only passes its parameters on."""

import json
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ValidationError

from truecount import advice, answers
from truecount.cascades import Cascades
from truecount_api import audits, counts, decisions, outcomes, parameters, quality, rebuild, receipts, upkeep
from truecount_api.access import Role
from truecount_api.advice import cascades, comparison, drift, gate, judges, routing, trials
from truecount_api.advice import parameters as takes
from truecount_api.answer import Answer
from truecount_api.problems import DOCUMENTED, reasons
from truecount_api.service import Service
from truecount_ingest.otlp.body import read_body
from truecount_ingest.otlp.memory_budget import MemoryBudget
from truecount_ingest.otlp.signals import MAX_BODY_BYTES
from truecount_queries.errors import Invalid

Body = TypeVar("Body", bound=BaseModel)

_REPEATABLE = {*parameters.FILTERS, "by", "queue", "status"}
_FILE = {"schema": {"type": "string"}}


async def _refuse_repeats(request: Request) -> None:
    """Left alone, the last value would win in silence."""
    for name in request.query_params:
        if name not in _REPEATABLE and "." not in name and len(request.query_params.getlist(name)) > 1:
            raise Invalid(f"{name!r} may be given only once.", code="invalid_parameter")


def routers(service: Service) -> list[APIRouter]:
    return [_reading(service), _advising(service), _writing(service), _administering(service)]


def router_for(role: Role, service: Service, prefix: str = "") -> APIRouter:
    async def authorize(request: Request) -> None:
        service.settings.access.require_of_request(role, request.headers)

    # The bearer scheme is there for the OpenAPI document; `authorize` does the checking.
    checks = [Depends(HTTPBearer(auto_error=False)), Depends(authorize), Depends(_refuse_repeats)]
    return APIRouter(prefix=f"/api/v1{prefix}", dependencies=checks, responses=DOCUMENTED, tags=[role])


def json_body(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    for name, part in schema.pop("$defs", {}).items():  # OpenAPI would seek them at its own root
        schema = json.loads(
            json.dumps(schema).replace(json.dumps({"$ref": f"#/$defs/{name}"}), json.dumps(part))
        )
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


async def json_of(request: Request, model: type[Body], max_bytes: int) -> Body:
    """Read here, and not by FastAPI, so that it is read after the token is checked and within a limit."""
    try:
        with MemoryBudget() as budget:
            return model.model_validate_json(await read_body(request, max_bytes, budget))
    except ValidationError as error:
        message = f"The body must be JSON with {' and '.join(model.model_fields)}. {reasons(error.errors())}"
        raise Invalid(message, code="invalid_parameter") from None


def _reading(service: Service) -> APIRouter:
    api = router_for("read", service)

    def is_admin(request: Request) -> bool:
        return "admin" in service.settings.access.roles(request.headers.get("authorization", ""))

    @api.get("/headline")
    def headline(asked: Annotated[parameters.HeadlineParameters, Query()]) -> Answer[answers.Headline]:
        """What a correct decision costs, wrong answers' spend included."""
        return counts.headline(service, asked)

    @api.get("/breakdown")
    def breakdown(
        request: Request, asked: Annotated[parameters.BreakdownParameters, Query()]
    ) -> Answer[answers.Breakdown]:
        """The headline for each combination of some keys."""
        return counts.breakdown(service, asked, with_content=is_admin(request))

    @api.get("/correction")
    def correction(asked: Annotated[parameters.HeadlineParameters, Query()]) -> Answer[answers.Correction]:
        """The flattering figure beside the true one."""
        return counts.correction(service, asked)

    @api.get("/agreement")
    def agreement(asked: Annotated[parameters.AgreementParameters, Query()]) -> Answer[answers.Agreement]:
        """Which of two sources calls a decision correct, among those that both have graded."""
        return counts.agreement(service, asked)

    @api.get("/spend")
    def spend(asked: Annotated[parameters.SpendParameters, Query()]) -> Answer[answers.Spend]:
        """Every call and dollar, once."""
        return counts.spend(service, asked)

    @api.get("/decisions")
    def list_decisions(
        asked: Annotated[parameters.DecisionsParameters, Query()],
    ) -> Answer[answers.Decisions]:
        """A page of decisions, latest first."""
        return decisions.page(service, asked)

    @api.get("/decisions/{id:path}")
    def decision(
        request: Request, id: str, asked: Annotated[parameters.Versioned, Query()]
    ) -> Answer[answers.DecisionDetail]:
        """One decision, by its id, a response id, a key or a conversation: its calls, costs and grades."""
        return decisions.explain(service, id, asked, with_content=is_admin(request))

    @api.get("/traces/{id}")
    def trace(id: str, asked: Annotated[parameters.Versioned, Query()]) -> Answer[answers.Trace]:
        """A trace's spans, with no content."""
        return decisions.trace(service, id, asked)

    @api.get("/quality")
    def data_quality(asked: Annotated[parameters.Scope, Query()]) -> Answer[answers.Quality]:
        """What keeps the number from being trusted, worst first, each with its cure."""
        return quality.quality(service, asked)

    @api.get("/queries")
    def queries(asked: Annotated[parameters.Parameters, Query()]) -> Answer[answers.Queries]:
        """Every version of every query, with its SQL."""
        return receipts.queries(service, asked)

    @api.get("/queries/{name}")
    def query(name: str, asked: Annotated[parameters.Versioned, Query()]) -> Answer[answers.QueryText]:
        """One query, with its SQL."""
        return receipts.query(service, name, asked)

    @api.post("/sql", openapi_extra=json_body(parameters.Audit))
    async def sql(request: Request, asked: Annotated[parameters.Parameters, Query()]) -> Answer[answers.Rows]:
        """Run one SELECT over the public views."""
        text = (await json_of(request, parameters.Audit, 2**20)).sql
        return await run_in_threadpool(audits.sql, service, text, asked, with_content=is_admin(request))

    return api


def _advising(service: Service) -> APIRouter:
    api = router_for("read", service)

    @api.get("/trials")
    def repeated_trials(asked: Annotated[takes.TrialsParameters, Query()]) -> Answer[advice.Trials]:
        """pass@k and pass^k over repeated trials of cases."""
        return trials.trials(service, asked)

    @api.get("/compare")
    def compare(asked: Annotated[takes.CompareParameters, Query()]) -> Answer[advice.Comparison]:
        """Whether a candidate is better than a baseline, worse, or no worse."""
        return comparison.compare(service, asked)

    @api.get("/gate")
    def release_gate(asked: Annotated[takes.GateParameters, Query()]) -> Answer[advice.Gate]:
        """Whether a candidate may be released."""
        return gate.gate(service, asked)

    @api.get("/routing")
    def routing_advice(asked: Annotated[takes.RoutingParameters, Query()]) -> Answer[advice.Routing]:
        """For each type of decision, the cheapest model that is good enough."""
        return routing.routing(service, asked)

    @api.get("/cascades")
    def find_cascades(asked: Annotated[takes.CascadesParameters, Query()]) -> Answer[Cascades]:
        """The orders in which to try models, behind a checker, that nothing beats on both rate and cost."""
        return cascades.cascades(service, asked)

    @api.get("/judges")
    def list_judges(asked: Annotated[takes.JudgesParameters, Query()]) -> Answer[advice.Judges]:
        """How often each judge is wrong on each question, against proofs or a person's audit."""
        return judges.judges(service, asked)

    @api.get("/judges/sample")
    def audit_sample(asked: Annotated[takes.SampleParameters, Query()]) -> Answer[advice.AuditSample]:
        """Questions that only a judge has answered, drawn at random for a person to audit."""
        return judges.sample(service, asked)

    @api.get("/drift")
    def find_drift(asked: Annotated[takes.DriftParameters, Query()]) -> Answer[advice.Drift]:
        """What has changed lately, against an earlier window."""
        return drift.drift(service, asked)

    return api


def _writing(service: Service) -> APIRouter:
    api = router_for("write", service)
    body = {"required": True, "content": {"text/csv": _FILE, "application/x-ndjson": _FILE}}

    @api.post("/grades", openapi_extra={"requestBody": body})
    async def import_grades(
        request: Request, asked: Annotated[parameters.ImportParameters, Query()]
    ) -> Answer[answers.Imported]:
        """Store a file of outcomes. `column.FIELD=NAME` renames a column; `default.FIELD=VALUE` adds one."""
        with MemoryBudget() as budget:
            data, kind = (
                await read_body(request, MAX_BODY_BYTES, budget),
                request.headers.get("content-type", ""),
            )
            return await run_in_threadpool(outcomes.import_grades, service, data, kind, asked)

    return api


def _administering(service: Service) -> APIRouter:
    api = router_for("admin", service, "/admin")

    @api.post("/verify")
    def start_verifying(asked: Annotated[parameters.Period, Query()]) -> Answer[answers.Verified]:
        """Start to recount from the raw rows alone, and to compare a period with what is settled."""
        return audits.start_verifying(service, asked)

    @api.get("/verify")
    def verified(_: Annotated[parameters.Parameters, Query()]) -> Answer[answers.Verified]:
        """How far the verification has come, and then what differs."""
        return audits.verified(service)

    @api.post("/rebuild")
    def start_rebuild(_: Annotated[parameters.Parameters, Query()]) -> Answer[answers.Rebuild]:
        """Read the config file again, and recount history from the raw rows."""
        return rebuild.start(service)

    @api.get("/rebuild")
    def rebuild_progress(_: Annotated[parameters.Parameters, Query()]) -> Answer[answers.Rebuild]:
        """How far a recount has come."""
        return rebuild.progress(service)

    @api.post("/forget")
    def forget(asked: Annotated[parameters.ForgetParameters, Query()]) -> Answer[answers.Forgotten]:
        """Start to erase one service, run, trace, key or label value, and say what goes."""
        return upkeep.forget(service, asked)

    @api.get("/forget")
    def erasing(_: Annotated[parameters.Parameters, Query()]) -> Answer[answers.Erasing]:
        """How far erasing has come."""
        return upkeep.erasing(service)

    @api.post("/backup")
    def back_up(asked: Annotated[parameters.BackupParameters, Query()]) -> Answer[answers.Backup]:
        """Back the store up, and answer when that is done."""
        return upkeep.back_up(service, asked)

    @api.post("/restore")
    def restore(asked: Annotated[parameters.RestoreParameters, Query()]) -> Answer[answers.Backup]:
        """Add a backup's data to the store, and answer when that is done."""
        return upkeep.restore(service, asked)

    return api
