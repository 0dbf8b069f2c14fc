import asyncio
import json
from decimal import Decimal
from enum import Enum
from types import SimpleNamespace

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ParentBased, TraceIdRatioBased

import truecount
from truecount import TruecountError, checkers

BY = {"grader": "tests", "revision": "1"}


def test_a_decision_holds_its_description_its_call_and_its_grade(provider):
    class Kind(str, Enum):  # noqa: UP042
        REFUND = "refund"

    with truecount.decision(
        Kind.REFUND,
        difficulty="hard",
        key=42,
        conversation="chat-1",
        case="c1",
        trial=0,
        run="r",
        layer="regression",
        revisions={"agent": 7},
        labels={"region": "eu", "plan": None},
        tracer_provider=provider,
    ) as d:
        d.record_response(model="m", response_id="r1", input_tokens=9, output_tokens=2, cost_usd=Decimal("0"))
        d.grade("policy", False, source="math", reason="too_much", **BY)

    call, grade, decision = provider.spans()
    assert decision.name == "decision refund"
    assert decision.attributes == {
        "augmentloop.decision.type": "refund",
        "augmentloop.decision.difficulty": "hard",
        "truecount.key": "42",
        "gen_ai.conversation.id": "chat-1",
        "truecount.case.id": "c1",
        "truecount.trial": 0,
        "truecount.run.id": "r",
        "truecount.layer": "regression",
        "truecount.revision.agent": "7",
        "truecount.label.region": "eu",
    }
    assert call.attributes == {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.response.id": "r1",
        "gen_ai.usage.input_tokens": 9,
        "gen_ai.usage.output_tokens": 2,
        "augmentloop.cost.usd": 0.0,
    }
    assert grade.attributes == {
        "augmentloop.decision.type": "refund",
        "gen_ai.evaluation.name": "policy",
        "gen_ai.evaluation.score.label": "incorrect",
        "gen_ai.evaluation.score.value": 0.0,
        "augmentloop.grade.source": "math",
        "augmentloop.grade.reason": "too_much",
        "truecount.grader.id": "tests",
        "truecount.revision.grader": "1",
    }
    assert call.parent == grade.parent == grade.links[0].context == decision.context


def test_instrumented_calls_fall_beneath_the_decision_and_a_judges_beneath_its_grading(provider):
    library = provider.get_tracer("library")

    def asks_a_model(answer):
        library.start_span("checker's call").end()
        return True

    with truecount.decision("t", tracer_provider=provider) as d:
        library.start_span("agent's first").end()
        with truecount.grading("judge", tracer_provider=provider):
            library.start_span("judge's call").end()
        d.check(checkers.Checker("asks", asks_a_model, revision=1), "x")
        library.start_span("agent's second").end()

    names = {span.context.span_id: span.name for span in provider.spans()}
    assert {span.name: names[span.parent.span_id] for span in provider.spans() if "'s" in span.name} == {
        "agent's first": "decision t",
        "agent's second": "decision t",
        "judge's call": "grading judge",
        "checker's call": "grade asks",
    }
    assert provider.spans("grading")[0].attributes["truecount.grader"] is True


def test_calls_that_share_an_id_do_not_overlap_and_the_grade_names_none_of_them(provider):
    with truecount.decision("t", tracer_provider=provider) as d:
        d.record_response(response_id="same", input_tokens=1)
        d.record_response(response_id="same", input_tokens=2)
        d.record_cost(0.5)
    d.grade("g", True, source="math", **BY)

    first, second = provider.spans("chat")
    assert first.end_time < second.start_time
    assert "gen_ai.response.id" not in provider.spans("grade")[0].attributes
    assert provider.spans("decision")[0].attributes["augmentloop.cost.usd"] == 0.5


def test_concurrent_tasks_keep_their_calls_apart(provider):
    async def decide(name):
        async with truecount.decision(name, tracer_provider=provider):
            await asyncio.sleep(0)
            provider.get_tracer("library").start_span(f"call {name}").end()
            await asyncio.sleep(0)

    async def both():
        await asyncio.gather(decide("a"), decide("b"))

    asyncio.run(both())
    for name in "ab":
        assert provider.spans(f"call {name}")[0].parent == provider.spans(f"decision {name}")[0].context


