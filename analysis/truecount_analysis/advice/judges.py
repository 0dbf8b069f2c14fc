"""How far a judge can be trusted. Each `Rate` here is the share of decisions that the judge passed."""

import re
from math import sqrt

from truecount_analysis.statistics.differences import Unpaired
from truecount_analysis.statistics.intervals import Interval, Rate, Z

# Patterns for the models whose names do not include their family's.
_FAMILIES = {
    "openai": r"gpt|\bo\d\b",
    "anthropic": "claude",
    "google": "gemini|gemma",
    "meta": "llama",
    "mistral": "mi[sx]tral|ministral|codestral",
    "qwen": "qwq",
}


def kappa(both: int, false_passes: int, false_fails: int, neither: int) -> float | None:
    """Cohen's kappa. It is None if both sides always give one and the same verdict."""
    passed, failed = both + false_passes, false_fails + neither
    by_chance = passed * (false_passes + neither) + (both + false_fails) * failed
    return 2 * (both * neither - false_passes * false_fails) / by_chance if by_chance else None


def corrected(unchecked: Rate, of_right: Rate, of_wrong: Rate) -> tuple[float, Interval] | None:
    """Rogan and Gladen's estimate of the true rate, with Lang and Reiczigel's interval.

    There is none unless the judge is shown to pass right answers more often than wrong ones.
    """
    if Unpaired([(of_wrong, of_right)]).interval()[0] <= 0:
        return None
    estimate = (unchecked.value - of_wrong.value) / (of_right.value - of_wrong.value)
    (seen, seen_variance), (right, right_variance), (wrong, wrong_variance) = (
        _eased(unchecked, Z * Z / 2),
        _eased(of_right, 1),
        _eased(of_wrong, 1),
    )
    if right <= wrong:
        return None
    centre = (seen - wrong) / (right - wrong)
    variance = seen_variance + centre**2 * right_variance + (1 - centre) ** 2 * wrong_variance
    reach = Z * sqrt(variance) / (right - wrong)
    centre += 2 * Z * Z * (centre * right_variance - (1 - centre) * wrong_variance)
    low, high = _clipped(centre - reach), _clipped(centre + reach)
    # An interval wholly outside 0 to 1 means that the judge errs differently here than on the checked ones.
    return (_clipped(estimate), (low, high)) if low < high else None


def family(model: str) -> str:
    name = model.lower()
    for maker, pattern in _FAMILIES.items():
        if re.search(f"{maker}|{pattern}", name.rpartition("/")[2]):
            return maker
    word = re.search("[a-z]+", name.rpartition("/")[2])
    return word[0] if word else name


def _eased(rate: Rate, added: float) -> tuple[float, float]:
    size = rate.size + 2 * added
    value = (rate.value * rate.size + added) / size
    return value, value * (1 - value) / size


def _clipped(rate: float) -> float:
    return min(max(rate, 0.0), 1.0)
