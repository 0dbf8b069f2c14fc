"""One huge trace settles in time proportional to its size."""

from collections.abc import Iterator

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench import measure
from bench.measure import Result
from bench.traffic import Traffic, bodies


def run(full: bool) -> Iterator[Result]:
    traffic = Traffic(1)
    with measure.service() as service:
        counted = 0

        def per_span(spans: list[Span]) -> float:
            nonlocal counted
            sent = list(bodies(spans, size=len(spans)))
            taken = measure.milliseconds(lambda: measure.send_and_count(service, sent))
            counted += 1
            assert service.data("headline")["decisions"] == counted
            return taken * 1000 / len(spans)

        per_span(traffic.wide_trace(100))  # warms the service up
        for work, spans, baseline, fewer in (
            ("A trace of 50,000 spans", traffic.wide_trace(50_000), "5,000 spans", traffic.wide_trace(5000)),
            ("A trace 1,000 deep", traffic.deep_trace(1000), "as many spans, flat", traffic.wide_trace(2000)),
            (
                "30,000 calls and 30,000 checks in one decision",
                traffic.wide_trace(30_000, 30_000),
                "a tenth of each",
                traffic.wide_trace(3000, 3000),
            ),
            ("A trace 10,000 deep", traffic.deep_trace(10_000), "1,000 deep", traffic.deep_trace(1000)),
        ):
            yield Result(work, per_span(spans), baseline, per_span(fewer), "µs a span")
