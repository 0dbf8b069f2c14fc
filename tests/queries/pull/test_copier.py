"""What is copied from a SigNoz of two shards, of which only the first has our database."""

import secrets
import time
from contextlib import closing

import pytest

from tests.support.clickhouse import ClickHouse
from tests.support.records import MONDAY_NOON, SECOND, Case, send
from tests.support.signoz import SigNoz
from truecount_ingest.signoz.puller import Puller
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.intake.signoz.copier import Copier
from truecount_queries.schema.migrate import migrate

pytestmark = pytest.mark.slow

PASS = {"evaluation": "exact", "source": "math", "label": "pass"}


@pytest.fixture(scope="module")
def first(clickhouse, tmp_path_factory):
    with closing(ClickHouse(tmp_path_factory.mktemp("shard"), other_shards=[clickhouse])) as server:
        yield server


@pytest.fixture
def shards(first, clickhouse):
    return SigNoz(first.client), SigNoz(clickhouse.client)


@pytest.fixture
def engine(first):
    with closing(Engine.on_server(first.url, f"count_{secrets.token_hex(4)}")) as engine:
        migrate(engine)
        yield engine


def pull(engine):
    """As a service that has just started would. Gives the names of all the spans copied so far."""
    puller = Puller(Copier(engine, secrets.token_hex(4), lambda *_: None), sweep_seconds=15)
    puller.pull_recent()
    puller.sweep()
    puller.work_off_backlog()
    return [row["name"] for row in engine.rows("SELECT name FROM raw_spans ORDER BY name")]


@pytest.mark.parametrize("start", [MONDAY_NOON, time.time_ns() - 60 * SECOND], ids=["old", "recent"])
def test_every_shard_is_read(shards, engine, start):
    case = Case("shards", start)
    send(shards[0], [case.span("a/call", op="chat"), case.log("b/call", **PASS)])
    send(shards[1], [case.span("b/call", "b/root", op="chat"), case.log("a/call", **PASS)])
    send(shards[1], [case.span("b/root", at=-86_400), case.span("shop/root")])
    assert pull(engine) == ["a/call", "b/call", "b/root"]
    assert engine.rows("SELECT count() AS n FROM raw_logs") == [{"n": 2}]


def test_what_a_judge_links_to_and_a_call_whose_model_is_dug_out_are_copied(shards, engine):
    case = Case("wanted")
    case.span("a/judged", decision_type="refund")
    case.span("b/judge", op="invoke_agent", agent="judge_output", links=["a/judged"])
    case.span("c/call", id="r", **{"llm.invocation_parameters": '{"model": "zz"}'})
    case.span("d/agent", op="invoke_agent", agent="planner", links=["e/other"])
    case.span("e/other")
    send(shards[0], case.records)
    assert pull(engine) == ["a/judged", "b/judge", "c/call"]


def test_an_emptied_bucket_that_fills_to_the_same_count_is_pulled(shards, engine):
    case = Case("emptied")
    send(shards[0], [case.span("a/call", op="chat")])
    assert pull(engine) == ["a/call"]
    shards[0].client.command("TRUNCATE TABLE signoz_traces.signoz_index_v3")
    assert pull(engine) == ["a/call"]
    send(shards[0], [case.span("b/call", op="chat")])
    assert pull(engine) == ["a/call", "b/call"]
