"""Whatever happens to random traffic, a statement stays as it was and its causes lead to the present."""

import random

import pytest

from tests.api.books.bridges import adds_up, causes, close, reconfigure
from tests.oracle.comparison import differences
from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG
from tests.queries.admin.test_forget import forget
from tests.queries.rules.test_property import CUT_HOURS, deliveries
from tests.support.records import send

SELECTIONS = {
    "all": {"source": "provable", "layer": "all"},
    "cut": CUT_HOURS,
    "red": {"label.team": "red", "source": "provable"},
    "steps": {"evaluation": "exact", "source": "provable", "level": "step"},
}
FROZEN = ("then", "receipt", "warnings_then", "outlook", "all_spend_usd", "closed_at")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1])
def test_then_is_unchanged_and_then_plus_the_causes_is_now(serve, seed):
    service, chance = serve(CONFIG.toml, CONFIG.files), random.Random(seed)
    # Records arrive shuffled, so the late ones are decisions, turns, parents, grades and regrades.
    early, *late = deliveries(seed, count=300, readings=(0.7, 0.9, 1))
    send(service, [record for _, record in early])
    closed = {name: close(service, name=name, **filters) for name, filters in SELECTIONS.items()}
    recount = Recount([record for _, record in early], CONFIG)
    assert not differences(recount.data("headline", **SELECTIONS["all"]), closed["all"]["then"])
    config, files = CONFIG.toml, CONFIG.files

    def late_data():
        send(service, [record for _, record in late.pop()])
        return {"late_decisions", "late_grades", "regraded"}

    def new_prices():
        nonlocal files
        files = {
            "prices.csv": files["prices.csv"].replace("3,15", f"{chance.randint(4, 9)},15") + "zz-owl,1,1,,,"
        }
        reconfigure(service, config, files)
        return {"repriced"}

    def voids():
        nonlocal config
        config += f'\n[[void]]\nevaluation = "exact"\nto = 2026-03-0{chance.randint(5, 8)}'
        reconfigure(service, config.replace("3.5", "4.5"), files)
        config = config.replace("3.5", "4.5")
        return {"reconfigured"}

    def erasure():
        graded = [row["service"] for row in service.data("breakdown", by="service", **CUT_HOURS)["rows"]]
        for name in chance.sample(sorted(filter(None, graded)), 2):
            forget(service, service=name)
        return {"erased"}

    happened, seen = set(), set()
    for change in chance.sample([late_data, late_data, new_prices, voids, erasure], 5):
        happened |= change()
        for name in ("all", chance.choice(list(SELECTIONS)[1:])):
            statement = service.data(f"statements/{name}")
            assert [statement[field] for field in FROZEN] == [closed[name][field] for field in FROZEN]
            assert statement["now"]["spend_usd"] == service.data("headline", **SELECTIONS[name])["spend_usd"]
            adds_up(statement)
            found = causes(statement)
            assert found.keys() <= happened, (change, name)
            assert found.get("repriced", (0, 0))[:2] == (0, 0)
            seen |= found.keys()
    assert seen == happened

    for cause, line in causes(service.data("statements/all")).items():
        if cause != "erased":
            rows = service.data("statements/all/decisions", cause=cause, limit=10_000)["rows"]
            listed = [sum(row[name] for row in rows) for name in ("decisions", "correct", "spend_usd")]
            assert listed == pytest.approx(line), cause
