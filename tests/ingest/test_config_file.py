from datetime import UTC, datetime

import pytest

from truecount_api.server import config_file
from truecount_queries.config import Config, Void
from truecount_queries.errors import Invalid


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "truecount.toml"
        path.write_bytes(text.encode())
        return config_file.load(path)

    return load


def test_the_docs_example(load, doc_example, tmp_path):
    (tmp_path / "prices.csv").write_text(doc_example("reference/configuration.md", "csv"))
    config = load(doc_example("reference/configuration.md", "toml"))
    assert [price.model for price in config.prices] == ["acme/large", "acme/large", "local-llama"]
    assert config.sources == {"route.fastest": "math", "ticket.resolved": "reality"}
    assert config.thresholds == {"helpfulness": 4.0}
    assert config.attributes == {
        "app.intent": "decision_type",
        "app.task_id": "case",
        "app.ticket": "key",
        "metadata.ticket_id": "key",
        "app.team": "label.team",
    }
    start, end = datetime(2026, 3, 2, tzinfo=UTC), datetime(2026, 3, 9, tzinfo=UTC)
    assert config.voids == (Void("route.fastest", "v7", start, end),)


def test_limits_words_and_shared_keys(load):
    config = load("""
        [thresholds]
        stars = 4
        reply.seconds = { at_most = 2 }
        recall = { at_least = 0.5 }
        score.max = 3
        route.latest = 1
        [labels]
        correct = ["Resolved", "won"]
        incorrect = "reopened"
        [keys]
        shared = [["d", "c"], ["y", "x"], ["a", "b"], ["b", "c"]]
    """)
    assert config.thresholds == {"stars": 4, "recall": 0.5, "score.max": 3, "route.latest": 1}
    assert config.ceilings == {"reply.seconds": 2}
    assert config.labels == {"resolved": True, "won": True, "reopened": False}
    assert config.shared_keys == (("a", "b", "c", "d"), ("x", "y"))


def test_no_file_and_an_empty_one_configure_nothing(load):
    assert load("# nothing yet") == Config()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('[sources]\na.b = "ai_judge"', '\ufeff[Sources]\r\n"a.b" = "AI Judge"\r\n'),
        ("[thresholds]\na = 4", "[thresholds]\na = 4.0"),
        ("[thresholds]\na = 4", "[thresholds.a]\nAt-Least = 4"),
        ('[keys]\nshared = ["b", "a"]', '[keys]\nshared = [["a", "b"]]'),
        ('[attributes]\ntype = "app.intent"', '[attributes]\napp.intent = "decision_type"'),
        ('[attributes]\nlabels.team = ["t"]', '[attributes]\nt = "label.team"'),
        ("[[void]]\nfrom = 2026-03-02", '[void]\nfrom = "2026-03-02T01:00:00+01:00"\nreason = "why"'),
        ("[[void]]\nto = 2026-03-02T10:00:00", "[[void]]\nto = 2026-03-02T05:00:00-05:00"),
        (
            'void = [{revision = "1"}, {evaluation = "e"}]',
            'void = [{evaluation = "e"}, {grader_revision = "1"}]',
        ),
    ],
)
def test_another_spelling_recounts_nothing(load, one, other):
    assert load(one).sha256 == load(other).sha256 != Config().sha256


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[treshold]", "treshold: .*write 'thresholds'"),
        ("colour = 1", "colour: .*use one of prices, sources"),
        ("prices = 3", "prices: it must name a CSV file"),
        ('prices = "gone.csv"', "price file .*gone.csv .*no such file"),
        ('prices = "data\\prices.csv"', "not valid TOML.*with /"),
        ('[sources]\nprices = "p.csv"', "move it to the top"),
        ('[[void]]\nprices = "p.csv"', "move it to the top"),
        ("[sources]\na = math", "line 2.*quotes"),
        ('[sources]\na = "math"\na.b = "math"', "quote a name that begins another"),
        ('[sources]\na.b = "math"\n"a.b" = "human"', "a.b: it is given twice"),
        ('[sources]\na = "judge"', "a: 'judge' is not a source"),
        ('sources = "math"', "sources: it must be a table"),
        *[(f"[thresholds]\na = {bad}", "a: it must be a number") for bad in ("nan", "inf", "true", '"4"')],
        ("[thresholds]\na = { at_most = 2, at_least = 1 }", "a: it has two limits"),
        ("[thresholds]\na = { at_mots = 2 }", "'at_mots' is no kind of limit"),
        ('[thresholds]\na = { at_most = "2" }', "a.at_most: it must be a number"),
        ('[labels]\ncorrect = ["ok"]\nincorrect = ["OK"]', "both correct and incorrect"),
        ('[labels]\ncorect = ["ok"]', "write 'correct'"),
        ("[labels]\ncorrect = [1]", "1 is not a name"),
        ("[keys]\nshared = true", "shared: it must list groups"),
        ('[keys]\nshared = [["a"], ["b"]]', "two or more services"),
        ('[attributes]\ntyep = "app.intent"', "tyep: .*write 'type'"),
        ('[attributes]\ncase = "id"\nkey = "id"', "key: 'id' is already read as case"),
        ("[attributes]\nkey = 4", "key: 4 is not a name"),
        ('[[void]]\nnote = "oops"', "number 1: it would void every grade"),
        ('[[void]]\nevaluation = ""', "evaluation: '' is not a name"),
        ('[[void]]\nevalution = "e"', "write 'evaluation'"),
        ('[[void]]\nrevision = "1"\ngrader_revision = "2"', "given twice"),
        ("[[void]]\nfrom = 2026-03-02\nto = 2026-03-02", "period is empty"),
        ('[[void]]\nfrom = "01/02/2026"', "from: .*ambiguous"),
        ("[[void]]\nfrom = 10:00:00", "from: .*not a date"),
    ],
)
def test_a_mistake_gets_one_sentence_that_names_the_file(load, text, message):
    with pytest.raises(Invalid, match=message) as refusal:
        load(text)
    assert "truecount.toml" in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(Invalid, match=r"gone\.toml .*--config"):
        config_file.load(tmp_path / "gone.toml")
