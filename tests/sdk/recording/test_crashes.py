"""Which exceptions make a decision wrong."""

import asyncio
import concurrent.futures
import urllib.error

import httpx
import pytest
import requests
from fastapi import HTTPException

import truecount


def named(name, **attributes):
    return type(name, (Exception,), attributes)()


def answered(status):
    return httpx.HTTPStatusError("", request=None, response=httpx.Response(status))


def raised_from(cause):
    error = RuntimeError()
    error.__cause__ = cause
    return error


def grades_after(provider, error, **options):
    with pytest.raises(type(error)) as caught, truecount.decision("t", tracer_provider=provider, **options):
        raise error
    assert caught.value is error
    return [span.attributes for span in provider.spans("grade")]


@pytest.mark.parametrize(
    "error",
    [
        KeyError("x"),
        FileNotFoundError(),
        answered(400),
        named("BadRequestError", status_code=400, code="context_length_exceeded"),
        HTTPException(500),
        raised_from(ValueError()),
        BaseExceptionGroup("", [asyncio.CancelledError(), TimeoutError(), ValueError()]),
    ],
    ids=repr,
)
def test_a_crash_is_graded_incorrect(provider, error):
    [grade] = grades_after(provider, error)
    assert (grade["gen_ai.evaluation.score.label"], grade["augmentloop.grade.source"]) == (
        "incorrect",
        "math",
    )
    assert grade["augmentloop.grade.reason"] == type(error).__name__


@pytest.mark.parametrize(
    "error",
    [
        asyncio.CancelledError(),
        concurrent.futures.CancelledError(),
        KeyboardInterrupt(),
        SystemExit(1),
        GeneratorExit(),
        TimeoutError(),
        ConnectionResetError(),
        httpx.ReadTimeout(""),
        httpx.ReadError(""),
        httpx.RemoteProtocolError(""),
        requests.ConnectionError(),
        requests.Timeout(),
        urllib.error.HTTPError("", 502, "", None, None),
        answered(429),
        named("APIConnectionError"),
        named("APIStatusError", status_code=529),
        named("APIStatusError", status_code=200, body={"error": {"type": "overloaded_error"}}),
        named("ServerError", code=503, status="UNAVAILABLE"),
        named("ClientError", response={"ResponseMetadata": {"HTTPStatusCode": 429}}),
        raised_from(raised_from(answered(503))),
        ExceptionGroup("", [TimeoutError(), answered(500)]),
    ],
    ids=repr,
)
def test_a_cancellation_or_an_outage_is_not(provider, error):
    assert grades_after(provider, error) == []
    assert [span.attributes["truecount.cut_off"] for span in provider.spans("decision")] == [True]


def test_nor_is_anything_once_the_caller_opts_out(provider):
    assert grades_after(provider, KeyError(), grade_crashes=False) == []
    assert ["truecount.cut_off" in span.attributes for span in provider.spans("decision")] == [False]
