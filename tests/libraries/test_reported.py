"""Inputs rebuilt from public reports, and real libraries' exports, each with its right figures."""

import json

import pytest

from tests.rules.comparison import check
from tests.service import SHARED, shared

FOLDERS = sorted(
    f"{path.parent.parent.name}/{path.parent.name}"
    for kind in ("reported", "captures")
    for path in (SHARED / "data" / kind).glob("*/expected.json")
)


def bodies_in(folder):
    return sorted(shared(f"data/{folder}").glob("[0-9]*.*"))


def check_figures(service, folder):
    expected = json.loads(shared(f"data/{folder}/expected.json").read_text())
    name = expected.get("service", folder.partition("/")[2])
    for route in expected.keys() & {"spend", "headline"}:
        check(service, route, {"service": [name, f"{name}-gateway"]}, **expected[route])
    assert not service.data("quality", service=name)["unread_usage"]["count"]


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve()
    for folder in FOLDERS:
        service.send_files(bodies_in(folder))
    return service


@pytest.mark.parametrize("folder", FOLDERS)
def test_it_gives_its_figures(service, folder):
    check_figures(service, folder)
