import json
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass

import pytest

from tests.support.clickhouse import ClickHouse
from tests.support.service import Service
from truecount.cli import main


def _starter(tmp_path_factory):
    with ExitStack() as stack:

        def start(*arguments, **options):
            service = Service(tmp_path_factory.mktemp("service"), *arguments, **options)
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


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def data(self):
        assert self.code == 0, self.err
        return json.loads(self.out)["data"]


@pytest.fixture
def run(capsys, monkeypatch):
    """The command line, in this process."""
    for name in [name for name in os.environ if name.startswith("TRUECOUNT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def cli(run, service, monkeypatch):
    monkeypatch.setenv("TRUECOUNT_URL", service.url)
    return run
