"""`truecount statement`, and its downloads, against a real service."""

import csv
import shlex

import openpyxl
import pytest

from tests.api.books.desk import ODD, grade_the_rest, send_october
from tests.support.paths import ROOT

pytestmark = pytest.mark.slow


def records(result):
    assert result.code == 0, result.err
    return list(csv.DictReader(result.out.splitlines()))


def test_from_closing_to_a_chargeback(service, cli, tmp_path):
    assert "No statement has been closed" in cli("statement", "list").out
    send_october(service)
    assert "by math: $10.00" in cli("statement", "close", "2026-10", "--name", ODD, "--tz", "Asia/Tokyo").out
    again = cli("statement", "close", "2026-10", "--name", ODD)
    assert (again.code, again.out) == (2, "")
    grade_the_rest(service)

    [listed] = records(cli("statement", "list", "--format", "csv"))
    assert (listed["name"], listed["cost_per_correct_usd"]) == (f"'{ODD}", "10.0")
    assert "1 October 2026 to 31 October 2026 (Asia/Tokyo)" in cli("statement", "list").out
    shown = " ".join(cli("statement", "show", ODD).out.split())
    assert (
        "Reported 4 2 $20.00 $10.000000 Late outcomes +30 +30 +$30.00 -$8.437500 Today 34 32 $50.00 $1.562500"
        in shown
    )
    assert (
        "(Unclaimed: no customer) 1 0 $4.00 none correct $4.00 8.0% Total 4 2 $20.00 $10.00 $50.00" in shown
    )
    *parts, now = records(cli("statement", "show", ODD, "--format", "csv"))
    assert sum(float(row["spend_usd"]) for row in parts) == float(now["spend_usd"]) == 50
    lines = records(cli("statement", "show", ODD, "--by", "label.customer", "--format", "csv"))
    assert {row["value"]: float(row["all_spend_usd"]) for row in lines} == {"Acme": 40, f"'{ODD}": 6, "": 4}

    late = ("statement", "decisions", ODD, "--cause", "late_grades", "--limit", 7)
    assert "There are more" in cli(*late).out
    ids = [row["id"] for row in records(cli(*late, "--all", "--format", "csv"))]
    assert sorted(ids) == sorted(row["id"] for row in service.data("decisions", evaluation="late")["rows"])
    assert len(ids) == 30

    assert cli("statement", "export", ODD, "-o", tmp_path / "a.XLSX", "--by", "label.customer").code == 0
    sheet = openpyxl.load_workbook(tmp_path / "a.XLSX")["Chargeback by customer"]
    charged = {row[0]: row[5] for row in list(sheet.values)[1:]}
    assert charged == {"Acme": 40, ODD: 6, "(Unclaimed: no customer)": 4, "Total": 50}
    assert cli("statement", "export", ODD, "-o", tmp_path / "a.html").code == 0
    assert '<p class="figure">$10.00</p>' in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["none", "-o", "a.pdf"], "must end in .html or .xlsx"),
        (["none", "-o", "a.html"], "none"),
        (["none", "-o", "a.html", "--by", "customer"], "label.customer"),
    ],
)
def test_a_refused_export_leaves_the_file_alone(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / arguments[2]).write_text("kept")
    result = cli("statement", "export", *arguments)
    assert (result.code, cause in result.err, (tmp_path / arguments[2]).read_text()) == (2, True, "kept")


def test_the_guides_examples(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = (ROOT / "docs/guides/statements.md").read_text().split("```sh\n")[1].partition("```")[0]
    for line in example.splitlines():
        result = cli(*shlex.split(line, comments=True)[1:])
        assert result.code == 0, (line, result.err)
    assert sorted(its.name for its in tmp_path.iterdir()) == ["october.html", "october.xlsx"]
