"""The service takes up a change of its config file, and a file that cannot be used loses nothing."""

import json
import secrets
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.queries.admin.test_retention import rows_in
from tests.support.cases import PASS, decide
from tests.support.records import Case, send
from tests.support.signoz import until

pytestmark = pytest.mark.slow

HEADER = "model,input_usd_per_mtok,output_usd_per_mtok\n"
CONFIG = 'prices = "prices.csv"\n[sources]\nexact = "math"\n'


def send_one(service):
    case = Case("shop")
    decide(case, "a", PASS | {"source": None}, cost=None, input=10**6, output=0)
    send(service, case.records)


def spend(service):
    return service.data("headline")["spend_usd"]


def health(service):
    found = service.http.get("/healthz").json()
    return found["status"], found["config"]


@pytest.fixture(scope="module")
def started_without_a_file(shared_serve):
    service = shared_serve(with_config=False, flags=["--admin-token", "a", "--read-token", "r"])
    service.http.headers["authorization"] = "Bearer a"
    send_one(service)
    assert (service.data("headline")["decisions"], health(service)) == (0, ("ok", "none"))
    return service


@pytest.fixture
def service(started_without_a_file):
    service = started_without_a_file
    service.configure(CONFIG, {"prices.csv": f"{HEADER}zz,2,0"})
    assert (spend(service), health(service)) == (2, ("ok", "in_force"))
    return service


def test_the_next_answer_follows_a_change_of_a_named_file_or_says_that_it_does_not(service):
    (service.folder / "prices.csv").write_text(f"{HEADER}zz,3,0")
    at_once = service.http.get("/api/v1/headline", params={"wait": 0}).json()
    codes = {warning["code"] for warning in at_once["warnings"]}
    assert at_once["data"]["spend_usd"] == 3 or codes & {"config_pending", "recounting"}
    assert (spend(service), service.warnings("spend")) == (3, {})


def test_a_change_that_moves_no_figure_recounts_nothing(service):
    recounts = service.log.count("recount is complete")
    service.configure(f"{CONFIG}[redact]\nmember = 'VIP-1'")
    assert service.data("config")["state"] == "in_force"
    assert not service.data("admin/rebuild")["running"]
    assert service.log.count("recount is complete") == recounts


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("truecount.toml", "", "is empty"),
        ("truecount.toml", None, "is gone"),
        ("truecount.toml", CONFIG[:-4], "not valid TOML"),
        *(
            pytest.param(*its, marks=pytest.mark.slow)
            for its in [
                ("truecount.toml", "\ufeff\r\n", "is empty"),
                ("truecount.toml", f"a = {'[' * 5000}", "too deeply"),
                ("truecount.toml", 'prices = "other.csv"', "other.csv"),
                ("prices.csv", "", "prices.csv"),
                ("prices.csv", None, "prices.csv"),
                ("prices.csv", f"{HEADER}zz,dear,0", "dear"),
            ]
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_used_leaves_the_last_good_one_in_force(service, name, text, cause):
    path = service.folder / name
    path.unlink() if text is None else path.write_text(text)
    assert (spend(service), service.warnings("spend")) == (2, {"config_fault": None})
    assert health(service) == ("degraded", "faulty")
    assert cause in service.data("quality")["config_fault"]["examples"][0]
    for route in ("quality", "config"):
        for_a_reader = service.http.get(f"/api/v1/{route}", headers={"authorization": "Bearer r"}).text
        assert "config_fault" in for_a_reader
        assert str(service.folder) not in for_a_reader


def test_a_change_is_taken_up_though_nobody_asks_and_a_comment_configures_nothing(service):
    service.configure("# nothing")
    until(lambda: health(service) == ("ok", "in_force"))
    assert service.data("headline")["decisions"] == 0


def test_what_expires_under_a_file_that_was_cut_short_is_not_lost(serve):
    whole = '[sources]\nexact = "math"\n[attributes]\nkey = "metadata.ticket"'
    service, case = serve(whole, flags=["--keep-raw", "1s"]), Case("cut")
    service.configure(whole.partition("[attributes]")[0])
    service.get("spend")
    decide(case, "a", metadata=json.dumps({"ticket": "cut:T-1"}))
    case.log(key="T-1", **PASS)
    send(service, case.records)
    assert service.data("headline")["correct"] == 0
    until(lambda: rows_in(service, "raw_spans") == 0)
    service.configure(whole)
    assert service.data("headline")["correct"] == 1


def test_a_change_beside_one_instance_spreads_and_outlasts_that_instance(serve, clickhouse):
    flags = ["--clickhouse-url", clickhouse.url, "--database", f"count_{secrets.token_hex(4)}"]
    edited, other = (serve(flags=flags, with_config=False) for _ in range(2))
    until(lambda: not edited.http.get("/healthz").json()["settles"])
    send_one(edited)
    edited.configure(CONFIG, {"prices.csv": f"{HEADER}zz,2,0"})
    assert spend(edited) == 2
    until(lambda: other.warnings("spend") == {})

    recounts = other.log.count("recount is complete")
    other.configure(CONFIG, {"prices.csv": f"{HEADER}zz,2,0"})
    assert (spend(other), other.data("admin/rebuild")["running"]) == (2, False)
    assert other.log.count("recount is complete") == recounts

    other.configure(CONFIG, {"prices.csv": f"{HEADER}zz,5,0"})
    assert spend(other) == 5
    other.process.terminate()
    until(lambda: edited.http.get("/healthz").json()["settles"] and edited.warnings("spend") == {})
    assert spend(edited) == 5
    assert "Traceback" not in edited.log + other.log


def test_a_file_is_not_taken_until_it_has_stood_still_for_a_second(service):
    """A slow machine only waits longer, so it cannot fail this."""
    began = time.monotonic()
    service.configure(f"{CONFIG}# More is to come.")
    state = service.http.get("/api/v1/config", params={"wait": 0.6}).json()["data"]["state"]
    assert state == "pending" or time.monotonic() - began >= 1


def test_a_rebuild_takes_no_file_that_is_still_being_saved(service):
    with (service.folder / "truecount.toml").open("w", buffering=1) as file, ThreadPoolExecutor() as pool:
        file.write("# The settings are still to come.\n")
        rebuild = pool.submit(service.http.post, "/api/v1/admin/rebuild")
        while not wait([rebuild], 0.02).done:
            file.write("#\n")
        file.write(CONFIG)
    assert (rebuild.result().json().get("code"), spend(service)) == ("busy", 2)
