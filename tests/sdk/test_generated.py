"""What is generated from the OpenAPI document is up to date, and a dimension is declared in few places."""

from sdk.source.files import NOTICE, generated
from tests.support.paths import ROOT


def test_the_generated_files_are_current():
    stale = [name for name, text in generated().items() if (ROOT / name).read_text("utf-8") != text]
    assert stale == [], "Run `make generate`."


def test_a_dimension_is_named_in_few_files():
    parts = ("analysis", "api/truecount_api", "ingest", "queries", "sdk", "signoz/source", "toyworld")
    paths = (
        path for part in parts for kind in ("py", "sql", "js") for path in (ROOT / part).rglob(f"*.{kind}")
    )
    texts = {path.name: text for path in paths if "simulator_revision" in (text := path.read_text("utf-8"))}
    assert sorted(name for name, text in texts.items() if NOTICE not in text) == [
        "0002_settled.sql",
        "0007_counted.sql",
        "dialects.py",
        "dimensions.py",
        "shapes.py",
    ]
