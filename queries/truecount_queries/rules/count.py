"""The rules as one function: from units whose ids are judged, to the drafts of their rows.

The rows of units that nothing couples are independent, so `count(a + b)` is `count(a)` and `count(b)`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TypeAlias

from msgspec.structs import replace

from truecount_queries.rules.decisions import costs, description, inner_episodes
from truecount_queries.rules.decisions.crashes import Crashes
from truecount_queries.rules.decisions.marks import Relatives, grade_item, own_marks
from truecount_queries.rules.decisions.nesting import nest
from truecount_queries.rules.decisions.runs import Run, Runs
from truecount_queries.rules.decisions.subjects import Subject, Subjects
from truecount_queries.rules.decisions.targets import Aimed, Target
from truecount_queries.rules.limits import Budget
from truecount_queries.rules.records import UNREADABLE, Description, Finding
from truecount_queries.rules.rows import CallItem, CostItem, Mark, Row
from truecount_queries.rules.traces.copies import Copy, Identified
from truecount_queries.rules.traces.notices import notices
from truecount_queries.rules.traces.tools import Tools

# Calls share a spend row if they have the same findings, episodes and run, and all or none crashed.
_Alike: TypeAlias = tuple[frozenset[Finding], tuple[Subject, ...], Run | None, bool]

_NO_TOOLS = Tools()
_in_order = attrgetter("start", "service", "trace_id", "span_id", "id")


def count(traces: Sequence[Identified], budget: Budget) -> Iterator[Row]:
    subjects = Subjects(traces, budget)
    nest(subjects.by_key.values(), budget)
    yield from _Drafts(subjects.by_key.values(), budget).rows()
    for aside in subjects.set_aside:
        yield Row(0, aside.what, "skipped", {}, note=aside.why)
    for trace in traces:
        yield from notices(trace.trace)
    for subject in subjects.by_key.values():
        subject.above.clear()  # without reference cycles, all is freed with no slow garbage collection


class _Drafts:
    def __init__(self, subjects: Iterable[Subject], budget: Budget) -> None:
        self._subjects = list(subjects)
        self._budget = budget
        self._items = {subject: costs.call_item(subject) for subject in self._subjects if subject.copies}
        # Few subjects have other costs, so these two hold only the subjects that do.
        self._costs = {call: its for call in self._items if (its := costs.going_with(call))}
        self._outcomes = {s: its for s in self._subjects if s.grades and (its := costs.of_outcomes(s.grades))}
        self._crashes = Crashes(self._items)
        self._runs = Runs(self._items)
        self._relatives = Relatives(budget)
        self._hints: dict[Identified, dict[Copy, str]] = {}
        self._starts: dict[Subject, int] = {}

    def rows(self) -> Iterator[Row]:
        for subject in self._subjects:
            if subject.calls:
                yield from self._of_episode(subject)
            elif not subject.copies:
                about = description.of_unmatched(subject.grades)
                pointer, target = subject.grades[0]
                yield from _unmatched(subject, pointer.grade.time, about, target)
                yield from self._outcomes_spend(subject, pointer.grade.time, about, [])
            elif subject.grades or not subject.above:
                yield from self._of_call(subject)

    def _of_call(self, call: Subject) -> Iterator[Row]:
        item, (copy, trace) = self._items[call], call.copies[0]
        telling = description.telling_grades(call)
        about = description.of_call(call, telling, item)
        if description.is_a_graders_call(call):
            payee = Mark("payee", Finding("", "", False, *description.grader_of(call), "", None, "", ""))
            paying = self._paying(item.start, call.key, about, [call], [payee], "")
            yield replace(paying, kind="grader_spend", items=[item], crashed=False)
            if call.grades:
                yield from _unmatched(call, item.start, about, Target(call.key, "a call that a grader made"))
                yield from self._outcomes_spend(call, item.start, about, [])
        elif not call.grades:
            # With no call, nothing is left to count once another trace has paid for its tools.
            if item.cost_origin != "no_call" or call in self._costs or call in self._crashes.calls:
                yield self._paying(item.start, call.key, about, [call], [], "")
        else:
            if len(trace.copies) > 1 and trace not in self._hints:
                self._hints[trace] = description.ends_of_runs(trace)
            hint = self._hints[trace].get(copy, "") if trace in self._hints else ""
            yield self._decision(call, about, [call], [self._shown(call)], telling, not call.above, hint)
            if call.above:
                yield from self._outcomes_spend(call, item.start, about, [call, *call.above])
            yield from _fees(call, item.start, about)

    def _of_episode(self, episode: Subject) -> Iterator[Row]:
        calls = sorted(episode.calls, key=lambda call: _in_order(self._items[call]))
        items = [self._items[call] for call in calls]
        telling = description.telling_grades(episode)
        about = description.of_episode(episode, telling, calls, items)
        # Usually the calls are one run's and in no other decision, so the decision's row pays for them.
        pays = bool(telling) and all(len(call.above) == 1 and not call.grades for call in episode.calls)
        pays = pays and self._runs.holding(calls) is not None
        pays = pays and (self._crashes.calls.isdisjoint(calls) or self._crashes.calls.issuperset(calls))
        shown = items if pays else [self._shown(call) for call in calls]
        yield self._decision(episode, about, calls, shown, telling, pays, "")
        yield from _fees(episode, items[0].start, about)
        if telling and not pays:
            yield from self._spend(episode, items[0].start, about)
            yield from self._outcomes_spend(episode, items[0].start, about, [episode, *episode.above])

    def _decision(
        self,
        subject: Subject,
        about: Description,
        calls: list[Subject],
        items: list[CallItem],
        telling: list[Aimed],
        pays: bool,
        hint: str,
    ) -> Row:
        tools = next((target.tools for _, target in telling if target.tools), _NO_TOOLS)
        marks = own_marks(subject)
        if subject.above or subject.below:
            marks += self._relatives.marks("above", subject.above) + self._relatives.marks(
                "below", subject.below
            )
        stated, origin = costs.stated_of_episode(telling) if subject.calls else (None, "")
        added = self._costs_of(calls) if self._costs else []
        if self._outcomes:
            added += [item for its in (subject, *subject.below) for item in self._outcomes.get(its, ())]
        inner_costs, inner_places = inner_episodes.within(subject, calls) if subject.below else ([], [])
        if UNREADABLE in (stated, *inner_costs):
            added.append(CostItem("model", "a stated cost that cannot be read", None, "", ""))
            stated, inner_costs, inner_places = None, [], []
        if items[0].cost_origin == "no_call" and stated is None and not inner_costs:
            items = costs.unless_untraced(items, added)
        self._budget.spend(len(added))
        return Row(
            items[0].start,
            subject.key,
            "decision",
            about,
            items,
            [grade_item(pointer, tools.error) for pointer, _ in subject.grades],
            marks,
            pays,
            stated is not None and all(inner_episodes.stated_cost(its) is None for its in subject.above),
            stated,
            origin,
            hint or self._crashes.hint(calls),
            self._crashes.calls.issuperset(calls),
            tools.path,
            tools.error,
            tools.under,
            "",
            1,
            any(map(_rests_on_sources, calls)),
            added and sorted(added, key=repr),
            self._crashes.runs(calls) if pays else 0,
            inner_costs,
            inner_places,
            self._runs.for_row(calls, about, pays_for_them=pays),
        )

    def _spend(self, episode: Subject, time: int, about: Description) -> Iterator[Row]:
        """R12: a call's spend is described by the largest episode that holds it."""
        alike: defaultdict[_Alike, list[Subject]] = defaultdict(list)
        for call in episode.calls:
            if episode is (call.above[0] if len(call.above) == 1 else min(call.above, key=self._largest)):
                run, crashed = self._runs.of_call.get(call), call in self._crashes.calls
                alike[self._relatives.findings_of(call), tuple(call.above), run, crashed].append(call)
        for (_, holders, _, _), calls in alike.items():
            marks, hint = (
                self._relatives.marks("held", [calls[0], *holders]),
                "in_several" if len(holders) > 1 else "",
            )
            yield self._paying(time, episode.key, about, calls, marks, hint)

    def _paying(
        self, time: int, id: str, about: Description, calls: list[Subject], marks: list[Mark], hint: str
    ) -> Row:
        return Row(
            time,
            id,
            "spend",
            about,
            [self._shown(call) for call in calls],
            marks=marks,
            pays=True,
            hint=hint or self._crashes.hint(calls),
            crashed=calls[0] in self._crashes.calls,
            costs=self._costs_of(calls),
            crashes=self._crashes.runs(calls),
            agent_run=self._runs.for_row(calls, about, pays_for_them=True),
        )

    def _outcomes_spend(
        self, subject: Subject, time: int, about: Description, holders: list[Subject]
    ) -> Iterator[Row]:
        """Yields a spend row for the costs that a subject's grades state, when its own row pays nothing."""
        if added := self._outcomes.get(subject):
            calls = subject.calls or [subject]
            yield Row(
                time,
                subject.key,
                "spend",
                about,
                marks=self._relatives.marks("held", holders),
                pays=True,
                hint=self._crashes.hint(calls),
                crashed=bool(holders) and self._crashes.calls.issuperset(calls),
                costs=added,
                agent_run=self._runs.for_row(calls, about, pays_for_them=False),
            )

    def _costs_of(self, calls: list[Subject]) -> list[CostItem]:
        return [item for call in calls for item in self._costs.get(call, ())]

    def _shown(self, call: Subject) -> CallItem:
        """Returns the call's item, taking a missing model or service from the call's own grades."""
        item = self._items[call]
        if (item.model and item.service) or not call.grades:
            return item
        grades = [pointer.grade for pointer, _ in description.telling_grades(call)]
        service, model = description.first_service(grades), description.first_model(grades)
        return replace(item, service=item.service or service, model=item.model or model)

    def _largest(self, episode: Subject) -> tuple[int, int, str]:
        if episode not in self._starts:
            self._starts[episode] = min(self._items[call].start for call in episode.calls)
        return -len(episode.calls), self._starts[episode], episode.key


def _unmatched(subject: Subject, time: int, about: Description, target: Target) -> Iterator[Row]:
    items = [grade_item(pointer, "") for pointer, _ in subject.grades]
    marks = own_marks(subject)
    by_id = any(pointer.grade.response_id for pointer, _ in subject.grades)
    hint = "ambiguous_keys" if target.is_ambiguous else ""
    yield Row(
        time,
        subject.key,
        "unmatched",
        about,
        [],
        items,
        marks,
        hint=hint,
        note=target.named,
        rests_on_sources=by_id,
    )
    yield from _fees(subject, time, about)


def _fees(subject: Subject, time: int, about: Description) -> Iterator[Row]:
    for amount, marks in costs.fees(subject.grades):
        yield Row(time, subject.key, "grader_spend", about, marks=marks, stated_cost=amount)


def _rests_on_sources(call: Subject) -> bool:
    """Says whether only grades give the call its response id, so that their sources matter (R4)."""
    copy = call.copies[0][0]
    return bool(copy.response_id) and (copy.sighting.form != "span" or not copy.sighting.usage.response_id)
