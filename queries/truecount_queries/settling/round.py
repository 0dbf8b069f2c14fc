"""One round: the stages, in their order."""

from collections.abc import Sequence
from typing import NamedTuple

from truecount_queries.settling.forest import Forest, Rules
from truecount_queries.settling.nesting import nest
from truecount_queries.settling.work import Work


class Batch(NamedTuple):
    writer: str
    seq: int
    spans: int
    logs: int


def settle_subjects(work: Work, rules: Rules, batches: Sequence[Batch], logs: str = "raw_logs") -> None:
    """From raw rows to the calls, and the decisions that their grades make of them."""
    parameters = {"attributes": rules.reader.attributes}
    if with_spans := [batch[:2] for batch in batches if batch.spans]:
        work.run("span_records", parameters | {"batches": with_spans})
    if with_logs := [batch[:2] for batch in batches if batch.logs]:
        work.run("log_records", parameters | {"batches": with_logs}, logs=logs)
    Forest(work, rules).settle(work.column("touched_traces"))
    nest(work)
    work.flush()
    if work.changed("sighting") or work.changed("grade"):
        work.run("single_calls")


def settle_facts(work: Work) -> None:
    """From those to what answers read."""
    if not (work.changed("sighting") or work.changed("grade")):
        return
    work.run("touch_episodes")
    if work.column("any_episode"):
        for stage in ("episodes", "touch_relatives", "relatives"):
            work.run(stage)
    for stage in ("retract_facts", "facts", "rollups"):
        work.run(stage)
