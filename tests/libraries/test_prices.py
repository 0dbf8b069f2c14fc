"""The schedule of rates, applied by the SQL that the count applies it with."""

import json
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ClauseEquals, StartDateConstraint, TieredPrices, TimeOfDateConstraint

from truecount.prices import Price, PriceBook, bundled_schedule
from truecount_queries import templates
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.config import Config
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.periods import nanoseconds
from truecount_queries.rules.decisions.costs import PRICE_NAME_JOINT
from truecount_queries.rules.inputs.usage import PICO, all_input_tokens
from truecount_queries.rules.records import Usage

NOW = datetime(2026, 9, 2, 12, tzinfo=UTC)
PRICING = """{% from 'counting/sql/last_stage.sql' import priced %}
SELECT toJSONString(arrayZip(item_priced_as, item_origins, arrayMap(toString, item_costs))) AS priced
FROM ({% call priced() %}
    SELECT JSONExtract({calls:String}, 'Array(Tuple(price_name String, start Int64,
        input_tokens Nullable(Int64), output_tokens Nullable(Int64),
        cache_read_tokens Int64, cache_write_tokens Int64, cost Nullable(Decimal(38, 12)),
        cost_origin String))') AS items
{% endcall %})"""


class Priced(NamedTuple):
    model: str
    origin: str
    cost: Decimal | None


def name_of(responding="", requested="", provider=""):
    return PRICE_NAME_JOINT.join((responding, requested, provider))


@pytest.fixture(scope="module")
def price_all(tmp_path_factory):
    """Each call is a price name, a time and four token counts."""
    sql = templates._environment.from_string(PRICING).render()
    with closing(Engine.in_folder(tmp_path_factory.mktemp("prices"), "prices")) as engine:

        def price_all(rules, calls):
            items = [(name, nanoseconds(at), *tokens, None, "") for name, at, tokens in calls]
            values = rules.last_stage({name for name, _, _ in calls}) | {"calls": json.dumps(items)}
            [row] = engine.rows(templates.filled(sql, values))
            return [
                Priced(model, origin, cost and Decimal(cost))
                for model, origin, cost in json.loads(row["priced"])
            ]

        yield price_all


@pytest.fixture
def price(price_all):
    def price(responding="", requested="", provider="", own=(), at=NOW, tokens=(1000, 100, 0, 0)):
        call = name_of(responding, requested, provider), at, tokens
        return price_all(Rulebook(Config(prices=tuple(own))), [call])[0]

    return price


def moments(model):
    """Times on both sides of each change of price."""
    times = {NOW}
    for entry in model.prices if isinstance(model.prices, list) else ():
        if isinstance(entry.constraint, StartDateConstraint):
            start = datetime(*entry.constraint.start_date.timetuple()[:3], tzinfo=UTC)
            times |= {start, start - datetime.resolution}
        elif isinstance(entry.constraint, TimeOfDateConstraint):
            times |= {NOW.replace(hour=hour, minute=minute) for hour in range(24) for minute in (0, 30)}
    return times


def input_sizes(price):
    tiered = (rate for rate in vars(price).values() if isinstance(rate, TieredPrices))
    return {1009} | {tier.start + step for rate in tiered for tier in rate.tiers for step in (0, 1)}


def test_our_sum_is_that_of_genai_prices_for_every_model(price_all):
    compared, tiered, timed = 0, 0, 0
    for provider in get_snapshot().providers:
        rules, calls, theirs = Rulebook(Config()), [], []
        # Some entries cannot be reached by any name, so here each is found by its id.
        rules._prices.schedule = {model.id: list(bundled_schedule(model)) for model in provider.models}.get
        for model in provider.models:
            for at in moments(model):
                price = model.get_prices(at)
                for size in input_sizes(price) if price.input_mtok is not None else ():
                    tokens = genai_prices.Usage(
                        input_tokens=size, output_tokens=53, cache_read_tokens=307, cache_write_tokens=101
                    )
                    theirs.append(model.calc_price(tokens, provider, genai_request_timestamp=at).total_price)
                    calls.append((model.id, at, (size, 53, 307, 101)))
                    compared, tiered, timed = compared + 1, tiered + (size != 1009), timed + (at != NOW)
        for call, ours, cost in zip(calls, price_all(rules, calls), theirs, strict=True):
            assert abs(ours.cost - cost) <= PICO / 2, (provider.id, call)
    assert compared > 2000
    assert min(tiered, timed) > 100


