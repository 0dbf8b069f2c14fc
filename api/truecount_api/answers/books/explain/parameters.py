"""What a caller may ask of an explanation."""

from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from truecount_api.answers.advice.parameters import Narrowable, invalid
from truecount_api.answers.counts import MAX_BREAKDOWN_ROWS
from truecount_api.answers.parameters import Moment, keys_in
from truecount_queries import periods
from truecount_queries.schema.dimensions import DIMENSIONS


class Span(NamedTuple):
    """A period, in nanoseconds. Its end is left out."""

    start: int
    end: int

    def month(self, zone: ZoneInfo) -> datetime | None:
        """Its first moment, if it is one whole month."""
        is_month = self == periods.month_of(self.start, zone)
        return datetime.fromtimestamp(self.start // periods.SECOND, zone) if is_month else None


class ExplainParameters(Narrowable):
    baseline: str | None = Field(
        None, description="The first period: a month (2026-10) or FROM..TO. Default: that before `candidate`."
    )
    candidate: str | None = Field(
        None, description="The second period. Default: that after `baseline`, or else the last whole month."
    )
    start: Moment | None = Field(
        None, alias="from", description="With `to`, another way to give `candidate`."
    )
    by: list[str] = Field(
        default_factory=list,
        description="What to slice by: a dimension or `label.KEY`. Default: the one that explains most.",
    )
    limit: int = Field(
        MAX_BREAKDOWN_ROWS, ge=1, le=MAX_BREAKDOWN_ROWS, description="Give only the slices that did most."
    )

    @field_validator("by")
    @classmethod
    def _split(cls, given: list[str]) -> list[str]:
        stated = [text for text in given if text.strip()]
        return keys_in(stated, [*(its.name for its in DIMENSIONS), "label.KEY"])

    def spans(self, now: int) -> tuple[Span, Span]:
        """The baseline and the candidate."""
        zone = periods.zone(self.tz)
        before, after = (
            Span(*periods.stretch(name, text, zone, now)) if text else None
            for name, text in (("baseline", self.baseline), ("candidate", self.candidate))
        )
        if self.start or self.to:
            if after:
                raise invalid(
                    "`candidate` takes the place of `from` and `to`.", "from" if self.start else "to"
                )
            after = Span(*self.period())
        if not after:
            last_month = periods.month_of(periods.month_of(now, zone)[0] - 1, zone)
            after = _next(before, zone) if before else Span(*last_month)
        before = before or _previous(after, zone, now)
        if max(before.start, after.start) < min(before.end, after.end):
            raise invalid("The two periods overlap.", "candidate")
        return before, after


def _next(span: Span, zone: ZoneInfo) -> Span:
    if span.end == periods.END_OF_TIME:
        raise invalid("No period comes after a baseline that has no end, so give `candidate`.", "candidate")
    if not span.start:
        return Span(span.end, periods.END_OF_TIME)
    if months := _whole_months(span, zone):
        return Span(span.end, min(_months_on(span.end, months, zone), periods.END_OF_TIME))
    return Span(span.end, min(2 * span.end - span.start, periods.END_OF_TIME))


def _previous(span: Span, zone: ZoneInfo, now: int) -> Span:
    if not span.start:
        raise invalid("No period comes before a candidate that has no start, so give `baseline`.", "baseline")
    if months := _whole_months(span, zone):
        return Span(max(_months_on(span.start, -months, zone), 0), span.start)
    end = max(now, span.start) if span.end == periods.END_OF_TIME else span.end
    return Span(max(2 * span.start - end, 0), span.start)


def _whole_months(span: Span, zone: ZoneInfo) -> int:
    """How many months it is, if it is a month, a quarter or the like, and otherwise 0."""
    if span.end == periods.END_OF_TIME or any(periods.month_of(end, zone)[0] != end for end in span):
        return 0
    first, last = (datetime.fromtimestamp(end // periods.SECOND, zone) for end in span)
    return (last.year - first.year) * 12 + last.month - first.month


def _months_on(moment: int, months: int, zone: ZoneInfo) -> int:
    local = datetime.fromtimestamp(moment // periods.SECOND, zone)
    years, month = divmod(local.month - 1 + months, 12)
    return periods.nanoseconds(datetime(local.year + years, month + 1, 1, tzinfo=zone))
