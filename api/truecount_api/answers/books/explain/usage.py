"""Turns the rows of the query `slices` into what the split takes."""

from collections import defaultdict
from collections.abc import Iterable

from truecount.pricing.prices import NO_MODEL, PriceBook
from truecount.pricing.usage import PARTS
from truecount_analysis.changes.rates import PER_CALL
from truecount_analysis.changes.sums import Calls, Model, Prices, Work
from truecount_api.answers.envelope import Row

UNCACHED = {
    "cache_read": "input",
    "cache_write": "input",
    "cache_write_1h": "input",
    "cache_audio_read": "input_audio",
    "cache_image_read": "input_image",
}


class Usage:
    def __init__(self, book: PriceBook, rows: Iterable[Row], time: int) -> None:
        """The rates are those of a short call at that time."""
        seen = {_model(name, price, used) for row in rows for name, price, used, *_ in row["models"]}
        # A model whose calls start to state their own cost is still the same model.
        self._same = {its: Model(its.name) for its in seen if its.has_usage and Model(its.name) in seen}
        listed = {}
        for model in sorted(its for its in seen if its.price_name):
            schedule = [its for its in book.schedule(model.price_name) if its.origin]
            if rates := max(schedule, key=lambda its: its.hold_for(1, time), default=None):
                of_parts = {part.name: float(rates.for_one(part) or 0) for part in PARTS}
                of_parts[PER_CALL] = float(rates.per_thousand_calls) / 1000
                listed[self._same.get(model, model)] = of_parts
        self.prices = Prices(UNCACHED, listed)

    def work(self, row: Row | None) -> Work:
        if not row:
            return Work()
        # A model has further entries for what was taken back, with negative figures.
        entries: defaultdict[Model, list[Calls]] = defaultdict(list)
        for name, price_name, has_usage, count, usd, usage in row["models"]:
            model = _model(name, price_name, has_usage)
            parts = {part.name: size for part, size in zip(PARTS, usage, strict=False) if size}
            entries[self._same.get(model, model)].append(Calls(count, usd, parts))
        calls = {model: whole for model, its in entries.items() if (whole := Calls.of_all(its)).number}
        priced, spend = row["decisions"] - row["unpriced_decisions"], float(row["spend"])
        return Work(priced, row["priced_correct"], spend, cache_hits=row["cache_hits"], calls=calls)


def _model(name: str, price_name: str, has_usage: int) -> Model:
    """The provider of calls that state their own cost has no bearing on their price."""
    return Model(name, "" if price_name.startswith(NO_MODEL) else price_name, bool(has_usage))
