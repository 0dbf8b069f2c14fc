"""Ingest, answers and memory, beside a large store that is really counted."""

import random
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from statistics import median

from bench import baselines, measure
from bench.history import History, prices
from bench.ingest import Store
from bench.measure import Result
from truecount_queries.clickhouse.lost_writes import KEEP_REPLACED_SECONDS

CUT_WEEK = {"from": "2026-10-01T07:17:00Z", "to": "2026-10-08T19:43:00Z"}
LAST_WEEK = {"from": "2026-10-14T09:30:00Z", "to": "2026-10-21T09:30:00Z"}
HALVES = {"by": "period", "baseline": "..2026-10-06", "candidate": "2026-10-06.."}
OTHER_ANSWERS = {
    "Headline of one label": ("headline", {"label.customer": "customer-7"}),
    "Headline of a week cut inside hours": ("headline", CUT_WEEK),
    "Headline with an interval over cases": ("headline", {"layer": "regression"}),
    "Breakdown by a label": ("breakdown", {"by": "label.customer"}),
    "Breakdown by day": ("breakdown", {"by": "day"}),
    "`/quality`": ("quality", {}),
    "`/trials`": ("trials", {"layer": "regression"}),
    "`/compare` of two models": ("compare", {"baseline": "model-1", "candidate": "model-2"}),
    "`/compare` of two runs": ("compare", {"by": "run", "baseline": "run-0", "candidate": "run-1"}),
    "`/compare` of the month's halves": ("compare", HALVES),
    "`/drift`": ("drift", LAST_WEEK),
    "`/routing`": ("routing", {}),
    "`/cascades`": ("cascades", {"layer": "regression"}),
    "`/judges`": ("judges", {}),
    "`/judges/sample`": ("judges/sample", {}),
    "`/candidates`": ("candidates", {}),
    "A page of decisions": ("decisions", {}),
}


def run(full: bool, kept: Path | None = None, size: int | None = None) -> Iterator[Result]:
    """The large store is made in the folder `kept`, if given, or is taken up from there."""
    sample, size = (100_000, size or 10_000_000) if full else (10_000, size or 100_000)
    plain, stored, rate = map(median, zip(*(_from_empty(sample, size) for _ in range(3)), strict=True))
    yield Result("OTLP until counted", rate, "one thread that decodes and inserts", plain, "spans/s")
    yield Result(
        "The same, until acknowledged", stored, "one thread that decodes and inserts", plain, "spans/s"
    )

    with nullcontext(kept) if kept else measure.folder() as folder, closing(Store(folder, size)) as store:
        store.fill(size)
        service, at = store.service, f"at {size:,}"
        measure.wait_for_merges(service)
        service.kill()
        deduplicating = measure.apart(baselines.deduplicate, folder / "data")
        service.start()
        for work, results in (
            ("ingest", _ingest(store, at, sample, rate)),
            ("answers", _answers(store, at, deduplicating)),
            ("new prices", _restating(store, at, rate)),
        ):
            with measure.watching_memory(service) as peak:
                yield from results
                measure.wait_for_merges(service)
            yield Result(f"Peak memory in {work} {at}, mapped files aside", peak(), unit="MiB")
        yield Result("Stored for a decision", _merged_bytes(store) / store.sent.decisions, unit="bytes")


def _merged_bytes(store: Store) -> int:
    """Parts that a merge has replaced stay for a while, so this waits until the size stands still."""
    before = -1
    while (size := measure.bytes_in(store.service.folder / "data")) != before:
        before = size
        time.sleep(KEEP_REPLACED_SECONDS + 5)
    return size


def _from_empty(sample: int, size: int) -> tuple[float, float, float]:
    """The baseline's rate, and then ours, until acknowledged and until counted."""
    plain = measure.apart(baselines.spans_a_second, list(History(0, size).bodies(sample)))
    with measure.folder() as folder, closing(Store(folder, size)) as empty:
        return plain, *empty.rates(sample)


def _ingest(store: Store, at: str, sample: int, empty_rate: float) -> Iterator[Result]:
    for when in ("just after a start", "after that"):
        rate = store.rates(sample)[1]
        yield Result(f"OTLP until counted {at}, {when}", rate, "an empty store", empty_rate, "spans/s")


def _answers(store: Store, at: str, deduplicating: dict[str, float]) -> Iterator[Result]:
    def taken(route: str, filters: dict[str, str], times: int) -> float:
        return measure.median_milliseconds(lambda: store.service.data(route, **filters), times)

    for work, route in (("Headline", "headline"), ("Grid", "breakdown")):
        yield Result(f"{work} {at}", taken(route, {}, 15), "deduplicating raw spans", deduplicating[work])
    one = {"One decision by id": (f"decisions/{store.sent.response_id}", {})}
    for work, (route, filters) in (OTHER_ANSWERS | one).items():
        yield Result(work, taken(route, filters, 3), "the same query", deduplicating["Headline"])
    yield Result(f"A late grade {at}, until the headline has it", _late_grade(store))


def _late_grade(store: Store) -> float:
    """Each is the first of its evaluation on a decision, anywhere in history."""
    history, times = store.next(seed=random.getrandbits(64)), []

    def graded() -> int:
        return store.service.data("headline", source="reality")["decisions"]

    while len(times) < 9:
        before, body = graded(), next(history.outcomes([random.randrange(store.sent.decisions)]))
        began = time.perf_counter()
        store.service.send("traces", body)
        if graded() == before + 1:  # some have an outcome already, or are trials
            times.append((time.perf_counter() - began) * 1000)
    return median(times)


def _restating(store: Store, at: str, empty_rate: float) -> Iterator[Result]:
    from_nothing = store.sent.spans / empty_rate * 1000
    yield Result(f"New prices {at}", _new_prices(store), "counting at an empty store's rate", from_nothing)


def _new_prices(store: Store) -> float:
    """All of them double, or else halve again."""
    before, file = store.service.data("spend")["spend_usd"], store.service.folder / "prices.csv"
    doubles = file.read_text() == prices()
    file.write_text(prices(2 if doubles else 1))
    began = time.perf_counter()
    store.service.http.post("/api/v1/admin/rebuild").raise_for_status()
    store.wait_until_counted()
    taken = (time.perf_counter() - began) * 1000
    assert store.service.data("spend")["spend_usd"] == before * (2 if doubles else 0.5)
    return taken
