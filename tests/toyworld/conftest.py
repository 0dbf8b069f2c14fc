import pytest

from tests.sdk.recording.sink import otlp_sink


@pytest.fixture
def sink():
    with otlp_sink() as server:
        yield server
