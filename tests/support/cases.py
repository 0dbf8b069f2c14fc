"""Small traffic for tests of the service's surface."""

PASS = {"evaluation": "exact", "source": "math", "label": "pass"}
FAIL = PASS | {"label": "fail"}


def decide(case, name, /, *grades, at=None, **stated):
    """A call in a trace of its own, whose response id is its name, with log records that grade it."""
    case.span(f"{name}/call", at=at, **{"op": "chat", "id": name, "model": "zz", "cost": 1.0} | stated)
    for grade in grades:
        case.log(f"{name}/call", **grade)


def problem(response):
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]
