"""Promotes a candidate: drafts cases from its examples, and refuses what the suite has already."""

import time
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from truecount.suite.cases.case_files import MAX_BYTES, digest
from truecount_api.answers.content import reading
from truecount_api.answers.envelope import Answer, Row, answer, coded, not_sql, run
from truecount_api.answers.loop import candidates, reviews
from truecount_api.answers.loop.drafting import drafts, precedents, transcripts
from truecount_api.answers.loop.parameters import PromoteParameters, online
from truecount_api.answers.loop.shapes import Candidate, Draft, Promotion
from truecount_api.answers.loop.standing import Standings
from truecount_api.answers.parameters import Parameters
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.errors import Conflict, Invalid, NotFound
from truecount_queries.reports.loop import content

SPARE_EXAMPLES = 20  # that are tried besides, for duplicates and for traces with no content
_LOST = "Cases that were written by hand, or whose decision has since expired or changed, cannot be drafted"
_CHANGED = "Cases whose expectations differ from the first draft's, as more decisions have come since"


def promote(service: Service, id: str, asked: PromoteParameters) -> Answer[Promotion]:
    service.store.count.wait(asked.wait)
    with service.store.reviews.turn:
        queue = candidates.Ranked(service, online(), also=id)
        candidate, standings = queue.find(id), queue.standings
        reviews.refuse_if_changed(standings, id, candidate["status"], asked)
        has_case = bool(set(candidate["cases"]) - _unfinished(standings, candidate))
        is_done = has_case and candidate["status"] != "reopened" and not asked.example
        # A dry run then shows its drafts again.
        own = candidate["cases"] if is_done or (asked.dry_run and not has_case) else []
        taken = {fingerprint: case for fingerprint, case in standings.fingerprints.items() if case not in own}
        refusal = _duplicate(f"It is promoted already, as {own[0]}") if is_done else None
        try:
            if refusal and not asked.dry_run:
                raise refusal
            members = _members(service, candidate, standings, asked)
            drafted = _drafts(service, queue, candidate, members, time.time_ns())
            chosen, duplicates = _choose(drafted, taken, asked.cases)
        except Conflict:
            if not asked.dry_run:
                reviews.record(service, candidate["id"], "refuse", asked, {})
            raise
        if not asked.dry_run:
            detail = _origins(service, candidate, members[0]["first_id"]) | {
                "cases": [kept for _, kept in chosen]
            }
            reviews.record(service, candidate["id"], "promote", asked, detail)
    data: Promotion = {
        "candidate": candidate["id"],
        "dry_run": asked.dry_run,
        "duplicates": duplicates,
        "rows": [draft for draft, _ in chosen],
    }
    fewer = f"Only {len(chosen)} of the examples that were tried are new, and as complete as the best."
    warnings: list[CodedWarning] = [coded("fewer_cases", fewer)] * (len(chosen) < asked.cases)
    warnings += _of_drafts(data["rows"])
    warnings += [coded(refusal.code, str(refusal))] if refusal else []
    return answer(service, not_sql("promote"), {}, 0, lambda: (data, warnings))


def promoted_cases(service: Service, id: str, asked: Parameters) -> Answer[Promotion]:
    """A case's text is never stored, so that erasing a trace leaves nothing of it behind."""

    def read() -> tuple[Promotion, list[CodedWarning]]:
        queue = candidates.Ranked(service, online(), also=id)
        candidate, standings = queue.find(id), queue.standings
        promoted = {
            case["id"]: (case, review.time)
            for review in standings.of(candidate["id"]).promotions
            for case in review.detail["cases"]
            if case["id"] in candidate["cases"]
        }
        rows, changed = [], []
        for case, promoted_at in promoted.values():
            wanted = {"ids": [candidate["id"]], "example": case["decision"], "limit": 1}
            members = run(service, "members", online() | standings.merges() | wanted)
            for draft, kept in _drafts(service, queue, candidate, members, promoted_at):
                if kept["fingerprint"] == case["fingerprint"]:
                    rows.append(draft)
                    changed += [case["id"]] * (kept["expectations"] != case["expectations"])
        lost = sorted(set(candidate["cases"]) - {draft["case"] for draft in rows})
        warnings = [
            coded(code, f"{message}: {', '.join(cases)}.", len(cases))
            for code, message, cases in (("cases_lost", _LOST, lost), ("cases_changed", _CHANGED, changed))
            if cases
        ]
        warnings += _of_drafts(rows)
        return {"candidate": candidate["id"], "dry_run": True, "duplicates": 0, "rows": rows}, warnings

    return answer(service, not_sql("promoted_cases"), {}, asked.wait, read)


