"""A SigNoz of two shards gives the same answers as one."""

import random
from contextlib import closing
from functools import partial

import pytest

from tests.queries.pull.test_pull import random_traffic
from tests.queries.rules.test_property import SLICES, TOTALS, run
from tests.support.clickhouse import ClickHouse
from tests.support.signoz import SigNoz

pytestmark = pytest.mark.heavy


class Sharded(SigNoz):
    """Each row goes to either shard, so most traces lie on both."""

    def __init__(self, *servers):
        self.shards = [SigNoz(server.client) for server in servers]
        self.client = servers[0].client
        self._chance = random.Random(1)

    def insert(self, signal, rows):
        self._chance.shuffle(rows)
        for number, shard in enumerate(self.shards):
            shard.insert(signal, rows[number :: len(self.shards)])


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    with closing(ClickHouse(tmp_path_factory.mktemp("second"))) as server:
        yield server


@pytest.fixture(scope="module")
def clickhouse(tmp_path_factory, second):
    with closing(ClickHouse(tmp_path_factory.mktemp("first"), other_shards=[second])) as server:
        yield server


def test_random_traffic_over_two_shards_equals_the_recount(pulling, clickhouse, second):
    signoz = Sharded(clickhouse, second)
    run(partial(pulling, signoz), 4, random_traffic(), [TOTALS, TOTALS, TOTALS + SLICES[::4]])
    assert second.client.command("SELECT count() FROM signoz_traces.signoz_index_v3") > 100
