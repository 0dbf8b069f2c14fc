"""A grader on SigNoz's tables turns another service's spans, which are never copied, into verdicts."""

import pytest

from tests.api.graders.traffic import days_ago, graded, grader, reopen, run_on, stored_logs, verdicts
from tests.support.records import send
from tests.support.signoz import until
from truecount_queries.graders.ready_made import LATER_EVENT, READY_MADE

OWN = """
SELECT work.key AS key, if(key IN (
    SELECT attributes_string['ticket.id'] FROM signoz_traces.distributed_signoz_index_v3
    WHERE name = 'ticket.reopened'
) OR key IN (SELECT attributes['ticket.id'] FROM all_logs), 'no', 'yes') AS label
FROM runs_v1 AS work
"""


@pytest.mark.slow
def test_restarts_late_spans_expiry_and_a_change_of_the_query(pulling):
    pulled = pulling(config=grader("closed"), files={"closed.sql": LATER_EVENT.sql()})
    service, case = pulled.service, days_ago("shop", 14)

    def standing():
        pulled.data("spend")
        graded(service)
        return verdicts(service, case)

    for ticket, day in (("quiet", 4), ("reopened", 1), ("late", 4), ("while down", 4), ("recent", 11)):
        run_on(case, ticket, day)
    reopen(case, "reopened", 2)
    send(pulled, case.records)
    expected = {"quiet": "correct", "reopened": "incorrect", "late": "correct", "while down": "correct"}
    assert standing() == expected
    assert pulled.query("SELECT count() FROM {db}.raw_spans WHERE name = 'ticket.reopened'") == [(0,)]
    for its in READY_MADE:
        tried = service.http.post("/api/v1/graders/test", json={"name": its.name, "sql": its.sql()})
        assert tried.json()["data"]["incorrect"] == (its is LATER_EVENT)

    send(pulled, [reopen(case, "late", 5)])
    expected["late"] = "incorrect"
    assert standing() == expected

    service.kill()
    send(pulled, [reopen(case, "while down", 10)])
    service.start()
    expected["while down"] = "incorrect"
    assert standing() == expected
    assert pulled.data("headline", source="reality")["cost_per_correct_usd"] == 4
    assert stored_logs(service) == 6

    service.configure(grader("closed"), {"closed.sql": LATER_EVENT.sql().replace("Day(7)", "Day(2)")})
    until(lambda: verdicts(service, case) == expected | {"while down": "correct", "recent": "correct"})

    service.configure(grader("closed"), {"closed.sql": OWN})
    until(lambda: verdicts(service, case) == expected | {"recent": "correct"})

    # SigNoz's retention takes the event, and leaves our copy of the ticket.
    expiry = "DELETE WHERE timestamp < now() - INTERVAL 11 DAY SETTINGS mutations_sync = 1"
    pulled.signoz.client.command(f"ALTER TABLE signoz_traces.signoz_index_v3 {expiry}")
    until(lambda: pulled.query("SELECT 1 FROM {db}.pull_state FINAL WHERE name = 'spans' AND value = 0"))
    assert standing() == expected | {"recent": "correct"}

    # Logs that SigNoz keeps for a shorter time than spans do not limit a query that reads only spans.
    pulled.query("INSERT INTO {db}.pull_state (name, bucket, value) SELECT 'logs', toUnixTimestamp(now()), 0")
    service.configure(grader("closed"), {"closed.sql": LATER_EVENT.sql().replace("Day(7)", "Day(1)")})
    until(lambda: "reopened" not in verdicts(service, case))
    assert standing()["recent"] == "correct"
