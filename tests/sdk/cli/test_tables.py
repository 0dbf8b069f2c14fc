"""An answer's columns follow from its shape, whatever its rows hold."""

import json
from dataclasses import asdict
from typing import get_args, get_type_hints

import pytest

from truecount.client import Answer
from truecount.client.routes import Routes
from truecount.client.tables import flat_table

SHAPES = {
    get_args(get_type_hints(method)["return"])[0]
    for name, method in vars(Routes).items()
    if not name.startswith("_")
}
WITH_ROWS = sorted(its.__name__ for its in SHAPES if "rows" in getattr(its, "__annotations__", ()))


@pytest.mark.parametrize("shape", WITH_ROWS)
def test_a_table_with_no_rows_has_its_columns(shape):
    columns, rows = flat_table({"by": ["model"], "rows": []}, shape)
    assert (len(columns) > 1, rows) == (True, [])


def test_an_empty_audit_is_still_an_outcome_file():
    assert {"response_id", "source", "evaluation", "label"} < set(flat_table({"rows": []}, "AuditSample")[0])


def test_a_label_is_not_taken_for_an_interval():
    row = {"label.in_ci": "no", "correct_rate_ci": [0.1, 0.9]}
    columns, [cells] = flat_table({"by": ["label.in_ci"], "rows": [row]}, "Breakdown")
    found = dict(zip(columns, cells, strict=True))
    assert (found["label.in_ci"], found["correct_rate_ci_high"]) == ("no", 0.9)


def test_an_answer_can_be_saved_as_json():
    answer = Answer({}, {"values": ["a"]}, [], shape="KnownValues")
    assert Answer(**json.loads(json.dumps(asdict(answer)))).to_table() == (["value"], [["a"]])
