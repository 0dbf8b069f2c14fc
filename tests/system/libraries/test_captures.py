"""What real libraries sent, in any order of arrival, against what their model served."""

import json
import random
import subprocess
import sys
from base64 import b64decode
from datetime import UTC, datetime
from itertools import zip_longest

import genai_prices
import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.service import shared

CAPTURES = [
    "colliding-ids",
    "double-otel-v2-traceloop",
    "litellm",
    "node-sdk-logs",
    "openinference",
    "openlit",
    "opensearch-score",
    "otel-genai-openai",
    "otel-openai-v2",
    "pydantic-ai-evals",
    "strands-evals",
    "traceloop",
    "vercel-ai-6",
]
STATES_COST = {
    "litellm": "gen_ai.cost.total_cost",
    "openlit": "gen_ai.usage.cost",
    "pydantic-ai-evals": "operation.cost",
}
# openai-v2 states no cached tokens. Where Traceloop wraps it, that makes up for it except in a stream.
CACHE_UNSTATED = {"otel-openai-v2": (2, 3), "double-otel-v2-traceloop": (3,)}
SIGNALS = {
    "traces": (ExportTraceServiceRequest, "resourceSpans", "scopeSpans", "spans"),
    "logs": (ExportLogsServiceRequest, "resourceLogs", "scopeLogs", "logRecords"),
}


def files(capture):
    return sorted(shared(f"data/emitters/{capture}").glob("[0-9]*"))


def stated(capture, name):
    return json.loads(shared(f"data/emitters/{capture}/{name}.json").read_text())


def records(capture):
    """Each span or log record: its signal, itself, and a resource that holds it alone, as OTLP's JSON."""

    def ids_in_hex(fields):
        return {
            name: b64decode(value).hex() if name.endswith("Id") else value for name, value in fields.items()
        }

    for path in files(capture):
        signal = path.name.split(".")[1]
        message, resources, scopes, items = SIGNALS[signal]
        if path.suffix == ".json":
            request = json.loads(path.read_text())
        else:
            decoded = MessageToDict(message.FromString(path.read_bytes()), use_integers_for_enums=True)
            request = json.loads(json.dumps(decoded), object_hook=ids_in_hex)
        for resource in request[resources]:
            for scope in resource[scopes]:
                for record in scope[items]:
                    yield signal, record, resource | {scopes: [scope | {items: [record]}]}


def send_whole(service, order):
    for paths in zip_longest(*(order(files(capture)) for capture in CAPTURES)):
        service.send_files(filter(None, paths))
        service.get("spend")  # Settled now, so that the next file has an answer to take back.


def send_shuffled(service):
    chance = random.Random(1)
    captures = [list(records(capture)) for capture in CAPTURES]
    # A request holds one record of each capture, so that all of them share the rounds of settling.
    for step, pieces in enumerate(zip_longest(*(chance.sample(each, len(each)) for each in captures))):
        for signal, (_, resources, *_) in SIGNALS.items():
            if alone := [resource for kind, _, resource in filter(None, pieces) if kind == signal]:
                service.send(signal, json.dumps({resources: alone}), "application/json")
        if step % 4 == 0:
            service.get("spend")


def start(serve):
    sources = {name: to for each in CAPTURES for name, to in stated(each, "counted")["sources"].items()}
    return serve("[sources]\n" + "".join(f'{name} = "{source}"\n' for name, source in sources.items()))


@pytest.fixture(
    scope="module",
    params=["given", *(pytest.param(its, marks=pytest.mark.slow) for its in ("reversed", "shuffled"))],
)
def service(request, shared_serve):
    service = start(shared_serve)
    if request.param == "shuffled":
        send_shuffled(service)
    else:
        send_whole(service, list if request.param == "given" else reversed)
    return service


@pytest.fixture(scope="module")
def headlines(service):
    return {
        (source, row["service"]): row
        for source in ("math", "reality", "provable")
        for row in service.data("breakdown", by="service", source=source)["rows"]
    }


