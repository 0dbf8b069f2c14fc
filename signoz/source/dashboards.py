"""The dashboards: what each panel says, and where it stands."""

from signoz.source.templates import EVERYTHING, FILTERS, sql
from signoz.source.widgets import RATE, any_of, bars, dashboard, lines, number, one_of, table


def _figure(figure: str, source: str = "$grade_source") -> str:
    return sql("panels/figure", figure=figure, source=source)


_FILTERS = [any_of(name, sql("options", column=name), EVERYTHING) for name in FILTERS]

_LATELY = table(
    "lately",
    "Lately, however short the time range",
    "The day and the month up to the end of the time range. All other panels go by the range itself.",
    sql("panels/lately"),
    height=4,
    rate_column="Correct rate",
)

_HEADLINE = [
    number(
        "cost_per_correct",
        "Cost per correct decision (USD)",
        "The spend on all priced decisions that the chosen source graded, wrong ones included, divided by"
        " the correct ones. No Data means that none is both correct and priced.",
        _figure("cost_per_correct"),
    ),
    number(
        "reality",
        "By reality alone (USD)",
        "Cost per correct decision, among those whose outcome is known. A late outcome counts on the day"
        " of its decision.",
        _figure("cost_per_correct", "'reality'"),
    ),
    number("correct_rate", "Correct rate", "By the chosen source.", _figure("correct_rate"), RATE),
]

_BASIS = [
    number(
        "decisions",
        "Graded decisions",
        "Each once. An episode counts, its steps do not.",
        _figure("decisions"),
    ),
    number("spend", "Spend on them (USD)", "Without the unpriced ones.", _figure("spend")),
    number(
        "unpriced",
        "Of unknown cost",
        "Graded decisions that are left out of every money figure. Above 0, those figures are partial.",
        _figure("unpriced_decisions"),
    ),
    number(
        "coverage",
        "Share of spend graded",
        "How much of the agents' priced spend the chosen source has graded.",
        sql("panels/coverage"),
        RATE,
    ),
]

_CORRECTION = table(
    "correction",
    "Cost per correct: flattering against true",
    "The flattering figure forgets what wrong answers cost, and counts a decision twice when math and"
    " reality both call it correct.",
    sql("panels/correction"),
    height=3,
)

_GRID = table(
    "grid",
    "By decision type and model",
    "Cheapest per correct first, within each type.",
    sql("panels/grid"),
    height=9,
    rate_column="Correct rate",
)

_OVER_TIME = [
    bars(
        "spend_over_time",
        "Spend (USD)",
        "Every priced call once: graded by the chosen source, not graded by it, or a grader's own.",
        sql("panels/spend_over_time"),
    ),
    lines(
        "correct_rate_over_time",
        "Correct rate",
        "By decision type.",
        sql("panels/rate_over_time"),
        RATE,
    ),
    lines(
        "cost_per_correct_over_time",
        "Cost per correct (USD)",
        "By decision type. What was spent while none was correct counts in the next point, or in the last.",
        sql("panels/cost_over_time"),
    ),
]

_OPINION = [
    number(
        "judge",
        "Opinion: share that the AI judge passes",
        "A model's opinion. It is in no figure above.",
        sql("panels/judge"),
        RATE,
    ),
    table(
        "agreement",
        "Opinion against proof",
        "Decisions that both the AI judge and the chosen source graded.",
        sql("panels/agreement"),
        height=3,
    ),
]

_FINDINGS = table(
    "findings",
    "What weakens the count",
    "`truecount doctor` adds examples, cures, and checks of the graders themselves.",
    sql("panels/findings"),
    height=24,  # A row takes two lines, and those that do not fit are hidden.
)

_UPKEEP = [
    number(
        "behind",
        "Seconds that the count is behind",
        "Now, whatever the time range.",
        sql("panels/behind"),
    ),
    table(
        "unpriced_calls",
        "Calls of unknown cost",
        "Price these models in the config file, or have their calls state tokens.",
        sql("panels/unpriced"),
        height=4,
    ),
]

DASHBOARDS = [
    dashboard(
        "truecount",
        "Truecount: cost per correct decision",
        "What a correct decision costs, and who says it was correct. Online traffic only.",
        [one_of("grade_source", ["math", "reality", "provable"]), *_FILTERS],
        {
            "Proof": [_HEADLINE, [_LATELY], _BASIS, [_CORRECTION], [_GRID]],
            "Over time": [_OVER_TIME],
            "Opinion, not proof": [_OPINION],
        },
    ),
    dashboard(
        "truecount-quality",
        "Truecount: data quality",
        "What keeps the number from being trusted. Online traffic only.",
        _FILTERS,
        {"Data quality": [_UPKEEP, [_FINDINGS]]},
    ),
]
