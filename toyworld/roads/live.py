"""Live drivers: real models behind an OpenAI-compatible endpoint, under a spending cap."""

import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import httpx

from toyworld.roads.prompts import write_prompt
from toyworld.roads.questions import Question
from toyworld.roads.replies import Price, Reply
from truecount import TruecountError

ATTEMPTS = 3
# What a chat template may add to a prompt.
_TEMPLATE_TOKENS = 256


@dataclass
class Budget:
    """The spending cap.

    A call is charged its worst cost first, and refunded only what it surely did not cost.
    """

    cap_usd: Decimal
    charged_usd: Decimal = Decimal(0)

    def reserve(self, worst: Decimal) -> None:
        if self.charged_usd + worst > self.cap_usd:
            raise TruecountError(
                "cap_reached",
                f"The next call could cost ${worst:f}, and ${self.charged_usd:f} "
                f"of the ${self.cap_usd:f} cap is used.",
            )
        self.charged_usd += worst

    def settle(self, worst: Decimal, cost: Decimal) -> None:
        self.charged_usd += cost - worst


@dataclass
class LiveDrivers:
    base_url: str
    prices: Mapping[str, Price]
    """The models to ask, with their prices."""
    budget: Budget
    api_key: str | None = None
    max_tokens: int = 1024
    timeout: float = 120
    _limit_name: str = "max_tokens"

    def drive(self, questions: Sequence[Question]) -> Iterator[Reply]:
        """Each model's reply to each question. Raises TruecountError at the cap, or when a call fails."""
        headers = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        with httpx.Client(headers=headers, timeout=self.timeout) as client:
            for question in questions:
                for model in self.prices:
                    yield self._ask(client, model, question)

    def _ask(self, client: httpx.Client, model: str, question: Question) -> Reply:
        prompt, price = write_prompt(question), self.prices[model]
        # No tokenizer makes more tokens than there are bytes.
        worst = price.of(len(prompt.encode()) + _TEMPLATE_TOKENS, self.max_tokens)
        body, unanswered = self._complete(client, model, prompt, worst)
        text, usage = _text(body), _usage(body)
        if usage is not None:
            self.budget.settle(worst, price.of(*usage))
        # The server's own id will not do: some repeat theirs, and a replay must still count once.
        response_id = f"live-{uuid.uuid4().hex}"
        if usage is None or unanswered:
            # The tokens are left out too, or the service would work out a price that is too low.
            return Reply(question, model, response_id, text, None, None, None)
        return Reply(question, model, response_id, text, *usage, price.of(*usage))

    def _complete(self, client: httpx.Client, model: str, prompt: str, worst: Decimal) -> tuple[Any, bool]:
        """The response's body, and whether an earlier attempt went unanswered and may have been billed."""
        url = f"{self.base_url.rstrip('/')}/chat/completions"
        unanswered, pause = False, 0.0
        for attempt in range(ATTEMPTS):
            time.sleep(pause)
            self.budget.reserve(worst)
            request = {"model": model, "messages": [{"role": "user", "content": prompt}]}
            try:
                response = client.post(url, json={**request, self._limit_name: self.max_tokens})
            except (httpx.ConnectError, httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
                self.budget.settle(worst, Decimal(0))
                raise TruecountError("model_failed", f"Cannot reach {url}: {error}") from error
            except httpx.RequestError as error:
                unanswered, pause, problem = True, 0.0, type(error).__name__
                continue
            if response.is_success:
                return _json(response), unanswered
            problem = f"HTTP {response.status_code} {self._redacted(response.text)[:200]}"
            if response.is_client_error:
                self.budget.settle(worst, Decimal(0))
            if self._limit_name == "max_tokens" and "max_completion_tokens" in response.text:
                # Reasoning models insist on the newer name, which older servers would silently ignore.
                self._limit_name = "max_completion_tokens"
            elif response.status_code == 429 or response.is_server_error:
                wait = response.headers.get("Retry-After", "")
                pause = min(int(wait), 60) if wait.isdecimal() else 2**attempt
            else:
                break
        raise TruecountError("model_failed", f"{model} did not answer: {problem}".strip())

    def _redacted(self, text: str) -> str:
        return " ".join((text.replace(self.api_key, "[key]") if self.api_key else text).split())


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError as error:
        raise TruecountError("model_failed", f"{response.url} did not answer in JSON.") from error


def _text(body: Any) -> str:
    try:
        content = body["choices"][0]["message"].get("content")
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
    except (LookupError, TypeError, AttributeError) as error:
        raise TruecountError("model_failed", "The endpoint's answer is not a chat completion.") from error
    # A refusal, or reasoning that used up the limit, has no content. It is paid for, and wrong.
    return content if isinstance(content, str) else ""


def _usage(body: Any) -> tuple[int, int] | None:
    """Input and output tokens, if the endpoint gave a believable count."""
    match body.get("usage"):
        # Zeros are how some servers say that they did not count.
        case {"prompt_tokens": int(read), "completion_tokens": int(written)} if min(read, written) > 0:
            # Some endpoints bill reasoning that shows only in the total.
            total = body["usage"].get("total_tokens")
            return read, max(written, total - read) if isinstance(total, int) else written
    return None
