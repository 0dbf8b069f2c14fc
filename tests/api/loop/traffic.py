"""Agents' runs with tools, content and a grade."""

import json

from tests.support.cases import FAIL, PASS

DAY = 86_400


def ran(
    case, reason=None, *, tools=(), grade=(), cost=1.0, at=None, asked=None, answer=None, state=None, **stated
):
    """A run that passes, unless a reason is given. A tool is a name, or a name, arguments and result."""
    root = f"{len(case.spans)}/run"
    content = {
        "gen_ai.input.messages": asked and json.dumps([{"role": "user", "content": asked}]),
        "gen_ai.output.messages": answer and json.dumps([{"role": "assistant", "content": answer}]),
        "truecount.state.initial": state and json.dumps(state),
    }
    case.span(root, at=at, **{"op": "invoke_agent", "decision_type": case.name} | content | stated)
    case.span(f"{root}-call", root, op="chat", model="zz", cost=cost, id=root)
    for number, tool in enumerate(tools):
        name, *recorded = [tool] if isinstance(tool, str) else tool
        details = dict(
            zip(
                ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
                map(json.dumps, recorded),
                strict=False,
            )
        )
        attributes = {"op": "execute_tool", "gen_ai.tool.name": name.rstrip("!")} | details
        case.span(f"{root}-tool{number}", root, failed=name.endswith("!"), **attributes)
    case.event(root, **(PASS if reason is None else FAIL | {"reason": reason or None}) | dict(grade))
    return root


def queue(service, case, **filters):
    return service.data("candidates", **{"decision_type": case.name, "limit": 1000} | filters)["rows"]


def post(service, candidate, route, **parameters):
    return service.http.post(f"/api/v1/candidates/{candidate['id']}/{route}", params=parameters)


def reviewed(service, candidate, action, **parameters):
    return post(service, candidate, "review", action=action, **parameters).raise_for_status().json()["data"]


def promoted(service, candidate, **parameters):
    response = post(service, candidate, "promote", **parameters)
    assert response.status_code == 200, (response.text, service.log)
    return response.json()["data"]["rows"]
