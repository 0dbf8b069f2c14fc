"""The sums that the statistics take, from plain arrays of outcomes: a row for each case."""

from collections import Counter

import numpy as np

from truecount_analysis.statistics.intervals import Clusters
from truecount_analysis.statistics.samples import Costs, Coverage, Pairs, Sample, Side, Stratum


def sample(outcomes, costs=1.0):
    outcomes = np.asarray(outcomes, float).reshape(len(outcomes), -1)
    cases, trials = outcomes.shape
    y, x = outcomes.sum(1), np.broadcast_to(costs, outcomes.shape).sum(1)
    passed, squares = int(y.sum()), int(y @ y)
    return Sample(
        Clusters(cases, outcomes.size, passed, cases * trials**2, squares, trials * passed),
        Costs(outcomes.size, passed, x.sum(), cases * trials**2, squares, x @ x, trials * x.sum(), x @ y),
    )


def side(outcomes, costs=1.0):
    whole = sample(outcomes, costs)
    return Side(whole, {Stratum(): whole}, {"": Coverage(*[whole.decisions] * 4)})


def pairs(a, b, costs_a=1.0, costs_b=1.0):
    a, b = (np.asarray(outcomes, float).reshape(len(outcomes), -1) for outcomes in (a, b))
    x_a, x_b = np.broadcast_to(costs_a, a.shape).sum(1), np.broadcast_to(costs_b, b.shape).sum(1)
    differences = Counter((b.mean(1) - a.mean(1)).round(9).tolist())
    return Pairs(differences, xx=x_a @ x_b, xy=x_a @ b.sum(1), yx=a.sum(1) @ x_b, yy=a.sum(1) @ b.sum(1))


def passing(count, of):
    return [1] * count + [0] * (of - count)
