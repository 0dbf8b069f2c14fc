"""Every route of the API. REST and MCP are made from this table, and the client from REST's OpenAPI document.

A route's parameters and its answer's shape are those in its function's signature. The function takes the
service, and by name any of: the path's parts, `asked` for the query's parameters, `body`, and `with_content`,
which says whether the caller may see content.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from truecount_api.answers import audits, counts, outcomes, quality, receipts, values
from truecount_api.answers.admin import prices, rebuild, upkeep
from truecount_api.answers.advice import cascades, comparison, drift, gate, judges, routing, trials
from truecount_api.answers.content import conversation
from truecount_api.answers.decisions import listing
from truecount_api.answers.envelope import Answer
from truecount_api.answers.loop import candidates, measures, promotion, reviews, suite
from truecount_api.answers.parameters import Parameters
from truecount_api.server.access import Role
from truecount_api.server.service import Service
from truecount_ingest.otlp.signals import MAX_BODY_BYTES

MIB = 2**20


@dataclass(frozen=True)
class Endpoint:
    name: str  # of the client's method, and of the MCP tool
    route: str  # the method, and the path under /api/v1
    function: Callable[..., Answer[Any]]
    description: str
    role: Role = "read"
    max_body_bytes: int = 0
    media_types: tuple[str, ...] = ("application/json",)  # of the body
    is_slow: bool = False  # it may read the whole store, so the client waits longer
    positional: tuple[str, ...] = ()  # optional parameters that the client also takes by position

    @property
    def method(self) -> str:
        return self.route.split()[0]

    @property
    def path(self) -> str:
        return self.route.split()[1]

    @property
    def path_parts(self) -> list[str]:
        return re.findall(r"\{(\w+)", self.path)

    @cached_property
    def types(self) -> dict[str, Any]:
        """Of the function's arguments, and under `return`, of its answer."""
        return {"asked": Parameters} | get_type_hints(self.function)

    def call(self, service: Service, **offered: Any) -> Answer[Any]:
        wanted = self.function.__annotations__
        return self.function(service, **{name: value for name, value in offered.items() if name in wanted})


