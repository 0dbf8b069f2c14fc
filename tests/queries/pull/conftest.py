import secrets

import pytest

from tests.support.signoz import SigNoz


class Pulling:
    """A service whose traffic goes by way of SigNoz's tables."""

    def __init__(self, service, signoz, database):
        self.service, self.signoz, self.database = service, signoz, database
        self._sent = True

    def send(self, signal, body, content_type="application/x-protobuf"):
        self.signoz.send(signal, body, content_type)
        self._sent = True

    def data(self, route, **parameters):
        if self._sent:
            self.signoz.wait_until_pulled(self.database)
            self._sent = False
        return self.service.data(route, **parameters)

    def query(self, sql):
        return self.signoz.client.query(sql.format(db=self.database)).result_rows


@pytest.fixture
def pulling(clickhouse, serve):
    def start(signoz=None, config=None, files=None, sweep_seconds=0.3):
        signoz = signoz or SigNoz(clickhouse.client)
        database = f"count_{secrets.token_hex(4)}"
        flags = ["--clickhouse-url", clickhouse.url, "--database", database]
        service = serve(config, files, [*flags, "--signoz", "--sweep-seconds", sweep_seconds])
        return Pulling(service, signoz, database)

    return start
