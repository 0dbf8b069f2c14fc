"""What the service says so that a user can mend a request, or a configuration."""

import re
from pathlib import Path

import pytest

from tests.support.cases import PASS, decide
from tests.support.records import Case, send
from truecount_api.answers import cure_steps
from truecount_api.server.settings import Settings


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve(with_config=False)
    case = Case("mend")
    decide(case, "a", PASS, model="small", **{"truecount.label.team": "red"})
    decide(case, "b", {"evaluation": "tone", "label": "pass"}, model="small")
    decide(case, "c", PASS, model="house-7b", cost=None, input=1_000_000, output=0)
    decide(case, "ungraded", model="large", layer="benchmark")
    send(service, case.records)
    service.get("spend")
    return service


@pytest.mark.parametrize(
    ("query", "parameter"),
    [
        ("routing?margin=5%25", "margin"),
        ("routing?margin=5", "margin"),
        ("routing?baseline=smal", "baseline"),
        ("compare?baseline=small&candidate=larg", "candidate"),
        ("compare?baseline=small", "candidate"),
        ("compare?by=period&baseline=7d&candidate=7d..", "baseline"),
        ("headline?modle=small", "modle"),
        ("headline?to=tomorrow", "to"),
        ("headline?from=1d&to=2d", "from"),
        ("headline?tz=Mars", "tz"),
        ("headline?layer=onlin", "layer"),
        ("headline?source=human", "source"),
        ("headline?source=math&source=reality", "source"),
        ("values?of=model)", "of"),
    ],
)
def test_a_refusal_names_the_parameter_at_fault(service, query, parameter):
    assert service.http.get(f"/api/v1/{query}").json()["parameter"] == parameter


def test_now_is_a_time_and_spaces_around_one_do_no_harm(service):
    assert service.data("headline", to="Now ", **{"from": " 2000-01-01 "})["decisions"] == 2


def test_a_filters_values_come_from_every_layer_graded_or_not(service):
    def values(**asked):
        return service.data("values", **asked)["values"]

    assert values(of="model") == ["small", "house-7b", "large"]
    assert (values(of="label.team"), values(of="evaluation")) == (["red"], ["exact", "tone"])
    assert values(of="model", near="large") == ["large"]
    assert values(of="model", near="LARG'")[0] == "large"


def test_the_views_are_listed_with_their_columns(service):
    views = service.data("views")["views"]
    read = service.http.post("/api/v1/sql", json={"sql": "SELECT * FROM decisions_v1"}).json()["data"]
    assert list(views["decisions_v1"]) == read["columns"]


def test_whole_numbers_of_any_size_are_exact(service):
    query = {"sql": f"SELECT toUInt64({2**64 - 1}), toInt128('{2**100 + 1}')"}
    assert service.http.post("/api/v1/sql", json=query).json()["data"]["rows"] == [[2**64 - 1, 2**100 + 1]]


@pytest.mark.slow
def test_cures_apply_as_they_are_told_on_a_service_with_no_config_file(service):
    def cure(check):
        advice, _, lines = service.data("quality")[check]["cure"].partition("\n")
        return [Path(path) for path in re.findall(r"/\S+\.(?:toml|csv)", advice)], lines

    [config], sources = cure("unknown_source")
    ignored = service.cli("rebuild")
    assert "No config file was read" in " ".join((ignored.stdout + ignored.stderr).split())
    assert str(config) in ignored.stdout + ignored.stderr

    [same_config], models = cure("unpriced")
    assert same_config == config
    prices = config.with_name("prices.csv")
    config.write_text(f'prices = "prices.csv"\n{sources}')
    prices.write_text(models.replace("house-7b,,", "another,1,1"))
    assert cure("unpriced")[0] == [prices]
    prices.write_text(models.replace(",,", ",3,4"))
    for restart in (False, True):
        if restart:
            service.restart()
        assert service.data("quality")["unknown_source"]["count"] == 0
        assert service.data("decisions/mend:c")["cost_usd"] == 3


@pytest.mark.parametrize("config", [None, "", 'prices = "own.csv"'])
def test_only_the_administrator_is_told_the_services_folders(tmp_path, config):
    if config is not None:
        (tmp_path / "truecount.toml").write_text(config)
    for steps in (cure_steps.for_config, cure_steps.for_prices):
        assert str(tmp_path) in steps(Settings(config_folder=tmp_path), with_paths=True)
        assert "/" not in steps(Settings(config_folder=tmp_path), with_paths=False)
