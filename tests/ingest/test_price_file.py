from datetime import UTC, datetime
from decimal import Decimal

import pytest

from truecount.pricing.prices import Discount, Price
from truecount.pricing.usage import PARTS
from truecount_ingest.files.price_file import read_prices
from truecount_queries.config import ToolPrice
from truecount_queries.errors import Invalid

HEADER = "model,input_usd_per_mtok,output_usd_per_mtok"
CLEAN = f"{HEADER}\nlarge,2.5,10\nsmall,0.125,0\n"


def read(text):
    return read_all(text).models


def read_all(text):
    return read_prices(text.encode(), "prices.csv")


def test_the_docs_example(doc_example):
    since = datetime(2026, 3, 15, tzinfo=UTC)
    assert read(doc_example("reference/configuration.md", "csv")) == (
        Price("acme/large", *map(Decimal, ("2.5", "10", "0.25", "3.125"))),
        Price("acme/large", *map(Decimal, ("2", "8", "0.2", "2.5")), since),
        Price("local-llama", Decimal(0), Decimal(0)),
    )


def test_every_part_has_a_column():
    columns = [f"{part.name}_usd_per_{'mtok' if part.per == 10**6 else part.per}" for part in PARTS]
    [price] = read(f"model,{','.join(columns)}\nm,{','.join(map(str, range(len(PARTS))))}")
    assert (price.input, price.output, price.cache_read, price.cache_write) == (0, 1, 2, 3)
    assert price.other_parts == {part.name: nth for nth, part in enumerate(PARTS) if nth > 3}


@pytest.mark.parametrize("size", ["200000", '"200,000"', "200.000", "200k", "200000.0"])
def test_tiers_of_service_and_size(size):
    rows = f"m,1,2,Batch,\nm,2,4,standard,\nm,4,6,,{size}"
    found = read(f"{HEADER},service_tier,above_input_tokens\n{rows}")
    assert [(its.input, its.tier, its.above_tokens) for its in found] == [
        (2, "", 0),
        (4, "", 200_000),
        (1, "batch", 0),
    ]


def test_a_column_named_tier_is_read_only_for_a_service_tier():
    assert [its.tier for its in read(f"{HEADER},tier\na,1,2,batch\nb,1,2,premium")] == ["batch", ""]


def test_tools_and_discounts():
    found = read_all(
        f"{HEADER},tool,usd_per_call,provider,discount,from\nm,1,2,,,openai,,\n,,,search,0.005,tavily,,\n"
        ",,,,,AWS Bedrock,15%,2026-03-15\n,,,,,openai,0.1,"
    )
    assert found.models == (Price("m", Decimal(1), Decimal(2)),)
    assert found.tools == (ToolPrice("search", Decimal("0.005")),)
    since = datetime(2026, 3, 15, tzinfo=UTC)
    assert found.discounts == (Discount("aws", Decimal("0.15"), since), Discount("openai", Decimal("0.1")))
    assert read_all("tool,usd_per_call\nsearch,0.005").tools == found.tools


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        "sep=:\n" + CLEAN.replace(",", ":"),
        f'"Our" prices; by model, 2026\nModel\n,,\n{CLEAN}\n,,\n# checked in March\nTotal,2.625,10\n',
        f"{HEADER}\nlarge,2.5,10,\nsmall,0.125,0,\n",
        f"{HEADER},service,max_input_tokens,account,tools,providers,tool\nlarge,2.5,10,a,9,b,c,d,e\nsmall,0.125,0\n",
        CLEAN + CLEAN + "LARGE,2.50,10.0\n",
        'Output ($/MTok),Provider,Model,Input USD per MTok\n$0.00,x,small,"0,125"\n10 USD,y,large,$2.50\n',
        f"{HEADER},Notes on price,last_updated,Currency\nlarge,2.5,10,a,b,usd\nsmall,0.125,0\n",
    ],
)
def test_a_file_saved_another_way_reads_the_same(text):
    assert read(text) == (
        Price("large", Decimal("2.5"), Decimal(10)),
        Price("small", Decimal("0.125"), Decimal(0)),
    )


@pytest.mark.parametrize("column", ["valid_from", "Effective From", "since", "date"])
def test_the_date_column_has_synonyms(column):
    assert read(f"{HEADER},{column}\nm,1,2,2026-03-15")[0].since == datetime(2026, 3, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        ("model,input,output\nm,1,2", "no column for input_usd_per_mtok .*'input'"),
        (f"Title\n\n{HEADER}\nm,1,", "row 4, column 'output_usd_per_mtok': it has no value"),
        (f"{HEADER}\nm,cheap,2", "row 2, column 'input_usd_per_mtok': 'cheap' is not a number"),
        (f"{HEADER}\nm,2,50,10", "row 2: it has more cells"),
        (f"{HEADER},cache_read_usd_per_mtok\na,1,2,\nm,2,50,10,", "row 3: it has more cells"),
        (f"{HEADER},cache_read_usd_per_mtok\nm,2,50,10,", "row 2: it has more cells"),
        (f"{HEADER},cache_read_usd_per_mtok\nm,1.234,56,0.5,", "row 2: it has more cells"),
        (f"{HEADER}\na,1,2\n{HEADER},from\nb,1,2,2026-03-15", "row 3: it is another header than row 1's"),
        (f'{HEADER}\na,1,2\n"b,1,2\nc,1,2', "row 3: a quoted value"),
        (f"{HEADER}\nm,1,2\nM,1,3", "row 3, column 'model': .* row 2"),
        (f"{HEADER},from\nm,1,2,01/02/2026", "row 2, column 'from': .*ambiguous"),
        (f"{HEADER},from,since\n", "'from' and 'since' both"),
        (f"{HEADER},cache_raed_usd_per_mtok\n", "rename it to 'cache_read_usd_per_mtok'"),
        (f"{HEADER},form\n", "rename it to 'from'"),
        (f"{HEADER},valid_until\n", "column 'valid_until'"),
        (f"{HEADER},service_teir\n", "rename it to 'service_tier'"),
        (f"{HEADER},above_input_tokens\nm,1,2,1.5k", "not a number of tokens"),
        (f"{HEADER},discount\nm,1,2,10%", "column 'discount': it does not apply to a model"),
        (f"{HEADER},tool,usd_per_call\n,1,2,search,3", "it does not apply to a tool"),
        ("tool,usd_per_call\n,3", "column 'tool': it has no value"),
        ("tool,usd_per_call\na,3\na,4", "row 3, column 'tool': .* row 2"),
        ("provider,discount\nopenai,15", "write it like 15%"),
        ("provider,discount\nopenai,1", "write it like 15%"),
        ("provider,discount\nantropic,15%", "write 'anthropic'"),
        ("provider,discount\nbedrock,15%\naws,10%", "other rates in row 2"),
        (f"{HEADER},currency\nm,1,2,EUR", "not US dollars"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_cause(text, message):
    with pytest.raises(Invalid, match=f"^prices.csv.*{message}"):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_told_the_cure(encoding):
    with pytest.raises(Invalid, match="as UTF-8"):
        read_prices(f"{CLEAN}café,1,2".encode(encoding), "prices.csv")
