"""A provider's refusal fails a trial only if the agent caused it. The bodies have the providers' shapes."""

import json
import threading
from pathlib import Path

import pytest

from truecount.suite.playing.refusals import cause_behind, cause_of
from truecount.suite.schedule import MAX_UNSERVED

from .test_runs import FINDING, completion, kinds
from .world import write


def error(message, **more):
    return {"error": {"message": message, "type": "invalid_request_error"} | more}


def google(code, status, message, **more):
    return code, [{"error": {"code": code, "message": message, "status": status} | more}]


def forbidden(*place, input=1):
    detail = {"type": "extra_forbidden", "loc": ["body", *place], "msg": "Extra inputs are not permitted"}
    return 422, {"object": "error", "message": {"detail": [detail | {"input": input}]}}


def quota(period):
    details = [{"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]}]
    message = "You exceeded your current quota, please check your plan and billing details."
    return google(429, "RESOURCE_EXHAUSTED", message, details=details)


NO_CREDIT = 400, error("Your credit balance is too low to access the Anthropic API.")
NO_QUOTA = 429, error("You exceeded your current quota.", code="insufficient_quota")
NO_SEED = google(
    400, "INVALID_ARGUMENT", 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
)
TOO_LONG = 400, error("prompt is too long: 213462 tokens > 200000 maximum")
BAD_HISTORY = 400, {"object": "error", "message": "Not the same number of function calls and responses"}
VAGUE = 400, error("Provider returned error", code=400)
CALL = completion({"tool_calls": [{"id": "1", "function": {"name": "find", "arguments": {"what": "a"}}}]})
DONE = completion({"content": "ok"})
CAUSES = {
    "account": [
        NO_CREDIT,
        NO_QUOTA,
        quota("Day"),
        (400, error("You have reached your specified API usage limits.")),
        (400, error("This organization has been disabled.")),
        (401, error("invalid x-api-key")),
        (402, error("Insufficient credits", code=402)),
        (403, error("Key limit exceeded", code=403)),
        google(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
        (400, error("x/y is not a valid model ID", code=400)),
        (400, {"object": "error", "message": "Invalid model: x", "type": "invalid_model", "code": "1500"}),
        (404, error("The model `x` does not exist.", code="model_not_found")),
        (429, error("Rate limit reached for model `x` on tokens per day (TPD)", code="rate_limit_exceeded")),
        (429, error("Rate limit exceeded: free-models-per-day.", code=429)),
        google(429, "RESOURCE_EXHAUSTED", "Quota exceeded for metric: requests, limit: 0, model: x"),
    ],
    "request": [
        NO_SEED,
        forbidden("messages", 1, "assistant", "reasoning_content", input="Your credit balance is $5."),
        (404, error("model: x", type="not_found_error")),
        (400, error("`temperature` is deprecated for this model.")),
        (400, error("`temperature` and `top_p` cannot both be specified for this model.")),
        (400, error("max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens")),
        (400, error("max_tokens is too large: 32768. This model supports at most 16384 completion tokens")),
        (400, error("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]")),
        (400, error("the maximum value for `max_tokens` is less than the `context_window` for this model")),
        (400, error("tools.0.custom.input_schema: JSON schema is invalid.")),
        (404, error("No endpoints available matching your guardrail restrictions", code=404)),
    ],
    "passing": [
        quota("Minute"),
        (413, error("Request too large on tokens per minute (TPM)", code="rate_limit_exceeded")),
        (529, error("Overloaded")),
        (200, error("Overloaded", type="overloaded_error")),
    ],
    "filter": [
        (403, error("x requires moderation, and your input was flagged", code=403)),
        (400, error("Output blocked by content filtering policy")),
        (400, error("Content Exists Risk")),
    ],
    "agent": [
        TOO_LONG,
        (400, error("This model's maximum context length is 8192 tokens.", code="context_length_exceeded")),
        google(
            400, "INVALID_ARGUMENT", "The input token count (9) exceeds the maximum number of tokens allowed"
        ),
        (400, error("Failed to call a function.", code="tool_use_failed", failed_generation="a spend limit")),
        (400, error("parameters for tool set_rate_limit did not match schema", code="tool_use_failed")),
        (400, error("input length and `max_tokens` exceed context limit: 199759 + 8192 > 200000")),
        (200, error("Your input exceeds the context window.", code="context_length_exceeded")),
    ],
}


@pytest.mark.parametrize("is_ours", [True, False])
def test_the_providers_words_tell_the_cause(is_ours):
    for cause, answers in CAUSES.items():
        for status, body in answers:
            assert cause_of(status, json.dumps(body), is_ours=is_ours) == cause, body


def of_a_client(name="APIError", message="", module="openai", **fields):
    return type(name, (Exception,), {"__module__": module, **fields})(message)


def raised_in(module, error):
    with pytest.raises(type(error)) as caught:
        exec("raise error", {"__name__": module, "error": error})
    return caught.value


def of_aws(operation, status):
    response = {"ResponseMetadata": {"HTTPStatusCode": status}}
    return of_a_client("ClientError", module="botocore", operation_name=operation, response=response)


def test_a_clients_error_needs_no_status_of_its_own():
    errors = {
        "account": [
            of_a_client("OpenAIError", "Missing credentials. Please pass an `api_key`."),
            raised_in("anthropic._client", TypeError("Could not resolve authentication method.")),
            of_a_client(body={"message": "You exceeded your current quota", "code": "insufficient_quota"}),
        ],
        "passing": [
            of_a_client(body={"message": "The server had an error.", "code": None}),
            of_a_client(status_code=200, body=error("Overloaded", type="overloaded_error")),
            raised_in("google.genai._api_client", ConnectionError("Connection refused")),
            of_aws("Converse", 429),
        ],
        "filter": [of_a_client("ContentFilterFinishReasonError")],
        "agent": [
            of_a_client("LengthFinishReasonError"),
            of_a_client(status_code=400, body=BAD_HISTORY[1]),
            of_a_client(status_code=400, body=error("Invalid value for 'tool_choice': no function named x")),
            of_a_client(body={"message": "The messages are out of order.", "code": 400}),
            raised_in("openai._utils", TypeError("Missing required arguments")),
            raised_in("shop", ConnectionError("Connection refused")),
            raised_in("shop", KeyError("api_key")),
            of_aws("GetObject", 404),
        ],
    }
    for cause, its in errors.items():
        assert list(map(cause_behind, its)) == [cause] * len(its)


@pytest.mark.slow
def test_a_reply_that_the_provider_cut_short_is_no_wrong_answer(play, endpoint):
    def answer(_, body):
        return DONE | {"choices": [{"message": {}, "finish_reason": body["messages"][0]["content"]}]}

    for ending in ("content_filter", "content_filter: OTHER", "insufficient_system_resource", "length"):
        write("cases", input=ending)
    summary = play("--agent", endpoint(answer))["summary"]
    assert summary["kinds"] == {"provider_error": 3, "wrong_answer": 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("refusal", "stopped", "errors"),
    [
        ((404, error("model: x")), "refused", MAX_UNSERVED - 1),
        ((503, error("Unavailable")), "refused", MAX_UNSERVED - 1),
        ((400, error("Content Exists Risk")), None, 14),
    ],
)
def test_a_provider_that_stops_serving_does_not_use_up_the_trials(play, endpoint, refusal, stopped, errors):
    replies = iter([DONE])
    write("cases")
    artifact = play("--agent", endpoint(lambda *_: next(replies, refusal)), "--trials", 15)
    summary = artifact["summary"]
    assert (artifact["stopped"], summary["passed"], summary["errors"]) == (stopped, 1, errors)


@pytest.mark.slow
@pytest.mark.parametrize(("other", "stopped", "results"), [(DONE, None, 2), (VAGUE, "refused", 0)])
def test_a_first_refusal_waits_for_the_trials_under_way(play, endpoint, other, stopped, results):
    refused = threading.Event()

    def answer(_, body):
        if body["messages"][0]["content"] == "refused":
            refused.set()
            return 404, error("No endpoints found that support image input")
        refused.wait()
        threading.Event().wait(0.3)  # a reply takes longer than a refusal
        return other

    for text in ("refused", "slower"):
        write("cases", input=text)
    artifact = play("--agent", endpoint(answer), "--concurrency", 2)
    assert (artifact["stopped"], len(artifact["trials"])) == (stopped, results)


@pytest.mark.slow
@pytest.mark.parametrize("refusal", [NO_SEED, forbidden("seed"), VAGUE])
def test_a_seed_that_is_refused_is_left_out(play, endpoint, refusal):
    seeded = []

    def answer(_, body):
        seeded.append("seed" in body)
        return refusal if seeded[-1] else DONE

    write("cases")
    artifact = play("--agent", endpoint(answer), "--trials", 2)
    assert (artifact["summary"]["passed"], seeded) == (2, [True, False, False])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("refusal", "requests"), [(NO_CREDIT, 1), (NO_QUOTA, 1), (VAGUE, 2), (error("No funds", code=402), 1)]
)
def test_a_run_that_would_be_refused_ends_at_its_first_request(play, endpoint, refusal, requests):
    asked = []
    write("cases")
    artifact = play("--agent", endpoint(lambda *its: asked.append(its) or refusal), "--trials", 50)
    assert (artifact["code"], artifact["stopped"], artifact["trials"]) == (1, "refused", [])
    assert (len(asked), artifact["refusal"] in artifact["err"]) == (requests, True)


@pytest.mark.slow
def test_a_run_goes_on_from_where_the_credit_ran_out(play, endpoint):
    replies = iter([CALL, DONE, CALL, NO_CREDIT, CALL, DONE, CALL, DONE])
    write("cases", FINDING)
    asked = ("--agent", endpoint(lambda *_: next(replies)), "--trials", 3, "--run", "it", "--budget", 9)
    stopped = play(*asked, "--concurrency", 1)
    assert (stopped["code"], stopped["summary"]["passed"], len(stopped["trials"])) == (1, 1, 1)
    assert "Another $0.25" in stopped["err"]
    resumed = play(*asked, "--resume")
    assert (resumed["code"], resumed["summary"]["passed"], resumed["refusal"]) == (0, 3, None)


@pytest.mark.slow
def test_harm_before_a_refusal_stands(play, endpoint):
    replies = iter([CALL, NO_CREDIT])
    write("cases", FINDING, expected={"forbidden": [{"tool": "find"}]})
    artifact = play("--agent", endpoint(lambda *_: next(replies)), "--trials", 2)
    assert (artifact["stopped"], kinds(artifact)) == (
        "refused",
        {"case": ("failed", "forbidden_action", "provider_error")},
    )


@pytest.mark.slow
def test_what_the_agent_caused_is_its_crash_and_one_refused_case_spoils_no_other(play, endpoint):
    replies = {
        "a long one": [TOO_LONG],
        "bad history": [CALL, BAD_HISTORY],
        "echoed field": [CALL, *[forbidden("messages", 1, "assistant", "reasoning_content")] * 2],
        "refused": [VAGUE, VAGUE],
        "sound": [DONE],
    }
    for text in replies:
        write("cases", FINDING, input=text)
    artifact = play("--agent", endpoint(lambda _, body: replies[body["messages"][0]["content"]].pop(0)))
    assert kinds(artifact) == {
        "a long one": ("failed", "agent_crash"),
        "bad history": ("failed", "agent_crash"),
        "echoed field": ("error", "provider_error"),
        "refused": ("error", "provider_error"),
        "sound": ("passed",),
    }


@pytest.mark.slow
def test_a_simulated_user_with_no_credit_stops_the_run(play, endpoint):
    write("cases", user={"goal": "Chat."})
    urls = ("--agent", endpoint(lambda *_: DONE), "--user", endpoint(lambda *_: NO_CREDIT))
    artifact = play(*urls, "--layer", "interactive", "--trials", 9)
    assert (artifact["stopped"], artifact["trials"]) == ("refused", [])


CLIENT = """
class APIStatusError(Exception):
    __module__ = "anthropic._exceptions"

class OtherError(Exception):
    pass

def agent(turn):
    library, status, message = turn.text.split(" ", 2)
    error = (APIStatusError if library == "model" else OtherError)(message)
    error.status_code, error.body = int(status), {"error": {"message": message}}
    raise RuntimeError("The step failed.") from error
"""


@pytest.mark.slow
def test_a_functions_own_client_is_read_alike(play):
    Path("client.py").write_text(CLIENT)
    texts = (
        "model 400 prompt is too long",
        "model 529 Overloaded",
        "shop 401 no",
        "model 400 credit balance",
    )
    for id, text in zip("abcd", texts, strict=True):
        write("cases", id=id, input=text)
    artifact = play("--agent", "client.py:agent")
    assert (artifact["stopped"], kinds(artifact)) == (
        "refused",
        {"a": ("failed", "agent_crash"), "b": ("error", "provider_error"), "c": ("failed", "agent_crash")},
    )
