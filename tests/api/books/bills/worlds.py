"""Made-up calls, as traces and as the providers' exports."""

import csv
import io
import json
import random
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from tests.support.records import SECOND, Case, send

SONNET, DISPLAYED = "claude-sonnet-4-5-20250929", "Claude Sonnet 4.5"
LIST = (Decimal(3), Decimal(15))


@dataclass(frozen=True)
class Call:
    time: datetime
    input: int
    output: int
    id: str | None = None

    def usd(self, rates=LIST):
        return self.input * rates[0] / 10**6, self.output * rates[1] / 10**6


def calls_on(day, count=40, seed=""):
    """Each has a size and a shape of its own."""
    draw, morning = random.Random(f"{day}{seed}"), datetime.fromisoformat(f"{day}T08:00Z")
    return [
        Call(morning + timedelta(minutes=n), draw.randrange(5_000, 150_000), draw.randrange(500, 20_000))
        for n in range(count)
    ]


def days_from(first, count):
    return [str(date.fromisoformat(first) + timedelta(n)) for n in range(count)]


def trace(service, /, name, calls, model=SONNET, provider="anthropic", **more):
    case = Case(name, start=0)
    for number, call in enumerate(calls):
        stated = {"input": call.input, "output": call.output, "gen_ai.provider.name": provider} | more
        span = case.span(f"{number}/call", op="chat", model=model, **stated)
        span.start = int(call.time.timestamp()) * SECOND
        span.end = span.start + SECOND
        span.attributes |= {"gen_ai.response.id": call.id} if call.id else {}
    send(service, case.records)


def _by_day(calls):
    found = defaultdict(list)
    for call in calls:
        found[call.time.date()].append(call)
    return sorted(found.items())


def _csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def console_costs(calls, rates=LIST, *, listed=None, model=DISPLAYED, workspace="Default", **more):
    """Anthropic's export, rounded to cents. It has list prices only if `listed` gives their rates."""
    return _csv(
        [
            {"usage_date_utc": day, "model": model, "workspace": workspace, "token_type": part}
            | more
            | {"cost_usd": f"{sum(its.usd(rates)[at] for its in own):.2f}"}
            | ({"list_price_usd": f"{sum(its.usd(listed)[at] for its in own):.2f}"} if listed else {})
            for day, own in _by_day(calls)
            for at, part in enumerate(("input_no_cache", "output"))
        ]
    )


def console_tokens(calls, **more):
    return _csv(
        [
            {"usage_date_utc": day, "model_version": SONNET}
            | more
            | {"usage_input_tokens_no_cache": sum(its.input for its in own)}
            | {"usage_output_tokens": sum(its.output for its in own)}
            for day, own in _by_day(calls)
        ]
    )


def cost_report(calls):
    """Anthropic's reply, in cents and not grouped."""
    buckets = [
        {
            "starting_at": f"{day}T00:00:00Z",
            "ending_at": f"{day + timedelta(1)}T00:00:00Z",
            "results": [{"amount": str(100 * sum(sum(its.usd()) for its in own)), "currency": "USD"}],
        }
        for day, own in _by_day(calls)
    ]
    return json.dumps({"data": buckets, "has_more": False})


def activity(calls, rates=LIST):
    """OpenRouter's export, with a row for each call."""
    return _csv(
        [
            {
                "generation_id": call.id,
                "created_at": call.time.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S.000"),
                "cost_total": f"{sum(call.usd(rates)):.6f}",
                "tokens_prompt": call.input,
                "tokens_completion": call.output,
                "model_permaslug": "anthropic/claude-4.5-sonnet-20250929",
            }
            for call in calls
        ]
    )


def post(service, body, **parameters):
    return service.http.post("/api/v1/bills", content=body, params=parameters)


def imported(service, body, **parameters):
    response = post(service, body, **parameters)
    assert response.status_code == 200, (response.text, service.log)
    return response.json()


def period(first, days=1):
    return {"from": first, "to": days_from(first, days + 1)[-1]}


def rows_of(service, first, days=1, **filters):
    return service.data("reconciliation", **period(first, days), **filters)["rows"]


def codes(answer):
    return {warning["code"] for warning in answer["warnings"]}
