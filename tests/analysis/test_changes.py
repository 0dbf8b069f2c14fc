"""The split of a change, and the choice of a key, on made-up decisions."""

import random
from collections import Counter, defaultdict
from itertools import permutations
from math import prod
from typing import NamedTuple

import numpy as np
import pytest

from truecount_analysis.changes.choice import Key, choose
from truecount_analysis.changes.grading import Graded, gap
from truecount_analysis.changes.split import Effects, _shapley, split
from truecount_analysis.changes.sums import Calls, Model, Prices, Slice, Work
from truecount_analysis.statistics.samples import Coverage

RATES = {
    "small": {"input": 1e-6, "output": 4e-6, "cache_read": 1e-7, "cache_write": 1.25e-6},
    "large": {"input": 5e-6, "output": 25e-6, "cache_read": 1e-6, "cache_write": 6e-6},
    "new": {"input": 9e-6, "output": 9e-6, "cache_read": 2e-6, "cache_write": 9e-6},
    "free": {"input": 0, "output": 0, "cache_read": 0, "cache_write": 0},
}
STATED = Prices({"cache_read": "input", "cache_write": "input"}, {})
LISTED = STATED._replace(rates={Model(name): rates for name, rates in RATES.items()})


class Decision(NamedTuple):
    kind: str
    model: str
    correct: bool
    input: float
    output: float
    calls: int = 1
    cached: float = 0  # of its input
    written: float = 0
    hits: int = 0
    markup: float = 1
    other_usd: float = 0
    team: str = ""

    @property
    def parts(self):
        shares = {
            "input": 1 - self.cached - self.written,
            "cache_read": self.cached,
            "cache_write": self.written,
        }
        each = {name: self.input * share for name, share in shares.items()} | {"output": self.output}
        return {name: count * self.calls for name, count in each.items() if count}

    @property
    def calls_usd(self):
        return self.markup * sum(RATES[self.model][name] * count for name, count in self.parts.items())

    @property
    def usd(self):
        return self.calls_usd + self.other_usd


def work(decisions):
    calls = {}
    for model in {its.model for its in decisions}:
        own, parts = [its for its in decisions if its.model == model], Counter()
        for its in own:
            parts.update(its.parts)
        calls[Model(model)] = Calls(sum(its.calls for its in own), sum(its.calls_usd for its in own), parts)
    correct, usd, hits = (sum(getattr(its, name) for its in decisions) for name in ("correct", "usd", "hits"))
    return Work(len(decisions), correct, usd, sum(its.usd**2 for its in decisions), hits, calls)


def sliced(before, after, key="kind"):
    groups = defaultdict(lambda: ([], []))
    for side, decisions in enumerate((before, after)):
        for its in decisions:
            groups[getattr(its, key)][side].append(its)
    return [Slice(work(one), work(other)) for one, other in groups.values()]


def without_calls(keys):
    return {
        name: key._replace(slices=[Slice(*(Work(*work[:4]) for work in its)) for its in key.slices])
        for name, key in keys.items()
    }


def per_correct(decisions):
    return sum(its.usd for its in decisions) / sum(its.correct for its in decisions)


def world(seed, size=120):
    """One kind is never correct, one is free, and one has a tool's cost."""
    draw = random.Random(seed)
    kinds = {"easy": (0.9, 300, 0), "hard": (0.5, 3000, 0.01), "hopeless": (0, 900, 0), "free": (0.7, 500, 0)}
    return [
        Decision(
            kind,
            "free" if kind == "free" else draw.choice(["small", "large"]),
            draw.random() < rate,
            tokens * draw.uniform(0.5, 2),
            tokens * draw.uniform(0.05, 0.3),
            calls=draw.choice([2, 4]),
            other_usd=other_usd,
            team=draw.choice("abc"),
        )
        for kind, (rate, tokens, other_usd) in draw.choices(list(kinds.items()), k=size)
    ]


def each(only=lambda its: True, **changes):
    def changed(its):
        return its._replace(**{name: new(its) if callable(new) else new for name, new in changes.items()})

    return lambda decisions: [changed(its) if only(its) else its for its in decisions]