def _members(
    service: Service, candidate: Candidate, standings: Standings, asked: PromoteParameters
) -> list[Row]:
    wanted = {"ids": [candidate["id"]], "example": asked.example or "", "limit": asked.cases + SPARE_EXAMPLES}
    if not (members := run(service, "members", online() | standings.merges() | wanted)):
        raise NotFound(f"The decision {asked.example!r} is not in this candidate.")
    return members


def _unfinished(standings: Standings, candidate: Candidate) -> set[str]:
    """Drafts that could not run, and never have. They give way to one of a failure with more content."""
    drafted = (its for review in standings.of(candidate["id"]).promotions for its in review.detail["cases"])
    return {its["id"] for its in drafted if not its.get("runs", True)} - {
        its.id for its in standings.registered
    }


def _of_drafts(rows: list[Draft]) -> list[CodedWarning]:
    stopped = [draft["case"] for draft in rows if not draft["runs"]]
    message = f"Drafts that cannot run as they are, for what their traces lacked: {', '.join(stopped)}."
    return [coded("cannot_run", message, len(stopped))] * bool(stopped)


Drafted = tuple[Draft, dict[str, Any]]  # and what is stored of it


def _drafts(
    service: Service, queue: candidates.Ranked, candidate: Candidate, members: list[Row], promoted_at: int
) -> Iterator[Drafted]:
    shown, day = queue.shown(candidate), periods.rfc3339(promoted_at)[:10]
    precedent = cache(partial(precedents.find, service, candidate["decision_type"] or "", promoted_at))
    for member in members:
        decision = precedents.decision_with(service, member["id"])
        read = reading.of_decision(service, decision)
        if (read.traces_left_out and not read.spans) or len(repr(read.dialogue.steps)) > 2 * MAX_BYTES:
            continue
        failure = drafts.Failure(decision, member["evaluation"], member["source"], transcripts.of(read))
        redactor = candidates.redactor(service)
        draft, case = drafts.draft(shown, failure, precedent(decision["service"] or ""), redactor, day)
        if len(draft["text"].encode(errors="replace")) <= MAX_BYTES:
            kept = {"id": draft["case"], "fingerprint": draft["fingerprint"], "decision": decision["id"]}
            yield draft, kept | {"expectations": digest(case["expected"]), "runs": draft["runs"]}


def _choose(found: Iterator[Drafted], taken: dict[str, str], wanted: int) -> tuple[list[Drafted], int]:
    """Those that lack the least, and the number of duplicates."""
    tried: list[Drafted] = []
    for drafted in found:
        tried.append(drafted)
        # Every draft lacks something, if only the right answer.
        complete = {draft["fingerprint"] for draft, _ in tried if _gaps(draft) == (False, 1)}
        if len(complete - taken.keys()) >= wanted:
            break
    if not tried:
        limits = f"over {content.MAX_SPANS:,} spans, or {MAX_BYTES // 2**20} MiB of content"
        raise Invalid(f"Its traces are too large for a case: {limits}.")
    least = min(_gaps(draft) for draft, _ in tried)
    best = [drafted for drafted in tried if _gaps(drafted[0]) == least]
    new: dict[str, Drafted] = {}
    for draft, kept in best:
        if draft["fingerprint"] not in taken:
            new.setdefault(draft["fingerprint"], (draft, kept))
    if not new:
        raise _duplicate(f"The case {taken[best[0][0]['fingerprint']]} gives an agent the same")
    return list(new.values())[:wanted], len(best) - len(new)


def _gaps(draft: Draft) -> tuple[bool, int]:
    return not draft["runs"], len(draft["lacked"])


def _origins(service: Service, candidate: Candidate, first_id: str) -> dict[str, Any]:
    """When the cluster first failed, and when that made it a candidate."""
    first = periods.parse("first_seen", candidate["first_seen"], periods.zone("UTC"), 0)
    known = content.known_since(service.store.engine, first_id)
    return {"first_failure_ns": first} | (
        {} if known is None else {"candidate_since_ns": known * periods.SECOND}
    )


def _duplicate(why: str) -> Conflict:
    cure = "For a further case, name another `example`. If that one is deleted, `reopen` its candidate."
    return Conflict(f"{why}. {cure}", code="duplicate_case")
