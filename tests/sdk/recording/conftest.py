import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import DEFAULT_ON

from tests.sdk.recording.sink import otlp_sink


class Recorder(TracerProvider):
    """A user's own provider, which keeps its spans in memory."""

    def __init__(self, sampler):
        super().__init__(sampler=sampler, shutdown_on_exit=False)
        self._kept = InMemorySpanExporter()
        self.add_span_processor(SimpleSpanProcessor(self._kept))

    def spans(self, prefix=""):
        return [span for span in self._kept.get_finished_spans() if span.name.startswith(prefix)]


@pytest.fixture
def provider(request):
    return Recorder(getattr(request, "param", DEFAULT_ON))


@pytest.fixture(autouse=True)
def spool(tmp_path, monkeypatch):
    """One for each test, or a sink would get what was meant for an earlier one on the same port."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state/truecount-unsent"


@pytest.fixture
def sink():
    with otlp_sink() as server:
        yield server
