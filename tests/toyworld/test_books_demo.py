"""`truecount demo --books` gives the figures that the help desk's own records do."""

import re

import pytest

from tests.support.service import ENVIRONMENT, truecount
from toyworld.helpdesk.files import AGREED_PRICES, LIST_PRICES
from toyworld.helpdesk.tickets import DECEMBER, NOVEMBER, OCTOBER, tickets, untraced_calls

pytestmark = pytest.mark.slow


def cost(calls, prices):
    return sum(prices[its.model].of(its.input_tokens, its.output_tokens) for its in calls)


def per_correct(month, prices, known_by=None):
    known = [(its, [got for got in its.outcomes if not known_by or got.time < known_by]) for its in month]
    spend = sum(cost(ticket.calls, prices) for ticket, outcomes in known if outcomes)
    return f"${spend / sum(outcomes[-1].is_solved for _, outcomes in known if outcomes):.6f}"


def test_the_demo():
    result = truecount("demo", "--books", env=ENVIRONMENT | {"COLUMNS": "80"}, timeout=600)
    assert result.returncode == 0, result.stderr
    october = tickets(OCTOBER, NOVEMBER)
    then, now = per_correct(october, LIST_PRICES, NOVEMBER), per_correct(october, AGREED_PRICES)
    traced = sum(cost(its.calls, AGREED_PRICES) for its in october)
    gap = cost(untraced_calls(), AGREED_PRICES)
    story = [
        f"by reality: {then}",
        "Unclaimed",
        *("Reported", then, "Late outcomes", "Regraded", "Repriced", "Today", now),
        "$ truecount explain",
        per_correct(tickets(NOVEMBER, DECEMBER), AGREED_PRICES),
        "refund",
        f"never traced ${gap:.2f} in 1 row",
        f"{traced / (traced + gap):.1%}, of the ${traced + gap:.2f} billed",
    ]
    assert re.search(".*".join(map(re.escape, story)), " ".join(result.stdout.split())), result.stdout
