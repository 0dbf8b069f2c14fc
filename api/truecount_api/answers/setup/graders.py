"""Which of the ready-made graders fit a sample, each adapted to it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from truecount.words import counted
from truecount_api.answers.setup import names
from truecount_api.answers.setup.shapes import GraderProposal
from truecount_api.answers.setup.sightings import Sighting
from truecount_queries.graders import ready_made
from truecount_queries.graders.ready_made import ReadyMade
from truecount_queries.reports.setup.sample import Sampled

MAX_EVENTS = 3
MAX_TOOLS = 12
MOST_ANSWERS = 0.8

_WENT_WRONG = re.compile(
    r"(?i)re.?open|revers|revert|escalat|charge.?back|complain|reject|disput|roll.?back|undo"
)
_IS_ORDINARY = re.compile(
    r"(?i)clos|solv|merg|creat|complet|approv|^(GET|POST|PUT|PATCH|SELECT|INSERT|UPDATE)\b"
)
_CHANGES = re.compile(r"(?i)refund|delet|cancel|pay|charge|book|send")
_CHECKS = re.compile(r"(?i)verif|authenticat|confirm|validat")


class Event(NamedTuple):
    name: str  # the span's
    attribute: str  # in which it has the key


def fitting(
    sample: Sequence[Sampled], elsewhere: Sequence[Sampled], keys: Sequence[Sighting]
) -> list[GraderProposal]:
    """`elsewhere` are spans that only SigNoz has. `keys` are the attributes that will serve as keys."""
    traces = {row.trace_id for row in sample if row.is_call}
    of_runs = [row for row in sample if row.trace_id in traces]
    # A span of a run whose calls were not sampled is no later event.
    usual = {(row.service, row.name) for row in of_runs}
    others = [row for row in (*sample, *elsewhere) if (row.service, row.name) not in usual]
    return [
        *_later_events(of_runs, others, keys),
        *_run_finished(of_runs),
        *_valid_json(of_runs),
        *_tools(of_runs),
    ]


def _later_events(
    of_runs: Sequence[Sampled], others: Sequence[Sampled], keys: Sequence[Sighting]
) -> Iterator[GraderProposal]:
    times = {row.trace_id: row.time for row in of_runs if row.is_call}
    first_run: dict[str, int] = {}
    for trace, values in (pair for key in keys for pair in key.traces.items()):
        first_run |= {value: min(times[trace], first_run.get(value, times[trace])) for value in values}

    following: defaultdict[Event, set[str]] = defaultdict(set)
    for row in others if keys else ():
        for attribute, value in row.readable.items():
            if names.may_be_a_key(attribute, value) and row.name != "<*>":
                if row.time >= first_run.get(value, row.time + 1):
                    following[Event(row.name, attribute)].add(value)
                # Two samples of a large store may have no key in common, so a telling name is enough.
                elif _WENT_WRONG.search(row.name):
                    following.setdefault(Event(row.name, attribute), set())

    likely = [its for its in following if _WENT_WRONG.search(its.name) or not _IS_ORDINARY.search(its.name)]
    likely.sort(key=lambda its: (not _WENT_WRONG.search(its.name), -len(following[its]), its))
    by_file: dict[str, Event] = {}
    for event in likely:
        by_file.setdefault("_".join(["no", *re.findall("[a-z0-9]+", event.name.lower())]), event)
    for file, event in list(by_file.items())[:MAX_EVENTS]:
        found = following[event]
        seen = f"follow the runs on {counted(len(found), 'sampled key')}" if found else "carry a key"
        why = f"Spans named {event.name} {seen}, in {event.attribute}. Use this if that means a failure."
        settings = {"event_name": event.name, "key_attribute": event.attribute}
        yield _proposal(ready_made.LATER_EVENT, why, settings, file)


def _run_finished(of_runs: Sequence[Sampled]) -> Iterator[GraderProposal]:
    if failed := {row.trace_id for row in of_runs if row.failed and not row.parent_id}:
        yield _proposal(ready_made.RUN_FINISHED, f"{counted(len(failed), 'sampled run')} ended in an error.")


def _valid_json(of_runs: Sequence[Sampled]) -> Iterator[GraderProposal]:
    last = {row.trace_id: row.answer for row in sorted(of_runs, key=lambda row: row.time) if row.answer}
    in_json = sum(answer == "json" for answer in last.values())
    if last and in_json >= MOST_ANSWERS * len(last):
        why = f"Of {counted(len(last), 'sampled answer')}, {in_json:,} began as JSON does."
        yield _proposal(ready_made.VALID_JSON, why)


def _tools(of_runs: Sequence[Sampled]) -> Iterator[GraderProposal]:
    if tools := [tool for tool, _ in Counter(sorted(row.tool for row in of_runs if row.tool)).most_common()]:
        guard = next(filter(_CHECKS.search, tools), "")
        guarded = next((tool for tool in tools if guard and tool != guard and _CHANGES.search(tool)), "")
        settings: dict[str, str | list[str]] = {
            "forbidden": ["your_forbidden_tool"],
            "guarded": guarded or "your_guarded_tool",
            "guard": guard or "your_guard",
        }
        why = f"Put your rules at the top of its file first. The runs call {', '.join(tools[:MAX_TOOLS])}."
        yield _proposal(ready_made.FORBIDDEN_TOOLS, why, settings)


def _proposal(
    grader: ReadyMade, why: str, settings: Mapping[str, str | list[str]] | None = None, name: str = ""
) -> GraderProposal:
    """`name` replaces the grader's file name and its evaluation."""
    return GraderProposal(
        evaluation=name or grader.evaluation,
        source=grader.source,
        summary=grader.summary,
        why=why,
        file=f"graders/{name or grader.name}.sql",
        sql=grader.sql(settings),
    )
