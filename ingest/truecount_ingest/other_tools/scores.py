"""Another tool's score, as a grade span.

The span's ids are made from the score's own id. So every copy of a score is one span, and the copy that
ends last counts (R1). That is how a score is updated or taken back, and why one that comes twice counts once.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from truecount_ingest.otlp import rows
from truecount_queries.graders.numbering import SEQUENCE, STATE
from truecount_queries.intake.raw import RawLog, RawSpan
from truecount_queries.intake.stored_spans import StoredSpans

SCOPE = "truecount.import"
MILLISECOND = 10**6

_WITHDRAWN_SCOPE = f"{SCOPE}.withdrawn"

# No span has this id, so no agent lies above it, and the episode around it is its whole trace (R5).
_NO_SPAN = "0" * 16
# A grade with no reason shows its explanation to readers, masked. A comment is prose, which no mask hides.
_REASON = "given in a comment"
_MAX_LABEL_WORDS, _MAX_LABEL_CHARACTERS = 3, 40


class Subject(NamedTuple):
    """What a score is about: a span, a whole trace, a conversation, or a run that was not found."""

    trace_id: str = ""
    span_id: str = ""
    conversation: str = ""
    not_found: str = ""  # the tool's id for it

    def __str__(self) -> str:
        return "/".join(filter(None, self))


@dataclass(frozen=True)
class Score:
    id: str  # unique among all tools' scores
    subject: Subject
    evaluation: str
    time: int
    written: int  # when the tool or we received this copy
    value: float | None = None
    label: str = ""
    comment: str = ""
    source: str = ""  # only where it is proved
    by_code: bool = False
    grader: str = ""
    direction: str = ""
    error: str = ""
    # `deleted` in the tool, or `withdrawn` by a user, which importing it again undoes.
    gone: Literal["", "deleted", "withdrawn"] = ""
    after: int = 0  # the end of a stored copy that this one must outrank

    @property
    def trace_id(self) -> str:
        return self._digest[:32]

    @property
    def _digest(self) -> str:
        return hashlib.sha256(self.id.encode()).hexdigest()

    @property
    def start(self) -> int:
        return min(self.time, self.written)

    @property
    def end(self) -> int:
        """Ranks the copies of a score by their time, and those of one time by when they were written.

        Exports keep only milliseconds. A day's delay adds 86 ms, so that it outranks no real update.
        """
        own = (self.start // MILLISECOND + 1) * MILLISECOND + (self.written - self.start) // MILLISECOND
        return max(own, self.after + 1)

    def taken_back(self, how: Literal["deleted", "withdrawn"], now: int) -> "Score":
        """This copy says nothing, but keeps its subject, so that erasing that still finds the others."""
        return Score(self.id, self.subject, self.evaluation, self.start, max(self.written, now), gone=how)

    def span(self) -> RawSpan:
        return rows.span(
            rows.Origin({}, _WITHDRAWN_SCOPE if self.gone == "withdrawn" else SCOPE),
            trace_id=self.trace_id,
            span_id=self._digest[32:48],
            parent_span_id="",
            name="score",
            kind=0,
            start=self.start,
            end=self.end,
            status_code=0,
            status_message="",
            trace_state="",
            attributes=self._attributes(),
            dropped_attributes=0,
            events=[],
            links=[(self.subject.trace_id, self.subject.span_id or _NO_SPAN)],
        )

    def log(self) -> RawLog:
        """The same grade as a log record, which is what a dry run takes."""
        return rows.log(
            rows.Origin({}, SCOPE),
            trace_id=self.subject.trace_id,
            span_id=self.subject.trace_id and (self.subject.span_id or _NO_SPAN),
            time=self.start,
            observed_time=self.start,
            event_name="",
            body=None,
            attributes=self._attributes(),
        )

    def _attributes(self) -> rows.Attributes:
        subject = self.subject
        stated: rows.Attributes = {
            "gen_ai.evaluation.name": self.evaluation,
            "gen_ai.evaluation.score.value": self.value,
            "gen_ai.evaluation.score.label": self.label,
            "gen_ai.evaluation.explanation": self.comment,
            "gen_ai.evaluation.evaluator.type": "code" if self.by_code else "",
            "augmentloop.grade.source": self.source,
            "augmentloop.grade.reason": self.comment and _REASON,
            "truecount.grader.id": self.grader,
            "truecount.grade.direction": self.direction,
            "truecount.grade.scope": "episode" if subject.trace_id and not subject.span_id else "",
            "gen_ai.conversation.id": subject.conversation,
            "truecount.key": subject.not_found,
            "error.type": self.error,
        }
        if self.gone:  # as an SQL grader takes back a grade (R8)
            stated = {**stated, SEQUENCE: "1", STATE: "withdrawn"}
        return {name: value for name, value in stated.items() if value not in ("", None)}


@dataclass
class Reading:
    """What some files held."""

    scores: list[Score] = field(default_factory=list)
    spans: list[RawSpan] = field(default_factory=list)
    already_traced: int = 0  # observations that were left out, since they were also sent live
    undated: int = 0  # observations that were dated now, since they had no time
    with_calls: set[Subject] = field(default_factory=set)  # what `spans` give a score to match
    skipped: Counter[str] = field(default_factory=Counter)  # rows that grade no decision, by what they are
    score_columns: set[str] = field(default_factory=set)  # they seem to hold scores, and were not read


def is_a_category(text: str) -> bool:
    """For a value whose type is not stated. Only a category may be shown to readers, and no free text."""
    is_short = len(text) <= _MAX_LABEL_CHARACTERS and len(text.split()) <= _MAX_LABEL_WORDS
    return is_short and not text.startswith(("{", "["))


def latest(scores: Iterable[Score]) -> list[Score]:
    """Keeps one copy of each score. Of two that rank alike, that is the one further down."""
    return list({score.id: score for score in sorted(scores, key=lambda its: its.end)}.values())


def against_stored(scores: Sequence[Score], stored: StoredSpans) -> Iterator[Score]:
    """Has a score outrank its stored copies if it is taken back, or comes again after it was withdrawn."""
    copies = sorted(stored.in_traces({score.trace_id for score in scores}), key=lambda its: its.end)
    last = {its.trace_id: its.end for its in copies}
    withdrawn = {its.trace_id: its.end for its in copies if its.scope == _WITHDRAWN_SCOPE}
    for score in scores:
        must_outrank = score.gone or withdrawn.get(score.trace_id, 0) >= score.end
        yield replace(score, after=last.get(score.trace_id, 0)) if must_outrank else score
