"""The libraries' records give the same figures by way of SigNoz's tables."""

import pytest

from tests.support.records import JSON
from tests.support.signoz import SigNoz
from tests.system.libraries import samples
from tests.system.libraries.test_reported import FOLDERS, bodies_in, check_figures

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def service(clickhouse, shared_serve):
    signoz = SigNoz(clickhouse.client)
    samples.send(signoz)
    for path in (path for folder in FOLDERS for path in bodies_in(folder)):
        kind = JSON if path.suffix == ".json" else "application/x-protobuf"
        signoz.send(path.name.split(".")[-2], path.read_bytes(), kind)
    flags = ["--clickhouse-url", clickhouse.url, "--database", "pulled", "--signoz", "--sweep-seconds", 1]
    service = shared_serve(samples.CONFIG, samples.FILES, flags)
    signoz.wait_until_pulled("pulled")
    return service


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_report_or_a_capture_gives_its_figures(service, folder):
    check_figures(service, folder)


@pytest.mark.parametrize("name", samples.SAMPLES)
def test_a_sample_gives_its_figures(service, name):
    samples.check_sample(service, name)
