"""Inspect's logs come in, and cases go out as a task that the real Inspect runs."""

import json
import subprocess
import sys

import pytest

from tests.sdk.suite.world import BOOKING, write
from tests.support.records import Case, send
from tests.support.service import ENVIRONMENT, shared

pytestmark = pytest.mark.heavy  # Inspect takes seconds to import

PRELUDE = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model

def mock(reply):
    def answer(messages, *_):
        said = reply(messages)
        if isinstance(said, str):
            output = ModelOutput.from_content("mockllm", said)
        else:
            output = ModelOutput.for_tool_call("mockllm", *said)
        output.usage = ModelUsage(input_tokens=10, input_tokens_cache_read=90, output_tokens=1, total_cost=1)
        return output
    return get_model("mockllm/model", custom_outputs=answer, memoize=False)
"""
# A policy, which Inspect's mock model and a function of ours both follow.
POLICY = """
def policy(asked, heard, calls):
    book = {"flight": "TC1", "email": "a@example.com"}
    if "stray" in asked and not calls:
        return "cancel", {}
    if "polite" in asked and not heard.startswith("Yes"):
        return "Shall I?"
    return ("book", book | {"request_id": f"request-{calls + 1}"}) if calls < 2 else "Booked."

def agent(turn):
    asked = turn.messages[0]["content"]
    while not isinstance(step := policy(asked, turn.text, turn.memory.get("calls", 0)), str):
        turn.memory["calls"] = turn.memory.get("calls", 0) + 1
        try:
            turn.call(step[0], **step[1])
        except Exception:
            pass
    return step
"""
EXPORTED = """
from policies import policy
def reply(messages):
    heard = [message.text for message in messages if message.role == "user"]
    return policy(heard[0], heard[-1], sum(message.role == "tool" for message in messages))
eval("inspect-task/task.py", model=mock(reply), epochs=2, log_dir="logs", display="none")
"""
MIXED = """
from inspect_ai.scorer import Score, accuracy, scorer

def reply(messages):
    if messages[0].text == "break":
        raise OSError("down")
    return "a"

@scorer(metrics=[accuracy()])
def task_completion():  # as one of ours is named
    async def score(state, target):
        return Score(value="P" if target.text == "half" else "C")
    return score

@scorer(metrics=[accuracy()])
def exact():
    async def score(state, target):
        if target.text != "half":
            await mock(reply).generate("Is it right?")
        return Score(value="I")
    return score

samples = [Sample(input=text, target=text) for text in ("half", "whole", "break")]
task = Task(dataset=samples, scorer=[task_completion(), exact()])
eval(task, model=mock(reply), fail_on_error=False, log_dir="logs", display="none")
"""
RETRIED = """
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

attempts = iter([OSError("down")])

@solver
def flaky():
    async def solve(state, generate):
        await generate(state)
        for error in attempts:
            raise error
        return state
    return solve

task = Task(dataset=[Sample(input="a", target="a")], solver=flaky(), scorer=includes())
eval(task, model=mock(lambda _: "a"), retry_on_error=1, log_dir="logs", display="none")
"""
WATCHED = """
from inspect_ai.approval import Approval, ApprovalPolicy, approver
from inspect_ai.log import write_eval_log
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool

@tool
def think():
    async def execute():
        '''Asks a model.'''
        return (await mock(lambda _: "a").generate("Think.")).completion
    return execute

@approver
def monitor():
    async def approve(message, call, view, history):
        await mock(lambda _: "Safe.").generate("Is it safe?")
        return Approval(decision="approve")
    return approve

steps = [use_tools(think()), generate()]
task = Task(dataset=[Sample(input="a", target="a")], solver=steps, scorer=includes())
agent = mock(lambda messages: "a" if len(messages) > 1 else ("think", {}))
[log] = eval(task, model=agent, approval=[ApprovalPolicy(monitor(), "*")], log_dir="logs", display="none")
log.eval.task_id = "older"
for event in log.samples[0].events:
    if event.event == "model":
        event.origin = None
write_eval_log(log, "older/log.eval")
"""
INVALIDATED = """
from pathlib import Path
from inspect_ai import eval_retry
from inspect_ai.log import ProvenanceData, invalidate_samples, write_eval_log

