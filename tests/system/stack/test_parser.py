"""SigNoz checks SQL with a parser of its own, which knows less than ClickHouse does."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from signoz.source.alerts import ALERTS
from signoz.source.dashboards import DASHBOARDS

from . import querier

pytestmark = [pytest.mark.heavy, pytest.mark.skipif(not shutil.which("go"), reason="needs Go")]


def refused(queries):
    options = {
        "cwd": Path(__file__).parent / "parser",
        "stdout": subprocess.PIPE,
        "text": True,
        "check": True,
    }
    return subprocess.run(["go", "run", "."], input=json.dumps(queries), **options).stdout


def test_it_takes_every_query():
    queries = [querier.rule_sql(rule) for rule in ALERTS.values()]
    for board in DASHBOARDS:
        queries += map(querier.panel_sql, board["spec"]["panels"].values())
        plugins = [variable["spec"]["plugin"]["spec"] for variable in board["spec"]["variables"]]
        queries += [plugin["queryValue"] for plugin in plugins if "queryValue" in plugin]
    assert refused([querier.expand(sql, 10**12, 2 * 10**12, querier.DEFAULTS) for sql in queries]) == ""
    assert refused(["SELECT (1"])
