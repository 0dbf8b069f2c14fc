"""The REST routes. Each only passes its parameters on."""

import asyncio
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from truecount import answers
from truecount_api import counts, decisions, outcomes, parameters, quality, rebuild, receipts
from truecount_api.answer import Answer
from truecount_api.problems import DOCUMENTED
from truecount_ingest.body import read_body
from truecount_ingest.otlp.signals import MAX_BODY_BYTES
from truecount_queries.errors import Invalid
from truecount_queries.store import Store

_REPEATABLE = {*parameters.ROLLED_UP, *parameters.NOT_ROLLED_UP, "by"}
_FILE = {"schema": {"type": "string"}}


async def _refuse_repeats(request: Request) -> None:
    """Left alone, the last value would win in silence."""
    for name in request.query_params:
        if name not in _REPEATABLE and "." not in name and len(request.query_params.getlist(name)) > 1:
            raise Invalid(f"{name!r} may be given only once.", code="invalid_parameter")


def router(store: Store, config: Path | None) -> APIRouter:
    api = APIRouter(prefix="/api/v1", dependencies=[Depends(_refuse_repeats)], responses=DOCUMENTED)

    @api.get("/headline")
    def headline(asked: Annotated[parameters.HeadlineParameters, Query()]) -> Answer[answers.Headline]:
        """What a correct decision costs, wrong answers' spend included."""
        return counts.headline(store, asked)

    @api.get("/breakdown")
    def breakdown(asked: Annotated[parameters.BreakdownParameters, Query()]) -> Answer[answers.Breakdown]:
        """The headline for each combination of some keys."""
        return counts.breakdown(store, asked)

    @api.get("/correction")
    def correction(asked: Annotated[parameters.HeadlineParameters, Query()]) -> Answer[answers.Correction]:
        """The flattering figure beside the true one."""
        return counts.correction(store, asked)

    @api.get("/agreement")
    def agreement(asked: Annotated[parameters.AgreementParameters, Query()]) -> Answer[answers.Agreement]:
        """Which of two sources calls a decision correct, among those that both have graded."""
        return counts.agreement(store, asked)

    @api.get("/spend")
    def spend(asked: Annotated[parameters.SpendParameters, Query()]) -> Answer[answers.Spend]:
        """Every call and dollar, once."""
        return counts.spend(store, asked)

    @api.get("/decisions")
    def list_decisions(
        asked: Annotated[parameters.DecisionsParameters, Query()],
    ) -> Answer[answers.Decisions]:
        """A page of decisions, latest first."""
        return decisions.page(store, asked)

    @api.get("/decisions/{id:path}")
    def decision(id: str, asked: Annotated[parameters.Versioned, Query()]) -> Answer[answers.DecisionDetail]:
        """One decision, by its id or a response id: its calls, its cost's origin, and which grades stand."""
        return decisions.explain(store, id, asked)

    @api.get("/quality")
    def data_quality(asked: Annotated[parameters.Scope, Query()]) -> Answer[answers.Quality]:
        """What keeps the number from being trusted, worst first, each with its cure."""
        return quality.quality(store, asked)

    @api.get("/queries")
    def queries(asked: Annotated[parameters.Parameters, Query()]) -> Answer[answers.Queries]:
        """Every version of every query, with its SQL."""
        return receipts.queries(store, asked)

    @api.get("/queries/{name}")
    def query(name: str, asked: Annotated[parameters.Versioned, Query()]) -> Answer[answers.QueryText]:
        """One query, with its SQL."""
        return receipts.query(store, name, asked)

    body = {"required": True, "content": {"text/csv": _FILE, "application/x-ndjson": _FILE}}

    @api.post("/grades", openapi_extra={"requestBody": body})
    async def import_grades(
        request: Request, asked: Annotated[parameters.ImportParameters, Query()]
    ) -> Answer[answers.Imported]:
        """Store a file of outcomes. `column.FIELD=NAME` renames a column; `default.FIELD=VALUE` fills one in."""
        data, content_type = await read_body(request, MAX_BODY_BYTES), request.headers.get("content-type", "")
        return await asyncio.to_thread(outcomes.import_grades, store, data, content_type, asked)

    @api.post("/admin/rebuild")
    def start_rebuild(_: Annotated[parameters.Parameters, Query()]) -> Answer[answers.Rebuild]:
        """Read the config file again, and recount history from the raw rows."""
        return rebuild.start(store, config)

    @api.get("/admin/rebuild")
    def rebuild_progress(_: Annotated[parameters.Parameters, Query()]) -> Answer[answers.Rebuild]:
        """How far a recount has come."""
        return rebuild.progress(store)

    return api
