"""However random traffic arrives, the service answers as the plain recount of what it was sent."""

import random

import pytest

from tests.oracle.comparison import differences
from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG, entangled, scenarios
from tests.support.records import JSON, PROTOBUF, send

# The share of the traffic that has arrived at each reading. The last step is small, so that it is
# mostly late parents, copies and corrections to what was already settled.
READINGS = (0.5, 0.93, 1)
REPEATED = 0.1

EVERY_LAYER = {"layer": "all"}
CUT_HOURS = {"from": "2026-03-06T03:17:20Z", "to": "2026-03-09T14:41:00+05:30"}
LOCAL_DAYS = {"from": "2026-03-07", "to": "2026-03-10", "tz": "Asia/Kolkata"}
TOTALS = [
    ("spend", EVERY_LAYER),
    *[("breakdown", {"by": "service", "source": s, **EVERY_LAYER}) for s in ("math", "reality", "provable")],
]
SLICES = [
    *[("headline", {"source": source}) for source in ("math", "reality", "provable")],
    *[("headline", {"source": source, "level": "step"}) for source in ("math", "reality", "provable")],
    ("headline", CUT_HOURS),
    ("headline", {"from": "2026-02-27T03:17:20Z", "to": "2026-04-02T14:41:00Z"}),
    ("headline", {"source": "provable", **LOCAL_DAYS}),
    ("headline", {"run": "run-1"}),
    ("headline", {"layer": ["regression", "benchmark"]}),
    ("headline", {"label.team": "red", "source": "provable"}),
    ("headline", {"decision_type": ["route", "refund"], "model": ["zz-heron", "zz-finch + zz-heron"]}),
    ("headline", {"evaluation": "exact"}),
    ("headline", {"evaluation": ["format", "stars"], "source": "provable", **CUT_HOURS}),
    ("headline", {"evaluation": "exact", "source": "provable", "level": "step"}),
    ("headline", {"grader": "g2"}),
    ("headline", {"reason": "mismatch"}),
    ("headline", {"grader_revision": "r1", "source": "reality"}),
    ("breakdown", {"by": "decision_type,model"}),
    ("breakdown", {"by": "layer,run,difficulty,deployment", "source": "provable", **EVERY_LAYER}),
    ("breakdown", {"by": "agent_revision,environment_revision,simulator_revision", "source": "provable"}),
    ("breakdown", {"by": "label.team,label.region", "source": "provable"}),
    ("breakdown", {"by": "reason,grader_revision", "source": "provable"}),
    ("breakdown", {"by": "day", "tz": "Asia/Kolkata", "source": "reality"}),
    ("breakdown", {"by": "day", "tz": "America/New_York", **CUT_HOURS}),
    ("breakdown", {"by": "hour", "tz": "Asia/Kolkata"}),
    ("breakdown", {"by": "week,model", "tz": "America/New_York"}),
    ("breakdown", {"by": "lead_model,conversation", "source": "provable"}),
    ("correction", {}),
    ("correction", {"level": "step"}),
    ("correction", LOCAL_DAYS),
    ("agreement", {"a": "math", "b": "reality"}),
    ("agreement", {"a": "ai_judge", "b": "math", **EVERY_LAYER}),
    ("agreement", {"a": "human", "b": "ai_judge", **CUT_HOURS}),
    ("agreement", {"a": "unknown", "b": "provable"}),
    ("agreement", {"a": "ai_judge", "b": "math", "grader": "g1"}),
    ("spend", {}),
    ("spend", CUT_HOURS),
    ("spend", {"model": "zz-heron", **LOCAL_DAYS}),
    ("spend", {"decision_type": "route"}),
    ("spend", {"label.region": "north"}),
]
QUESTIONS = TOTALS + SLICES


def test_the_service_equals_the_recount(serve):
    # Answers take most of the time, so each slice is asked for at only one of the readings.
    turns = [TOTALS + SLICES[(1 + reading) % 3 :: 3] for reading in range(len(READINGS))]
    run(serve, 1, deliveries(1, count=420), turns)


