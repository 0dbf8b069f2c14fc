"""Bills on a real service. Each test has days of its own."""

import csv
import re
import shlex
import time
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from tests.api.books.bills.worlds import (
    LIST,
    SONNET,
    activity,
    calls_on,
    codes,
    console_costs,
    console_tokens,
    cost_report,
    days_from,
    imported,
    period,
    post,
    rows_of,
    trace,
)
from tests.ingest.bills.samples import one
from tests.support.cases import PASS
from tests.support.paths import ROOT
from tests.support.records import SECOND, Case, send
from tests.support.service import shared
from tests.support.signoz import until
from truecount_queries.books.bills.exports import calls_by_day

slow = pytest.mark.slow
NO_PRICES = "model,input_usd_per_mtok,output_usd_per_mtok\nzz-other,1,1\n"
SLUG = "anthropic/claude-sonnet-4.5"


@pytest.fixture(scope="module")
def service(shared_serve):
    return shared_serve('prices = "prices.csv"', {"prices.csv": NO_PRICES})


def causes(service, first, days=1, **filters):
    return [row["cause"] for row in rows_of(service, first, days, **filters)]


def usd(calls):
    return pytest.approx(float(sum(sum(its.usd()) for its in calls)))


def with_ids(calls, name):
    return [replace(its, id=f"gen-{name}-{number:06}") for number, its in enumerate(calls)]


def test_a_real_bill(service, cli):
    folder, case = shared("data/anthropic-console-bill"), Case("real", start=0)
    for number, row in enumerate(csv.DictReader((folder / "calls.csv").read_text().splitlines())):
        read, written = int(row["cache_read_tokens"]), int(row["cache_write_5m_tokens"])
        case.span(
            f"{number}/call",
            at=datetime.fromisoformat(row["time"]).timestamp(),
            op="chat",
            model=row["model"],
            input=int(row["uncached_input_tokens"]) + read + written,
            output=int(row["output_tokens"]),
            cache_read=read,
            cache_write=written,
        )
    send(service, case.records)
    summer = period("2026-06-01", 60)
    spent = service.data("spend", **summer)["spend_usd"]

    answer = imported(service, (folder / "cost.csv").read_bytes())
    assert answer["data"]["billed_usd"] == 190.34
    [warning] = [its["message"] for its in answer["warnings"] if its["code"] == "untraced_days"]
    assert "2026-06-18 to 2026-06-20, 2026-06-22, 2026-06-24 to 2026-06-25, 2026-07-02 to" in warning

    data = service.data("reconciliation", **summer)
    assert (data["billed_usd"], data["price_rows"]) == (190.34, [])
    *agreeing, short = sorted((row for row in data["rows"] if row["calls"]), key=lambda row: row["gap_usd"])
    assert [(row["cause"], abs(row["gap_usd"]) < 0.01) for row in agreeing] == [("agrees", True)] * 5
    assert (short["day"], short["model"], short["billed_model"], short["cause"]) == (
        "2026-06-28",
        "claude-opus-4-8",
        "Claude Opus 4.8",
        "never_traced",
    )
    assert round(short["gap_usd"], 2) == 6.93
    untraced = [row for row in data["rows"] if row["billed_usd"] and not row["calls"]]
    assert {row["cause"] for row in untraced} == {"never_traced"}
    assert "claude-haiku-4-5-20251001" in {row["model"] for row in untraced}
    assert service.data("quality", **summer)["bill_gap"]["count"] == len(untraced) + 1
    assert service.data("spend", **summer)["spend_usd"] == spent
    shown = cli("reconciliation", "--from", "2026-06-28", "--to", "2026-06-29").out
    assert re.search(r"claude-opus-4-8 +never traced +\$8\.90 +\$1\.97 +\$6\.93", shown), shown


