"""What all traces together show of each response id (R4)."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from truecount_queries import keys
from truecount_queries.settling.work import Work, owner_of


class Identity(NamedTuple):
    called: bool = True  # some call has it
    shared: bool = False


def identity_of(work: Work, key: str) -> Identity:
    """An id that is called and not shared, as most are, has no row."""
    row = work.get("identity", key).get("")
    return Identity(row["called"], bool(row["proof"])) if row else Identity()


def reconsider(work: Work) -> set[str]:
    """Judges each id whose mentions changed, and returns the traces that name one now judged otherwise."""
    mentioned = work.changes("mention")
    work.fetch(("identity", "named"), mentioned)
    in_doubt = [key for key in mentioned if keys.is_call(key) and not _still_shared(work, key)]
    work.fetch(("mention",), in_doubt)
    traces = set()
    for key in in_doubt:
        mentions = work.get("mention", key)
        calls = {sub: mention for sub, mention in mentions.items() if mention.get("witness") == "call"}
        proof = _proof(calls or {sub: mention for sub, mention in mentions.items() if mention})
        before, after = identity_of(work, key), Identity(bool(calls) or not mentions, bool(proof))
        if after != before or proof:
            work.put(
                "identity", key, "", None if after == Identity() else {"called": after.called, "proof": proof}
            )
        if after != before:
            traces |= {owner_of(sub) for sub in mentions}
    return traces


def _proof(mentions: Mapping[str, Any]) -> list[str]:
    """A few mentions that show an id to be shared: their tokens and places differ, and not all overlap."""
    if len(mentions) < 2:
        return []
    latest = max(mentions, key=lambda sub: mentions[sub]["start"])
    earliest = min(mentions, key=lambda sub: mentions[sub]["end"])
    tokens = _differing(mentions, "input_tokens") or _differing(mentions, "output_tokens")
    places = _differing(mentions, "place")
    apart = mentions[latest]["start"] > mentions[earliest]["end"]
    return sorted({latest, earliest, *tokens, *places}) if apart and tokens and places else []


def _differing(mentions: Mapping[str, Any], field: str) -> list[str]:
    one_of_each = {mention[field]: sub for sub, mention in mentions.items() if mention[field] is not None}
    return list(one_of_each.values())[:2] if len(one_of_each) > 1 else []


def _still_shared(work: Work, key: str) -> bool:
    """More calls cannot undo a proof, so an id that a million calls share is not read again for the next."""
    row = work.get("identity", key).get("")
    return bool(
        row
        and row["called"]
        and row["proof"]
        and work.changes("mention")[key].keys().isdisjoint(row["proof"])
    )
