"""Each provider's exports and replies give the right lines."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.ingest.bills.samples import (
    ANTHROPIC_COSTS,
    DAY,
    OCTOBER,
    OPENAI_COSTS,
    OPENROUTER_CALLS,
    anthropic_bucket,
    anthropic_cost,
    anthropic_period,
    days,
    one,
    openai_bucket,
    openai_cost,
    page,
    total,
)
from tests.support.service import shared
from truecount_queries.books.bills.models import model_id
from truecount_queries.errors import Invalid

ANTHROPIC_TOKENS = {
    "uncached_input_tokens": 1,
    "cache_read_input_tokens": 20,
    "cache_creation": {"ephemeral_5m_input_tokens": 300, "ephemeral_1h_input_tokens": 4000},
    "output_tokens": 5,
    "server_tool_use": {"web_search_requests": 2},
}


def test_a_real_console_bill():
    bill = one(shared("data/anthropic-console-bill/cost.csv").read_bytes())
    assert (bill.provider, total(bill), len(bill.days)) == ("anthropic", Decimal("190.34"), 16)
    for cell in json.loads(shared("data/anthropic-console-bill/expected.json").read_text())["computed"]:
        wanted = (cell["day"], model_id(cell["model"]))
        billed = sum(line.billed_usd for line in bill.lines if (str(line.day), line.model_id) == wanted)
        assert float(billed) == cell["billed_usd"]


def test_real_openrouter_activity():
    bill = one(shared("data/openrouter-activity/activity.csv").read_bytes())
    assert (bill.kind, total(bill), days(bill)) == ("calls", Decimal("0.037507"), [20, 24])
    assert len({line.response_id for line in bill.lines}) == 12


def test_anthropics_console_costs():
    bill = one(ANTHROPIC_COSTS)
    assert [(its.model_id, its.part, its.tier, str(its.billed_usd)) for its in bill.lines] == [
        ("claude-haiku-4-5", "input", "", "2.30"),
        ("claude-haiku-4-5", "input", "", "2.30"),
        ("claude-opus-4-8", "cache_write_1h", "fast", "1234.50"),
        ("claude-opus-4-8", "output", "batch", "0.07"),
        ("", "web_searches", "", "0.10"),
    ]
    first = bill.lines[0]
    assert (first.model, first.list_usd, first.rounding_usd) == ("Claude Haiku 4.5", 2.5, Decimal("0.005"))
    assert (days(bill), bill.notes) == ([12, 13, 14, 15], ())


def test_anthropics_older_columns():
    header = "usage_date_utc,model,workspace,api_key,usage_type,context_window,token_type,cost_usd,cost_type"
    [line] = one(f"{header}\n2026-02-01,Claude Opus 4.5,Default,k,message,,input_cache_read,1.65,token").lines
    assert (line.part, line.billed_usd, line.list_usd) == ("cache_read", Decimal("1.65"), None)


def test_anthropics_replies_are_in_cents():
    bill = one(page(anthropic_bucket(1), anthropic_bucket(2, anthropic_cost("150.25", service_tier="batch"))))
    [line] = bill.lines
    assert (line.billed_usd, line.rounding_usd) == (Decimal("1.5025"), 0)
    assert (line.model_id, line.part, line.tier, days(bill)) == (
        "claude-haiku-4-5",
        "output",
        "batch",
        [1, 2],
    )


def analytics_row(period, **group):
    cost = {"amount": "90", "list_amount": "100", "currency": "USD", "requests": 7}
    return period | {"group": {"model": "claude-opus-4-8", "actor": {"email": "a@b.c"}} | group, "cost": cost}


def test_anthropics_analytics():
    rows = page(analytics_row(anthropic_period(4)), analytics_row(anthropic_period(2)))
    bill = one(rows | {"data_refreshed_at": "2026-10-05T06:00:00Z"})
    line = bill.lines[0]
    assert (line.billed_usd, line.list_usd, line.requests, line.part) == (Decimal("0.9"), 1, 7, "")
    assert (days(bill), bill.as_of) == ([2, 3, 4], datetime(2026, 10, 5, 6, tzinfo=UTC))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (page(analytics_row(anthropic_period(1, days=7))), "not within one UTC day"),
        (page(analytics_row(anthropic_period(1), rbac_group_id="rbac_group_1")), "charged in both"),
        (page(analytics_row(anthropic_period(1)), more="next"), "incomplete"),
    ],
)
def test_analytics_that_would_give_a_wrong_day_are_refused(reply, cause):
    with pytest.raises(Invalid, match=cause):
        one(reply)


@pytest.mark.parametrize(
    "export",
    [
        "usage_date_utc,model_version,usage_input_tokens_no_cache,usage_input_tokens_cache_write_5m,"
        "usage_input_tokens_cache_write_1h,usage_input_tokens_cache_read,usage_output_tokens,web_search_count\n"
        '2026-10-01 12:00,claude-opus-4-8,1,300,"4,000",20,5,2',
        page(anthropic_bucket(1, ANTHROPIC_TOKENS | {"model": "claude-opus-4-8"})),
        page(anthropic_period(1) | {"group": {"model": "claude-opus-4-8"}, "usage": ANTHROPIC_TOKENS}),
    ],
    ids=["console", "report", "analytics"],
)
def test_anthropics_tokens_are_disjoint(export):
    bill = one(export)
    [line] = bill.lines
    assert (bill.kind, line.billed_usd, line.model_id) == ("usage", None, "claude-opus-4-8")
    parts = {"cache_read": 20, "cache_write": 4300, "cache_write_1h": 4000, "web_searches": 2}
    assert line.counts == {"input": 4321, "output": 5} | parts


def test_openais_cost_export():
    bill = one(OPENAI_COSTS)
    cached, output = bill.lines
    assert (cached.billed_usd, output.billed_usd) == (Decimal("0.002878000000000000000000000000000001"), 0)
    assert (cached.model_id, cached.counts) == ("gpt-5-mini", {"input": 11512, "cache_read": 11512})
    assert days(bill) == [1, 2, 3]
    assert bill.scope not in ("", one(OPENAI_COSTS.replace("org-acme", "org-other")).scope)


def test_openais_replies_are_in_dollars():
    results = openai_cost(0.1, quantity=1.5, quantity_unit="1000_tokens"), openai_cost("0.2")
    bill = one(page(openai_bucket(1, *results)))
    assert (total(bill), bill.lines[0].counts) == (Decimal("0.3"), {"input": 1500})


@pytest.mark.parametrize(
    ("line_item", "stated", "expected"),
    [
        ("gpt-4o-2024-08-06, input_tokens", {}, ("gpt-4o", "input", "")),
        ("priority | gpt-5.4, output, long context", {}, ("gpt-5.4", "output", "priority")),
        ("Batch API | gpt-4o-mini, cached input", {}, ("gpt-4o-mini", "cache_read", "batch")),
        ("gpt-6, cache writes", {}, ("gpt-6", "cache_write", "")),
        ("gpt-realtime-1.5 audio, cached input", {}, ("gpt-realtime-1.5", "cache_audio_read", "")),
        ("gpt-image-1 text, input", {}, ("gpt-image-1", "input", "")),
        ("ft-gpt-4o-2024-08-06, input", {"model": "gpt-4o"}, ("ft:gpt-4o", "input", "")),
        ("text-embedding-3-small", {}, ("text-embedding-3-small", "input", "")),
        ("web search tool calls", {}, ("", "web_searches", "")),
        ("assistants api | code interpreter", {}, ("", "other", "")),
        ("Some New Spelling", {"model": "o3", "token_type": "input_cached"}, ("o3", "cache_read", "")),
    ],
)
def test_openais_line_items(line_item, stated, expected):
    [line] = one(page(openai_bucket(1, openai_cost(1, line_item, **stated)))).lines
    assert (line.model_id, line.part, line.tier) == expected


def test_an_ungrouped_export_says_how_to_get_the_models():
    assert "grouped by model" in one(page(openai_bucket(1, openai_cost(1, None)))).notes[0]


def test_openais_input_includes_its_cache():
    bill = one(
        "start_time,end_time,num_model_requests,model,batch,input_tokens,output_tokens,input_cached_tokens\n"
        f"{OCTOBER},{OCTOBER + DAY},,,,,,\n{OCTOBER + DAY},{OCTOBER + 2 * DAY},4.0,o3,True,100.0,29.0,60.0"
    )
    [line] = bill.lines
    assert (bill.kind, days(bill), line.billed_usd) == ("usage", [1, 2], None)
    assert (line.requests, line.tier) == (4, "batch")
    assert line.counts == {"input": 100, "output": 29, "cache_read": 60}


def test_tokens_from_the_middle_of_a_day_do_not_stand_for_that_day():
    used = {"model": "o3", "input_tokens": 9, "num_model_requests": 1}
    bill = one(page(openai_bucket(1, used) | {"start_time": OCTOBER + 3600}, openai_bucket(2, used)))
    assert (days(bill), len(bill.lines)) == ([2], 1)
    assert "only a part of 2026-10-01" in bill.notes[0]


def test_openrouters_calls():
    bill = one(OPENROUTER_CALLS + OPENROUTER_CALLS.splitlines()[1])
    line, _ = bill.lines
    assert (total(bill), days(bill)) == (Decimal("0.001641"), [1, 4])
    assert (line.response_id, line.model_id) == ("gen-1790899199-a", "claude-haiku-4-5")
    assert line.counts == {"input": 35985, "output": 647, "reasoning": 40, "cache_read": 35351}
    assert bill.notes[0].startswith("$0.25 went through your own keys")


@pytest.mark.parametrize("saved", ["59:59.2", "10/1/2026 23:59"])
def test_openrouters_times_survive_excel(saved):
    line = one(OPENROUTER_CALLS.replace("2026-10-01 23:59:59.189", saved)).lines[0]
    assert line.time == datetime(2026, 10, 1, 23, 59, 59, tzinfo=UTC)


@pytest.mark.parametrize(
    "export",
    [
        "Date,Slug,Usage,BYOK Usage,Requests,Prompt Tokens,Completion Tokens,Reasoning Tokens\n"
        '"2026-10-12 00:00:00","anthropic/claude-opus-4.7","430.07","0","41","700","30","0"',
        '{"data": [{"date": "2026-10-12", "model_permaslug": "anthropic/claude-4.7-opus-20260416",'
        ' "usage": 430.07, "requests": 41, "prompt_tokens": 700, "completion_tokens": 30}]}',
    ],
    ids=["export", "reply"],
)
def test_openrouters_days(export):
    [line] = one(export).lines
    assert (line.model_id, line.billed_usd, line.requests) == ("claude-opus-4-7", Decimal("430.07"), 41)
    assert line.counts == {"input": 700, "output": 30}


@pytest.mark.parametrize("export", [ANTHROPIC_COSTS, OPENAI_COSTS, OPENROUTER_CALLS], ids=range(3))
def test_no_person_key_or_account_is_kept_by_name(export):
    kept = repr(one(export))
    assert [name for name in ("ann-key", "example.com", "acme", "proj_a", "Research") if name in kept] == []


SPELLINGS = {
    "claude-haiku-4-5": [
        "Claude Haiku 4.5",
        "claude-haiku-4-5-20251001",
        "anthropic/claude-4.5-haiku-20251001",
        "claude-haiku-4-5@20251001",
        "us.anthropic.claude-haiku-4-5-20251001-v1:0",
        "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-haiku-4-5-20251001-v1:0",
    ],
    "claude-sonnet-3-5": [
        "Claude Sonnet 3.5 2024-10-22",
        "claude-3-5-sonnet-latest",
        "claude-3-5-sonnet-v2@20241022",
        "Claude 3.5 Sonnet v2 (Amazon Bedrock Edition)",
    ],
    "claude-opus-4": ["Claude Opus 4", "claude-opus-4-0", "claude-opus-4-20250514"],
    "claude-opus-4-6": ["anthropic.claude-opus-4-6-v1", "claude-opus-4-6[1m]"],
    "gpt-4.1": ["GPT-4.1", "openai/gpt-4.1-2025-04-14"],
    "gpt-4.1-mini": ["gpt 4.1 mini"],
    "gpt-oss-120b": ["openai.gpt-oss-120b-1:0", "openai/gpt-oss-120b:free"],
    "ft:gpt-4o": ["ft:gpt-4o-2024-08-06:acme::abc", "ft-gpt-4o-2024-08-06"],
    "gemini-2.0-flash": ["models/gemini-2.0-flash-001", "Gemini 2.0 Flash"],
    "gemini-3-flash": ["gemini-3-flash-preview"],
    "llama-3.1-70b": ["meta.llama3-1-70b-instruct-v1:0", "meta-llama/llama-3.1-70b-instruct"],
    "mistral-large-2407": ["mistral.mistral-large-2407-v1:0", "Mistral Large 2407"],
    "command-r-plus": ["Cohere Command R+", "cohere.command-r-plus-v1:0"],
    "deepseek-v3": ["deepseek/deepseek-v3"],
    "": [" "],
}


@pytest.mark.parametrize("expected", SPELLINGS)
def test_a_models_spellings_meet(expected):
    assert {model_id(name) for name in (expected, *SPELLINGS[expected])} == {expected}
