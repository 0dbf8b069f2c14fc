"""Reads the traces that a round touches, and those that its changes reach.

A change spreads one step at a time, and only if it changes something there. Closing over everything
connected would not do: a shared id or a batch grader connects the whole store.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from truecount_queries import keys
from truecount_queries.config import Config
from truecount_queries.settling import identities, nesting, targets
from truecount_queries.settling.fields import Reader
from truecount_queries.settling.grades import Grade
from truecount_queries.settling.prices import PriceBook
from truecount_queries.settling.targets import NamedTargets, Target, TooBig, TraceTargets
from truecount_queries.settling.trace import Trace
from truecount_queries.settling.tree import Tree
from truecount_queries.settling.work import Row, Work, owner_of

MAX_TRACE_RECORDS = 250_000
MAX_TRACES_PER_NAME = 10_000


@dataclass(frozen=True)
class Rules:
    """A configuration, made ready for use."""

    config: Config
    reader: Reader
    prices: PriceBook

    @classmethod
    def of(cls, config: Config) -> "Rules":
        return cls(config, Reader(config.attributes), PriceBook(config.prices))


class Forest:
    def __init__(self, work: Work, rules: Rules) -> None:
        self._work = work
        self._rules = rules
        self._traces: dict[str, Trace] = {}
        self._identities: dict[str, identities.Identity] = {}
        self._too_long: set[str] = set()
        self._named = NamedTargets()
        self._episodes: dict[str, tuple[str, ...]] = {}

    def settle(self, touched: set[str]) -> None:
        work = self._work
        self._follow_links(touched)
        for trace in self._traces.values():
            work.replace(trace.id, "mentions", trace.mentions(self._rules.config))
        self._open_pointed(identities.reconsider(work))
        reread = list(self._traces.values())
        names = self._identify(reread)
        for trace in reread:
            work.replace(trace.id, "targets", self._rows_of(trace))
        self._settle_names(names.union(work.changes("mention")))
        nesting.enrol(work, self._episodes)

    def _follow_links(self, pending: set[str]) -> None:
        """Ends, because a grade follows a bounded number of links."""
        while pending:
            self._open(pending)
            reached: set[str] = set()
            for trace_id in pending:
                leaving = self._point(self._traces[trace_id])
                rows = (("pointer", to, f"{grade.id}:{grade.links_followed}", grade) for to, grade in leaving)
                reached |= self._work.replace(trace_id, "pointers", rows)
            pending = reached

    def _open(self, trace_ids: Iterable[str]) -> list[Trace]:
        new = set(trace_ids) - self._traces.keys()
        self._work.fetch(("pointer", "manifest"), new)
        found: dict[str, dict[str, str]] = {trace_id: {} for trace_id in new}
        limit = min(MAX_TRACE_RECORDS, self._work.lane.max_rows) + 1
        for trace_id, name, body in self._work.records(new, limit):
            found[trace_id][name] = body
        self._work.lane.admit({trace_id: len(records) for trace_id, records in found.items()})
        for trace_id, records in found.items():
            self._work.longest_trace = max(self._work.longest_trace, len(records))
            if len(records) > MAX_TRACE_RECORDS:
                self._too_long.add(trace_id)
                records.clear()
            self._traces[trace_id] = Trace(Tree(trace_id, records, self._rules.reader))
        return [self._traces[trace_id] for trace_id in new]

    def _open_pointed(self, trace_ids: Iterable[str]) -> list[Trace]:
        """For traces that have not changed, so that the grades that leave them are where they were."""
        opened = self._open(trace_ids)
        for trace in opened:
            self._point(trace)
        return opened

    def _point(self, trace: Trace) -> list[tuple[str, Grade]]:
        arrivals = (Grade(**body) for body in self._work.get("pointer", trace.id).values())
        trace.grades, leaving = trace.tree.follow(arrivals)
        return leaving

    def _identify(self, traces: list[Trace]) -> set[str]:
        """Returns the keys of the ids and business keys that these traces name."""
        ids = {key: keys.of_response(key) for trace in traces for key in trace.response_ids()}
        names = {*ids.values(), *(key for trace in traces for key in trace.keyed)}
        self._work.fetch(("identity", "named"), names)
        for response_id, key in ids.items():
            self._identities[response_id] = identities.identity_of(self._work, key)
        for trace in traces:
            trace.identify(self._identities.__getitem__)
        return names

    def _rows_of(self, trace: Trace) -> list[Row]:
        if trace.id in self._too_long:
            return [_skipped(f"trace {trace.id}", f"it has over {MAX_TRACE_RECORDS:,} spans and log records")]
        try:
            found = TraceTargets(trace, self._identities.__getitem__)
        except TooBig as limit:
            return [
                *trace.sightings([]),
                _skipped(f"the grades of trace {trace.id}", limit),
            ]
        return [
            *trace.sightings(found.without_calls),
            *self._grade_rows(found.graded),
            *(("named", name, grade.id, grade) for name, grade in found.by_name),
        ]

    def _settle_names(self, candidates: set[str]) -> None:
        """Grades that name a key, or a whole run by one of its ids, follow the traces that have it."""
        work = self._work
        work.fetch(("named",), candidates | set(work.changes("named")))
        names = {name for name in candidates if work.subs("named", name)} | set(work.changes("named"))
        work.fetch(("mention", "manifest"), names)
        holders = {name: {owner_of(sub) for sub in work.subs("mention", name)} for name in names}
        within_limit = (ids for ids in holders.values() if len(ids) <= MAX_TRACES_PER_NAME)
        self._identify(self._open_pointed(trace_id for ids in within_limit for trace_id in ids))
        for name in names:
            grades = [Grade(**body) for body in work.get("named", name).values()]
            work.replace(name, "targets", self._rows_of_name(name, grades, holders[name]) if grades else [])

    def _rows_of_name(self, name: str, grades: list[Grade], holders: set[str]) -> Iterable[Row]:
        what = f"the grades of {grades[0].response_id or grades[0].fields['key']}"
        if len(holders) > MAX_TRACES_PER_NAME:
            return [_skipped(what, f"over {MAX_TRACES_PER_NAME:,} traces name it")]
        traces = [self._traces[trace_id] for trace_id in sorted(holders)]
        try:
            return self._grade_rows(self._named.of(name, grades, traces))
        except TooBig as limit:
            return [_skipped(what, limit)]

    def _grade_rows(self, graded: list[tuple[Grade, Target]]) -> Iterable[Row]:
        self._episodes |= {target.key: target.calls for _, target in graded if target.calls}
        return targets.rows(graded, self._rules.config)


def _skipped(what: str, why: object) -> Row:
    return "skipped", "", "", {"what": what, "why": str(why)}
