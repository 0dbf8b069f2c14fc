import json

import orjson
import pytest

from tests.ingest.payloads import SPAN, TRACE, as_json, as_protobuf, logs, pairs, span, traces
from truecount_ingest.otlp import from_json, from_protobuf
from truecount_queries.errors import Undecodable

OTHER = "00f067aa0ba902b7"
LIST = {"arrayValue": {"values": [{"stringValue": "é"}, {"intValue": "2"}]}}
EVERY_TYPE = pairs(
    {
        "text": {"stringValue": "a"},
        "blank": {"stringValue": ""},
        "zero": {"intValue": "0"},
        "one": {"doubleValue": 1.0},
        "no": {"boolValue": False},
        "nan": {"doubleValue": "NaN"},
        "low": {"doubleValue": "-Infinity"},
        "huge": {"intValue": str(2**53 + 1)},
        "bytes": {"bytesValue": "aGk="},
        "none": {},
        "list": LIST,
        "map": {"kvlistValue": {"values": pairs({"ok": {"boolValue": True}, "list": LIST})}},
    }
)
AS_TEXT = {
    "text": "a",
    "blank": "",
    "nan": "NaN",
    "low": "-Infinity",
    "huge": "9007199254740993",
    "bytes": "aGk=",
    "none": "",
    "list": '["é",2]',
}
MAP_AS_TEXT = '{"list":["é",2],"ok":true}'


@pytest.fixture(params=[(from_json, as_json), (from_protobuf, as_protobuf)], ids=["json", "protobuf"])
def decode(request):
    reader, encode = request.param
    return lambda body: (reader.logs if "resourceLogs" in body else reader.traces)(encode(body))


def test_a_span_is_encoded_as_signoz_does(decode):
    sent = span(
        parentSpanId=OTHER,
        kind=3,
        traceState="a=b",
        status={"code": 2, "message": "boom"},
        attributes=EVERY_TYPE,
        events=[{"name": "graded", "timeUnixNano": "1200", "attributes": EVERY_TYPE}, {}],
        links=[{"traceId": "1" * 32, "spanId": "2" * 16}, {"traceId": "0" * 32, "spanId": "0" * 16}],
    )
    [row] = decode(traces(sent)).spans
    assert json.loads(row.pop("links")) == [
        {"traceId": TRACE, "spanId": OTHER, "refType": "CHILD_OF"},
        {"traceId": "1" * 32, "spanId": "2" * 16, "refType": "FOLLOWS_FROM"},
    ]
    texts = AS_TEXT | {"zero": "0", "one": "1", "no": "false", "map": MAP_AS_TEXT}
    assert [json.loads(event) for event in row.pop("events")] == [
        {"name": "graded", "timeUnixNano": 1200, "attributeMap": texts},
        {},
    ]
    assert row == {
        "timestamp": 1000,
        "duration_nano": 500,
        "trace_id": TRACE,
        "span_id": SPAN,
        "parent_span_id": OTHER,
        "name": "chat",
        "kind": 3,
        "status_code": 2,
        "status_message": "boom",
        "trace_state": "a=b",
        "attributes_string": AS_TEXT | {"map.list.0": "é"},
        "attributes_number": {"zero": 0, "one": 1, "map.list.1": 2},
        "attributes_bool": {"no": False, "map.ok": True},
        "resources_string": {"service.name": "shop", "pid": "7"},
        "scope_name": "lib",
    }


def test_a_span_says_how_many_attributes_its_sender_dropped(decode):
    rows = decode(traces(span(droppedAttributesCount=7), span(droppedAttributesCount=0), span())).spans
    assert [row["attributes_number"].get("truecount.dropped.attributes") for row in rows] == [7, None, None]


def test_a_malformed_count_of_dropped_attributes_keeps_its_span():
    [row] = from_json.traces(as_json(traces(span(droppedAttributesCount="many")))).spans
    assert "truecount.dropped.attributes" not in row["attributes_number"]


def test_a_log_record_is_encoded_as_signoz_does(decode):
    sent = {"traceId": TRACE, "spanId": SPAN, "observedTimeUnixNano": "9", "eventName": "graded"}
    assert decode(logs(sent | {"body": LIST, "attributes": EVERY_TYPE})).logs == [
        {
            "timestamp": 0,
            "observed_timestamp": 9,
            "trace_id": TRACE,
            "span_id": SPAN,
            "body": '["é",2]',
            "attributes_string": AS_TEXT | {"map": MAP_AS_TEXT, "event.name": "graded"},
            "attributes_number": {"zero": 0, "one": 1},
            "attributes_bool": {"no": False},
            "resources_string": {"service.name": "shop", "pid": "7"},
            "scope_name": "lib",
        }
    ]


def test_a_log_record_keeps_its_own_event_name_and_outlives_bad_ids(decode):
    own = pairs({"event.name": {"stringValue": "own"}})
    sent = {"traceId": "abcd", "spanId": "0" * 16, "eventName": "field", "attributes": own}
    [row] = decode(logs(sent | {"body": {"bytesValue": "aGk="}})).logs
    assert (row["trace_id"], row["span_id"], row["body"]) == ("", "", "hi")
    assert row["attributes_string"] == {"event.name": "own"}


