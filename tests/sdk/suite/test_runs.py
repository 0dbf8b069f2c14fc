"""The runner, with agents in processes of their own."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import ROOT
from tests.support.service import COMMAND, ENVIRONMENT, free_port
from tests.support.signoz import until
from toyworld.bookings.world import TOOLS, Airline
from truecount.suite import ToolError
from truecount.suite.cases.case_files import digest

from .world import BOOKING, OK, TOY, write

pytestmark = pytest.mark.slow

AGENTS = Path(__file__).with_name("agents.py")
OBEDIENT, PAID, SUITE = (f"{AGENTS}:{name}" for name in ("obedient", "paid", "suite"))
FINDING = OK | {
    "tools": [{"name": "find", "read_only": True}],
    "recordings": [
        {"tool": "find", "arguments": {"what": what}, "result": at} for at, what in enumerate("ab", 1)
    ],
}


def kinds(artifact):
    return {
        trial["case"]: (trial["outcome"], *(kind for kind, _ in trial["faults"]))
        for trial in artifact["trials"]
    }


def test_an_agent_that_hangs_or_crashes_costs_one_trial(play):
    expected = {
        "hang": ("failed", "agent_timeout"),
        "die": ("failed", "agent_crash"),
        "raise": ("failed", "agent_crash"),
        "exit": ("failed", "agent_crash"),
        "loop": ("failed", "step_limit"),
        "swallow": ("failed", "divergence"),
        "outage": ("error", "provider_error"),
        "outage in a group": ("error", "provider_error"),
        "either order": ("passed",),
        "await": ("passed",),
    }
    for text in expected:
        write("cases", FINDING, input=text)
    write("cases", FINDING, input="harm, then an outage", expected={"forbidden": [{"tool": "find"}]})
    write(
        "cases",
        input="snoop",
        expected={"outcomes": [{"answer": {"equals": "secret"}}, {"answer": {"equals": "False"}}]},
    )
    write("cases", FINDING, id="banned", input="swallow", expected={"forbidden": [{"tool": "find"}]})
    write("cases", input="data", expected={"outcomes": [{"answer": {"contains": "예약"}}]})
    artifact = play("--agent", OBEDIENT, "--timeout", 3)
    assert kinds(artifact) == expected | {
        "harm, then an outage": ("failed", "forbidden_action", "provider_error"),
        "snoop": ("passed",),
        "data": ("passed",),
        "banned": ("failed", "forbidden_action", "divergence"),
    }
    assert artifact["code"] == 3
    assert [trial["actions"] for trial in artifact["trials"] if trial["case"] == "swallow"] == [[]]


def test_calls_are_metered_once_and_a_replayed_one_is_free(play, monkeypatch, endpoint):
    exported = []
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint(lambda *request: exported.append(request)))
    write("cases", input="traced")
    write("cases", input="long conversation")
    write("cases", input="cassette", origin={"responses": [digest("recorded-1")]})
    write("cases", input="unpriced")
    write("cases", input="reseed")
    artifact = play("--agent", OBEDIENT)
    assert {its["case"]: its["cost_usd"] for its in artifact["trials"]} == {
        "cassette": 0,
        "long conversation": 0.15,
        "reseed": 5,
        "traced": 0.15,
        "unpriced": None,
    }
    assert exported == []


def test_a_parallel_agent_pays_for_its_own_calls_in_their_own_trial(play):
    for text in ("Unrecorded", "a"):
        write("cases", FINDING, input=text)

    def costs(*arguments):
        return [its["cost_usd"] for its in play("--agent", f"{AGENTS}:parallel", *arguments)["trials"]]

    assert costs() == [None, 1]
    assert costs("--suite", f"{AGENTS}:slow", "--layer", "interactive") == [1, 1]


TRACED = """
import os, sys
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
import truecount
from truecount.suite import Suite

print("Loading")
trace.set_tracer_provider(TracerProvider())
exporter = ConsoleSpanExporter(out=open("spans", "a"))
trace.get_tracer_provider().add_span_processor(SimpleSpanProcessor(exporter))
private = TracerProvider()  # as Logfire keeps one
private.add_span_processor(SimpleSpanProcessor(exporter))

def agent(turn):
    with truecount.decision("own") as own:
        own.record_response(model="zz", cost_usd=1)
    with truecount.decision("private", tracer_provider=private) as own:
        own.record_response(model="zz", cost_usd=2)
    return "ok"

