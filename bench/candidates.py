"""The candidate queue, as failures grow tenfold."""

import random
from collections.abc import Iterator
from itertools import product
from string import ascii_lowercase

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench import measure
from bench.measure import Result
from bench.traffic import MONTH, START, TYPES, Attributes, Traffic, bodies

TOOLS = ("search", "get_order", "get_user", "book", "refund", "notify")
REASONS = [
    f"{tool} {fault}"
    for tool in TOOLS
    for fault in ("timed out after {} ms", "found no order A-{}", "was refused for user{}@mail.example")
]


def run(full: bool) -> Iterator[Result]:
    few = 20_000 if full else 2000

    def timed(count: int, reasons: list[str]) -> float:
        with measure.service() as service:
            measure.send_and_count(service, bodies(_failures(count, reasons)))
            measure.wait_for_merges(service)
            assert service.data("candidates")["decisions"] == count
            return measure.median_milliseconds(lambda: service.data("candidates"), 3)

    clustered = timed(10 * few, REASONS)
    yield Result(f"Candidates from {10 * few:,} failures", clustered, f"from {few:,}", timed(few, REASONS))
    apart = ["".join(letters) for letters in product(ascii_lowercase, repeat=4)]
    yield Result(
        "The same, nearly each with a cause of its own", timed(10 * few, apart), "in clusters", clustered
    )


def _failures(count: int, reasons: list[str]) -> Iterator[Span]:
    traffic, draw = Traffic(4), random.Random(4)
    for index in range(count):
        kind: Attributes = {"augmentloop.decision.type": f"type-{draw.randrange(TYPES)}"}
        yield (root := traffic.span(None, kind, START + MONTH * index // count))
        yield traffic.call(root, f"model-{draw.randrange(6)}")
        for step, tool in enumerate(draw.choices(TOOLS, (9, 5, 3, 2, 1, 1), k=draw.randrange(1, 4))):
            yield traffic.span(root, {"gen_ai.tool.name": tool}, root.start_time_unix_nano + step)
        grade: Attributes = {"gen_ai.evaluation.name": "task", "gen_ai.evaluation.score.label": "fail"}
        reason = draw.choice(reasons).format(draw.randrange(10**6))
        yield traffic.span(
            root, grade | {"augmentloop.grade.source": "math", "augmentloop.grade.reason": reason}
        )
