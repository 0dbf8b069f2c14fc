"""The calls in a trajectory of Harbor's format, ATIF, with those of its subagents."""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from truecount.harnesses.tally import Tally, UnreadableError
from truecount.harnesses.times import nanoseconds
from truecount.pricing.usage import Counts, completed
from truecount.pricing.usage_objects import tier_in
from truecount.suite.results import Call

MAX_BYTES = 512 * 2**20
Step = dict[str, Any]
# The format has no field for these parts. Agents put them in a step's `extra`, by their providers' names.
_EXTRA = {
    "cache_creation_input_tokens": "cache_write",
    "cache_write_tokens": "cache_write",
    "ephemeral_1h_input_tokens": "cache_write_1h",
    "reasoning_tokens": "reasoning",
    "reasoning_output_tokens": "reasoning",
    "thoughts_tokens": "reasoning",
    "web_search_requests": "web_searches",
}


def load(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UnreadableError(path, f"it is over {MAX_BYTES // 2**20} MiB")
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise UnreadableError(path, error.strerror or "it cannot be read") from None
    except (ValueError, RecursionError) as error:
        raise UnreadableError(path, f"it is no whole JSON ({error})") from None
    if not isinstance(data, dict):
        raise UnreadableError(path, "it is no JSON object")
    return data


def steps_of(
    path: Path, trajectory: Mapping[str, Any], tally: Tally, seen: set[Path] | None = None
) -> Iterator[Step]:
    """The agents' steps, each with its `model_name`, and without those copied from an earlier context."""
    seen = {path.resolve()} if seen is None else seen
    others = [trajectory.get("continued_trajectory_ref")]
    for step in trajectory["steps"]:
        if step["source"] == "agent" and not step.get("is_copied_context"):
            yield step | {"model_name": step.get("model_name") or trajectory["agent"].get("model_name")}
        for result in (step.get("observation") or {}).get("results") or ():
            others += [
                ref.get("trajectory_path")
                for ref in result.get("subagent_trajectory_ref") or ()
                if not _is_embedded(ref, trajectory)
            ]
    for embedded in trajectory.get("subagent_trajectories") or ():
        yield from steps_of(path, embedded, tally, seen)
    for name in filter(None, others):
        other = (path.parent / name).resolve()
        if other in seen:
            continue
        seen.add(other)
        try:
            # A log's text must not lead to other files of this machine.
            if not other.is_relative_to(path.parent.resolve()) or not other.is_file():
                raise UnreadableError(path, f"{name[:200]!r} is no file beside it")
            yield from steps_of(other, load(other), tally, seen)
        except UnreadableError as error:
            tally.warn("partial_log", path, f"a subagent's calls are left out ({error})")


def _is_embedded(reference: Mapping[str, Any], trajectory: Mapping[str, Any]) -> bool:
    ids = {its.get("trajectory_id") for its in trajectory.get("subagent_trajectories") or ()} - {None}
    return reference.get("trajectory_id") in ids


def call_of(step: Step, time: int) -> Call | None:
    if not (metrics := step.get("metrics")):
        return None
    counts = (
        metrics.get(name) for name in ("prompt_tokens", "completion_tokens", "cached_tokens", "cost_usd")
    )
    call = call_with(step["model_name"], nanoseconds(step.get("timestamp")) or time, *counts)
    if not isinstance(extra := metrics.get("extra"), dict):
        return call
    call.tier = tier_in(extra)
    return call.with_counts(completed(call.counts | _parts_in(extra)))


def _parts_in(extra: Mapping[str, Any]) -> Counts:
    inner = (extra.get(name) for name in ("cache_creation", "server_tool_use", "completion_tokens_details"))
    return {
        _EXTRA[name]: count
        for stated in (extra, *inner)
        if isinstance(stated, dict)
        for name, count in stated.items()
        if name in _EXTRA and type(count) is int and 0 < count < 10**12
    }


def call_with(model: str | None, time: int, *amounts: Any) -> Call:
    """Builds a call from its amounts: the input, output and cached tokens, and the cost."""
    if not all(
        amount is None or (type(amount) in (int, float) and 0 <= amount < 10**12) for amount in amounts
    ):
        raise ValueError("tokens and costs must be numbers of 0 or more")
    read, written, cached = (None if tokens is None else math.floor(tokens) for tokens in amounts[:3])
    cost = None if amounts[3] is None else float(amounts[3])
    return Call(
        time=time,
        model=model and str(model),
        input_tokens=read,
        output_tokens=written,
        cache_read_tokens=cached,
        cost_usd=cost,
    )
