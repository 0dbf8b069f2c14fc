"""With no engine: after any order of rounds, the rows are those of one count of everything."""

import json
import random

import pytest

from tests.oracle.traffic import (
    Scenario,
    entangled,
    other_costs,
    replayed,
    scenarios,
    stray_tools,
    thrice_told,
    twinned,
    twinned_judge,
)
from tests.support.records import Case
from truecount_queries.counting.change import portions
from truecount_queries.counting.change.workload import Allowance

from .memory import Memory, as_read, one_count

pytestmark = pytest.mark.slow

TINY = Allowance(6, 1, 12, 30, 60)
PASS = {"evaluation": "check", "source": "math", "label": "pass"}
CHAT = {"op": "chat", "input": 100, "output": 10, "cost": 1}
SEEDS = [range(9), *(pytest.param(range(n, n + 40), marks=pytest.mark.heavy) for n in (100, 200))]


def apart(seed):
    return [record for scenario in scenarios(seed, 6, shuffled=True) for record in scenario.records]


def meeting(seed):
    return entangled(seed, 8, names=2 + seed % 7)


def twins_and_costs(seed):
    kinds = [twinned, twinned, twinned, other_costs, replayed, twinned_judge, stray_tools, thrice_told]
    made = [Scenario(f"{seed} {number}") for number in range(len(kinds))]
    for scenario, kind in zip(made, kinds, strict=True):
        kind(scenario)
        scenario.damage()
    return [record for scenario in made for record in scenario.records]


def alike(seed):
    """Calls with one model and one size, over a few stretches of time, with few ids and instrumentations."""
    chance, case = random.Random(seed), Case("alike")
    pick = chance.choice
    for number in range(25):
        at, top = chance.randrange(900), f"{chance.randrange(15)}/run"
        stated = CHAT | {"model": "m", "library": pick("aaab"), "id": pick([None, None, "r", f"r{number}"])}
        stated |= pick([{}, {}, {"model": "alias"}, {"model": "alias", "responder": "m"}, {"grader": True}])
        if chance.random() < 0.2:
            case.log(pick([top, None]), at=at, **stated)
        else:
            case.span(f"{top} {number}", top, at=at, end=at + pick([1, 20, 300, 8000]), **stated)
        if chance.random() < 0.3:
            case.log(top, id=pick([None, "r", "untraced"]), added_cost=pick([None, 2]), **PASS)
    return case.records


def busy_tools(seed):
    """Calls of one tool within a minute, in traces of which only some have a model call."""
    chance, case = random.Random(seed), Case("tools")
    pick = chance.choice
    for number in range(40):
        at, top = chance.randrange(60), f"{chance.randrange(20)}/run"
        stated = {
            "library": pick("aabc"),
            "tool_call_id": pick([None, None, "c1", "c2"]),
            "cost": pick([1, 2]),
        }
        stated |= {"tool": "search", "key": pick([None, None, None, "T", "U"])}
        case.span(f"{top} {number}", top, at=at, end=at + pick([1, 3, 9]), **stated)
        if chance.random() < 0.25:
            case.span(f"{top} call {number}", top, at=at, id=pick([None, "r"]), **CHAT)
        if chance.random() < 0.2:
            case.log(pick([top, None]), key=pick([None, "T"]), **PASS)
    return case.records


