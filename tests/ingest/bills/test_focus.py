"""The clouds' bills."""

import gzip
import io
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest

from tests.ingest.bills.samples import as_csv, days, encoded, focus_row, one, total, zipped
from truecount_ingest.bills import unpacking
from truecount_ingest.bills.reading import read
from truecount_queries.books.bills.exports import of_file, usage_usd
from truecount_queries.books.bills.precedence import standing
from truecount_queries.errors import Invalid, TooLarge

MONTH = {"ChargePeriodStart": "2026-10-01 00:00:00", "ChargePeriodEnd": "2026-11-01 00:00:00"}
MACHINE = {"ServiceName": "Amazon Elastic Compute Cloud", "ServiceCategory": "Compute"}
BEDROCK = {"ServiceName": "Amazon Bedrock"}
AZURE = {"ProviderName": "Microsoft", "ServiceName": "Azure AI Services"}
GOOGLE = {"ProviderName": "Google Cloud", "ServiceName": "Vertex AI"}
NOVA = BEDROCK | {"ResourceId": "arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-pro-v1:0"}


@pytest.mark.parametrize(
    ("seller", "description", "expected"),
    [
        ({}, "software usage|us-east-1|Million Cache Read Input Tokens", "aws claude-sonnet-4-5 cache_read"),
        ({}, "USE1-MP:USE1_CacheWrite1hInputTokenCount-Units", "aws claude-sonnet-4-5 cache_write_1h"),
        ({}, "Million Response Tokens Batch", "aws claude-sonnet-4-5 output batch"),
        (BEDROCK, "USE1-Claude3.5Sonnet-cache-write-input-token-count", "aws claude-sonnet-3-5 cache_write"),
        (BEDROCK, "$0.00006 per 1K input tokens for NovaLite in US East", "aws nova-lite input"),
        (BEDROCK, "USE1-Llama3-1-70B-output-tokens", "aws llama-3.1-70b output"),
        (BEDROCK, "EUW1-Unheard9-input-tokens", "aws input"),
        (BEDROCK, "Model inference", "aws"),
        (GOOGLE | {"ConsumedUnit": "1K tokens"}, "Unheard9 input", "google input"),
        (NOVA, "Output tokens", "aws nova-pro output"),
        (AZURE, "Azure OpenAI - gpt-4o-mini-0718-Inp-glbl Tokens - US East", "azure gpt-4o-mini input"),
        (AZURE, "gpt 4.1 cached Inp glbl Tokens", "azure gpt-4.1 cache_read"),
        (AZURE, "Azure OpenAI GPT5 - 5.4 pro Batch opt Dz 1M Tokens", "azure gpt-5.4-pro output batch"),
        (AZURE, "o1 1217 Outp Data Zone Tokens", "azure o1 output"),
        (AZURE, "text-embedding-3-small-glbl Tokens", "azure text-embedding-3-small input"),
        (GOOGLE, "Gemini 2.5 Flash Lite Text Input - Predictions", "google gemini-2.5-flash-lite input"),
        (GOOGLE, "Gemini 2.5 Flash GA Audio Input (Long)", "google gemini-2.5-flash input_audio"),
        (GOOGLE, "Gemini 2.5 Flash GA Input Text Caching", "google gemini-2.5-flash cache_read"),
        (GOOGLE, "output token count gemini 2.5 pro short input text", "google gemini-2.5-pro output"),
        (GOOGLE, "Claude Opus 4.1 Input Tokens", "google claude-opus-4-1 input"),
    ],
)
def test_the_model_is_found_in_the_clouds_words(seller, description, expected):
    bill = one(as_csv(focus_row(**seller, ChargeDescription=description)))
    [line] = bill.lines
    assert [bill.provider, *filter(None, (line.model_id, line.part, line.tier))] == expected.split()


def test_only_models_usage_is_usage():
    bill = one(
        as_csv(
            focus_row(),
            focus_row(BilledCost="-0.25", ChargeClass="Correction"),
            focus_row(**MACHINE, BilledCost="100", ChargePeriodEnd="NULL", ChargePeriodStart="2026-10-04"),
            focus_row(**MACHINE, **MONTH, BilledCost="20", ChargeCategory="Tax"),
            focus_row(ServiceName="Amazon SageMaker", ChargeDescription="ml.g5.xlarge hours", BilledCost="3"),
            focus_row(**MONTH, BilledCost="0.3", ChargeCategory="Tax"),
            focus_row(**MONTH, BilledCost="-1", ChargeCategory="Credit", ServiceName="NULL"),
            focus_row(**MONTH, BilledCost="500", ChargeCategory="Purchase"),
            focus_row(**MONTH, BilledCost="-2", ChargeClass="Correction"),
        )
    )
    totals = [str(total(bill, its)) for its in ("usage", "tax", "credit", "purchase", "adjustment")]
    assert totals == ["1.25", "0.3", "-1", "500", "-2"]
    assert (bill.left_out_rows, bill.left_out_usd, days(bill)) == (3, 123, [2, 3, 4])
    assert "example.com" not in repr(bill)


