"""For the sceptic: SQL of their own, and a recount from the raw rows."""

import hashlib

from typing_extensions import TypedDict

from truecount_api.answers import parameters
from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.shapes import CodedWarning, Difference, Rows, Verified
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.counting import verification
from truecount_queries.errors import NotFound, Unavailable
from truecount_queries.reports import catalogue
from truecount_queries.reports.audit.auditor import MAX_ROWS, Reach


class Views(TypedDict):
    """For each view, its columns and their types, in order."""

    views: dict[str, dict[str, str]]


def views(service: Service, *, with_content: bool) -> Answer[Views]:
    found: dict[str, dict[str, str]] = {}
    for column in service.store.auditor.columns(with_content=with_content):
        found.setdefault(column["table"], {})[column["name"]] = column["type"]
    return answer(service, not_sql("views"), {}, 0, lambda: ({"views": found}, []))


def sql(
    service: Service, body: parameters.Audit, asked: parameters.Parameters, *, with_content: bool
) -> Answer[Rows]:
    query = catalogue.Query("sql", 1, "", body.sql, hashlib.sha256(body.sql.encode()).hexdigest(), {})

    def read() -> tuple[Rows, list[CodedWarning]]:
        columns, rows, truncated = service.store.auditor.run(body.sql, Reach.of_audit(with_content=with_content))
        warnings = [coded("truncated", f"Only the first {MAX_ROWS:,} rows are shown.")] if truncated else []
        return {"columns": columns, "rows": rows, "truncated": truncated}, warnings

    return answer(service, query, {}, asked.wait, read)


def start_verifying(service: Service, asked: parameters.Period) -> Answer[Verified]:
    service.store.count.wait(asked.wait)
    service.store.verify(*asked.period())
    return verified(service)


def verified(service: Service) -> Answer[Verified]:
    job = service.store.verification
    if job is None:
        raise NotFound("No verification has been started since the service was.")
    running = job.running  # first, so that the rest is final if this is false
    if job.failure:
        raise Unavailable(job.failure, code="verification_failed")
    data: Verified = {
        "running": running,
        "rows_done": job.rows_done,
        "rows_total": job.rows_total,
        "sound": None if running else not (job.differing or job.differing_rollups),
        "decisions": job.decisions,
        "differing": job.differing,
        "differing_rollups": job.differing_rollups,
        "differences": [] if running else [_difference(row) for row in sorted(job.differences)],
    }
    bound = {"from": periods.rfc3339(job.start), "to": periods.rfc3339(job.end)}
    return answer(service, not_sql("verify", *bound), bound, 0, lambda: (data, []))


def _difference(found: verification.Difference) -> Difference:
    return {
        "what": found.kind,
        "id": found.id,
        "response_id": found.response_id or None,
        "time": periods.rfc3339(found.time_ns),
        "settled": found.settled or None,
        "recounted": found.recounted or None,
    }
