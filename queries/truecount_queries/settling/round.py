"""One round: the stages, in their order."""

from collections.abc import Sequence
from typing import NamedTuple

from truecount_queries.settling.forest import Forest, Rules
from truecount_queries.settling.ledger import Ledger
from truecount_queries.settling.nesting import nest
from truecount_queries.settling.work import Work


class Batch(NamedTuple):
    writer: str
    seq: int
    spans: int
    logs: int


def settle_subjects(work: Work, rules: Rules, batches: Sequence[Batch], logs: str = "raw_logs") -> Ledger:
    """From raw rows to the calls, and the decisions that their grades make of them."""
    parameters = {"attributes": rules.reader.attributes}
    if with_spans := [batch[:2] for batch in batches if batch.spans]:
        work.run("span_records", parameters | {"batches": with_spans})
    if with_logs := [batch[:2] for batch in batches if batch.logs]:
        work.run("log_records", parameters | {"batches": with_logs}, logs=logs)
    Forest(work, rules).settle({trace_id for (trace_id,) in work.select("touched_traces")})
    nest(work)
    ledger = Ledger(work, rules.prices)
    ledger.recount()
    return ledger


def settle_facts(work: Work, ledger: Ledger) -> None:
    """From those to what answers read."""
    facts = list(ledger.facts())
    work.insert([*facts, *work.changed_rows()])
    if ledger.retracts:
        work.run("retract_facts")
    if facts:
        work.run("verdicts")
        work.run("rollups")
