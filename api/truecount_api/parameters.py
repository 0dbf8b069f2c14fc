"""What a caller may ask, and the values that it binds in the SQL."""

import re
import time
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from truecount_queries import periods
from truecount_queries.admin.selection import Selector
from truecount_queries.errors import Invalid
from truecount_queries.schema.dimensions import DIMENSIONS

Proof = Literal["math", "reality", "provable"]
AnySource = Literal["math", "reality", "provable", "ai_judge", "human", "unknown"]
Values = Annotated[list[str], Field(default_factory=list, max_length=200, description="Repeat for several.")]

LAYERS = ("online", "contract", "regression", "interactive", "benchmark", "all")
BUCKETS = ("hour", "day", "week", "month")
FILTERS = (*(its.name for its in DIMENSIONS), "evaluation", "grader", "reason", "grader_revision")
KEYS = (*FILTERS, *BUCKETS)


class Parameters(BaseModel):
    model_config = ConfigDict(extra="allow")
    # The prefixes of parameters whose names the caller completes, such as `label.KEY`.
    families: ClassVar[tuple[str, ...]] = ()

    wait: float = Field(
        2, ge=0, le=60, description="Seconds to wait for all that was acknowledged to be counted."
    )

    @model_validator(mode="after")
    def _refuse_unknown(self) -> Self:
        """A misspelt filter must not give an unfiltered number."""
        known = [field.alias or name for name, field in type(self).model_fields.items()]
        for name in self.model_extra or ():
            if not name.startswith(self.families) or name in self.families:
                options = known + [f"{family}NAME" for family in self.families]
                message = f"{name!r} is not a parameter here. {_suggestion(name, options)}"
                raise Invalid(message, code="unknown_parameter")
        return self

    def family(self, prefix: str) -> dict[str, list[str]]:
        return {
            name.removeprefix(prefix): value if isinstance(value, list) else [value]
            for name, value in sorted((self.model_extra or {}).items())
            if name.startswith(prefix)
        }


class Versioned(Parameters):
    version: int = Field(1, description="The query's version.")


class Period(Parameters):
    start: str | None = Field(
        None, alias="from", description="Inclusive: RFC 3339, a date, or a time ago (`7d`)."
    )
    to: str | None = Field(None, description="Exclusive, written like `from`.")
    tz: str = Field("UTC", description="The IANA zone of dates, and of `hour`, `day`, `week` and `month`.")

    def period(self) -> tuple[int, int]:
        zone, now = periods.zone(self.tz), time.time_ns()
        start = 0 if self.start is None else periods.parse("from", self.start, zone, now)
        end = periods.END_OF_TIME if self.to is None else periods.parse("to", self.to, zone, now)
        if start > end:
            raise Invalid("`from` is later than `to`.", code="invalid_parameter")
        return start, end


class Described(Period, Versioned):
    families = ("label.",)

    service: Values
    deployment: Values
    model: Values
    lead_model: Values
    decision_type: Values
    difficulty: Values
    layer: Annotated[
        Values, Field(description="Default `online`, or every layer when `run` is given; or `all`.")
    ]
    run: Values
    case: Values
    trial: Values
    conversation: Values
    agent_revision: Values
    environment_revision: Values
    simulator_revision: Values
    evaluation: Annotated[Values, Field(description="Form verdicts from these evaluations alone.")]

    @field_validator("layer")
    @classmethod
    def _refuse_misspelt(cls, layers: list[str]) -> list[str]:
        """A sender may use layers of its own, so only a near miss is refused."""
        for layer in set(layers) - set(LAYERS):
            if close := get_close_matches(layer.lower(), LAYERS, 1, 0.9):
                raise Invalid(
                    f"layer={layer!r} is no layer. Did you mean {close[0]!r}?", code="invalid_parameter"
                )
        return layers

    @property
    def layer_by_default(self) -> bool:
        return not self.layer and not self.run

    def bind(self) -> dict[str, Any]:
        """Resolves relative times, so do it once for all the queries of an answer."""
        start, end = self.period()
        labels = self.family("label.")
        values = self.model_dump(include=set(type(self).model_fields) - {"start", "to", "wait", "version"})
        values |= {"label_keys": list(labels), "label_values": list(labels.values())}
        values["layer"] = ["online"] if self.layer_by_default else [] if "all" in self.layer else self.layer
        return values | {"from": periods.rfc3339(start), "to": periods.rfc3339(end)}


class Scope(Described):
    grader: Annotated[Values, Field(description="Form verdicts from these graders alone.")]


class Verdicts(Scope):
    reason: Values
    grader_revision: Values


