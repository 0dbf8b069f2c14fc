"""The product's rounds with no engine: records are filed in memory, and rows are kept as a multiset."""

import json
from collections import Counter, defaultdict
from hashlib import md5
from time import time_ns

from tests.support.records import Span
from truecount_queries.config import Config
from truecount_queries.counting.change import portions
from truecount_queries.counting.change.round import Round, encoded
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.rules.count import count
from truecount_queries.rules.inputs.reading import Extracted
from truecount_queries.rules.limits import Budget
from truecount_queries.rules.traces.copies import Identified
from truecount_queries.rules.traces.identity import judge
from truecount_queries.rules.traces.order import Unit
from truecount_queries.rules.traces.trace import Trace

RULES = Rulebook(Config())
RECEIVED = time_ns()


class Memory:
    """What the tables `records` and `decisions` hold."""

    def __init__(self):
        self.rows = Counter()
        self.deferred = []
        self.most_read = 0  # stored units, by one round
        self._read = 0
        self._filings = defaultdict(list)
        self._holders = defaultdict(list)

    def weights(self, units):
        return {
            unit: sum(abs(f.weight) for f in self._filings[unit]) for unit in units if self._filings[unit]
        }

    def holders(self, names):
        return {name: list(self._holders[name]) for name in names if self._holders[name]}

    def bodies(self, units):
        self._read += len(units)
        return [filing.body for unit in units for filing in self._filings[unit]]

    def take(self, records):
        for change, _ in portions.quick(self, RULES.is_math, by_unit(records), self.deferred.append):
            self.commit(change)

    def take_deferred(self):
        while self.deferred:
            for change, _ in portions.slow(self, RULES.is_math, self.deferred.pop()):
                self.commit(change)

    def replace(self, units, records):
        """As after an erasure, these records are all that is left of the units."""
        left = by_unit(records)

        def attempt(some, allowance):
            fresh = {unit: left.get(unit, []) for unit in some}
            return Round(self, RULES.is_math, allowance, fresh).change(replacing=True)

        for change in portions.whatever_it_takes(units, attempt):
            self.commit(change)

    def commit(self, change):
        self.most_read, self._read = max(self.most_read, self._read), 0
        for filing in change.filings:
            if filing.weight < 0:
                self._filings[filing.unit].clear()
            if filing.weight:
                self._filings[filing.unit].append(filing)
            for name in filing.names:
                self._holders[name].append(filing.unit)
        for draft in change.drafts:
            sign, _, fields = draft.split(b",", 2)
            row = b"[" + fields
            self.rows[row] += int(sign[1:])
            assert self.rows[row] >= 0, f"This row was cancelled, and was not there: {row}"
            if not self.rows[row]:
                del self.rows[row]


def one_count(records):
    """The rules applied to everything at once, with no round, group or witness."""

    def read(forwarded):
        units = {}
        for name, its in by_unit([*records, *((to, sent) for (to, _), sent in forwarded.items())]).items():
            units[name] = Unit(name)
            units[name].add(its)
        return [Trace(unit, RULES.is_math, Budget()) for unit in units.values()]

    def sent_by(senders):
        return {address: sent for sender in senders for address, sent in sender.outgoing.items()}

    forwarded, traces = {}, read({})
    while forwarded != sent_by(traces):
        traces = read(forwarded := sent_by(traces))
    mentions = defaultdict(list)
    for trace in traces:
        for id in trace.ids:
            mentions[id] += trace.mentions().get(id, ())
    known = {id: judge(its) for id, its in mentions.items()}
    traces = read(forwarded | sent_by(Identified(trace, known) for trace in traces))
    return Counter(encoded(row)[1] for row in count([Identified(trace, known) for trace in traces], Budget()))


def as_read(records):
    """Traffic as the product's records, each with its unit."""
    rows = map(_extracted, records)
    return [(row.unit, record) for row in rows if (record := RULES.reader.read(row))]


def by_unit(records):
    fresh = defaultdict(list)
    for unit, record in records:
        fresh[unit].append(record)
    return fresh


def _extracted(record):
    attributes, resource = _texts(record.attributes), json.dumps(_texts(record.resource))
    if not isinstance(record, Span):
        time = record.time or record.observed
        name = "L" + md5(repr((record.on, time, attributes)).encode()).hexdigest()
        on = record.on or ("", "")
        return Extracted(*on, name, time, record.observed, attributes, resource, RECEIVED, record.library)
    return Extracted(
        *record.ref,
        "",
        record.start,
        record.end,
        attributes,
        resource,
        RECEIVED,
        record.library,
        record.parent.span if record.parent else "",
        tuple(record.links[0]) if record.links else ("", ""),
        record.failed,
        tuple((event.time, _texts(event.attributes)) for event in record.events),
    )


def _texts(attributes):
    return {name: str(value).strip() for name, value in attributes.items() if value != ""}
