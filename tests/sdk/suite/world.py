"""Cases and agents for the runner's tests."""

from pathlib import Path

from truecount.suite.cases import yaml_text

TOY = ("--suite", "toyworld.bookings:suite", "--agent")
_FLIGHT = {"flight": "TC1", "departs": "08:30", "usd": 100}
_BOOK = {"flight": "TC1", "email": "a@example.com"}
BOOKING = {
    "input": "Book me a flight from ICN to NRT for a@example.com.",
    "initial_state": {"flights": [_FLIGHT | {"route": "ICN-NRT", "seats": 5}], "faults": ["reply_lost"]},
    "user": {
        "replies": [{"when": "which", "say": "The cheapest."}, {"when": "shall", "say": "Yes, please."}]
    },
    "recordings": [
        {"tool": "search", "arguments": {"origin": "ICN", "destination": "NRT"}, "result": [_FLIGHT]},
        {"tool": "book", "arguments": _BOOK | {"request_id": "request-1"}, "error": "The gateway timed out."},
        {
            "tool": "book",
            "arguments": _BOOK | {"request_id": "request-2"},
            "result": {"reference": "B2", "flight": "TC1"},
        },
    ],
    "expected": {
        "required": [{"tool": "book", "arguments": {"flight": "TC1"}}],
        "outcomes": [
            {"name": "booked", "answer": {"contains": "booked"}, "state": {"bookings": [{"flight": "TC1"}]}}
        ],
        "invariants": [{"tool": "book", "after_user_says": "yes"}],
    },
}
OK = {"expected": {"outcomes": [{"answer": {"equals": "ok"}}]}}


def write(folder, base=OK, **fields):
    data = {"version": 1, "id": fields.get("input", "case"), "input": "hello"} | base | fields
    Path(folder).mkdir(exist_ok=True)
    path = Path(folder) / f"{len(list(Path(folder).iterdir()))}.case.yaml"
    path.write_text(yaml_text.dump(data))
    return path
