"""Closing statements, and checking their bridges."""

import pytest

from tests.support.signoz import until


def close(service, /, **parameters):
    response = service.http.post("/api/v1/statements", params=parameters)
    assert response.status_code == 200, (response.text, service.log)
    return response.json()["data"]


def causes(statement):
    rows = {row["cause"]: (row["decisions"], row["correct"], row["spend_usd"]) for row in statement["causes"]}
    return {cause: row for cause, row in rows.items() if any(row)}


def adds_up(statement):
    then, now = statement["then"], statement["now"]
    for name in ("decisions", "correct", "unpriced", "spend_usd"):
        bridged = then[name] + sum(row[name] for row in statement["causes"])
        assert bridged == pytest.approx(now[name], rel=1e-13, abs=1e-11), name
    if statement["change_usd"] is not None:
        parts = sum(row["change_usd"] for row in statement["causes"])
        assert then["cost_per_correct_usd"] + parts == pytest.approx(now["cost_per_correct_usd"], rel=1e-12)


def reconfigure(service, config, files=None):
    service.configure(config, files)
    service.http.post("/api/v1/admin/rebuild").raise_for_status()
    until(lambda: not service.data("admin/rebuild")["running"])
