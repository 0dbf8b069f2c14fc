"""What the benchmarks share: timing, scratch services, and a table of results."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.service import Service


class Result(NamedTuple):
    work: str
    figure: float
    baseline: str
    baseline_figure: float
    unit: str = "ms"

    def __str__(self) -> str:
        return (
            f"| {self.work} | {self.figure:,.0f} {self.unit} | {self.baseline} "
            f"| {self.baseline_figure:,.0f} {self.unit} | {self.figure / self.baseline_figure:.3g} |"
        )


HEADER = "| Work | Figure | Baseline | Its figure | Ratio |\n|---|---|---|---|---|"


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def median_milliseconds(work: Callable[[], object], times: int = 15) -> float:
    return median(milliseconds(work) for _ in range(times))


@contextmanager
def folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="truecount-bench-") as name:
        yield Path(name)


@contextmanager
def service() -> Iterator[Service]:
    with folder() as scratch, closing(Service(scratch)) as running:
        yield running


def send_and_count(to: Service, bodies: Iterable[bytes]) -> int:
    """Returns the number of decisions, once all of these are counted."""
    for body in bodies:
        to.send("traces", body)
    return int(to.data("headline")["decisions"])
