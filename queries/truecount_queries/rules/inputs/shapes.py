"""Which attribute holds each field. Traffic has few sets of names, so each set is worked out once."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.inputs.dialects import Beside, Name, Within
from truecount_queries.rules.inputs.usage import COUNTS
from truecount_queries.rules.records import Description
from truecount_queries.schema.dimensions import DIMENSIONS

OF_CALLS = frozenset(
    {
        *COUNTS,
        "usage_object",
        "cost_object",
        "stated_cost",
        "reported_cost",
        "request_model",
        "response_model",
    }
)
NO_ABOUT: Description = {}

_STATED = frozenset(dimension.name for dimension in DIMENSIONS if dimension.stated)
_RARER = frozenset(
    {"is_grader", "agent_name", "tool", "error", "grader", "grader_revision", "added_cost"}
    | {"traced_service", "cut_off"}
)
_NOTICES = frozenset({"dropped_records", "dropped_attributes", "altered", "unread"})
_LOOSE = {
    name.attribute: field
    for field in ("input_tokens", "output_tokens", "reported_cost")
    for name in dialects.FIELDS[field]
    if isinstance(name, Beside)
}


class Shape(NamedTuple):
    # Each field comes with its attribute. They are sorted, so that equal rows encode alike.
    fields: tuple[tuple[str, str], ...]
    description: tuple[tuple[str, str], ...]
    may_be_a_call: bool
    is_plain: bool  # it has none of the rarer fields
    outside: frozenset[str]  # the token counts that, going by their names, the input or output leaves out
    dialect: str  # the first word of the attribute that holds the input tokens
    cache_either_way: bool  # its names do not tell whether the input includes cached tokens
    may_be_estimated: bool
    is_odd: bool  # its fields need correcting after they are looked up
    # Generic names for usage, which are unread because their companion names are missing.
    loose: tuple[str, ...]
    feedback: tuple[
        tuple[str, str, str, str], ...
    ]  # OpenInference's grades: each entry is a grade's name, its scope, a field and its attribute


class Shapes:
    def __init__(self, mapped: Mapping[str, str]) -> None:
        """`mapped` is the configuration's `[attributes]`: a team's own names, each with its field."""
        own = [(field, name) for name, field in sorted(mapped.items())]
        self._names = [*_listed(dialects.FIELDS), *own]
        self._resource_names = [*self._names, *_listed(dialects.RESOURCE_FIELDS)]
        self.of = lru_cache(maxsize=1024)(self._match)

    @property
    def attributes(self) -> list[str]:
        """The names that are read, besides labels."""
        return sorted({_attribute(field, name) for field, name in self._resource_names})

    def names_of(self, field: str) -> list[str]:
        labelled = (
            [dialects.LABEL_PREFIX + field.removeprefix("label.")] if field.startswith("label.") else []
        )
        return labelled + [_attribute(field, name) for its, name in self._resource_names if its == field]

    def fields_of_resource(self, attributes: Mapping[str, str]) -> dict[str, str]:
        return {field: attributes[name] for field, name in _plan(tuple(attributes), self._resource_names)}

    def _match(self, present: tuple[str, ...]) -> Shape:
        plan = _plan(present, self._names)
        fields = dict(plan)
        loose = tuple(name for name in present if name in _LOOSE and _LOOSE[name] not in fields)
        listed = filter(None, (re.match(dialects.FEEDBACK, name) for name in sorted(present)))
        either_way = not dialects.CACHE_EITHER_WAY.isdisjoint(fields.values())
        estimated = {"estimator", "streamed"} <= fields.keys() and "cache_read_tokens" not in fields
        is_odd = bool(loose) or either_way or estimated
        return Shape(
            plan,
            tuple(pair for pair in plan if _describes(pair[0])),
            not OF_CALLS.isdisjoint(fields),
            (_RARER | _NOTICES).isdisjoint(fields) and not is_odd,
            frozenset(dialects.OUTSIDE[name] for name in fields.values() if name in dialects.OUTSIDE),
            fields.get("input_tokens", fields.get("usage_object", "")).partition(".")[0],
            either_way,
            estimated,
            is_odd or dialects.QUOTING in present or "repeats_a_log" in fields,
            loose,
            tuple((its[1], its[2] or "", dialects.FEEDBACK_FIELDS[its[3]], its[0]) for its in listed),
        )


def description(fields: Mapping[str, str]) -> Description:
    described = _described_among(tuple(fields))
    return {name: fields[name] for name in described} if described else NO_ABOUT


@lru_cache(maxsize=256)
def _described_among(fields: tuple[str, ...]) -> list[str]:
    return sorted(filter(_describes, fields))


def _describes(field: str) -> bool:
    return field in _STATED or field.startswith("label.")


def _listed(fields: Mapping[str, tuple[Name, ...]]) -> list[tuple[str, Name]]:
    return [(field, name) for field, names in fields.items() for name in names]


def _attribute(field: str, name: Name) -> str:
    if isinstance(name, Within):
        return f"{name.attribute}#{field}"
    return name.attribute if isinstance(name, Beside) else name


def _plan(present: tuple[str, ...], names: list[tuple[str, Name]]) -> tuple[tuple[str, str], ...]:
    """Each field with the first of its attributes that is present."""
    prefix, has = dialects.LABEL_PREFIX, set(present)
    plan = {"label." + name.removeprefix(prefix): name for name in present if name.startswith(prefix)}
    for field, name in names:
        if _attribute(field, name) in has and not (isinstance(name, Beside) and has.isdisjoint(name.others)):
            plan.setdefault(field, _attribute(field, name))
    return tuple(sorted(plan.items()))
