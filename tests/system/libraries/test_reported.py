"""Inputs rebuilt from public reports, and real libraries' exports, each with its right figures."""

import json

import pytest

from tests.oracle.comparison import check
from tests.support.service import SHARED, shared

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
@pytest.mark.slow
def test_it_gives_its_figures(service, folder):
    check_figures(service, folder)


@pytest.mark.slow
def test_nothing_in_gradebooks_run_or_the_emitters_is_unread(serve):
    service = serve()
    service.send_files([*shared("data/gradebook-run").glob("otlp/0*"), *shared("data/emitters").glob("*/0*")])
    check(service, "headline", {"service": "toy-world"}, decisions=420, correct=268)
    assert round(service.data("headline", service="toy-world")["spend_usd"], 6) == 0.403804
    assert not service.data("quality")["unread_usage"]["count"]
