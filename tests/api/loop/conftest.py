import pytest

from tests.support.records import Case


@pytest.fixture
def case(request):
    return Case(request.node.name[:40])
