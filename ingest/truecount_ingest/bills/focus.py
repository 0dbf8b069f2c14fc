"""A cloud's bill in FOCUS, the FinOps Foundation's format. Only what is charged for models is kept."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, get_args

from truecount.pricing.usage import Counts
from truecount_ingest.bills.cloud_charges import Charge, model_charge
from truecount_ingest.bills.entries import (
    MAX_COUNT,
    NO_TOKENS,
    ZERO,
    Entry,
    days_spanned,
    hashed,
    with_wholes,
)
from truecount_queries.books.bills.lines import Bill, BillLine, Category
from truecount_queries.books.bills.models import model_id
from truecount_queries.errors import Invalid

_SELLERS = ("HostProviderName", "ProviderName", "InvoiceIssuerName", "ServiceProviderName", "PublisherName")
_DESCRIPTIONS = ("x_SkuMeterName", "ChargeDescription", "x_UsageType", "SkuMeter", "SkuId")
_PERIOD = ("ChargePeriodStart", "ChargePeriodEnd")
COLUMNS = (
    *_SELLERS,
    *_DESCRIPTIONS,
    *_PERIOD,
    *("BillingPeriodStart", "BillingAccountId", "SubAccountId", "BilledCost", "ListCost", "ChargeCategory"),
    *("ChargeClass", "ServiceCategory", "ServiceName", "ResourceId", "ConsumedQuantity", "ConsumedUnit"),
)
_PROVIDERS = {
    "aws": r"\baws\b|amazon|bedrock",
    "azure": "microsoft|azure",
    "google": r"google|\bgcp\b|vertex",
    "openrouter": "openrouter",
    "openai": "openai",
    "anthropic": "anthropic",
}
_MODEL_SERVICE = re.compile(
    "bedrock|openai|foundry|cognitive|azure ai|vertex|gemini api|generative|agent platform|claude", re.I
)
_NO_SERVICE = re.compile(r"^$|\b(tax|credits?|adjustments?)\b", re.IGNORECASE)
_TOKEN_UNIT = re.compile(r"(?:(\d[\d,]{0,12}) ?)?(k|m|thousand|million)?[ _]?tokens?", re.IGNORECASE)
_MULTIPLES = {"": 1, "k": 1000, "thousand": 1000, "m": 10**6, "million": 10**6}
_CATEGORIES: dict[str, Category] = {name: name for name in get_args(Category)} | {"refund": "credit"}
_LONGEST_TEXT = 300
# Saved again by a spreadsheet, an account's number may lose its first zeros, gain a point, or be shortened.
_NUMBER = re.compile(r"0*(\d+)(?:\.0)?")
_SHORTENED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


class _Account(NamedTuple):
    provider: str
    id: str
    # Late charges and corrections are for days of an earlier invoice. They add to it, and do not replace it.
    invoiced_from: date | None
    only_amends: bool  # these are corrections, in a file that does not say on which invoice they are


class _Topic(NamedTuple):
    day: date
    charge: Charge
    category: Category
    project: str


@dataclass
class _Sum:
    """An hourly export has a row for every resource, so rows are added up as they are read."""

    billed: Decimal = ZERO
    listed: Decimal | None = ZERO
    rounding: Decimal = ZERO
    tokens: Decimal | None = ZERO

    def add(self, entry: Entry) -> None:
        listed, tokens = entry.money_if_any("ListCost"), _tokens(entry)
        self.billed += entry.money("BilledCost")
        self.rounding += entry.source.rounding("BilledCost")
        self.listed = None if listed is None or self.listed is None else self.listed + listed
        self.tokens = None if tokens is None or self.tokens is None else self.tokens + tokens


@dataclass
class _Charges:
    days: set[date] = field(default_factory=set)
    sums: defaultdict[_Topic, _Sum] = field(default_factory=lambda: defaultdict(_Sum))


def read(entries: Iterable[Entry], format: str) -> list[Bill]:
    accounts: defaultdict[_Account, _Charges] = defaultdict(_Charges)
    left_out: Counter[str] = Counter()
    left_out_usd, name = ZERO, ""
    for entry in entries:
        name = name or entry.source.table.name
        invoiced = entry.time("BillingPeriodStart").date() if entry.text("BillingPeriodStart") else None
        provider = _provider(*map(entry.text, (*_SELLERS, "ServiceName")))
        only_amends = not invoiced and _is_correction(entry)
        number = _NUMBER.fullmatch(id := entry.text("BillingAccountId")[:_LONGEST_TEXT])
        charges = accounts[_Account(provider, number[1] if number else id, invoiced, only_amends)]
        day = entry.time("ChargePeriodStart").date()
        if not only_amends and day >= (invoiced or day) and entry.is_within_a_day(*_PERIOD):
            charges.days.add(day)
        if topic := _topic(entry, provider):
            charges.sums[topic].add(entry)
        else:
            left_out[entry.text("ServiceName")[:40]] += 1
            left_out_usd += entry.money("BilledCost")
    bills = [_bill(account, charges, format) for account, charges in accounts.items() if charges.sums]
    if left_out and not bills:
        services = ", ".join(repr(service) for service, _ in left_out.most_common(3))
        raise Invalid(
            f"{name} has no charge for a model: its rows are for other things, such as"
            f" {services}. Export the account that pays for Bedrock, Azure OpenAI or Vertex AI."
        )
    if len(bills) == 1 and any(_SHORTENED.fullmatch(its.id) for its in accounts):
        bills = [replace(bills[0], scope="")]  # or else it would add to the account's other exports
    counted = [replace(bill, left_out_rows=left_out.total(), left_out_usd=left_out_usd) for bill in bills[:1]]
    return counted + bills[1:]


@lru_cache(maxsize=1024)
def _provider(*names: str) -> str:
    """The cloud comes before the model's maker, since it is the cloud that bills."""
    text = " ".join(names).lower()
    known = next((provider for provider, pattern in _PROVIDERS.items() if re.search(pattern, text)), None)
    return known or re.sub(r"\W+", "-", next(filter(None, names), "unknown").lower())[:40]


