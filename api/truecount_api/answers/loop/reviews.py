"""What a reviewer does with a candidate, short of promoting it."""

import logging
import time
from collections.abc import Mapping
from typing import Any, cast

from truecount_analysis.triage.ranking import Factors
from truecount_api.answers.advice.parameters import invalid
from truecount_api.answers.envelope import Answer, Row, answer, not_sql
from truecount_api.answers.loop import candidates, shapes
from truecount_api.answers.loop.parameters import Reviewing, ReviewParameters, online
from truecount_api.answers.loop.standing import Standings
from truecount_api.answers.parameters import Parameters
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.errors import Conflict, Invalid
from truecount_queries.reports.loop.ledgers import Review

log = logging.getLogger(__name__)

_TAKES = {"merge": {"into"}, "fixed": {"at", "agent_revision"}, "override": set(Factors._fields)}


def reviews(service: Service, asked: Parameters) -> Answer[shapes.Reviews]:
    def read() -> tuple[shapes.Reviews, list[CodedWarning]]:
        return {"rows": [_shown(review) for review in reversed(service.store.reviews.read())]}, []

    return answer(service, not_sql("reviews"), {}, asked.wait, read)


def review(service: Service, id: str, asked: ReviewParameters) -> Answer[shapes.Review]:
    given = asked.model_dump(include=set.union(*_TAKES.values()), exclude_none=True)
    if stray := given.keys() - _TAKES.get(asked.action, set()):
        raise invalid(f"{asked.action} takes no {min(stray)}.")
    service.store.count.wait(asked.wait)
    with service.store.reviews.turn:
        standings = Standings(service)
        cluster = _cluster(service, standings, id)
        refuse_if_changed(standings, id, standings.status(cluster), asked)
        detail: dict[str, Any] = given
        if asked.action == "merge":
            detail = {"into": _target(service, standings, cluster, asked.into)}
        elif asked.action == "fixed":
            given.pop("at", None)  # it may be relative, and the time that it came to is kept
            detail = given | {"time_ns": _fixed_at(standings, cluster, asked)}
        # Reopening one that was merged sets it apart again.
        candidate = id if asked.action == "reopen" else cluster["candidate"]
        record(service, candidate, asked.action, asked, detail)
        stored = next(its for its in reversed(service.store.reviews.read()) if its.candidate == candidate)
    return answer(service, not_sql("review"), {}, 0, lambda: (_shown(stored), []))


def refuse_if_changed(standings: Standings, id: str, status: shapes.Status, asked: Reviewing) -> None:
    """A review that was meant for the candidate as it was must not fall on what it has become."""
    taker = standings.taken_in_by(id)
    now = status if taker == id else "merged"
    # Whether a fix has held depends on the period that the reviewer looked at.
    if asked.expect in (None, now) or {asked.expect, now} == {"fixed", "reopened"}:
        return
    became = f"merged into {taker}" if now == "merged" else now
    raise Conflict(f"Nothing was done, as this candidate is now {became}.", code="candidate_changed")


def record(service: Service, candidate: str, action: str, by: Reviewing, detail: Mapping[str, Any]) -> None:
    service.store.reviews.add(candidate, action, by.reviewer, candidates.redactor(service)(by.note), detail)
    extra = {"candidate": candidate, "action": action, "reviewer": by.reviewer}
    log.info("A review of the candidate %s: %s.", candidate, action, extra=extra)


def _cluster(service: Service, standings: Standings, id: str) -> Row:
    if not (found := candidates.clusters(service, online(), standings, standings.taken_in_by(id))):
        raise candidates.unknown(id)
    return found[0]


def _target(service: Service, standings: Standings, cluster: Row, into: str | None) -> str:
    if not into:
        raise invalid("merge needs `into`.")
    target = _cluster(service, standings, into)
    if target["candidate"] == cluster["candidate"]:
        raise invalid("These are one candidate already.")
    if target["type"] != cluster["type"]:
        raise invalid(
            "Only candidates of one decision type can be merged, since a rate is a share of its type."
        )
    return str(target["candidate"])


def _fixed_at(standings: Standings, cluster: Row, asked: ReviewParameters) -> int:
    now = time.time_ns()
    if asked.agent_revision is None:
        at = now if asked.at is None else periods.parse("at", asked.at, periods.zone("UTC"), now)
        if at > now:
            # It would leave the queue, and nothing could reopen it until then.
            raise invalid(f"{periods.rfc3339(at)} is yet to come. A time that states no zone is in UTC.")
        return at
    if asked.at is not None:
        raise invalid("Give `at` or `agent_revision`, not both.")
    firsts = {row["agent_revision"]: row["first_ns"] for row in standings.revisions(cluster["type"])}
    if (first := firsts.get(asked.agent_revision)) is None:
        message = f"No online decision of this type has the revision {asked.agent_revision!r} yet."
        raise Invalid(f"{message} Say this once it is live, or give `at`.", code="unknown_value")
    return int(first)


def _shown(review: Review) -> shapes.Review:
    detail = {
        name.removesuffix("_ns"): periods.rfc3339(value) if name.endswith("_ns") else value
        for name, value in review.detail.items()
    }
    stated = {
        "time": periods.rfc3339(review.time),
        "reviewer": review.reviewer or None,
        "note": review.note or None,
    }
    return cast(shapes.Review, vars(review) | stated | {"detail": detail})