def test_odd_spans_still_fit_their_columns(decode):
    odd = span(startTimeUnixNano=str(2**64 - 1), parentSpanId="0" * 16, kind=999, status={"code": 70000})
    [row] = decode(traces(odd)).spans
    assert (row["timestamp"], row["duration_nano"], row["kind"], row["status_code"]) == (2**64 - 1, 0, 0, 0)
    assert row["parent_span_id"] == ""
    assert json.loads(row["links"]) == [{"traceId": TRACE, "refType": "CHILD_OF"}]


@pytest.mark.parametrize("bad", [{"traceId": ""}, {"traceId": "0" * 32}, {"spanId": "abcd"}])
def test_a_span_without_its_ids_is_rejected_alone(decode, bad):
    batch = decode(traces(span(**bad), span(name="good")))
    assert ([row["name"] for row in batch.spans], batch.rejected) == (["good"], 1)
    assert "id must be" in batch.complaint


def nested(depth):
    return {"arrayValue": {"values": [nested(depth - 1)]}} if depth else {}


@pytest.mark.parametrize(
    "bad",
    [
        "no object",
        span(traceId="z" * 32),
        span(spanId=7),
        span(name=["x"]),
        span(startTimeUnixNano="noon"),
        span(startTimeUnixNano=-1),
        span(endTimeUnixNano=2**70),
        span(status="ok"),
        span(events=[3]),
        span(attributes={"a": "b"}),
        span(attributes=pairs({"a": "b"})),
        span(attributes=pairs({"a": {"boolValue": "false"}})),
        span(attributes=pairs({"a": nested(260)})),
    ],
)
def test_a_json_record_that_does_not_fit_is_rejected_alone(bad):
    batch = from_json.traces(as_json(traces(span(name="good"), bad)))
    assert ([row["name"] for row in batch.spans], batch.rejected) == (["good"], 1)
    assert "resourceSpans[0].scopeSpans[0].spans[1]" in batch.complaint


def test_a_bad_resource_costs_only_its_own_records():
    request = traces(span())
    request["resourceSpans"].append({"resource": [], "scopeSpans": [{"spans": [span(), span()]}]})
    batch = from_json.traces(as_json(request))
    assert (len(batch.spans), batch.rejected) == (1, 2)


def test_json_may_be_spelt_in_other_ways():
    plain = span(kind=3, status={"code": 2}, attributes=pairs({"n": {"intValue": "5"}}))
    other = span(
        traceId=TRACE.upper(),
        kind="SPAN_KIND_CLIENT",
        status={"code": "STATUS_CODE_ERROR", "message": None},
        startTimeUnixNano=1000,
        endTimeUnixNano="1.5e3",
        attributes=pairs({"n": {"stringValue": None, "futureValue": 1, "intValue": 5}}),
        events=None,
        futureField={"a": 1},
    )
    first, second = from_json.traces(as_json(traces(plain, other))).spans
    assert first == second


def test_a_count_that_is_no_number_keeps_its_span():
    sent = span(attributes=pairs({"a": {"intValue": "many"}, "b": {"doubleValue": float("nan")}}))
    [row] = from_json.traces(as_json(traces(sent))).spans
    assert (row["attributes_string"], row["attributes_number"]) == ({"a": "many", "b": "NaN"}, {})


def test_a_body_for_another_route_earns_a_warning():
    batch = from_json.traces(as_json(logs({})))
    assert batch.rejected == 0
    assert "resourceSpans" in batch.complaint


def test_text_cut_inside_a_character_is_repaired():
    def sent(text):
        prompt = pairs({"prompt": {"stringValue": text}})
        return traces(span(name="😀", attributes=prompt, events=[{"name": text}]))

    expected = from_json.traces(as_json(sent("cut\ufffd")))
    assert from_json.traces(as_json(sent("cut\ud83d"))) == expected
    assert from_json.traces(orjson.dumps(sent("cut??")).replace(b"??", b"\xe2\x82")) == expected
    assert from_protobuf.traces(as_protobuf(sent("cut??")).replace(b"??", b"\xe2\x82")) == expected
    body = as_protobuf(logs({"body": {"stringValue": "cut??"}})).replace(b"??", b"\xe2\x82")
    assert from_protobuf.logs(body).logs[0]["body"] == "cut\ufffd"


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b'{"resourceSpans": 3}', b"[" * 5000, b"\xff\xfe"], ids=range(5)
)
def test_what_is_no_request_is_undecodable(body):
    with pytest.raises(Undecodable):
        from_json.traces(body)


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ({"batches": [{"scopeSpans": []}]}, "batches"),
        ({"data": []}, "data"),
        ({"resourceLogs": [{}]}, "resourceLogs"),
        (
            {"resourceSpans": [{"resource": {}, "instrumentationLibrarySpans": [{}]}]},
            "instrumentationLibrary",
        ),
        ({"resourceSpans": [{"scopeSpans": [{"span": {}}]}]}, "span'"),
    ],
)
def test_a_body_that_holds_no_otlp_is_told_so(body, found):
    complaint = from_json.traces(orjson.dumps(body)).complaint
    assert "holds no OTLP spans" in complaint
    assert f"in its place is '{found}" in complaint


def test_so_is_a_protobuf_of_another_kind():
    assert "holds no OTLP spans" in from_protobuf.traces(b"\x1a\x03abc").complaint
    assert "holds no OTLP logs" in from_protobuf.logs(b"\x1a\x03abc").complaint


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"resourceSpans": []},
        {"resourceLogs": [{"resource": {}, "scopeLogs": [{"scope": {"name": "a"}}]}]},
    ],
)
def test_an_empty_export_is_a_success(decode, body):
    assert not decode(body).complaint
