"""How keywords are described, and how they are written in a URL."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from truecount.arguments import invalid

Values = str | Sequence[str]

_PREFIXES = {"labels": "label", "columns": "column", "defaults": "default"}


class Help(NamedTuple):
    """What the command line needs to make an option of a keyword."""

    kind: type  # a list is an option that may be repeated, and a dict is one that takes KEY=VALUE
    placeholder: str
    text: str


def encode(keywords: Mapping[str, Any]) -> dict[str, list[str]]:
    """Unknown keywords are passed on, for the service to refuse with a suggestion."""
    parameters = {}
    for name, value in keywords.items():
        if value is None:
            continue
        if name not in _PREFIXES:
            parameters[name.removesuffix("_")] = _texts(name, value)
        elif isinstance(value, Mapping):
            parameters |= {
                f"{_PREFIXES[name]}.{key}": _texts(f"{name}[{key!r}]", value[key]) for key in value
            }
        else:
            raise invalid(f"{name} must be a mapping, not {value!r}.")
    return parameters


def _texts(name: str, value: Any) -> list[str]:
    several = hasattr(value, "__iter__") and not isinstance(value, str)
    if not (texts := [_text(each) for each in (value if several else [value])]):
        # It would vanish from the URL, and select everything.
        raise invalid(f"{name} is empty; give it a value, or leave it out to select everything.")
    return texts


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    # Not str(value), which gives "Kind.REFUND" for a member of a (str, Enum).
    return str.__str__(value) if isinstance(value, str) else str(value)
