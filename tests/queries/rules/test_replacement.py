"""In any order of arrival, a grader's grades count as if only the last on each topic had been sent."""

import random

import pytest

from tests.queries.rules.memory import Memory, as_read
from tests.support.records import Case


@pytest.mark.parametrize("seed", range(20))
def test_only_the_last_grade_on_a_topic_counts(seed):
    rng, case = random.Random(seed), Case("replaced")
    for trace in "ab":
        case.span(f"{trace}/agent", op="invoke_agent", key="T")
        for call in "12":
            case.span(f"{trace}/{call}", f"{trace}/agent", op="chat", id=trace + call, cost=1.0)
    spans, last = list(case.records), {}
    subjects = [
        {"key": "T"},
        {"key": "unknown"},
        {"id": "a1"},
        {"on": "a/1"},
        {"on": "b/2", "scope": "episode"},
    ]
    for sequence in range(1, 12):
        subject, revision = rng.choice(subjects), rng.choice("xy")
        mark = rng.choice(
            [{}, {}, {"truecount.grade.state": "withdrawn"}, {"truecount.grade.retired": "true"}]
        )
        said = {
            "label": rng.choice(["pass", "fail"]),
            "added_cost": rng.choice([None, 4.0]),
            "at": rng.randrange(99),
        }
        names = {"evaluation": "e", "source": "math", "grader_id": "g", "grader_revision": revision}
        log = case.log(**subject, **said, **names, **mark, **{"truecount.grade.sequence": str(sequence)})
        last[str(subject), revision] = None if mark else log

    shuffled, plain = Memory(), Memory()
    for record in rng.sample(case.records, len(case.records)):
        shuffled.take(as_read([record]))
    plain.take(as_read([*spans, *filter(None, last.values())]))
    assert +shuffled.rows == +plain.rows
