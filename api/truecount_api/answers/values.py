"""The values that a filter can take, for a form to offer and to check."""

from pydantic import Field, field_validator
from typing_extensions import TypedDict

from truecount_api.answers.envelope import Answer, answer, not_sql
from truecount_api.answers.parameters import Parameters
from truecount_api.server.service import Service
from truecount_queries.errors import BadParameter
from truecount_queries.reports import known_values


class ValuesParameters(Parameters):
    of: str = Field("model", description="A filter's name, or `label.KEY`.")
    near: str | None = Field(
        None, description="Give this value alone if it is known, else those most like it."
    )

    @field_validator("of")
    @classmethod
    def _refuse_other_names(cls, name: str) -> str:
        if name not in known_values.FILTERS and not (name.startswith("label.") and name != "label."):
            known = ", ".join(known_values.FILTERS)
            raise BadParameter("of", f"of={name!r} has no list of values. These have: {known}, label.KEY.")
        return name


class KnownValues(TypedDict):
    """At most 200, the commonest or the nearest first."""

    values: list[str]


def values(service: Service, asked: ValuesParameters) -> Answer[KnownValues]:
    def find() -> list[str]:
        if asked.near is None:
            return known_values.commonest(service.store.engine, asked.of)
        return known_values.nearest(service.store.engine, asked.of, asked.near)

    bound = {"of": asked.of, "near": asked.near}
    return answer(service, not_sql("values", *bound), bound, asked.wait, lambda: ({"values": find()}, []))
