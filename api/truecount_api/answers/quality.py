"""What keeps a team's number from being trusted, and the cure for each."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from truecount_analysis.triage.graders import Score, all_alike, scoring_zero
from truecount_api.answers import cure_steps, parameters
from truecount_api.answers.books.bills import findings as of_bills
from truecount_api.answers.counts import MAX_BREAKDOWN_ROWS
from truecount_api.answers.envelope import Answer, Row, answer, run
from truecount_api.answers.graders import standing
from truecount_api.answers.setup import config_state
from truecount_api.answers.shapes import CodedWarning, Finding, Quality
from truecount_api.answers.warnings import NOTICES, SelectionWarnings
from truecount_api.server.service import Service
from truecount_queries.reports import catalogue

EXAMPLES = 10
# Fewer orphans than this are grades that have merely overtaken their traces.
SAMPLED_SHARE, SAMPLED_COUNT = 0.1, 5

Severity = Literal["high", "medium", "low"]

# High: the headline may be wrong, or lack decisions. Medium: it is right, and rests on less than was sent.
CHECKS: dict[str, tuple[Severity, str, str]] = {
    "skipped": (
        "high",
        "Traces or keys past a size limit, which are not counted.",
        "Start a new trace for each run of the agent, and give each ticket a key of its own.",
    ),
    "config_fault": (
        "high",
        "A config file, or a file that it names, that cannot be used. The last good one stays in force.",
        "Mend the file. The service takes up the change by itself.",
    ),
    "grader_failing": (
        "high",
        "SQL graders that fail, whose grades are missing or out of date.",
        "`truecount graders test NAME` gives the cause. Mend the query, and it covers what it missed.",
    ),
    "grader_matches_nothing": (
        "high",
        "SQL graders that give rows, none of which has named a decision.",
        "`truecount graders test NAME` shows what they name. The agent's spans need the same keys, which"
        " [attributes] in the config file can supply.",
    ),
    "grader_never_fails": (
        "high",
        "SQL graders that have passed every decision, as one that looks for the wrong event would.",
        "Check the names in the query against a known failure, with `truecount graders test NAME`.",
    ),
    "unknown_source": (
        "high",
        "Grades that do not say who graded, and so are in no headline.",
        "Set augmentloop.grade.source on them, or map their names in the config file.",
    ),
    "unpriced": (
        "high",
        "Calls and added costs of unknown amount, whose decisions are left out of the cost per correct.",
        "Have every call state its model and tokens (streams need usage switched on), and price the models"
        " that have no price. State an added cost as a number of dollars.",
    ),
    "bill_gap": (
        "high",
        "Days and models for which an imported bill and the counted calls differ by more than its rounding.",
        "`truecount reconciliation` gives each gap's likely cause, and any price rows to paste.",
    ),
    "unscored_grades": (
        "high",
        "Grades whose score or label says neither right nor wrong.",
        "Send a label of correct or incorrect. Or, in the config file, list your own words under [labels], or"
        " set the passing score under [thresholds], as { at_most = N } where less is better.",
    ),
    "ambiguous_keys": (
        "high",
        "Grades whose key is stated by separate services, so that they match no decision.",
        "Set truecount.grade.service on those grades. Or, if one key means one thing in those services,"
        " say so in the config file.",
    ),
    "last_call_only": (
        "high",
        "Runs whose outcome seems to name only their last call, which hides the cost of the rest.",
        "Set truecount.grade.scope to episode on those grades; for an outcome file, pass --scope episode.",
    ),
    "sampled_traces": (
        "high",
        "Grades whose calls never came: traces look sampled and grades do not, so spend is understated.",
        "Keep every trace with a model call: OTEL_TRACES_SAMPLER=always_on, and no sampling in a collector.",
    ),
    "dropped_records": (
        "high",
        "Spans that the SDK had to drop, since it could neither deliver nor keep them.",
        "See that the service is reachable, and that the SDK's folder of unsent spans has room.",
    ),
    "dropped_attributes": (
        "high",
        "Spans that lost attributes before they were sent, perhaps their token counts.",
        "OpenTelemetry keeps 128 on a span: set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=100000 for the agent."
        " The SDK also leaves out the longest texts of a span that is too large to send.",
    ),
    "altered_by_signoz": (
        "high",
        "Records that SigNoz may have altered: it rounds a whole number past 2^53, and drops a NaN.",
        "Send keys and ids as text, and state both token counts, with 0 where there is no output.",
    ),
    "unread_usage": (
        "high",
        "Spans or logs that look like usage or scores, under names that no rule reads.",
        "Send token counts as gen_ai.usage.input_tokens and gen_ai.usage.output_tokens, with the model,"
        " and scores as gen_ai.evaluation.name and gen_ai.evaluation.score.value.",
    ),
    "running_totals": (
        "high",
        "Tool calls of Spring AI 1.x. Each call after one states the tokens of the earlier calls too.",
        "Run the tool loop outside the model, with ToolCallAdvisor or internalToolExecutionEnabled(false).",
    ),
    "estimated_usage": (
        "high",
        "Streams that seem to have stated no usage. OpenLIT or LiteLLM estimated it, perhaps far too low.",
        'Ask streams for their usage: stream_options={"include_usage": True}.',
    ),
    "uncertain_cache": (
        "high",
        "Calls whose library states no cache reads, or not whether the input includes the cache.",
        "With the Vercel AI SDK, use generateText or streamText of a current release, from version 6 on."
        " In place of OpenTelemetry's openai-v2, use an instrumentation that states cached tokens.",
    ),
    "model_scores_zero": (
        "high",
        "Models that are never right on a kind of decision, as a broken parser or prompt would make them.",
        "Read a few of their answers. If the grader is at fault, [[void]] its grades and grade again.",
    ),
    "models_score_alike": (
        "high",
        "Kinds of decision on which every model scores alike, as under a grader that ignores the answer.",
        "Give the grader a wrong answer and see that it fails. If not, void its grades with [[void]].",
    ),
    "no_grades": (
        "medium",
        "Calls, with no grade at all. What they cost is known, but not what a correct decision costs.",
        "See where the money goes with `truecount spend --by model` and `truecount runs`. Then run"
        " `truecount init`, which proposes a config file from what has arrived. Bring in outcomes with"
        " `truecount import grades FILE`, or add a [[grader]] that finds them in your telemetry.",
    ),
    "unmatched_grades": (
        "medium",
        "Grades that match no decision. They are kept, and count once their calls arrive.",
        "Check that the agent's traces arrive here, with the response id, key or span that the grade names.",
    ),
    "unmatched_attributes": (
        "medium",
        "Entries of [attributes] that nothing in a sample of the spans and logs has.",
        "Correct their names, which are case-sensitive. `truecount init --print` shows likely ones.",
    ),
    "impossible_times": (
        "medium",
        "Calls and grades dated 1970, or over a day after they came. Each has a sound time in its place.",
        "Set the sender's clock, and state times in nanoseconds.",
    ),
    "grader_errors": (
        "medium",
        "Grades whose grader failed.",
        "Fix the grader and grade those decisions again; until then they are neither right nor wrong.",
    ),
    "overlapping_episodes": (
        "medium",
        "Calls that count again because graded episodes overlap, which overstates the cost per correct.",
        "Grade each run or ticket in one way: by its key or by its span.",
    ),
    "shared_ids": (
        "medium",
        "Response ids that different calls share. The calls count apart; a grade with only the id cannot.",
        "Link those grades to the decision's span, as the SDK does.",
    ),
    "regraded": (
        "low",
        "Decisions graded both right and wrong by one source and evaluation. The latest grade stands.",
        "None if these are corrections. Otherwise give each check a name of its own.",
    ),
    "voided_grades": (
        "low",
        "Grades that the configuration voids.",
        "None. Removing the [[void]] restores them.",
    ),
    "duplicate_grades": (
        "low",
        "Further copies of a grade. Each is counted once.",
        "None is needed. Sending each grade by one carrier saves storage.",
    ),
}
CURED_BY_CONFIG = (
    "unmatched_attributes",
    "unknown_source",
    "unscored_grades",
    "ambiguous_keys",
    "model_scores_zero",
    "models_score_alike",
)


def quality(service: Service, asked: parameters.Scope, *, with_content: bool) -> Answer[Quality]:
    query, bound = catalogue.find("quality", asked.version), asked.bind()

    def read() -> tuple[Quality, list[CodedWarning]]:
        found: defaultdict[str, list[Row]] = defaultdict(list)
        for row in run(service, query, bound):
            found[row["check"]].append(row)
        usual = SelectionWarnings(service, asked, bound)
        counted = {check: _counted(check, rows) for check, rows in found.items()}
        counted |= _broken_graders(service, bound) | _from_warnings(usual)
        counted |= config_state.findings(service, with_paths=with_content)
        counted |= standing.findings(service, with_content=with_content)
        counted |= of_bills.findings(service, bound)
        orphans = counted.get("orphaned_grades", (0, []))
        if orphans[0] >= max(SAMPLED_COUNT, SAMPLED_SHARE * counted.get("all_grades", (0, []))[0]):
            counted["sampled_traces"] = orphans
        if "all_calls" in counted and not counted["all_grades"][0]:
            counted["no_grades"] = counted["all_calls"]
        to_paste = {
            "unknown_source": _source_lines(found["unknown_source"]),
            "unscored_grades": _threshold_lines(service, found["unscored_grades"]),
            "ambiguous_keys": _shared_key_lines(found["ambiguous_keys"]),
            "unpriced": _price_lines(found["unpriced"]),
        }
        steps = dict.fromkeys(
            CURED_BY_CONFIG, cure_steps.for_config(service.settings, with_paths=with_content)
        )
        if to_paste["unpriced"]:
            steps["unpriced"] = cure_steps.for_prices(service.settings, with_paths=with_content)
        findings: dict[str, Finding] = {}
        for check, (severity, meaning, cure) in CHECKS.items():
            count, examples = counted.get(check, (0, []))
            advice = f"{cure} {steps[check]}" if count and check in steps else cure
            findings[check] = {
                "severity": severity,
                "count": count,
                "meaning": meaning,
                "examples": examples[:EXAMPLES],
                "cure": "\n".join([advice, *to_paste.get(check, ())]),
            }
        return dict(sorted(findings.items(), key=lambda item: _rank(item[1]))), usual.of_spend()

    return answer(service, query, bound, asked.wait, read)


def _rank(finding: Finding) -> tuple[bool, int, int]:
    return not finding["count"], ("high", "medium", "low").index(finding["severity"]), -finding["count"]


def _counted(check: str, rows: list[Row]) -> tuple[int, list[str]]:
    if check in ("shared_ids", "skipped"):
        return rows[0]["names"], [row["name"] for row in rows]
    if check == "all_calls":
        return rows[0]["total"], [f"{row['name'] or 'no service'}: {row['count']:,}" for row in rows]
    if check == "ambiguous_keys":
        return rows[0]["total"], [example for row in rows for example in dict.fromkeys(row["examples"])]
    if check in NOTICES:
        return rows[0]["total"], rows[0]["examples"]
    if check == "unpriced":
        return rows[0]["total"], [_unpriced_example(row) for row in rows]
    # A few of each evaluation, and not many of the commonest.
    each = max(EXAMPLES // len(rows), 1)
    examples = [
        f"{row['name']}: {where}" for row in rows for where in [*dict.fromkeys(row["examples"])][:each]
    ]
    return rows[0]["total"], examples


def _unpriced_example(row: Row) -> str:
    if row["name"].startswith("(added "):
        return f"{row['name'].strip('()')}: {row['count']:,} that cannot be read"
    causes = {"with no price": row["priceable"], "with no token count": row["count"] - row["priceable"]}
    return f"{row['name'] or 'no model'}: " + ", ".join(f"{n:,} {cause}" for cause, n in causes.items() if n)


def _from_warnings(usual: SelectionWarnings) -> dict[str, tuple[int, list[str]]]:
    counted = {}
    for check, count in (
        ("last_call_only", usual.last_calls_only),
        ("overlapping_episodes", usual.counted_again),
    ):
        by_source = {source: count(source) for source in ("math", "reality")}
        counted[check] = (
            sum(by_source.values()),
            [f"{n:,} by {source}" for source, n in by_source.items() if n],
        )
    return counted


def _broken_graders(service: Service, bound: dict[str, Any]) -> dict[str, tuple[int, list[str]]]:
    zero, alike = [], []
    fixed = {"level": "outermost", "reason": [], "grader_revision": [], "limit": MAX_BREAKDOWN_ROWS}
    for source in ("math", "reality"):
        kinds: defaultdict[str, dict[str, Score]] = defaultdict(dict)
        for row in run(
            service, "breakdown", bound | fixed | {"source": source, "by": ["decision_type", "model"]}
        ):
            if row["decisions"]:
                kinds[row["by_decision_type"]][row["by_model"]] = Score(row["correct"], row["decisions"])
        for kind, models in sorted(kinds.items()):
            where = f"{kind or 'decisions of no type'}, by {source}"
            zero += [
                f"{model}: 0 of {models[model].decisions:,} on {where}" for model in scoring_zero(models)
            ]
            if all_alike(models):
                alike.append(f"{where}: {len(models)} models")
    return {"model_scores_zero": (len(zero), zero), "models_score_alike": (len(alike), alike)}


# Pasted unread, these lines must not flatter: so an opinion, the strictest threshold, and no price.


def _source_lines(rows: list[Row]) -> Iterator[str]:
    if rows:
        yield "[sources]"
    for row in rows:
        yield f'{_toml(row["name"])} = "ai_judge"  # or "math", "reality", "human"'


def _threshold_lines(service: Service, rows: list[Row]) -> Iterator[str]:
    scores = run(service, "scores", {"evaluation": [row["name"] for row in rows]}) if rows else []
    if any(score["highest"] is not None for score in scores):
        yield "[thresholds]"
    for score in sorted(scores, key=lambda score: score["evaluation"]):
        name, highest = _toml(score["evaluation"]), score["highest"]
        if highest is None:
            yield f"# {name} has no number, only the labels {json.dumps(score['labels'])}"
        else:
            yield f"{name} = {highest!r}  # passes at or above; seen: {score['lowest']:g} to {highest:g}"
    if words := sorted({word for score in scores if score["highest"] is None for word in score["labels"]}):
        yield "[labels]"
        yield f"incorrect = {json.dumps(words, ensure_ascii=False)}  # or under correct = [...]"


def _shared_key_lines(rows: list[Row]) -> Iterator[str]:
    if rows:
        groups = json.dumps([row["name"].split(", ") for row in rows], ensure_ascii=False)
        yield from ("[keys]", f"shared = {groups}")


def _price_lines(rows: list[Row]) -> list[str]:
    text = io.StringIO()
    # A name that a spreadsheet would run is no model's.
    models = [row["name"] for row in rows if row["name"][:1].isalnum() and row["priceable"]]
    csv.writer(text).writerows([model, "", ""] for model in models)
    return ["model,input_usd_per_mtok,output_usd_per_mtok", *text.getvalue().splitlines()] if models else []


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
