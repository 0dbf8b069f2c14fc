"""Seeded worlds whose truth is known. `python -m tests.analysis.simulations` prints the docs' table."""

from collections import Counter

import numpy as np

from tests.analysis.draws import pairs, sample, side
from truecount_analysis import costs, drift, judges, routing, trials
from truecount_analysis.comparison import compare
from truecount_analysis.intervals import Rate
from truecount_analysis.samples import Coverage

RUNS = 2000
MARGIN = 0.05


def cases(draw, rate, count):
    """Cases differ widely: most are nearly always passed, or nearly never."""
    return draw.beta(2 * rate, 2 * (1 - rate), count)


def tried(draw, rates, times):
    return draw.random((len(rates), times)) < rates[:, None]


def both(draw, rate, fall, count, times, paired):
    rates = cases(draw, rate, count)
    a = tried(draw, rates, times)
    b = tried(draw, (rates if paired else cases(draw, rate, count)) * (1 - fall / rate), times)
    return compare(side(a), side(b), pairs(a, b) if paired else None, MARGIN)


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
    _, interval = costs.per_correct(
        sample(a, paid[0]), sample(b, paid[1]), pairs(a, b, *paid) if paired else None
    )
    return within(np.exp(0.7**2 / 2) * (0.5 / 0.7 - 1 / 0.8), interval)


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
    return routing.advise(models, "m0", MARGIN, lambda _: None).verdict == "switch"


def false_alarm(draw, count):
    def window(size):
        samples, coverage = {}, {}
        for number, calls in enumerate(draw.multinomial(size * 12, [1 / 12] * 12)):
            graded = int(draw.binomial(calls, 0.8))
            key = (f"slice{number}",)
            samples[key] = sample(draw.random(graded) < 0.6 + number / 32, draw.lognormal(0, 1, (graded, 1)))
            coverage[key] = Coverage(int(calls), graded, graded, graded)
        return drift.Window(samples, coverage, {"model_mix": {key[0]: its for key, its in coverage.items()}})

    return any(change.drifted for change in drift.changes(window(4 * count), window(count)))


def fall_caught(draw, rate, times, paired):
    """A first look at 20 cases, and then a fresh one at as many as that asked for."""
    first = both(draw, rate, 0.1, 20, times, paired)
    if first.verdict != "inconclusive":
        return first.verdict == "worse"
    return both(draw, rate, 0.1, 20 + first.samples_needed, times, paired).verdict == "worse"


WAYS = ((True, "paired"), (False, "unpaired"))
SIZES = ((20, 5), (50, 1), (1000, 1))
# What is simulated, its stated bound, and each setting.
SIMULATIONS = {
    "A headline's interval covers, at 20 cases x 5 trials": (
        (0.93, 1),
        {f"rate {rate}": (rate_covered, rate) for rate in (0.5, 0.8, 0.95)},
    ),
    "The pass rate's does": (
        (0.93, 1),
        {f"rate {rate}": (pass_rate_covered, rate) for rate in (0.5, 0.8, 0.95)},
    ),
    "A difference's does": (
        (0.93, 1),
        {
            f"{way}, rate {rate}": (difference_covered, rate, paired)
            for paired, way in WAYS
            for rate in (0.5, 0.95)
        },
    ),
    "A cost difference's does": ((0.93, 1), {way: (cost_covered, paired) for paired, way in WAYS}),
    "A judge's corrected estimate's does": ((0.93, 1), {"100 checked, 500 not": (estimate_covered,)}),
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
    "Any drift alarm, in 12 steady slices": (
        (0, 0.05),
        {f"{n} calls a slice": (false_alarm, n) for n in (50, 500)},
    ),
    "A 10-point fall is `worse` at the samples asked for": (
        (0.8, 1),
        {
            f"{way} x {k}, rate {rate}": (fall_caught, rate, k, paired)
            for paired, way in WAYS
            for k, rate in ((1, 0.6), (1, 0.95), (5, 0.8))
        },
    ),
}


def shares(name, runs=RUNS):
    found = {}
    for setting, (world, *arguments) in SIMULATIONS[name][1].items():
        draw = np.random.default_rng(1)
        results = [world(draw, *arguments) for _ in range(runs)]
        found[setting] = np.mean([result for result in results if result is not None])
    return found


def row(name, found):
    (low, high), _ = SIMULATIONS[name]
    bound = f"at least {low:.0%}" if low else f"at most {high:.0%}"
    return (
        f"| {name} | {bound} | {'; '.join(f'{setting}: {share:.1%}' for setting, share in found.items())} |"
    )


if __name__ == "__main__":
    for name in SIMULATIONS:
        print(row(name, shares(name)), flush=True)
