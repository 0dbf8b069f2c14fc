"""An erasure finds what the count does not show, leaves it in no file, and spares another customer's."""

import pytest

from tests.queries.admin.test_forget import CRM, CUSTOMER, PAID, count, forget
from tests.support.cases import PASS, decide
from tests.support.files import QUICK_CLEANUP, found_in
from tests.support.records import Case, bodies, send
from tests.support.signoz import until
from tests.system.durability.load import acknowledges

pytestmark = pytest.mark.slow

ACME, BETA = {CUSTOMER: "acme"}, {CUSTOMER: "beta"}
MARKED = rb"(?:acme|beta)-[a-z]+(?=\.)"
SAID = "gen_ai.input.messages"
DIE_BEFORE_LISTING = """
import os
from truecount_queries.clickhouse.engine import Engine
insert = Engine.insert
def dying(self, table, *more, **options):
    if table == "inbox" and os.path.exists("{}"):
        os._exit(1)
    return insert(self, table, *more, **options)
Engine.insert = dying
"""
LOW_LIMITS = """
from truecount_queries.counting.change import portions
from truecount_queries.counting.change import workload
from truecount_queries.rules import limits
limits.TRACE_RECORDS, limits.TRACES_OF_A_KEY = 5, 1
workload.QUICK = portions.QUICK = workload.QUICK._replace(base=8, per_fresh=0)
workload.SLOW = portions.SLOW = workload.SLOW._replace(base=8, ceiling=8)
"""


def marks(service):
    """Each text of these tests that is in any file. They end in a dot."""
    return found_in(service.folder / "data", MARKED)


def assert_only_acme_goes(service):
    service.get("spend")
    before = marks(service)
    others = {mark for mark in before if mark.startswith("beta")}
    assert set() < others < before
    forget(service, **{"label.customer": "acme"})
    until(lambda: found_in(service.folder / "data", MARKED + b"|acme") == others)
    assert service.cli("verify").returncode == 0
    return {mark.removeprefix("beta-") for mark in others}


def test_what_only_names_an_erased_id_or_key_goes_too(serve, tmp_path):
    dying = tmp_path / "dying"
    service, case = serve(prelude=QUICK_CLEANUP + DIE_BEFORE_LISTING.format(dying)), Case("shop")
    halfway = Case("shop")
    for name in ("acme", "beta"):
        own = {CUSTOMER: name}
        decide(case, f"{name}-id.", PASS | {"reason": f"{name}-reason."}, **own, **{SAID: f"{name}-prompt."})
        case.log(id=f"{name}-id.", resource=CRM, **{SAID: f"{name}-logged."})
        case.span(f"{name} step/step", key=f"{name}-key.", **own)  # no call, so its outcome is unmatched
        case.log(key=f"{name}-key.", resource=CRM, **PAID, reason=f"{name}-outcome.")
        case.log(key="one order number", resource=CRM, **PAID, **own, reason=f"{name}-order.")
        for copy in range(3):  # so many that the id gets witnesses
            case.span(f"{name} {copy}/call", op="chat", id=f"{name}-copied.", cost=1.0, at=0, **own)
            case.log(f"{name} judged {copy}/x", id=f"{name}-described.", cost=1.0, **PAID, **own)
        halfway.span(f"{name} lost/call", op="chat", id=f"{name}-lost.", **own, **{SAID: f"{name}-unheard."})
        halfway.span(f"graders/{name[0]}")
        halfway.event(f"graders/{name[0]}", id=f"{name}-id.", **PASS, reason=f"{name}-late.")
    send(service, case.records)
    service.get("spend")
    dying.touch()
    assert not acknowledges(service, *bodies(halfway.records)[0])
    dying.unlink()
    service.restart()
    assert assert_only_acme_goes(service) == {
        *("id", "reason", "prompt", "logged", "key", "outcome", "order"),
        *("copied", "described", "lost", "unheard", "late"),
    }
    assert count(service) == (1, 1, 3)


def test_what_was_set_aside_goes_too(serve):
    service, case = serve(prelude=QUICK_CLEANUP + LOW_LIMITS), Case("shop")
    for name in ("acme", "beta"):
        own = {CUSTOMER: name}
        for number in range(3):  # the two share a trace that is too large
            case.span(f"huge/{name} {number}", op="chat", id=f"{name}-huge.{number}", cost=1.0, **own)
        case.log(id=f"{name}-huge.0", **PASS, reason=f"{name}-graded.")
        for number in range(2):
            case.span(f"{name} {number}/call", op="chat", cost=1.0, key=f"{name}-crowded.", **own)
        case.log(key=f"{name}-crowded.", resource=CRM, **PAID, reason=f"{name}-outcome.")
        case.span(f"graders/{name[0]}")
        case.event(f"graders/{name[0]}", key=f"{name}-crowded.", **PAID, reason=f"{name}-event.")
    send(service, case.records)
    assert service.data("quality")["skipped"]["count"] == 3
    for number in range(9):  # these copies are one group, which is past the limit once they are stored
        case.span(f"copy {number}/call", op="chat", id="acme-joined.", at=0, **ACME)
    send(service, case.records[-9:])
    service.get("spend")
    send(service, [case.span("latest/call", op="chat", id="acme-joined.", at=0, **ACME)])
    assert service.data("quality")["skipped"]["count"] == 4

    assert assert_only_acme_goes(service) == {"huge", "graded", "crowded", "outcome", "event"}
    assert (service.data("quality")["skipped"]["count"], count(service)) == (1, (1, 0, 5))


def test_what_stays_of_a_trace_is_still_found_after_a_restart(serve):
    service, case = serve(), Case("shop")
    for name in ("acme", "beta"):
        case.span(f"both/{name}", op="chat", id=name, key=name, cost=1.0, **{CUSTOMER: name})
    # A cache gave another customer the same reply, an hour later.
    case.span("first/call", op="chat", id="cached", cost=2.0, **ACME)
    case.span("again/call", op="chat", id="cached", cost=2.0, at=3600, **BETA)
    case.log("again/call", id="cached", **{SAID: "the other customer's"})
    send(service, case.records)
    assert "other_logs" not in forget(service, **{"label.customer": "acme"})
    service.restart()
    late = [case.log(id="beta", **PASS), case.log(key="beta", resource=CRM, **PAID)]
    send(service, [*late, case.span("gateway/copy", op="chat", id="beta", cost=1.0, at=2)])
    assert count(service) == (1, 1, 3)
    assert service.cli("verify").returncode == 0


def test_one_senders_outcome_does_not_take_anothers_for_the_same_key(serve):
    service, case = serve(), Case("shop")
    send(service, [case.log(key="K", resource={"service": name}, **PAID) for name in ("crm", "billing")])
    assert forget(service, service="crm") == {"grades": 1}
