import json
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass

import pytest

from tests.support import forks
from tests.support.clickhouse import ClickHouse
from tests.support.service import Service
from truecount.cli import main


@pytest.hookimpl(trylast=True)  # once the markers have selected
def pytest_collection_modifyitems(items):
    """Puts the files that take longest first, so that no worker is left alone with one at the end."""
    heavy = {item.path for item in items if item.get_closest_marker("heavy")}
    items.sort(key=lambda item: (item.path.parent.name != "install", item.path not in heavy))


@pytest.fixture(scope="session")
def _forks():
    forks.prepare()


def _starter(tmp_path_factory):
    with ExitStack() as stack:

        def start(*arguments, may_fork=True, **options):
            service = Service(tmp_path_factory.mktemp("service"), *arguments, may_fork=may_fork, **options)
            return stack.enter_context(closing(service))

        yield start


@pytest.fixture
def serve(tmp_path_factory, _forks):
    """Starts services on fresh stores, which last for the test."""
    yield from _starter(tmp_path_factory)


@pytest.fixture(scope="module")
def shared_serve(tmp_path_factory, _forks):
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
