"""A small October for the tests of a statement's commands and pages."""

from datetime import UTC, datetime

from tests.support.cases import FAIL, PASS
from tests.support.records import SECOND, Case, send

OCTOBER = int(datetime(2026, 10, 5, tzinfo=UTC).timestamp()) * SECOND
ODD = '=<img src=x onerror=alert(1)> "é" [bold]&%?#'
CUSTOMER = "truecount.label.customer"


def send_october(service):
    """Four graded calls cost $20, and two are right. 30 ungraded ones cost $1 each."""
    case = Case("desk", OCTOBER)
    graded = [("Acme", 8.0, PASS), ("Acme", 2.0, FAIL), (ODD, 6.0, PASS), (None, 4.0, FAIL)]
    for number, (customer, cost, grade) in enumerate([*graded, *[("Acme", 1.0, None)] * 30]):
        label = {CUSTOMER: customer} if customer else {}
        case.span(f"{number}/call", op="chat", id=f"r{number}", model="zz", cost=cost, **label)
        if grade:
            case.event(f"{number}/call", **grade)
    send(service, case.records)
    service.get("spend")


def grade_the_rest(service):
    """They are all right, so $10 a correct decision becomes $50 / 32."""
    rows = "".join(f"desk:r{number},math,late,pass\n" for number in range(4, 34))
    service.upload(f"response_id,source,evaluation,label\n{rows}").raise_for_status()
    service.get("spend")
