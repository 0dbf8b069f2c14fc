import pytest

from tests.rules.records import Case


@pytest.fixture
def case(request):
    return Case(request.node.name[:40])
