"""Numbers and times, each read beside the other cells of its file."""

from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from truecount_ingest.files.numbers import Numbers
from truecount_ingest.files.times import Times


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["0,125"], ";", "0.125"),
        (["1.250"], ",", "1.25"),
        (["1,250", "0,5"], ";", "1.25"),
        (["1.250", "0.5"], ";", "1.25"),
        (["1.234,50"], ";", "1234.5"),
        (["$1,234.50"], ",", "1234.5"),
        (["1 234,5 USD"], ";", "1234.5"),
        ([".5"], ",", "0.5"),
        (["3,07E-04"], ";", "0.000307"),
    ],
)
def test_an_amount_is_read(cells, delimiter, expected):
    assert Numbers(cells, delimiter).dollars(cells[0]) == Decimal(expected)


@pytest.mark.parametrize(
    ("cells", "delimiter", "cause"),
    [
        (["1,234"], ",", "ambiguous; write 1234, or 1.2340"),
        (["1,234", "0.5"], ",", "ambiguous"),
        (["1.234"], ";", "ambiguous"),
        (["1.234", "0,5"], "\t", "ambiguous"),
        (["€2"], ",", "not in US dollars"),
        (["-1"], ",", "from 0"),
        (["1000001"], ",", "from 0"),
        *[([text], ",", "not a number") for text in ("NaN", "inf", "1e999", "9" * 400, "1,2,3", "$", "5%")],
    ],
)
def test_an_amount_is_refused(cells, delimiter, cause):
    with pytest.raises(ValueError, match=cause):
        Numbers(cells, delimiter).dollars(cells[0])


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-02-01T14:30:00Z"],
        ["2026-02-01T15:30:00.000000000+01:00"],
        ["2026-02-01 14:30:00 UTC"],
        ["20260201T143000"],
        ["2026/2/1 14:30"],
        ["Sun, 01 Feb 2026 09:30:00 -0500"],
        ["February 1st, 2026 at 2:30 p.m."],
        ["1-Feb-26 14:30"],
        ["01.02.2026 14:30", "13.02.2026"],
        ["2/1/2026 2:30 PM", "2/13/2026"],
        ["1769956200"],
        ["1769956200000"],
    ],
)
def test_a_time_is_read(cells):
    assert Times(cells).read(cells[0]) == datetime.fromisoformat("2026-02-01T14:30Z")


def test_twelve_am_is_midnight():
    assert Times(order="mdy").read("2/1/26 12:05 AM") == datetime.fromisoformat("2026-02-01T00:05Z")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2026"], "ambiguous"),
        (["01/02/2026", "13/02/2026", "02/13/2026"], "ambiguous"),
        (["26/01/02"], "ambiguous"),
        (["2026-10-25 02:30"], "clocks changed"),
        (["2026-02-30"], "not a day"),
        (["1900-01-01"], "years 1970"),
        (["9999-12-31T23:00:00-05:00"], "years 1970"),
        *[
            ([text], "write it like")
            for text in ("46096", "14:30", "2026-02-01 25:00", "2026-02-01 9:00 CST")
        ],
    ],
)
def test_a_time_is_refused(cells, cause):
    with pytest.raises(ValueError, match=cause):
        Times(cells, ZoneInfo("Europe/Berlin")).read(cells[0])