def hard(its):
    return its.kind == "hard"


def large(its):
    return its.model == "large"


ONE_THING = {
    "mix: more hard work": lambda all: all + [its for its in all if hard(its)] * 2,
    "mix: more hopeless work": lambda all: all + [its for its in all if its.kind == "hopeless"],
    "mix: more free work": lambda all: all + [its for its in all if its.kind == "free"],
    "mix: a slice vanishes": lambda all: [its for its in all if not hard(its)],
    "mix: a slice appears": lambda all: all + [Decision("novel", "new", True, 9000, 70, 3, other_usd=1)] * 9,
    "calls: everywhere": each(calls=lambda its: its.calls * 3),
    "calls: beside a tool's cost": each(hard, calls=lambda its: its.calls * 2),
    "calls: to one model": each(large, calls=lambda its: its.calls * 2),
    "tokens: both kinds": each(input=lambda its: its.input * 2, output=lambda its: its.output * 2),
    "tokens: input": each(input=lambda its: its.input + 500),
    "tokens: output in one slice": each(hard, output=lambda its: its.output * 5),
    "tokens: one model's": each(large, input=lambda its: its.input * 2),
    "tokens: input becomes output": each(
        input=lambda its: its.input - 99, output=lambda its: its.output + 99
    ),
    "model: all switch": each(model="new"),
    "model: one is replaced": each(large, model="new"),
    "model: short calls are routed": each(lambda its: its.input < 1000, model="small"),
    "caching: reads": each(cached=0.6),
    "caching: reads and writes": each(large, cached=0.5, written=0.3),
    "caching: responses": each(calls=lambda its: its.calls // 2, hits=lambda its: its.calls // 2),
    "caching: one model's responses": each(
        large, calls=lambda its: its.calls // 2, hits=lambda its: its.calls // 2
    ),
    "rates: all": each(markup=0.5),
    "rates: one model's": each(large, markup=3),
    "rates: to nothing": each(large, markup=0),
    "other_costs: from zero": each(lambda its: its.kind == "free", other_usd=0.2),
    "other_costs: to zero": each(other_usd=0),
    "correctness: from zero": each(lambda its: its.kind == "hopeless", correct=True),
    "correctness: to zero": each(hard, correct=False),
}


@pytest.mark.parametrize("prices", [LISTED, STATED], ids=["listed", "stated"])
@pytest.mark.parametrize("name", ONE_THING)
def test_the_one_thing_that_changed_is_the_whole_change(name, prices):
    before = world(1)
    after = ONE_THING[name](before) * 2  # more of the same work changes nothing
    change = per_correct(after) - per_correct(before)
    assert abs(change) > 1e-4
    keys = {
        key: Key(sliced(before, after, key), key == "model") for key in ("kind", "model", "team", "input")
    }
    for key in ("kind", choose(without_calls(keys), "team").name):
        found = Effects.of_all(split(keys[key].slices, prices))
        assert found == pytest.approx(Effects(**{name.partition(":")[0]: change}), abs=abs(change) * 1e-6), (
            key
        )


@pytest.mark.parametrize("seed", range(30))
def test_random_effects_add_up_and_reverse_with_the_periods(seed):
    draw = random.Random(seed)
    before, after = (
        [*world(draw.random(), draw.choice([3, 40])), Decision("x", "new", True, 0, 0)] for _ in "ab"
    )
    for name in draw.sample(list(ONE_THING), 4):
        after = ONE_THING[name](after)
    prices, key = draw.choice([LISTED, STATED]), draw.choice(["kind", "model", "team", "input"])
    forwards = Effects.of_all(split(sliced(before, after, key), prices))
    backwards = Effects.of_all(split(sliced(after, before, key), prices))
    assert forwards.change == pytest.approx(per_correct(after) - per_correct(before), abs=1e-13)
    assert forwards == pytest.approx([-usd for usd in backwards], abs=1e-7)


def test_the_quadrature_is_the_mean_over_every_order():
    factors = np.random.default_rng(0).uniform(0, 3, (6, 2))
    orders, expected = list(permutations(range(6))), np.zeros(6)
    for order in orders:
        now = list(factors[:, 0])
        for at in order:
            earlier, now[at] = prod(now), factors[at, 1]
            expected[at] += (prod(now) - earlier) / len(orders)
    assert _shapley(*factors) == pytest.approx(expected)


def test_longer_calls_are_not_hidden_by_a_switch_of_model():
    before = [Decision("a", "small", True, 1000, 0)]
    [found] = split(sliced(before, [before[0]._replace(model="large", input=2000)]), LISTED)
    assert found == pytest.approx(Effects(tokens=1000 * 3e-6, model=1500 * 4e-6))


def test_more_calls_do_not_hide_a_switch_of_model():
    before = [Decision("a", "small", True, 1000, 0)]
    [found] = split(sliced(before, [before[0]._replace(model="large", calls=2)]), LISTED)
    assert found == pytest.approx(Effects(calls=1000 * 3e-6, model=1500 * 4e-6))


@pytest.mark.parametrize("name", ["tokens: input", "tokens: output in one slice", "caching: reads"])
def test_slices_that_state_costs_at_different_levels_show_no_change_of_rates(name):
    before = each(hard, markup=3)(world(1))
    found = Effects.of_all(split(sliced(before, ONE_THING[name](before)), STATED))
    assert getattr(found, name.partition(":")[0]) == pytest.approx(found.change)


def test_types_are_the_key_though_most_of_them_come_and_go():
    stays = Decision("stays", "small", True, 1000, 0)
    before, after = ([stays, *[stays._replace(kind=size, input=size)] * 3] for size in (2000, 9000))
    keys = without_calls({"kind": Key(sliced(before, after))})
    assert (choose(keys, "kind"), choose(keys, "team")) == (("kind", True), (None, False))


def test_a_rare_but_dear_type_that_loses_its_grades_is_a_gap():
    common, dear = Graded(Coverage(999, 999, 999), 1), Graded(Coverage(5, 5, 5), 1)
    both, ungraded = {"common": common, "dear": dear}, {"common": common, "dear": Graded(Coverage(5), 0)}
    assert gap(both, ungraded).decision_type == "dear"
    assert gap(ungraded, both) is gap(both, {"common": common}) is None


def test_a_mix_of_wholly_other_work_needs_nothing_correct_in_common():
    right, wrong = Decision("a", "small", True, 1000, 0), Decision("b", "small", False, 1000, 0)
    found = Effects.of_all(split(sliced([right, wrong], [wrong._replace(correct=True)]), LISTED))
    assert found.change == pytest.approx(-0.001)


def test_a_cost_for_what_is_listed_as_free_gives_no_vast_effects():
    def paying(parts):
        return Work(1, 1, 1.0, 1.0, 0, {Model("m"): Calls(1, 1.0, parts)})

    prices = STATED._replace(rates={Model("m"): {"input": 0, "output": 1e-6}})
    [found] = split([Slice(paying({"input": 10}), paying({"input": 10, "output": 10}))], prices)
    assert found.change == pytest.approx(0, abs=1e-12)
    assert found.gross < 2


def noisy(seed, change):
    draw = random.Random(seed)
    before, after = world(draw.random(), 600), change(world(draw.random(), 600))
    keys = {key: Key(sliced(before, after, key)) for key in ("kind", "team")}
    for name, values in (("user", 150), ("ticket", 10**9)):
        sides = ([its._replace(team=draw.randrange(values)) for its in side] for side in (before, after))
        keys[name] = Key(sliced(*sides, "team"))
    return choose(without_calls(keys), "kind")


@pytest.mark.parametrize("seed", range(3))
def test_the_key_that_explains_a_change_is_found_amid_noise(seed):
    assert noisy(seed, each(lambda its: its.team == "b", markup=5)) == ("team", True)
    assert noisy(seed, ONE_THING["mix: more hard work"]) == ("kind", True)


def test_noise_seldom_makes_a_key_stand_out():
    assert sum(noisy(seed, list).stands_out for seed in range(12)) <= 1