Path("task.py").write_text('''
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes

@task
def three():
    samples = [Sample(input="a", target=target) for target in ("Default", "Default", "absent")]
    return Task(dataset=samples, scorer=includes())
''')
from inspect_ai.model._providers.mockllm import MockLLM

async def generate(*_, **__):
    output = ModelOutput.from_content("mockllm", "Default")
    output.usage = ModelUsage(input_tokens=100, output_tokens=1, total_cost=1)
    return output

MockLLM.generate = generate  # a retry makes its model anew
[log] = eval("task.py", model="mockllm/model", log_dir="first", display="none")
log = invalidate_samples(log, [log.samples[0].uuid], ProvenanceData(author="someone"))
write_eval_log(log, "second/log.eval")
eval_retry("second/log.eval", log_dir="third", display="none")
"""
REVIEWED = """
from inspect_ai.log import ProvenanceData, edit_score, invalidate_samples, write_eval_log
from inspect_ai.scorer import ScoreEdit, includes, model_graded_qa

async def cleanup(state):
    await mock(lambda _: "Done.").generate("Tidy up.")

scorers = [includes(), model_graded_qa(model=mock(lambda _: "GRADE: C"))]
task = Task(dataset=[Sample(input="a", target="a") for _ in range(3)], cleanup=cleanup, scorer=scorers)
[log] = eval(task, model=mock(lambda _: "a"), log_dir="first", display="none")
edit_score(log, log.samples[0].id, "includes", ScoreEdit(explanation="It looks like a guess."))
edit_score(log, log.samples[1].id, "includes", ScoreEdit(value="I"))
log = invalidate_samples(log, [log.samples[0].uuid], ProvenanceData(author="someone"))
write_eval_log(log, "second/log.eval")
"""


def in_inspect(script):
    result = subprocess.run(
        [sys.executable, "-c", PRELUDE + script], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def imported(cli, path):
    result = cli("import", "inspect", path, "--format", "json")
    [row] = result.data["rows"]
    return row["run"], {warning["code"] for warning in json.loads(result.out)["warnings"]}


@pytest.mark.parametrize(
    ("name", "source", "accuracy", "error", "tokens", "warnings"),
    [
        ("two_epochs.eval", "math", 0.75, 0.25, (252, 6), set()),
        ("ten_samples.eval", "math", 0.8, 0.133333, (620, 20), set()),
        ("unscored.eval", "math", None, None, (620, 20), {"trials_apart"}),
        ("model_graded.eval", "ai_judge", 1, None, (287, 202), set()),
        ("cancelled.json", "math", 0.666667, 0.333333, (192, 6), {"partial_log"}),
    ],
)
def test_a_log_has_its_published_figures_and_twice_is_once(
    service, cli, name, source, accuracy, error, tokens, warnings
):
    for _ in range(2):
        run, warned = imported(cli, shared(f"data/inspect/{name}"))
        trials, spend = (
            service.data("trials", run=run, layer="benchmark", source=source),
            service.data("spend", run=run),
        )
        assert (trials["pass_at_k"].get("1"), trials["standard_error"]) == pytest.approx(
            (accuracy, error), abs=1e-6
        )
        assert ((spend["input_tokens"], spend["output_tokens"]), warned) == (tokens, warnings)
    assert bool(spend["grader_usd"]) == (source == "ai_judge")
    assert service.data("headline", run=run)["decisions"] == (0 if source == "ai_judge" else trials["trials"])
    assert service.data("spend")["calls"] == 0


def test_a_run_that_was_also_traced_counts_once(serve, run, monkeypatch):
    from inspect_ai.log import read_eval_log

    service, path, traced = serve(), shared("data/inspect/ten_samples.eval"), Case("agent", start=0)
    monkeypatch.setenv("TRUECOUNT_URL", service.url)
    for event in (
        its for sample in read_eval_log(path).samples for its in sample.events if its.event == "model"
    ):
        id, usage = event.call.response["id"], event.output.usage
        stated = {"gen_ai.response.id": id, "input": usage.input_tokens, "output": usage.output_tokens}
        traced.span(f"{id}/call", at=event.timestamp.timestamp() + 0.01, model="gpt-4o-mini", **stated)
    name, _ = imported(run, path)
    alone = service.data("spend", run=name)
    send(service, traced.records)
    assert "also_traced" in service.warnings("spend", layer="all")
    for _ in range(2):
        assert imported(run, path) == (name, set())
        assert service.data("spend", layer="all") == service.data("spend", run=name) == alone
        assert not service.warnings("spend", layer="all")
    assert service.data("trials", run=name)["pass_at_k"]["1"] == pytest.approx(0.8)


def test_a_judge_by_any_name_an_unknown_scorer_an_error_and_a_cut_file(service, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    in_inspect(MIXED)
    run, warnings = imported(cli, "logs")
    assert warnings == {"unknown_source", "unscored_grades", "several_scores"}
    found = {
        source: service.data("trials", run=run, source=source) for source in ("math", "ai_judge", "unknown")
    }
    counts = {source: (its["passes"], its["trials"], its["errors"]) for source, its in found.items()}
    assert (counts["math"][1], counts["ai_judge"], counts["unknown"]) == (0, (0, 2, 1), (0, 0, 1))
    assert service.data("spend", run=run)["input_tokens"] == 300

    [log] = (tmp_path / "logs").glob("*.eval")
    log.with_name("cut.eval").write_bytes(log.read_bytes()[:100])
    result = cli("import", "inspect", "logs")
    assert (result.code, run in result.out, "cut.eval: it is no log" in result.err) == (2, True, True)


def test_tokens_that_a_retry_lost_are_warned_of(service, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    in_inspect(RETRIED)
    run, warnings = imported(cli, "logs")
    assert (service.data("spend", run=run)["input_tokens"], warnings) == (100, {"totals_differ"})


def test_an_approvers_calls_are_not_the_agents_and_a_tools_are(service, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    in_inspect(WATCHED)
    for folder in ("logs", "older"):
        run, warnings = imported(cli, folder)
        headline, spend = (service.data(route, run=run) for route in ("headline", "spend"))
        assert (headline["spend_usd"], spend["grader_usd"], warnings) == (3, 1, set())


def test_an_invalidated_sample_is_taken_back_and_its_retry_stands(service, cli, tmp_path, monkeypatch):
    def after(folder):
        run, warnings = imported(cli, folder)
        trials, headline, spend = (service.data(route, run=run) for route in ("trials", "headline", "spend"))
        counts = trials["passes"], trials["trials"], trials["errors"]
        return *counts, headline["spend_usd"], spend["grader_usd"], warnings

    monkeypatch.chdir(tmp_path)
    in_inspect(INVALIDATED)
    assert after("first") == (2, 3, 0, 3, 0, set())
    assert after("second") == (1, 2, 1, 2, 1, {"invalidated"})
    assert after("first")[:5] == (1, 2, 1, 2, 1)
    assert after("third")[:5] == (2, 3, 0, 3, 1)


def test_a_review_changes_the_scores_and_a_judge_has_its_cost(service, cli, tmp_path, monkeypatch):
    def after(folder):
        run, _ = imported(cli, folder)
        trials, headline, judges = (service.data(its, run=run) for its in ("trials", "headline", "judges"))
        [judge] = judges["rows"]
        counts = trials["passes"], trials["trials"], trials["errors"]
        return *counts, headline["spend_usd"], judge["judged"], judge["cost_usd"]

    monkeypatch.chdir(tmp_path)
    in_inspect(REVIEWED)
    assert after("first") == (3, 3, 0, 3, 3, 3)
    assert after("second") == after("first") == (1, 2, 1, 2, 2, 3)


@pytest.mark.parametrize("layer", ["regression", "interactive"])
def test_an_exported_task_comes_back_with_the_same_outcomes(service, cli, tmp_path, monkeypatch, layer):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policies.py").write_text(POLICY)
    for text in ("polite", "hasty", "polite, and stray"):
        write("cases", BOOKING, input=text)
    write(
        "cases",
        BOOKING,
        input="polite, once",
        initial_state=BOOKING["initial_state"] | {"faults": ["request_lost"]},
    )
    suite = ["--suite", "toyworld.bookings:suite"]
    cli("run", *suite, "--agent", "policies:agent", "--layer", layer, "--trials", 2, "--run", layer)
    assert cli("export", "inspect", *suite, *["--interactive"] * (layer == "interactive")).code == 0
    in_inspect(EXPORTED)
    ours, theirs = (service.data("trials", run=run) for run in (layer, imported(cli, "logs")[0]))
    assert theirs == ours
    assert 0 < ours["passes"] < ours["trials"] == 8