# fmt: off
ENDPOINTS = (
    Endpoint("headline", "GET /headline", counts.headline,
        "What a correct decision costs, wrong answers' spend included."),
    Endpoint("breakdown", "GET /breakdown", counts.breakdown,
        "The headline for each combination of the keys in `by`, such as model, type or day."),
    Endpoint("correction", "GET /correction", counts.correction,
        "The flattering figure beside the true one."),
    Endpoint("agreement", "GET /agreement", counts.agreement,
        "Which of two sources calls a decision correct, among the decisions that both have graded."),
    Endpoint("spend", "GET /spend", counts.spend,
        "Every call and dollar, counted once."),
    Endpoint("quality", "GET /quality", quality.quality,
        "What keeps the numbers from being trusted, worst first, each with its cure."),
    Endpoint("decisions", "GET /decisions", listing.page,
        "A page of decisions, latest first."),
    Endpoint("decision", "GET /decisions/{id:path}", listing.explain,
        "One decision's calls, costs and grades, by its id, a response id, a key or a conversation."),
    Endpoint("conversation", "GET /content/{id:path}", conversation.conversation,
        "What one decision was asked and answered, found as the decision is.", "admin"),
    Endpoint("trace", "GET /traces/{id}", listing.trace,
        "A trace's spans, with no content."),
    Endpoint("queries", "GET /queries", receipts.queries,
        "Every version of every query, with its SQL."),
    Endpoint("query", "GET /queries/{name}", receipts.query,
        "One query, with its SQL."),
    Endpoint("filter_values", "GET /values", values.values,
        "The values that a filter has in the store."),
    Endpoint("views", "GET /views", audits.views,
        "The public views, with their columns."),
    Endpoint("sql", "POST /sql", audits.sql,
        "Run one SELECT over the public views.", max_body_bytes=MIB),
    Endpoint("import_grades", "POST /grades", outcomes.import_grades,
        "Store a file of outcomes.", "write", MAX_BODY_BYTES, ("text/csv", "application/x-ndjson")),

    Endpoint("trials", "GET /trials", trials.trials,
        "pass@k and pass^k over repeated trials of cases."),
    Endpoint("compare", "GET /compare", comparison.compare,
        "Whether a candidate model, revision, run or period is better or worse than a baseline."),
    Endpoint("gate", "GET /gate", gate.gate,
        "Whether a candidate may be released."),
    Endpoint("routing", "GET /routing", routing.routing,
        "For each type of decision, the cheapest model that is good enough. Only `switch` is established.",
        positional=("baseline",)),
    Endpoint("cascades", "GET /cascades", cascades.cascades,
        "The orders in which to try models, behind a checker, that nothing beats on both rate and cost."),
    Endpoint("judges", "GET /judges", judges.judges,
        "How often each judge is wrong on each question, against proofs or a person's audit."),
    Endpoint("audit_sample", "GET /judges/sample", judges.sample,
        "Questions that only a judge has answered, drawn at random for a person to audit."),
    Endpoint("drift", "GET /drift", drift.drift,
        "What has changed lately, against an earlier window."),

    Endpoint("candidates", "GET /candidates", candidates.candidates,
        "Clusters of failures and of unusual decisions, those that most deserve a case first."),
    Endpoint("candidate", "GET /candidates/{id}", candidates.candidate,
        "One candidate, or the one that it was merged into."),
    # A draft holds content, so a reviewer needs the administrator's token.
    Endpoint("promote", "POST /candidates/{id}/promote", promotion.promote,
        "Draft cases from a candidate, unless the suite has them. Saving each one's `text` is up to you.",
        "admin", is_slow=True),
    Endpoint("review", "POST /candidates/{id}/review", reviews.review,
        "Dismiss a candidate, merge it, override its factors, mark its fix or reopen it.", "admin"),
    Endpoint("reviews", "GET /reviews", reviews.reviews,
        "All that reviewers have done, latest first."),
    Endpoint("register_cases", "POST /cases", suite.register,
        "Register a run's cases, by their ids and digests.", "write", 8 * MIB),
    Endpoint("suite", "GET /suite", suite.suite,
        "The health of each case that has run, with advice."),
    Endpoint("loop", "GET /loop", measures.loop,
        "The loop's own measures, and each promoted cluster's rate before and after its fix."),

    Endpoint("verify", "POST /admin/verify", audits.start_verifying,
        "Start to recount from the raw rows alone, and to compare a period with the stored count.", "admin"),
    Endpoint("verify_progress", "GET /admin/verify", audits.verified,
        "How far the verification has come, and then what differs.", "admin"),
    Endpoint("rebuild", "POST /admin/rebuild", rebuild.start,
        "Read the config file again, and start to recount history.", "admin"),
    Endpoint("rebuild_progress", "GET /admin/rebuild", rebuild.progress,
        "How far a recount has come.", "admin"),
    Endpoint("update_prices", "POST /admin/prices", prices.update,
        "Take a price list in genai-prices' form, say which calls' costs it moves, and start to reprice.",
        "admin", 16 * MIB, is_slow=True),
    Endpoint("forget", "POST /admin/forget", upkeep.forget,
        "Start to erase one service, run, trace, key or label value for good, and say what goes.",
        "admin", is_slow=True),
    Endpoint("forget_progress", "GET /admin/forget", upkeep.erasing,
        "How far erasing has come.", "admin"),
    Endpoint("backup", "POST /admin/backup", upkeep.back_up,
        "Back the store up into the service's folder of backups, and answer when that is done.",
        "admin", is_slow=True, positional=("name",)),
    Endpoint("restore", "POST /admin/restore", upkeep.restore,
        "Add a backup's data to the store, and answer when that is done.", "admin", is_slow=True),
)
# fmt: on
