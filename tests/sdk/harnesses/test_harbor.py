"""Harbor's results come in, and cases go out as its tasks."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.ingest.payloads import as_protobuf, pairs, span, traces
from tests.sdk.suite.world import BOOKING, write
from tests.support.records import Case, send
from tests.support.service import ENVIRONMENT, shared
from truecount.harnesses import atif

pytestmark = pytest.mark.slow

HOSTILE = "../x'; touch ran #\"$(touch ran)😀"


def imported(cli, path):
    answer = json.loads(cli("import", "harbor", path, "--format", "json").out)
    return [row["run"] for row in answer["data"]["rows"]], {its["code"] for its in answer["warnings"]}


def tokens(service, run):
    spend = service.data("spend", run=run)
    return spend["input_tokens"], spend["output_tokens"]


def test_a_job_has_its_published_figures_and_twice_is_once(service, cli):
    [run], warnings = imported(cli, shared("data/harbor/job"))
    before = [service.data(route, layer="all") for route in ("spend", "decisions")]
    assert (
        imported(cli, shared("data/harbor/job"))
        == ([run], {"unknown_source", "several_scores"})
        == ([run], warnings)
    )
    assert [service.data(route, layer="all") for route in ("spend", "decisions")] == before
    assert service.data("trials", layer="benchmark", run=run, source="unknown")["pass_at_k"] == {"1": 1}
    assert service.data("trials", run=run)["trials"] == service.data("headline")["decisions"] == 0
    assert tokens(service, run) == (432_194, 3176)


def test_steps_count_with_their_subagents_and_against_their_totals(service, cli):
    [run], warnings = imported(cli, shared("data/harbor/atif/summarization"))
    assert (tokens(service, run), "totals_differ" in warnings) == ((7802, 1030), False)
    assert service.data("spend", run=run)["spend_usd"] == 0.029805
    [run], warnings = imported(cli, shared("data/harbor/atif/timeout/trajectory.json"))
    assert (tokens(service, run), "totals_differ" in warnings) == ((882, 115), True)


def trial(job, name, reward=None, error=None, steps=()):
    (job / name / "agent").mkdir(parents=True, exist_ok=True)
    trajectory = {
        "agent": {"name": "a"},
        "steps": [
            {"source": "agent", "timestamp": "2026-03-02T12:00:09Z", "metrics": {"prompt_tokens": 10}},
            *steps,
        ],
    }
    (job / name / "agent/trajectory.json").write_text(json.dumps(trajectory))
    config = {"job_id": "mine", "agent": {"name": "a", "model_name": "p/m"}}
    (job / name / "config.json").write_text(json.dumps(config))
    result = {
        "trial_name": name,
        "task_name": "task",
        "config": config,
        "agent_info": {"name": "a", "model_info": {"name": "m", "provider": "p"}},
        "started_at": "2026-03-02T12:00:00Z",
        "finished_at": "2026-03-02T12:01:00Z",
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": error and {"exception_type": error},
    }
    (job / name / "result.json").write_text(json.dumps(result))
    return job / name


def test_a_step_keeps_the_parts_in_its_extra():
    extra = {
        "cache_creation_input_tokens": 300,
        "cache_creation": {"ephemeral_1h_input_tokens": 200},
        "server_tool_use": {"web_search_requests": 2},
        "reasoning_tokens": "many",
        "service_tier": "priority",
    }
    metrics = {"prompt_tokens": 1000, "completion_tokens": 9, "cached_tokens": 600, "extra": extra}
    call = atif.call_of({"model_name": "m", "metrics": metrics}, 1)
    parts = {"cache_read": 600, "cache_write": 300, "cache_write_1h": 200, "web_searches": 2}
    assert (call.counts, call.tier) == ({"input": 1000, "output": 9} | parts, "priority")


def test_a_run_that_may_have_been_traced_is_warned_of(service, cli, tmp_path):
    folder = trial(tmp_path, "task__traced", 1)
    for path in folder.rglob("*.json"):
        path.write_text(path.read_text().replace("2026-03-02", "2026-04-02").replace("mine", "traced"))
    assert "also_traced" not in imported(cli, folder)[1]
    assert "also_traced" not in service.warnings("spend", layer="all")
    during = str(int(datetime(2026, 4, 2, 12, 0, 9, tzinfo=UTC).timestamp()) * 10**9)
    stated = {"gen_ai.request.model": {"stringValue": "m"}, "gen_ai.usage.input_tokens": {"intValue": "70"}}
    call = span(startTimeUnixNano=during, endTimeUnixNano=during, attributes=pairs(stated))
    service.send("traces", as_protobuf(traces(call)))
    [run], warnings = imported(cli, folder)
    assert ("also_traced" in warnings, tokens(service, run)) == (True, (10, 0))
    for route in ("spend", "headline"):
        warned = service.get(route, layer="all")["warnings"]
        assert [its["count"] for its in warned if its["code"] == "also_traced"] == [1]
    for has_it_once in ({}, {"run": run}, {"layer": "benchmark"}, {"layer": "all", "service": "harbor"}):
        assert "also_traced" not in service.warnings("spend", **has_it_once)


@pytest.mark.parametrize(("day", "output", "calls"), [(3, 5, 3), (4, 6, 5)], ids=["its own", "only alike"])
def test_a_run_that_was_also_traced_counts_once(service, cli, tmp_path, day, output, calls):
    metrics = {"prompt_tokens": 900, "completion_tokens": 5}
    steps = [
        {"source": "agent", "timestamp": f"2026-03-02T12:00:{at}Z", "metrics": metrics} for at in (40, 55)
    ]
    folder = trial(tmp_path, f"task__{day}", 1, steps=steps)
    for path in folder.rglob("*.json"):
        path.write_text(
            path.read_text().replace("2026-03-02", f"2026-04-0{day}").replace("mine", f"day{day}")
        )
    traced = Case(f"agent {day}", start=int(datetime(2026, 4, day, 12, tzinfo=UTC).timestamp()) * 10**9)
    for at, counts in ((2, (10, None)), (12, (900, output)), (41, (900, output))):
        traced.span(f"{at}/call", at=at, end=at + 5, model="m", input=counts[0], output=counts[1])
    send(service, traced.records)
    that_day = {"layer": "all", "from": f"2026-04-0{day}", "to": f"2026-04-0{day + 1}"}
    for _ in range(2):
        [run], warnings = imported(cli, folder)
        assert (service.data("spend", **that_day)["calls"], tokens(service, run)) == (calls, (1810, 10))
        assert (
            ("also_traced" in warnings)
            == ("also_traced" in service.warnings("spend", **that_day))
            == (calls > 3)
        )
        assert service.data("trials", run=run, service="harbor", source="unknown")["pass_at_k"] == {"1": 1}


def test_errors_and_a_job_that_is_imported_before_its_end_and_after(service, cli, tmp_path):
    job = tmp_path / "job"
    (tmp_path / "outside.json").write_text(
        '{"agent": {}, "steps": [{"source": "agent", "metrics": {"prompt_tokens": 5}}]}'
    )
    leaving = {
        "source": "system",
        "observation": {
            "results": [{"subagent_trajectory_ref": [{"trajectory_path": "../../../outside.json"}]}]
        },
    }
    trial(job, "task__a", 1, steps=[leaving])
    trial(job, "task__b", 0, "AgentTimeoutError")
    trial(job, "task__c", 1, "ApiRateLimitError")
    trial(job, "task__d", None, "EnvironmentStartTimeoutError")
    (trial(job, "task__e") / "result.json").unlink()
    (job / "result.json").write_text('{"n_total_trials": 5}')
    [run], warnings = imported(cli, job)
    assert ("partial_log" in warnings, tokens(service, run)) == (True, (50, 0))
    trial(job, "task__e", 1)
    assert imported(cli, job)[0] == [run] == ["a-m-mine"]
    found = service.data("trials", run=run, source="unknown")
    assert (found["passes"], found["trials"], found["errors"], tokens(service, run)) == (2, 3, 2, (50, 0))

    (job / "task__a/result.json").write_text('{"trial_name": "task__a", "verifier_result": 7}')
    result = cli("import", "harbor", job)
    assert (result.code, "task__a: it is not as Harbor writes it" in result.err) == (2, True)


@pytest.fixture
def task(run, tmp_path):
    write(tmp_path / "cases", BOOKING, id=HOSTILE, input=HOSTILE)
    write(tmp_path / "cases", id="only state", expected={"outcomes": [{"state": {}}]})
    write(tmp_path / "cases", BOOKING, id="no replay", layers=["interactive"])
    result = run("export", "harbor", tmp_path / "cases", "--out", tmp_path / "tasks")
    assert ("is weaker there" in result.err, "only state is left out" in result.err) == (True, True)
    [folder] = (tmp_path / "tasks").iterdir()
    return folder


@pytest.mark.parametrize(
    ("recordings", "answer", "reward"),
    [
        ([0, 1, 2], "Booked.\n", 1),
        ([2], "booked", 1),
        ([0, 1, 2], "Sorry.", 0),
        ([0], "Booked.", 0),
        ([2, 2], "Booked.", 0),
        ([2], None, 0),
    ],
)
def test_an_exported_verifier_scores_right_and_wrong(task, tmp_path, recordings, answer, reward):
    places = {"APP_DIR": tmp_path, "VERIFIER_LOGS_DIR": tmp_path / "logs", "REPLAY_DIR": task / "environment"}
    variables = ENVIRONMENT | places | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for call in map(BOOKING["recordings"].__getitem__, recordings):
        subprocess.run(
            [task / "environment/tool", call["tool"], json.dumps(call["arguments"])],
            env=variables,
            cwd=tmp_path,
        )
    if answer:
        (tmp_path / "answer.txt").write_text(answer)
    subprocess.run([task / "tests/test.sh"], env=variables, cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "logs/reward.json").read_text()) == {"reward": reward}
    assert tomllib.loads((task / "task.toml").read_text())["metadata"]["truecount_case"] == HOSTILE
    assert not list(tmp_path.rglob("ran"))
    assert (
        "contains"
        not in (task / "instruction.md").read_text() + (task / "environment/replay/given.json").read_text()
    )


def test_an_export_keeps_roles_names_old_tasks_and_refuses_a_check_that_cannot_fail(run, task, tmp_path):
    said = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello."}]
    result = run("export", "harbor", write(tmp_path / "new", id="new", input=said), "--out", task.parent)
    assert f"{task.name} is not of this export" in result.err
    assert "system: Be brief.\n\nuser: Hello." in (task.parent / "new/instruction.md").read_text()
    misspelt = write(tmp_path / "new", expected={"forbidden": [{"tool": "bok"}]})
    result = run("export", "harbor", misspelt, "--suite", "toyworld.bookings:suite", "--out", task.parent)
    assert (result.code, "no tool 'bok'" in result.err) == (2, True)


@pytest.mark.heavy
def test_harbor_itself_accepts_an_exported_task(task, tmp_path):
    if not (python := shutil.which(os.environ.get("HARBOR_PYTHON", ""))):
        pytest.skip("needs HARBOR_PYTHON: a Python 3.12 or later that has Harbor")
    check = "from harbor.models.task.task import Task; print(Task.is_valid_dir('.'), Task('.').name)"
    printed = subprocess.check_output(
        [python, "-c", check], cwd=task, env=ENVIRONMENT | {"HARBOR_TELEMETRY": "0"}, text=True
    )
    assert printed.split() == ["True", f"truecount/{task.name}"]
