"""Several instances on one server: all receive and answer, and one settles."""

import itertools
import secrets
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG
from tests.queries.admin.test_retention import rows_in
from tests.queries.rules.test_property import TOTALS, deliveries, mismatches
from tests.support.cases import PASS, decide
from tests.support.records import Case, bodies, send
from tests.support.signoz import SigNoz, until
from tests.system.durability.load import acknowledges
from truecount_queries.clickhouse.engine import Engine, EngineFault
from truecount_queries.counting.settling.lease import Lease
from truecount_queries.schema.migrate import migrate


@pytest.fixture
def flags(clickhouse):
    return ["--clickhouse-url", clickhouse.url, "--database", f"count_{secrets.token_hex(4)}"]


@pytest.fixture
def engine(flags):
    with closing(Engine.on_server(flags[1], flags[3])) as engine:
        migrate(engine)
        yield engine


def settles(service):
    return service.http.get("/healthz").json()["settles"]


@pytest.mark.heavy
def test_each_instance_receives_answers_and_administers(serve, flags):
    first, second = serve(flags=flags), serve('[sources]\npaid = "reality"', flags=flags)
    until(lambda: not settles(first))
    for number, (receiver, reader) in enumerate(itertools.product((first, second), repeat=2), 1):
        case = Case(f"case{number}")
        decide(case, "r", PASS)
        send(receiver, case.records)
        assert reader.data("headline")["correct"] == number
    assert "instances_differ" in first.warnings("headline")
    assert "instances_differ" not in second.warnings("headline")

    second.configure("")
    assert second.cli("rebuild").returncode == 0
    reply = first.upload("response_id,source,evaluation,label\ncase1:r,reality,paid,yes").json()
    assert (reply["data"]["matched"], reply["warnings"]) == (1, [])
    assert second.cli("verify").returncode == 0
    assert second.data("headline", source="reality")["correct"] == 1

    second.process.send_signal(signal.SIGTERM)
    until(lambda: settles(first))
    assert "Traceback" not in first.log + second.log


@pytest.mark.heavy
def test_jobs_leave_the_settlers_role_where_it_is(serve, flags):
    follower, settler = (serve(CONFIG.toml, CONFIG.files, flags) for _ in range(2))
    until(lambda: not settles(follower))
    case = Case("jobs")
    for name in ("acme", "beta"):
        decide(case, name, PASS, **{"truecount.label.customer": name, "gen_ai.input.messages": "hello"})
    send(settler, case.records)
    reply = follower.upload("response_id,source,evaluation,label\njobs:beta,reality,paid,yes").json()
    assert reply["data"]["matched"] == 1
    for job in (
        ["forget", "--label", "customer=acme", "--yes"],
        ["rebuild"],
        ["verify"],
        ["backup", flags[3]],
    ):
        assert follower.cli(*job).returncode == 0, follower.log
    assert follower.data("headline")["correct"] == 1
    assert "instances_differ" not in settler.warnings("headline") | follower.warnings("headline")
    assert "Traceback" not in follower.log + settler.log
    assert (settles(settler), "Another instance settles" in settler.log) == (True, False)

    for service in (follower, settler):
        service.kill()
        service.flags += ["--database", f"{flags[3]}_new", "--keep-content", "1s"]
        service.start()
    until(lambda: not settles(follower))
    assert follower.cli("restore", flags[3]).returncode == 0
    assert follower.data("headline", source="reality")["correct"] == 1
    until(lambda: rows_in(follower, "span_content") == 0)
    assert (settles(settler), "Another instance settles" in settler.log) == (True, False)


