"""The candidate queue: clusters, ranked, with all their text redacted."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from itertools import chain, islice
from typing import Any, cast

from truecount_analysis.redaction.stand_ins import Redactor
from truecount_analysis.triage import ranking
from truecount_analysis.triage.ranking import Cluster, Counts
from truecount_api.answers.envelope import Answer, Row, answer, coded, run, run_beside
from truecount_api.answers.loop.parameters import QUEUED, CandidatesParameters, Clustered
from truecount_api.answers.loop.shapes import Candidate, Candidates, Example, Factors, Queue, Trend
from truecount_api.answers.loop.standing import Standings
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.warnings import SelectionWarnings, unpriced
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.errors import NotFound
from truecount_queries.reports import catalogue
from truecount_queries.rules.decisions.causes import masked

MAX_RANKED = 5000
EXAMPLES = 4
# The warnings about failures that the queue cannot see.
_UNSEEN = ("unscored_grades", "grader_errors", "unmatched_grades", "skipped")


def candidates(service: Service, asked: CandidatesParameters) -> Answer[Candidates]:
    query, bound = catalogue.find("candidates", asked.version), asked.bind()

    def read() -> tuple[Candidates, list[CodedWarning]]:
        usual = SelectionWarnings(service, asked, bound)
        queue = Ranked(service, bound)
        rows = [
            row
            for row in queue.rows
            if {row["status"], "all"}.intersection(asked.status)
            and (not asked.queue or set(asked.queue).intersection(row["queues"]))
            and (not asked.evaluation or (row["evaluation"] or "") in asked.evaluation)
        ]
        start = int(asked.cursor or 0)
        page = [queue.shown(row) for row in rows[start : start + asked.limit]]
        data: Candidates = {
            "rows": page,
            "next": str(start + asked.limit) if len(rows) > start + asked.limit else None,
            "decisions": queue.everything.size,
            "recent_from": queue.recent_from,
        }
        return data, queue.warnings(page) + [its for its in usual.of_verdicts() if its["code"] in _UNSEEN]

    return answer(service, query, bound, asked.wait, read)


def candidate(service: Service, id: str, asked: Clustered) -> Answer[Candidate]:
    query, bound = catalogue.find("candidates", asked.version), asked.bind()

    def read() -> tuple[Candidate, list[CodedWarning]]:
        queue = Ranked(service, bound, also=id)
        found = queue.shown(queue.find(id))
        return found, queue.warnings([found])

    return answer(service, query, bound, asked.wait, read)


def clusters(service: Service, bound: dict[str, Any], standings: Standings, *ids: str) -> list[Row]:
    asked = {"recent_from": 0} | bound | standings.merges() | {"ids": list(ids), "limit": MAX_RANKED}
    return run(service, "clusters", asked)


def unknown(id: str) -> NotFound:
    return NotFound(f"No candidate here has the id {id!r}; `truecount candidates` lists them.")


def evaluations_of(cluster: Row) -> set[str]:
    return {grader.partition(":")[2] for grader in cluster["graders"]}


def shares_of(cluster: Row) -> set[str]:
    """The evaluations whose decisions it is a share of. An empty one stands for all that are no steps."""
    # Many teams record only a thumb down, which would be all of the thumbs.
    evaluations = evaluations_of(cluster)
    return evaluations | {""} if ranking.FEEDBACK in evaluations else evaluations


def redactor(service: Service) -> Redactor:
    return Redactor(service.store.count.config.redactions)


def names_of(cluster: Row, redact: Redactor) -> list[str | None]:
    """Its type, evaluation and reason. That is redacted first, since a mask could hide half of a match."""
    kind, evaluation, why = redact([cluster[name] for name in ("type", "evaluation", "why")])
    return [name or None for name in (kind, evaluation, masked(why) if why else cluster["cause"])]


class Ranked:
    def __init__(self, service: Service, bound: dict[str, Any], also: str | None = None) -> None:
        self.standings = standings = Standings(service)
        self._service = service
        [window] = run(service, "recent", bound)
        bound = bound | window
        grading = run_beside(service, "graded", bound)
        found, graded = clusters(service, bound, standings), grading.result()
        self._cut = len(found) == MAX_RANKED
        wanted = {*standings.reviewed(), *([standings.taken_in_by(also)] if also else [])}
        if self._cut and (beyond := wanted - {row["candidate"] for row in found}):
            found += clusters(service, bound, standings, *sorted(beyond))
        self._found = {row["candidate"]: row for row in found}
        self._of_type: defaultdict[str, list[Row]] = defaultdict(list)
        for row in graded:
            self._of_type[row["decision_type"]].append(row)
        self.everything = _counts(graded)
        self.recent_from = periods.rfc3339(window["recent_from"]) if graded else None
        described = list(map(self._cluster, found))
        rows = map(self._candidate, found, described, ranking.trends(described))
        self.rows = sorted(rows, key=lambda row: (row["status"] not in QUEUED, -row["score"], row["id"]))
        for rank, candidate in enumerate(self.rows, 1):
            candidate["rank"] = rank

    def find(self, id: str) -> Candidate:
        wanted = self.standings.taken_in_by(id)
        if not (found := next((row for row in self.rows if row["id"] == wanted), None)):
            raise unknown(id)
        return found

    def shown(self, row: Candidate) -> Candidate:
        """Redacted, which takes too long to do for all."""
        redact, row = redactor(self._service), deepcopy(row)
        row["decision_type"], row["evaluation"], row["reason"] = names_of(self._found[row["id"]], redact)
        for path in row["tool_paths"]:
            path["path"] = redact(path["path"])
        for its in row["examples"]:
            its["model"], its["tool_path"], its["reason"] = redact(
                [its["model"], its["tool_path"], its["reason"]]
            )
        return row

    def warnings(self, page: list[Candidate]) -> list[CodedWarning]:
        cut = [coded("truncated", f"Only the {MAX_RANKED:,} largest clusters, and the reviewed, are ranked.")]
        return unpriced("Decisions", sum(row["unpriced"] for row in page)) + cut * self._cut

    def _cluster(self, row: Row) -> Cluster:
        evaluations, standing = shares_of(row), self.standings.of(row["candidate"])
        graded = [its for its in self._of_type[row["type"]] if evaluations.intersection(its["evaluations"])]
        size, path, _ = row["paths"][0]
        # Whatever cases it has did not keep it away.
        cases = 0 if self.standings.status(row) == "reopened" else len(standing.cases)
        sources = sorted({grader.partition(":")[0] for grader in row["graders"]})
        return Cluster(_counts([row]), _counts(graded), sources, path, -size, bool(row["path_count"]), cases)

    def _candidate(self, row: Row, cluster: Cluster, trend: ranking.Trend) -> Candidate:
        standing = self.standings.of(row["candidate"])
        factors = ranking.factors(cluster, self.everything)._replace(**standing.factors)
        evaluations, paths = evaluations_of(row), row["paths"] if cluster.has_tools else []
        queues: dict[Queue, object] = {
            "failure": evaluations - {"", ranking.FEEDBACK},
            "negative_feedback": ranking.FEEDBACK in evaluations,
            "rare_path": row["rare"],
            "cost_outlier": row["dear"],
            "drift": trend.direction == "rising",
        }
        return {
            "id": row["candidate"],
            "rank": 0,
            "score": factors.score,
            "status": self.standings.status(row),
            "decision_type": row["type"] or None,
            "evaluation": row["evaluation"] or None,
            "reason": row["cause"] or None,
            "sources": list(filter(None, cluster.sources)),
            "queues": [name for name, holds in queues.items() if holds],
            "size": row["size"],
            "rate": row["size"] / max(cluster.graded.size, row["size"]),
            "spend_usd": float(row["spend"]),
            "unpriced": row["unpriced_decisions"],
            "cost_outliers": row["dear"],
            "on_rare_paths": row["rare"],
            "first_seen": periods.rfc3339(row["first_ns"]),
            "last_seen": periods.rfc3339(row["last_ns"]),
            "trend": cast(Trend, trend._asdict()),
            "factors": cast(Factors, factors._asdict()),
            "overridden": sorted(standing.factors),
            "path_count": row["path_count"],
            "tool_paths": [{"path": path or "(no tools)", "size": -size} for size, path, _ in paths],
            "examples": list(islice(_examples(row["paths"]), EXAMPLES)),
            "merged": sorted(standing.merged),
            "cases": sorted(standing.cases),
        }


def _counts(rows: list[Row]) -> Counts:
    size, recent, spend, lacking = (
        sum(row[name] for row in rows) for name in ("size", "recent", "spend", "unpriced_decisions")
    )
    return Counts(size, recent, float(spend) / (size - lacking) if size > lacking else None)


def _examples(paths: list[Any]) -> Iterator[Example]:
    """The latest on each path, then the dearest, then the first."""
    turns = zip(*([(path, *example) for example in examples] for _, path, examples in paths), strict=True)
    for path, time, id, model, cost, reason in dict.fromkeys(chain.from_iterable(turns)):
        yield {
            "decision_id": id,
            "time": periods.rfc3339(time),
            "model": model or None,
            "cost_usd": None if cost < 0 else cost,
            "tool_path": path or None,
            "reason": reason or None,
        }
