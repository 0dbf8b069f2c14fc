"""Providers' responses, in each form that their libraries give them."""

import subprocess
import sys
from dataclasses import make_dataclass
from enum import Enum
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from pydantic import BaseModel

from truecount.pricing.usage import PARTS
from truecount.recording.responses import response_attributes
from truecount.recording.usage_attributes import NAMES, TIER, usage_attributes
from truecount_queries.rules.inputs.dialects import FIELDS

Modality = Enum("Modality", {"AUDIO": "AUDIO"})


class Open(BaseModel, extra="allow"):
    pass


def slotted(**fields):
    return make_dataclass("Slotted", fields, slots=True)(**fields)


def made_of(kind, value):
    if isinstance(value, dict):
        return kind(**{name: made_of(kind, inner) for name, inner in value.items()})
    return [made_of(kind, item) for item in value] if isinstance(value, list) else value


RESPONSES = {
    "xai": (
        {
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 500,
                "total_tokens": 800,
                "completion_tokens_details": {"reasoning_tokens": 200},
            }
        },
        {"input": 100, "output": 700, "reasoning": 200},
        "",
    ),
    "openai chat": (
        {
            "service_tier": "flex",
            "usage": {
                "prompt_tokens": 1000,
                "completion_tokens": 5,
                "prompt_tokens_details": {
                    "cached_tokens": 100,
                    "cache_write_tokens": 800,
                    "audio_tokens": None,
                },
            },
        },
        {"input": 1000, "output": 5, "cache_read": 100, "cache_write": 800},
        "flex",
    ),
    "openai responses": (
        {
            "service_tier": "default",
            "usage": {
                "input_tokens": 9,
                "output_tokens": 5,
                "input_tokens_details": {"cache_write_tokens": 8},
            },
        },
        {"input": 9, "output": 5, "cache_write": 8},
        "",
    ),
    "anthropic": (
        {
            "usage": {
                "input_tokens": 10,
                "output_tokens": 5,
                "cache_creation_input_tokens": 90,
                "cache_creation": {"ephemeral_1h_input_tokens": 60, "ephemeral_5m_input_tokens": 30},
                "server_tool_use": {"web_search_requests": 2},
                "service_tier": "batch",
            }
        },
        {"input": 100, "output": 5, "cache_write": 90, "cache_write_1h": 60, "web_searches": 2},
        "batch",
    ),
    "gemini": (
        {
            "usage_metadata": {
                "prompt_token_count": 70,
                "prompt_tokens_details": [{"modality": Modality.AUDIO, "token_count": 50}],
                "tool_use_prompt_token_count": 900,
                "candidates_token_count": 3,
                "thoughts_token_count": None,
                "total_token_count": 973,
            }
        },
        {"input": 970, "output": 3, "input_audio": 50},
        "",
    ),
    "gemini rest": (
        {"usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 3, "thoughtsTokenCount": 20}},
        {"input": 7, "output": 23, "reasoning": 20},
        "",
    ),
    "bedrock": (
        {
            "serviceTier": {"type": "priority"},
            "usage": {"inputTokens": 10, "outputTokens": 5, "cacheReadInputTokens": 80, "totalTokens": 95},
        },
        {"input": 90, "output": 5, "cache_read": 80},
        "priority",
    ),
}


@pytest.mark.parametrize("kind", [dict, SimpleNamespace, Open, slotted])
@pytest.mark.parametrize("name", RESPONSES)
def test_every_part_is_read(name, kind):
    response, counts, tier = RESPONSES[name]
    assert response_attributes(made_of(kind, response)) == usage_attributes(counts, tier)


def test_parts_go_under_the_names_that_the_service_reads_first():
    assert {part.name: FIELDS[part.unit][0] for part in PARTS} == NAMES
    assert FIELDS["tier"][0] == TIER


class Unread:
    def __getattr__(self, name):
        raise RuntimeError("The stream has not been read.")


def test_an_odd_response_raises_nothing():
    cycle = {"prompt_tokens": float("nan")}
    cycle["again"] = cycle
    usages = (cycle, Unread(), 7, "text", b"bytes", [1], {1: 2, "prompt_token_count": 3})
    for response in (Unread(), MagicMock(), "text", *({"usage": usage} for usage in usages)):
        assert response_attributes(response) == {}


def test_importing_loads_no_price_list():
    code = "import sys, truecount; sys.exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
