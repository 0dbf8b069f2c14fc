from contextlib import closing

import pytest

from tests.support.service import Service, free_port

CONFIG = """
prices = "prices.csv"

[sources]
exact = "math"
resolved = "reality"

[labels]
correct = ["solved"]
incorrect = ["escalated"]

[attributes]
label.user = "user.id"
label.tags = "langfuse.trace.tags"
label.customer = "langfuse.trace.metadata.customer"
"""
PRICES = """model,input_usd_per_mtok,output_usd_per_mtok,cache_read_usd_per_mtok,cache_write_usd_per_mtok
wren,1,10,0.1,2
"""


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """It has tokens, and its own requests use the administrator's."""
    port = free_port()
    flags = ["--otlp-http-port", port, "--read-token=r3ad", "--write-token=wr1te", "--admin-token=adm1n"]
    with closing(Service(tmp_path_factory.mktemp("service"), CONFIG, {"prices.csv": PRICES}, flags)) as its:
        its.otlp_url = f"http://127.0.0.1:{port}"
        its.http.headers["authorization"] = "Bearer adm1n"
        yield its


@pytest.fixture
def imports(cli, tmp_path):
    """Runs `truecount import TOOL` on files, given by their names and contents."""

    def run(tool, files, *flags):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        paths = dict.fromkeys(tmp_path / name.partition("/")[0] for name in files)
        return cli("import", tool, *paths, "--token", "wr1te", "--format", "json", *flags)

    return run
