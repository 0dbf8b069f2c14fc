"""Seeded worlds whose truth is known. `python -m tests.analysis.simulations` prints the docs' table."""

from collections import Counter

import numpy as np

from tests.analysis.draws import pairs, sample, side
from truecount_analysis.advice import judges, regressions, routing
from truecount_analysis.advice.comparison import compare
from truecount_analysis.statistics import costs, trials
from truecount_analysis.statistics.intervals import Rate
from truecount_analysis.statistics.methods import Method

RUNS = 2000
MARGIN = 0.05
FIXED = Method.FIXED_SAMPLE


def cases(draw, rate, count):
    """Cases differ widely: most are nearly always passed, or nearly never."""
    return draw.beta(2 * rate, 2 * (1 - rate), count)


def tried(draw, rates, times):
    return draw.random((len(rates), times)) < rates[:, None]


def both(draw, rate, fall, count, times, paired):
    rates = cases(draw, rate, count)
    a = tried(draw, rates, times)
    b = tried(draw, (rates if paired else cases(draw, rate, count)) * (1 - fall / rate), times)
    return compare(side(a), side(b), pairs(a, b) if paired else None, MARGIN, FIXED)


def within(truth, interval):
    return interval[0] <= truth <= interval[1]


def rate_covered(draw, rate):
    return within(rate, sample(tried(draw, cases(draw, rate, 20), 5)).rate.interval())


def pass_rate_covered(draw, rate):
    tally = Counter((5, int(passes)) for passes in tried(draw, cases(draw, rate, 20), 5).sum(1))
    return within(rate, trials.rate(tally).interval())


def difference_covered(draw, rate, paired):
    return within(-0.1, both(draw, rate, 0.1, 20, 5, paired).interval)


def cost_covered(draw, paired):
    rates, sizes = cases(draw, 0.8, 20), draw.lognormal(0, 0.7, (20, 1))
    other_rates, other_sizes = (
        (rates, sizes) if paired else (cases(draw, 0.8, 20), draw.lognormal(0, 0.7, (20, 1)))
    )
    a, b = tried(draw, rates, 5), tried(draw, other_rates * 0.875, 5)
    paid = sizes * draw.gamma(4, 0.25, (20, 5)), other_sizes * draw.gamma(4, 0.125, (20, 5))
    found = costs.change(sample(a, paid[0]), sample(b, paid[1]), pairs(a, b, *paid) if paired else None)
    return within(np.exp(0.7**2 / 2) * (0.5 / 0.7 - 1 / 0.8), found.difference_ci)


# How costs are drawn, and their mean.
COSTS = {
    "lognormal 1": (lambda draw, size: draw.lognormal(0, 1, size), np.exp(1 / 2)),
    "lognormal 1.5": (lambda draw, size: draw.lognormal(0, 1.5, size), np.exp(1.5**2 / 2)),
    "lognormal 2": (lambda draw, size: draw.lognormal(0, 2, size), np.exp(2)),
    "Pareto 2.2": (lambda draw, size: draw.pareto(2.2, size) + 1, 2.2 / 1.2),
}


def cost_interval(draw, shape, count):
    """As a multiple of the truth."""
    paid, mean = COSTS[shape]
    return np.divide(costs.interval(sample(draw.random(count) < 0.8, paid(draw, (count, 1)))), mean / 0.8)


def cost_per_correct_covered(draw, shape, count):
    return within(1, cost_interval(draw, shape, count))


def budget_passed(draw, shape, count):
    return cost_interval(draw, shape, count)[1] <= 1 / 1.1


def conversations_covered(draw):
    return within(0.8, sample(tried(draw, cases(draw, 0.8, 40), 10)).rate.interval())


# Each case's chance of passing.
SUITES = {
    "3 at 90%": [1] * 7 + [0.9] * 3,
    "3 at 50%": [1] * 7 + [0.5] * 3,
    "all at 80%": [0.8] * 10,
}


def suite_gated(draw, suite, times, first_falls_to=1):
    """With no `times`, it starts at 3 trials, and runs again for as long as it is told to."""
    rates, trials = SUITES[suite], times or 3
    while True:
        runs = (
            [regressions.Tried(trials, int(n)) for n in draw.binomial(trials, its)]
            for its in (rates, [rates[0] * first_falls_to, *rates[1:]])
        )
        found = regressions.regressions({str(n): both for n, both in enumerate(zip(*runs, strict=True))})
        if found.broken or found.fell_together:
            return "regression"
        if not found.unsettled:
            return "pass"
        if times:
            return "not_enough_data"
        trials = found.trials_needed


def suite_is(draw, outcome, *setting):
    return suite_gated(draw, *setting) == outcome


def estimate_covered(draw):
    seen, right, wrong = (
        Rate(draw.binomial(size, rate) / size, size)
        for rate, size in ((0.7 * 0.9 + 0.3 * 0.3, 500), (0.9, 70), (0.3, 30))
    )
    found = judges.corrected(seen, right, wrong)
    return within(0.7, found[1]) if found else None


def wrongly_worse(draw, count, times, paired):
    return both(draw, 0.8, 0, count, times, paired).verdict == "worse"


def wrongly_passed(draw, count, times, paired):
    return both(draw, 0.8, MARGIN, count, times, paired).verdict in ("no_worse", "better")


