"""The stock OpenTelemetry SDK and exporters, configured as a user would."""

from importlib import import_module

import pytest
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader, MetricExportResult
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor


@pytest.fixture(params=["http", "http gzip", "http deflate", "grpc", "grpc gzip"])
def exporters(request, receivers, monkeypatch):
    protocol, _, compression = request.param.partition(" ")
    endpoint = receivers.url if protocol == "http" else f"http://{receivers.grpc_address}"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if compression:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", compression)
    return lambda module: import_module(f"opentelemetry.exporter.otlp.proto.{protocol}.{module}")


def test_spans_and_log_records_arrive(receivers, exporters):
    tracing, logging = TracerProvider(), LoggerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(exporters("trace_exporter").OTLPSpanExporter()))
    logging.add_log_record_processor(SimpleLogRecordProcessor(exporters("log_exporter").OTLPLogExporter()))
    with tracing.get_tracer("agent").start_as_current_span("chat", attributes={"tokens": 12}) as span:
        logging.get_logger("checker").emit(event_name="gen_ai.evaluation.result")
    tracing.shutdown()
    logging.shutdown()

    [call], [grade] = receivers.sink.spans, receivers.sink.logs
    assert call["span_id"] == grade["span_id"] == f"{span.get_span_context().span_id:016x}"
    assert call["attributes_number"] == {"tokens": 12}
    assert grade["attributes_string"] == {"event.name": "gen_ai.evaluation.result"}


def test_metrics_succeed(exporters):
    reader = InMemoryMetricReader()
    metering = MeterProvider([reader])
    metering.get_meter("agent").create_counter("calls").add(1)
    exporter = exporters("metric_exporter").OTLPMetricExporter()
    assert exporter.export(reader.get_metrics_data()) == MetricExportResult.SUCCESS
    exporter.shutdown()
    metering.shutdown()
