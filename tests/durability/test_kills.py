"""What was acknowledged is counted once, and no reader sees half a round, whatever is killed and when."""

import random
import time

import pytest

from tests.durability.load import Load
from tests.pull.signoz import until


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
    kill_under_load(service, service, 30)


@pytest.mark.heavy
def test_killing_the_server(serve, clickhouse):
    kill_under_load(serve(flags=["--clickhouse-url", clickhouse.url]), clickhouse, 10)