@pytest.mark.heavy
def test_many_small_rounds_take_back_what_they_must(serve):
    readings = [step / 20 for step in range(1, 21)]
    by_service = [TOTALS[0], TOTALS[-1]]
    run(
        serve,
        4,
        deliveries(4, count=42, readings=readings),
        [by_service] * len(readings),
        encodings=[PROTOBUF],
    )


@pytest.mark.heavy
def test_the_service_equals_the_recount_on_every_question_at_every_reading(serve):
    run(serve, 103, deliveries(103, count=1260), [QUESTIONS] * len(READINGS))


@pytest.mark.heavy
def test_scenarios_that_ids_and_keys_chain_together_equal_the_recount(serve):
    groups = (entangled(seed, 5, names=2 + seed % 5) for seed in range(1000, 1200))
    records = [record for its in groups if not Recount(its, CONFIG).rests_on_a_tie() for record in its]
    random.Random(1).shuffle(records)
    service, recount = serve(CONFIG.toml, CONFIG.files), Recount(records, CONFIG)
    for part in range(3):
        send(service, records[part::3])
        service.data("spend")
    for route, filters in TOTALS + SLICES[::4]:
        assert not (wrong := mismatches(service, recount, route, filters)), (route, filters, wrong[:12])


def run(serve, seed, delivered, turns, encodings=(PROTOBUF, JSON)):
    service = serve(CONFIG.toml, CONFIG.files)
    sent = []
    for arrivals, questions in zip(delivered, turns, strict=True):
        for batch, encoding in enumerate(encodings):
            send(service, [record for _, record in arrivals[batch :: len(encodings)]], encoding)
        sent += arrivals
        recount = Recount([record for _, record in sent], CONFIG)
        for route, filters in questions:
            if wrong := mismatches(service, recount, route, filters):
                lines = [f"/{route} {filters}, seed {seed}, after {len(sent)} records:", *wrong[:12]]
                pytest.fail("\n".join(lines + culprit(service, recount, route, filters, sent)), pytrace=False)


def deliveries(seed, count, readings=READINGS):
    """For each reading, the (scenario name, record) pairs that arrive before it: shuffled, some twice."""
    chance = random.Random(seed)
    arrivals = [(scenario.name, record) for scenario in scenarios(seed, count) for record in scenario.records]
    arrivals += chance.sample(arrivals, int(len(arrivals) * REPEATED))
    chance.shuffle(arrivals)
    cuts = [int(len(arrivals) * share) for share in readings]
    tied = {
        name
        for cut in cuts
        for name, records in by_scenario(arrivals[:cut]).items()
        if Recount(records, CONFIG).rests_on_a_tie()
    }
    return [
        [(name, record) for name, record in arrivals[start:end] if name not in tied]
        for start, end in zip([0, *cuts], cuts, strict=False)
    ]


def by_scenario(arrivals):
    records = {}
    for name, record in arrivals:
        records.setdefault(name, []).append(record)
    return records


def mismatches(service, recount, route, filters):
    return differences(recount.data(route, **filters), service.data(route, **filters), filters.get("by"))


def culprit(service, recount, route, filters, sent):
    """The records of the smallest scenario that shows the mismatch by itself."""
    records = by_scenario(sent)
    names = sorted(records, key=lambda name: len(records[name]))

    def wrong_in(group):
        services = [service_name for name in group for service_name in (name, f"{name}+worker")]
        return mismatches(service, recount, route, filters | {"service": services})

    for start in range(0, len(names), 20):
        if wrong_in(group := names[start : start + 20]):
            for name in group:
                if wrong := wrong_in([name]):
                    return [f"In scenario {name} alone:", *wrong, *map(repr, records[name])]
    return ["No scenario shows it alone: look among the decisions that have no service name."]
