"""What the benchmarks share: timing, scratch services, and a table of results."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count, takewhile
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple, TypeVar

from tests.support.clickhouse import ClickHouse
from tests.support.service import Service

T = TypeVar("T")


class Result(NamedTuple):
    work: str
    figure: float
    baseline: str = ""
    baseline_figure: float = 0
    unit: str = "ms"

    def __str__(self) -> str:
        if not self.baseline:
            return f"| {self.work} | {self.figure:,.{int(self.figure < 10)}f} {self.unit} | | | |"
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
    """Work that takes over ten seconds is timed once."""
    first = milliseconds(work)
    return first if first > 10_000 else median([first, *(milliseconds(work) for _ in range(times - 1))])


@contextmanager
def folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="truecount-bench-") as name:
        yield Path(name)


@contextmanager
def service() -> Iterator[Service]:
    with folder() as scratch, closing(Service(scratch)) as running:
        yield running


def apart(work: Callable[..., T], *arguments: object) -> T:
    """In a process of its own, since an embedded engine keeps its folder until its process ends."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def peak_mebibytes(of: Service | ClickHouse) -> float:
    return int(Path(f"/proc/{of.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def watching_memory(of: Service) -> Iterator[Callable[[], float]]:
    """Gives the peak so far of the memory that no file backs, in MiB. The system keeps no such peak."""
    samples, stop = [0.0], Event()

    def watch() -> None:
        pids = [of.process.pid]
        for turn in takewhile(lambda _: not stop.wait(0.05), count()):
            if not turn % 50:  # workers come and go
                pids = _with_children(of)
            samples.append(sum(map(_unbacked_mebibytes, pids)))

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            yield lambda: max(samples)
        finally:
            stop.set()
        watching.result()


def _unbacked_mebibytes(pid: int) -> float:
    with suppress(OSError, IndexError):  # it has ended
        return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024
    return 0


def _with_children(of: Service) -> list[int]:
    children = subprocess.run(["pgrep", "-P", str(of.process.pid)], capture_output=True, text=True).stdout
    return [of.process.pid, *map(int, children.split())]


def bytes_written(by: Service) -> int:
    return int(Path(f"/proc/{by.process.pid}/io").read_text().split("\nwrite_bytes:")[1].split()[0])


def cpu_seconds(of: Service | ClickHouse) -> float:
    user, system = Path(f"/proc/{of.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def bytes_in(folder: Path) -> int:
    return sum(Path(top, name).stat().st_size for top, _, names in os.walk(folder) for name in names)


def wait_for_merges(of: Service | ClickHouse) -> None:
    before = -1.0
    while (now := cpu_seconds(of)) - before > 0.2:
        before = now
        time.sleep(2)


def send_and_count(to: Service, bodies: Iterable[bytes]) -> int:
    """Returns the number of decisions, once all of these are counted."""
    for body in bodies:
        to.send("traces", body)
    return int(to.data("headline")["decisions"])
