"""Whether an imported run was also traced to the service. If so, response ids join the two sets of calls."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from truecount.answers import CodedWarning
from truecount.client.connection import Connection
from truecount.errors import TruecountError
from truecount.suite.results import Trial

_MARGIN_SECONDS = 5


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
    return trials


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
    models = {
        f"{prefix}{name}"
        for trial in trials
        for call in trial.calls
        for name in filter(None, (call.model, call.responder))
        for prefix in ("", f"{call.provider}/" if call.provider else "")
    }
    if not models:
        return 0
    # Some libraries trace a model with its provider, and some without.
    models |= {name.rpartition("/")[2] for name in models}
    during = {
        "from": _moment(min(trial.start for trial in trials), -_MARGIN_SECONDS),
        "to": _moment(max(trial.end for trial in trials), _MARGIN_SECONDS),
        "model": sorted(models),
        "wait": 30,  # a run is often imported as soon as it ends, before its traces are counted
    }

    def calls(**filters: str) -> int:
        response = connection.request("GET", "/api/v1/spend", params=during | filters)
        if response.status_code != 200:
            raise connection.failure(response)
        return int(response.json()["data"]["calls"])

    return max(calls(layer="all") - calls(layer="benchmark", service=harness), 0)


def _moment(nanoseconds: int, margin: int) -> str:
    return datetime.fromtimestamp(max(nanoseconds // 10**9 + margin, 0), UTC).isoformat()
