import time

from tests.support.records import SECOND, Case
from tests.support.signoz import until

DAY = 86_400


def grader(name, evaluation="checked", source="reality"):
    return f'[[grader]]\nevaluation = "{evaluation}"\nsource = "{source}"\nsql = "{name}.sql"\nevery = "1s"\n'


def days_ago(name, days):
    return Case(name, start=time.time_ns() - days * DAY * SECOND)


def run_on(case, ticket, day, turn=""):
    """An agent's run of one call, which costs a dollar."""
    trace = f"{ticket}{turn}"
    case.span(f"{trace}/agent", at=day * DAY, op="invoke_agent", key=ticket)
    case.span(f"{trace}/call", f"{trace}/agent", at=day * DAY + 0.1, op="chat", id=trace, cost=1.0)


def reopen(case, ticket, day):
    stated = {"ticket.id": f"{case.name}:{ticket}"}
    span = case.span(f"reopened {ticket} {day}/span", at=day * DAY, service="helpdesk", **stated)
    span.name = "ticket.reopened"
    return span


def graded(service):
    """Waits until every grader has made a whole run that began after this was called."""
    service.get("spend")
    began = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())

    def is_past(its):
        return (its["ran_at" if its["state"] == "failing" else "graded_until"] or "") > began

    until(lambda: all(map(is_past, service.data("graders")["rows"])))


def verdicts(service, case, source="reality"):
    """By what each decision's standing grade names."""
    sql = f"""
        SELECT stated_key || stated_response_id, outcome FROM grades_v1
        WHERE source = '{source}' AND startsWith(stated_key || stated_response_id, '{case.name}:')"""
    rows = service.http.post("/api/v1/sql", params={"wait": 60}, json={"sql": sql}).json()["data"]["rows"]
    assert len(rows) == len(dict(rows))
    return {name.partition(":")[2]: outcome for name, outcome in rows}


def stored_logs(service):
    sql = "SELECT count() FROM raw_logs_v1"
    return service.http.post("/api/v1/sql", json={"sql": sql}).json()["data"]["rows"][0][0]
