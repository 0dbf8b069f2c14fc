"""What a caller may ask, and the values that it binds in the SQL."""

import re
import time
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self, get_origin

from pydantic import BaseModel, ConfigDict, Field, create_model, field_validator, model_validator

from truecount_queries import periods
from truecount_queries.admin.selection import Selector
from truecount_queries.errors import BadParameter, Invalid
from truecount_queries.schema.dimensions import DIMENSIONS

Proof = Literal["math", "reality", "provable"]
AnySource = Literal["math", "reality", "provable", "ai_judge", "human", "unknown"]
Values = Annotated[list[str], Field(default_factory=list, max_length=200)]
# A date, a time or a time ago. The format tells the client to take dates too.
Moment = Annotated[str, Field(json_schema_extra={"format": "moment"})]

LAYERS = ("online", "contract", "regression", "interactive", "benchmark", "all")
BUCKETS = ("hour", "day", "week", "month")
FILTERS = (*(its.name for its in DIMENSIONS), "evaluation", "grader", "reason", "grader_revision")
KEYS = (*FILTERS, *BUCKETS)


class Upload(NamedTuple):
    """A request's body, where that is a file."""

    data: bytes
    media_type: str


class Parameters(BaseModel):
    model_config = ConfigDict(extra="allow")
    # Parameters whose names the caller completes, such as `label.KEY`: each prefix, with its description.
    families: ClassVar[dict[str, str]] = {}

    wait: float = Field(
        2, ge=0, le=60, description="Seconds to wait for all that was acknowledged to be counted."
    )

    @classmethod
    def names(cls) -> set[str]:
        return {field.alias or name for name, field in cls.model_fields.items()}

    @classmethod
    def repeatable(cls) -> set[str]:
        return {name for name, field in cls.model_fields.items() if get_origin(field.annotation) is list}

    @model_validator(mode="after")
    def _refuse_unknown(self) -> Self:
        """A misspelt filter must not give an unfiltered number."""
        for name in self.model_extra or ():
            if not name.startswith(tuple(self.families)) or name in self.families:
                options = sorted(self.names()) + [f"{family}NAME" for family in self.families]
                message = f"{name!r} is not a parameter here. {_suggestion(name, options)}"
                raise Invalid(message, code="unknown_parameter", parameter=name)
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
    start: Moment | None = Field(
        None, alias="from", description="Inclusive: RFC 3339, a date, or a time ago (`7d`)."
    )
    to: Moment | None = Field(None, description="Exclusive, written like `from`.")
    tz: str = Field("UTC", description="The IANA zone of dates, and of `hour`, `day`, `week` and `month`.")

    def period(self) -> tuple[int, int]:
        zone, now = periods.zone(self.tz), time.time_ns()
        start = 0 if self.start is None else periods.parse("from", self.start, zone, now)
        end = periods.END_OF_TIME if self.to is None else periods.parse("to", self.to, zone, now)
        if start > end:
            raise BadParameter("from", "`from` is later than `to`.")
        return start, end


if TYPE_CHECKING:

    class _Dimensions(Parameters):
        """Those that the code reads by name."""

        model: Values
        lead_model: Values
        decision_type: Values
        layer: Values
        run: Values

else:
    _Dimensions = create_model(
        "_Dimensions",
        __base__=Parameters,
        **{its.name: Annotated[Values, Field(description=its.help)] for its in DIMENSIONS},
    )


class Described(_Dimensions, Period, Versioned):
    families: ClassVar = {"label.": "Only decisions whose label KEY has this value."}

    evaluation: Annotated[Values, Field(description="Form verdicts from these evaluations alone.")]

    @field_validator("layer")
    @classmethod
    def _refuse_misspelt(cls, layers: list[str]) -> list[str]:
        """A sender may use layers of its own, so only a near miss is refused."""
        for layer in set(layers) - set(LAYERS):
            if close := get_close_matches(layer.lower(), LAYERS, 1, 0.9):
                raise BadParameter("layer", f"layer={layer!r} is no layer. Did you mean {close[0]!r}?")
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
    reason: Annotated[Values, Field(description="Only verdicts with this reason.")]
    grader_revision: Annotated[Values, Field(description="Only verdicts by this revision of their grader.")]


class Leveled(Verdicts):
    level: Literal["outermost", "step"] = Field(
        "outermost", description="`step` counts the steps inside episodes."
    )


class HeadlineParameters(Leveled):
    source: Proof | None = Field(None, description="Who says that it was correct. Default: `math`.")

    @field_validator("source", mode="before")
    @classmethod
    def _refuse_opinions(cls, source: Any) -> Any:
        if source in ("ai_judge", "human", "unknown"):
            raise Invalid(
                f"source={source} is an opinion or of unknown origin, and a headline takes only a proof:"
                f" math, reality or provable. To see how it compares, use agreement with a={source}.",
                code="source_not_provable",
                parameter="source",
            )
        return source

    def bind(self) -> dict[str, Any]:
        return super().bind() | {"source": self.source or "math"}


class BreakdownParameters(HeadlineParameters):
    by: list[str] = Field(
        ["decision_type", "model"],
        description="Filters' names, `hour`, `day`, `week`, `month` or `label.KEY`.",
    )

    @field_validator("by")
    @classmethod
    def _split(cls, given: list[str]) -> list[str]:
        return keys_in(given, [*KEYS, "label.KEY"])


class AgreementParameters(Leveled):
    a: AnySource = Field("math", description="One source, which may be an opinion.")
    b: AnySource = Field("reality", description="The other source.")


class ForgetParameters(Parameters):
    families: ClassVar = {"label.": "All whose label KEY has this value."}

    service: Annotated[Values, Field(description="All that this service sent.")]
    run: Annotated[Values, Field(description="All of this run.")]
    trace: Annotated[Values, Field(description="This trace.")]
    key: Annotated[Values, Field(description="All under this business key or conversation.")]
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
    name: str | None = Field(None, description="The backup's name. Default: the time.")


class RestoreParameters(Parameters):
    name: str = Field(description="The backup's name.")


class Audit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sql: str


def keys_in(given: list[str], known: list[str]) -> list[str]:
    keys = list(dict.fromkeys(key.strip() for text in given for key in text.split(",")))
    for key in keys:
        if re.sub(r"(?s)^label\..+", "label.KEY", key) not in known:
            message = f"by={key!r} is not a key. {_suggestion(key, known)}"
            if key.isidentifier() and "label.KEY" in known and not get_close_matches(key, known):
                message += f" If it is a label of yours, write label.{key}."
            raise BadParameter("by", message)
    return keys


def _suggestion(name: str, options: list[str]) -> str:
    close = get_close_matches(name, options, 1)
    return f"Did you mean {close[0]!r}?" if close else f"There are: {', '.join(options)}."
