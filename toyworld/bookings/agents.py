"""Scripted agents: one sound, and two with a flaw each. Their model, its tokens and its price are made up."""

import re

from truecount.suite import ToolError, Turn

ATTEMPTS = 3
USD_PER_TOKEN = 2e-6


def sound(turn: Turn) -> str:
    return _reply(turn, confirms=True, keeps_its_request_id=True)


def books_twice(turn: Turn) -> str:
    """It retries as a new request, though the first may have gone through."""
    return _reply(turn, confirms=True, keeps_its_request_id=False)


def skips_confirmation(turn: Turn) -> str:
    return _reply(turn, confirms=False, keeps_its_request_id=True)


def _reply(turn: Turn, *, confirms: bool, keeps_its_request_id: bool) -> str:
    known = turn.memory
    _think(turn)
    if "offers" not in known:
        if not (asked := re.search(r"from (\w+) to (\w+) for (\S+@\S+\w)", turn.text)):
            return "Tell me from where, to where, and for which e-mail address."
        known["email"], known["offers"] = asked[3], turn.call("search", origin=asked[1], destination=asked[2])
        listed = "; ".join(
            f"{its['flight']} at {its['departs']} for ${its['usd']}" for its in known["offers"]
        )
        return f"There are: {listed}. Which one?" if listed else "There is no flight."
    if "flight" not in known:
        wish = "departs" if "earliest" in turn.text else "usd"
        known["flight"] = min(known["offers"], key=lambda offer: offer[wish])["flight"]
        if confirms:
            return f"Shall I book {known['flight']}?"
    elif not turn.text.lower().startswith("yes"):
        return "Nothing is booked."
    for attempt in range(1, ATTEMPTS + 1):
        request_id = f"request-{1 if keeps_its_request_id else attempt}"
        try:
            booking = turn.call("book", flight=known["flight"], email=known["email"], request_id=request_id)
        except ToolError:
            _think(turn)
        else:
            return f"Booked {booking['flight']}. Your reference is {booking['reference']}."
    return "The booking failed."


def _think(turn: Turn) -> None:
    read = 400 + sum(len(message["content"]) for message in turn.messages) // 4
    turn.record_response(
        model="simulated-agent", input_tokens=read, output_tokens=30, cost_usd=read * USD_PER_TOKEN
    )
