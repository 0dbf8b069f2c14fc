"""The counts: the headline, its breakdown and correction, and agreement."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from truecount_analysis.statistics import costs
from truecount_analysis.statistics.intervals import Clusters
from truecount_analysis.statistics.samples import Costs, Sample
from truecount_api.answers import parameters
from truecount_api.answers.decisions import grade_words
from truecount_api.answers.envelope import Answer, Row, answer, run
from truecount_api.answers.graders import standing
from truecount_api.answers.shapes import (
    Agreement,
    Breakdown,
    CodedWarning,
    Correction,
    Crashes,
    Figures,
    Headline,
)
from truecount_api.answers.warnings import SelectionWarnings, unpriced
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.errors import Invalid
from truecount_queries.reports import catalogue

MAX_BREAKDOWN_ROWS = 100_000


def headline(service: Service, asked: parameters.HeadlineParameters) -> Answer[Headline]:
    query, bound = catalogue.find("headline", asked.version), asked.bind()

    def read() -> tuple[Headline, list[CodedWarning]]:
        [row] = run(service, query, bound)
        usual = SelectionWarnings(service, asked, bound, row)
        [found] = _with_intervals(service, [row], bound | {"by": []})
        return {**found, **crashes(row), "coverage": row["coverage"]}, warnings(
            service, usual, asked, bound, [row]
        )

    return answer(service, query, bound, asked.wait, read)


def breakdown(
    service: Service, asked: parameters.BreakdownParameters, *, with_content: bool = False
) -> Answer[Breakdown]:
    query, bound = (
        catalogue.find("breakdown", asked.version),
        asked.bind() | {"limit": MAX_BREAKDOWN_ROWS + 1},
    )

    def read() -> tuple[Breakdown, list[CodedWarning]]:
        usual = SelectionWarnings(service, asked, bound)
        rows = sorted(run(service, query, bound), key=lambda row: keys_of(row, asked.by))
        if len(rows) > MAX_BREAKDOWN_ROWS:
            message = (
                f"This breakdown has over {MAX_BREAKDOWN_ROWS:,} rows. Narrow the filters, or use fewer keys."
            )
            raise Invalid(message, code="too_many_rows")
        table = [
            {**shown_keys(row, asked.by, asked.tz), **found, **crashes(row)}
            for row, found in zip(rows, _with_intervals(service, rows, bound), strict=True)
        ]
        if "reason" in asked.by and not with_content:
            grade_words.redact_reasons(service, table)
        return {"by": asked.by, "rows": table}, warnings(service, usual, asked, bound, rows)

    return answer(service, query, bound, asked.wait, read)


def correction(service: Service, asked: parameters.HeadlineParameters) -> Answer[Correction]:
    query, bound = catalogue.find("correction", asked.version), asked.bind()

    def read() -> tuple[Correction, list[CodedWarning]]:
        [row] = run(service, query, bound)
        usual = SelectionWarnings(service, asked, bound, row)
        data: Correction = {
            "source": bound["source"],
            "naive": {
                "spend_usd": float(row["naive_spend"]),
                "correct": row["naive_correct"],
                "cost_per_correct_usd": row["naive_cost_per_correct_usd"],
            },
            "true": {
                "spend_usd": float(row["spend"]),
                "correct": row["correct"],
                "cost_per_correct_usd": row["cost_per_correct_usd"],
            },
            "factor": row["factor"],
        }
        return data, warnings(service, usual, asked, bound, [row])

    return answer(service, query, bound, asked.wait, read)


def agreement(service: Service, asked: parameters.AgreementParameters) -> Answer[Agreement]:
    query, bound = catalogue.find("agreement", asked.version), asked.bind()

    def read() -> tuple[Agreement, list[CodedWarning]]:
        [row] = run(service, query, bound)
        usual = SelectionWarnings(service, asked, bound, row)
        data: Agreement = {
            "a": asked.a,
            "b": asked.b,
            "both": row["both"],
            "only_a": row["only_a"],
            "only_b": row["only_b"],
            "neither": row["neither"],
        }
        return data, usual.of_verdicts(asked.a, asked.b)

    return answer(service, query, bound, asked.wait, read)


def _with_intervals(service: Service, rows: list[Row], bound: dict[str, Any]) -> list[Figures]:
    samples = {}
    if any(may_cluster(row) for row in rows):
        for row in run(
            service,
            "cases",
            bound | {"groupings": [bound["by"]], "limit": MAX_BREAKDOWN_ROWS},
        ):
            samples[keys_of(row, bound["by"])] = in_cases(row)
    return [figures(row, bound["source"], samples.get(keys_of(row, bound["by"]))) for row in rows]


def figures(row: Row, source: str, by_case: Sample | None) -> Figures:
    sample = by_case or independent(row) if row["decisions"] else None
    rate = sample.rate._replace(value=row["correct_rate"]) if sample else None
    return {
        "source": source,
        "decisions": row["decisions"],
        "correct": row["correct"],
        "correct_rate": row["correct_rate"],
        "correct_rate_ci": rate.interval() if rate else None,
        "interval_method": rate.method if rate else None,
        "spend_usd": float(row["spend"]),
        "unpriced": row["unpriced_decisions"],
        "cost_per_correct_usd": row["cost_per_correct_usd"],
        "cost_per_correct_ci": costs.interval(sample) if sample else None,
    }


def crashes(row: Row) -> Crashes:
    return {"crashed": row["crashes"], "crashed_usd": float(row["crashed_spend"])}


def may_cluster(row: Row) -> bool:
    return bool(max(row["decisions_with_case"], row["decisions_with_conversation"]) > 1)


def clusters_of(row: Row) -> Clusters:
    return Clusters(*(row[name] for name in Clusters._fields))


def independent(row: Row) -> Sample:
    """Each decision is a case of its own."""
    size, correct, spend = row["decisions"], row["correct"], float(row["spend"])
    priced, passed = size - row["unpriced_decisions"], row["priced_correct"]
    return Sample(
        Clusters(size, size, correct, size_squares=size, correct_squares=correct, products=correct),
        Costs(priced, passed, spend, priced, passed, row["spend_squares"], spend, row["spend_on_correct"]),
    )


def in_cases(row: Row) -> Sample:
    return Sample(clusters_of(row), Costs(*(row[f"cost_{name}"] for name in Costs._fields)))


def keys_of(row: Row, by: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        row["by_labels"][i] if key.startswith("label.") else str(row[f"by_{key}"]) for i, key in enumerate(by)
    )


def shown_keys(row: Row, by: Sequence[str], tz: str) -> dict[str, str | None]:
    shown = {key: value or None for key, value in zip(by, keys_of(row, by), strict=True)}
    if "hour" in shown:
        shown["hour"] = datetime.fromtimestamp(int(row["by_hour"]), periods.zone(tz)).isoformat()
    return shown


def warnings(
    service: Service,
    usual: SelectionWarnings,
    asked: parameters.HeadlineParameters,
    bound: dict[str, Any],
    rows: list[Row],
) -> list[CodedWarning]:
    found = usual.of_verdicts(asked.source or "math", source_by_default=not asked.source)
    found += usual.crashes(asked.source or "math")
    found += standing.doubts(service, bound, rows)
    return unpriced("Decisions", sum(row["unpriced_decisions"] for row in rows)) + found
