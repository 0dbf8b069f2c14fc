"""Takes in a file of outcomes, and says what its rows match and what they decide."""

import re
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, ClassVar, Literal

from pydantic import Field
from typing_extensions import TypedDict

from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.parameters import Parameters, Upload, Values
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_ingest.files import bare_cost, workbook
from truecount_ingest.files.grade_fields import NAMING
from truecount_ingest.files.grade_file import Grade, GradeFile, read_grades
from truecount_ingest.files.text import as_word, fold
from truecount_queries.counting.imported_rows import ImportedRows
from truecount_queries.errors import Invalid
from truecount_queries.intake.raw import encoded
from truecount_queries.reports import known_values
from truecount_queries.store import Store

MEDIA_TYPES = ("text/csv", "application/x-ndjson", workbook.MEDIA_TYPE)
EXAMPLES = 10
MAX_WORDS = 50
_CUSTOMER = re.compile("(customer|account|organi[sz]ation|company|tenant)(name|id)?")


class ImportParameters(Parameters):
    families: ClassVar = {
        "column.": "Read the field KEY from the column of this name.",
        "default.": "Give the field KEY this value in rows that state none.",
    }

    wait: float = Field(
        60, ge=0, le=60, description="Seconds to wait for earlier data before matching the rows."
    )
    dry_run: bool = Field(False, description="Say what would match, and store nothing.")
    tz: str | None = Field(None, description="The IANA zone of times that state none. Default UTC.")
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="How to read a date such as 01/02/2026."
    )
    sheet: str | None = Field(None, description="A workbook's sheet. Default: the only one with outcomes.")
    incorrect: Annotated[Values, Field(description="A word that means incorrect, such as Escalated.")]
    correct: Annotated[Values, Field(description="A word that means correct, such as Solved.")]


class ImportedColumn(TypedDict):
    field: str
    column: str


class ImportedWord(TypedDict):
    """A label in the file. Its `meaning` is null if it decides nothing."""

    word: str
    rows: int
    meaning: Literal["correct", "incorrect"] | None


class Imported(TypedDict):
    """`accepted` counts the file's rows but the `skipped`; with `dry_run`, none was stored."""

    accepted: int
    matched: int
    unmatched: int
    unmatched_examples: list[str]
    dry_run: bool
    skipped: int
    unscored: int
    outranked: int
    words: list[ImportedWord]
    evaluations: list[str]
    read_from: list[ImportedColumn]
    sheet: str | None


@dataclass(frozen=True)
class _Known:
    store: Store

    def names(self, field: str, texts: Collection[str]) -> Collection[str]:
        return self.store.dry_runs.known(field, texts)

    def services(self) -> Collection[str]:
        sharing = (service for group in self.store.count.config.shared_keys for service in group)
        return {*known_values.commonest(self.store.engine, "service"), *sharing}


def import_grades(service: Service, body: Upload, asked: ImportParameters) -> Answer[Imported]:
    store = service.store
    settled = store.count.wait(asked.wait)
    config = store.count.config

    def read(columns: Mapping[str, str]) -> GradeFile:
        return read_grades(
            body.data,
            body.media_type,
            columns=columns,
            defaults=_single(asked, "default."),
            tz=asked.tz,
            date_order=asked.date_order,
            sheet=asked.sheet,
            correct=asked.correct,
            incorrect=asked.incorrect,
            configured_words=config.labels,
            known=_Known(store),
        )

    file = bare_cost.read_if_added(read, _single(asked, "column."), config)
    restamp = cache(time.time_ns if asked.dry_run else lambda: store.uploads.stamp(file.digest))
    stamps = store.uploads.since(file.digest)
    # Until all is counted, there is no telling which rows another import has contradicted.
    stamp = stamps[0] if stamps and settled else restamp()
    logs = file.logs(stamp)
    placed = store.dry_runs.placed(logs)
    rows = ImportedRows(placed, config, store.count.status.progress.scales)
    for position, moment in rows.new_times(stamp, {its for its in stamps if its >= stamp}, restamp).items():
        logs[position]["timestamp"] = logs[position]["observed_timestamp"] = moment
    if not asked.dry_run:
        store.submit(logs=encoded(logs)).result()

    unmatched = [file.grades[position] for position, row in sorted(placed.items()) if not row.is_matched]
    outranked = [
        file.grades[position] for position in sorted(rows.outranked([its["timestamp"] for its in logs]))
    ]
    said = Counter(
        (row.grade.finding.label, rows.meaning(row.grade))
        for row in placed.values()
        if not row.grade.finding.fault
    )
    unscored = Counter({word: count for (word, meaning), count in said.items() if not meaning})
    voided = sum(row.grade.finding.fault == "void" for row in placed.values())
    data: Imported = {
        "accepted": len(logs),
        "matched": len(logs) - len(unmatched),
        "unmatched": len(unmatched),
        "unmatched_examples": [_named(grade) for grade in unmatched[:EXAMPLES]],
        "dry_run": asked.dry_run,
        "skipped": file.skipped,
        "unscored": unscored.total(),
        "outranked": len(outranked),
        "words": [
            {"word": word, "rows": count, "meaning": meaning}
            for (word, meaning), count in said.most_common(MAX_WORDS)
            if word
        ],
        "evaluations": sorted({grade["evaluation"] for grade in file.grades})[:MAX_WORDS],
        "read_from": [{"field": field, "column": column} for field, column in file.columns.items()],
        "sheet": file.sheet,
    }
    warnings = [
        *_about_matches(file, len(unmatched), sum(row.is_ambiguous for row in placed.values()), settled),
        *_about_verdicts(unscored, outranked, voided),
        *_about_the_file(file, [*asked.correct, *asked.incorrect]),
    ]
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


