"""Compare an answer with the figures expected of it."""

import math
from decimal import Decimal


def differences(expected, actual, by=None, where=""):
    """One line for each expected figure that the answer lacks or gets wrong. Other fields are ignored."""
    if isinstance(expected, list):
        return _row_differences(expected, actual, by.split(","))
    if isinstance(expected, dict):
        return [
            line
            for name, figure in expected.items()
            for line in differences(figure, actual.get(name, "absent"), by, f"{where}{name} ")
        ]
    return [] if _same(expected, actual) else [f"{where}is {actual}, expected {expected}"]


def check(answerer, route, filters, **expected):
    """Assert that the service, or a recount, gives these figures."""
    wrong = differences(expected, answerer.data(route, **filters), filters.get("by"))
    assert not wrong, f"/{route} {filters}:\n" + "\n".join(wrong)


def _row_differences(expected, actual, keys):
    wanted = {tuple(row[key] for key in keys): row for row in expected}
    given = {tuple(row[key] for key in keys): row for row in actual}
    lines = [] if len(given) == len(actual) else ["two rows have the same keys"]
    lines += [f"row {values} is not expected" for values in given.keys() - wanted.keys()]
    for values, row in wanted.items():
        found = given.get(values)
        lines += differences(row, found, where=f"row {values} ") if found else [f"row {values} is absent"]
    return lines


def _same(expected, actual):
    if isinstance(expected, Decimal | float) and isinstance(actual, Decimal | float | int):
        # The margin is a JSON number's precision, and half of the last place that money is kept to.
        return math.isclose(expected, actual, rel_tol=1e-13, abs_tol=6e-13)
    return expected == actual
