"""What a service's proven correct decisions of one type did, to hold a failure against."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from truecount_analysis.triage import ranking
from truecount_api.answers.content import reading
from truecount_api.answers.decisions import listing
from truecount_api.answers.decisions.parameters import DecisionsParameters
from truecount_api.answers.envelope import Row, run
from truecount_api.answers.loop.drafting import transcripts
from truecount_api.answers.loop.drafting.transcripts import Call, Transcript
from truecount_api.answers.loop.parameters import online
from truecount_api.answers.parameters import Versioned
from truecount_api.answers.shapes import DecisionDetail
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.reports import paging

MAX_PATHS = 10_000


class Precedent(NamedTuple):
    """The count has a path for one trace of a decision at most, so the latest are read for the whole."""

    paths: Mapping[str, int]  # of the latest: how many called these tools, as a replay would see them
    counted_paths: Collection[str]  # of all
    example: Transcript | None  # the latest
    calls: Mapping[str, Sequence[Call]]  # of the latest: by tool, each one's last recorded call


def find(service: Service, decision_type: str, before: int, of_service: str) -> Precedent:
    """Many teams state no type, so without the service another agent's tools would be expected of this."""
    alike = {"decision_type": [decision_type], "service": [of_service]}
    rows = run(service, "right_paths", online() | alike | {"limit": MAX_PATHS})
    right = {"source": "provable", "verdict": "correct", "to": periods.rfc3339(before)}
    bound = DecisionsParameters.model_validate(right).bind() | alike | {"limit": ranking.ENOUGH_TO_FORBID}
    latest = paging.latest(service.store.engine, partial(run, service, "decisions"), bound) if rows else []
    return of(_whole(service, latest), [row["tool_path"] for row in rows])


def of(latest: Iterable[Transcript], counted_paths: Collection[str]) -> Precedent:
    paths, example, by_tool = Counter[str](), None, defaultdict[str, list[Call]](list)
    for transcript in latest:
        example = example or transcript
        calls = [call for call in transcript.calls if not call.is_handoff]
        paths[" > ".join(call.tool + "!" * call.has_failed for call in calls)] += 1
        for tool, call in {its.tool: its for its in calls if its.is_recorded}.items():
            by_tool[tool].append(call)
    return Precedent(paths, counted_paths, example, dict(by_tool))


def decision_with(service: Service, id: str) -> DecisionDetail:
    return listing.explain(service, id, Versioned.model_validate({"wait": 0}))["data"]


def _whole(service: Service, rows: list[Row]) -> Iterator[Transcript]:
    for row in rows:
        read = reading.of_decision(service, decision_with(service, row["id"]))
        # Where nothing was recorded, that no tool shows is no sign that none was called.
        if read.dialogue.steps and not (read.is_expired or read.traces_left_out):
            yield transcripts.of(read)
