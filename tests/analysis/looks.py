"""Seeded worlds that are looked at again and again. Running this module prints the docs' tables."""

import numpy as np

from tests.analysis.simulations import FIXED, MARGIN, row, shares, switches
from truecount_analysis.advice import drift
from truecount_analysis.advice.comparison import compare
from truecount_analysis.statistics.differences import Unpaired
from truecount_analysis.statistics.intervals import Clusters, Rate
from truecount_analysis.statistics.methods import Method
from truecount_analysis.statistics.planning import Plan
from truecount_analysis.statistics.samples import Costs, Coverage, Pairs, Sample, Side, Stratum

RUNS = 400
LOOKS = 100
SEQUENCE = Method.CONFIDENCE_SEQUENCE


def summed(size, correct, spend=None, squares=None):
    size, correct = int(size), int(correct)
    spend, squares = spend or size, squares or size
    costs = Costs(size, correct, spend, size, correct, squares, spend, spend * correct / size)
    return Sample(Clusters(size, size, correct, size, correct, correct), costs)


def side(size, correct, cost=1):
    whole = summed(size, correct, cost * size, cost**2 * size)
    return Side(whole, {Stratum(): whole}, {"": Coverage(*[whole.decisions] * 4)})


def days(draw, rate, daily, cost=1):
    """The side as it stands after each day."""
    correct = draw.binomial(daily, rate, LOOKS).cumsum()
    return (side(daily * (day + 1), correct[day], cost) for day in range(LOOKS))


def ever(verdicts, *wanted):
    return any(found.verdict in wanted for found in verdicts)


def ever_differs(draw, rate, daily, method=SEQUENCE):
    """With no margin, so that any difference which is found is `better` or `worse`."""
    looks = zip(days(draw, rate, daily), days(draw, rate, daily), strict=True)
    return ever((compare(a, b, None, 0, method) for a, b in looks), "better", "worse")


def ever_differs_in_pairs(draw, daily):
    counts = draw.multinomial(daily, [0.05, 0.05, 0.8, 0.1], LOOKS).cumsum(0)
    for gained, lost, passed, failed in counts.tolist():
        size, flips = gained + lost + passed + failed, {1: gained, -1: lost, 0: passed + failed}
        pairs = Pairs({flip: count for flip, count in flips.items() if count})
        if ever(
            [compare(side(size, passed + lost), side(size, passed + gained), pairs, 0, SEQUENCE)],
            "better",
            "worse",
        ):
            return True
    return False


def ever_passes(draw, rate, daily):
    looks = zip(days(draw, rate, daily), days(draw, rate - MARGIN, daily), strict=True)
    return ever((compare(a, b, None, MARGIN, SEQUENCE) for a, b in looks), "better", "no_worse")


def useless_fix_is_better(draw, before, daily):
    baseline = side(before, draw.binomial(before, 0.8))
    return ever((compare(baseline, b, None, MARGIN, SEQUENCE) for b in days(draw, 0.8, daily)), "better")


def ever_switches(draw, rivals):
    series = [days(draw, 0.9 - MARGIN * bool(n), 30, cost=9 - n) for n in range(rivals + 1)]
    looks = ({f"m{n}": its for n, its in enumerate(sides)} for sides in zip(*series, strict=True))
    return any(switches(models, SEQUENCE) for models in looks)


def topped_up(draw, method, fall, *wanted):
    """From 50 cases a side, with as many more as each answer asks for, until one is a verdict.

    `method` is the first look's. A run that has been topped up is asked about with the sequence.
    """
    size, correct, more = 0, np.zeros(2, int), 50
    while True:
        size, correct = size + more, correct + draw.binomial(more, [0.8, 0.8 - fall])
        found = compare(*(side(size, its) for its in correct), None, MARGIN, method)
        if not found.plan:
            return found.verdict in wanted
        more, method = found.plan.to_settle, SEQUENCE


