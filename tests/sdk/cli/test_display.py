import csv
import io
import sys

import pytest

from truecount import words
from truecount.cli import output
from truecount.cli.display import counts, layout
from truecount.client.tables import Table


@pytest.mark.parametrize(
    ("usd", "shown"),
    [
        (0.001506732, "$0.001507"),
        (0.40380424, "$0.403804"),
        (0.000876732, "$0.000877"),
        (0.0000605, "$0.0000605"),
        (1.234e-9, "$0.00000000123"),
        (12345.678, "$12,345.68"),
        (0, "$0.00"),
        (None, "unknown"),
    ],
)
def test_money(usd, shown):
    assert words.money(usd) == shown


def test_a_partial_sum_says_so():
    assert [words.known_money(0.5, 0), words.known_money(0.5, 1), words.known_money(0, 1)] == [
        "$0.500000",
        "$0.500000+",
        "unknown",
    ]


def test_rates_do_not_round_to_all_or_nothing():
    assert list(map(words.percent, (0, 0.0001, 0.638, 0.9999, 1))) == [
        "0%",
        "<0.1%",
        "63.8%",
        ">99.9%",
        "100%",
    ]


@pytest.mark.parametrize(("terminal", "columns"), [(True, 80), (True, 20), (False, 80)])
def test_names_fold_on_a_terminal_and_figures_never(monkeypatch, terminal, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    row = ["x" * 90, "1,234,567/2,345,678", "$0.00000000123"]
    _, *lines = layout.table(["Model", "Correct", "Spend"], [row], text=[0], figures=2)
    assert lines[0].split()[1:] == row[1:]
    assert "".join(lines).count("x") == 90
    assert max(map(len, lines)) <= 80 if terminal else len(lines) == 1


def test_csv_cells_are_no_formulas(capsys):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx", "\n=1"]
    output.print_csv(Table(["text", "number"], [[text, -1.5] for text in [*texts, "a,b\nc", "\x1b[2J"]]))
    _, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert rows == [[text, "-1.5"] for text in [*(f"'{text}" for text in texts), "a,b\nc", "\\u001b[2J"]]


@pytest.mark.parametrize(
    ("interval", "shown"), [((7.5e-11, 212_964.0), "too few cases"), ((0.0, 0.0), "$0.00 to $0.00")]
)
def test_an_interval_that_says_nothing_is_not_spelt_out(interval, shown):
    assert counts._cost_interval({"cost_per_correct_ci": interval}) == shown