def hot(seed):
    """Many runs over a few ids: shared ones, cached ones, gateways' copies and replays."""
    chance, case = random.Random(seed), Case("hot")
    pick = chance.choice
    for run in range(25):
        at, top = chance.randrange(400), f"{run}/run"
        case.span(top, at=at, op=pick(["invoke_agent", None]), key=pick([None, None, None, "T"]))
        for step in range(chance.randint(1, 3)):
            id = pick(["cached", "cached", "also cached", "pool", f"own {run}", None])
            counts = {"input": pick([100, 100, 7]) if id == "pool" else 100, "output": pick([10, 10, None])}
            case.span(f"{run}/{step}", top, at=at + step, id=id, **CHAT | counts)
            if chance.random() < 0.1:
                case.span(f"gateway {run} {step}/call", at=at + step, id=id, **CHAT | counts)
        about = pick([{}, {}, {"id": "cached"}, {"id": "pool"}, {"id": "untraced", "input": run % 9 // 8}])
        case.log(
            pick([top, top, None]), key=pick([None, "T"]), scope=pick([None, "episode"]), **about, **PASS
        )
    return case.records


def assert_one_count(memory, records, seed=None):
    expected = one_count(records)
    assert memory.rows == expected, seed


@pytest.mark.parametrize("traffic", [apart, meeting, hot, twins_and_costs, alike, busy_tools])
@pytest.mark.parametrize("seeds", SEEDS, ids=str)
def test_any_rounds_and_erasures_give_one_count(monkeypatch, traffic, seeds):
    for seed in seeds:
        with monkeypatch.context() as patch:
            deliver_at_random(patch, as_read(traffic(seed)), seed)


def deliver_at_random(patch, records, seed):
    chance, memory, held = random.Random(seed), Memory(), []
    if seed % 3 == 0:
        patch.setattr(portions, "QUICK", TINY)
    waiting = records + chance.sample(records, len(records) // 5)
    chance.shuffle(waiting)
    largest = chance.choice([1, 4, 30])
    while waiting:
        batch = [waiting.pop() for _ in range(min(chance.randint(1, largest), len(waiting)))]
        memory.take(batch)
        held += batch
        if chance.random() < 0.02 * largest**0.7:
            memory.take_deferred()
            assert_one_count(memory, held, seed)
            units = sorted({unit for unit, _ in chance.sample(held, min(3, len(held)))})
            share = chance.choice([0, 0.7])
            kept = [unit not in units or chance.random() < share for unit, _ in held]
            waiting += [erased for erased, stays in zip(held, kept, strict=True) if not stays][::2]
            held = [record for record, stays in zip(held, kept, strict=True) if stays]
            with patch.context() as erasing:
                erasing.setattr(portions, "SLOW", chance.choice([TINY, portions.SLOW]))
                memory.replace(units, held)
            assert_one_count(memory, held, seed)
    memory.take_deferred()
    assert_one_count(memory, held, seed)


def counted(batches):
    memory = Memory()
    for batch in batches:
        memory.take(batch)
        memory.take_deferred()
    assert_one_count(memory, [record for batch in batches for record in batch])
    return memory


def runs(count, fill):
    """One batch for each run. They are two minutes apart."""
    case, batches = Case("runs"), []
    for number in range(count):
        case.records = []
        fill(case, number, case.span(f"{number}/run", at=number * 120, op="invoke_agent").name)
        batches.append(as_read(case.records))
    return batches


def newest_first(batches):
    return batches[::-1]


def span_by_span(batches):
    return [[record] for batch in batches for record in batch[1:] + batch[:1]]


ORDERS = [list, newest_first, span_by_span]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("graded_by_id", [False, True])
def test_a_tenth_of_calls_cached_chains_nothing(order, graded_by_id):
    chance = random.Random(1)

    def fill(case, number, run):
        for step in range(5):
            id = f"cached {chance.randrange(3)}" if chance.random() < 0.1 else f"{number} {step}"
            case.span(f"{run} {step}", run, id=id, **CHAT)
            if graded_by_id:
                case.log(f"{run} {step}", id=id, **PASS)
        case.log(run, **PASS)

    assert counted(order(runs(120, fill))).most_read <= 20


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("shared", [False, True])
def test_an_id_in_every_run_is_judged_from_a_few(order, shared):
    def fill(case, number, run):
        case.span(f"{run} hot", run, id="hot", **CHAT | {"input": 100 + number * shared})
        case.span(f"{run} own", run, id=f"r{number}", **CHAT)
        case.log(run, **PASS)

    assert counted(order(runs(60, fill))).most_read <= 6


@pytest.mark.parametrize("libraries", [["a"], ["a", "b"]], ids=["alone", "with twins in their own traces"])
def test_a_thousand_like_calls_chain_nothing(libraries):
    case, batches = Case("alike"), []
    for number in range(1000):
        calls = [
            case.span(f"{number}/{its}", at=number / 4, library=its, model="m", **CHAT) for its in libraries
        ]
        batches.append(as_read(calls))
    memory = counted(batches)
    assert (len(memory.rows), memory.most_read) == (1000, 0)


def test_like_calls_whose_twins_arrive_later_chain_nothing():
    case = Case("alike")
    spans = [
        case.span(f"{n}/{its}", at=n / 4, library=its, model="m", **CHAT) for n in range(200) for its in "ab"
    ]
    memory = counted([as_read([span]) for span in spans])
    assert (len(memory.rows), memory.most_read) == (200, 1)


def test_a_busy_tool_with_strays_chains_nothing(monkeypatch):
    """Each run's two tool calls are ten seconds apart, so every stretch of time is linked to the next."""
    case, batches = Case("tools"), []
    for run in range(150):
        case.records = []
        case.span(f"{run}/call", f"{run}/run", at=run, **CHAT)
        for at in (run, run + 10):
            stated = {"tool": "search", "cost": 1}
            case.span(f"{run}/tool {at}", f"{run}/run", at=at, end=at + 0.5, library="a", **stated)
            case.span(f"{run} {at}/tool", at=at + 0.1, end=at + 0.4, library="b", **stated)
        batches.append(as_read(case.records))
    memory = counted(batches)
    assert len(memory.rows) == 150
    assert memory.most_read <= 60

    monkeypatch.setattr(portions, "QUICK", small := Allowance(100, 0, 100, 400, 10**6))
    monkeypatch.setattr(portions, "SLOW", small)
    strays = [record for batch in batches for record in batch if record[1].instrumentation == "b"]
    rest = [record for batch in batches for record in batch if record[1].instrumentation != "b"]
    assert counted([rest, strays]).rows == counted([strays, rest]).rows == memory.rows


def test_a_long_run_reads_only_the_strays_near_its_new_tool_call():
    case, batches = Case("tools"), []
    case.span("call", "run", at=0, **CHAT)
    for number in range(60):
        stated = {"at": 20 * number, "tool": "search", "cost": 1}
        case.span(f"tool {number}", "run", library="a", **stated)
        case.span(f"{number}/tool", library="b", **stated)
        batches.append(as_read(case.records))
        case.records = []
    memory = counted(batches)
    assert (len(memory.rows), memory.most_read) == (1, 1)


@pytest.mark.parametrize("by", ["id", "key", "link"])
def test_a_batch_grader_chains_nothing(by):
    def fill(case, number, run):
        case.span(f"{run} call", run, id=f"r{number}", key=f"T{number}", **CHAT)

    case = Case("runs")
    for number in range(100):
        aim = {"id": f"r{number}", "key": f"T{number}", "link": [f"{number}/run"]}[by]
        case.span(f"batch/{number}", "batch/all", **{by.replace("link", "links"): aim}, **PASS)
    memory = counted([*runs(100, fill), as_read(case.records)])
    memory.most_read = 0
    memory.take(as_read([case.span("7/late", "7/run", **CHAT)]))
    assert memory.most_read <= 3
    assert [json.loads(row)[2] for row in memory.rows].count("decision") == 100


def test_twenty_replays_change_no_row_but_for_its_list_of_copies():
    def fill(case, number, run):
        for step, id in enumerate(["r1", None, "r2", None]):
            case.span(f"{run} {step}", run, id=id, **CHAT)
        if not number:
            case.log(run, **PASS)

    def without_copies(memory):
        rows = [json.loads(row) for row in memory.rows.elements()]
        return [[*row[:4], [item[:-1] for item in row[4]], *row[5:]] for row in rows]

    first, *replays = runs(21, fill)
    assert without_copies(counted([*reversed(replays), first])) == without_copies(counted([first]))


@pytest.mark.parametrize("checks_on", ["the run", "each call"])
def test_the_rows_of_n_calls_and_n_checks_grow_as_n(checks_on):
    def size(n):
        case = Case("wide")
        case.span("run", op="invoke_agent")
        case.log("run", **PASS)
        for number in range(n):
            case.span(f"call {number}", "run", **CHAT)
            if checks_on == "the run":
                case.log("run", **PASS | {"evaluation": f"check {number:04}"})
            else:
                case.log(f"call {number}", **PASS | {"evaluation": f"step {number:04}"})
        return sum(map(len, one_count(as_read(case.records))))

    assert size(200) < 11 * size(20)
