"""R4, for repeats: a run that is replayed is one run, and a call that a cache serves again is free.

Two runs are the same if they have the same signature: their response ids, and the models and
tokens of their calls that have none.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from xxhash import xxh3_128_hexdigest

from truecount_queries.rules.traces.calls import Sighting
from truecount_queries.rules.traces.tree import Node

if TYPE_CHECKING:
    from truecount_queries.rules.traces.copies import Copy, Identified

CACHED_AFTER = 60 * 10**9


def sign_runs(calls: list[Sighting]) -> None:
    """Gives each call its run's signature. A run is an outermost agent span, or the rest of the trace."""
    runs: defaultdict[Node | None, list[Sighting]] = defaultdict(list)
    for call in calls:
        runs[call.node.agent].append(call)
    for run in runs.values():
        agents = [call for call in run if not call.node.graders]
        ids = {call.usage.response_id for call in agents}
        if ids - {""}:
            nameless = [_likeness(call) for call in agents if not call.usage.response_id]
            signature = xxh3_128_hexdigest("\0".join([*sorted(ids), *sorted(nameless)]).encode())
            for call in run:
                call.run = signature


def join_replays(traces: Sequence["Identified"]) -> None:
    """Ids already join a replay's calls to the first run's. This joins those that no id names."""
    runs: defaultdict[str, list[list[Copy]]] = defaultdict(list)
    for trace in traces:
        for run in trace.runs_with_nameless_calls():
            runs[run[0].sighting.run].append(run)
    if not (repeated := [alike for alike in runs.values() if len(alike) > 1]):
        return
    named = {copy.key for trace in traces for copy in trace.copies if not copy.is_nameless}
    moved: dict[str, str] = {}
    for alike in repeated:
        first, *replays = sorted(map(_nameless, alike), key=lambda run: min(map(_earliness, run)))
        for replay in replays:
            if [_likeness(copy.sighting) for copy in replay] == [_likeness(c.sighting) for c in first]:
                for copy, original in zip(replay, first, strict=True):
                    if copy.key not in named:  # or else its twin's id already says which call it is
                        moved[copy.key] = min(original.key, moved.get(copy.key, original.key))
                        copy.key, copy.joined_as = original.key, "replay"
    for trace in traces if moved else ():  # a joined call's twins outside the run get its new key too
        for copy in trace.copies:
            if copy.key in moved and copy.is_nameless and copy.joined_as != "replay":
                copy.key = moved[copy.key]


def _nameless(run: list["Copy"]) -> list["Copy"]:
    nameless = [copy for copy in run if copy.is_nameless]
    return sorted(nameless, key=lambda copy: (_likeness(copy.sighting), _earliness(copy)))


def _earliness(copy: "Copy") -> tuple[int, str]:
    return copy.sighting.start, copy.key


def _likeness(call: Sighting) -> str:
    usage = call.usage
    counts = f"{usage.input_tokens} {usage.output_tokens} {usage.stated_cost} {usage.reported_cost}"
    return f"{usage.response_id} {usage.model} {counts} {call.error}"
