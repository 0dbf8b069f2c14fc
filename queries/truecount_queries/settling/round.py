"""One round: the stages, in their order."""

from collections.abc import Iterable, Mapping, Sequence

from truecount_queries.intake.inbox import Batch
from truecount_queries.settling.forest import Forest, Rules
from truecount_queries.settling.ledger import Ledger
from truecount_queries.settling.nesting import nest
from truecount_queries.settling.work import Work, to_json


def read_batches(work: Work, rules: Rules, batches: Sequence[Batch], logs: str = "raw_logs") -> None:
    """From raw rows to records."""
    bound = {"attributes": rules.reader.attributes}
    if with_spans := [batch[:2] for batch in batches if batch.spans]:
        work.run("span_records", bound | {"batches": with_spans}, source="batches")
    if with_logs := [batch[:2] for batch in batches if batch.logs]:
        work.run("log_records", bound | {"batches": with_logs}, source="batches", logs=logs)


def read_again(work: Work, rules: Rules, traces: Sequence[str], cursor: Mapping[str, int]) -> None:
    """Replaces some traces' records with those of the raw rows that are left of them."""
    bound = {"attributes": rules.reader.attributes, "keys": " ".join(traces), "cursor": to_json(cursor)}
    work.run("retract_records", bound)
    work.run("span_records", bound, source="traces")
    work.run("log_records", bound, source="traces", logs="raw_logs")


def touched(work: Work) -> dict[str, int]:
    """The traces of this round's records, and how many each has."""
    return dict(work.select("touched_traces"))


def settle_subjects(work: Work, rules: Rules, traces: Iterable[str]) -> Ledger:
    """From some traces' records to the calls, and the decisions that their grades make of them."""
    Forest(work, rules).settle(set(traces))
    nest(work)
    ledger = Ledger(work, rules.prices)
    ledger.recount()
    return ledger


def settle_facts(work: Work, rules: Rules, traces: Iterable[str]) -> bool:
    """The same, and on to what answers read. Says whether any of that changed."""
    ledger = settle_subjects(work, rules, traces)
    facts = list(ledger.facts())
    work.insert(facts)
    work.insert_changes()
    if ledger.retracts:
        work.run("retract_facts")
    if facts:
        work.run("verdicts")
    return bool(facts)
