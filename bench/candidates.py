"""The candidate queue, as failures grow a hundredfold."""

import random
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench import growth, measure
from bench.measure import Result
from bench.traffic import MONTH, START, TYPES, Attributes, Traffic, bodies
from truecount_queries.clickhouse.engine import Engine

TOOLS = ("search", "get_order", "get_user", "book", "refund", "notify")
REASONS = [
    f"{tool} {fault}"
    for tool in TOOLS
    for fault in ("timed out after {} ms", "found no order A-{}", "was refused for user{}@mail.example")
]
# The worst case: no two failures have the same cause.
ALL_APART = """
ALTER TABLE settled UPDATE marks = arrayMap(m -> (m.1, m.2, m.3, m.4, m.5, m.6, m.7, m.8 || key, m.9, m.10),
    marks)
WHERE kind = 'decision' AND grain = 'row' SETTINGS mutations_sync = 1
"""


def run(full: bool) -> Iterator[Result]:
    count = 10_000 if full else 1000
    with measure.service() as service:
        data = service.folder / "data"
        measure.send_and_count(service, bodies(_failures(count)))

        def timed(expected: int) -> float:
            measure.wait_for_merges(service)
            assert service.data("candidates")["decisions"] == expected
            return measure.median_milliseconds(lambda: service.data("candidates"), 3)

        smaller = timed(count)
        for first, last in ((1, 10), (10, 100)):
            service.kill()
            measure.apart(growth.grow, data, first, last)
            service.start()
            larger = timed(count * last)
            yield Result(
                f"Candidates from {count * last:,} failures", larger, f"from {count * first:,}", smaller
            )
            smaller = larger
        yield Result("Peak memory in that", measure.peak_mebibytes(service), unit="MiB")
        service.kill()
        measure.apart(_set_apart, data)
        service.start()
        yield Result("The same, each with a cause of its own", timed(count * 100), "in clusters", smaller)
        yield Result("Peak memory in that", measure.peak_mebibytes(service), unit="MiB")


def _failures(count: int) -> Iterator[Span]:
    traffic, draw = Traffic(4), random.Random(4)
    for index in range(count):
        kind: Attributes = {"augmentloop.decision.type": f"type-{draw.randrange(TYPES)}"}
        yield (root := traffic.span(None, kind, START + MONTH * index // count))
        yield traffic.call(root, f"model-{draw.randrange(6)}")
        for step, tool in enumerate(draw.choices(TOOLS, (9, 5, 3, 2, 1, 1), k=draw.randrange(1, 4))):
            yield traffic.span(root, {"gen_ai.tool.name": tool}, root.start_time_unix_nano + step)
        grade: Attributes = {"gen_ai.evaluation.name": "task", "gen_ai.evaluation.score.label": "fail"}
        reason = draw.choice(REASONS).format(draw.randrange(10**6))
        yield traffic.span(
            root, grade | {"augmentloop.grade.source": "math", "augmentloop.grade.reason": reason}
        )


def _set_apart(folder: Path) -> None:
    with closing(Engine.in_folder(folder, "truecount")) as engine:
        engine.run(ALL_APART)
