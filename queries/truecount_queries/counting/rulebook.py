"""A configuration, made ready for counting."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import partial

from truecount.pricing.prices import PriceBook, Rates
from truecount.pricing.usage import PARTS
from truecount_queries.config import Config
from truecount_queries.counting.progress import Basis
from truecount_queries.rules.decisions.scales import source_of
from truecount_queries.rules.inputs.reading import Reader
from truecount_queries.rules.records import Finding


class Rulebook:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.basis = Basis.of(config)
        # The price list is left out, since the reader's config is sent to a worker with each round.
        self.reader = Reader(replace(config, price_list=None))
        # This is sent to a worker too, so it must be picklable.
        self.is_math = partial(_is_math, dict(config.sources))
        self.prices = PriceBook(config.prices, config.discounts, config.price_list)

    def last_stage(self, price_names: Iterable[str], scales: Iterable[str]) -> dict[str, object]:
        """The values that last_stage.sql takes, for rows that have these price names."""
        # The first name and the first rates are placeholders that price no call, so that no list is empty.
        names, rates, first_rates = [""], [Rates("", "")], [2, 2]
        for name in sorted(price_names):
            if name and (schedule := self.prices.schedule(name)):
                names.append(name)
                rates += schedule
                first_rates.append(len(rates) + 1)
        config = self.config
        sources, thresholds = config.sources, {**config.thresholds, **config.ceilings}
        values: dict[str, object] = {
            "mapped": list(sources),
            "sources": list(sources.values()),
            "limited": list(thresholds),
            "thresholds": [float(limit) for limit in thresholds.values()],
            "ceilings": list(config.ceilings),
            "scales": list(scales),
            "right_words": [word for word, is_right in config.labels.items() if is_right],
            "wrong_words": [word for word, is_right in config.labels.items() if not is_right],
            "price_names": names,
            "name_numbers": list(range(1, len(names) + 1)),
            "first_rates": first_rates,
            "origins": [its.origin for its in rates],
            "priced_as": [its.model for its in rates],
            "per_call": [_dollars(its.per_thousand_calls / 1000) for its in rates],
            "of_parts": [_dollars(its.for_one(part)) for its in rates for part in PARTS],
        }
        for condition in ("since", "daily_from", "daily_to", "above_tokens"):
            values[condition] = [getattr(its, condition) for its in rates]
        return values


def _is_math(sources: Mapping[str, str], finding: Finding) -> bool:
    """R4 takes evidence on an id from `math` grades alone."""
    return source_of(finding.evaluation, finding.source, finding.by_checker, sources) == "math"


def _dollars(rate: Decimal | None) -> str:
    """Writes a rate for the last stage, where -1 means that there is no rate."""
    return "-1" if rate is None else f"{rate:.21f}"
