"""Live drivers against a stand-in for an OpenAI-compatible endpoint."""

import json
from decimal import Decimal

import pytest
from typer.testing import CliRunner

from tests.sdk.recording.sink import Handler, serving
from toyworld.roads.cli import app
from toyworld.roads.exam import exam
from toyworld.roads.live import Budget, LiveDrivers
from toyworld.roads.prompts import write_prompt
from toyworld.roads.recordings import read_recording, recorded
from toyworld.roads.replies import Price
from toyworld.roads.runs import send_live_run, send_recording
from toyworld.roads.simulated import drive
from truecount import TruecountError

QUESTIONS = exam(1, 2)
BY_PROMPT = {write_prompt(question): question for question in QUESTIONS}
PRICE = Price(Decimal(1), Decimal(10))
# 500 tokens in and 100 out. At its worst a call has about 1,900 in and 1,024 out, for $0.012.
COST = Decimal("0.0015")
NOW = [("Retry-After", "0")]


class Models(Handler):
    """`good` is always right and the others always wrong. `faults` answer first; None hangs up."""

    def do_POST(self):
        request = json.loads(self.body())
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        if self.server.faults:
            if fault := self.server.faults.pop(0):
                self.answer(*fault)
            return
        question = BY_PROMPT[request["messages"][0]["content"]]
        answers = question.right_answers() if request["model"] == "good" else question.wrong_answers()
        message = {"content": f"Step 1: from J1, 3 roads.\nAnswer: {answers[0]}"}
        body = {"id": "chatcmpl-1", "choices": [{"message": message}], "usage": self.server.usage}
        self.answer(200, json.dumps(body).encode())


@pytest.fixture
def models():
    with serving(Models) as server:
        server.requests, server.faults = [], []
        server.usage = {"prompt_tokens": 500, "completion_tokens": 100}
        yield server


def drivers(models, names=("good", "bad"), cap="1", **options):
    return LiveDrivers(f"{models.url}/v1", dict.fromkeys(names, PRICE), Budget(Decimal(cap)), **options)


def test_a_live_run_is_priced_recorded_and_replayed_without_the_endpoint(models, sink, tmp_path):
    path = tmp_path / "run.jsonl"
    summary = send_live_run(sink.url, drivers(models, api_key="sk-private"), path, size=2)
    assert (summary.math.correct, summary.math.decisions, summary.math.spend_usd) == (6, 12, 12 * COST)
    assert (summary.grader_usd, summary.warnings) == (0, ())
    assert models.requests[0][:2] == ("/v1/chat/completions", "Bearer sk-private")
    assert models.requests[0][2]["max_tokens"] == 1024
    assert "sk-private" not in path.read_text()

    live = [span.attributes for span in sink.spans]
    sink.spans.clear()
    assert send_recording(sink.url, path) == summary
    assert [span.attributes for span in sink.spans] == live
    assert len(models.requests) == 12


def test_two_live_runs_share_no_id_though_the_server_repeats_its_own(models):
    replies = [reply for _ in range(2) for reply in drivers(models).drive(QUESTIONS)]
    assert len({reply.response_id for reply in replies}) == 24


def test_the_run_stops_before_a_call_that_could_pass_the_cap(models, sink, tmp_path):
    summary = send_live_run(sink.url, drivers(models, cap="0.02"), tmp_path / "run.jsonl", size=2)
    assert len(models.requests) == summary.math.decisions == 6
    assert "stopped after 6 of 12 decisions" in summary.warnings[0]


@pytest.mark.parametrize(
    "usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": 500}, "n/a"]
)
def test_a_call_of_unknown_cost_counts_at_its_worst_and_states_no_cost(models, sink, tmp_path, usage):
    models.usage = usage
    summary = send_live_run(sink.url, drivers(models, cap="0.03"), tmp_path / "run.jsonl", size=2)
    assert len(models.requests) == summary.math.unpriced == 2
    assert summary.math.cost_per_correct_usd is None
    assert "cost of 2 of 2 decisions is unknown" in summary.warnings[-1]
    assert not [name for span in sink.spans for name in span.attributes if "cost" in name or "usage" in name]


def test_reasoning_that_shows_only_in_the_total_is_paid_for(models):
    models.usage["total_tokens"] = 1000
    assert next(drivers(models).drive(QUESTIONS)).cost_usd == Decimal("0.0055")


