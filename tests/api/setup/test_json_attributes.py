"""`[attributes]` reaches into JSON, and what it finds there outlasts the JSON."""

import json

import pytest

from tests.queries.admin.disk import everything_stored
from tests.queries.admin.test_retention import rows_in
from tests.queries.pull.conftest import pulling  # noqa: F401
from tests.support.cases import PASS
from tests.support.records import Case, send
from tests.support.signoz import until

CONFIG = """
[attributes]
key = ["metadata.ticket.id", "app.nowhere"]
label.customer = ["metadata.customer", "langfuse.trace.metadata.customer", "pod.info.tenant"]
label.whole = "metadata.ticket"
type = "input.value.intent"
"""
SECRET = "a secret remark"
CALL = {"op": "chat", "model": "zz", "cost": 1.0}


def traffic():
    """Each call is graded by its key, and has the customer that it is named after."""
    case = Case("json")

    def metadata(ticket, **more):
        return json.dumps({"ticket": {"id": ticket}, "remark": SECRET, **more})

    case.span("a/run", metadata=metadata("json:a", customer="nested"))
    case.span("a/call", "a/run", **CALL, **{"input.value": json.dumps({"intent": "refund", "text": SECRET})})
    case.span("b/call", **CALL, metadata=json.dumps({"ticket.id": "json:b", "customer": 'dotted "é"'}))
    case.span("c/call", **CALL, metadata=json.dumps(metadata("json:c", customer="twice")))
    case.span("d/call", **CALL, metadata=metadata("json:d", customer=2**63 + 1))
    case.span(
        "e/call", **CALL, metadata=metadata("json:e"), **{"langfuse.trace.metadata.customer": '"quoted"'}
    )
    case.span("f/call", **CALL, metadata=metadata("json:f"), resource={"pod.info": '{"tenant": "resource"}'})
    case.span("g/call", **CALL, metadata=metadata("other", customer="lost"), **{"metadata.customer": "exact"})
    case.spans["g/call"].attributes["metadata.ticket.id"] = "json:g"
    case.log(**CALL, input=10, output=1, metadata=metadata("json:h", customer="logged"))
    case.span("i/call", **CALL, metadata=metadata("json:i", customer=None))
    for key in "abcdefghi":
        case.log(key=key, **PASS)
    case.span("j/call", **CALL, metadata='{"customer": "cut sho')
    case.event("j/call", **PASS, metadata=metadata(None, customer="event"))
    return case.records


CUSTOMERS = {
    "nested",
    'dotted "é"',
    "twice",
    str(2**63 + 1),
    "quoted",
    "resource",
    "exact",
    "logged",
    "event",
    "",
}


def customers(service):
    rows = service.data("breakdown", by="label.customer,label.whole")["rows"]
    assert [(row["correct"], row["spend_usd"], row["label.whole"] or "") for row in rows] == [
        (1, 1, "")
    ] * len(rows)
    return {row["label.customer"] or "" for row in rows}


def forget(service, **selector):
    assert service.http.post("/api/v1/admin/forget", params=selector).json()["data"]["calls"] == 1
    until(lambda: not service.data("admin/forget")["running"])


def test_values_are_found_and_an_entry_that_matches_nothing_is_reported(service):
    service.configure(CONFIG)
    assert service.data("quality")["unmatched_attributes"]["count"] == 0  # nothing has arrived yet
    send(service, traffic())
    assert customers(service) == CUSTOMERS
    assert service.data("headline", decision_type="refund")["correct"] == 1
    assert service.data("quality")["unmatched_attributes"]["examples"] == [
        "app.nowhere, read as key",
        "metadata.ticket, read as label.whole",
    ]


@pytest.mark.slow
def test_values_outlast_expiry_and_erasure_finds_them(serve):
    service = serve(CONFIG)
    send(service, traffic())
    forget(service, **{"label.customer": "twice"})
    service.flags += ["--keep-raw", "1s"]  # content expires first
    service.restart()
    until(lambda: rows_in(service, "raw_spans", "raw_logs") == 0)
    assert service.cli("verify").returncode == service.cli("rebuild").returncode == 0
    assert customers(service) == CUSTOMERS - {"twice"}
    assert service.data("quality")["unmatched_attributes"]["count"] == 2

    send(service, [record for record in traffic() if "logged" in str(record)])  # it has kept its name
    assert customers(service) == CUSTOMERS - {"twice"}
    forget(service, key="json:a")
    for customer in ("quoted", "resource", "logged", "event"):
        forget(service, **{"label.customer": customer})
    assert customers(service) == {'dotted "é"', str(2**63 + 1), "exact", ""}
    stored = everything_stored(service)
    assert [text for text in (SECRET, "json:a", "json:c", "json:h", "quoted") if text in stored] == []


@pytest.mark.slow
def test_values_are_pulled_from_signoz(pulling):  # noqa: F811
    pulled = pulling(config=CONFIG)
    send(pulled, traffic())
    assert customers(pulled) == CUSTOMERS