def ever_drifts(draw, daily, sliding):
    """Two types on three models. The recent window grows, or is the last week."""
    slices = [(("decision_type", kind), ("model", model)) for kind in "ab" for model in "xyz"]
    calls = draw.poisson(daily, (34 + LOOKS, 6))
    graded = draw.binomial(calls, 0.8)
    correct = draw.binomial(graded, np.linspace(0.6, 0.95, 6))
    paid = draw.lognormal(0, 1, (*calls.shape, graded.max())) * (np.arange(graded.max()) < graded[..., None])
    by_day = np.stack([calls, graded, correct, paid.sum(2), (paid**2).sum(2)], 2)

    def window(start, end):
        cells = by_day[start:end].sum(0)
        sums = {key: cells[n] for n, key in enumerate(slices)}
        sums |= {slices[0][:1]: cells[:3].sum(0), slices[3][:1]: cells[3:].sum(0), (): cells.sum(0)}
        mixes = {"decision_type": cells.reshape(2, 3, 5).sum(1), "model": cells.reshape(2, 3, 5).sum(0)}

        def coverage(its):
            return Coverage(int(its[0]), *[int(its[1])] * 3)

        return drift.Window(
            {key: summed(*its[1:].tolist()) for key, its in sums.items()},
            {key: coverage(its) for key, its in sums.items()},
            {key: {str(n): coverage(its) for n, its in enumerate(kinds)} for key, kinds in mixes.items()},
        )

    for day in range(LOOKS):
        start = day * sliding
        found = drift.changes(window(start, start + 28), window(start + 28, day + 35), SEQUENCE)
        if found[0].drifted:
            return True
    return False


WRONG = 0, 0.05
SIMULATIONS = {
    "`better` or `worse`, of an equal candidate": (
        WRONG,
        {
            f"{n} a day, rate {rate}": (ever_differs, rate, n)
            for rate, n in ((0.8, 10), (0.8, 500), (0.98, 50))
        }
        | {"paired, 10 a day": (ever_differs_in_pairs, 10)},
    ),
    "The same, if the fixed-sample test were used": ((0.2, 1), {"10 a day": (ever_differs, 0.8, 10, FIXED)}),
    "A pass, of one that is worse by the margin": (
        WRONG,
        {f"30 a day, rate {rate}": (ever_passes, rate, 30) for rate in (0.8, 0.99)},
    ),
    "`better`, of a useless fix": (
        WRONG,
        {f"{n} before, 30 a day": (useless_fix_is_better, n, 30) for n in (200, 5000)},
    ),
    "`switch`, among models that are worse by the margin": (
        WRONG,
        {f"{n} of them": (ever_switches, n) for n in (2, 5)},
    ),
    "Topping up as advised ends in a wrong verdict": (
        WRONG,
        {
            "`better` or `worse`, if equal": (topped_up, SEQUENCE, 0, "better", "worse"),
            "a pass, if worse by the margin": (topped_up, SEQUENCE, MARGIN, "better", "no_worse"),
        },
    ),
    "The same, from a first look at a finished run": (
        WRONG,
        {
            "`better`, if equal": (topped_up, FIXED, 0, "better"),
            "`worse`, if equal": (topped_up, FIXED, 0, "worse"),
            "a pass, if worse by the margin": (topped_up, FIXED, MARGIN, "better", "no_worse"),
        },
    ),
    "It ends in `worse`, after a 10-point fall": (
        (0.95, 1),
        {"rate 0.8": (topped_up, SEQUENCE, 0.1, "worse")},
    ),
    "Any drift alarm, in six steady slices": (
        WRONG,
        {
            "the last week, 400 calls a day each": (ever_drifts, 400, True),
            "a growing window": (ever_drifts, 400, False),
        },
    ),
}


def cost_in_samples():
    """The rows of a table: the cases a side that an equal candidate needs to pass, by each method."""
    for rate in (1, 0.95, 0.8):
        seen = Unpaired([(Rate(rate, 20), Rate(rate, 20))])
        fixed, sequence = (20 + Plan(seen, (20, 20), MARGIN, method, 0.05).to_pass for method in Method)
        yield f"| {rate:.0%} | {fixed:,} | {sequence:,} | {sequence / fixed:.1f} |"


if __name__ == "__main__":
    for name, simulation in SIMULATIONS.items():
        print(row(name, simulation, shares(simulation, RUNS)), flush=True)
    print("", *cost_in_samples(), sep="\n")