@pytest.mark.parametrize(
    ("fault", "cost", "may_be_billed"),
    [((429, b"", NOW), COST, False), ((503, b"", NOW), COST, True), (None, None, True)],
)
def test_a_passing_fault_is_retried_and_charged_if_it_may_be_billed(models, fault, cost, may_be_billed):
    models.faults = [fault]
    live = drivers(models)
    assert next(live.drive(QUESTIONS)).cost_usd == cost
    assert (live.budget.charged_usd > Decimal("0.012")) is may_be_billed


def test_a_model_that_wants_the_newer_limit_gets_it(models):
    models.faults = [(400, b"Use 'max_completion_tokens' instead.")]
    next(drivers(models).drive(QUESTIONS))
    assert models.requests[1][2].keys() == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([(401, b"Bad key sk-private")], r"HTTP 401 Bad key \[key\]"),
        ([(500, b"", NOW)] * 3, "HTTP 500"),
        ([(200, b"<html>")], "did not answer in JSON"),
        ([(200, b'{"error": "busy"}')], "not a chat completion"),
    ],
)
def test_an_endpoint_that_fails_is_named_and_leaves_no_file(models, sink, tmp_path, faults, message):
    models.faults = list(faults)
    with pytest.raises(TruecountError, match=message):
        send_live_run(sink.url, drivers(models, api_key="sk-private"), tmp_path / "run.jsonl", size=1)
    assert (len(models.requests), list(tmp_path.iterdir())) == (len(faults), [])


def test_models_that_score_alike_raise_a_warning(models, sink, tmp_path):
    summary = send_live_run(sink.url, drivers(models, ["bad", "worse"]), tmp_path / "run.jsonl", size=2)
    assert "Every model scores alike overall (0%): the harness may be broken" in summary.warnings[0]


def test_a_paid_run_survives_a_dead_service_and_is_never_overwritten(models, sink, tmp_path):
    path = tmp_path / "run.jsonl"
    sink.status = 400
    with pytest.raises(TruecountError, match="--replay"):
        send_live_run(sink.url, drivers(models), path, size=1)
    with pytest.raises(TruecountError, match="File exists"):
        send_live_run(sink.url, drivers(models), path, size=1)
    assert len(read_recording(path)) == len(models.requests) == 6


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "run.jsonl"
    list(recorded(drive(QUESTIONS[:1]), 1, path))
    return path


def test_a_recording_reads_the_same_from_windows_or_joined_to_itself(recording):
    replies, text = read_recording(recording), recording.read_text()
    recording.write_text(f"{text}\n{text}", encoding="utf-8-sig", newline="\r\n")
    assert read_recording(recording) == replies


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cost_usd": -1}, "line 5: cost_usd: -1 is less than"),
        ({"cost_usd": float("nan")}, "line 5: cost_usd: 'NaN' is not"),
        ({"format": 2}, "line 5: format"),
        ({"seed": 2}, "seed 2 has no case"),
        ({"prompt_sha256": "0"}, "another prompt"),
        ({"text": "Answer: C"}, "same response_id"),
    ],
)
def test_a_bad_line_of_a_recording_is_named(recording, change, message):
    text = recording.read_text()
    recording.write_text(text + json.dumps(json.loads(text.splitlines()[0]) | change))
    with pytest.raises(TruecountError, match=message):
        read_recording(recording)


def test_the_command_runs_live(models, sink, tmp_path):
    command = f"--endpoint {sink.url} --live {models.url} --model good=1,10 --model bad=0,0 --cap 1 --size 1"
    result = CliRunner().invoke(app, [*command.split(), "--record", str(tmp_path / "run.jsonl")])
    assert result.exit_code == 0, result.output
    assert "$0.004500 counted against the cap" in result.stdout
    assert "3 of 6" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--size 0", "size must be from 1 to"),
        ("--endpoint 127.0.0.1", "must be a URL"),
        ("--live {url} --model m=1,1 --record r", "needs all of"),
        ("--live {url} --model m --cap 1 --record r", "name and its prices"),
        ("--live {url} --model m=1,1 --cap nan --record r", "--cap takes US dollars"),
        ("--live {url} --model m=1,1 --cap 0 --record r", "could cost"),
        ("--replay r --seed 1", "--replay takes the whole run"),
        ("--replay r", "Cannot read r"),
    ],
)
def test_a_bad_command_gets_one_sentence(models, sink, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["--endpoint", sink.url, *arguments.format(url=models.url).split()])
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert models.requests == sink.spans == []
