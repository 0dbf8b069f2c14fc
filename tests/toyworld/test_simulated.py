from collections import Counter
from decimal import Decimal
from functools import partial

import pytest

from tests.sdk.recording.process import examples, run_python
from tests.sdk.recording.sink import otlp_sink
from tests.support.paths import ROOT
from toyworld import send_run
from toyworld.roads import runs
from toyworld.roads.selftest import harness_faults
from truecount import TruecountError


@pytest.fixture(scope="module")
def default_run():
    with otlp_sink() as sink:
        return send_run(sink.url), sink.spans


def response_ids(spans):
    return {span.attributes["gen_ai.response.id"] for span in spans if span.name.startswith("chat")}


def cost(call):
    return Decimal(repr(call.attributes["augmentloop.cost.usd"]))


def grades(spans, source):
    return [span for span in spans if span.attributes.get("augmentloop.grade.source") == source]


def verdicts(spans, source):
    return {
        g.links[0]: g.attributes["gen_ai.evaluation.score.label"] == "correct" for g in grades(spans, source)
    }


def test_the_default_run_has_the_figures_in_the_manual(default_run):
    summary, _ = default_run
    manual = (ROOT / "docs/reference/toy-world.md").read_text()
    for source in ("math", "reality", "ai_judge"):
        tally = getattr(summary, source)
        assert f"| `{source}` | {tally.correct} of {tally.decisions} | ${tally.spend_usd:.6f} |" in manual
    assert summary.warnings == ()


def test_the_spans_add_up_to_the_tally(default_run):
    summary, spans = default_run
    calls = {span.parent: span for span in spans if span.name.startswith("chat")}
    for source in ("math", "reality", "ai_judge"):
        tally, found = getattr(summary, source), verdicts(spans, source)
        assert (len(found), sum(found.values())) == (tally.decisions, tally.correct)
        assert sum(cost(calls[decision]) for decision in found) == tally.spend_usd
    judging = [span for span in spans if span.attributes.get("truecount.grader")]
    assert sum(cost(calls[span.id]) for span in judging) == summary.grader_usd > 0
    assert all(call.attributes["gen_ai.request.model"].startswith("simulated-") for call in calls.values())
    cases = Counter(
        span.attributes["truecount.case.id"] for span in spans if span.name.startswith("decision")
    )
    assert (len(cases), set(cases.values())) == (90, {4})


def test_outcomes_come_last_in_traces_of_their_own_and_disagree_with_math_both_ways(default_run):
    _, spans = default_run
    outcomes = grades(spans, "reality")
    assert spans[-len(outcomes) :] == outcomes
    traces = Counter(span.trace for span in spans)
    assert {traces[outcome.trace] for outcome in outcomes} == {1}
    math = verdicts(spans, "math")
    assert len({(math[decision], on_time) for decision, on_time in verdicts(spans, "reality").items()}) == 4


def test_no_driver_is_the_most_accurate_at_everything(default_run):
    grid = default_run[0].grid
    ranked = sorted(grid, key=lambda cell: grid[cell].correct)
    assert len(set(dict(ranked).values())) > 1


def test_a_seed_repeats_its_calls_and_another_seed_shares_none(default_run, sink):
    send_run(sink.url, size=2)
    assert set() < response_ids(sink.spans) < response_ids(default_run[1])
    sink.spans.clear()
    send_run(sink.url, seed=2, size=2)
    assert response_ids(sink.spans).isdisjoint(response_ids(default_run[1]))


def test_no_variable_changes_a_run_sent_to_an_endpoint(sink, monkeypatch):
    with otlp_sink() as elsewhere:
        for name, value in {
            "OTEL_SDK_DISABLED": "true",
            "OTEL_TRACES_SAMPLER": "always_off",
            "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "1",
            "OTEL_RESOURCE_ATTRIBUTES": "truecount.layer=benchmark",
            "OTEL_EXPORTER_OTLP_HEADERS": "authorization=private",
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": elsewhere.url,
            "http_proxy": elsewhere.url,
            "no_proxy": "",
        }.items():
            monkeypatch.setenv(name, value)
        summary = send_run(sink.url + "/", size=1)
    assert len(verdicts(sink.spans, "math")) == summary.math.decisions == 12
    assert "truecount.layer" not in sink.spans[0].resource
    assert "authorization" not in sink.headers[0]
    assert elsewhere.headers == []


def test_a_run_that_is_not_delivered_raises(sink):
    sink.status = 503
    with pytest.raises(TruecountError, match=r"Only 0 of \d+ spans reached"):
        send_run(sink.url, size=1, timeout=0.1)


def test_a_broken_harness_sends_nothing(sink, monkeypatch):
    monkeypatch.setattr(runs, "harness_faults", partial(harness_faults, prompter=lambda question: "Well?"))
    with pytest.raises(TruecountError, match="lacks what is needed"):
        send_run(sink.url, size=1)
    assert sink.spans == []


def test_the_command_follows_the_variables_and_gives_the_same_run_in_any_process(default_run, sink):
    result = run_python("-m", "toyworld", OTEL_EXPORTER_OTLP_ENDPOINT=sink.url, PYTHONHASHSEED="7")
    assert result.returncode == 0, result.stderr
    assert f"${default_run[0].math.cost_per_correct_usd:.6f}" in result.stdout
    assert [span.attributes for span in sink.spans] == [span.attributes for span in default_run[1]]


def test_the_manuals_example_runs(sink):
    exec(examples("reference/toy-world.md").replace("http://127.0.0.1:8420", sink.url), {})
    assert sink.spans
