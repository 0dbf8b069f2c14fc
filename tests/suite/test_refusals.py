"""A provider's refusal fails a trial only if the agent caused it. The bodies have the providers' shapes."""

import json
from pathlib import Path

import pytest

from truecount.suite.refusals import cause_of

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
    ],
    "request": [
        NO_SEED,
        forbidden("messages", 1, "assistant", "reasoning_content", input="Your credit balance is $5."),
        (404, error("model: x", type="not_found_error")),
    ],
    "passing": [
        quota("Minute"),
        (413, error("Request too large on tokens per minute (TPM)", code="rate_limit_exceeded")),
        (403, error("x requires moderation, and your input was flagged", code=403)),
        (529, error("Overloaded")),
    ],
    "agent": [
        TOO_LONG,
        (400, error("This model's maximum context length is 8192 tokens.", code="context_length_exceeded")),
        google(
            400, "INVALID_ARGUMENT", "The input token count (9) exceeds the maximum number of tokens allowed"
        ),
        (400, error("Failed to call a function.", code="tool_use_failed", failed_generation="a spend limit")),
    ],
}


@pytest.mark.parametrize("is_ours", [True, False])
def test_the_providers_words_tell_the_cause(is_ours):
    for cause, answers in CAUSES.items():
        for status, body in answers:
            assert cause_of(status, json.dumps(body), is_ours=is_ours) == cause, body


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
