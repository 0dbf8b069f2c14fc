import re

import pytest

from tests.ingest.receivers import running
from tests.support.paths import ROOT


@pytest.fixture(scope="package")
def _receivers():
    with running() as receivers:
        yield receivers


@pytest.fixture
def receivers(_receivers):
    _receivers.sink.reset()
    return _receivers


@pytest.fixture
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the sample data, ../shared/data, is not beside this checkout")
    return folder


@pytest.fixture
def doc_example():
    """The first block in a given language on a page of the docs."""

    def find(page, language):
        return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]

    return find
