"""Takes in what Langfuse, Phoenix or LangSmith has exported, and says what matches a decision."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.outcomes import EXAMPLES
from truecount_api.answers.parameters import Parameters
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_ingest.other_tools import langsmith, phoenix
from truecount_ingest.other_tools.comparison import Comparison, compared
from truecount_ingest.other_tools.exports import File
from truecount_ingest.other_tools.langfuse import exports as langfuse
from truecount_ingest.other_tools.scores import Reading, Score, latest
from truecount_queries.config import Config
from truecount_queries.counting.imported_rows import ImportedRows
from truecount_queries.errors import NotFound
from truecount_queries.intake.raw import encoded
from truecount_queries.intake.stored_spans import StoredSpans
from truecount_queries.rules.decisions.scales import source_of

MAX_FILES = 10_000

# Each takes the files, the store's spans, the time and the service that was asked for.
_READERS: dict[str, Callable[[Iterable[File], StoredSpans, int, str], Reading]] = {
    "langfuse": langfuse.read,
    "phoenix": phoenix.read,
    "langsmith": langsmith.read,
}


class ExportParameters(Parameters):
    wait: float = Field(60, ge=0, le=60, description="Seconds to wait for earlier data before matching.")
    dry_run: bool = Field(False, description="Say what would match, and store nothing.")
    withdraw: bool = Field(False, description="Take back the scores in these files, and import nothing.")
    service: str | None = Field(
        None, description="The service of Langfuse's observations. Default: the one they name, or langfuse."
    )


class ExportedFile(BaseModel):
    name: str = Field(max_length=4096, description="To show in an error.")
    text: str = Field(description="CSV, JSON or JSON Lines.")
    rows_before: int = Field(0, ge=0, description="If this is a later part of a file, the rows before it.")


class ExportedFiles(BaseModel):
    files: list[ExportedFile] = Field(min_length=1, max_length=MAX_FILES)
    is_part: bool = Field(False, description="Whether other requests hold more of the same export.")


class ImportedEvaluation(TypedDict):
    evaluation: str
    source: str
    scores: int
    matched: int


class ImportedExports(TypedDict):
    """Each of `scores` is `matched`, `unmatched`, or `unplaced` if its span was not found.

    The `withdrawn` were taken back, and are not among them.
    """

    observations: int
    already_traced: int
    scores: int
    matched: int
    unmatched: int
    unplaced: int
    skipped: int
    withdrawn: int
    unmatched_examples: list[str]
    unplaced_examples: list[str]
    evaluations: list[ImportedEvaluation]
    dry_run: bool


def import_exports(
    service: Service, tool: str, body: ExportedFiles, asked: ExportParameters
) -> Answer[ImportedExports]:
    if tool not in _READERS:
        raise NotFound(f"{tool!r} is not a tool whose exports are read; use one of {', '.join(_READERS)}.")
    store, files = service.store, (File(its.name, its.text, its.rows_before) for its in body.files)
    stored, now = StoredSpans(store.engine), time.time_ns()
    reading = _READERS[tool](files, stored, now, asked.service or "")
    if asked.withdraw:
        reading = Reading([score.taken_back("withdrawn", now) for score in latest(reading.scores)])
    comparison = compared(reading, stored, is_part=body.is_part)
    copies = comparison.copies
    scores = [score for score in copies if not score.gone]
    settled = store.count.wait(asked.wait)
    placed, config = store.dry_runs.placed([score.log() for score in scores]), store.count.config
    matched = {
        score.id
        for position, score in enumerate(scores)
        if placed[position].is_matched or score.subject in reading.with_calls
    }
    rows = ImportedRows(placed, config, store.count.status.progress.scales)
    decisive = {scores[position].id for position, row in placed.items() if rows.meaning(row.grade)}
    if not asked.dry_run and (spans := encoded([*reading.spans, *(score.span() for score in copies)])):
        store.submit(spans=spans).result()

    unmatched = [its for its in scores if its.id not in matched and not its.subject.not_found]
    unplaced = [its for its in scores if its.id not in matched and its.subject.not_found]
    data: ImportedExports = {
        "observations": len(reading.spans) + reading.already_traced,
        "already_traced": reading.already_traced,
        "scores": len(scores),
        "matched": len(matched),
        "unmatched": len(unmatched),
        "unplaced": len(unplaced),
        "skipped": reading.skipped.total(),
        "withdrawn": sum(its.gone in ("deleted", "withdrawn") for its in copies),
        "unmatched_examples": _examples(unmatched),
        "unplaced_examples": _examples(unplaced),
        "evaluations": _evaluations(scores, matched, config),
        "dry_run": asked.dry_run,
    }
    warnings = [
        *_about_places(data, reading, settled),
        *_about_other_exports(comparison),
        *_about_meanings(scores, decisive, config),
    ]
    bound = {"tool": tool, "dry_run": asked.dry_run}
    return answer(
        service, not_sql("imports", *bound), bound, asked.wait if settled else 0, lambda: (data, warnings)
    )


def _source(score: Score, config: Config) -> str:
    return source_of(score.evaluation, score.source, score.by_code, config.sources)


def _examples(scores: list[Score]) -> list[str]:
    return list(dict.fromkeys(str(score.subject) for score in scores))[:EXAMPLES]


def _evaluations(scores: list[Score], matched: set[str], config: Config) -> list[ImportedEvaluation]:
    kinds = [(score.evaluation, _source(score, config)) for score in scores]
    of_matched = Counter(kind for kind, score in zip(kinds, scores, strict=True) if score.id in matched)
    return [
        {"evaluation": its[0], "source": its[1], "scores": count, "matched": of_matched[its]}
        for its, count in sorted(Counter(kinds).items())
    ]


# The messages hold no figures, so that a client can add up the warnings of several requests.
def _about_places(data: ImportedExports, reading: Reading, settled: bool) -> Iterator[CodedWarning]:
    if not settled:
        yield coded("matched_early", "Earlier data is not all counted yet, so more scores may match.")
    if data["unmatched"]:
        message = "Some scores match no decision yet. They will count once their calls arrive."
        yield coded("unmatched_grades", message, data["unmatched"])
    if data["unplaced"]:
        message = (
            "Some scores name a span that is not here, or that several traces have. They are kept, unmatched."
            " Import them again once their traces have arrived."
        )
        yield coded("unplaced_grades", message, data["unplaced"])
    if reading.undated:
        message = (
            "Some observations have no startTime, so they are dated now. To give them their true times,"
            " `forget` them and import an export that has it."
        )
        yield coded("undated_observations", message, reading.undated)
    if reading.unread_columns:
        message = (
            f"These columns of scores were not read: {_listed(reading.unread_columns)}. Either they are not"
            " plain lists, or they have no 0, which Langfuse left out of its tables until October 2025."
            " Import the table of scores."
        )
        yield coded("unread_scores", message)
    for what, count in reading.skipped.items():
        yield coded("skipped_rows", f"Left out, as no decision is graded by them: {what}.", count)


def _about_other_exports(comparison: Comparison) -> Iterator[CodedWarning]:
    if cells := sum(its.origin == "cell" and not its.gone for its in comparison.copies):
        message = (
            "Some scores come from the columns of a table, which may be averages, and do not say who made"
            " them or when. Import the table of scores, which replaces them."
        )
        yield coded("scores_from_columns", message, cells)
    if differing := comparison.differing:
        message = (
            f"A table's columns differ from the scores themselves, for {_described(differing)}."
            " One of the exports is older or filtered, so import a fresh table of all scores."
        )
        yield coded("differing_scores", message, len(differing))
    advice = (
        "Only if it is newer and covers all that an earlier one did, follow the deletions by importing"
        " that one with --withdraw, and then this one."
    )
    if absent := comparison.absent:
        message = (
            f"Some scores from earlier imports are not in this export: {_described(absent)}. They still"
            f" count, since it does not show whether they were deleted, or it is older or filtered. {advice}"
        )
        yield coded("absent_scores", message, len(absent))
    if comparison.is_unchecked:
        message = f"This export takes several requests, so it was not searched for deleted scores. {advice}"
        yield coded("absent_scores", message)


def _described(scores: list[Score]) -> str:
    return f"{_listed(its.evaluation for its in scores)}, as on {scores[0].subject}"


def _about_meanings(scores: list[Score], decisive: set[str], config: Config) -> Iterator[CodedWarning]:
    scores = [its for its in scores if its.said is not None and not its.error]
    if unknown := [its.evaluation for its in scores if _source(its, config) == "unknown"]:
        message = (
            f"The export does not prove who made the scores of {_listed(unknown)}, so they are in no"
            " headline. Give each a source under [sources] in the config file."
        )
        yield coded("unknown_source", message, len(unknown))
    if words := [its.label for its in scores if its.label and its.id not in decisive]:
        message = (
            f"These words decide nothing until [labels] in the config file lists them: {_listed(words)}."
        )
        yield coded("unscored_grades", message, len(words))
    bare = [its for its in scores if not its.label]
    if unlimited := [its.evaluation for its in bare if its.id not in decisive]:
        message = f"These need a passing mark under [thresholds] in the config file: {_listed(unlimited)}."
        yield coded("unscored_grades", message, len(unlimited))
    # Whoever names an evaluation in the config file has had occasion to give its direction.
    configured = {*config.sources, *config.thresholds, *config.ceilings}
    counted = (its for its in bare if its.id in decisive and (its.source or its.by_code))
    if assumed := [
        its.evaluation for its in counted if not its.direction and its.evaluation not in configured
    ]:
        message = (
            f"A score of 1 was taken as right, and 0 as wrong, for {_listed(assumed)}. Where lower is better,"
            " write NAME = { at_most = 0 } under [thresholds] in the config file."
        )
        yield coded("direction_assumed", message, len(assumed))


def _listed(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    return ", ".join(f"{name!r:.60}" for name in distinct[:EXAMPLES]) + " and others" * (
        len(distinct) > EXAMPLES
    )
