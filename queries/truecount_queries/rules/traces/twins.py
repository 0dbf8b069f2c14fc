"""R4, for twins: two instrumentations tell of one call, in spans that no id and no nesting joins."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from truecount_queries.periods import SECOND
from truecount_queries.rules import keys
from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.traces.pairing import (
    LOGGED_TOGETHER,
    LOGGED_WITHIN,
    LONGEST,
    Places,
    Told,
    nested,
)
from truecount_queries.rules.traces.tree import Node, nearest_above

if TYPE_CHECKING:
    from truecount_queries.rules.traces.copies import Copy, Identified

# Twins in different traces find each other by the stretches of time that they share.
STRETCH = 256 * SECOND

_DATE = re.compile(r"[-@_](20\d\d-?[01]\d-?[0-3]\d|latest)$")
# Bedrock puts a region and the maker before a name, as in `us.anthropic.`, and a version like `-v1:0` after.
_OF_BEDROCK = re.compile(r"^([a-z-]+\.)?[a-z]+\.(?=[a-z])|-v\d+:\d+$")


def join_within(copies: list["Copy"]) -> dict[str, list["Copy"]]:
    """Gives the twins within one trace one key. Returns each call once, by service and token counts."""
    is_mixed = len(copies) > 1 and len({copy.node.span.instrumentation for copy in copies}) > 1
    if is_mixed:
        _join_recorded(copies)
    alike: dict[str, list[Copy]] = {}
    for copy in copies:
        call, usage = copy.sighting, copy.sighting.usage
        if usage.input_tokens and call.form == "span" and usage.model and not copy.joined_as:
            service = copy.node.span.traced_service or call.service
            likeness = f"{service} {usage.input_tokens} {usage.output_tokens or 0}"
            alike.setdefault(likeness, []).append(copy)
    for likeness, its in alike.items() if is_mixed else ():
        _join_all(its, by_any_name=True)
        alike[likeness] = [copy for copy in its if not copy.joined_as]
    return alike


def meeting_places(alike: dict[str, list["Copy"]]) -> Places:
    """Returns the names under which other traces may hold twins of these calls.

    A name is a stretch of time, a model, a service and token counts.
    """
    places: Places = {}
    for likeness, copies in alike.items():
        for copy in copies:
            call, logged = copy.sighting, copy.node.span.logged
            first, last = call.start - LOGGED_WITHIN * logged, call.end + LOGGED_TOGETHER * logged
            if copy.twins:
                who, models, _, _ = _told(copy)
            else:
                who = frozenset((copy.node.span.instrumentation,))
                models = _families(call.usage.request_model, call.usage.response_model)
            for model in models:
                for stretch in range(max(first, last - LONGEST) // STRETCH, last // STRETCH + 1):
                    name = f"{keys.TWINS}{stretch} {model} {likeness}"
                    places[name] = places[name] & who if name in places else who
    return places


def join_across(traces: Iterable["Identified"]) -> None:
    first: dict[str, list[Copy]] = {}
    several: dict[str, list[Copy]] = {}
    for trace in traces:
        for likeness, copies in trace.alike.items():
            if first.setdefault(likeness, copies) is not copies:
                several.setdefault(likeness, [*first[likeness]]).extend(copies)
    for copies in several.values():
        # Twins must share a model with the outermost: only its trace is sure to be coupled to the others.
        _join_all(copies, by_any_name=False)


def cede_to_graders(traces: Sequence["Identified"]) -> None:
    """Gives a judge the second instrumentation's copies of its calls, which may lie outside its span."""
    judging: dict[str, list[Copy]] = {c.key: [] for trace in traces for c in trace.copies if c.node.graders}
    if not judging:
        return
    for trace in traces:
        for copy in trace.copies:
            if copy.key in judging and copy.sighting.form == "span":
                judging[copy.key].append(copy)
    ceded: set[Copy] = set()
    for copies in judging.values():
        if outside := [copy for copy in copies if not copy.node.graders]:
            judges = min((copy for copy in copies if copy.node.graders), key=_outermost_first, default=None)
            if judges and all(_is_beside(judges, copy) for copy in outside):
                ceded.update(outside)
    for trace in traces if ceded else ():
        if its := ceded.intersection(trace.copies):
            trace.cede(its)


