"""The schedule of rates, applied by the SQL that the count applies it with."""

import json
import random
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ClauseEquals, StartDateConstraint, TieredPrices, TimeOfDateConstraint

from truecount.pricing.listings import Listing
from truecount.pricing.prices import PRICE_NAME_JOINT, Discount, Price, PriceBook, listed_schedule
from truecount.pricing.usage import PARTS, apart, completed
from truecount_queries import templates
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.config import Config
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.periods import nanoseconds
from truecount_queries.rules.inputs.usage import PICO

NOW = datetime(2026, 9, 2, 12, tzinfo=UTC)
LATER = datetime(2030, 1, 1, 12, tzinfo=UTC)
TIER_KEYS = {"service_tier", "processing", "speed"}
PRICING = """{% from 'counting/sql/last_stage.sql' import priced %}
SELECT toJSONString(arrayZip(item_priced_as, item_origins, arrayMap(toString, item_costs))) AS priced
FROM ({% call priced() %}
    SELECT JSONExtract({calls:String}, 'Array(Tuple(price_name String, start Int64,
        input_tokens Nullable(Int64), parts Array(Int64), cost Nullable(Decimal(38, 12)),
        cost_origin String))') AS items
{% endcall %})"""


class Priced(NamedTuple):
    model: str
    origin: str
    cost: Decimal | None


def name_of(responding="", requested="", provider="", tier=""):
    return PRICE_NAME_JOINT.join((responding, requested, provider, tier))


@pytest.fixture(scope="module")
def price_all(tmp_path_factory):
    """Each call is a price name, a time and its counts by part."""
    sql = templates._environment.from_string(PRICING).render()
    with closing(Engine.in_folder(tmp_path_factory.mktemp("prices"), "prices")) as engine:

        def price_all(rules, calls):
            items = [(name, nanoseconds(at), its["input"], apart(its), None, "") for name, at, its in calls]
            values = rules.last_stage({name for name, _, _ in calls}, ()) | {"calls": json.dumps(items)}
            [row] = engine.rows(templates.filled(sql, values))
            return [
                Priced(model, origin, cost and Decimal(cost))
                for model, origin, cost in json.loads(row["priced"])
            ]

        yield price_all


@pytest.fixture
def price(price_all):
    def price(responding="", requested="", provider="", own=(), at=NOW, tokens=(1000, 100), tier="", off=()):
        counts = completed(dict(zip(("input", "output", "cache_read", "cache_write"), tokens, strict=False)))
        rules = Rulebook(Config(prices=tuple(own), discounts=tuple(off)))
        [priced] = price_all(rules, [(name_of(responding, requested, provider, tier), at, counts)])
        names = {"response_model": responding, "request_model": requested, "provider": provider}
        assert rules.prices.cost(counts, **names, tier=tier, time_ns=nanoseconds(at)) == priced.cost
        return priced

    return price


def moments(model):
    """Times on both sides of each change of price."""
    times = {NOW, LATER}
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


class Call(NamedTuple):
    listing: Listing
    context: dict
    at: datetime
    counts: dict

    @property
    def tier(self):
        return next(iter(self.context.values()), "")

    @property
    def our_cost(self):
        schedule = listed_schedule(self.listing, self.tier)
        rates = next(its for its in schedule if its.hold_for(self.counts["input"], nanoseconds(self.at)))
        return rates.cost(self.counts) if rates.origin else None


def some_counts(draw, parts, size):
    """Each part has some tokens that are in no narrower one."""
    counts = dict.fromkeys(("input", "output"), 0)
    for part in parts:
        own = draw.randrange(1, 90)
        for name in (part.name, *part.within):
            counts[name] = counts.get(name, 0) + own
    return counts | {"input": size}


def has_rate(price, part):
    key = f"{part.unit}_kcount" if part.per == 1000 else part.unit.replace("_tokens", "_mtok")
    return vars(price).get(key) is not None


@pytest.fixture(scope="module")
def calls():
    """For every model, tier, size and period: all parts that have a rate, and those that take another's."""
    draw, found = random.Random(1), []
    for provider in get_snapshot().providers:
        for model in provider.models:
            variants = [its for its in model.price_variants or () if its.when.keys() <= TIER_KEYS]
            for context in [{}, *(its.when for its in variants if "default" not in its.when.values())]:
                for at in [LATER] if context else sorted(moments(model)):
                    price = model.get_prices(at, context)
                    rated = [part for part in PARTS if has_rate(price, part)]
                    plain = [part for part in PARTS[:5] if part not in rated]
                    for size in sorted(input_sizes(price)) if price.input_mtok is not None else ():
                        counts = some_counts(draw, rated + plain, size)
                        found.append(Call(Listing(provider, model), context, at, counts))
    return found


def test_our_sum_is_that_of_genai_prices_for_every_model_part_and_tier(calls):
    for call in calls:
        usage = genai_prices.Usage(**{part.unit: call.counts.get(part.name, 0) for part in PARTS})
        seller, model = call.listing
        theirs = model.calc_price(usage, seller, genai_request_timestamp=call.at, price_context=call.context)
        assert abs(call.our_cost - theirs.total_price) <= PICO / 2, (seller.id, model.id, call[1:])
    assert len(calls) > 2000
    assert {call.tier for call in calls} >= {"", "batch", "flex", "priority", "fast"}
    assert {name for call in calls for name in call.counts} == {part.name for part in PARTS}
    assert sum(call.counts["input"] != 1009 for call in calls) > 100


