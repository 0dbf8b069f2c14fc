"""Whole traces and log records of each library, before and after their content has expired."""

import re

import pytest
from genai_prices.data import providers

from tests.support.signoz import until
from tests.system.libraries import samples
from tests.system.libraries.samples import SAMPLES, TOOLS, UNREAD
from tests.system.privacy.test_content import RAW_VIEWS
from truecount.pricing.usage import PARTS
from truecount.pricing.usage_objects import _SHAPES
from truecount_queries.reports.audit.guard import CONTENT_VIEWS
from truecount_queries.rules.inputs.dialects import USAGE_WORDS

pytestmark = pytest.mark.slow


def filled(serve):
    service = serve(samples.CONFIG, samples.FILES)
    samples.send(service)
    return service


@pytest.fixture(scope="module")
def service(shared_serve):
    return filled(shared_serve)


def unread(service, name):
    return service.data("quality", service=name)["unread_usage"]


def paths(service, name):
    [row] = service.data("candidates", service=name)["rows"]
    return row["tool_paths"]


@pytest.mark.parametrize("name", TOOLS)
def test_a_tool_is_known_by_its_name(service, name):
    assert "'look_up'" in str(paths(service, name))


@pytest.mark.parametrize("name", SAMPLES)
def test_it_gives_its_figures(service, name):
    samples.check_sample(service, name)


@pytest.mark.parametrize("name", UNREAD)
def test_what_is_not_read_is_named(service, name):
    found = unread(service, name)
    assert found["count"] == 1
    assert UNREAD[name][1] in str(found)


@pytest.mark.parametrize("flag", ["--keep-content", "--keep-raw"])
def test_expiry_and_a_rebuild_change_nothing(serve, flag):
    def figures():
        named = [unread(service, name) for name in UNREAD] + [paths(service, name) for name in TOOLS]
        return service.data("spend"), service.data("breakdown", by="service"), named

    def left(view):
        return service.http.post("/api/v1/sql", json={"sql": f"SELECT 1 FROM {view}"}).json()["data"]["rows"]

    service = filled(serve)
    before = figures()
    service.flags += [flag, "1s"]
    service.restart()
    until(lambda: not any(map(left, RAW_VIEWS if flag == "--keep-raw" else CONTENT_VIEWS)))
    assert service.cli("rebuild").returncode == 0
    assert figures() == before


def test_every_count_that_the_extractors_read_outlasts_the_blanking():
    used, units = {(shape.provider, shape.flavor) for shape in _SHAPES}, {part.unit for part in PARTS}
    paths = [
        [mapping.path] if isinstance(mapping.path, str) else mapping.path
        for provider in providers
        for extractor in provider.extractors or ()
        if (provider.id, extractor.api_flavor) in used
        for mapping in extractor.mappings
        if mapping.dest in units
    ]
    words = {step if isinstance(step, str) else step.field for path in paths for step in path}
    assert len(words) > 20
    assert [word for word in words if not re.fullmatch(f"(?i)({USAGE_WORDS})+", word)] == []
