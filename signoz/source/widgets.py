"""SigNoz's v6 dashboard format."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

COLUMNS = 12
# No currency unit: it would round a fraction of a cent away. Titles say USD.
EXACT = {"decimalPrecision": "full"}
RATE = {"unit": "percentunit", "decimalPrecision": "1"}


@dataclass(frozen=True)
class Panel:
    key: str
    title: str
    description: str
    query: str
    kind: str
    settings: Json
    height: int

    def json(self) -> Json:
        is_series = self.kind in ("TimeSeriesPanel", "BarChartPanel")
        query = {"name": "A", "query": self.query, "legend": "{{series}}" * is_series, "disabled": False}
        plugin = {"kind": "signoz/ClickHouseSQL", "spec": query}
        return {
            "kind": "Panel",
            "spec": {
                "display": {"name": self.title, "description": self.description},
                "plugin": {"kind": f"signoz/{self.kind}", "spec": self.settings},
                "queries": [
                    {
                        "kind": "time_series" if is_series else "scalar",
                        "spec": {"name": "A", "plugin": plugin},
                    }
                ],
            },
        }


def number(key: str, title: str, description: str, query: str, formatting: Json = EXACT) -> Panel:
    return Panel(key, title, description, query, "NumberPanel", {"formatting": formatting}, 3)


def table(key: str, title: str, description: str, query: str, height: int, rate_column: str = "") -> Panel:
    # At full precision a third is printed as 33.300000000000004%. Money in tables is text, and is not cut.
    units = {"columnUnits": {rate_column: RATE["unit"]}} if rate_column else {}
    formatting = {"decimalPrecision": "4"} | units
    return Panel(key, title, description, query, "TablePanel", {"formatting": formatting}, height)


def lines(key: str, title: str, description: str, query: str, formatting: Json = EXACT) -> Panel:
    # `fillSpans` would draw a gap as 0. Without points, a lone bucket would not show.
    settings = {
        "formatting": formatting,
        "visualization": {"fillSpans": False},
        "chartAppearance": {"showPoints": True, "lineInterpolation": "linear"},
    }
    return Panel(key, title, description, query, "TimeSeriesPanel", settings, 6)


def bars(key: str, title: str, description: str, query: str) -> Panel:
    settings = {"formatting": EXACT, "visualization": {"fillSpans": False, "stackedBarChart": True}}
    return Panel(key, title, description, query, "BarChartPanel", settings, 6)


def one_of(name: str, values: list[str]) -> Json:
    plugin = {"kind": "signoz/CustomVariable", "spec": {"customValue": ",".join(values)}}
    return _variable(name, plugin, values[0])


def any_of(name: str, query: str, default: str) -> Json:
    return _variable(name, {"kind": "signoz/QueryVariable", "spec": {"queryValue": query}}, [default])


def dashboard(
    name: str, title: str, description: str, variables: list[Json], sections: dict[str, list[list[Panel]]]
) -> Json:
    """A section is rows of panels, which share a row's width equally."""
    return {
        "schemaVersion": "v6",
        "name": name,
        "tags": [{"key": "app", "value": "truecount"}],
        "spec": {
            "display": {"name": title, "description": description},
            "duration": "24h",
            "variables": variables,
            "panels": {
                panel.key: panel.json() for rows in sections.values() for row in rows for panel in row
            },
            "layouts": [_grid(heading, rows) for heading, rows in sections.items()],
        },
    }


def _variable(name: str, plugin: Json, default: str | list[str]) -> Json:
    return {
        "kind": "ListVariable",
        "spec": {
            "name": name,
            "display": {"name": name.replace("_", " ").capitalize()},
            "allowMultiple": isinstance(default, list),
            "allowAllValue": False,
            "defaultValue": default,
            "plugin": plugin,
        },
    }


def _grid(title: str, rows: list[list[Panel]]) -> Json:
    items, y = [], 0
    for row in rows:
        width, height = COLUMNS // len(row), max(panel.height for panel in row)
        for place, panel in enumerate(row):
            content = {"$ref": f"#/spec/panels/{panel.key}"}
            items.append({"x": place * width, "y": y, "width": width, "height": height, "content": content})
        y += height
    return {"kind": "Grid", "spec": {"display": {"title": title, "collapse": {"open": True}}, "items": items}}