def wrongly_switched(draw, count, rate):
    """Six cheaper models, each worse by just the margin."""
    models = {f"m{n}": side(draw.random(count) < rate - MARGIN * bool(n), costs=7 - n) for n in range(7)}
    return switches(models, FIXED)


def switches(models, method):
    def compared(name, alpha):
        return compare(models["m0"], models[name], None, MARGIN, method, alpha)

    return routing.advise(models, "m0", MARGIN, compared).verdict == "switch"


def settled(draw, rate):
    """A first look at 100 equal cases a side, and then a fresh one at as many as that asked for."""
    first = both(draw, rate, 0, 100, 1, False)
    return both(draw, rate, 0, 100 + first.plan.to_pass, 1, False).passes if first.plan else None


WAYS = ((True, "paired"), (False, "unpaired"))
SIZES = ((20, 5), (50, 1), (1000, 1))
# What is simulated, its stated bound, and each setting.
SIMULATIONS = {
    "A headline's interval covers, at 20 cases x 5 trials": (
        (0.93, 1),
        {f"rate {rate}": (rate_covered, rate) for rate in (0.5, 0.8, 0.95)},
    ),
    "The pass rate's interval covers": (
        (0.93, 1),
        {f"rate {rate}": (pass_rate_covered, rate) for rate in (0.5, 0.8, 0.95)},
    ),
    "A difference's interval covers": (
        (0.93, 1),
        {
            f"{way}, rate {rate}": (difference_covered, rate, paired)
            for paired, way in WAYS
            for rate in (0.5, 0.95)
        },
    ),
    "A cost difference's interval covers": ((0.93, 1), {way: (cost_covered, paired) for paired, way in WAYS}),
    "The interval of cost per correct covers, with heavy tails": (
        (0.93, 1),
        {
            f"{shape}, {n} decisions": (cost_per_correct_covered, shape, n)
            for shape in COSTS
            for n in (50, 1000)
        },
    ),
    "A headline's interval covers, at 40 conversations x 10": (
        (0.93, 1),
        {"rate 0.8": (conversations_covered,)},
    ),
    "A budget passes, of a candidate 10% over it": (
        (0, 0.05),
        {f"{shape}, 100 decisions": (budget_passed, shape, 100) for shape in COSTS},
    ),
    "The interval of a judge's corrected estimate covers": (
        (0.93, 1),
        {"100 checked, 500 not": (estimate_covered,)},
    ),
    "`worse`, of an equal candidate": (
        (0, 0.05),
        {f"{way} {n} x {k}": (wrongly_worse, n, k, paired) for paired, way in WAYS for n, k in SIZES},
    ),
    "A pass, of one that is worse by the margin": (
        (0, 0.05),
        {f"{way} {n} x {k}": (wrongly_passed, n, k, paired) for paired, way in WAYS for n, k in SIZES},
    ),
    "`switch`, among six that are worse by the margin": (
        (0, 0.05),
        {f"{n} each, rate {rate}": (wrongly_switched, n, rate) for n in (100, 2000) for rate in (0.8, 0.99)},
    ),
    "A gate on ten unchanged cases, some flaky, says `regression`": (
        (0, 0.05),
        {
            f"{suite}, {tries}": (suite_is, "regression", suite, times)
            for suite in SUITES
            for times, tries in ((3, "3 trials"), (None, "as advised"))
        },
    ),
    "The same with one trial, which cannot show that a case is flaky": (
        (0, 0.3),
        {"3 at 90%": (suite_is, "regression", "3 at 90%", 1)},
    ),
    "Ten unchanged cases, 3 at 90%, pass at the first run": (
        (0.45, 1),
        {f"{k} trials": (suite_is, "pass", "3 at 90%", k) for k in (3, 10, 20)},
    ),
    "They pass after one of the steady cases has fallen": (
        (0, 0.05),
        {
            f"to {rate:.0%}, {tries}": (suite_is, "pass", "3 at 90%", times, rate)
            for rate, times, tries in ((0, 3, "3 trials"), (0.3, None, "as advised"), (0.5, 10, "10 trials"))
        },
    ),
    "The same, where 3 trials can all pass by luck": (
        (0, 0.15),
        {"to 50%, as advised": (suite_is, "pass", "3 at 90%", None, 0.5)},
    ),
    "An equal candidate passes at the samples asked for": (
        (0.7, 1),
        {f"rate {rate}": (settled, rate) for rate in (0.8, 0.95)},
    ),
}


def shares(simulation, runs=RUNS):
    found = {}
    for setting, (world, *arguments) in simulation[1].items():
        draw = np.random.default_rng(1)
        results = [world(draw, *arguments) for _ in range(runs)]
        found[setting] = np.mean([result for result in results if result is not None])
    return found


def row(name, simulation, found):
    (low, high), _ = simulation
    bound = f"at least {low:.0%}" if low else f"at most {high:.0%}"
    return (
        f"| {name} | {bound} | {'; '.join(f'{setting}: {share:.1%}' for setting, share in found.items())} |"
    )


if __name__ == "__main__":
    for name, simulation in SIMULATIONS.items():
        print(row(name, simulation, shares(simulation)), flush=True)
