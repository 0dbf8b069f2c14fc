"""Traces as Langfuse's SDK makes them, and ways to look at their count."""

import json

from tests.support.records import Case

USAGE = {"input": 400, "input_cached_tokens": 600, "output": 50}
CALL_USD = 0.00096


def tickets(name, *traces):
    """Each trace has an agent with two calls. All are one session."""
    case, session = Case(name), {"session.id": f"{name}-session"}
    generation = {"type": "generation", "model.name": "wren", "usage_details": json.dumps(USAGE)}
    call = {f"langfuse.observation.{field}": value for field, value in generation.items()} | session
    for trace in traces:
        case.span(f"{trace}/agent", **{"langfuse.observation.type": "agent"}, **session)
        case.span(f"{trace}/plan", f"{trace}/agent", **call)
        case.span(f"{trace}/reply", f"{trace}/agent", **call)
    return case


def verdicts(service, name, source="math", **filters):
    """The decisions, how many are correct, and how many calls' worth they cost."""
    data = service.data("total", service=name, source=source, **filters)
    return data["decisions"], data["correct"], round(data["spend_usd"] / CALL_USD, 6)


def select(service, sql, token="adm1n"):
    headers = {"authorization": f"Bearer {token}"}
    reply = service.http.post("/api/v1/sql", json={"sql": sql}, params={"wait": 60}, headers=headers)
    assert reply.is_success, reply.text
    return reply.json()["data"]["rows"]


def grades(service, name):
    return select(
        service,
        "SELECT evaluation, source, outcome FROM grades_v1"
        f" WHERE decision_id IN (SELECT id FROM decisions_v1 WHERE service = '{name}') ORDER BY ALL",
    )
