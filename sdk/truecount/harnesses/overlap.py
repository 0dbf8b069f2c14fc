"""Whether an imported run was also traced to the service. If so, ids or tokens join the two sets of calls."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import cast

from truecount.answers import CodedWarning, Spend
from truecount.client.connection import Connection
from truecount.errors import TruecountError
from truecount.suite.results import Call, Trial, send

_MARGIN_SECONDS = 5
_LONGEST_STEP = 600 * 10**9
_TOKENS_DIFFER = 0.1  # as a share, since a log may lack a call that timed out, and a trace one that was lost
# Another harness that plays the same cases at the same time makes like calls, and they are its own.
_NOT_TRACED = (None, "harbor", "inspect", "truecount-run")


def joined(connection: Connection, harness: str, trials: list[Trial]) -> list[Trial]:
    """Drops the calls' response ids, except where traced calls may have them too.

    Elsewhere an id could only merge two runs that a caching proxy served. A call that keeps its id also keeps
    its end, so it is the later version of its span (R1), and importing it again takes nothing back.
    """
    named = [call for trial in trials for call in trial.calls if call.end]
    uses = Counter(call.response_id for call in named)
    try:
        was_traced = any(uses) and _traced_beside(connection, harness, trials)
    except TruecountError:  # `warnings` reports the failure
        was_traced = False
    for call in named:
        if not (was_traced and call.response_id and uses[call.response_id] == 1):
            call.response_id, call.end = None, 0
    for trial in trials:
        for call in trial.calls if trial.withdrawn else ():
            call.end = _widened_end(trial, call)  # so that it replaces a version that was widened
    return trials


def join_by_tokens(connection: Connection, harness: str, trials: list[Trial]) -> None:
    """Sends the trials again as twins (R4), if one service's traces have about their tokens during them.

    A step's time may lie before its call or long after it, so each call is widened to hold its twin. That
    also makes it the later version of its span (R1), so importing it again takes nothing back.
    """
    read = sum(call.input_tokens or 0 for trial in trials for call in trial.calls)
    try:
        spend = _spend(connection, trials, layer="all", by="service")
    except TruecountError:  # `warnings` reports the failure
        return
    services = [
        row["service"]
        for row in (spend["rows"] if spend else [])
        if row["service"] not in _NOT_TRACED and abs(row["input_tokens"] - read) < read * _TOKENS_DIFFER
    ]
    if len(services) != 1:  # of two, a second import would find the one that the first had left
        return
    for trial in trials:
        if [call.time for call in trial.calls] == [trial.start]:
            continue  # a log's totals have no twin, and its steps must still be able to replace them
        for turn, call in enumerate(sorted(trial.calls, key=lambda call: call.time)):
            call.end = _widened_end(trial, call)
            call.time = min(max(trial.start + turn, call.time - _LONGEST_STEP), call.time + turn)
            call.traced_service = services[0]
    send(connection, harness, trials)


def _widened_end(trial: Trial, call: Call) -> int:
    end = min(max(trial.end, call.time), call.time + 6 * _LONGEST_STEP)
    return max(end, call.end) + _MARGIN_SECONDS * 10**9


def warnings(
    connection: Connection, harness: str, runs: Mapping[str, Collection[Trial]]
) -> list[CodedWarning]:
    try:
        everything = [trial for trials in runs.values() for trial in trials]
        if not (count := _traced_beside(connection, harness, everything)):
            return []
        if len(runs) > 1:
            found = {run: _traced_beside(connection, harness, trials) for run, trials in runs.items()}
            runs = {run: trials for run, trials in runs.items() if found[run]}
            count = min(count, sum(found.values()))
    except TruecountError as error:
        message = (
            f"If these runs were also traced, layer=all has them twice. That could not be checked: {error}"
        )
        return [{"code": "also_traced", "message": message, "count": None}]
    message = (
        f"Other calls to the same models were made during {', '.join(sorted(runs)[:20])}: {count:,}. If"
        " they are the harness's own, an answer over both has them twice. --run reads the import alone."
    )
    return [{"code": "also_traced", "message": message, "count": count}] if count else []


def _traced_beside(connection: Connection, harness: str, trials: Collection[Trial]) -> int:
    everything = _spend(connection, trials, layer="all")
    imported = _spend(connection, trials, layer="benchmark", service=harness)
    return max(everything["calls"] - imported["calls"], 0) if everything and imported else 0


def _spend(connection: Connection, trials: Collection[Trial], **filters: str) -> Spend | None:
    """The spend on the trials' models while they ran, unless they name no model."""
    models = {
        f"{prefix}{name}"
        for trial in trials
        for call in trial.calls
        for name in filter(None, (call.model, call.responder))
        for prefix in ("", f"{call.provider}/" if call.provider else "")
    }
    if not models:
        return None
    # Some libraries trace a model with its provider, and some without.
    models |= {name.rpartition("/")[2] for name in models}
    during = {
        "from": _moment(min(trial.start for trial in trials), -_MARGIN_SECONDS),
        "to": _moment(max(trial.end for trial in trials), _MARGIN_SECONDS),
        "model": sorted(models),
        "wait": 30,  # a run is often imported as soon as it ends, before its traces are counted
    }
    response = connection.request("GET", "/api/v1/spend", params=during | filters)
    if response.status_code != 200:
        raise connection.failure(response)
    return cast(Spend, response.json()["data"])


def _moment(nanoseconds: int, margin: int) -> str:
    return datetime.fromtimestamp(max(nanoseconds // 10**9 + margin, 0), UTC).isoformat()
