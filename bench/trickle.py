"""What a service uses when it is idle, and when one decision comes each second."""

import time
from collections.abc import Iterator
from contextlib import closing

from bench import measure
from bench.ingest import Store
from bench.measure import Result


def run(full: bool) -> Iterator[Result]:
    seconds = 60 if full else 20
    with measure.folder() as folder, closing(Store(folder, 10**6)) as store:
        store.fill(2000)
        service, history = store.service, store.next()
        for work, each_second in (("Idle", 0), ("One decision a second", 1)):
            measure.wait_for_merges(service)
            began, cpu, written = (
                time.monotonic(),
                measure.cpu_seconds(service),
                measure.bytes_written(service),
            )
            for second in range(1, seconds + 1):
                for body in history.bodies(each_second):
                    service.send("traces", body)
                time.sleep(max(began + second - time.monotonic(), 0))
            yield Result(
                f"{work}: CPU", (measure.cpu_seconds(service) - cpu) / seconds * 100, unit="% of a core"
            )
            yield Result(
                f"{work}: written", (measure.bytes_written(service) - written) / seconds / 1000, unit="kB/s"
            )
