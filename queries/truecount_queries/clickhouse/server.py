"""Keeps all statements on one node of a ClickHouse server, since our tables are on that node alone.

A balancer or a failover can send any request elsewhere, where a write would be lost and a count wrong. So a
statement runs only in an HTTP session that was opened on our node. Any other node lacks that session, and
refuses the statement before it runs.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError

PROBES = 16  # Two nodes that are picked at random then pass for one at only 1 start in 30,000.
SESSION_SECONDS = 1  # how long a session is reused: too short for it to expire, or to span a restart
DEGRADED_SECONDS = 30
SEVERAL_NODES = "SEVERAL_NODES"
CURE = "Truecount keeps its tables on one node, so give --clickhouse-url that node's own address."

# The server's UUID and port survive a restart and a new container, which the host's name does not.
_NODE = "SELECT concat(toString(serverUUID()), ':', toString(tcpPort()))"


class Server:
    def __init__(self, connect: Callable[..., Client]) -> None:
        self._connect = connect
        self._opened: WeakKeyDictionary[Client, float] = WeakKeyDictionary()
        self._strayed_at = -math.inf
        # Some balancers choose a node for each connection. Nodes made from one disk differ only by name.
        with connect(headers={"Connection": "close"}) as client:
            nodes = {tuple(client.query(f"{_NODE}, hostName()").result_rows[0]) for _ in range(PROBES)}
        if len(nodes) > 1:
            raise self._strayed()
        [(self._node, _)] = nodes

    @property
    def is_straying(self) -> bool:
        """Whether a request has lately reached another node."""
        return time.monotonic() - self._strayed_at < DEGRADED_SECONDS

    def connect(self, **options: Any) -> Client:
        client = self._connect(**options)
        self.renew_session(client)
        return client

    def renew_session(self, client: Client) -> None:
        now = time.monotonic()
        if now - self._opened.get(client, -math.inf) < SESSION_SECONDS:
            return
        session = uuid4().hex
        opening = {"session_id": session, "session_check": 0}
        if client.command(_NODE, settings=opening, use_database=False) != self._node:
            raise self._strayed()
        client.set_client_setting("session_id", session)
        client.set_client_setting("session_check", 1)
        self._opened[client] = now

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Wraps a statement, and reports a missing session as a request that reached another node."""
        try:
            yield
        except ClickHouseError as error:
            if getattr(error, "name", None) == "SESSION_NOT_FOUND":
                raise self._strayed() from error
            raise

    def _strayed(self) -> ClickHouseError:
        self._strayed_at = time.monotonic()
        return OperationalError(f"A request reached another ClickHouse node. {CURE}", name=SEVERAL_NODES)