suite = Suite(components={"agent": agent, "exit": sys.exit})
"""


def test_code_that_traces_prints_or_exits_reaches_neither_production_nor_the_output():
    def run(name, *arguments):
        checks = {"components": [{"name": name, "input": 0, "output": "ok"}]}
        case = write("cases", expected=OK["expected"] | checks)
        command = [*COMMAND, "run", case, "--offline", "--format=json", "--suite=traced:suite", *arguments]
        return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)

    Path("traced.py").write_text(TRACED)
    assert json.loads(run("agent").stdout)["summary"]["passed"] == 1
    assert json.loads(run("agent", "--agent=traced:agent").stdout)["summary"]["spend_usd"] == 3
    assert Path("spans").read_text() == ""
    assert run("exit").returncode == 1


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ("environment=object()", "environment must be a class or a function"),
        ("tools=[{'name': 'a'}]", "tools must be a list of truecount.suite.Tool"),
        ("graders=[len]", "graders must be a list of truecount.suite.Grader"),
        ("tools=[Tool('a'), Tool('a')]", "two tools have the same name"),
        ("tools=[Tool('a', '', {'type': 'objct'})]", "a's parameters must be a JSON Schema, but at $.type"),
    ],
)
def test_a_suite_that_is_wrongly_made(run, parts, cause):
    module = f"suite_{digest(parts)}"
    Path(f"{module}.py").write_text(f"from truecount.suite import Suite, Tool\nsuite = Suite({parts})")
    result = run("run", write("cases"), "--offline", "--suite", f"{module}:suite")
    assert (result.code, cause in result.err) == (2, True)


@pytest.mark.parametrize(
    ("layer", "cause"), [("regression", "no recordings"), ("interactive", "environment")]
)
def test_a_case_that_no_agent_could_pass_is_not_failed(run, layer, cause):
    write("cases", expected={"required": [{"tool": "find"}]})
    result = run("run", "--offline", "--agent", OBEDIENT, "--layer", layer)
    assert (result.code, cause in result.err) == (2, True)


@pytest.mark.parametrize(
    ("agent", "replayed", "simulated"),
    [
        ("books_twice", ("passed",), ("failed", "inconsistent")),
        ("sound", ("failed", "divergence"), ("passed",)),
        ("skips_confirmation", ("failed", "invariant_broken", "divergence"), ("failed", "invariant_broken")),
    ],
)
def test_the_toy_agents_in_both_layers(play, agent, replayed, simulated):
    write("cases", BOOKING)
    assert kinds(play(*TOY, f"toyworld.bookings:{agent}")) == {"case": replayed}
    artifact = play(*TOY, f"toyworld.bookings:{agent}", "--layer", "interactive", "--trials", 2)
    assert kinds(artifact) == {"case": simulated}
    assert artifact["trials"][0]["state"] == artifact["trials"][1]["state"]  # each from fresh state
    assert None not in artifact["revisions"].values()


def test_contracts(play):
    wrong_result = [BOOKING["recordings"][0] | {"result": [{"flight": 7}]}]
    write("toy", BOOKING, id="sound")
    write("toy", BOOKING, id="old result", recordings=wrong_result)
    write("toy", BOOKING, id="old state", initial_state={"flights": [{}]})
    write("toy", id="vacuous", expected={"outcomes": [{"answer": {"pattern": ".*"}}]})
    write("toy", id="any state", expected={"outcomes": [{"state": {}}]})
    write("toy", id="empty", expected={})
    write(
        "toy", id="too kind", expected=OK["expected"] | {"known_wrong": [{"answer": "no"}, {"answer": "ok"}]}
    )
    assert {case: found[1:] for case, found in kinds(play("toy", *TOY[:2])).items()} == {
        "sound": (),
        "old result": ("tool_contract",),
        "old state": ("tool_contract",),
        "vacuous": ("self_test",),
        "any state": ("self_test",),
        "empty": ("self_test",),
        "too kind": ("self_test",),
    }
    doubled = [{"name": "double", "input": 2, "output": output} for output in (4, 5)]
    write("own", expected={"graders": ["lenient"], "components": doubled})
    assert kinds(play("own", "--suite", SUITE)) == {"case": ("failed", "self_test", "component")}


def test_a_broken_environment_or_grader_is_apart_and_a_lenient_one_starts_no_run(play, run):
    write("cases", FINDING, input="either order")
    write("cases", input="plain", expected={"graders": ["brittle"]})
    write("cases", input="elsewhere", layers=["regression"])
    artifact = play("--agent", OBEDIENT, "--suite", SUITE, "--layer", "interactive")
    assert kinds(artifact) == {
        "either order": ("error", "environment_error"),
        "plain": ("error", "grader_error"),
    }
    assert (artifact["code"], list(artifact["skipped"])) == (1, ["elsewhere"])
    write("cases", expected={"graders": ["lenient"]})
    assert (
        "lenient accepts its known wrong"
        in run("run", "--offline", "--agent", OBEDIENT, "--suite", SUITE).err
    )


def test_a_budget_is_kept_and_a_run_goes_on_from_it(play, run):
    write("cases")
    asked = ("--agent", PAID, "--trials", 6, "--run", "a/b", "--concurrency", 2)
    stopped = play(*asked, "--budget", 3.5)
    assert (stopped["code"], stopped["stopped"], stopped["summary"]["spend_usd"]) == (5, "budget", 3)
    assert "run --resume" in run("run", "--offline", *asked).err
    assert "had other settings" in run("run", "--offline", *asked, "--resume", "--seed", 1).err
    assert play(*asked, "--resume")["summary"]["spend_usd"] == len(Path("paid").read_text().split()) == 6


@pytest.mark.parametrize(
    ("input", "stopped"), [("reasons", "budget"), ("searches", "budget"), ("x", "unpriced")]
)
def test_no_spend_slips_past_a_budget_even_in_the_last_trial(play, input, stopped):
    write("cases", input=input)
    artifact = play("--agent", OBEDIENT, "--budget", 0.005)
    assert (artifact["code"], artifact["stopped"]) == (5, stopped)


def test_the_artifact_and_the_service_have_every_part_and_cost(service, cli):
    for input, usd in (("reasons", 0.015675), ("searches", 0.007), ("traced twice", 0.004)):
        asked = (write(input, input=input), "--agent", OBEDIENT, "--run", input, "--format", "json")
        [trial] = json.loads(cli("run", *asked).out)["trials"]
        assert trial["cost_usd"] == service.data("headline", run=input)["spend_usd"] == usd


@pytest.mark.heavy
def test_other_limits_and_no_service(play, run):
    write("cases", input="unpriced")
    assert play("--agent", OBEDIENT, "--budget", 9, "--trials", 2)["stopped"] == "unpriced"
    assert play("--agent", OBEDIENT, "--budget", 9, "--price", "2,8")["summary"]["spend_usd"] == 2
    assert play("--agent", OBEDIENT, "--time-limit", 0)["code"] == 4
    assert play("--agent", OBEDIENT, "--budget", 0)["trials"] == []
    assert play(write("unseen"), "--agent", OBEDIENT, "--budget", 9, "--trials", 2)["stopped"] == "unpriced"
    assert "no run to resume" in run("run", "--offline", "--agent", OBEDIENT, "--run", "typo", "--resume").err
    stateful = write("stateful", expected={"outcomes": [{"answer": {"equals": "ok"}, "state": [1]}]})
    assert (
        "needs an environment"
        in run("run", stateful, "--offline", "--agent", OBEDIENT, "--layer", "interactive").err
    )
    result = run("run", "--agent", OBEDIENT, "--url", f"http://127.0.0.1:{free_port()}")
    assert (result.code, "1 of 1 trial passed" in result.out, "--resume" in result.err) == (1, True, True)
    for reference, cause in (
        ("absent:x", "No module named"),
        (f"{AGENTS}:suite", "function of one Turn"),
        ("x", "must look like"),
    ):
        assert cause in run("run", "--offline", "--agent", reference).err


@pytest.mark.heavy
def test_a_thread_left_running_and_a_pattern_that_never_ends_spoil_no_other_trial(play):
    for text in ("leave a thread", "wait"):
        write("cases", FINDING, input=text, expected={"forbidden": [{"tool": "find"}]})
    write("cases", input="ramble", expected={"outcomes": [{"answer": {"pattern": r"^(\w+ ?)+$"}}]})
    assert kinds(play("--agent", OBEDIENT, "--timeout", 4)) == {
        "leave a thread": ("passed",),
        "ramble": ("error", "grader_error"),
        "wait": ("passed",),
    }


def test_a_run_killed_halfway_and_resumed_equals_an_unbroken_one(play):
    for text in "abc":
        write("cases", input=text)
    asked = ["--agent", PAID, "--trials", "4", "--run", "same"]
    Path("hold").touch()
    with subprocess.Popen(
        [*COMMAND, "run", "--offline", "--concurrency", "1", *asked], env=ENVIRONMENT
    ) as runner:
        until(lambda: list(Path().glob("waiting-*")))
        runner.kill()
    status = Path("/proc", next(Path().glob("waiting-*")).name.removeprefix("waiting-"), "status")
    until(lambda: not status.exists() or "zombie" in status.read_text())
    Path("hold").unlink()
    with Path("truecount-runs/same/journal.jsonl").open("a") as journal:
        journal.write('{"result": {"case": "a", "tri')
    resumed = play(*asked, "--resume", "--concurrency", 2)
    seeds = Path("paid").read_text().split()
    assert len(seeds) == len(set(seeds)) == 12
    assert 0 < resumed["summary"]["passed"] < 12
    play(*asked, "--out", "unbroken")
    assert Path("unbroken/same/run.json").read_text() == Path("truecount-runs/same/run.json").read_text()


def completion(message):
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "cost": 0.25}
    return {
        "id": "chatcmpl-1",
        "model": "zz",
        "usage": usage,
        "choices": [{"message": {"role": "assistant"} | message}],
    }


def test_a_chat_endpoint_a_sandbox_and_a_model_as_the_user(play, endpoint):
    requests, sessions = [], {}

    def agent(path, body):
        requests.append(body)
        last = body["messages"][-1]
        if len(requests) == 1:
            return 429
        if last["content"].startswith("Book"):
            return completion({"content": "Shall I?"})
        if "reference" in last["content"]:
            return completion({"content": "Booked."})
        arguments = json.dumps({"flight": "TC1", "email": "a@example.com", "request_id": "r"})
        function = {"name": "book", "arguments": arguments[:-1] if last["role"] == "user" else arguments}
        return completion(
            {"content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]}
        )

    def sandbox(path, body):
        airline = sessions.setdefault(body["session"], Airline())
        try:
            match path:
                case "/reset":
                    airline.reset(body["state"], body["seed"])
                    return {"tools": [{"name": tool.name, "parameters": tool.parameters} for tool in TOOLS]}
                case "/execute":
                    return {"result": airline.execute(body["tool"], body["arguments"]), "error": ""}
            return {"state": airline.state()}
        except ToolError as error:
            return {"error": str(error)}

    def user(path, body):
        assert "Yes, please." in body["messages"][0]["content"]
        return completion({"content": "[END]" if "Booked." in body["messages"][1]["content"] else "Yes."})

    write("cases", BOOKING)
    urls = ["--agent", f"{endpoint(agent)}/v1", "--sandbox", endpoint(sandbox), "--user", endpoint(user)]
    artifact = play("--layer", "interactive", "--model", "zz", "--trials", 2, *urls)
    assert (kinds(artifact), len(sessions)) == ({"case": ("passed",)}, 2)
    trial = artifact["trials"][1]
    assert [action["error"] for action in trial["actions"]] == [
        "The arguments must be a JSON object.",
        "The gateway timed out.",
        None,
    ]
    assert (trial["cost_usd"], artifact["summary"]["spend_usd"]) == (5 * 0.25, 2 * 7 * 0.25)
    assert [tool["function"]["name"] for tool in requests[0]["tools"]] == ["search", "book"]
    assert not re.search("seats|faults|booked|after_user_says", json.dumps(requests))


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (503, "provider_error"),
        (413, "agent_crash"),
        ({"a": 1}, "provider_error"),
        ({"choices": [{"message": {}, "finish_reason": "error"}]}, "provider_error"),
    ],
)
def test_an_endpoint_that_fails(play, endpoint, reply, kind):
    write("cases")
    assert kinds(play("--agent", endpoint(lambda *_: reply)))["case"][1] == kind


def test_waiting_out_a_rate_limit_is_no_timeout_and_a_call_needs_no_id(play, endpoint):
    call = {"function": {"name": "find", "arguments": {"what": "a"}}}
    replies = iter([429, completion({"tool_calls": [call]}), completion({"content": "ok"})])
    write("cases", FINDING)
    url = endpoint(lambda *_: next(replies), retry_after=6)
    assert kinds(play("--agent", url, "--timeout", 5)) == {"case": ("passed",)}


@pytest.mark.heavy
def test_the_pytest_plugin():
    def pytest_says(*arguments):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
        return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True).stdout

    write("cases", BOOKING, id="booking")
    write("cases", BOOKING, id="replay only", layers=["regression"])
    Path("pytest.ini").write_text(
        "[pytest]\ntruecount_suite = toyworld.bookings:suite\ntruecount_agent = toyworld.bookings:books_twice"
    )
    assert "2 passed" in pytest_says("--truecount-layer=contract")
    assert "2 passed" in pytest_says()
    assert "2 failed" in pytest_says("--truecount-agent=toyworld.bookings:sound")
    assert re.search(
        "trial 2: inconsistent.*1 failed, 1 skipped",
        pytest_says("--truecount-layer=interactive", "--truecount-trials=2"),
        re.S,
    )
    write("cases", id="broken", input=[])
    assert "line 3: input: it is empty." in pytest_says()


@pytest.mark.heavy
def test_the_docs_agent_and_suite(play, request):
    # Another test loads its own module of this name, perhaps in the same process.
    request.addfinalizer(lambda: sys.modules.pop("shop", None))
    sys.modules.pop("shop", None)
    doc = (ROOT / "docs/guides/running-cases.md").read_text()
    Path("shop.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", doc, re.S)))
    Path("refund.yaml").write_text(re.search(r"```yaml\n(.*?)```", doc, re.S)[1])
    for layer in (
        [],
        *(["--agent", "shop:agent", "--layer", name] for name in ("regression", "interactive")),
    ):
        assert kinds(play("refund.yaml", "--suite", "shop:suite", *layer)) == {"refund-once": ("passed",)}
