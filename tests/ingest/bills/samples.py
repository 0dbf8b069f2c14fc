"""Made-up bills, in the providers' own shapes."""

import csv
import io
import json
import zipfile
from datetime import UTC, datetime
from decimal import Decimal

from truecount_ingest.bills.reading import read

OCTOBER = int(datetime(2026, 10, 1, tzinfo=UTC).timestamp())
DAY = 86_400

ANTHROPIC_COSTS = """\
usage_date_utc,model,workspace,api_key,usage_type,context_window,token_type,cost_usd,list_price_usd,cost_type,inference_geo,speed
2026-10-12,Claude Haiku 4.5,Default,ann-key,message,≤ 200k,input_no_cache,2.30,2.50,token,global,
2026-10-12,Claude Haiku 4.5,Default,ann-key,message,≤ 200k,input_no_cache,2.30,2.50,token,global,
2026-10-12,Claude Opus 4.8,Default,ann-key,message,≤ 200k,input_cache_write_1h,1234.50,1300.00,token,us,fast
2026-10-15,Claude Opus 4.8,Research,ann-key,batch,≤ 200k,output,0.07,0.07,token,global,
2026-10-15,--,Research,ann-key,--,--,--,0.10,0.10,web_search,--,
"""
OPENAI_COSTS = f"""\
start_time,end_time,start_time_iso,end_time_iso,amount_value,amount_currency,quantity,quantity_unit,line_item,project_id,organization_id,user_email
{OCTOBER},{OCTOBER + DAY},2026-10-01T00:00:00+00:00,2026-10-02T00:00:00+00:00,,,,,,,,
{OCTOBER + DAY},{OCTOBER + 2 * DAY},2026-10-02T00:00:00,2026-10-03T00:00:00,0.002878000000000000000000000000000001,usd,11512.0,tokens,"gpt-5-mini-2025-08-07, cached input",proj_a,org-acme,ann@example.com
{OCTOBER + DAY},{OCTOBER + 2 * DAY},2026-10-02T00:00:00,2026-10-03T00:00:00,0E-6176,usd,0.0,tokens,"gpt-5-mini-2025-08-07, output",proj_a,org-acme,ann@example.com
{OCTOBER + 2 * DAY},{OCTOBER + 3 * DAY},2026-10-03T00:00:00+00:00,2026-10-04T00:00:00+00:00,,,,,,,,
"""  # noqa: E501
OPENROUTER_CALLS = """\
generation_id,created_at,cost_total,cost_cache,byok_usage_inference,tokens_prompt,tokens_completion,tokens_reasoning,tokens_cached,model_permaslug,api_key_name
gen-1790899199-a,2026-10-01 23:59:59.189,0.001641,-0.006331,0,35985,647,40,35351,anthropic/claude-4.5-haiku-20251001,ann-key
gen-1791072000-b,2026-10-04 00:00:00.247,0,,0.25,10,5,0,0,openai/gpt-4.1-2025-04-14,ann-key
"""  # noqa: E501


def one(data):
    [bill] = read(encoded(data))
    return bill


def encoded(data):
    return data if isinstance(data, bytes) else (data if isinstance(data, str) else json.dumps(data)).encode()


def total(bill, category="usage"):
    return sum((line.billed_usd for line in bill.lines if line.category == category), Decimal(0))


def days(bill):
    return [day.day for day in bill.days]


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, encoded(data))
    return packed.getvalue()


def page(*buckets, more=None):
    return {"data": list(buckets), "has_more": bool(more), "next_page": more}


def openai_bucket(day, *results):
    start = OCTOBER + (day - 1) * DAY
    return {"object": "bucket", "start_time": start, "end_time": start + DAY, "results": list(results)}


def openai_cost(value, line_item="gpt-4.1-2025-04-14, input", **more):
    amount = {"value": value, "currency": "usd"}
    return {"object": "organization.costs.result", "amount": amount, "line_item": line_item, **more}


def anthropic_period(day, days=1):
    return {"starting_at": f"2026-10-{day:02}T00:00:00Z", "ending_at": f"2026-10-{day + days:02}T00:00:00Z"}


def anthropic_bucket(day, *results):
    return anthropic_period(day) | {"results": list(results)}


def anthropic_cost(cents, **more):
    stated = {"model": "claude-haiku-4-5-20251001", "cost_type": "tokens", "token_type": "output_tokens"}
    return (
        {"amount": cents, "currency": "USD", "service_tier": "standard", "workspace_id": None} | stated | more
    )


def focus_row(**cells):
    return {
        "BilledCost": "1.5",
        "BillingAccountId": "1234",
        "BillingCurrency": "USD",
        "BillingPeriodStart": "2026-10-01 00:00:00",
        "ChargeCategory": "Usage",
        "ChargeClass": "NULL",
        "ChargeDescription": "AWS Marketplace software usage|us-east-1|Million Input Tokens Global",
        "ChargePeriodStart": "2026-10-02 23:00:00",
        "ChargePeriodEnd": "2026-10-03 00:00:00",
        "ConsumedQuantity": "0.5",
        "ConsumedUnit": "Units",
        "ListCost": "2",
        "ProviderName": "AWS",
        "ResourceId": "NULL",
        "ServiceCategory": "AI and Machine Learning",
        "ServiceName": "Claude Sonnet 4.5 (Amazon Bedrock Edition)",
        "Tags": '{"owner": "ann@example.com"}',
    } | cells


def as_csv(*rows):
    writer = csv.DictWriter(text := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
