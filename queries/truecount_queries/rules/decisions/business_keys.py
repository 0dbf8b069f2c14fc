"""R5, for keys: the calls that a ticket's or a conversation's id stands for."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from truecount_queries.rules import keys
from truecount_queries.rules.decisions.targets import Finder, Target
from truecount_queries.rules.records import Grade, Resource
from truecount_queries.rules.traces.tree import Node

MAX_NAMED = 5


class Asked(NamedTuple):
    """How a grade names its key. Grades that name a key alike have the same target."""

    service: str  # the key's service, if the grade names one
    widened: bool
    as_conversation: bool

    @classmethod
    def by(cls, grade: Grade) -> "Asked":
        return cls(grade.key_service, grade.widened, grade.names_conversation)


def target(key: str, finders: list[Finder], asked: Asked) -> Target:
    """Finds the calls that a key stands for. `finders` cover the traces that state the key."""
    service, widened, as_conversation = asked
    keyed = _of(service, {its: its.trace.keyed[key] for its in finders if key in its.trace.keyed})
    conversing = _of(
        service, {its: its.trace.conversations[key] for its in finders if key in its.trace.conversations}
    )
    stating = (conversing or keyed) if as_conversation else (keyed or conversing)
    calls = {its: found for its, nodes in stating.items() if (found := its.calls_of_key(nodes, widened))}
    name = keys.of_business_key(key, service)
    if not calls:
        return Target(name, f"key {key} of {service}" if service else f"key {key}")
    if not service and len(calls) > 1 and (apart := _apart([_services(stating[its]) for its in calls])):
        named = f"ambiguous key {key}, which these services state: {', '.join(apart[:MAX_NAMED])}"
        return Target(name, named, is_ambiguous=True)
    # Of spans that start together, the outer one is the earlier.
    finder, node = min(
        ((finder, node) for finder, nodes in stating.items() for node in nodes),
        key=lambda stated: (stated[1].span.start, stated[0].trace.id, stated[1].first),
    )
    copies = [copy for found in calls.values() for copy in found]
    own = finder.top_of_run(node) if widened else node
    return finder.gathered([copy for copy in copies if not copy.failed] or copies, own)


def _of(service: str, stating: dict[Finder, list[Node]]) -> dict[Finder, list[Node]]:
    return {its: nodes for its, nodes in stating.items() if not service or service in _services(nodes)}


def _services(nodes: Iterable[Node]) -> frozenset[str]:
    return frozenset(node.span.resource.shares_keys_with or node.span.resource.service for node in nodes)


def _apart(of_traces: list[frozenset[str]]) -> list[str]:
    """Returns the services if they are separate. Services that state the key in one trace are not."""
    groups: list[frozenset[str]] = []
    for services in set(of_traces):
        joined = services.union(*(group for group in groups if group & services))
        groups = [*(group for group in groups if not group & services), joined]
    return sorted(frozenset().union(*groups)) if len(groups) > 1 else []


def clarified(grades: list[Grade], found: list[Target]) -> list[Target]:
    """Takes a key's grades and targets. An ambiguous grade follows a copy of it that names a service.

    Otherwise a file that is imported again with its services would pay its added costs twice.
    """
    if not any(its.is_ambiguous for its in found):
        return found
    pairs = list(zip(grades, found, strict=True))
    naming = sorted(
        (pair for pair in pairs if pair[0].key_service), key=lambda pair: (pair[0].time, pair[0].key_service)
    )
    latest = {_apart_from_service(grade): (grade.time, its) for grade, its in naming}
    targets = []
    for grade, its in pairs:
        time, named = latest.get(_apart_from_service(grade), (-1, its))
        targets.append(named if its.is_ambiguous and time >= grade.time else its)
    return targets


def _apart_from_service(grade: Grade) -> bytes:
    return msgpack.encode(
        replace(grade, name="", unit="", time=0, end=0, resource=Resource(), key_service="")
    )