def test_a_bill_for_days_with_no_traces_is_refused_unless_kept(service):
    bill = console_costs(calls_on("2025-01-06"))
    refusal = post(service, bill)
    assert (refusal.status_code, refusal.json()["code"]) == (422, "no_traces")
    assert "days with no traces (2025-01-06" in refusal.json()["detail"]
    assert imported(service, bill, keep_untraced=True, dry_run=True)["data"]["billed_usd"] > 0
    assert post(service, bill + "2025-01-06,x,,output,nonsense\n", keep_untraced=True).status_code == 422
    assert "no_bill" in service.warnings("reconciliation", **period("2025-01-06"))
    assert service.data("quality", **period("2025-01-06"))["bill_gap"]["count"] == 0
    imported(service, bill, keep_untraced=True)
    assert causes(service, "2025-01-06") == ["never_traced"]


def test_nothing_counts_twice_and_a_withdrawal_restores(service):
    first, second, third = map(calls_on, days_from("2026-01-05", 3))
    trace(service, "twice", first + second + third)
    older = console_costs(first + second[:10])
    wrong = console_costs(first, model="Claude Opus 4.5")
    for bill in (older, older, cost_report(second + third), older):
        again = imported(service, bill)["data"]["already_imported"]
    assert again
    before = rows_of(service, "2026-01-05", 3)
    assert [(row["model"], row["cause"]) for row in before] == [(SONNET, "agrees"), *[(None, "agrees")] * 2]
    taken = imported(service, wrong, as_newest=True)["data"]
    assert taken["replaced_days"] == 1
    assert causes(service, "2026-01-05") == ["never_traced", "not_billed"]
    service.http.post(f"/api/v1/bills/{taken['id']}/withdraw").raise_for_status()
    assert rows_of(service, "2026-01-05", 3) == before
    assert service.http.post(f"/api/v1/bills/{taken['id']}/withdraw").status_code == 404


@slow
def test_organizations_add_up_by_their_keys_or_by_a_name(service):
    days = days_from("2026-01-12", 3)
    ours, theirs, third = ([its for day in days for its in calls_on(day, seed=seed)] for seed in "abc")
    trace(service, "accounts", ours + theirs + third)
    imported(service, console_costs(ours[:-9], api_key="prod"))
    assert imported(service, console_costs(theirs, api_key="research"))["data"]["replaced_days"] == 0
    stored, refusal = service.data("bills"), post(service, console_costs(third[:-9], api_key="prod"))
    assert (refusal.status_code, refusal.json()["code"]) == (422, "account_in_doubt")
    assert re.search(r"2026-01-12 to 2026-01-14 \(\$.*--account.*--as-newest", refusal.json()["detail"])
    assert service.data("bills") == stored
    imported(service, console_costs(third[:-9], api_key="prod"), account="o'brien")
    for fresh in (third, ours):
        assert "bill_replaced" in codes(imported(service, console_costs(fresh, api_key="prod")))
    assert causes(service, days[0], 3) == ["agrees"] * 3


@slow
def test_every_call_counts_once_on_its_own_day_under_its_seller(service):
    case = Case("sellers", start=int(datetime.fromisoformat("2026-01-19T12:00Z").timestamp()) * SECOND)
    call = {"op": "chat", "model": SONNET, "input": 100_000, "output": 0}
    case.span("ticket/agent", op="invoke_agent")
    case.span("ticket/monday", "ticket/agent", **call)
    case.span("ticket/tuesday", "ticket/agent", at=86_400, **call)
    case.log("ticket/agent", **PASS)
    case.log("ticket/tuesday", **PASS)
    case.span("judge/call", grader=True, **call)
    case.span("trial/call", layer="regression", **call)
    case.span("stated/call", op="chat", model="claude-sonnet-4-5", cost=0.3)
    case.span("bedrock/call", **call, **{"gen_ai.provider.name": "aws.bedrock"})
    case.span("stated_bedrock/call", **call, cost=0.4, **{"gen_ai.provider.name": "aws.bedrock"})
    case.span("vertex/call", **call, **{"gen_ai.response.id": "msg_vrtx_1"})
    case.span("slug/call", op="chat", model=SLUG, cost=0.3)
    case.span("nameless/call", op="chat", cost=7.0)
    for half in (case.records[::2], case.records[1::2]):
        send(service, half)
        service.get("spend")
    billed = [replace(its, input=400_000, output=0) for its in calls_on("2026-01-20", 1)]
    imported(service, console_costs(billed))
    answer = service.get("reconciliation", **period("2026-01-19", 2))
    [row] = answer["data"]["rows"]
    assert (row["day"], row["calls"], row["counted_usd"], row["cause"]) == ("2026-01-20", 4, 1.2, "agrees")
    assert codes(answer) == {"provider_assumed", "provider_unknown"}

    answer = service.get("reconciliation", **period("2026-01-20"), layer="regression")
    assert [(row["counted_usd"], row["cause"]) for row in answer["data"]["rows"]] == [(0.3, "filtered_out")]
    assert "bill_unfiltered" in codes(answer)
    assert "whole_days" in service.warnings("reconciliation", **period("2026-01-20"), tz="Asia/Seoul")


