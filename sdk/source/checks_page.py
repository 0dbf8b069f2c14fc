"""The manual's page of `truecount doctor`'s checks."""

from sdk.source.markdown import page
from truecount_api.answers.quality import CHECKS, SAMPLED_COUNT, SAMPLED_SHARE

_SEVERITIES = {
    "high": "High: the headline may be wrong, or lack decisions",
    "medium": "Medium: the headline rests on less than was sent, or on a call twice",
    "low": "Low: for your information",
}
_INTRODUCTION = f"""\
`truecount doctor` and `GET /quality` run these checks. Each finding comes with examples and a cure, and many
are also [warnings](api.md#warnings) under the same code. `sampled_traces` needs at least {SAMPLED_COUNT} such
grades, and {SAMPLED_SHARE:.0%} of all, because a few may merely have overtaken their traces."""


def checks_page() -> str:
    sections = (
        f"## {title}\n\n"
        + "\n".join(
            f"- `{name}`: {meaning}" for name, (its, meaning, *_) in CHECKS.items() if its == severity
        )
        for severity, title in _SEVERITIES.items()
    )
    return page("Data quality checks", _INTRODUCTION, *sections)
