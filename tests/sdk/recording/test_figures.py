"""What the SDK records comes to the right figures in the service."""

from contextlib import suppress

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import truecount

pytestmark = pytest.mark.slow

BY = {"grader": "tests", "revision": "1"}


class Agent:
    def __init__(self, service, name):
        self.provider = TracerProvider(resource=Resource({"service.name": name}), shutdown_on_exit=False)
        self.name, self._service, self._kept = name, service, InMemorySpanExporter()
        self.provider.add_span_processor(SimpleSpanProcessor(self._kept))

    def decision(self, **options):
        return truecount.decision("t", tracer_provider=self.provider, **options)

    def figures(self, route, *names, **filters):
        self._service.send("traces", encode_spans(self._kept.get_finished_spans()).SerializeToString())
        data = self._service.data(route, service=self.name, **filters)
        return tuple(data[name] for name in names)


@pytest.fixture
def agent(service, request):
    return Agent(service, request.node.name)


def test_ten_of_twenty_decisions_raise(agent):
    for number in range(20):
        with suppress(KeyError), agent.decision() as d:
            d.record_response(model="zz", cost_usd=0.01)
            if number < 15:  # so five crash after they have passed
                d.grade("right", True, source="math", **BY)
            if number >= 10:
                raise KeyError
    assert agent.figures("headline", "decisions", "correct", "cost_per_correct_usd") == (20, 10, 0.02)


def test_xais_reasoning_is_paid_for(agent):
    usage = {"prompt_tokens": 1000, "completion_tokens": 750, "total_tokens": 11750}
    with agent.decision() as d:
        details = {"completion_tokens_details": {"reasoning_tokens": 10000}}
        d.record_response({"model": "grok-3-mini", "usage": usage | details})
    assert agent.figures("spend", "spend_usd") == (0.005675,)


def test_a_call_that_is_instrumented_and_recorded_is_one(agent):
    stated = {
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.usage.input_tokens": 9,
        "gen_ai.usage.output_tokens": 2,
    }
    with agent.decision() as d:
        agent.provider.get_tracer("library").start_span("chat", attributes=stated).end()
        d.record_response(
            {"id": "both", "model": "gpt-4o", "usage": {"prompt_tokens": 9, "completion_tokens": 2}}
        )
    assert agent.figures("spend", "calls", "input_tokens") == (1, 9)


def test_other_costs_add(agent):
    with agent.decision() as d:
        d.record_tool("search", cost_usd=0.005)
        d.record_response(model="zz", cost_usd=0.01)
        d.record_tool("search", cost_usd=0.005)
    d.add_cost(0.1, name="sandbox")
    escalated = {"cost_usd": 4, "cost_kind": "human", "tracer_provider": agent.provider}
    truecount.outcome("solved", False, reference=d.reference, **escalated, **BY)
    assert agent.figures("headline", "decisions", "spend_usd", source="reality") == (1, 4.12)
    assert agent.figures("spend", "calls", "spend_usd") == (1, 4.12)


def test_an_outcome_names_the_service_of_its_key_or_a_conversation(service, agent):
    other = Agent(service, "reviews")
    for its, options, usd in (
        (agent, {"key": 1042}, 0.01),
        (other, {"key": 1042}, 1),
        (other, {"conversation": "c"}, 2),
    ):
        with its.decision(**options) as d:
            d.record_response(model="zz", cost_usd=usd)
    truecount.outcome("solved", True, key=1042, service=agent.name, tracer_provider=other.provider, **BY)
    truecount.outcome("solved", True, key="c", tracer_provider=other.provider, **BY)
    assert other.figures("headline", "spend_usd", source="reality") == (2,)
    assert agent.figures("headline", "spend_usd", source="reality") == (0.01,)

    rows = "key,key_service,label,added_cost_usd,added_cost_kind\n1042,reviews,no,$4.50,human\n"
    reply = service.upload(rows, **{"default.source": "reality", "default.evaluation": "merged"})
    assert reply.json()["data"]["matched"] == 1
    assert other.figures("headline", "spend_usd", source="reality") == (7.5,)


def test_lower_can_be_better(agent):
    for score in (0, 0, 0, 1):
        with agent.decision() as d:
            d.grade("hallucination", score=score, direction="minimize", source="math", **BY)
    assert agent.figures("headline", "decisions", "correct") == (4, 3)