def _topic(entry: Entry, provider: str) -> _Topic | None:
    service = entry.text("ServiceName")[:_LONGEST_TEXT]
    category = _CATEGORIES.get(entry.text("ChargeCategory").lower() or "usage")
    if category is None:
        cause = f"{entry.text('ChargeCategory')!r:.40} is none of Usage, Purchase, Tax, Credit and Adjustment"
        raise entry.refusal(cause, "ChargeCategory")
    sells_models = bool(_MODEL_SERVICE.search(service)) or provider in ("openai", "anthropic", "openrouter")
    charge = None
    if sells_models or entry.text("ServiceCategory").lower().startswith("ai "):
        texts = (entry.text(name)[:_LONGEST_TEXT] for name in ("ResourceId", *_DESCRIPTIONS, "ConsumedUnit"))
        charge = model_charge(service, *texts)
    if category != "usage" and (charge or sells_models or _NO_SERVICE.search(service)):
        charge = Charge(charge.model if charge else "", "other", "")
    if not charge:
        return None
    if category == "usage" and not entry.is_within_a_day(*_PERIOD):
        # Neither a month's correction nor a month of reserved capacity belongs to a day's calls.
        if _is_correction(entry):
            category = "adjustment"
        elif charge.part == "other":
            category = "purchase"
    day = entry.day(*_PERIOD) if category == "usage" else entry.time("ChargePeriodStart").date()
    return _Topic(day, charge, category, entry.hashed("SubAccountId"))


def _is_correction(entry: Entry) -> bool:
    return entry.text("ChargeClass").lower() == "correction"


def _tokens(entry: Entry) -> Decimal | None:
    """Each cloud picks its units. One such as `Units` says nothing of how many tokens it is."""
    unit = _TOKEN_UNIT.fullmatch(entry.text("ConsumedUnit"))
    if not unit or (quantity := entry.quantity("ConsumedQuantity")) is None:
        return None
    return quantity * int((unit[1] or "1").replace(",", "")) * _MULTIPLES[(unit[2] or "").lower()]


def _bill(account: _Account, charges: _Charges, format: str) -> Bill:
    lines = tuple(
        BillLine(
            topic.day,
            topic.charge.model,
            model_id(topic.charge.model),
            topic.charge.part,
            topic.charge.tier,
            topic.category,
            total.billed,
            total.listed,
            total.rounding,
            _counts(topic.charge.part, total.tokens),
            project=topic.project,
        )
        for topic, total in charges.sums.items()
    )
    days = days_spanned(charges.days)
    invoice = "corrections" if account.only_amends else account.invoiced_from or ""
    scope = hashed(f"{account.id} {invoice}".strip())
    return Bill(account.provider, "costs", format, tuple(sorted(days)), lines, scope)


def _counts(part: str, tokens: Decimal | None) -> Counts:
    if tokens is None or not 0 < tokens <= MAX_COUNT or part in ("", *NO_TOKENS):
        return {}
    return with_wholes({part: round(tokens)})