def _is_beside(one: "Copy", other: "Copy") -> bool:
    """Says whether two copies tell of one request. A grader may instead just fetch an agent's response."""
    latest_start = max(its.sighting.start - LOGGED_WITHIN * its.node.span.logged for its in (one, other))
    return (
        latest_start <= min(one.sighting.end, other.sighting.end)
        and bool(one.sighting.usage.input_tokens)
        and _counts(one) == _counts(other)
        and one.sighting.instrumentations.isdisjoint(other.sighting.instrumentations)
    )


def _join_all(alike: list["Copy"], *, by_any_name: bool) -> None:
    if len({copy.node.span.instrumentation for copy in alike}) > 1:
        in_order = sorted(alike, key=_outermost_first)
        told = ((copy, copy.sighting.start, copy.sighting.end, _told(copy)) for copy in in_order)
        for group in nested(told, by_any_name=by_any_name):
            _join(group, "twin")


def _told(copy: "Copy") -> Told:
    """What a copy and the twins that it already has tell together."""
    call, has_id = copy.sighting, bool(copy.response_id)
    who, models = call.instrumentations, _families(call.usage.request_model, call.usage.response_model)
    for twin in map(_told, copy.twins):
        who, models, has_id = who | twin.instrumentations, models | twin.names, has_id or twin.has_id
    return Told(who, models, has_id, copy.node.span.logged)


def _join_recorded(copies: list["Copy"]) -> None:
    """Pairs the calls of `record_response` with traced ones, by `decision` block and token counts.

    The SDK records a response after the call has ended, so the times tell nothing.
    """
    recorded = [copy for copy in copies if _is_recorded(copy) and copy.sighting.usage.input_tokens]
    blocks = {copy.node.parent for copy in recorded}
    if not recorded or len(recorded) == len(copies):
        return
    traced: defaultdict[tuple[object, ...], list[Copy]] = defaultdict(list)
    nearest: dict[Node, Node | None] = {}
    for copy in sorted(copies, key=_earliness, reverse=True):
        if copy.sighting.form == "span" and not _is_recorded(copy):
            block = nearest_above(copy.node, blocks, nearest)
            traced[block, *_counts(copy), bool(copy.response_id)].append(copy)
    ids = {copy.response_id for copy in copies if not _is_recorded(copy)}
    taken = {copy.response_id for copy in recorded} - {""}  # calls with these ids are already joined by id
    for copy in sorted(recorded, key=_earliness):
        if copy.response_id and copy.response_id in ids:
            continue
        for with_id in (False,) if copy.response_id else (True, False):
            others = traced[copy.node.parent, *_counts(copy), with_id]
            while others and others[-1].response_id in taken:
                others.pop()
            if others:
                _join([others.pop(), copy], "recorded")
                break


def _join(group: list["Copy"], how: str) -> None:
    """Gives the copies one key: that of the first which has a response id, or else of the first."""
    first, *others = group
    for copy in others:
        copy.joined_as = how
        first.twins += (copy, *copy.twins)
        copy.twins = ()
    named = next((copy for copy in (first, *first.twins) if copy.response_id), first)
    for copy in (first, *first.twins):
        copy.key, copy.cache_hit = named.key, named.cache_hit


def _is_recorded(copy: "Copy") -> bool:
    return copy.node.span.instrumentation.startswith(f"{dialects.SDK_SCOPE} ")


def _counts(copy: "Copy") -> tuple[int | None, int]:
    return copy.sighting.usage.input_tokens, copy.sighting.usage.output_tokens or 0


def _outermost_first(copy: "Copy") -> tuple[int, int, str, str]:
    return copy.sighting.start, -copy.sighting.end, copy.node.id, copy.key


def _earliness(copy: "Copy") -> tuple[int, str]:
    return copy.sighting.start, copy.key


@lru_cache(maxsize=1024)
def _families(*models: str) -> frozenset[str]:
    """Strips the provider and the date from models' names, since only some libraries add those.

    A call has two names, as a library may know only the deployment's.
    """
    names = (model.lower().rpartition("/")[2] for model in models if model)
    return frozenset(_DATE.sub("", _OF_BEDROCK.sub("", name)) for name in names)