@pytest.mark.parametrize(
    ("response", "usage"),
    [
        (
            {
                "id": "r",
                "model": "m",
                "usage": {
                    "prompt_tokens": 1000,
                    "completion_tokens": 50,
                    "prompt_tokens_details": {"cached_tokens": 800},
                    "completion_tokens_details": None,
                },
            },
            {"input_tokens": 1000, "output_tokens": 50, "cache_read.input_tokens": 800},
        ),
        (
            {
                "id": "r",
                "model": "m",
                "usage": {
                    "input_tokens": 1000,
                    "output_tokens": 50,
                    "input_tokens_details": {"cached_tokens": 800},
                    "output_tokens_details": {"reasoning_tokens": 30},
                },
            },
            {
                "input_tokens": 1000,
                "output_tokens": 50,
                "cache_read.input_tokens": 800,
                "reasoning.output_tokens": 30,
            },
        ),
        (
            SimpleNamespace(
                id="r",
                model="m",
                usage=SimpleNamespace(
                    input_tokens=10,
                    output_tokens=5,
                    cache_read_input_tokens=800,
                    cache_creation_input_tokens=90,
                ),
            ),
            {
                "input_tokens": 900,
                "output_tokens": 5,
                "cache_read.input_tokens": 800,
                "cache_write.input_tokens": 90,
            },
        ),
        (
            {
                "response_id": "r",
                "model_version": "m",
                "usage_metadata": {
                    "prompt_token_count": 7,
                    "candidates_token_count": 3,
                    "thoughts_token_count": 20,
                },
            },
            {"input_tokens": 7, "output_tokens": 23, "reasoning.output_tokens": 20},
        ),
        ({"id": "r", "model": "m", "usage": None}, {}),
        ({"id": "r", "model": "m", "usage": {"prompt_tokens": "n/a", "completion_tokens": -1}}, {}),
    ],
    ids=["openai chat", "openai responses", "anthropic", "gemini", "streamed", "garbled"],
)
def test_a_providers_response_is_read(provider, response, usage):
    with truecount.decision("t", tracer_provider=provider) as d:
        d.record_response(response)
    assert provider.spans("chat m")[0].attributes == {
        "gen_ai.operation.name": "chat",
        "gen_ai.response.id": "r",
        "gen_ai.response.model": "m",
        **{f"gen_ai.usage.{name}": count for name, count in usage.items()},
    }


def test_no_answer_leaves_unless_asked_for(provider):
    def breaks(answer):
        raise RuntimeError(answer)

    def agent():
        with truecount.decision("t", tracer_provider=provider) as d:
            d.record_response({"id": "r", "choices": [{"message": {"content": "SECRET"}}]})
            d.check(checkers.exact("SECRET too"), "SECRET")
            d.check(checkers.tolerance(1), "SECRET")
            d.check(checkers.json_schema({"type": "integer"}), '"SECRET"')
            d.check(checkers.Checker("breaks", breaks, revision=1), "SECRET")
            d.grade("g", source="ai_judge", error=ValueError("SECRET"), **BY)
            raise KeyError("SECRET")

    with pytest.raises(KeyError):
        agent()
    assert len(provider.spans()) == 8
    assert "SECRET" not in "".join(span.to_json() for span in provider.spans())
    (decision,) = provider.spans("decision")
    assert (decision.status.is_ok, decision.attributes["error.type"]) == (False, "KeyError")
    assert not trace.get_current_span().is_recording()


def test_content_is_recorded_on_request(provider):
    with truecount.decision("t", tracer_provider=provider) as d:
        d.record_content(prompt=[{"role": "system", "content": "Be brief"}], answer={"total": 3})
    attributes = provider.spans()[0].attributes
    assert json.loads(attributes["gen_ai.input.messages"]) == [
        {"role": "system", "parts": [{"type": "text", "content": "Be brief"}]}
    ]
    assert json.loads(attributes["gen_ai.output.messages"]) == [
        {"role": "assistant", "parts": [{"type": "text", "content": '{"total": 3}'}]}
    ]


def test_a_broken_checker_makes_an_error_grade_and_two_checks_keep_two_names(provider):
    with truecount.decision("t", tracer_provider=provider) as d:
        assert not d.check(checkers.exact("a"), "b")
        assert d.check(checkers.exact("c"), "c")
        assert not d.check(checkers.Checker("mine", lambda answer: 1 / 0, revision=2), "x")
    wrong, right, broken = (span.attributes for span in provider.spans("grade"))
    assert (wrong["gen_ai.evaluation.name"], wrong["gen_ai.evaluation.score.label"]) == ("exact", "incorrect")
    assert (right["gen_ai.evaluation.name"], right["gen_ai.evaluation.score.label"]) == ("exact.2", "correct")
    assert (broken["error.type"], broken["truecount.revision.grader"]) == ("ZeroDivisionError", "2")
    assert not any("score" in name for name in broken)


def test_a_score_alone_is_left_to_the_services_threshold(provider):
    with truecount.decision("t", tracer_provider=provider) as d:
        d.grade(
            "g", score=4, source="ai_judge", grader_cost_usd=0.01, scope="episode", explanation="ok", **BY
        )
    attributes = provider.spans("grade")[0].attributes
    assert "gen_ai.evaluation.score.label" not in attributes
    assert attributes["gen_ai.evaluation.score.value"] == 4
    assert attributes["truecount.grader.cost.usd"] == 0.01
    assert attributes["truecount.grade.scope"] == "episode"
    assert attributes["gen_ai.evaluation.explanation"] == "ok"


