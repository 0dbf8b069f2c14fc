"""Where in a sample each attribute stands, those inside JSON included, and which calls lie beneath it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import orjson

from truecount_api.answers.setup import names
from truecount_queries.reports.setup.sample import Sampled

MAX_DEPTH = 4  # of JSON
MAX_ANCESTORS = 100
MAX_NAMES = 2000

_NO_VALUE = frozenset({"", "null", "none", "undefined", "true", "false"})


@dataclass
class Sighting:
    """One attribute, over the traces that have a call."""

    name: str
    traces: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # its values in each
    is_readable: bool = True
    # Of the calls in those traces:
    reached: int = 0
    missed: int = 0

    @property
    def values(self) -> Counter[str]:
        """In how many traces each stands."""
        return Counter(value for values in self.traces.values() for value in values)


def among(sample: Sequence[Sampled]) -> list[Sighting]:
    traces: defaultdict[str, dict[str, Sampled]] = defaultdict(dict)
    for row in sample:
        traces[row.trace_id][row.span_id] = row
    flattened = cache(_flattened)  # libraries repeat one text on every span
    found: dict[str, Sighting] = {}
    for trace_id, spans in traces.items():
        if not (calls := [row for row in spans.values() if row.is_call]):
            continue
        stated: defaultdict[str, set[str]] = defaultdict(set)  # each span's names
        for row in spans.values():
            for attributes in (row.readable, row.content, row.resource):
                for attribute, text in attributes.items():
                    for name, value in flattened(attribute, text):
                        if (attributes is row.resource and not _describes(name)) or (
                            name not in found and len(found) >= MAX_NAMES
                        ):
                            continue
                        sighting = found.get(name) or found.setdefault(name, Sighting(name))
                        sighting.traces[trace_id].add(value)
                        sighting.is_readable &= attributes is row.readable and name == attribute
                        stated[row.span_id].add(name)
        in_trace = set[str]().union(*stated.values())
        for call in calls:
            line = _line_to_root(call, spans)
            above = set[str]().union(*(stated[row.span_id] for row in line))
            for name in in_trace:
                found[name].reached += name in above
                # A span above it that is not in the sample may state it.
                found[name].missed += name not in above and not line[-1].parent_id
    return list(found.values())


def _describes(name: str) -> bool:
    """A resource can give a label or a type, but no key."""
    sense = names.sense(name)
    return (sense.use if sense else names.ALREADY_READ.get(name, names.KEY)) != names.KEY


def _line_to_root(call: Sampled, spans: dict[str, Sampled]) -> list[Sampled]:
    line = [call]
    while line[-1].parent_id in spans and len(line) < MAX_ANCESTORS:
        line.append(spans[line[-1].parent_id])
    return line


def _flattened(name: str, text: str) -> list[tuple[str, str]]:
    return [
        (path, value)
        for path, value in _values(name, text, MAX_DEPTH)
        if value.lower() not in _NO_VALUE and _may_matter(path, value)
    ]


def _may_matter(name: str, value: str) -> bool:
    return name in names.ALREADY_READ or bool(names.sense(name)) or names.may_be_a_key(name, value)


def _values(name: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    """Yields each text and number under the name by which `[attributes]` would read it."""
    if isinstance(value, str) and value.startswith(("{", '"')):
        try:
            value = orjson.loads(value)
        except orjson.JSONDecodeError:
            return
    if isinstance(value, dict):
        for key, inner in value.items() if depth else ():
            # A key with a dot can be reached only at the top.
            if "." not in key or (depth == MAX_DEPTH and not isinstance(inner, dict)):
                yield from _values(f"{name}.{key}", inner, depth - 1)
    elif isinstance(value, str | int) and len(text := str(value).strip(" ")) <= 200:
        yield name, text
