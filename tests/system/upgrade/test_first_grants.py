"""On a server, the first release's user needs only one more grant: that of the count's table engine."""

from contextlib import closing

import pytest

from tests.support.cases import FAIL, PASS, decide
from tests.support.clickhouse import ClickHouse
from tests.support.records import Case, send

FIRST_GRANTS = [
    "GRANT SELECT, INSERT, CREATE DATABASE, CREATE TABLE, CREATE VIEW, DROP TABLE, DROP VIEW, TRUNCATE,"
    " ALTER UPDATE, ALTER DELETE, OPTIMIZE ON *.*",
    "GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree, TABLE ENGINE ON Memory,"
    " TABLE ENGINE ON `Null`",
    "GRANT TABLE ENGINE ON VersionedCollapsingMergeTree",  # the new one
]
CODEC = (
    "SELECT compression_codec FROM system.columns WHERE (database, table, name) = (%s, 'raw_spans', 'links')"
)


@pytest.mark.heavy
def test_only_compression_and_fewer_merges_need_further_grants(serve, tmp_path):
    users = [
        ("first", "pw", FIRST_GRANTS),
        ("later", "pw", [*FIRST_GRANTS, "GRANT ALTER MODIFY COLUMN ON later.*"]),
    ]
    with closing(ClickHouse(tmp_path, users)) as server:
        for user, codec in (("first", ""), ("later", "CODEC(ZSTD(1))")):
            url, case = server.url.replace("//", f"//{user}:pw@"), Case(user)
            service = serve(flags=["--clickhouse-url", url, "--database", user])
            decide(case, "r", PASS)
            send(service, case.records)
            assert service.data("headline")["correct"] == 1
            assert server.client.query(CODEC, [user]).first_row[0] == codec
        send(service, [case.log(id="r", **FAIL)])  # which reads stored records
        assert service.data("headline")["correct"] == 0
        for job in (["rebuild"], ["verify"], ["forget", "--service", "later", "--yes"]):
            assert service.cli(*job).returncode == 0, service.log
        assert service.data("headline")["decisions"] == 0
