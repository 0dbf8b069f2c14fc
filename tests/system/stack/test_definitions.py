"""The committed JSON is what its source gives, and what SigNoz accepts."""

import copy
import json
from functools import reduce
from operator import getitem

import pytest

from signoz.source.alerts import ALERTS
from signoz.source.dashboards import DASHBOARDS
from tests.support.paths import ROOT
from tests.support.service import shared

from .acceptance import dashboard_faults, rule_faults, schema_faults

FOLDER = ROOT / "signoz"


def committed(folder):
    return {path.stem: json.loads(path.read_text()) for path in (FOLDER / folder).iterdir()}


def altered(document, path, value):
    document = copy.deepcopy(document)
    *above, last = (int(key) if key.isdigit() else key for key in path.split("."))
    reduce(getitem, above, document)[last] = value
    return document


def test_the_json_is_current():
    cure = "run: python -m signoz.source"
    assert committed("dashboards") == {board["name"]: board for board in DASHBOARDS}, cure
    assert committed("alerts") == ALERTS, cure


def test_they_pass_signozs_schemas():
    shared("reference/signoz-api-schemas.json")
    for board in DASHBOARDS:
        assert schema_faults("dashboard_create", board) == schema_faults("dashboard_update", board) == []
    for rule in ALERTS.values():
        assert schema_faults("rule", rule) == []
    assert schema_faults("dashboard_create", altered(DASHBOARDS[0], "spec.panels.grid.spec.colour", "red"))


def test_they_pass_the_rules_that_the_schemas_miss():
    assert [fault for board in DASHBOARDS for fault in dashboard_faults(board)] == []
    assert [fault for rule in ALERTS.values() for fault in rule_faults(rule, ["truecount"])] == []


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("schemaVersion", "v5"),
        ("name", "True count"),
        ("spec.display.name", "x" * 129),
        ("spec.layouts.0.spec.items.1.x", 3),
        ("spec.layouts.0.spec.items.2.width", 5),
        ("spec.layouts.0.spec.items.0.content.$ref", "#/spec/panels/grid"),
        ("spec.panels.grid.spec.queries.0.kind", "time_series"),
        ("spec.panels.grid.spec.queries", []),
        ("spec.variables.0.spec.allowAllValue", True),
    ],
)
def test_those_rules_catch_a_bad_dashboard(path, value):
    assert len(dashboard_faults(altered(DASHBOARDS[0], path, value))) == 1


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("version", "v4"),
        ("condition.absentFor", 0),
        ("condition.selectedQueryName", "B"),
        ("condition.thresholds.spec.0.channels", ["nobody"]),
    ],
)
def test_those_rules_catch_a_bad_alert(path, value):
    assert len(rule_faults(altered(ALERTS["math-grades-absent"], path, value), ["truecount"])) == 1
