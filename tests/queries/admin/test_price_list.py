"""`truecount prices update`, with a list of our own making."""

import hashlib
import json
import secrets
import signal
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.support.records import Case, send
from tests.support.signoz import until
from truecount.pricing.price_list import BUNDLED_VERSION


def listing(**rates):
    models = [
        {"id": name, "match": {"equals": name}, "prices": {"input_mtok": rate}}
        for name, rate in rates.items()
    ]
    seller = {"id": "openai", "name": "OpenAI", "api_pattern": "", "model_match": {"regex": "."}}
    return json.dumps([seller | {"models": models}])


pytestmark = pytest.mark.slow

LIST = listing(**{"gpt-4o": 2, "gpt-4o-mini": 0.15, "wren": 7})
NAME = f"list-{hashlib.sha256(LIST.encode()).hexdigest()[:12]}"
BUNDLED, UPDATED = (BUNDLED_VERSION, 6.15, 1), (NAME, 11.15, 1)


def state(service):
    answer = service.get("spend")
    return answer["query"]["prices_version"], answer["data"]["spend_usd"], answer["data"]["unpriced_calls"]


def post(service, body, **parameters):
    return service.http.post("/api/v1/admin/prices", content=body, params=parameters)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("lists") / "list.json"
    path.write_text(LIST)
    return path


@pytest.fixture(scope="module")
def site(saved):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=saved.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def counted(shared_serve):
    service, case = shared_serve("[thresholds]\nstars = 4"), Case("lists")
    models = ("gpt-4o", "gpt-4o", "gpt-4o-mini", "wren", "gpt-3.5-turbo-0125")
    sizes = (10**6, 10**6, 10**6, 10**6, 2 * 10**6)
    send(service, [case.span(f"{n}/call", model=models[n], input=sizes[n]) for n in range(5)])
    state(service)
    # The grade moves a call to another row, and cancels the first.
    send(service, [case.log("0/call", source="math", label="pass")])
    return service


@pytest.fixture
def priced(counted):
    post(counted, b"", bundled=True).raise_for_status()
    assert state(counted) == BUNDLED
    return counted


def test_a_dry_run_says_what_would_move(priced, saved):
    result = priced.cli("prices", "update", saved, "--dry-run", "--format", "json")
    data = json.loads(result.stdout)["data"]
    assert (data["before"], data["after"]) == (BUNDLED_VERSION, NAME)
    assert [tuple(row.values()) for row in data["rows"]] == [
        ("wren", 1, 0, 7, 1, 0),
        ("gpt-3.5-turbo-0125", 1, 1, 0, 0, 1),
        ("gpt-4o", 2, 5, 4, 0, 0),
    ]
    assert state(priced) == BUNDLED


def test_a_fetched_list_reprices_and_lasts_until_a_newer_one_is_bundled(priced, site):
    config = priced.get("spend")["query"]["config_sha256"]
    result = priced.cli("prices", "update", f"{site}/list.json")
    assert f"Prices went from {BUNDLED_VERSION} to {NAME}." in result.stdout, result.stderr
    assert ["gpt-4o", "2", "$5.000000", "$4.000000"] in [line.split() for line in result.stdout.splitlines()]
    assert (state(priced), priced.get("spend")["query"]["config_sha256"]) == (UPDATED, config)
    assert post(priced, LIST).json()["data"]["rows"] == []
    priced.http.post("/api/v1/admin/rebuild").raise_for_status()
    assert state(priced) == UPDATED
    priced.restart()
    assert state(priced) == UPDATED
    command = priced.command[-1]
    priced.command[-1] = (
        f"from truecount.pricing import price_list; price_list.BUNDLED_VERSION = '0.10.0'\n{command}"
    )
    priced.restart()
    assert state(priced) == ("0.10.0", *BUNDLED[1:])
    priced.command[-1] = command
    priced.restart()


def test_a_failed_fetch_names_the_cure(priced, site):
    result = priced.cli("prices", "update", f"{site}/gone.json")
    assert (result.returncode, "it answered 404); save the list" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "Expecting value"),
        ("model,input_usd_per_mtok\n", "your own prices go in the price file"),
        ("[]", "it lists no providers"),
        ('[{"id": "openai"}]', "at 0.name"),
        (listing(wren=-1), "not a price list"),
        (listing(wren=1e30), "a rate of wren is not from 0"),
        (LIST.replace('"regex": "."', '"regex": "("'), "not a price list"),
    ],
)
def test_a_bad_list_is_refused_and_changes_nothing(priced, body, cause):
    response = post(priced, body)
    assert (response.is_client_error, cause in response.json()["detail"]) == (True, True), response.text
    assert state(priced) == BUNDLED


def test_a_backup_brings_its_list(priced, serve):
    post(priced, LIST).raise_for_status()
    priced.http.post("/api/v1/admin/backup", params={"name": "listed"}).raise_for_status()
    new = serve("", flags=["--backup-dir", priced.folder / "data/backups"])
    new.http.post("/api/v1/admin/restore", params={"name": "listed"}).raise_for_status()
    assert state(new) == UPDATED


@pytest.mark.heavy
def test_other_instances_follow_and_keep_it_when_they_take_over(serve, clickhouse):
    flags = ["--clickhouse-url", clickhouse.url, "--database", f"lists_{secrets.token_hex(4)}"]
    follower, settler = serve(flags=flags), serve(flags=flags)
    send(settler, [Case("instances").span("call", model="wren", input=10**6)])
    post(settler, LIST).raise_for_status()
    until(lambda: state(follower) == (NAME, 7, 0) and not follower.warnings("spend"))
    settler.process.send_signal(signal.SIGTERM)
    until(lambda: follower.http.get("/healthz").json()["settles"])
    assert state(follower) == (NAME, 7, 0)
