"""Takes in a file of outcomes, and says how many of its rows match a decision."""

import time

from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.parameters import ImportParameters, Upload
from truecount_api.answers.shapes import Imported
from truecount_api.server.service import Service
from truecount_ingest.files.grade_file import read_grades
from truecount_queries.errors import Invalid
from truecount_queries.intake.raw import RawLog, encoded

EXAMPLES = 10


def import_grades(service: Service, body: Upload, asked: ImportParameters) -> Answer[Imported]:
    file = read_grades(
        body.data,
        body.media_type,
        columns=_single(asked, "column."),
        defaults=_single(asked, "default."),
        tz=asked.tz,
        date_order=asked.date_order,
    )
    logs = file.logs(time.time_ns() if asked.dry_run else service.store.stamp(file.digest))
    warnings = []
    settled = service.store.count.wait(asked.wait)
    if not settled:
        warnings.append(
            coded("matched_early", "Earlier data is not all counted yet, so more rows may match.")
        )
    matched = service.store.dry_runs.matching(logs)
    if not asked.dry_run:
        service.store.submit(logs=encoded(logs)).result()

    unmatched = [log for position, log in enumerate(logs) if position not in matched]
    if unmatched:
        message = (
            f"Rows that match no decision yet, and will count once their calls arrive: {len(unmatched):,}."
        )
        warnings.append(coded("unmatched_grades", message, len(unmatched)))
    if ignored := file.ignored_columns:
        warnings.append(
            coded("ignored_columns", f"Columns that were not read: {', '.join(ignored)}.", len(ignored))
        )
    data: Imported = {
        "accepted": len(logs),
        "matched": len(matched),
        "unmatched": len(unmatched),
        "unmatched_examples": [_named(log) for log in unmatched[:EXAMPLES]],
        "dry_run": asked.dry_run,
    }
    bound = {"digest": file.digest, "dry_run": asked.dry_run}
    return answer(
        service, not_sql("grades", *bound), bound, asked.wait if settled else 0, lambda: (data, warnings)
    )


def _single(asked: ImportParameters, prefix: str) -> dict[str, str]:
    family = asked.family(prefix)
    for name, values in family.items():
        if len(values) > 1:
            raise Invalid(f"{prefix}{name} may be given only once.", code="invalid_parameter")
    return {name: values[0] for name, values in family.items()}


def _named(log: RawLog) -> str:
    stated = log["attributes_string"]
    return (
        stated.get("gen_ai.response.id")
        or stated.get("truecount.key")
        or "/".join(filter(None, (log["trace_id"], log["span_id"])))
        or stated["gen_ai.conversation.id"]
    )
