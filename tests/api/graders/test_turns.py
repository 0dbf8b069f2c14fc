"""The graders' queries take turns, and a stopped grader begins no more."""

import threading

import pytest

from truecount_ingest.graders.turns import Turns
from truecount_queries.errors import Unavailable
from truecount_queries.graders.query import Query
from truecount_queries.periods import DAY
from truecount_queries.reports.audit.auditor import OverLimit


def test_a_stopped_grader_does_not_go_on_splitting_its_period():
    stopping, ran = threading.Event(), []

    def too_slow(sql, reach):
        ran.append(sql)
        stopping.set()
        raise OverLimit("ran for over 30 seconds")

    turns = Turns(too_slow)
    with pytest.raises(Unavailable, match="stopped"):
        list(Query(turns.until(stopping), "SELECT {since}, {until}", with_signoz=False).over(0, DAY))
    turns.close()
    assert len(ran) == 1