def served_costs(capture):
    """By the call's number. A call is missing where nobody could know its cost."""
    spans = [record for signal, record, _ in records(capture) if signal == "traces"]
    calls = stated(capture, "expected")["calls"]
    if capture in STATES_COST:
        values = [{pair["key"]: pair["value"] for pair in span.get("attributes", ())} for span in spans]
        costs = {
            span["gen_ai.response.id"]["stringValue"]: span[STATES_COST[capture]].get("doubleValue")
            for span in values
            if STATES_COST[capture] in span and "gen_ai.response.id" in span
        }
        return {call["call"]: costs[call["response_id"]] for call in calls if costs.get(call["response_id"])}

    def price(call):
        cached = 0 if call["call"] in CACHE_UNSTATED.get(capture, ()) else call["cached_input_tokens"]
        tokens = genai_prices.Usage(
            input_tokens=call["input_tokens"], cache_read_tokens=cached, output_tokens=call["output_tokens"]
        )
        at = datetime.fromtimestamp(int(spans[0]["startTimeUnixNano"]) / 1e9, UTC)
        return genai_prices.calc_price(tokens, call["response_model"], genai_request_timestamp=at).total_price

    return {
        call["call"]: float(price(call))
        for call in calls
        if call["usage_returned_to_client"] and call["response_model"] not in ("house-model-7b", "llama3.2")
    }


@pytest.mark.parametrize("capture", CAPTURES)
def test_a_capture_gives_its_counts_and_its_dollars(service, headlines, capture):
    counted, served, costs = stated(capture, "counted"), stated(capture, "expected"), served_costs(capture)

    def usd(numbers):
        return pytest.approx(sum(costs.get(number, 0) for number in set(numbers)), abs=1e-10)

    spend = service.data("spend", service=f"wild-{capture}")
    assert {name: spend[name] for name in counted["spend"]} == counted["spend"]
    assert spend["spend_usd"] == usd(costs)
    assert spend["unpriced_calls"] == len(served["calls"]) - len(costs)
    assert spend["grader_usd"] == usd(call["call"] for call in served["calls"] if call["role"] == "judge")

    for source, figures in counted["headline"].items():
        row = headlines.get((source, f"wild-{capture}"), {})
        assert {name: row.get(name, 0) for name in figures} == figures, source
        sources = ("math", "reality") if source == "provable" else (source,)
        assert row.get("spend_usd", 0) == usd(
            number
            for grade in served["grades"]
            if grade.get("source", counted["sources"].get(grade["name"])) in sources
            for number in grade["calls"]
        )


@pytest.mark.parametrize("capture", CAPTURES)
def test_a_stream_whose_usage_was_estimated_is_warned_of(service, capture):
    warnings = service.get("spend", service=f"wild-{capture}")["warnings"]
    counts = [warning["count"] for warning in warnings if warning["code"] == "estimated_usage"]
    assert counts == ([1] if capture in ("litellm", "openlit") else [])


@pytest.mark.parametrize("capture", CAPTURES)
def test_cached_tokens_that_a_library_drops_are_warned_of(service, capture):
    warnings = service.warnings("spend", service=f"wild-{capture}")
    assert ("uncertain_cache" in warnings) == (capture in {*CACHE_UNSTATED, "colliding-ids"})  # openai-v2


# The captures' prompt, their tool's arguments and their answer.
SAID = r"""2\+2|["']a\\*["']: ?2|^"?4"?$|["'](content|text)\\*["']: ?\\*["']4"""
READ_RAW = """
import json, sys
from pathlib import Path
from truecount_queries.clickhouse.engine import Engine

engine = Engine.in_folder(Path(sys.argv[1]), "truecount")
print(json.dumps(engine.rows(sys.argv[2], {"said": sys.argv[3]})))
"""
WHERE_SAID = """
SELECT place, groupUniqArray(found.2) AS names
FROM (
    SELECT attributes_string, content, events FROM raw_spans
    UNION ALL SELECT attributes_string, content, [] FROM raw_logs
)
ARRAY JOIN arrayConcat(
    arrayMap(pair -> ('open', pair.1, pair.2), CAST(attributes_string, 'Array(Tuple(String, String))')),
    arrayMap(event -> ('open', 'event', event), events),
    arrayMap(pair -> ('content', pair.1, pair.2), CAST(content, 'Array(Tuple(String, String))'))
) AS found
WHERE match(found.3, {said:String})
GROUP BY found.1 AS place
"""


@pytest.mark.slow
def test_what_was_said_lies_in_the_content_columns_alone(serve):
    service = start(serve)
    service.send_files(path for capture in CAPTURES for path in files(capture))
    service.kill()  # Only one process can open the store.
    arguments = [service.folder / "data", WHERE_SAID, SAID]
    rows = subprocess.check_output([sys.executable, "-c", READ_RAW, *arguments])
    places = {row["place"]: set(row["names"]) for row in json.loads(rows)}
    assert places.keys() == {"content"}, places["open"]
    assert places["content"] >= {"gen_ai.input.messages", "output.value", "ai.toolCall.args", "final_result"}
