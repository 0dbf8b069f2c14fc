"""Closing, restating and explaining, beside the query that deduplicates raw spans."""

import random
import secrets
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path

from bench import baselines, measure
from bench.copies import multiply
from bench.history import prices
from bench.ingest import Store
from bench.measure import Result
from tests.support.service import Service

COPIES = 10
SELECTION = {"period": "2026-09-01..2026-11-01", "source": "provable"}
HALVES = {"baseline": "2026-09-01..2026-10-06", "candidate": "2026-10-06..2026-11-01"}


def run(full: bool, kept: Path | None = None, size: int | None = None) -> Iterator[Result]:
    """A tenth of the store is counted, and the rest is copies of that. `kept` holds it for the next run."""
    counted = (size or (10_000_000 if full else 100_000)) // COPIES
    with nullcontext(kept) if kept else measure.folder() as folder, closing(Store(folder, counted)) as store:
        service = store.service
        store.fill(counted)
        if service.data("headline", layer="all")["decisions"] == counted:
            service.kill()
            measure.apart(multiply, folder / "data", COPIES)
            service.start()
        assert service.data("headline", layer="all")["decisions"] == counted * COPIES
        measure.wait_for_merges(service)
        service.kill()
        baseline = measure.apart(baselines.deduplicate, folder / "data")["Headline"]
        service.start()
        measure.wait_for_merges(service)
        with measure.watching_memory(service) as peak:
            for work, taken in _timings(store):
                yield Result(f"{work} at {counted * COPIES:,}", taken, "deduplicating raw spans", baseline)
        yield Result("Peak memory, mapped files aside", peak(), unit="MiB")


def _timings(store: Store) -> Iterator[tuple[str, float]]:
    service, names = store.service, []

    def close() -> None:
        names.append(secrets.token_hex(4))
        service.http.post("/api/v1/statements", params=SELECTION | {"name": names[-1]}).raise_for_status()

    def taken(route: str, **filters: str) -> float:
        measure.wait_for_merges(service)
        return measure.median_milliseconds(lambda: service.data(route, **filters), 3)

    yield "Closing", measure.median_milliseconds(close, 3)
    statement = f"statements/{names[-1]}"
    yield "Restating, with no change", taken(statement)
    _late_outcomes(store)
    yield "Restating, after outcomes for 1% of the decisions", taken(statement)
    _new_prices(service)
    store.wait_until_counted()
    yield "Restating, after those and new prices for all", taken(statement)
    causes = {row["cause"] for row in service.data(statement)["causes"] if row["correct"] or row["spend_usd"]}
    assert causes == {"regraded", "repriced"}
    yield "Explaining by a label", taken("explain", by="label.customer", **HALVES)
    yield "Explaining, with no key given", taken("explain", **HALVES)


def _late_outcomes(store: Store) -> None:
    counted = store.sent.decisions
    history = store.next(seed=random.getrandbits(64))  # or a kept store would get its last run's spans again
    graded = random.sample(range(counted), counted * COPIES // 100)
    store.send(history, list(history.outcomes(graded, f"late.{secrets.token_hex(2)}")))
    store.wait_until_counted()


def _new_prices(service: Service) -> None:
    file = service.folder / "prices.csv"
    file.write_text(prices(2 if file.read_text() == prices() else 1))
    service.http.post("/api/v1/admin/rebuild").raise_for_status()
