"""A run's artifact and budget agree with the service on what a call cost."""

import time
from contextlib import closing

import pytest

from truecount.client.connection import Connection
from truecount.suite.metering.estimates import estimate
from truecount.suite.results import Call, Trial, send

pytestmark = pytest.mark.slow

MODELS = [
    (None, "gpt-4o-mini"),
    (None, "openai/gpt-4o"),
    (None, "anthropic/claude-sonnet-4-5-20250929"),
    (None, "gemini/gemini-2.5-flash"),
    (None, "models/gemini-2.5-flash"),
    (None, "deepseek-r1:8b"),
    ("openai", "meta-llama/llama-3.3-70b-instruct"),
    ("groq", "llama-3.3-70b-versatile"),
    ("azure.ai.openai", "gpt-4.1"),
    ("aws.bedrock", "us.anthropic.claude-sonnet-4-20250514-v1:0"),
    ("ollama", "mistral-small"),
]


def test_names_as_libraries_write_them(service):
    calls = [
        Call(
            time=time.time_ns(),
            provider=provider,
            model=model,
            input_tokens=9000,
            output_tokens=500,
            cache_read_tokens=cached,
        )
        for provider, model in MODELS
        for cached in (1000, 20_000)
    ]
    about = {
        "origin": "",
        "case": "a",
        "trial": "1",
        "layer": "regression",
        "decision_type": "a",
        "start": 1,
        "end": 2,
    }
    trials = [Trial(**about, run=str(at), key=str(at), calls=[call]) for at, call in enumerate(calls)]
    with closing(Connection(service.url, None)) as connection:
        send(connection, "test", trials)
    spends = [service.data("spend", run=trial.run) for trial in trials]
    priced = [None if spend["unpriced_calls"] else spend["spend_usd"] for spend in spends]
    assert list(map(estimate, calls)) == pytest.approx(priced)
    assert priced.count(None) == 4