def test_the_last_stage_gives_what_the_price_book_gives(price_all, calls):
    draw = random.Random(2)
    sample = draw.sample(calls, 150)
    for tier in sorted({call.tier for call in calls}):
        sample += [call for call in calls if call.tier == tier][:: 1 if tier == "fast" else 40][:20]
    for part in PARTS:
        sample += [call for call in calls if part.name in call.counts][-3:]
        # Most models have no rate for it.
        sample += [call._replace(counts=some_counts(draw, [part], 1009)) for call in draw.sample(calls, 3)]
    rules = Rulebook(Config(discounts=(Discount("google", Decimal("0.123456789")),)))
    named = [
        (name_of(its.listing.model.id, "", its.listing.seller.id, its.tier), its.at, its.counts)
        for its in sample
    ]
    in_sql = [priced.cost for priced in price_all(rules, named)]
    for call, cost in zip(sample, in_sql, strict=True):
        listing, _, at, counts = call
        names = {"response_model": listing.model.id, "provider": listing.seller.id, "tier": call.tier}
        assert rules.prices.cost(counts, **names, time_ns=nanoseconds(at)) == cost, (names, counts)
    assert 10 < in_sql.count(None) < len(sample) / 3


def test_a_name_that_a_provider_lists_finds_what_genai_prices_finds():
    book, compared = PriceBook(()), 0
    for provider in get_snapshot().providers:
        for model in provider.models[::5]:
            if model.match == ClauseEquals(model.id) and model.get_prices(NOW).input_mtok:
                theirs = Listing(*get_snapshot().find_provider_model(model.id, None, provider.id, None))
                ours = book.schedule(name_of(model.id, provider=provider.id))
                assert ours == list(listed_schedule(theirs)), (provider.id, model.id)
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
        ("langchain", "gpt-4o", "openai", "gpt-4o"),
        ("LiteLLM", "claude-sonnet-4-6", "anthropic", "claude-sonnet-4-6"),
        ("gcp.vertex.agent", "gpt-4o", "openai", "gpt-4o"),
        ("gcp.vertex.agent", "gemini-2.5-flash", "google", "gemini-2.5-flash"),
        ("anthropic.messages", "claude-sonnet-4-6", "anthropic", "claude-sonnet-4-6"),
        ("google.generative-ai", "gemini-2.5-flash", "google", "gemini-2.5-flash"),
        ("gcp.gen_ai", "gemini-2.5-flash", "google", "gemini-2.5-flash"),
        ("x_ai", "grok-3", "x-ai", "grok-3"),
        ("az.ai.inference", "Phi-4", "azure", "phi-4"),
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
        ("fireworks", "gpt-4o", ""),
        ("gcp.vertex_ai", "deepseek-chat", ""),
        # A host that the list does not know
        ("deepinfra", "deepseek-chat", ""),
        ("deepinfra", "deepseek/deepseek-chat", ""),
        ("my-gateway", "gpt-4o", ""),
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
    rows = [Price("wren", Decimal(2), Decimal(10), *cache_rates)]
    assert price("wren", own=rows, tokens=tokens).cost * 10**6 == micro_usd


def test_a_reseller_does_not_get_the_makers_tiers(price):
    assert price("gpt-4.1", provider="openai", tier="batch", at=LATER).cost == Decimal("0.0014")
    assert price("gpt-4.1-2025-04-14", provider="azure", at=LATER).cost is not None
    assert price("claude-sonnet-4-6", provider="azure", at=LATER).cost is not None
    assert price("claude-sonnet-4-6", provider="azure", tier="batch", at=LATER).cost is None


def test_a_tier_does_not_lead_past_the_users_price(price):
    rows = [own("gpt-4.1", 9, NOW), Price("gpt-4.1", Decimal(20), Decimal(0), tier="priority")]
    assert price("gpt-4.1", own=rows, tier="priority").cost == Decimal("0.02")
    assert price("gpt-4.1", own=rows, tier="batch").origin == "unknown"
    assert price("gpt-4.1", own=rows, tier="batch", at=NOW - datetime.resolution).origin == "bundled_price"


def test_the_users_rates_for_long_inputs_hold_for_the_whole_call(price):
    rows = [own("wren", 1), own("wren", 2, NOW), Price("wren", Decimal(5), Decimal(0), above_tokens=1000)]
    assert [price("wren", own=rows, tokens=(size, 0)).cost * 10**6 for size in (1000, 1001)] == [2000, 5005]


def test_a_discount_is_off_one_sellers_list_prices_from_its_date(price):
    off = [Discount("openai", Decimal("0.2"), NOW), Discount("openai", Decimal("0.5"), LATER)]
    costs = [price("gpt-4o", off=off, at=at).cost for at in (NOW - datetime.resolution, NOW, LATER)]
    assert costs == [Decimal("0.0035"), Decimal("0.0028"), Decimal("0.00175")]
    assert price("gpt-4o", provider="azure-openai", off=off).cost == Decimal("0.0035")
    assert price("gpt-4o", own=[own("gpt-4o")], off=off).cost == Decimal("0.001")
