"""An agent built on two real libraries and our SDK, counted against what its model served."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

import genai_prices
import pytest

from tests.support.paths import ROOT

pytestmark = pytest.mark.heavy

HERE = Path(__file__).parent
LIBRARIES = [
    "openai==3.76.1",
    "openinference-instrumentation-openai==0.1.81",
    "pydantic-ai-slim[openai]==2.82.0",
]


class Served(NamedTuple):
    prompt: str
    model: str
    usage: genai_prices.Usage


class StandIn(BaseHTTPRequestHandler):
    """OpenAI's chat completions. It calls a tool once if it is offered one, and then says "billing"."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if request["model"] == "retired-model":
            return self.reply(400, json.dumps({"error": {"message": "No such model."}}))
        number = len(self.server.served) + 1
        usage = genai_prices.Usage(
            input_tokens=1000 + 111 * number, cache_read_tokens=512 * (number % 2), output_tokens=7 * number
        )
        self.server.served.append(Served(request["messages"][0]["content"], request["model"], usage))
        message = {"role": "assistant", "content": "billing"}
        if request.get("tools") and len(request["messages"]) == 1:
            call = {
                "id": "call-1",
                "type": "function",
                "function": {"name": "look_up_order", "arguments": "{}"},
            }
            message = {"role": "assistant", "tool_calls": [call]}
        streamed = request.get("stream")
        body = json.dumps(
            {
                "id": f"chatcmpl-stand-in-{number}",
                "object": "chat.completion.chunk" if streamed else "chat.completion",
                "created": 1_790_000_000,
                "model": request["model"],
                "choices": [
                    {"index": 0, "finish_reason": "stop", "delta" if streamed else "message": message}
                ],
                "usage": {
                    "prompt_tokens": usage.input_tokens,
                    "completion_tokens": usage.output_tokens,
                    "total_tokens": usage.input_tokens + usage.output_tokens,
                    "prompt_tokens_details": {"cached_tokens": usage.cache_read_tokens},
                },
            }
        )
        if streamed:
            return self.reply(200, f"data: {body}\n\ndata: [DONE]\n\n", "text/event-stream")
        return self.reply(200, body)

    def reply(self, status, body, content_type="application/json"):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture
def model():
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.served = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def python(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    subprocess.run([python, "-m", "pip", "install", "-q", ROOT / "sdk", *LIBRARIES], check=True)
    return python


def test_a_real_agent_is_counted_as_it_was_served(python, model, service):
    def run_agent(*arguments):
        # Nothing else is inherited, so that no proxy or real key is within its reach.
        environment = {
            "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
            "OPENAI_API_KEY": "unused",
            "OTEL_EXPORTER_OTLP_ENDPOINT": service.url,
        }
        command = [python, "-I", HERE / "agent.py", *arguments]
        return subprocess.check_output(command, env=environment, text=True, timeout=120)

    def usd(*prompts):
        calls = (call for call in model.served if call.prompt in prompts)
        total = sum(genai_prices.calc_price(call.usage, call.model).total_price for call in calls)
        return pytest.approx(float(total), abs=1e-10)

    def headline(source):
        data = service.data("headline", source=source)
        return data["decisions"], data["correct"], data["spend_usd"]

    reference = run_agent().splitlines()[-1]
    prompts = [call.prompt for call in model.served]
    assert prompts == ["T-1", "T-1", "judge T-1", "T-2", "T-2", "judge T-2", "T-3", "never graded"]
    spend = {
        "calls": 8,
        "failed_calls": 1,
        "unpriced_calls": 0,
        "input_tokens": sum(call.usage.input_tokens for call in model.served),
        "output_tokens": sum(call.usage.output_tokens for call in model.served),
        "spend_usd": usd(*prompts),
        "graded_usd": usd("T-1", "T-2", "T-3"),
        "grader_usd": usd("judge T-1", "judge T-2"),
        "ungraded_usd": usd("never graded"),
    }
    assert service.data("spend") == spend
    assert headline("math") == (3, 2, usd("T-1", "T-2", "T-3"))
    assert headline("reality") == (0, 0, 0)

    run_agent(reference)
    assert service.data("spend") == spend
    assert headline("reality") == (2, 1, usd("T-1", "T-3"))
    assert headline("provable") == (3, 1, usd("T-1", "T-2", "T-3"))
    judged = service.data("agreement", a="math", b="ai_judge")
    assert (judged["both"], judged["only_a"], judged["only_b"], judged["neither"]) == (1, 0, 1, 0)
