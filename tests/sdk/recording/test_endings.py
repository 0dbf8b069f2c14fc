"""However a process ends, its spans are delivered or kept, and it ends as it would have without us."""

import signal
import time

import pytest

from tests.sdk.recording.process import DECIDE, run, run_python, running, until
from tests.sdk.recording.sink import named

slow = pytest.mark.slow

FIFTY = """
import os, signal, sys, threading, time, truecount
def decide():
    for _ in range(50):
        with truecount.decision("t") as d:
            d.record_response(model="m", cost_usd=0.25)
"""
TERMINATE = "os.kill(os.getpid(), signal.SIGTERM); time.sleep(100)\n"


def test_sigterm_straight_after_recording_delivers_and_still_ends_the_process(sink):
    run(FIFTY + "decide()\n" + TERMINATE, sink.url, -signal.SIGTERM)
    assert len(named(sink, "decision t")) == 50


IN_A_THREAD = "thread = threading.Thread(target=decide); thread.start(); thread.join()\n"
SOON = "threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGTERM]).start()\n"
# As when the signal comes just before a wait begins: nothing interrupts the wait.
DEAF = SOON + "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM]); time.sleep(1000)\n"
LONG_CALL = f"""
import sqlite3
{SOON}
endless = "WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT count() FROM r"
sqlite3.connect(":memory:").execute(endless)
"""


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param("decide()\n" + DEAF, id="waiting"),
        pytest.param("decide()\n" + LONG_CALL, id="in C", marks=slow),
        pytest.param(IN_A_THREAD + TERMINATE, id="not recording", marks=slow),
    ],
)
def test_sigterm_delivers_and_ends_the_process_whatever_its_main_thread_does(sink, steps):
    run(FIFTY + steps, sink.url, -signal.SIGTERM)
    assert len(named(sink, "decision t")) == 50


@slow
def test_sigterm_to_a_child_just_forked_ends_it_and_not_its_parent(sink):
    script = """
decide()
for _ in range(100):
    if not (child := os.fork()):
        time.sleep(100)
    os.kill(child, signal.SIGTERM)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGTERM
"""
    run(FIFTY + script, sink.url)


@slow
def test_a_handler_in_c_stands(sink):
    script = "import faulthandler; faulthandler.register(signal.SIGTERM); decide(); signal.raise_signal(15)"
    assert "most recent call first" in run(FIFTY + script, sink.url).stderr


@slow
@pytest.mark.parametrize("call", ["decide()", IN_A_THREAD])
def test_sigterm_a_second_after_recording_finds_all_delivered(sink, call):
    with running(FIFTY + f"{call}\nprint(); input()", sink.url) as agent:
        agent.stdout.readline()
        time.sleep(1)
        agent.terminate()
        assert agent.wait(60) == -signal.SIGTERM
    assert len(named(sink, "decision t")) == 50


@slow
@pytest.mark.parametrize("status", [200, 503])
def test_sigterm_in_the_midst_of_recording_loses_no_ended_decision(sink, status):
    script = """
import truecount
while True:
    with truecount.decision("t"):
        pass
    print(end=".")
"""
    sink.status = status
    with running(script, sink.url) as agent:
        ended = len(agent.stdout.read(1000))
        agent.terminate()
        ended += len(agent.stdout.read())
        assert agent.wait(60) == -signal.SIGTERM
        assert ("They are kept in" in agent.stderr.read()) == (status == 503)
    sink.status = 200
    run("import truecount\nwith truecount.decision('next'): pass", sink.url)
    assert len(named(sink, "decision t")) in (ended, ended + 1)


OWN = """
found = signal.getsignal(signal.SIGTERM)
def own(*arguments):
    if callable(found):
        found(*arguments)
    sys.exit(7)
if found is signal.SIG_DFL:
    signal.signal(signal.SIGTERM, own)
"""


@pytest.mark.parametrize("steps", [OWN + "decide()\n", "decide()\n" + OWN], ids=["before", "after"])
def test_the_applications_own_handler_stands(sink, steps):
    run(FIFTY + steps + TERMINATE, sink.url, 7)
    assert len(named(sink, "decision t")) == 50


@slow
def test_an_ignored_sigterm_stays_ignored(sink):
    script = "signal.signal(signal.SIGTERM, signal.SIG_IGN); decide(); signal.raise_signal(signal.SIGTERM)\n"
    run(FIFTY + script + "decide()", sink.url)
    assert len(named(sink, "decision t")) == 100


@slow
def test_a_silent_endpoint_holds_up_neither_flush_nor_exit(sink):
    sink.answering.clear()
    # The request itself would outwait this test.
    result = run(DECIDE + "print(truecount.flush(0.05))", sink.url, OTEL_EXPORTER_OTLP_TIMEOUT="100000")
    assert result.stdout == "False\n"
    assert "could not deliver 2 spans" in result.stderr


@slow
def test_what_was_waiting_for_a_silent_endpoint_outlives_sigkill(sink, spool):
    sink.answering.clear()
    sink.status = 503
    with running(FIFTY + "decide(); input()", sink.url):
        until(lambda: sum(int(path.name.split("-")[1]) for path in spool.rglob("*.pb")) == 100)
    sink.answering.set()
    sink.status = 200
    run(DECIDE, sink.url)
    assert len(named(sink, "decision t")) == 51


@slow
@pytest.mark.parametrize("status", [200, 503])
@pytest.mark.parametrize("earlier", ["", "decide()"], ids=["first", "later"])
def test_decisions_in_an_exit_handler_arrive(sink, earlier, status):
    sink.status = status
    result = run(
        f"import atexit\n{FIFTY}atexit.register(truecount.flush, 0)\natexit.register(decide)\n{earlier}",
        sink.url,
    )
    assert "Traceback" not in result.stderr
    sink.status = 200
    run(DECIDE, sink.url)
    assert len(named(sink, "decision t")) == (101 if earlier else 51)


def test_a_forked_child_delivers_its_own_spans_and_not_its_parents(sink):
    fork = """
import os
if child := os.fork():
    os.waitpid(child, 0)
else:
    with truecount.decision("child"):
        pass
"""
    assert "could not deliver" not in run(DECIDE + fork, sink.url).stderr
    assert sorted(span.name for span in sink.spans) == ["chat m", "decision child", "decision t"]


@pytest.mark.parametrize(
    ("method", "ending"),
    [
        ("fork", "pool.close(); pool.join()"),
        pytest.param("fork", "pool.terminate()", marks=slow),
        pytest.param("forkserver", "pool.close(); pool.join()", marks=slow),
        pytest.param("spawn", "pool.terminate()", marks=slow),
    ],
)
def test_multiprocessings_workers_deliver_without_a_flush(sink, tmp_path, method, ending):
    main = f"""
if __name__ == "__main__":
    import multiprocessing
    decide()
    pool = multiprocessing.get_context({method!r}).Pool(2)
    pool.starmap(decide, [()] * 4)
    {ending}
"""
    (tmp_path / "job.py").write_text(FIFTY + main)
    result = run_python(tmp_path / "job.py", OTEL_EXPORTER_OTLP_ENDPOINT=sink.url)
    assert (result.returncode, len(named(sink, "decision t"))) == (0, 250), result.stderr
