import gzip
import json
import os

import pytest

from tests.sdk.cli.traffic import call, lines, protobuf
from tests.sdk.recording import process
from tests.sdk.recording.sink import otlp_sink
from tests.support.service import shared
from truecount.cli import saved_otlp
from truecount.client import otlp

pytestmark = pytest.mark.slow

OK = (200, "application/json", "{}")


def calls(service, name):
    return service.data("spend", service=name)["calls"]


def test_the_published_run_gives_its_published_figures(cli):
    assert cli("send", shared("data/gradebook-run/otlp")).code == 0
    headline, correction = cli("headline", "--wait", 60).out, cli("correction").out
    assert "by math: $0.001507" in headline
    assert "268 of 420" in headline
    assert "$0.403804" in headline
    assert "$0.000877" in correction
    assert "1.72 times" in correction


FORMS = {
    "lines": lambda a, b: lines(a, b).encode(),
    "gzip": lambda a, b: gzip.compress(lines(a, b).encode()),
    "windows": lambda a, b: f"\n{lines(a, {}, b)}\n".replace("\n", "\r\n").encode("utf-8-sig"),
    "indented": lambda a, b: json.dumps(
        {"resourceSpans": a["resourceSpans"] + b["resourceSpans"]}, indent=2
    ).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_json_is_read_whatever_its_name(cli, service, tmp_path, form):
    (tmp_path / "saved.log").write_bytes(FORMS[form](call(form, f"{form}-1"), call(form, f"{form}-2")))
    result = cli("send", tmp_path / "saved.log")
    assert (result.code, result.out) == (0, f"Sent 1 request from 1 file to {service.url}.\n")
    assert calls(service, form) == 2


def test_bad_lines_are_named_and_the_rest_is_sent(cli, service, tmp_path):
    good = [call("rest", f"rest-{n}") for n in range(3)]
    refused, rejected = {"resourceSpans": [{"scopeSpans": 7}]}, call("rest", "rest-bad", traceId="zz")
    path = tmp_path / "a.jsonl"
    path.write_text('cut"}]}\n' + lines(good[0], refused, good[1], {"level": "info"}, rejected, good[2]))
    result = cli("send", path)
    assert result.code == 2
    for complaint in (
        "1: it is not valid JSON",
        "3: refused",
        "5: it is not an OTLP",
        "6: 1 of its records rejected",
    ):
        assert f"{path}, line {complaint}" in result.err
    assert result.err.endswith("Not all was sent: 4 errors.\n")
    assert calls(service, "rest") == 3


def test_other_files_are_skipped_in_a_folder_and_refused_by_name(cli, service, tmp_path):
    (tmp_path / "expected.json").write_text('{"calls": 1}')
    assert "There is no OTLP" in cli("send", tmp_path).err
    (tmp_path / "spans.json").write_text(lines(call("folder", "folder-1")))
    named = cli("send", tmp_path / "expected.json", tmp_path / "spans.json")
    assert named.code == 1
    assert "expected.json: it is not OTLP" in named.err
    assert calls(service, "folder") == 1
    folder = cli("send", tmp_path, "--format", "json")
    assert (folder.code, folder.err) == (0, f"Skipped {tmp_path / 'expected.json'}: not OTLP.\n")
    assert json.loads(folder.out) == {"files": 1, "requests": 1, "skipped": 1, "errors": 0}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (json.dumps(call("cut", "cut"), indent=1).encode()[:-9], "not valid JSON"),
        (b'{"resource_spans": []}', "resourceSpans"),
        (protobuf("traces")[:-3], "protobuf is damaged"),
        (gzip.compress(protobuf("traces"))[:-9], "gzip data is damaged"),
    ],
    ids=["json", "snake_case", "protobuf", "gzip"],
)
def test_damaged_otlp_is_an_error_even_in_a_folder(cli, tmp_path, content, complaint):
    (tmp_path / "body").write_bytes(content)
    result = cli("send", tmp_path)
    assert result.code == 1
    assert complaint in result.err


def test_protobuf_is_routed_by_content_in_name_order(run, other_server, tmp_path):
    other_server.replies = [(200, "application/x-protobuf", "")]
    for name, signal in (("c", "traces"), ("a", "logs"), ("b", "metrics")):
        (tmp_path / name).write_bytes(gzip.compress(protobuf(signal)))
    assert run("send", tmp_path, "--url", other_server.url).code == 0
    expected = [(f"/v1/{signal}", protobuf(signal)) for signal in ("logs", "metrics", "traces")]
    assert [(path, body) for path, _, body in other_server.seen] == expected


