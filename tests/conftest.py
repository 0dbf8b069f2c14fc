from contextlib import ExitStack, closing

import pytest

from tests.clickhouse import ClickHouse
from tests.service import Service


def _starter(tmp_path_factory):
    with ExitStack() as stack:

        def start(config=None, files=None, flags=(), prelude=""):
            service = Service(tmp_path_factory.mktemp("service"), config, files, flags, prelude)
            return stack.enter_context(closing(service))

        yield start


@pytest.fixture
def serve(tmp_path_factory):
    """Starts services on fresh stores, which last for the test."""
    yield from _starter(tmp_path_factory)


@pytest.fixture(scope="module")
def shared_serve(tmp_path_factory):
    yield from _starter(tmp_path_factory)


@pytest.fixture(scope="module")
def service(shared_serve):
    return shared_serve()


@pytest.fixture(scope="module")
def clickhouse(tmp_path_factory):
    with closing(ClickHouse(tmp_path_factory.mktemp("clickhouse"))) as server:
        yield server
