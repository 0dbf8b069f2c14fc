"""What was acknowledged is counted once, and no reader sees half a round, whatever is killed and when."""

import random
import time
from contextlib import suppress

import httpx
import pytest

from tests.support.cases import FAIL, PASS, decide
from tests.support.records import Case, bodies, send
from tests.support.signoz import until
from tests.system.durability.load import Load, acknowledges

# Once the file exists, the process dies before the first statement that matches the pattern in it.
DIE_BEFORE = """
import os, pathlib, re
from truecount_queries.clickhouse.engine import Engine
trap = pathlib.Path("{}")
def dying(run):
    def instead(self, sql, *more, **options):
        if trap.exists() and re.search(trap.read_text(), sql, re.S):
            trap.unlink()
            os._exit(1)
        return run(self, sql, *more, **options)
    return instead
Engine.run, Engine.run_long = dying(Engine.run), dying(Engine.run_long)
"""
COMMIT_BESIDE = r"INSERT INTO term_\w+ .*_scratch"


def kill_under_load(service, victim, kills):
    chance = random.Random(kills)
    with Load(service).running() as load:
        for _ in range(kills):
            before = len(load.acknowledged)
            until(lambda before=before: len(load.acknowledged) > before)
            time.sleep(chance.uniform(0, 1.2))
            victim.kill()
            victim.start()
        until(lambda: any(load.readings))
    load.check()


@pytest.mark.heavy
def test_killing_the_service(serve):
    service = serve()
    kill_under_load(service, service, 12)


@pytest.mark.heavy
def test_killing_the_server(serve, clickhouse):
    kill_under_load(serve(flags=["--clickhouse-url", clickhouse.url]), clickhouse, 5)


def priced(usd):
    rates = f"model,input_usd_per_mtok,output_usd_per_mtok\nzz,{usd},0\n"
    return 'prices = "prices.csv"', {"prices.csv": rates}


@pytest.mark.heavy
def test_a_kill_at_each_step_of_a_round_a_restatement_and_a_recount(serve, tmp_path):
    trap, case = tmp_path / "trap", Case("steps")
    service = serve(*priced(1), prelude=DIE_BEFORE.format(trap))

    def set_trap(pattern):
        (tmp_path / "draft").write_text(pattern)
        (tmp_path / "draft").rename(trap)

    def after_the_kill():
        assert service.process.wait(90) == 1
        service.start()
        service.get("spend")
        until(lambda: not service.data("admin/rebuild")["running"])
        headline = service.data("headline")
        return headline["decisions"], headline["correct"], service.data("spend")["spend_usd"]

    for name in "ab":
        decide(case, name, PASS, cost=None, input=10**6, output=0)
    send(service, case.records)
    service.get("spend")
    set_trap("INSERT INTO decisions")  # by then, the round's records are written
    acknowledges(service, *bodies([case.log(id="a", **FAIL)])[0])
    assert after_the_kill() == (2, 1, 2)

    restating = [(2, COMMIT_BESIDE), (3, "EXCHANGE")]
    recounting = [(3, "EXCHANGE"), (3, "DROP PARTITION")]  # as the prices are the same
    for usd, step in restating + recounting:
        service.configure(*priced(usd))
        set_trap(step)
        with suppress(httpx.TransportError):
            service.http.post("/api/v1/admin/rebuild")
        assert after_the_kill() == (2, 1, 2 * usd), step
    send(service, [*case.records, case.log(id="b", **FAIL)])
    assert service.data("headline")["correct"] == 0
    assert service.cli("verify").returncode == 0
