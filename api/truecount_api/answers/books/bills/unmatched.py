"""The single calls on which a bill and the count differ."""

from pydantic import Field

from truecount_api.answers.books.bills.comparison import Comparison, Days
from truecount_api.answers.books.bills.reconciliation import Providers, ReconciliationParameters
from truecount_api.answers.books.bills.shapes import CallMatch, UnmatchedCall, UnmatchedCalls
from truecount_api.answers.envelope import Answer, Row, answer, coded, run
from truecount_api.answers.parameters import Period
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.reports import catalogue


class UnmatchedParameters(Period):
    provider: Providers
    match: CallMatch | None = Field(None, description="Only the calls that differ in this way.")
    limit: int = Field(100, ge=1, le=100_000, description="Only so many of the greatest differences.")


def unmatched_calls(service: Service, asked: UnmatchedParameters) -> Answer[UnmatchedCalls]:
    start, end = map(periods.rfc3339, asked.period())
    days = Days.touched_by({"from": start, "to": end})
    bound = days.bound() | {"provider": asked.provider, "match": asked.match or "", "limit": asked.limit + 1}
    query = catalogue.find("unmatched_calls")

    def read() -> tuple[UnmatchedCalls, list[CodedWarning]]:
        found = Comparison(service, ReconciliationParameters.model_validate({}).bind(), days, asked.provider)
        if not any(its.export.kind == "calls" for its in found.billed):
            message = "No bill of this selection lists single calls, as OpenRouter's activity does."
            return {"rows": []}, [coded("no_bill", message)]
        sellers = {
            "\x1e".join((str(its.day), its.call_model, its.price_name, its.id_prefix)): cell.provider
            for cell in found.cells
            for its in cell.counted
            if cell.lists_calls and its.has_id and not its.billed_provider
        }
        rows = run(service, query, bound | {"placed": ["", *sellers], "sellers": ["", *sellers.values()]})
        more = coded("truncated", f"There are more than these {asked.limit:,} calls. Raise `limit`.")
        return {"rows": list(map(_call, rows[: asked.limit]))}, [more] if len(rows) > asked.limit else []

    return answer(service, query, bound, asked.wait, read)


def _call(row: Row) -> UnmatchedCall:
    billed, counted = row["its_billed_usd"], row["counted_usd"]
    return {
        "match": row["its_match"],
        "time": periods.rfc3339(row["time"]),
        "provider": row["its_provider"],
        "model": row["its_model"] or None,
        "response_id": row["response_id"] or None,
        "trace_id": row["trace_id"] or None,
        "billed_usd": None if billed is None else float(billed),
        "counted_usd": None if counted is None else float(counted),
    }