@pytest.mark.parametrize(("unit", "tokens"), [("1K tokens", 500), ("1M Tokens", 500_000), ("Units", None)])
def test_tokens_are_known_only_from_a_unit_that_says_so(unit, tokens):
    assert one(as_csv(focus_row(ConsumedUnit=unit))).lines[0].counts.get("input") == tokens


def test_a_later_invoice_amends_a_day_and_does_not_replace_it():
    late = one(as_csv(focus_row(BillingPeriodStart="2026-11-01 00:00:00")))
    assert (late.days, late.lines[0].day) == ((), date(2026, 10, 2))
    assert late.scope != one(as_csv(focus_row())).scope


@pytest.mark.parametrize("account", ["1234", "NULL"])
def test_a_correction_replaces_no_day_even_if_its_invoice_is_not_named(account):
    def on(day, **cells):
        period = {"ChargePeriodStart": day, "ChargePeriodEnd": "NULL", "BillingPeriodStart": "NULL"}
        return focus_row(**period, BillingAccountId=account, **cells)

    september = as_csv(on("2026-09-29"), on("2026-09-30"))
    october = as_csv(on("2026-09-29", ChargeClass="Correction", BilledCost="-0.5"), on("2026-10-01"))
    exports = [
        export
        for now, file in enumerate((september, october, october))
        for export in of_file(read(encoded(file)), account="", as_newest=False, now=now)
    ]
    assert sum(usage_usd(its.lines) for its in standing(exports)) == 4


def test_each_cloud_has_its_own_bill():
    rows = focus_row(), focus_row(**GOOGLE), focus_row(**MACHINE, ProviderName="Oracle")
    bills = read(encoded(as_csv(*rows)))
    assert [(bill.provider, bill.left_out_rows) for bill in bills] == [("aws", 1), ("google", 0)]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"BillingCurrency": "EUR"}, "row 2, column 'BillingCurrency': 'EUR' is another currency"),
        ({"BilledCost": "NULL"}, "row 2, column 'BilledCost': it has no value"),
        ({"ChargeCategory": "Gift"}, "row 2, column 'ChargeCategory'"),
        (MONTH, "not within one UTC day"),
        (BEDROCK | {"ChargeDescription": "USE1-Guardrail-TopicPolicyUnitsConsumed"}, "no charge for a model"),
        (MACHINE, "no charge for a model.*Elastic Compute"),
    ],
)
def test_refusals(cells, cause):
    with pytest.raises(Invalid, match=cause):
        one(as_csv(focus_row(**cells)))


def as_parquet(rows):
    typed = [
        row
        | {name: Decimal(row[name]) for name in ("BilledCost", "ListCost")}
        | {name: datetime.fromisoformat(row[name]).replace(tzinfo=UTC) for name in MONTH}
        | {"ResourceId": None, "Tags": {"owner": "ann"}}
        for row in rows
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(typed), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("seed", range(3))
def test_any_packing_gives_the_same_sum(seed, monkeypatch):
    chance = random.Random(seed)
    costs = [Decimal(chance.randint(-(10**6), 10**12)).scaleb(-10) for _ in range(30)]
    rows = [focus_row(BilledCost=str(cost)) for cost in costs]
    cut = chance.randint(1, 29)
    first, second = as_csv(*rows[:cut]), as_csv(*rows[cut:])
    packings = [
        as_parquet(rows),
        gzip.compress(encoded(as_csv(*rows))),
        zipped({"a/part_1_0001.csv": second, "a/manifest.json": "{}", "a/part_0_0001.csv": first}),
        zipped(
            {"x-00001.csv": first, "x-00001.csv.gz": gzip.compress(encoded(first)), "x-00002.csv": second}
        ),
    ]
    assert [total(one(data)) for data in packings] == [sum(costs)] * 4
    monkeypatch.setattr(unpacking, "MAX_ROWS", 5)  # so that it is read as a long file is
    assert total(one(as_csv(*rows))) == sum(costs)
    monkeypatch.setattr(unpacking, "MAX_LONG_ROWS", 29)
    with pytest.raises(TooLarge, match="over 29 rows"):
        one(as_csv(*rows))


@pytest.mark.parametrize("name", ["costs-00002.csv", "part_1_0001.csv"])
def test_a_later_part_alone_is_refused(name):
    with pytest.raises(Invalid, match="is missing"):
        one(zipped({name: as_csv(focus_row())}))


def test_damaged_parquet_is_refused():
    with pytest.raises(Invalid, match="damaged"):
        one(as_parquet([focus_row()])[:-20])


@pytest.mark.parametrize("saved", ["12345678901", "12345678901.0", "1.23457E+10"])
def test_an_export_that_a_spreadsheet_saved_again_counts_once(saved):
    files = (as_csv(focus_row(BillingAccountId=id, SubAccountId=id)) for id in ("012345678901", saved))
    exports = [of_file([one(its)], account="", as_newest=False, now=at)[0] for at, its in enumerate(files)]
    assert [its.export.id for its in standing(exports)] == [exports[1].id]
