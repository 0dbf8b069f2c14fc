import pytest

from truecount_api.server import config_file
from truecount_queries.errors import Invalid

GRADER = '[[grader]]\nevaluation = "closed"\nsource = "Reality"\nsql = "q.sql"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, sql=b"SELECT 1\n"):
        (tmp_path / "q.sql").write_bytes(sql)
        (tmp_path / "truecount.toml").write_text(text)
        return config_file.load(tmp_path / "truecount.toml")

    return load


def test_a_revision_follows_the_meaning_alone(load):
    config = load(GRADER)
    [grader] = config.graders
    assert (grader.name, grader.source, grader.every.total_seconds()) == ("q", "reality", 300)
    assert config.sha256 == load("").sha256  # so adding a grader recounts nothing
    assert (
        load(GRADER + 'every = "1 h"', b"\xef\xbb\xbfSELECT 1  \r\n\r\n").graders[0].revision
        == grader.revision
    )
    others = (
        load(GRADER, b"SELECT 2"),
        load(GRADER.replace("closed", "x")),
        load(GRADER.replace("Reality", "math")),
    )
    assert len({grader.revision, *(other.graders[0].revision for other in others)}) == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GRADER.replace('source = "Reality"\n', ""), "it has no source"),
        (GRADER.replace("Reality", "provable"), "is not a source"),
        (GRADER.replace("q.sql", "gone.sql"), "Cannot read the grader's file .*gone.sql"),
        (GRADER.replace("q.sql", "select 1"), "it must name a file"),
        (GRADER + "every = 5", "not a length of time"),
        (GRADER + 'every = "0s"', "not a length of time"),
        (GRADER + 'evry = "5m"', "no such key.*every"),
        (GRADER * 2, "number 2: .* 'q' is taken"),
        ('grader = "q.sql"', r"write \[\[grader]]"),
    ],
)
def test_a_mistake_is_named(load, text, cause):
    with pytest.raises(Invalid, match=cause):
        load(text)
