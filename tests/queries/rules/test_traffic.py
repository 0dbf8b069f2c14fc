"""The random traffic reaches every corner, so that the property test's agreement means something."""

import pytest

from tests.oracle import other_costs
from tests.oracle.reading import first, lower, text
from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG, scenarios
from tests.support.records import Log, Span

from .test_property import QUESTIONS, deliveries


class Reached:
    """Each public method lists the places where the traffic meets one corner."""

    def __init__(self, records):
        self._records = records
        self._recount = Recount(records, CONFIG)
        self._found = self._recount.decisions
        self._forest = self._found.forest
        self._calls = self._found.calls.all
        self._sightings = list(self._found.calls.of)
        self._matched = [grade for decision in self._found.all for grade in decision.grades]

    def _about(self, grade):
        return self._found.subject[grade].calls

    def _traces(self, calls):
        return {s.place.trace for call in calls for s in call.sightings if s.place}

    def grades_on_spans(self):
        return [grade for grade in self._matched if grade.carrier == "span"]

    def grades_on_events(self):
        return [grade for grade in self._matched if grade.carrier == "event"]

    def grades_on_logs(self):
        return [grade for grade in self._matched if grade.carrier == "log"]

    def logs_with_only_an_observed_time(self):
        return [record for record in self._records if isinstance(record, Log) and not record.time]

    def stand_ins(self):
        return [call for call in self._calls if call.stand_in]

    def stand_ins_with_no_span(self):
        return [sighting for sighting in self._sightings if not sighting.place]

    def calls_that_take_an_id(self):
        return [sighting for sighting in self._sightings if sighting.adopted]

    def decisions_with_no_calls(self):
        return self._found.call_less

    def id_less_grades_that_link_above_the_call(self):
        return [
            grade
            for grade in self.grades_on_spans()
            if not grade.id
            and self._forest.spans[grade.seat].links
            and len(self._about(grade)) == 1
            and grade.pointed not in [s.place for call in self._about(grade) for s in call.sightings]
        ]

    def graded_steps(self):
        return [verdict for verdict in self._recount.verdicts("provable", {}) if verdict.is_step]

    def steps_with_steps(self):
        return [verdict for verdict in self.graded_steps() if verdict.has_steps]

    def wrapped_calls(self):
        return [sighting for sighting in self._sightings if not sighting.stand_in and sighting.copies[1:]]

    def calls_seen_in_several_traces(self):
        return [call for call in self._calls if len(self._traces([call])) > 1]

    def ids_shared_by_calls(self):
        return [call for call in self._calls if call.id in self._found.calls.shared and not call.stand_in]

    def ids_shared_by_grades(self):
        return [call for call in self.stand_ins() if call.id in self._found.calls.shared]

    def placeholder_ids(self):
        return [call for call in self._calls if not call.id and call.usage.text("id")]

    def failed_calls(self):
        return [call for call in self._calls if call.failed]

    def graded_failures(self):
        return [call for call in self.failed_calls() if self._found.of_call[call].grades]

    def graders_calls(self):
        return [call for call in self._calls if call.graders]

    def grades_of_a_batch_grader(self):
        return [
            grade
            for grade in self.grades_on_spans()
            if self._forest.grader_over(self._forest.parents[grade.seat])
            and self._traces(self._about(grade)) - {grade.seat.trace}
        ]

    def pointers_that_never_land(self):
        return [grade for grade in self._found.grades if grade.seat and not grade.pointed]

    def stated_grader_costs(self):
        return [expense for expense in self._recount.expenses if expense.graders and not expense.calls]

    def keys_across_traces(self):
        keyed = [grade for grade in self._matched if self._found.subject[grade].name[0] == "key"]
        return [grade for grade in keyed if len(self._traces(self._about(grade))) > 1]

    def ids_widened_to_an_episode(self):
        wide = [grade for grade in self._matched if lower(grade.attributes, "scope") == "episode"]
        return [grade for grade in wide if grade.id and len(self._about(grade)) > 1]

    def regrades(self):
        return [(a, b) for a, b in self._contradictions() if a.start < b.start]

    def contradictions_at_one_instant(self):
        return [(a, b) for a, b in self._contradictions() if a.start == b.start]

    def _contradictions(self):
        return [
            (a, b)
            for decision in self._found.all
            for a in decision.grades
            for b in decision.grades
            if (a.source, a.evaluation) == (b.source, b.evaluation)
            and (a.outcome, b.outcome) == ("incorrect", "correct")
        ]

    def errors(self):
        return [grade for grade in self._matched if grade.outcome == "error"]

    def unscored_grades(self):
        return [grade for grade in self._matched if grade.outcome == "unscored"]

    def voided_grades(self):
        return [grade for grade in self._matched if grade.voided]

    def unmatched_grades(self):
        return self._found.unmatched

    def copies_with_other_content(self):
        spans = [record for record in self._records if isinstance(record, Span)]
        return [span for span in spans if span.attributes != self._forest.attributes(span.ref)]

    def missing_parents(self):
        return {parent for parent in self._forest.parents.values() if parent} - self._forest.spans.keys()

    def parent_cycles(self):
        return [ref for ref, span in self._forest.spans.items() if span.parent != self._forest.parents[ref]]

    def twins_in_one_trace(self):
        return [call for call in self._twins() if len(self._traces([call])) == 1]

    def twins_across_traces(self):
        return [call for call in self._twins() if len(self._traces([call])) > 1]

    def twins_that_are_logged(self):
        return [call for call in self._twins() if any(s.logged for s in call.sightings)]

    def twins_by_the_sdk(self):
        return [call for call in self._twins() if "truecount" in {span.library for span in call.spans}]

    def _twins(self):
        spread = [
            call for call in self._calls if call.sightings[1:] and not all(s.id for s in call.sightings)
        ]
        return [call for call in spread if len({span.library for span in call.spans}) > 1]

    def attempts(self):
        return [sighting for sighting in self._sightings if sighting.attempt]

    def calls_above_far_calls(self):
        return [
            s
            for s in self._sightings
            if s.place and not s.stand_in and not s.graders
            if any(its.place != s.place for its in self._found.calls.sightings_under(s.place))
        ]

    def totals_beyond_the_input_and_output(self):
        return [call for call in self._calls if call.usage.text("total") and call.usage.text("reasoning")]

    def tiers_with_no_rates(self):
        return [
            its for call, its in self._found.of_call.items() if call.usage.text("tier") and its.cost is None
        ]

    def costs_that_go_with_a_call(self):
        return [sighting for sighting in self._sightings if sighting.costs and not sighting.no_call]

    def costs_with_no_call(self):
        return [call for call in self._calls if call.no_call]

    def costs_of_outcomes(self):
        return [grade for grade in self._matched if text(grade.attributes, "added_cost")]

    def inner_episodes_that_state_costs(self):
        stating = [episode for episode in self._found.episodes if episode.states_a_cost]
        return [
            (a, b) for a in stating for b in self._found.episodes if a.calls < b.calls and not b.states_a_cost
        ]

    def ones_on_a_scale(self):
        bare = [grade for grade in self.unscored_grades() if not text(grade.attributes, "label")]
        return [grade for grade in bare if text(grade.attributes, "value") == "1"]

    def keys_of_a_named_service(self):
        return [grade for grade in self._matched if text(grade.attributes, "key_service")]

    def graded_conversations(self):
        return [
            grade for grade in self._matched if text(grade.attributes, "conversation") and not grade.pointed
        ]

    def crashes(self):
        return self._recount.last

    def crashes_beneath_a_healthy_root(self):
        return [run for run in self._recount.last if not self._forest.is_a_named_run(run)]

    def crashes_before_any_call(self):
        return [call for call in self._calls if call.no_call and not call.sightings[0].costs]

    def twins_within_a_trace_and_beyond_it(self):
        nameless = [call.sightings for call in self._calls if not call.id and not call.stand_in]
        return [its for its in nameless if len(its) > len({s.place.trace for s in its}) > 1]

    def stray_tools_with_twins(self):
        with_calls = {s.place.trace for s in self._sightings if not (s.stand_in or s.no_call)}
        return other_costs.left_to_strays(self._forest, other_costs.of_spans(self._forest), with_calls)

    def twins_under_an_alias(self):
        return [call for call in self._calls if {"deployed"} < {s.usage.model for s in call.sightings}]

    def twins_outside_a_judge(self):
        return [s for s in self._sightings if s.graders and not self._forest.grader_over(s.place)]

    def twins_of_tools(self):
        paid = other_costs.of_spans(self._forest)
        spans = self._forest.spans.values()
        return [span for span in spans if text(span.attributes, "tool_call_id") and span.ref not in paid]

    def decisions_with_only_other_costs(self):
        return [decision for decision in self._found.all if decision.untraced and decision.grades]

    def lead_models_that_failed(self):
        return [
            its
            for its in self._found.of_call.values()
            if its.description["lead_model"] != its.description["model"]
        ]

    def grades_with_impossible_times(self):
        return [grade for grade in self._matched if grade.untimed]

    def descriptions_from_above(self):
        return [
            call
            for call, alone in self._found.of_call.items()
            if alone.description["decision_type"]
            and not first(text(record.attributes, "decision_type") for record in call.spans + alone.grades)
        ]


