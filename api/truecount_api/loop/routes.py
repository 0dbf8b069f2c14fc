"""The loop's routes. A draft holds content, so a reviewer needs the administrator's token."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from truecount import loop
from truecount_api import parameters
from truecount_api.answer import Answer
from truecount_api.loop import candidates, measures, promotion, reviews, suite
from truecount_api.loop import parameters as takes
from truecount_api.routes import json_body, json_of, router_for
from truecount_api.service import Service

Plain = Annotated[parameters.Parameters, Query()]


def routers(service: Service) -> list[APIRouter]:
    reading, writing, reviewing = (router_for(role, service) for role in ("read", "write", "admin"))

    @reading.get("/candidates")
    def list_candidates(asked: Annotated[takes.CandidatesParameters, Query()]) -> Answer[loop.Candidates]:
        """Clusters of failures and of unusual decisions, those that most deserve a case first."""
        return candidates.candidates(service, asked)

    @reading.get("/candidates/{id}")
    def candidate(id: str, asked: Annotated[takes.Clustered, Query()]) -> Answer[loop.Candidate]:
        """One candidate, or the one that it was merged into."""
        return candidates.candidate(service, id, asked)

    @reviewing.post("/candidates/{id}/promote")
    def promote(id: str, asked: Annotated[takes.PromoteParameters, Query()]) -> Answer[loop.Promotion]:
        """Draft cases from a candidate, unless the suite has them."""
        return promotion.promote(service, id, asked)

    @reviewing.post("/candidates/{id}/review")
    def review(id: str, asked: Annotated[takes.ReviewParameters, Query()]) -> Answer[loop.Review]:
        """Dismiss a candidate, merge it, override its factors, mark its fix or reopen it."""
        return reviews.review(service, id, asked)

    @reading.get("/reviews")
    def list_reviews(asked: Plain) -> Answer[loop.Reviews]:
        """All that reviewers have done, latest first."""
        return reviews.reviews(service, asked)

    @writing.post("/cases", openapi_extra=json_body(takes.Registration))
    async def register(request: Request, _: Plain) -> Answer[loop.Registered]:
        """Register a run's cases, by their ids and digests."""
        return await run_in_threadpool(
            suite.register, service, await json_of(request, takes.Registration, 8 * 2**20)
        )

    @reading.get("/suite")
    def suite_health(asked: Annotated[parameters.Period, Query()]) -> Answer[loop.SuiteHealth]:
        """The health of each case that has run, with advice."""
        return suite.suite(service, asked)

    @reading.get("/loop")
    def loop_measures(asked: Annotated[parameters.Period, Query()]) -> Answer[loop.Loop]:
        """The loop's own measures, and each promoted cluster's rate before and after its fix."""
        return measures.loop(service, asked)

    return [reading, writing, reviewing]