def _named(grade: Grade) -> str:
    name = next(name for name in NAMING if name in grade)
    return (
        f"{grade[name]}/{grade['span_id']}" if name == "trace_id" and "span_id" in grade else str(grade[name])
    )


def _about_matches(file: GradeFile, unmatched: int, ambiguous: int, settled: bool) -> Iterator[CodedWarning]:
    if not settled:
        yield coded("matched_early", "Earlier data is not all counted yet, so more rows may match.")
    if unmatched:
        message = f"Rows that match no decision yet, and will count once their calls arrive: {unmatched:,}."
        if column := file.columns.get("key_service"):
            message += f" If {column!r} is not the service that states the key, pass --column service=."
        yield coded("unmatched_grades", message, unmatched)
    if ambiguous:
        message = (
            f"Rows whose key several services state, and which match none of them: {ambiguous:,}."
            " Say whose it is with --column service=NAME or --default service=SERVICE."
        )
        yield coded("ambiguous_keys", message, ambiguous)


def _about_verdicts(
    unscored: Counter[str], outranked: Sequence[Grade], voided: int
) -> Iterator[CodedWarning]:
    if voided:
        message = (
            f"Rows that count for nothing, since a [[void]] in the config file covers them: {voided:,}."
            " To make them count, import them with another --evaluation NAME."
        )
        yield coded("voided_grades", message, voided)
    if unscored:
        message = f"Rows that say neither right nor wrong, and decide nothing: {unscored.total():,}."
        if words := [f"{word!r:.40} ({count:,})" for word, count in unscored.most_common(EXAMPLES) if word]:
            message += (
                f" Their words are {', '.join(words)}. Import the file again with --correct WORD and"
                " --incorrect WORD, or list the words under [labels] in the config file."
            )
        if "" in unscored:
            message += " A score needs its passing mark under [thresholds] in the config file."
        yield coded("unscored_grades", message, unscored.total())
    if outranked:
        names = ", ".join(dict.fromkeys(_named(grade) for grade in outranked[:EXAMPLES]))
        message = (
            "Rows that do not stand, since a later grade, or an incorrect one of the same time, says"
            f" otherwise: {len(outranked):,} ({names}). To make a row stand, give it a later time."
        )
        yield coded("outranked_grades", message, len(outranked))


def _about_the_file(file: GradeFile, words: Sequence[str]) -> Iterator[CodedWarning]:
    labels = {as_word(grade.get("label", "")) for grade in file.grades}
    if absent := [word for word in words if as_word(word) not in labels]:
        message = f"Words that were given a meaning, and that no row has: {', '.join(map(repr, absent))}."
        yield coded("unused_words", message, len(absent))
    if file.skipped:
        message = f"Rows that were left out, as their outcome or their id is empty: {file.skipped:,}."
        yield coded("skipped_rows", message, file.skipped)
    if file.other_sheets:
        message = f"Sheets that were not read: {', '.join(file.other_sheets)}. Choose one with --sheet NAME."
        yield coded("ignored_sheets", message, len(file.other_sheets))
    costs = [column for column in file.ignored_columns if fold(column) in ("cost", "costusd")]
    if costs and "added_cost_usd" not in file.columns:
        message = (
            f"The column {costs[0]!r} was not read, since it may repeat what the calls cost. If it is a cost"
            f" beside theirs, such as an escalation's, import again with --column cost_usd={costs[0]!r}."
        )
        yield coded("ignored_cost", message)
    if ignored := file.ignored_columns:
        message = f"Columns that were not read: {', '.join(ignored)}."
        if "service" in map(fold, ignored):
            message += " To read a service that has sent nothing yet, pass --column service=NAME."
        customers = [column for column in ignored if _CUSTOMER.fullmatch(fold(column))]
        if customers and "label.customer" not in file.columns:
            message += f" To split figures by customer, pass --column label.customer={customers[0]!r}."
        yield coded("ignored_columns", message, len(ignored))
