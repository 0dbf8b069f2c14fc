"""Turns the rows of the query `slices` into what the split takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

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
    def __init__(self, book: PriceBook, sides: Sequence[Sequence[Row]], time: int) -> None:
        """`sides` has each period's rows. The rates are those of a short call at that time."""
        before, after = map(_models, sides)
        seen = before | after
        # Tokens that only one period states cannot be compared, so those models are taken call by call.
        self._by_call = _without_usage(before) | _without_usage(after)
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
            if name in self._by_call:
                model, parts = Model(name, has_usage=False), {}
            entries[self._same.get(model, model)].append(Calls(count, usd, parts))
        calls = {model: whole for model, its in entries.items() if (whole := Calls.of_all(its)).number}
        priced, spend = row["decisions"] - row["unpriced_decisions"], float(row["spend"])
        return Work(priced, row["priced_correct"], spend, cache_hits=row["cache_hits"], calls=calls)


def _models(rows: Iterable[Row]) -> set[Model]:
    calls: Counter[Model] = Counter()
    for name, price_name, has_usage, count, *_ in (entry for row in rows for entry in row["models"]):
        calls[_model(name, price_name, has_usage)] += count
    return set(+calls)


def _without_usage(models: set[Model]) -> set[str]:
    return {its.name for its in models} - {its.name for its in models if its.has_usage}


def _model(name: str, price_name: str, has_usage: int) -> Model:
    """The provider of calls that state their own cost has no bearing on their price."""
    return Model(name, "" if price_name.startswith(NO_MODEL) else price_name, bool(has_usage))
