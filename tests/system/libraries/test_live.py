"""Agents on real libraries: counted against what their model served, and tried on their own failures."""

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
from truecount.suite.cases import case_files

from .support_model import serving

pytestmark = pytest.mark.heavy

HERE = Path(__file__).parent
LIBRARIES = [
    "openai==3.76.1",
    "openinference-instrumentation-openai==0.1.81",
    "pydantic-ai-slim[openai]==2.82.0",
    "logfire==6.2.0",
    "openai-agents==0.30.0",
    "openinference-instrumentation-openai-agents==2.6.0",
    "langchain==1.7.1",
    "langchain-openai==1.8.11",
    "langgraph==1.3.6",
    "openinference-instrumentation-langchain==0.1.90",
    "google-adk==2.17.1",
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


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """uv installs these in seconds, where pip takes minutes."""
    folder = tmp_path_factory.mktemp("libraries")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", folder / "uv", "uv"], check=True
    )
    python = folder / "venv/bin/python"
    install = [folder / "uv/bin/uv", "pip", "install", "-q", "--python", python]
    subprocess.run([*install, f"truecount-sdk[suite] @ {(ROOT / 'sdk').as_uri()}", *LIBRARIES], check=True)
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


@pytest.mark.parametrize("stack", ["openai_agents", "langgraph", "pydantic_ai_with_logfire", "google_adk"])
def test_a_real_agents_failure_is_promoted_and_tells_it_from_the_mended_one(stack, python, service, tmp_path):
    def run(*command):
        environment = {
            "HOME": str(tmp_path),
            "MODEL_URL": url,
            "OTEL_EXPORTER_OTLP_ENDPOINT": service.url,
            "OTEL_SERVICE_NAME": stack,
        }
        done = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600
        )
        assert done.returncode in (0, 3), done.stderr
        return done

    def trial(agent):
        agent = f"{HERE / 'support_agents.py'}:{stack}.{agent}"
        done = run(python.with_name("truecount"), "run", "--agent", agent, "--offline", "--format", "json")
        [found] = json.loads(done.stdout)["trials"]
        return done.returncode, [kind for kind, _ in found["faults"]], found["cost_usd"]

    with serving() as url:
        run(python, "-I", HERE / "support_agents.py", stack)
        rows = [f"{stack}-{number},{'no' if number == 0 else 'yes'}" for number in range(6)]
        (tmp_path / "crm.csv").write_text("\n".join(["key,label", *rows]))
        outcomes = ["--source", "reality", "--evaluation", f"Solved {stack}"]
        assert service.cli("import", "grades", tmp_path / "crm.csv", *outcomes).returncode == 0
        [candidate] = service.data("candidates", service=stack, queue="failure")["rows"]
        promoted = service.cli("promote", candidate["id"], "--into", tmp_path / "cases")
        assert "(2 turns)" in promoted.stdout, promoted.stdout + promoted.stderr

        [case] = case_files.load([tmp_path / "cases"])
        assert (
            case_files.messages_of(case.data)[-1]["content"]
            == f"Hello, {stack}. Where is order A0? I am person1@example.com"
        )
        assert case.data["user"] == {"replies": [{"say": "Then I would like my money back."}]}
        assert [(its["tool"], its["result"]) for its in case.data["recordings"]] == [
            ("look_up_order", {"status": "lost", "buyer": "person1@example.com"}),
            ("issue_refund", {"refunded": True}),
        ]
        # The two say the very same words, and only the mended one pays.
        assert trial("faulty")[:2] == (3, ["missing_action"])
        code, faults, cost = trial("mended")
        assert (code, faults) == (0, [])
        assert cost > 0
