"""The puller's, panels' and alerts' SQL in the embedded engine, the only way to run it on 25.8."""

from contextlib import closing

import clickhouse_connect
import pytest

from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG, scenarios
from tests.support.records import MONDAY_NOON, send
from tests.support.signoz import SigNoz, with_both_counts
from tests.system.stack import querier
from truecount_api.cli.signoz import definitions
from truecount_api.server import config_file
from truecount_ingest.signoz.puller import Puller
from truecount_queries.admin.retention import Retention
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.store import Store

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def test_pulled_traffic_fills_every_panel(tmp_path):
    for name, text in {"truecount.toml": CONFIG.toml, **CONFIG.files}.items():
        (tmp_path / name).write_text(text)
    records = with_both_counts([record for scenario in scenarios(6, 60) for record in scenario.records])
    with (
        closing(Engine.in_folder(tmp_path, "truecount")) as engine,
        closing(
            Store(engine, config_file.load(tmp_path / "truecount.toml"), Retention(None, None), 10**6)
        ) as store,
        clickhouse_connect.get_client(
            interface="chdb",
            path=str(tmp_path / "clickhouse"),
            chdb_options={"config-file": str(tmp_path / "engine.xml")},
        ) as client,
    ):
        send(SigNoz(client, distributed=False), records)
        puller = Puller(store.signoz_copier(), sweep_seconds=15)
        puller.pull_recent()
        puller.sweep()
        puller.work_off_backlog()
        assert store.count.wait(60)

        noon = MONDAY_NOON // 10**6
        shown = {
            key: querier.show(client, panel, 0, 4 * 10**12)
            for board in definitions.dashboards("truecount")
            for key, panel in board["spec"]["panels"].items()
        }
        expected = Recount(records, CONFIG).data("headline")
        assert shown["decisions"] == expected["decisions"] > 0
        assert shown["cost_per_correct"] == pytest.approx(float(expected["cost_per_correct_usd"]))
        tripped = [
            querier.evaluate(client, rule, noon) for rule in definitions.rules("truecount", "ops", 0.05)
        ]
        assert "absent" in tripped