class Leveled(Verdicts):
    level: Literal["outermost", "step"] = Field("outermost", description="`step`: the innermost steps.")


class HeadlineParameters(Leveled):
    source: Proof | None = Field(None, description="Who says that it was correct. Default `math`.")

    @field_validator("source", mode="before")
    @classmethod
    def _refuse_opinions(cls, source: Any) -> Any:
        if source in ("ai_judge", "human", "unknown"):
            raise Invalid(
                f"source={source} is an opinion or of unknown origin, and a headline takes only a proof:"
                f" math, reality or provable. To see how it compares, use agreement with a={source}.",
                code="source_not_provable",
            )
        return source

    def bind(self) -> dict[str, Any]:
        return super().bind() | {"source": self.source or "math"}


class BreakdownParameters(HeadlineParameters):
    by: list[str] = Field(["decision_type", "model"], description=f"Any of {', '.join(KEYS)}, label.KEY.")

    @field_validator("by")
    @classmethod
    def _split(cls, given: list[str]) -> list[str]:
        return _keys(given, [*KEYS, "label.KEY"])


class AgreementParameters(Leveled):
    a: AnySource = "math"
    b: AnySource = "reality"


class SpendParameters(Scope):
    source: AnySource | None = Field(None, description="Count as graded only what this source has graded.")
    by: list[str] = Field(
        [], description="`kind`: also give the spend on models, tools, people and the rest."
    )

    @field_validator("by")
    @classmethod
    def _split(cls, given: list[str]) -> list[str]:
        return _keys(given, ["kind"])

    def bind(self) -> dict[str, Any]:
        return super().bind() | {"source": self.source or ""}


class DecisionsParameters(Verdicts):
    source: AnySource | None = Field(None, description="Only decisions with a verdict from this source.")
    verdict: Literal["correct", "incorrect"] | None = Field(None, description="That source's verdict.")
    level: Literal["outermost", "step", "all"] = "outermost"
    limit: int = Field(50, ge=1, le=10_000)
    cursor: str | None = Field(
        None, pattern=r"^[0-9]{1,19}-[a-f0-9]{25}$", description="The last page's `next`."
    )

    def bind(self) -> dict[str, Any]:
        needs_source = self.verdict or self.reason or self.grader_revision
        before_ns, _, before_id = (self.cursor or "0-").partition("-")
        return super().bind() | {
            "source": self.source or ("math" if needs_source else ""),
            "verdict": self.verdict or "",
            "before_ns": min(int(before_ns), periods.END_OF_TIME),
            "before_id": before_id,
        }


class ImportParameters(Parameters):
    families = ("column.", "default.")

    wait: float = Field(
        60, ge=0, le=60, description="Seconds to wait for earlier data before matching the rows."
    )
    dry_run: bool = Field(False, description="Say what would match, and store nothing.")
    tz: str | None = Field(None, description="The IANA zone of times that state none. Default UTC.")
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="How to read a date such as 01/02/2026."
    )


class ForgetParameters(Parameters):
    families = ("label.",)

    service: Values
    run: Values
    trace: Values
    key: Values
    wait: float = Field(60, ge=0, le=60, description="Seconds to wait for earlier data to be counted.")
    dry_run: bool = Field(False, description="Say what would go, and erase nothing.")

    def selector(self) -> Selector:
        given = self.model_dump(include={"service", "run", "trace", "key"})
        given |= {f"label.{name}": values for name, values in self.family("label.").items()}
        match [(field, value.strip(" ")) for field, values in given.items() for value in values]:
            case [("trace", value)] if not re.fullmatch("[0-9a-fA-F]{32}", value):
                raise Invalid("A trace's id is 32 hex digits.", code="invalid_parameter")
            case [(field, value)] if value:
                return Selector(field, value.lower() if field == "trace" else value)
        raise Invalid("Name exactly one service, run, trace, key or label value.", code="invalid_parameter")


class BackupParameters(Parameters):
    name: str | None = Field(None, description="Default: the time.")


class RestoreParameters(Parameters):
    name: str


class Audit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sql: str


def _keys(given: list[str], known: list[str]) -> list[str]:
    keys = list(dict.fromkeys(key.strip() for text in given for key in text.split(",")))
    for key in keys:
        if re.sub(r"(?s)^label\..+", "label.KEY", key) not in known:
            raise Invalid(f"by={key!r} is not a key. {_suggestion(key, known)}", code="invalid_parameter")
    return keys


def _suggestion(name: str, options: list[str]) -> str:
    close = get_close_matches(name, options, 1)
    return f"Did you mean {close[0]!r}?" if close else f"There are: {', '.join(options)}."
