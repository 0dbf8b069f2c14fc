"""The budget sees the calls and the usage that the service would."""

import time

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import truecount
from truecount.pricing.usage import PARTS
from truecount.suite.metering import dialects
from truecount.suite.metering.spans import Meter
from truecount_queries.rules.inputs import dialects as services


class Metered(TracerProvider):
    def __init__(self):
        super().__init__(shutdown_on_exit=False)
        self.calls, self.costs, self.began = {}, {}, time.time_ns()
        self.add_span_processor(meter := Meter())
        meter.begin(
            lambda call, _: self.calls.update({call.id: call}),
            lambda cost: self.costs.update({cost.id: cost}),
        )

    def span(self, attributes, library="library"):
        return self.get_tracer(library).start_as_current_span("span", attributes=attributes)

    def call(self, attributes, library="library"):
        with self.span(attributes, library):
            pass

    def counts(self):
        return [call.counts for call in self.calls.values()]


@pytest.fixture
def metered():
    return Metered()


def chat(input, **more):
    usage = {f"gen_ai.usage.{name}_tokens": count for name, count in {"input": input, **more}.items()}
    return {"gen_ai.operation.name": "chat", "gen_ai.request.model": "claude-sonnet-4-5", **usage}


def test_it_knows_the_services_names_for_each_part_in_their_order():
    def in_python(names):
        return tuple(name for name in names if str(name).startswith(("gen_ai.", "llm.", "anthropic.")))

    units = {part.name: part.unit for part in PARTS} | {"total": "total_tokens"}
    assert {part: in_python(services.FIELDS[unit]) for part, unit in units.items()} == dialects.COUNTS
    assert {name: services.OUTSIDE[name] for name in in_python(services.OUTSIDE)} == dialects.OUTSIDE


def test_it_knows_the_services_kinds_of_span():
    for kind in ("INFERENCE", "AGENT", "TOOL"):
        assert getattr(dialects, kind) == {
            its for its in getattr(services, kind) if not its.startswith("ai.")
        }


@pytest.mark.parametrize("operation", ["completion", "acompletion"])
def test_a_call_of_litellms_with_no_usage_is_still_a_call(metered, operation):
    metered.call({"gen_ai.operation.name": operation, "gen_ai.request.model": "gpt-4o-mini"})
    assert [call.model for call in metered.calls.values()] == ["gpt-4o-mini"]


def test_parts_outside_their_wholes_are_added(metered):
    metered.call(chat(100, output=10, total=510))
    metered.call(chat(1000, output=10, cache_read_input=800))
    metered.call({"langfuse.observation.usage_details": '{"input": 5, "input_cache_read": 4, "output": 1}'})
    assert metered.counts() == [
        {"input": 100, "output": 410, "reasoning": 400},
        {"input": 1800, "output": 10, "cache_read": 800},
        {"input": 9, "output": 1, "cache_read": 4},
    ]


def test_a_call_whose_tool_makes_another_is_its_own_and_a_total_is_not(metered):
    with metered.span(chat(5000)), metered.span(chat(2000)), metered.span({"gen_ai.tool.name": "helper"}):
        metered.call(chat(3000))
    with metered.span(chat(7)), metered.span({"gen_ai.tool.name": "helper"}):
        metered.call(chat(7))
    assert metered.counts() == [{"input": 3000}, {"input": 2000}, {"input": 7}]


def test_twins_are_one_call_and_alike_calls_are_not(metered):
    with truecount.decision("t", tracer_provider=metered) as d:
        for _ in range(2):
            metered.call(chat(9, output=2))
            d.record_response(input_tokens=9, output_tokens=2, cached_tokens=4)
        metered.call(chat(50), "a")
        metered.call(chat(50), "b")
    assert metered.counts() == [{"input": 9, "output": 2, "cache_read": 4}] * 2 + [{"input": 50}] * 2


def test_a_tools_cost_adds_to_the_call_that_it_wraps(metered):
    with metered.span({"gen_ai.tool.name": "search", "augmentloop.cost.usd": 0.005}):
        metered.call(chat(9))
    [cost] = metered.costs.values()
    assert (metered.counts(), cost.usd, cost.kind, cost.name) == ([{"input": 9}], 0.005, "tool", "search")


def tool(usd, name="search", id=None):
    stated = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "augmentloop.cost.usd": usd}
    return stated | ({"gen_ai.tool.call.id": id} if id else {})


def timed(metered, library, start, end, attributes):
    """In tenths of a second."""
    began = metered.began
    span = metered.get_tracer(library).start_span(
        "span", attributes=attributes, start_time=began + start * 10**8
    )
    span.end(began + end * 10**8)


def nested(metered, _):
    with metered.span(tool(1), "a"), metered.span({}):
        metered.call(tool(2), "b")
        metered.call(tool(2), "b")
        metered.call(tool(4, "fetch"), "b")


def by_id(metered, _):
    for library, id in ("a", "1"), ("a", "2"), ("b", "1"), ("b", "3"), ("a", "1"):
        metered.call(tool(1, id=id), library)


def by_time(metered, _):
    for library, start, end in ("a", 0, 10), ("b", 1, 11), ("a", 20, 30), ("b", 31, 40), ("b", 32, 39):
        timed(metered, library, start, end, tool(1))


def by_hand(metered, decision):
    for _ in range(2):
        metered.call(tool(1))
    for _ in range(3):
        decision.record_tool("search", cost_usd=2)
    for _ in range(2):
        decision.add_cost(8, "human")


TOOL_CALLS = [(nested, 6), (by_id, 4), (by_time, 4), (by_hand, 22)]


@pytest.mark.parametrize(("work", "usd"), TOOL_CALLS)
def test_a_tool_call_is_paid_for_once(metered, work, usd):
    with truecount.decision("t", tracer_provider=metered) as decision:
        work(metered, decision)
    assert sum(cost.usd for cost in metered.costs.values()) == usd


@pytest.mark.slow
@pytest.mark.parametrize(("work", "usd"), TOOL_CALLS)
def test_the_service_pays_the_same_for_those_tools(service, metered, work, usd):
    metered.add_span_processor(SimpleSpanProcessor(spans := InMemorySpanExporter()))
    with truecount.decision(work.__name__, tracer_provider=metered) as decision:
        decision.record_response(model="zz", cost_usd=100)
        work(metered, decision)
    body = encode_spans(spans.get_finished_spans()).SerializeToString()
    service.send("traces", body)
    assert service.data("spend", decision_type=work.__name__)["spend_usd"] == 100 + usd
