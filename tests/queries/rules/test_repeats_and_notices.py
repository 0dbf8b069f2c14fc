"""Through the service: replays change no answer, and what was lost before it came is told."""

import pytest

from tests.support.records import send

RIGHT = {"evaluation": "answer", "source": "math", "label": "correct"}


def test_twenty_replays_of_a_run_change_no_digit(service, case):
    def play(number):
        case.records = []
        run = case.span(f"{number}/run", at=number * 50, op="invoke_agent", case="one").name
        for step, id in enumerate(["r1", None, "r2"]):
            case.span(f"{run} {step}", run, op="chat", id=id, model="zz-wren", input=1000, output=step)
        case.event(run, grader_cost=0.5, **RIGHT)
        return case.records

    def answers():
        routes = ("headline", "spend", "correction", "trials")
        return [
            (answer["data"], answer["warnings"])
            for answer in (service.get(r, service=case.name) for r in routes)
        ]

    send(service, play(0))
    once = answers()
    assert once[0][0]["spend_usd"] == 0.00303
    send(service, [record for number in range(1, 21) for record in play(number)])
    assert answers() == once


def test_a_twin_of_a_call_with_an_id_stays_with_it_in_a_run_that_seems_replayed(service, case):
    call = {"op": "chat", "model": "zz-wren", "input": 1000, "output": 1, "library": "a"}
    case.span("x/alone", "x/run", at=0, end=1, **call)
    case.span("x/named", "x/run", at=10, end=15, id="r", **call)
    case.span("y/named", "y/run", at=10, end=15, id="r", **call)
    case.span("y/twin", "y/run", at=11, end=14, **call | {"library": "b"})
    case.event("y/twin", **RIGHT)
    send(service, case.records)
    [decision] = service.data("decisions", service=case.name)["rows"]
    assert decision["response_id"] == f"{case.name}:r"
    assert service.data("spend", service=case.name)["calls"] == 2


@pytest.mark.parametrize(
    ("attribute", "value", "code", "count"),
    [
        ("truecount.dropped.records", 7, "dropped_records", 14),
        ("truecount.dropped.attributes", 7, "dropped_attributes", 2),
        ("truecount.altered", "rounded_key", "altered_by_signoz", 2),
    ],
)
def test_a_loss_on_the_way_is_a_finding_and_a_warning(service, case, attribute, value, code, count):
    case.span("call", op="chat", cost=1, **{attribute: value})
    case.span("other", **{attribute: value})
    case.event("call", **RIGHT)
    send(service, case.records * 2)
    finding = service.data("quality", service=case.name)[code]
    assert (finding["count"], finding["examples"]) == (count, [f"trace {case.ref('call').trace}"])
    for route in ("headline", "spend"):
        assert service.warnings(route, service=case.name)[code] == count
    assert code not in service.warnings("headline", service="another")