@pytest.mark.heavy
def test_the_totals_hold_when_the_settler_is_killed_and_paused(serve, flags):
    with ThreadPoolExecutor(2) as pool:  # at once, on an empty database
        pair = list(pool.map(lambda _: serve(CONFIG.toml, CONFIG.files, flags), range(2)))
    records = [record for _, record in deliveries(7, count=320, readings=[1])[0]]
    chunks = [records[start : start + 40] for start in range(0, len(records), 40)]
    faults_over = False

    def keep_sending():
        """As an exporter behind a load balancer would, and then all over again."""
        receivers = itertools.cycle(pair)
        for number, chunk in enumerate(itertools.cycle(chunks)):
            if faults_over and number >= len(chunks):
                return
            for request in bodies(chunk):
                while not acknowledges(next(receivers), *request, timeout=30 if faults_over else 1):
                    time.sleep(0.05)
            time.sleep(0 if faults_over else 0.1)

    def roles():
        until(lambda: sum(map(settles, pair)) == 1)
        time.sleep(2)
        return sorted(pair, key=settles)

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(keep_sending)
        try:
            follower, settler = roles()
            settler.kill()
            until(lambda: settles(follower))
            settler.start()
            for _ in range(2):
                follower, settler = roles()
                settler.http.post("/api/v1/admin/rebuild").raise_for_status()
                settler.process.send_signal(signal.SIGSTOP)
                try:
                    until(lambda follower=follower: settles(follower))
                    time.sleep(2)
                finally:
                    settler.process.send_signal(signal.SIGCONT)
        finally:
            faults_over = True
        sending.result()

    recount = Recount(records, CONFIG)
    for service, (route, filters) in itertools.product(pair, TOTALS):
        assert mismatches(service, recount, route, filters) == []
    until(lambda: not pair[0].data("admin/rebuild")["running"])
    assert pair[0].cli("verify").returncode == 0


@pytest.mark.heavy
def test_pulling_moves_with_settling(serve, flags, clickhouse):
    signoz = SigNoz(clickhouse.client)
    flags = [*flags, "--signoz", "--sweep-seconds", 0.3]
    follower, settler = serve(flags=flags), serve(flags=flags)
    until(lambda: not settles(follower))
    time.sleep(3)  # it finishes the pull that it had begun, and may copy what arrives meanwhile
    for number in (1, 2):
        case = Case(f"case{number}")
        decide(case, "r", PASS)
        send(signoz, case.records)
        until(lambda number=number: follower.data("headline")["correct"] == number)
        settler.kill()
    copies = clickhouse.client.command(f"SELECT count() - uniqExact(span_id) FROM {flags[3]}.raw_spans_v1")
    assert copies == 0


@pytest.mark.slow
def test_numbers_keep_their_type_after_an_empty_first_block(engine):
    names = "arrayJoin(if(number = 0, [], [bitNot(number)]))"
    blocks = list(engine.numbers(f"SELECT {names}, number FROM numbers(2) SETTINGS max_block_size = 1"))
    assert {block.dtype.name for block in blocks} == {"uint64"}
    assert [row for block in blocks for row in block.tolist()] == [[2**64 - 2, 1]]


@pytest.mark.parametrize("rows", [0, 3, 4])
@pytest.mark.slow
def test_a_servers_result_is_streamed_to_its_end(engine, rows):
    blocks = engine.numbers(f"SELECT number, bitNot(number) FROM numbers({rows}) SETTINGS max_block_size = 2")
    assert [row for block in blocks for row in block.tolist()] == [[n, 2**64 - 1 - n] for n in range(rows)]


@pytest.mark.slow
def test_of_rivals_for_a_term_one_wins(engine):
    with ThreadPoolExecutor(6) as pool:
        for _ in range(5):
            terms = list(pool.map(Lease.take, [engine] * 6))
            assert sum(term.is_held() for term in terms if term) == 1


@pytest.mark.slow
def test_a_rival_may_end_the_old_term_first(engine, monkeypatch):
    old, clear_away = Lease.take(engine), Lease._clear_away

    def twice(term, name, role):
        clear_away(term, name, role)
        clear_away(term, name, role)

    monkeypatch.setattr(Lease, "_clear_away", twice)
    assert (Lease.take(engine).is_held(), old.is_held()) == (True, False)


@pytest.mark.slow
def test_a_commit_under_way_ends_before_any_successor_begins(engine):
    old = Lease.take(engine)
    engine.run(f"INSERT INTO {old.scratch} (sign, id) SELECT 1, 'slow'")
    commit = f"INSERT INTO decisions (sign, id) SELECT sign, id FROM {old.scratch} WHERE NOT sleepEachRow(2)"
    with ThreadPoolExecutor(2) as pool:
        pool.submit(engine.run, commit)
        until(lambda: engine.rows("SELECT 1 FROM system.processes WHERE query LIKE 'INSERT%sleepEachRow%'"))
        pool.submit(Lease.take, engine)
        until(lambda: not old.is_held())
        assert Lease.take(engine)
        assert engine.rows("SELECT id FROM decisions") == [{"id": "slow"}]
    with pytest.raises(EngineFault, match="UNKNOWN_TABLE"):
        engine.run(commit)
