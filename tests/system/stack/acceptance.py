"""What SigNoz v0.138.0 demands of a request: its published schema, and the rules that the schema misses."""

import json
import re
from functools import cache
from itertools import product

from jsonschema import Draft202012Validator

from tests.support.service import SHARED

SCHEMAS = SHARED / "reference/signoz-api-schemas.json"
QUERY_KINDS = {
    **dict.fromkeys(("NumberPanel", "TablePanel", "PieChartPanel"), "scalar"),
    **dict.fromkeys(("TimeSeriesPanel", "BarChartPanel", "HistogramPanel"), "time_series"),
}


@cache
def _validator(root):
    schemas = json.loads(SCHEMAS.read_text())
    # The server refuses unknown fields, which the schema lets by.
    closed = {
        name: schema | {"additionalProperties": False} if "properties" in schema else schema
        for name, schema in schemas["$defs"].items()
    }
    return Draft202012Validator({"$defs": closed, "$ref": schemas["x-roots"][root]})


def schema_faults(root, document):
    return [f"{error.json_path}: {error.message[:200]}" for error in _validator(root).iter_errors(document)]


def dashboard_faults(dashboard):
    spec = dashboard["spec"]
    grids = [layout["spec"]["items"] for layout in spec["layouts"]]
    placed = [item["content"]["$ref"] for items in grids for item in items]
    variables = [variable["spec"] for variable in spec["variables"]]
    panels = [panel["spec"] for panel in spec["panels"].values()]
    demands = {
        "schemaVersion is v6": dashboard["schemaVersion"] == "v6",
        "the name is a DNS label": re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", dashboard["name"]),
        "at most 10 tags": len(dashboard["tags"]) <= 10,
        "display names fit": all(0 < len(x["display"]["name"]) <= 128 for x in [spec, *panels, *variables]),
        "each panel is placed once": sorted(placed) == sorted(f"#/spec/panels/{k}" for k in spec["panels"]),
        "panels fit 12 columns and do not overlap": all(map(_fits, grids)),
        "a panel has one query, of its kind": all(
            [query["kind"] for query in panel["queries"]]
            == [QUERY_KINDS.get(panel["plugin"]["kind"].removeprefix("signoz/"))]
            for panel in panels
        ),
        "ALL needs a multiple choice": all(v["allowMultiple"] or not v["allowAllValue"] for v in variables),
    }
    return [demand for demand, met in demands.items() if not met]


def _fits(items):
    cells = [
        cell
        for i in items
        for cell in product(range(i["x"], i["x"] + i["width"]), range(i["y"], i["y"] + i["height"]))
    ]
    return len(cells) == len(set(cells)) and all(0 <= x < 12 for x, _ in cells)


def rule_faults(rule, channels):
    condition = rule["condition"]
    thresholds = condition["thresholds"]["spec"]
    queries = [query["spec"]["name"] for query in condition["compositeQuery"]["queries"]]
    demands = {
        "the versions are v5 and v2alpha1": (rule["version"], rule["schemaVersion"]) == ("v5", "v2alpha1"),
        "evaluation and notificationSettings are there": {"evaluation", "notificationSettings"}
        <= rule.keys(),
        "the selected query exists": condition["selectedQueryName"] in queries,
        "each threshold has existing channels": thresholds
        and all(t["channels"] and set(t["channels"]) <= set(channels) for t in thresholds),
        "absentFor is 1 or more": not condition.get("alertOnAbsent") or condition.get("absentFor", 0) >= 1,
    }
    return [demand for demand, met in demands.items() if not met]