@slow
def test_calls_that_state_their_cost_keep_it_and_their_provider(service):
    calls = calls_on("2026-01-26", 3)
    trace(service, "direct", calls, cost=2.0)
    trace(service, "resold", calls_on("2026-01-26", 2, "resold"), provider="gcp.vertex_ai", cost=5.0)
    imported(service, console_costs(calls))
    answer = service.get("reconciliation", **period("2026-01-26"))
    data, [row] = answer["data"], answer["data"]["rows"]
    assert (row["model"], row["counted_usd"], row["cause"]) == (SONNET, 6, "different_rate")
    assert (data["unbilled_usd"], data["price_rows"], codes(answer)) == (10, [], set())


@slow
def test_the_causes_that_are_no_rate(service):
    twice, missing, late, early, lacking, azure = map(calls_on, days_from("2026-02-02", 6))
    last = replace(late[0], time=datetime.fromisoformat("2026-02-04T23:59:55Z"))
    copies = [replace(its, time=its.time + timedelta(minutes=70)) for its in twice[:5]]
    trace(service, "causes", twice + copies + missing[:30] + late[1:] + [last] + early + lacking)
    trace(
        service,
        "elsewhere",
        azure,
        provider="aws.bedrock",
        model="us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    )
    billed = twice + missing + late[1:] + [replace(last, time=early[0].time)] + early + lacking[:30] + azure
    imported(service, console_costs(billed))
    expected = ["counted_twice", "never_traced", "midnight", "midnight", "unknown", "never_traced"]
    assert causes(service, "2026-02-02", 6) == expected
    assert causes(service, "2026-02-04") == ["midnight"]

    before = rows_of(service, "2026-02-02", 6)
    assert "tokens_only" in codes(imported(service, console_tokens(billed)))
    after = rows_of(service, "2026-02-02", 6)
    assert [row["billed_usd"] for row in after] == [row["billed_usd"] for row in before]
    assert [row["cause"] for row in after] == [*expected[:4], "not_billed", "never_traced"]


@slow
def test_calls_under_the_wrong_provider_are_pointed_out(service):
    calls = calls_on("2026-02-16")
    trace(service, "gateway", calls, provider="our-gateway")
    trace(service, "gateway2", calls_on("2026-02-17"), provider="gcp.vertex_ai")
    imported(service, console_costs(calls + calls_on("2026-02-17")))
    assert causes(service, "2026-02-16", 2) == ["never_traced", "other_provider"]


@slow
def test_pasted_price_rows_close_the_gaps(service):
    days = [calls_on(day) for day in days_from("2026-03-02", 6)]
    trace(service, "rates", [call for day in days for call in day])
    trace(service, "batch", calls_on("2026-03-09"), tier="batch")
    trace(service, "unlisted", calls_on("2026-03-10"), model="claude-zz-1")
    cheaper, negotiated = tuple(rate * Decimal("0.85") for rate in LIST), (Decimal("2.2"), Decimal(13))
    for bill in (
        console_costs(days[0]),
        console_costs(days[1] + days[2], cheaper),
        console_costs(days[3]),
        console_costs(days[4] + days[5], negotiated, listed=LIST),
        console_costs(calls_on("2026-03-09"), (Decimal("1.5"), Decimal("7.5"))),
        console_costs(calls_on("2026-03-10"), (Decimal(7), Decimal(21)), model="Claude ZZ 1"),
    ):
        imported(service, bill)
    data = service.data("reconciliation", **period("2026-03-02", 9))
    rate = ["different_rate"] * 2
    assert [row["cause"] for row in data["rows"]] == ["agrees", *rate, "agrees", *rate, "agrees", "unpriced"]
    pasted = list(csv.DictReader(data["price_rows"]))
    assert [(its["from"][5:], its["input_usd_per_mtok"], its["output_usd_per_mtok"]) for its in pasted] == [
        ("03-03", "2.55", "12.75"),
        ("03-05", "3", "15"),
        ("03-06", "2.2", "13"),
        ("03-09", "1.5", "7.5"),
        ("03-10", "7", "21"),
    ]

    def reprice(text):
        before = service.get("bills")["query"]["config_sha256"]
        (service.folder / "prices.csv").write_text(text)
        deadline = time.monotonic() + 120
        while service.http.get("/api/v1/bills").json()["query"]["config_sha256"] == before:
            assert time.monotonic() < deadline
            time.sleep(0.2)

    try:
        reprice("\n".join(data["price_rows"]))
        assert causes(service, "2026-03-02", 9) == ["agrees"] * 8
    finally:
        reprice(NO_PRICES)


@slow
def test_calls_match_by_id(service, cli):
    calls = with_ids(calls_on("2025-11-03", 12), "match")
    untraced, unbilled, dearer, *rest = calls[1:4] + calls[:1] + calls[4:]
    late = replace(calls[0], id="gen-late", time=datetime.fromisoformat("2025-11-02T23:59:59Z"))
    before = replace(calls[0], id="gen-before", time=datetime.fromisoformat("2025-11-04T01:00Z"))
    next_day = with_ids(calls_on("2025-11-04", 3), "next")
    trace(
        service, "ids", [late, unbilled, replace(dearer, input=1), *rest, before, *next_day], SLUG, "openai"
    )
    billed = [replace(late, time=late.time + timedelta(seconds=2)), untraced, dearer, *rest]
    for bill in (activity(billed[:7]), activity(billed[4:]), activity(next_day)):
        imported(service, bill)
    row, partial = rows_of(service, "2025-11-02", 3)
    assert (row["provider"], row["model"], row["billed_usd"]) == ("openrouter", SLUG, usd(billed))
    counts = [row[f"{name}_calls"] for name in ("matched", "billed_only", "counted_only", "other_cost")]
    assert (counts, partial["cause"]) == ([11, 1, 1, 1], "partial_day")
    listed = cli("unmatched-calls", "--from", "2025-11-03", "--to", "2025-11-04", "--format", "json").data
    assert {
        its["match"]: (its["response_id"], datetime.fromisoformat(its["time"])) for its in listed["rows"]
    } == {
        "billed_only": (None, untraced.time),
        "counted_only": (unbilled.id, unbilled.time),
        "other_cost": (dearer.id, dearer.time),
    }
    assert "billed only" in cli("unmatched-calls", "--match", "billed_only").out


@slow
def test_the_ids_name_the_cause(service):
    some, cheap = (with_ids(calls_on(day, 6), day) for day in days_from("2025-11-10", 2))
    trace(service, "named", some[:4] + cheap, SLUG, "openrouter")
    imported(service, activity(some))
    imported(service, activity(cheap, (Decimal(2), Decimal(10))))
    assert causes(service, "2025-11-10", 2) == ["never_traced", "different_rate"]


@slow
def test_a_statement_says_what_share_it_accounts_for(service):
    days = [calls_on(day, 4) for day in days_from("2025-09-01", 3)]
    unbilled = [replace(its, input=7) for its in days[0]]
    trace(service, "share", days[0][:2] + days[1] + days[2])
    trace(service, "others", days[0][2:3])
    trace(service, "unbilled", unbilled, "gpt-4o", "openai", service="share")

    def share(name, **asked):
        asked = {"name": name, "service": "share", **period("2025-09-01", 30), **asked}
        service.http.post("/api/v1/statements", params=asked).raise_for_status()
        return service.data(f"statements/{name}")["bill"]

    assert share("unbilled") is None
    imported(service, console_costs(days[0] + days[1]))
    found = share("utc")
    assert (found["providers"], found["billed_days"]) == (["anthropic"], 2)
    assert found["counted_usd"] == pytest.approx(usd(days[0][:2] + days[1]).expected, abs=0.01)
    assert found["share"] == pytest.approx(found["counted_usd"] / found["billed_usd"])
    western = share("western", tz="America/New_York")
    assert (western["billed_days"], western["share"]) == (1, pytest.approx(1, abs=0.01))


@slow
def test_bills_are_in_backups(serve, service):
    calls = with_ids(calls_on("2025-12-01", 3), "erased")
    imported(service, activity(calls), keep_untraced=True)
    service.http.post("/api/v1/admin/backup", params={"name": "books"}).raise_for_status()
    restored = serve(flags=["--backup-dir", service.folder / "data/backups"])
    restored.http.post("/api/v1/admin/restore", params={"name": "books"}).raise_for_status()
    assert restored.data("bills") == service.data("bills")
    listed = restored.data("reconciliation/calls", **period("2025-12-01"))["rows"]
    assert sorted(datetime.fromisoformat(its["time"]) for its in listed) == [its.time for its in calls]


@slow
def test_no_part_of_an_erased_calls_id_stays_in_a_bill(service):
    calls = [replace(its, id=f"gen-17-{n}QZXWVJK") for n, its in enumerate(calls_on("2025-12-08", 3))]
    trace(service, "erased", calls, SLUG, "openrouter", service="erased")
    imported(service, activity(calls))
    assert causes(service, "2025-12-08") == ["agrees"]
    service.http.post("/api/v1/admin/forget", params={"service": "erased"}).raise_for_status()
    until(lambda: not service.data("admin/forget")["running"])
    listed = service.data("reconciliation/calls", **period("2025-12-08"))["rows"]
    assert [its["match"] for its in listed] == ["billed_only"] * 3
    assert "VJK" not in repr(listed) + repr(calls_by_day(one(activity(calls))))


@slow
def test_a_cause_that_dollars_cannot_tell_is_unknown_until_tokens_do(service):
    alike = [replace(its, input=100_000, output=20_000) for its in calls_on("2025-12-15", 10)]
    trace(service, "alike", alike)
    imported(service, console_costs(alike, tuple(rate / 2 for rate in LIST)))
    [row] = rows_of(service, "2025-12-15")
    assert (row["cause"], row["possible_causes"]) == ("unknown", ["different_rate", "counted_twice"])
    imported(service, console_tokens(alike))
    [row] = rows_of(service, "2025-12-15")
    assert (row["cause"], row["possible_causes"]) == ("different_rate", [])


@slow
def test_the_guides_examples_run(service, cli, tmp_path, monkeypatch):
    calls = calls_on("2026-10-05")
    trace(service, "guide", calls)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cost.csv").write_text(console_costs(calls))
    guide = (ROOT / "docs/guides/bills.md").read_text()
    lines = "".join(re.findall(r"```sh\n(.*?)```", guide, re.S)).splitlines()
    id = imported(service, console_costs(calls), dry_run=True)["data"]["id"]
    for line in lines:
        result = cli(*shlex.split(line.replace(" ID", f" {id}"), comments=True)[1:])
        assert (result.code, bool(result.out)) == (0, True), (line, result.err)
    assert rows_of(service, "2026-10-05") == []