@pytest.fixture(scope="module")
def records():
    return [record for arrivals in deliveries(seed=1, count=420) for _, record in arrivals]


@pytest.fixture(scope="module")
def recount(records):
    return Recount(records, CONFIG)


@pytest.fixture(scope="module")
def reached(records):
    return Reached(records)


@pytest.mark.parametrize("corner", [name for name in vars(Reached) if not name.startswith("_")])
def test_the_traffic_reaches(reached, corner):
    assert getattr(reached, corner)()


def test_costs_come_from_every_origin(recount):
    singles = {decision.cost_origin for decision in recount.decisions.of_call.values() if decision.grades}
    assert singles == {"call", "grade", "span", "failed", "library", "prices", "cache_hit", "no_call", None}
    assert {episode.cost_origin for episode in recount.decisions.episodes} == {"span", "grade", "calls", None}


def test_no_question_has_an_empty_answer(recount):
    def is_empty(figure):
        return all(map(is_empty, figure.values())) if isinstance(figure, dict) else not figure

    answers = [(question, recount.data(question[0], **question[1])) for question in QUESTIONS]
    assert [question for question, data in answers if is_empty(data | {"source": None})] == []


def test_a_seed_always_gives_the_same_traffic():
    first_time, second_time, other = ([s.records for s in scenarios(seed, 42)] for seed in (7, 7, 8))
    assert first_time == second_time != other