def test_a_name_that_a_provider_lists_finds_what_genai_prices_finds():
    book, compared = PriceBook(()), 0
    for provider in get_snapshot().providers:
        for model in provider.models[::5]:
            if model.match == ClauseEquals(model.id) and model.get_prices(NOW).input_mtok:
                theirs = get_snapshot().find_provider_model(model.id, None, provider.id, None)[1]
                ours = book.schedule(name_of(model.id, provider=provider.id))
                assert ours == list(bundled_schedule(theirs)), (provider.id, model.id)
                compared += 1
    assert compared > 200


SONNET_ON_BEDROCK = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


@pytest.mark.parametrize(
    ("provider", "name", "seller", "listed_as"),
    [
        ("openai", "gpt-4o-mini-2024-07-18", "openai", "gpt-4o-mini"),
        ("openai", "gpt-4o-2024-05-13", "openai", "gpt-4o-2024-05-13"),  # dearer than gpt-4o
        ("openai", "gpt-4.1-2031-01-31", "openai", "gpt-4.1"),
        ("OpenAI", "GPT-4o", "openai", "gpt-4o"),
        ("openai.responses", "gpt-4o", "openai", "gpt-4o"),
        ("strands-agents", "gpt-4o", "openai", "gpt-4o"),
        ("", "text-embedding-3-small", "openai", "text-embedding-3-small"),
        ("openai", "deepseek-chat", "deepseek", "deepseek-chat"),
        ("", "anthropic/claude-sonnet-4.6", "openrouter", "anthropic/claude-sonnet-4.6"),
        ("openai", "anthropic/claude-sonnet-4-6", "anthropic", "claude-sonnet-4-6"),
        ("", "openrouter/anthropic/claude-sonnet-4.6", "openrouter", "anthropic/claude-sonnet-4.6"),
        ("openrouter", "gpt-4o-mini", "openai", "gpt-4o-mini"),
        ("deepseek", "deepseek/deepseek-chat", "deepseek", "deepseek-chat"),
        ("groq", "openai/gpt-oss-120b", "groq", "openai/gpt-oss-120b"),
        ("", "groq/openai/gpt-oss-120b", "groq", "openai/gpt-oss-120b"),
        ("aws.bedrock", SONNET_ON_BEDROCK, "aws", SONNET_ON_BEDROCK),
        ("strands-agents", SONNET_ON_BEDROCK, "aws", SONNET_ON_BEDROCK),
        ("anthropic", SONNET_ON_BEDROCK, "aws", SONNET_ON_BEDROCK),
        ("", f"bedrock/{SONNET_ON_BEDROCK}", "aws", SONNET_ON_BEDROCK),
        ("strands-agents", "us.amazon.nova-pro-v1:0", "aws", "amazon.nova-pro-v1:0"),
        ("azure.ai.openai", "gpt-35-turbo", "azure", "gpt-3.5-turbo"),
        ("azure.ai.inference", "Phi-4", "azure", "phi-4"),
        ("", "azure/gpt-4o", "azure", "gpt-4o"),
        ("gcp.vertex_ai", "claude-opus-4-5@20251101", "google", "claude-opus-4-5"),
        ("gcp.vertex_ai", "publishers/google/models/gemini-2.5-flash", "google", "gemini-2.5-flash"),
        ("gcp.gemini", "models/gemini-2.5-flash-lite", "google", "gemini-2.5-flash-lite"),
    ],
)
def test_a_name_finds_its_sellers_price(price, provider, name, seller, listed_as):
    tokens = genai_prices.Usage(input_tokens=1000, output_tokens=100)
    theirs = genai_prices.calc_price(tokens, listed_as, provider_id=seller, genai_request_timestamp=NOW)
    ours = price(name, provider=provider)
    assert (ours.model, ours.cost) == (theirs.model.id, theirs.total_price)


