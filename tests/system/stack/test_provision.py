"""`truecount signoz provision`, against a local server that enforces SigNoz's rules."""

import copy
import json
from collections import defaultdict
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest

from tests.support.service import free_port, shared
from truecount.cli import main

from .signoz_api import EMAIL, PASSWORD, Refusal, SigNozApi

LOGIN = ("--email", EMAIL, "--password", PASSWORD)


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def signoz():
    with closing(SigNozApi()) as api:
        yield api


@pytest.fixture
def provision(signoz, capsys):
    def provision(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["signoz", "provision", "--signoz-url", signoz.url, *arguments])
        return Result(exit.value.code, *capsys.readouterr())

    return provision


def thresholds(signoz):
    return {rule["alert"]: rule["condition"]["thresholds"]["spec"][0] for rule in signoz.rules.values()}


def test_a_repeat_restores_what_was_edited_and_adds_nothing(signoz, provision):
    # Ours come after a full page of other people's.
    signoz.dashboards |= {str(n): {"name": f"theirs-{n}"} for n in range(230)}
    first = provision(*LOGIN)
    assert (first.code, first.out.count("Created")) == (0, 8), first.err
    dashboards, rules = copy.deepcopy(signoz.dashboards), thresholds(signoz)
    [*signoz.dashboards.values()][-1]["spec"]["panels"].clear()
    signoz.channels["truecount"]["webhook_configs"] = "the team's own"

    second = provision(*LOGIN)
    assert (second.code, second.out.count("Created"), second.out.count("Updated")) == (0, 0, 7), second.err
    assert (signoz.dashboards, thresholds(signoz), len(signoz.rules)) == (dashboards, rules, 5)
    assert signoz.channels["truecount"]["webhook_configs"] == "the team's own"


def test_a_disabled_alert_stays_disabled(signoz, provision):
    provision(*LOGIN)
    off = next(iter(signoz.rules))
    signoz.rules[off]["disabled"] = True
    assert "stays disabled" in provision(*LOGIN).out
    assert [id for id, rule in signoz.rules.items() if rule["disabled"]] == [off]


def test_an_editors_key_with_a_budget_channel_and_database(signoz, provision):
    signoz.channels["ops"] = {"name": "ops"}
    result = provision(
        "--api-key", "editor-key", "--channel", "ops", "--budget", "0.002", "--database", "mine"
    )
    assert result.code == 0, result.err
    assert [name for name, t in thresholds(signoz).items() if t["target"] == 0.002] == [
        "Truecount: cost per correct over budget"
    ]
    assert {channel for t in thresholds(signoz).values() for channel in t["channels"]} == {"ops"}
    sent = json.dumps([signoz.dashboards, signoz.rules])
    assert "FROM mine." in sent
    assert "truecount." not in sent


def test_it_waits_for_signoz_to_start(signoz, provision):
    signoz.unready_for = 2
    assert "raise --wait" in provision(*LOGIN).err
    assert provision(*LOGIN, "--wait", "30").code == 0


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ((), "needs --api-key, or --email and --password"),
        (("--email", EMAIL, "--password", "secret"), "Check --email and --password"),
        (("--api-key", "secret"), "Check that --api-key is current"),
        (("--api-key", "secret\né"), "characters that no key has"),
        (("--api-key", "editor-key"), "the admin's to create a channel"),
        ((*LOGIN, "--channel", "ops"), "no channel named 'ops'"),
        ((*LOGIN, "--budget", "nan"), "above 0"),
        ((*LOGIN, "--database", "a-b"), "only letters"),
        ((*LOGIN, "--signoz-url", "127.0.0.1:8080"), "must look like"),
        ((*LOGIN, "--signoz-url", "http://me:secret@127.0.0.1:1"), "no password in it"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(signoz, provision, arguments, says):
    result = provision(*arguments)
    assert (result.code, result.out) == (2, "")
    assert says in result.err
    assert "secret" not in result.err
    assert signoz.dashboards == signoz.rules == signoz.channels == {}


def test_an_unreachable_signoz(provision):
    result = provision(*LOGIN, "--signoz-url", f"http://127.0.0.1:{free_port()}")
    assert result.code == 1
    assert "Start it, or correct --signoz-url" in result.err


def test_an_older_signoz_which_answers_unknown_routes_with_its_page(signoz, provision):
    signoz.only_pages = True
    assert "v0.138.0 or later" in provision(*LOGIN).err


def test_a_locked_dashboard_is_left_and_all_else_is_updated(signoz, provision):
    provision(*LOGIN)
    signoz.locked = {next(iter(signoz.dashboards))}
    result = provision(*LOGIN, "--budget", "7")
    assert (result.code, result.out.count("it is locked"), result.out.count("Updated")) == (0, 1, 6)
    assert 7 in [threshold["target"] for threshold in thresholds(signoz).values()]


def test_a_refused_dashboard_fails_the_command_and_keeps_no_alert_out(signoz, provision):
    answer = signoz.answer

    def refusing(method, path, *rest):
        if (method, path) == ("POST", ["v2", "dashboards"]):
            raise Refusal(400, "no more dashboards")
        return answer(method, path, *rest)

    signoz.answer = refusing
    result = provision(*LOGIN)
    assert (result.code, len(signoz.rules)) == (2, 5)
    assert "no more dashboards" in result.err


def test_the_replies_of_a_real_signoz_to_a_first_and_a_second_run(signoz, provision):
    lines = shared("data/signoz-run/api-provision-twice.jsonl").read_text().splitlines()
    replies = defaultdict(list)
    for exchange in map(json.loads, lines):
        replies[exchange["method"], urlsplit(exchange["path"]).path].append(exchange)

    def replay(method, path, *_):
        """The replies to each route in their order, and then the last again."""
        left = replies[method, "/".join(["/api", *path])]
        exchange = left.pop(0) if len(left) > 1 else left[0]
        return exchange["status"], exchange["reply"] and exchange["reply"]["data"]

    signoz.answer = replay
    first, second = provision(*LOGIN), provision(*LOGIN)
    assert (first.code, first.out.count("Created"), first.out.count("Updated")) == (0, 8, 0), first.err
    assert (second.code, second.out.count("Created"), second.out.count("Updated")) == (0, 0, 7), second.err
    link = f"decision: {signoz.url}/dashboard/01a2c104-d4f8-7e31-98e6-45d67d3c2cff?relativeTime=1d"
    assert link in first.out
    assert link in second.out


@pytest.mark.heavy
def test_views_that_signoz_cannot_read_change_nothing(signoz, provision, serve, clickhouse):
    signoz.query = clickhouse.client.query
    result = provision(*LOGIN)
    assert result.code == 1
    assert "cannot read truecount." in result.err
    assert "Run `truecount serve`" in result.err
    assert signoz.dashboards == signoz.rules == signoz.channels == {}

    serve(flags=["--clickhouse-url", clickhouse.url])
    assert provision(*LOGIN).code == 0
    working = copy.deepcopy((signoz.dashboards, signoz.rules))
    assert "cannot read mistyped." in provision(*LOGIN, "--database", "mistyped").err
    assert (signoz.dashboards, signoz.rules) == working
