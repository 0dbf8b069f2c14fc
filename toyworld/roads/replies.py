"""A model's reply, and its price."""

from dataclasses import dataclass
from decimal import Decimal

from toyworld.roads.questions import Question


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens."""

    input: Decimal
    output: Decimal

    def of(self, input_tokens: int, output_tokens: int) -> Decimal:
        return (self.input * input_tokens + self.output * output_tokens) / 1_000_000


@dataclass(frozen=True)
class Reply:
    """What a model said about a question. Tokens and cost are None where they cannot be known."""

    question: Question
    model: str
    response_id: str
    text: str
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: Decimal | None
