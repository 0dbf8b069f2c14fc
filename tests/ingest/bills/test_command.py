"""`truecount import bill`, with a stand-in for the providers on loopback."""

import json
import os
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.ingest.bills.samples import (
    ANTHROPIC_COSTS,
    DAY,
    OCTOBER,
    anthropic_bucket,
    anthropic_cost,
    one,
    openai_bucket,
    openai_cost,
    page,
    total,
)
from truecount.client import bill_fetching, bill_files
from truecount.errors import TruecountError
from truecount_ingest.bills.reading import read

KEY = "admin-0123456789abcdef"
PERIOD = ("--from", "2026-10-01", "--to", "2026-10-03")
COSTS, USAGE = "/v1/organization/costs", "/v1/organization/usage/completions"
FIRST, LAST = page(openai_bucket(1, openai_cost(1.5)), more="p2"), page(openai_bucket(2, openai_cost(2)))
TOKENS = page(openai_bucket(1, {"model": "gpt-4.1", "input_tokens": 9, "num_model_requests": 1}))


class Provider(BaseHTTPRequestHandler):
    """Gives each path's replies in turn, and then the last again. A reply is a page, or a status and more."""

    def do_GET(self):
        url = urlsplit(self.path)
        self.server.asked.append((url.path, parse_qs(url.query), self.headers))
        replies = self.server.replies.get(url.path, [(404, {}, {})])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def provider(monkeypatch):
    """The default addresses lead here too, so that no mistake in a test can reach a real provider."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.asked, server.replies, server.pauses = [], {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        for name, api in bill_fetching.APIS.items():
            monkeypatch.setitem(bill_fetching.APIS, name, api._replace(url=f"{server.url}/default"))
            monkeypatch.setenv(api.url_variable, server.url + "/v1/" * (name == "openai"))
            monkeypatch.delenv(api.key_variables[0], raising=False)
            monkeypatch.setenv(api.key_variables[-1], KEY)
        monkeypatch.setattr(bill_fetching, "sleep", server.pauses.append)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def fetched(name):
    replies, warnings = bill_fetching.fetch(name, "2026-10-01", "2026-10-03", lambda done, total: None)
    assert KEY.encode() not in b"".join(replies.values())
    return read(bill_files.of_replies(replies)), warnings


def test_openai_is_asked_through_every_page(provider):
    busy = (429, {"retry-after": "7"}, {}), (503, {}, {})
    provider.replies = {COSTS: [FIRST, *busy, LAST | {"echo": KEY}], USAGE: [TOKENS]}
    (costs, usage), warnings = fetched("openai")
    assert (total(costs), usage.lines[0].requests, warnings, provider.pauses) == (3.5, 1, [], [7, 1])
    _, query, headers = provider.asked[3]
    assert (query["start_time"], query["end_time"]) == ([str(OCTOBER)], [str(OCTOBER + 2 * DAY)])
    assert (query["page"], headers["authorization"]) == (["p2"], f"Bearer {KEY}")
    assert "line_item" in query["group_by[]"]
    assert "page" not in provider.asked[4][1]


def test_anthropics_costs_are_enough(provider):
    provider.replies = {"/v1/organizations/cost_report": [page(anthropic_bucket(1, anthropic_cost("250")))]}
    [costs], [warning] = fetched("anthropic")
    _, query, headers = provider.asked[0]
    assert (total(costs), headers["x-api-key"], headers["anthropic-version"]) == (2.5, KEY, "2023-06-01")
    assert (query["ending_at"], query["group_by[]"][0]) == (["2026-10-03T00:00:00Z"], "description")
    assert "only the costs" in warning["message"]


def test_a_fetched_bill_names_its_organization(provider):
    reply = page(anthropic_bucket(1, anthropic_cost("250")), anthropic_bucket(2))
    replies = [(200, {"anthropic-organization-id": id}, reply) for id in "aab"]
    provider.replies = {"/v1/organizations/cost_report": replies}
    first, again, other = (fetched("anthropic")[0][0] for _ in range(3))
    assert (total(first), first.scope) == (2.5, again.scope)
    assert other.scope not in ("", first.scope)
    # A saved reply may spell the same organization's id otherwise, and must not add to the fetched bill.
    assert one(reply | {"organization_id": "org_01a"}).scope == ""


@pytest.mark.parametrize(
    ("second", "cause", "requests"),
    [
        ((500, {}, {}), "answered 500 in 5 tries", 6),
        ((401, {}, {"error": {"message": f"Bad key {KEY[:12]}***"}}), "OPENAI_ADMIN_KEY is an admin key", 2),
        ((400, {}, {"error": {"message": f"No range for {KEY}"}}), "No range for [key]", 2),
        ((307, {"location": "/elsewhere"}, {}), "a redirect is not followed", 2),
        ((200, {}, "Welcome"), "not with a report", 2),
        (FIRST, "does not name a new one", 2),
    ],
)
def test_nothing_is_sent_on_unless_every_page_came(provider, run, second, cause, requests):
    provider.replies = {COSTS: [FIRST, second]}
    result = run("import", "bill", "openai", *PERIOD, "--url", provider.url)
    assert (result.code, [path for path, *_ in provider.asked]) == (1, [COSTS] * requests)
    assert cause in result.err
    assert KEY[:12] not in result.out + result.err


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        ("openai", {"OPENAI_ADMIN_KEY": ""}, "Set OPENAI_ADMIN_KEY"),
        ("openai", {"OPENAI_ADMIN_KEY": f"{KEY}\nx"}, "set it again"),
        ("openai", {"OPENAI_BASE_URL": "nonsense"}, "OPENAI_BASE_URL must look like"),
        ("--provider azure", {}, "one of openai, anthropic"),
        ("openai --from May", {}, "from must be a day"),
        ("openai --from 2026-10-01 --to 2026-10-01", {}, "exclusive"),
        ("bill.csv --from 2026-10-01", {}, "are for fetching"),
        ("no-such-bill.csv", {}, "Cannot read no-such-bill.csv"),
        ("", {}, "Give the file"),
    ],
)
def test_a_mistake_is_named_before_anyone_is_asked(provider, run, monkeypatch, arguments, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    result = run("import", "bill", *arguments.split(), "--url", provider.url)
    assert (result.code, provider.asked) == (2, [])
    assert cause in result.err
    assert KEY not in result.err


@pytest.mark.parametrize(
    ("from_", "to", "expected"),
    [
        (None, None, "2025-12-01 2026-01-16"),
        ("7d", "now", "2026-01-08 2026-01-16"),
        ("2026-01-02T01:00:00+02:00", "2026-01-03T00:00:01Z", "2026-01-01 2026-01-04"),
    ],
)
def test_whole_utc_days_are_fetched(from_, to, expected):
    period = bill_fetching.period(from_, to, datetime(2026, 1, 15, 9, tzinfo=UTC))
    assert period == tuple(datetime.fromisoformat(f"{day}T00:00Z") for day in expected.split())


def test_a_folders_files_go_oldest_first(tmp_path):
    for name, amount, saved in (("cost (1).csv", "0.08", 2000), ("cost.csv", "0.07", 1000)):
        (tmp_path / name).write_text(ANTHROPIC_COSTS.replace("0.07", amount))
        os.utime(tmp_path / name, (saved, saved))
    (tmp_path / "invoice.pdf").write_text("%PDF")
    bills = read(bill_files.of_paths([tmp_path, tmp_path / "cost.csv"]))
    assert [str(total(bill)) for bill in bills] == ["1239.27", "1239.28"]
    with pytest.raises(TruecountError, match="Give the file"):
        bill_files.of_paths([])


@pytest.mark.slow
def test_the_command_stores_all_or_nothing(provider, cli, service, tmp_path):
    (good := tmp_path / "good.csv").write_text(ANTHROPIC_COSTS)
    (bad := tmp_path / "bad.csv").write_text(ANTHROPIC_COSTS.replace("0.07", "seven"))
    refused = cli("import", "bill", good, bad, "--keep-untraced")
    assert (refused.code, service.data("bills")["rows"]) == (2, [])
    assert "bad.csv, row 5, column 'cost_usd'" in refused.err
    assert "days with no traces" in cli("import", "bill", good).err
    assert "Imported a bill of $1,239.27" in cli("import", "bill", good, "--keep-untraced").out
    assert "Already imported" in cli("import", "bill", good, "--keep-untraced").out

    provider.replies = {COSTS: [FIRST, LAST], USAGE: [TOKENS]}
    fetch = ("import", "bill", "--provider", "openai", *PERIOD, "--keep-untraced", "--format", "json")
    assert cli(*fetch).data["billed_usd"] == 3.5
    stored = {(its["provider"], its["billed_usd"]) for its in service.data("bills")["rows"]}
    assert stored == {("anthropic", 1239.27), ("openai", 3.5), ("openai", None)}
    assert KEY not in service.log