@pytest.mark.parametrize(
    ("provider", "responding", "requested"),
    [
        ("openai", "house-model-7b", ""),
        ("openai", "gpt-5-ultra", ""),
        ("azure.ai.openai", "", "gpt-4o-prod"),
        ("openai", "whisper-1", ""),  # billed by the minute
        # Self-hosted
        ("ollama", "deepseek-r1", ""),
        ("ollama.chat", "deepseek-r1", ""),
        ("ollama_chat", "deepseek-r1", ""),
        ("hosted_vllm", "deepseek-r1", ""),
        ("lm_studio", "mistral-nemo", ""),
        ("", "deepseek-r1", "ollama/deepseek-r1"),
        ("openai", "llama3.2", ""),
        ("openai", "Qwen/Qwen3-32B", ""),
        # Another model's name, and then a size
        ("openai", "deepseek-r1:8b", ""),
        ("openai", "deepseek-r1-distill-qwen-7b", ""),
        ("gcp.gemini", "gemini-1.5-flash-8b", ""),
        # Listed, but not by this host
        ("groq", "deepseek-chat", ""),
        ("aws.bedrock", "qwen/qwen3-32b", ""),
    ],
)
def test_no_price_is_borrowed_from_another_model_or_host(price, provider, responding, requested):
    assert price(responding, requested, provider)[1:] == ("unknown", None)


def test_a_free_tier_is_free(price):
    assert price("deepseek/deepseek-r1:free", provider="openrouter").cost == 0


def test_the_responding_model_comes_before_the_requested(price):
    assert price("gpt-4o-mini", "gpt-4o").model == "gpt-4o-mini"
    assert price("my-deployment", "gpt-4o").model == "gpt-4o"


def own(model, rate=1, since=None):
    return Price(model, Decimal(rate), Decimal(0), since=since)


def test_the_users_rows_are_tried_by_exact_names_and_then_without_dates(price):
    names = ["wren-2026-01-05", "finch-20260105", "Wren", "finch"]
    for first in range(len(names)):
        rows = [own(name) for name in reversed(names[first:])]
        assert price("wren-2026-01-05", "finch-20260105", own=rows).model == names[first]


def test_the_users_price_wins_from_its_date_on(price):
    march, june = datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 6, 1, tzinfo=UTC)
    rows = [own("gpt-4o", 8, june), own("gpt-4o", 9, march)]
    times = (march - datetime.resolution, march, june - datetime.resolution, june)
    found = [price("gpt-4o-2024-08-06", own=rows, at=at, tokens=(10**6, 0, 0, 0)) for at in times]
    assert [rate.origin for rate in found] == ["bundled_price", *["user_price"] * 3]
    assert [rate.cost for rate in found] == [Decimal("2.5"), 9, 9, 8]


def test_the_user_can_price_a_self_hosted_model(price):
    assert price("deepseek-r1", provider="ollama", own=[own("deepseek-r1", 2)]).cost == Decimal("0.002")


@pytest.mark.parametrize(
    ("cache_rates", "tokens", "micro_usd"),
    [
        ((None, None), (1000, 100, 600, 300), 2000 + 1000),
        ((Decimal(0), Decimal(3)), (1000, 100, 600, 300), 200 + 900 + 1000),
        ((Decimal(1), Decimal(3)), (10, 100, 600, 300), 20 + 600 + 900 + 1000),  # the cache stated apart
    ],
)
def test_the_users_cache_rates(price, cache_rates, tokens, micro_usd):
    stated = Usage("", "", *tokens[:2], "", "", *tokens[2:])
    rows = [Price("wren", Decimal(2), Decimal(10), *cache_rates)]
    assert price("wren", own=rows, tokens=(all_input_tokens(stated), *tokens[1:])).cost * 10**6 == micro_usd
