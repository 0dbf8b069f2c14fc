"""Keys that were never stored are not sought. A settler must still find those stored before it started."""

import pytest

from tests.api.cases import FAIL, PASS, decide

from .records import Case, send

DECISIONS = 600  # enough for a round to learn the stored keys


@pytest.mark.slow
def test_after_a_restart_copies_and_late_grades_find_their_decisions(serve):
    service, case = serve(), Case("seen")
    for number in range(DECISIONS):
        decide(case, f"r{number}", PASS)
    first = list(case.records)
    send(service, first)
    assert service.data("headline")["correct"] == DECISIONS

    service.restart()
    for turn in range(1, 4):
        # By the trace, by the response id alone, and as a copy of the call in a new trace.
        late = [case.log(f"r{n}/call", **FAIL) for n in range(turn, DECISIONS, 10)]
        late += [case.log(id=f"r{n}", **FAIL) for n in range(turn + 5, DECISIONS, 10)]
        late += [case.span(f"{turn}-{n}/call", op="chat", id=f"r{n}", cost=1.0) for n in range(DECISIONS)]
        send(service, first + late)
        headline = service.data("headline")
        assert (headline["decisions"], headline["spend_usd"]) == (DECISIONS, DECISIONS)
        assert headline["correct"] == DECISIONS - turn * DECISIONS // 5
        assert service.data("spend")["calls"] == DECISIONS
