"""The user's configuration, read from the same text that the service is given."""

import csv
import re
import tomllib
from decimal import Decimal

from .reading import instant


class Config:
    def __init__(self, toml="", prices=""):
        self.toml = toml
        self.files = {"prices.csv": prices} if prices else {}
        tables = tomllib.loads(toml, parse_float=Decimal)
        self.sources = tables.get("sources", {})
        self.thresholds = tables.get("thresholds", {})
        self.labels = {
            word.lower(): outcome for outcome, words in tables.get("labels", {}).items() for word in words
        }
        self.shared_keys = tables.get("keys", {}).get("shared", [])
        self.voids = tables.get("void", [])
        self.prices = list(csv.DictReader(prices.splitlines()))

    def is_void(self, evaluation, revision, time):
        return any(
            void.get("evaluation", evaluation) == evaluation
            and void.get("grader_revision", revision) == revision
            and ("from" not in void or time >= instant(void["from"]))
            and ("to" not in void or time < instant(void["to"]))
            for void in self.voids
        )

    def key_space(self, service):
        return next((group[0] for group in self.shared_keys if service in group), service)

    def price(self, usage, models, tier, time):
        """What the tokens cost under the first of the models that has a price at that time, or None."""
        undated = [re.sub(r"-(\d{4}-\d\d-\d\d|\d{8})$", "", model) for model in models]
        for model in [*models, *undated]:
            rows = [row for row in self.prices if row["model"] == model and _holds_from(row) <= time]
            if rows:
                # These files have no rates for a tier, or for a cache that is kept for an hour.
                unknown = tier or usage["cache_write_1h"]
                return None if unknown else _charge(usage, max(rows, key=_holds_from))
        return None


def _holds_from(row):
    return instant(row["from"]) if row.get("from") else 0


def _charge(usage, row):
    counts = {name: usage[name] for name in ("output", "cache_read", "cache_write")}
    counts["input"] = usage["input"] - usage["cache_read"] - usage["cache_write"]
    total = sum(
        count * Decimal(row.get(f"{name}_usd_per_mtok") or row["input_usd_per_mtok"])
        for name, count in counts.items()
    )
    return round(total / 10**6, 12)
