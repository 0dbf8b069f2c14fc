"""Another tool's score, as a grade span.

The span's ids are made from the score's own id. So every copy of a score is one span, and the copy that
ends last counts (R1). That is how a score is updated or taken back, and why one that comes twice counts once.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, cast, get_args

from truecount_ingest.otlp import rows
from truecount_queries.graders.numbering import SEQUENCE, STATE
from truecount_queries.intake.raw import RawLog, RawSpan
from truecount_queries.intake.stored_spans import StoredScore, StoredSpans

SCOPE = "truecount.import"
MILLISECOND = 10**6

# A score's scope is this, followed by how it is gone, or else by its origin. Scopes never expire.
SCORE_SCOPE = f"{SCOPE}."

# A tool's export of its scores, a `cell` of one of Langfuse's other tables, or `sent` by Langfuse's SDK.
Origin = Literal["langfuse", "phoenix", "langsmith", "cell", "sent"]
# `deleted` in the tool, `withdrawn` by a user, or a cell's value that the score itself has `replaced`.
# Importing it again undoes the last two.
Gone = Literal["deleted", "withdrawn", "replaced"]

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
    id: str  # from `score_id`
    origin: Origin | None  # not kept once a score is gone
    subject: Subject
    evaluation: str
    time: int
    written: int  # when the tool received or exported this copy, or else when we received it
    value: float | None = None
    label: str = ""
    comment: str = ""
    source: str = ""  # only where it is proved
    by_code: bool = False
    grader: str = ""
    direction: str = ""
    error: str = ""
    gone: Gone | None = None
    after: int = 0  # the end of a stored copy that this one must outrank

    @classmethod
    def of_stored(cls, copy: StoredScore) -> "Score":
        """Reads back enough to compare a score, and to take it back."""
        kind = copy.scope.removeprefix(SCORE_SCOPE)
        gone = cast(Gone, kind) if kind in get_args(Gone) else None
        span_id = "" if copy.span_id == _NO_SPAN else copy.span_id
        return cls(
            copy.id,
            "cell" if gone == "replaced" else None if gone else cast(Origin, kind),
            Subject(copy.trace_id, span_id, copy.conversation, copy.key),
            copy.evaluation,
            copy.start,
            copy.start + (copy.end - _next_millisecond(copy.start)) * MILLISECOND,  # undoes `end`
            copy.value,
            copy.label,
            source=copy.source,
            gone=gone,
        )

    @property
    def trace_id(self) -> str:
        return self.id[:32]

    @property
    def said(self) -> float | str | None:
        """Its label or value, unless it is only free text, or gone."""
        return self.label or self.value

    @property
    def start(self) -> int:
        return min(self.time, self.written)

    @property
    def end(self) -> int:
        """Ranks the copies of a score by their time, and those of one time by when they were written.

        Exports keep only milliseconds. A day's delay adds 86 ms, so that it outranks no real update.
        """
        own = _next_millisecond(self.start) + (self.written - self.start) // MILLISECOND
        return max(own, self.after + 1)

    def taken_back(self, how: Gone, when: int) -> "Score":
        """This copy says nothing, but keeps its subject, so that erasing that still finds the others."""
        named = (self.id, self.origin, self.subject, self.evaluation)
        return Score(*named, self.start, max(self.written, when), gone=how, after=self.end)

    def span(self) -> RawSpan:
        return rows.span(
            rows.Origin({}, f"{SCORE_SCOPE}{self.gone or self.origin}"),
            trace_id=self.trace_id,
            span_id=self.id[32:],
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


class Listing(NamedTuple):
    """A row that lists the scores of a trace or an observation, and so shows which it lacks."""

    subject: Subject
    ids: frozenset[str]
    complete_at: int  # no score that was written by then is left out; 0 if that is not known
    # If it is a table's row: the evaluations that have values in any row, and those that have in this one.
    columns: frozenset[str] | None = None
    filled: frozenset[str] = frozenset()


@dataclass
class Reading:
    """What some files held."""

    scores: list[Score] = field(default_factory=list)
    spans: list[RawSpan] = field(default_factory=list)
    already_traced: int = 0  # observations that were left out, since they were also sent live
    undated: int = 0  # observations that were dated now, since they had no time
    with_calls: set[Subject] = field(default_factory=set)  # what `spans` give a score to match
    skipped: Counter[str] = field(default_factory=Counter)  # rows that grade no decision, by what they are
    listings: list[Listing] = field(default_factory=list)
    unread_columns: set[str] = field(
        default_factory=set
    )  # of scores, which are unclear or may lack their zeros


def score_id(tool: str, own_id: object) -> str:
    """The ids of a score's trace and span, one after the other."""
    return hashlib.sha256(f"{tool} {own_id}".encode()).hexdigest()[:48]


def _next_millisecond(time: int) -> int:
    return (time // MILLISECOND + 1) * MILLISECOND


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
    undone = (f"{SCORE_SCOPE}withdrawn", f"{SCORE_SCOPE}replaced")
    withdrawn = {its.trace_id: its.end for its in copies if its.scope in undone}
    for score in scores:
        must_outrank = score.gone or withdrawn.get(score.trace_id, 0) >= score.end
        yield replace(score, after=max(score.after, last.get(score.trace_id, 0))) if must_outrank else score
