"""R1: a unit's records, each once, whatever their order and however often they came."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from truecount_queries.rules import limits
from truecount_queries.rules.records import Forwarded, Grade, Record, SetAside, Span, Witnesses


@dataclass(slots=True)
class Unit:
    name: str
    spans: dict[str, Span] = field(default_factory=dict)
    logs: dict[str, Grade] = field(default_factory=dict)
    forwarded: dict[str, Forwarded] = field(default_factory=dict)
    witnesses: Witnesses | None = None
    set_aside: SetAside | None = None

    def add(self, records: Iterable[Record]) -> list[Record]:
        """Adds the records, and returns those that changed the unit."""
        if self.set_aside:
            return []
        added = list(filter(self._add, records))
        if len(self.spans) + len(self.logs) > limits.TRACE_RECORDS:
            why = f"it has over {limits.TRACE_RECORDS:,} spans and log records"
            self.set_aside = SetAside(f"trace {self.name}", why)
        if self.set_aside:
            self.spans, self.logs, self.forwarded = {}, {}, {}
            return [self.set_aside]
        return added

    def copy(self) -> "Unit":
        spans, logs, forwarded = self.spans.copy(), self.logs.copy(), self.forwarded.copy()
        return Unit(self.name, spans, logs, forwarded, self.witnesses, self.set_aside)

    def records(self) -> list[Record]:
        single = [record for record in (self.witnesses, self.set_aside) if record]
        return [*self.spans.values(), *self.logs.values(), *self.forwarded.values(), *single]

    def _add(self, record: Record) -> bool:
        if type(record) is Span:
            known = self.spans.get(record.id)
            if known and (known == record or _version(known) >= _version(record)):
                return False
            self.spans[record.id] = record
        elif type(record) is Grade:
            twin = self.logs.get(record.name)  # a resent record may differ in its explanation
            if twin and (twin == record or _version(twin) >= _version(record)):
                return False
            self.logs[record.name] = record
        elif type(record) is Forwarded:
            if not record.pointer:
                return self.forwarded.pop(record.name, None) is not None
            self.forwarded[record.name] = record
        elif type(record) is Witnesses:
            self.witnesses = record
        elif type(record) is SetAside:
            self.set_aside = record
        return True


def _version(record: Span | Grade) -> tuple[int, bytes]:
    """Ranks the versions of a record: the one that ends last stands, and the contents settle any tie."""
    return record.end, msgspec.msgpack.encode(record)
