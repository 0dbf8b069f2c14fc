import base64
import socket
import subprocess
import sys

import pytest

from truecount import Client, TruecountError


def test_an_unreachable_service_gets_one_line_without_the_password(run):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        result = run("headline", "--url", f"http://me:hunter2@127.0.0.1:{silent.getsockname()[1]}")
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert "start `truecount serve`" in result.err
    assert "hunter2" not in result.err


def test_a_service_that_never_answers_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = Client(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.2)
        with client, pytest.raises(TruecountError, match="did not answer in time"):
            client.headline()


@pytest.mark.parametrize(
    "options",
    [
        ("--url", "me:hunter2@127.0.0.1:8420"),
        ("--url", "http://127.0.0.1:hunter2"),
        ("--url", "http://127.0.0.1:12/hunter2@127.0.0.1"),
        ("--token", "hunter2\nmore"),
    ],
)
def test_a_malformed_secret_is_not_quoted_back(run, other_server, monkeypatch, options):
    monkeypatch.setenv("TRUECOUNT_URL", other_server.url)
    result = run("headline", *options)
    assert result.code == 2
    assert "hunter2" not in result.err


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ((200, "text/html", "<h1>Hello</h1>"), "not_truecount"),
        ((200, "application/json", '{"data": []}'), "not_truecount"),
        ((404, "application/json", '{"detail": "Not Found"}'), "not_truecount"),
        ((401, "text/plain", ""), "unauthorized"),
        ((502, "text/html", ""), "unavailable"),
    ],
)
def test_another_server_is_told_from_the_service(other_server, reply, code):
    other_server.replies = [reply]
    with Client(other_server.url) as client, pytest.raises(TruecountError) as raised:
        client.headline()
    assert raised.value.code == code


def test_credentials_are_sent(run, other_server, monkeypatch):
    run("spend", "--url", other_server.url.replace("//", "//me:p%40ss@") + "/prefix/")
    monkeypatch.setenv("TRUECOUNT_TOKEN", "t0ken")
    run("spend", "--url", other_server.url)
    assert [(path, headers["authorization"]) for path, headers, _ in other_server.seen] == [
        ("/prefix/api/v1/spend", f"Basic {base64.b64encode(b'me:p@ss').decode()}"),
        ("/api/v1/spend", "Bearer t0ken"),
    ]
    assert "t0ken" not in run("spend", "--help").out


def test_the_client_and_the_command_line_import_nothing_of_the_service():
    code = "import sys, truecount.cli.app; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "truecount.client" in loaded
    assert not [name for name in loaded if name.startswith(("truecount_", "fastapi", "pydantic", "pandas"))]
