"""The threshold that a grade's score is held against."""

from truecount_api.answers.envelope import Row
from truecount_queries.config import Config


def of_grade(config: Config, grade: Row) -> Row:
    """A grade may say itself that less is better. So does a threshold that is given as `at_most`."""
    name = grade["evaluation"]
    return {
        "threshold": config.ceilings.get(name, config.thresholds.get(name)),
        "lower_is_better": grade["lower_is_better"] or name in config.ceilings,
    }
