"""What a caller may ask about statements."""

import re
import time
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from truecount_api.answers.books.statements.shapes import Cause
from truecount_api.answers.parameters import HeadlineParameters, Parameters, Proof, Values, keys_in
from truecount_queries import periods
from truecount_queries.books.statements.closed import DIMENSION_KEYS, Closed
from truecount_queries.errors import BadParameter

MAX_NAME = 200
# A name has to fit on a line and in a URL's path. Other scripts need spaces and joiners of their own.
_NAME = re.compile(rf"(?!\.\.?$)[^/\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]{{1,{MAX_NAME}}}")
_BY = "Keys for separate breakdowns: `decision_type`, `model`, `service` or `label.KEY`."
_FILTERS = HeadlineParameters.model_fields.keys() - {"start", "to", "tz", "wait", "version"}


class StatementParameters(Parameters):
    by: Annotated[Values, Field(description=f"{_BY} Default: those that it was closed with.")]

    @field_validator("by")
    @classmethod
    def _split(cls, given: list[str]) -> list[str]:
        return keys_in(given, [*DIMENSION_KEYS, "label.KEY"])


class CloseParameters(HeadlineParameters, StatementParameters):
    name: str = Field("", description="The statement's name. Default: its period.")
    source: Proof | None = Field(
        None,
        description="Who says that it was correct. Default: `math`, or `reality` if only that has verdicts.",
    )
    named_period: str = Field(
        "",
        alias="period",
        description="A month such as `2026-10`, a quarter such as `2026-Q4`, a year, a day or `FROM..TO`.",
    )
    by: Annotated[Values, Field(description=f"{_BY} Default: type, model, and each label with few values.")]
    wait: float = Field(60, ge=0, le=60, description="Seconds to wait for all that was sent to be counted.")

    @model_validator(mode="after")
    def _settle_name_and_period(self) -> Self:
        self.name = self.name.strip() or self.named_period.strip()
        if not self.name:
            raise BadParameter("name", "Give the statement a name or a period, such as 2026-10.")
        if not _NAME.fullmatch(self.name):
            message = f"A statement's name is one line of up to {MAX_NAME} characters, with no slash."
            raise BadParameter("name", message)
        has_ends = self.start is not None or self.to is not None
        if self.named_period and has_ends:
            raise BadParameter("period", "Give either `period`, or `from` and `to`.")
        if self.named_period or (not has_ends and periods.is_of_calendar(self.name)):
            text, zone = self.named_period or self.name, periods.zone(self.tz)
            self.start, self.to = map(periods.rfc3339, periods.stretch("period", text, zone, time.time_ns()))
            self.named_period = ""
        return self

    def filters(self) -> dict[str, list[str]]:
        given = self.model_dump(include=_FILTERS, exclude_defaults=True)
        lists = {name: its if isinstance(its, list) else [its] for name, its in given.items() if its}
        return lists | {f"label.{name}": values for name, values in self.family("label.").items()}


class ChangedParameters(Parameters):
    cause: Cause = Field(description="The line of the bridge to open.")
    limit: int = Field(50, ge=1, le=10_000, description="Rows in a page.")
    cursor: str | None = Field(
        None, pattern=r"^[0-9]{1,19}-[0-9a-f]{16}$", description="Another page's `next`."
    )


def selection(filters: dict[str, list[str]], start: int, end: int, tz: str) -> HeadlineParameters:
    """The parameters of the headline that a statement is of."""
    lists = HeadlineParameters.repeatable()
    given = {name: its if name in lists or name not in _FILTERS else its[0] for name, its in filters.items()}
    period = {"from": periods.rfc3339(start), "to": periods.rfc3339(end), "tz": tz}
    return HeadlineParameters.model_validate(given | period)


def selection_of(closed: Closed) -> HeadlineParameters:
    return selection(closed.filters, closed.start, closed.end, closed.tz)
