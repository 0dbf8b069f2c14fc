"""A real MCP client, over a real socket."""

import asyncio
import json

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import toyworld

TOKEN = {"authorization": "Bearer r"}


def rounded(answer):
    """The engine adds floats in no set order, so an interval's last digits may differ between two answers."""
    return json.loads(json.dumps(answer), parse_float=lambda text: float(f"{float(text):.9g}"))


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve()
    toyworld.send_run(service.url)
    service.http.post("/api/v1/statements", params={"name": "all"}).raise_for_status()
    service.flags += ["--read-token", "r"]
    service.restart()
    return service


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.heavy
def test_every_tool_gives_what_rest_does(service, mode):
    assert service.http.post("/mcp", json={}).status_code == 401
    service.http.headers.update(TOKEN)
    models = [row["model"] for row in service.data("breakdown", by="model")["rows"]]
    decision = service.data("decisions")["rows"][0]
    paths = {
        methods["get"]["operationId"]: path.removeprefix("/api/v1/")
        for path, methods in service.http.get("/openapi.json").json()["paths"].items()
        if methods.get("get", {}).get("tags") == ["read"] and not path.endswith("/export")
    }
    assert {"routing", "headline", "decision", "loop"} < paths.keys()
    arguments = {
        "decision": {"id": decision["id"]},
        "trace": {"id": decision["trace_id"]},
        "agent_run": {"id": decision["trace_id"]},
        "statement": {"name": "all"},
        "statement_decisions": {"name": "all", "cause": "regraded"},
        "query": {"name": "headline"},
        "candidate": {"id": service.data("candidates")["rows"][0]["id"]},
        "gate": {"baseline": models[0], "candidate": models[1]},
        "compare": {"baseline": models[0], "candidate": models[1], "margin": 0.1},
        "headline": {"source": "reality", "model": models[0], "label.drivers": "simulated"},
        "breakdown": {"by": ["model", "difficulty"]},
        "drift": {"from": "2020-01-01", "to": "2020-02-01"},
    }

    async def ask():
        async with (
            httpx2.AsyncClient(headers=TOKEN, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{service.url}/mcp", http_client=http), mode=mode) as client,
        ):
            tools = (await client.list_tools()).tools
            assert sorted(tool.name for tool in tools if tool.annotations.read_only_hint) == sorted(paths)
            for name, path in paths.items():
                given = arguments.get(name, {})
                found = (await client.call_tool(name, given)).structured_content
                in_query = {key: value for key, value in given.items() if f"{{{key}}}" not in path}
                rest = service.get(path.format(**given), **in_query)
                for answer in (found, rest):
                    answer["data"].pop("lateness", None)  # it tells the time
                    if name == "routing":  # and so does this one's SQL, which reads the last week
                        del answer["query"]["sql"], answer["query"]["sha256"]
                assert rounded(found) == rounded(rest), name
            for wrong, cause in (
                ({"source": "ai_judge"}, "opinion"),
                ({"modle": "x"}, "Did you mean"),
                ({"wait": -1}, "wait"),
            ):
                refusal = await client.call_tool("headline", wrong)
                assert (refusal.is_error, cause in refusal.content[0].text) == (True, True)
            for wrong in ({}, {"id": ""}, {"id": ["a"]}):
                refusal = await client.call_tool("decision", wrong)
                assert (refusal.is_error, "'id' is required" in refusal.content[0].text) == (True, True)

    asyncio.run(ask())
    service.http.headers.pop("authorization")