@pytest.mark.parametrize(
    ("subject", "stated"),
    [({"response_id": "r1"}, {"gen_ai.response.id": "r1"}), ({"key": 42}, {"truecount.key": "42"})],
)
def test_a_late_outcome_ignores_the_current_span(provider, subject, stated):
    with provider.get_tracer("web").start_as_current_span("webhook") as webhook:
        truecount.outcome("paid", True, tracer_provider=provider, **subject, **BY)
    (outcome,) = provider.spans("grade")
    assert (outcome.parent, outcome.links) == (None, ())
    assert outcome.context.trace_id != webhook.get_span_context().trace_id
    assert outcome.attributes.items() >= {"augmentloop.grade.source": "reality", **stated}.items()


@pytest.mark.parametrize(
    "provider",
    [ALWAYS_OFF, TraceIdRatioBased(0), ParentBased(ALWAYS_OFF)],
    indirect=True,
    ids=["off", "ratio", "parent"],
)
def test_no_sampler_drops_a_decision_or_its_outcome_and_the_rest_is_still_sampled(provider):
    with provider.get_tracer("web").start_as_current_span("request"):
        with truecount.decision("a-b", tracer_provider=provider) as d:
            d.record_response(model="m")
        truecount.outcome("paid", True, reference=d.reference, tracer_provider=provider, **BY)
    _, decision, outcome = provider.spans()
    assert outcome.links[0].context.span_id == decision.context.span_id
    assert outcome.attributes["augmentloop.decision.type"] == "a-b"


def test_with_tracing_off_a_reference_grades_nothing(provider):
    with (
        provider.get_tracer("web").start_as_current_span("request"),
        truecount.decision("t", tracer_provider=trace.NoOpTracerProvider()) as d,
    ):
        assert d.check(checkers.exact("a"), "a")
    truecount.outcome("paid", True, reference=d.reference, tracer_provider=provider, **BY)
    assert [span.name for span in provider.spans()] == ["request"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda d: d.grade("g", True, source="guess", **BY), "source must be one of math, reality"),
        (lambda d: d.grade("g", True, source="math", revision="1"), "grader must be text"),
        (lambda d: d.grade("g", True, source="math", grader="x"), "revision must be text"),
        (lambda d: d.grade("g", "no", source="math", **BY), "True or False"),
        (lambda d: d.grade("g", 0.2, source="math", **BY), "True or False"),
        (lambda d: d.grade("g", source="math", **BY), "needs correct"),
        (lambda d: d.grade("g", score=float("nan"), source="math", **BY), "finite"),
        (lambda d: d.grade("g", False, error="timeout", source="math", **BY), "neither right nor wrong"),
        (lambda d: d.grade("g", True, source="math", reson="x", **BY), "no argument named 'reson'"),
        (lambda d: d.check("answer", checkers.exact("a")), "Checker first"),
        (lambda d: d.record_response(cost_usd=-1), "must not be negative"),
        (lambda d: d.record_response(input_tokens=1.5), "whole number"),
        (lambda d: d.add_cost(-1), "must not be negative"),
        (lambda d: d.add_cost(1, "sandbox"), "kind must be one of model, tool, human, other"),
        (lambda d: d.record_tool("search", cost_usd="5c"), "cost_usd must be a finite number"),
        (lambda d: d.grade("g", score=1, source="math", direction="down", **BY), "one of minimize"),
        (lambda d: truecount.outcome("g", True, response_id="r", service="a", **BY), "needs key"),
        (lambda d: d.record_cost(1), "inside its block"),
        (lambda d: d.__enter__(), "entered twice"),
        (lambda d: truecount.decision(""), "type must be text"),
        (lambda d: truecount.decision("t", layer="prod"), "layer must be one of"),
        (lambda d: truecount.decision("t", revisions={"grader": "1"}), "agent, environment, simulator"),
        (lambda d: truecount.outcome("g", True, **BY), "exactly one"),
        (lambda d: truecount.outcome("g", True, key=1, response_id="r", **BY), "exactly one"),
        (lambda d: truecount.outcome("g", True, reference="chatcmpl-1", **BY), "reference must be"),
    ],
)
def test_a_mistake_is_named_and_records_nothing(provider, mistake, message):
    with truecount.decision("t", tracer_provider=provider) as d:
        pass
    with pytest.raises(TruecountError, match=message):
        mistake(d)
    assert len(provider.spans()) == 1


def test_a_grade_needs_its_source_and_a_decision_its_block(provider):
    d = truecount.decision("t", tracer_provider=provider)
    with pytest.raises(TypeError, match="source"):
        d.grade("g", True, **BY)
    with pytest.raises(TruecountError, match="has not begun"):
        d.grade("g", True, source="math", **BY)
