"""Repeated trials of cases."""

from collections.abc import Iterable, Iterator

from truecount_analysis.statistics import trials as statistics
from truecount_api.answers.advice.parameters import TrialsParameters
from truecount_api.answers.advice.shapes import SomeCases, Trials
from truecount_api.answers.envelope import Answer, Row, answer, coded, run
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.warnings import SelectionWarnings
from truecount_api.server.service import Service
from truecount_queries.reports import catalogue

DEFAULT_K = 20
EXAMPLES = 100


def trials(service: Service, asked: TrialsParameters) -> Answer[Trials]:
    query, bound = catalogue.find("trials", asked.version), asked.bind()

    def read() -> tuple[Trials, list[CodedWarning]]:
        usual = SelectionWarnings(service, asked, bound)
        rows = run(service, query, bound)
        scored = [row for row in rows if row["trials"]]
        tally = {(row["trials"], row["passes"]): row["cases"] for row in scored}
        ks = range(1, (asked.k or min(max((trials for trials, _ in tally), default=0), DEFAULT_K)) + 1)
        rate = statistics.rate(tally)
        data: Trials = {
            "source": asked.source,
            "cases": sum(tally.values()),
            "trials": sum(row["trials"] * row["cases"] for row in rows),
            "passes": sum(row["passes"] * row["cases"] for row in rows),
            "crashes": sum(row["crashes"] for row in rows),
            "errors": sum(row["errors"] for row in rows),
            "ungraded": sum(row["ungraded"] for row in rows),
            "pass_at_k": {str(k): statistics.pass_at(k, tally) for k in ks},
            "pass_hat_k": {str(k): statistics.pass_hat(k, tally) for k in ks},
            "standard_error": statistics.standard_error(tally),
            "pass_rate_ci": rate.interval() if rate else None,
            "interval_method": rate.method if rate else None,
            "always": _some(row for row in scored if row["passes"] == row["trials"]),
            "sometimes": _some(row for row in scored if 0 < row["passes"] < row["trials"]),
            "never": _some(row for row in scored if not row["passes"]),
        }
        return data, [*_warnings(data, rows), *usual.of_verdicts(asked.source)]

    return answer(service, query, bound, asked.wait, read)


def _some(rows: Iterable[Row]) -> SomeCases:
    found = list(rows)
    examples = sorted(case for row in found for case in row["examples"])
    return {"count": sum(row["cases"] for row in found), "examples": examples[:EXAMPLES]}


def _warnings(data: Trials, rows: list[Row]) -> Iterator[CodedWarning]:
    if not data["cases"]:
        yield coded("no_cases", f"No decision here has a `truecount.case.id` and a {data['source']} verdict.")
    elif data["standard_error"] is None:
        yield coded("no_spread", "There is no standard error, since no two cases differ in their rate.")
    if data["cases"] and None in data["pass_hat_k"].values():
        fewest = min(row["trials"] for row in rows if row["trials"])
        message = f"There is no figure for k above {fewest}, since a case has only so many scored trials."
        yield coded("too_few_trials", message)
    if data["source"] not in ("math", "reality", "provable"):
        yield coded("opinion", f"These figures rest on {data['source']}, which is no proof.")
    if count := data["errors"] + data["ungraded"]:
        yield coded(
            "trials_apart", f"Trials that neither passed nor failed, and are left out: {count:,}.", count
        )
    if count := sum(row["mixed"] for row in rows):
        message = (
            f"Trials that hold several models' decisions: {count:,}. If these are rivals, filter by `model`."
        )
        yield coded("several_models", message, count)
    yield from unnumbered(rows)


def unnumbered(rows: list[Row]) -> Iterator[CodedWarning]:
    """Nothing tells whether such decisions are one trial's steps, or repeats."""
    if count := sum(row["unnumbered"] for row in rows):
        message = (
            f"Trials that hold several decisions and have no `truecount.trial`: {count:,}. Each fails if any"
            " of its decisions does. If those are repeats, give each a number."
        )
        yield coded("trials_unnumbered", message, count)
