"""Sets an export's scores against those of earlier imports, to find the repeated and the deleted ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from truecount_ingest.other_tools.scores import (
    MILLISECOND,
    SCORE_SCOPE,
    Listing,
    Reading,
    Score,
    Subject,
    against_stored,
    latest,
)
from truecount_queries.intake.stored_spans import StoredSpans

# Langfuse queues what it receives, so a list may lack a score that is only this much older than itself.
_QUEUED_FOR = 10 * 60_000 * MILLISECOND


@dataclass
class Comparison:
    copies: list[Score]  # to store: the export's scores, and the earlier ones that it takes back
    absent: list[Score] = field(default_factory=list)  # earlier ones that it lacks, and that still count
    differing: list[Score] = field(default_factory=list)  # cells that the scores themselves do not explain
    is_unchecked: bool = False  # it repeats an earlier import, and other requests may hold what it lacks


def compared(reading: Reading, stored: StoredSpans, *, is_part: bool) -> Comparison:
    scores = list(against_stored(latest(reading.scores), stored))
    subjects = (*(its.subject for its in scores), *(its.subject for its in reading.listings))
    copies = stored.scores_of_traces(SCORE_SCOPE, {its.trace_id for its in subjects} - {""})
    comparison = compare(scores, reading.listings, map(Score.of_stored, copies))

    # An export of scores alone may be filtered in any way, so what it lacks of its period is only reported.
    listed = {id for its in reading.listings for id in its.ids}
    alone = [its for its in scores if its.id not in listed and not its.gone]
    if not stored.in_traces({its.trace_id for its in alone}):
        return comparison  # it repeats no score, so it is of another page, period or project
    if is_part:
        comparison.is_unchecked = True
        return comparison
    since, origin = min(its.start for its in alone), alone[0].origin
    copies += stored.scores_since(SCORE_SCOPE, {its.evaluation for its in alone}, since)
    told = {its.id for its in (*comparison.copies, *comparison.absent)}
    others = latest(Score.of_stored(its) for its in copies if its.id not in told and its.start >= since)
    comparison.absent += (its for its in others if its.origin == origin)
    return comparison


def compare(scores: Sequence[Score], listings: Iterable[Listing], earlier: Iterable[Score]) -> Comparison:
    """Takes back what a list proves deleted, and then each cell's value whose own score is known."""
    imported, stored = {its.id: its for its in scores}, {its.id: its for its in earlier}
    last = {its.id: its for its in latest([*stored.values(), *scores])}
    gone = {id: last[id] for id in imported if last[id].gone == "deleted"}
    absent: dict[str, Score] = {}
    differing: list[Score] = []

    by_subject = _by_subject(last.values())
    for listing in listings:
        for score in (its for its in by_subject.get(listing.subject, ()) if _lacks(listing, its)):
            if _would_list(listing, score):
                gone[score.id] = score.taken_back("deleted", listing.complete_at)
            elif score.id not in imported:
                absent[score.id] = score

    for subject, its_scores in _by_subject((last | gone).values()).items():
        for cell, exact in _cells_with_their_scores(subject, its_scores):
            for value in cell:
                known = [its for its in exact if _may_stand_for(value, its)]
                if not value.gone and _is_replaced(value, cell, known):
                    gone[value.id] = value.taken_back("replaced", value.written)
                if _differs(value, known):
                    differing.append(value)

    counting = {its.id for its in stored.values() if not its.gone}
    copies = [its for its in (imported | gone).values() if its.gone != "replaced" or its.id in counting]
    return Comparison(copies, [its for its in absent.values() if its.id not in gone], differing)


def _by_subject(scores: Iterable[Score]) -> dict[Subject, list[Score]]:
    """A trace has its spans' scores too."""
    found = defaultdict(list)
    for score in scores:
        for subject in {score.subject, Subject(score.subject.trace_id)}:
            found[subject].append(score)
    return found


def _lacks(listing: Listing, score: Score) -> bool:
    """Lists may leave out free text, and know nothing of the scores that were sent here instead."""
    if score.said is None or score.origin not in ("langfuse", "cell") or score.id in listing.ids:
        return False
    if listing.columns is None:
        return score.origin == "langfuse"
    is_its_own = score.origin == "cell" and score.subject == listing.subject
    return is_its_own or score.evaluation not in listing.filled


def _would_list(listing: Listing, score: Score) -> bool:
    has_a_place = listing.columns is None or score.evaluation in listing.columns
    shown_by = score.written if score.origin == "cell" else max(score.written, score.start + _QUEUED_FOR)
    return has_a_place and shown_by <= listing.complete_at


def _cells_with_their_scores(
    subject: Subject, scores: Iterable[Score]
) -> Iterator[tuple[list[Score], list[Score]]]:
    """Yields the values of each of a subject's cells, and the more exact scores of that name."""
    cells, exact = defaultdict(list), defaultdict(list)
    for score in scores:
        if score.origin == "cell" and score.subject == subject:
            if score.gone in (None, "replaced"):
                cells[score.evaluation].append(score)
        elif score.origin not in ("phoenix", "langsmith") and score.gone in (None, "deleted"):
            exact[score.evaluation].append(score)
    return ((cells[name], exact[name]) for name in cells if name in exact)


def _may_stand_for(value: Score, score: Score) -> bool:
    """Says whether a cell's value may have been made of this score."""
    if score.gone:  # a table does not bring back what was deleted after it was exported
        return score.start <= value.written < score.written
    if score.start > value.written:  # made after the table, unless it states no time
        return score.said == value.said and not score.source
    return score.said is not None or value.said is None


def _is_replaced(value: Score, cell: list[Score], scores: list[Score]) -> bool:
    """A cell with more different values than the scores have keeps those that none has."""
    said, deleted = {its.said for its in scores if not its.gone}, sum(bool(its.gone) for its in scores)
    return value.said in said or len(said) + deleted >= len({its.said for its in cell})


def _differs(value: Score, scores: list[Score]) -> bool:
    """Says whether no score has a cell's value, which is no average of them either."""
    said = {its.said for its in scores} - {None}
    numbers = [its for its in said if isinstance(its, float)]
    is_between = value.value is not None and numbers and min(numbers) <= value.value <= max(numbers)
    return bool(said) and value.said is not None and value.said not in said and not is_between