def test_real_exporters_bodies_are_told_apart_by_content():
    paths = sorted(shared("data").rglob("*.pb"))
    assert [otlp.signal_of(path.read_bytes()) for path in paths] == [
        path.name.split(".")[-2] for path in paths
    ]


def test_lines_are_merged_up_to_a_size(run, other_server, tmp_path, monkeypatch):
    other_server.replies = [OK]
    requests = [call("merged", f"merged-{n}") for n in range(10)]
    monkeypatch.setattr(saved_otlp, "MERGED_BYTES", 4 * len(lines(requests[0])))
    (tmp_path / "a").write_text(lines(*requests))
    assert run("send", tmp_path, "--url", other_server.url).code == 0
    sent = [json.loads(body)["resourceSpans"] for _, _, body in other_server.seen]
    assert list(map(len, sent)) == [4, 4, 2]
    assert [each for batch in sent for each in batch] == [request["resourceSpans"][0] for request in requests]


@pytest.mark.parametrize(
    ("replies", "code", "attempts"),
    [
        ([*((status, "text/plain", "") for status in (429, 502, 503, 504)), OK], 0, 5),
        ([(503, "text/plain", "")], 1, otlp.ATTEMPTS),
        ([(500, "text/plain", "")], 1, 1),
        ([(401, "text/plain", "")], 2, 1),
        ([(200, "text/html", "<h1>Hello</h1>")], 1, 1),
    ],
)
def test_only_passing_failures_are_retried(run, other_server, tmp_path, replies, code, attempts):
    other_server.replies = list(replies)
    (tmp_path / "a").write_text(lines(call("retry", "retry")))
    assert run("send", tmp_path, "--url", other_server.url).code == code
    assert len(other_server.seen) == attempts


@pytest.fixture
def kept(tmp_path, monkeypatch):
    """Runs an agent while its endpoint is away, and gives that endpoint, now back, and the folder."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)
    with otlp_sink() as sink:

        def kept(**variables):
            sink.status = 503
            process.run(process.DECIDE, sink.url, **variables)
            sink.status, sink.headers = 200, []
            return sink, *(tmp_path / "truecount-unsent").iterdir()

        yield kept


@pytest.mark.parametrize("parents", [None, 0, 2], ids=["no path", "its folder", "a folder above"])
def test_kept_spans_go_only_to_their_own_endpoint(run, kept, other_server, monkeypatch, parents):
    sink, folder = kept()
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", other_server.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=another")
    paths = [] if parents is None else [[folder, *folder.parents][parents]]
    arguments = ["send", *paths, "--url", other_server.url, "--token", "another"]
    result = run(*arguments)
    assert (result.code, result.out) == (0, f"Sent 2 kept spans to {sink.url}/v1/traces.\n")
    assert (len(sink.spans), sink.headers[0]["authorization"], other_server.seen) == (2, None, [])
    assert run(*arguments).out == "No spans are waiting to be sent.\n"


def test_kept_spans_take_new_credentials_only_if_their_folder_is_named(run, kept, monkeypatch):
    sink, folder = kept(OTEL_EXPORTER_OTLP_HEADERS="authorization=expired")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", sink.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=renewed")
    result = run("send")
    assert (result.code, sink.headers) == (1, [])
    assert f"`truecount send {folder}`" in result.err
    assert run("send", folder).code == 0
    assert (len(sink.spans), sink.headers[0]["authorization"]) == (2, "renewed")


@pytest.mark.parametrize("status", [400, 503])
def test_kept_spans_stay_until_they_are_taken(run, kept, status):
    sink, _ = kept()
    sink.status = status
    result = run("send")
    assert (result.code, f"it answered {status}" in result.err) == (1, True)
    sink.status, sink.statuses, sink.reply = 200, [503], (b"", [("Retry-After", 0)])
    assert (run("send").code, len(sink.spans)) == (0, 2)


def test_a_kept_file_that_is_named_goes_to_the_url(cli, kept, service):
    sink, folder = kept(OTEL_SERVICE_NAME="mistyped")
    assert cli("send", *folder.glob("*.pb")).code == 0
    assert (calls(service, "mistyped"), sink.spans) == (1, [])
