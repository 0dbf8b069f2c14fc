"""A real ClickHouse server, from the engine inside chdb, with its HTTP and native listeners."""

import subprocess
import sys
import time
from importlib.metadata import version

import clickhouse_connect
import httpx
import pytest

from tests.support.service import free_port

# The entry point is private, which is why only tests use it.
RUN = """
from chdb import _chdb
_chdb.query(
    "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP;"
    "SELECT sleep(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null",
    "TabSeparated",
    path="data",
)
"""
CONFIG = """<clickhouse>
    <listen_host>127.0.0.1</listen_host>
    <http_port>{http}</http_port>
    <tcp_port>{tcp}</tcp_port>
    <users_config>users.xml</users_config>
    <backups><allowed_path>{backups}</allowed_path></backups>
    <remote_servers><cluster>{shards}</cluster></remote_servers>
</clickhouse>"""
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
USERS = """<clickhouse>
    <profiles><default/></profiles>
    <users><default><password/><networks><ip>127.0.0.1</ip></networks></default>{more}</users>
</clickhouse>"""
USER = """<{name}>
    <password>{password}</password><networks><ip>127.0.0.1</ip></networks><grants>{grants}</grants>
</{name}>"""


class ClickHouse:
    def __init__(self, folder, users=(), other_shards=()):
        """Each user is a name, a password and GRANT statements. `default` may do anything."""
        if version("chdb").startswith("4.0."):
            pytest.skip("this chdb cannot listen")
        self.folder = folder
        self.port, self.tcp_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        more = "".join(
            USER.format(name=name, password=password, grants="".join(f"<query>{g}</query>" for g in grants))
            for name, password, grants in users
        )
        shards = "".join(SHARD.format(server.tcp_port) for server in (self, *other_shards))
        (folder / "config.xml").write_text(
            CONFIG.format(http=self.port, tcp=self.tcp_port, shards=shards, backups=folder / "backups")
        )
        (folder / "users.xml").write_text(USERS.format(more=more))
        self.start()
        self.client = clickhouse_connect.get_client(dsn=self.url, autogenerate_session_id=False)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-c", RUN], cwd=self.folder, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                httpx.get(f"{self.url}/ping", trust_env=False).raise_for_status()
                return
            except httpx.TransportError:
                time.sleep(0.1)
        self.kill()
        raise RuntimeError(f"ClickHouse did not start:\n{(self.folder / 'log').read_text()}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.kill()
        self.client.close()
