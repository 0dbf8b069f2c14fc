"""The tickets. In November more of them are refunds, and a refund's prompts are longer."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from toyworld.chance import chance

OCTOBER, NOVEMBER, DECEMBER = (datetime(2026, month, 1, tzinfo=UTC) for month in (10, 11, 12))
SMALL, LARGE = "simulated-small", "simulated-large"

_A_DAY = 24
_CUSTOMERS = ("Acme", "Acme", "Acme", "Acme", "Globex", "Globex", "Globex", "Initech", "Initech", None)


@dataclass(frozen=True)
class Call:
    time: datetime
    model: str
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Outcome:
    time: datetime
    is_solved: bool


@dataclass(frozen=True)
class Ticket:
    key: str
    type: str
    customer: str | None
    calls: list[Call]
    outcomes: list[Outcome]  # in order, so the last one stands


def tickets(start: datetime, end: datetime) -> list[Ticket]:
    first, last = ((moment - OCTOBER).days * _A_DAY for moment in (start, end))
    return [_ticket(number) for number in range(first, last)]


def _ticket(number: int) -> Ticket:
    key = f"T-{1000 + number}"
    opened = OCTOBER + timedelta(days=number / _A_DAY)
    is_november = opened >= NOVEMBER
    is_refund = chance(key, "type") < (0.45 if is_november else 0.3)
    prompt = (9000 if is_november else 6000) if is_refund else 3000
    calls = [
        Call(
            opened + timedelta(seconds=20 * turn),
            LARGE if is_refund else SMALL,
            int(prompt * (0.5 + chance(key, turn, "input"))),
            int(400 * (0.5 + chance(key, turn, "output"))),
        )
        for turn in range(1 + int(chance(key, "turns") * (3 if is_refund else 2)))
    ]
    is_solved = chance(key, "solved") < (0.78 if is_refund else 0.9)
    # A failure takes longer to come out than a success does, so an early figure flatters.
    answered = opened + timedelta(days=(2 if is_solved else 9) * chance(key, "delay"), hours=1)
    outcomes = [Outcome(answered, is_solved)]
    if is_solved and chance(key, "reopened") < 0.07:
        outcomes.append(Outcome(answered + timedelta(days=2 + 10 * chance(key, "again")), False))
    customer = _CUSTOMERS[int(chance(key, "customer") * len(_CUSTOMERS))]
    return Ticket(key, "refund" if is_refund else "question", customer, calls, outcomes)


def untraced_calls() -> list[Call]:
    """Someone tried prompts on the same account, from a script that sends no traces."""
    return [Call(OCTOBER + timedelta(days=29, minutes=number), LARGE, 8000, 500) for number in range(90)]
