"""Log records that differ only in their explanations are one, whichever comes first."""

from truecount_queries.rules.records import Finding, Grade, Resource
from truecount_queries.rules.traces.order import Unit


def test_their_order_does_not_choose_the_explanation():
    finding = Finding("exact", "math", False, "", "", "fail", None, "", "")
    twins = [Grade("L1", "L1", "log", "", 1, 1, finding, Resource(), explanation=text) for text in "ab"]
    forward, backward = Unit("L1"), Unit("L1")
    forward.add(twins)
    backward.add(reversed(twins))
    assert forward.records() == backward.records() == twins[1:]
