"""Small cases share one service, and keep apart by their service name."""

import pytest

from tests.oracle.comparison import check
from tests.support.records import Case

PRICES = """model,input_usd_per_mtok,output_usd_per_mtok,cache_read_usd_per_mtok
zz-wren,1,10,0.10
zz-gratis,0,0,
"""


@pytest.fixture(scope="module")
def service(shared_serve):
    return shared_serve('prices = "prices.csv"', {"prices.csv": PRICES})


@pytest.fixture
def case(request):
    return Case(request.node.name)


@pytest.fixture
def expect(service, case):
    """Assert figures of one route, for this test's case alone."""

    def figures(route, filters=None, **expected):
        check(service, route, {"service": case.name, **(filters or {})}, **expected)

    return figures
