"""Forks that reach a strict provider, through the real command."""

import json
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

from harness import Raw, calls, rate_limited, says
from harness.cli import KEY, outline
from harness.provider import written
from harness.strict import StrictProvider
from playhead.executor.model_client import ask_model
from playhead.model.errors import PlayheadError
from playhead.model.messages import Reasoning

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture
def provider():
    provider = StrictProvider()
    yield provider
    provider.stop()
    assert not provider.refused


def record(playhead, program, *args):
    shutil.copy(PROGRAMS / program, playhead.directory)
    return playhead.record(program, *args)


def thinks(thought, reply):
    return replace(reply, parts=(Reasoning(thought), *reply.parts))


def thoughts_in(received):
    parts = (part for message in received.prompt.messages for part in message.parts)
    return [part.text for part in parts if isinstance(part, Reasoning)]


def record_thinking(playhead, provider, model="claude-opus-5-5"):
    turns = [thinks(name, calls("tide", harbour=name)) for name in "AB"]
    provider.script(*turns, says("Low."))
    record(playhead, "thinking.py", model)
    return playhead.show()


def test_thinking_goes_only_where_an_edit_has_changed_what_came_before_it(playhead, provider):
    run = record_thinking(playhead, provider)

    provider.script(thinks("C", calls("tide", harbour="B")), says("High."))
    forked = playhead.fork("--at", "model#2", "--system", "Be brief.", run=run)
    assert list(map(thoughts_in, provider.model_calls)) == [[], ["C"]]
    assert forked.stderr.count("adapted the request to claude-opus-5-5: left out earlier") == 1
    assert "left out earlier thinking" in playhead("show", "last", "model#2").stdout
    other = playhead.elsewhere(playhead.directory.with_name("other"))
    playhead("export", "last", "-o", other.directory / "fork.jsonl")
    other("import", "fork.jsonl")
    assert other.show(step="model#3")["adapted"][0].startswith("left out earlier thinking")

    provider.script(says("High."))  # A fork of that fork keeps what was thought since.
    playhead.fork("--at", "model#3", run=forked.json)
    assert list(map(thoughts_in, provider.model_calls)) == [["C"]]

    provider.script(says("High."))
    assert "adapted" not in playhead.fork("--at", "tool:tide#2", "--result", "x", run=run).stderr
    assert list(map(thoughts_in, provider.model_calls)) == [["A", "B"]]


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize(("model", "kept"), [("claude-opus-5-5", []), ("claude-opus-4-6", ["A"])])
def test_the_baseline_loses_the_thinking_that_the_edit_loses(playhead, provider, model, kept):
    record_thinking(playhead, provider, model)
    provider.script(then=says("High."))
    playhead.fork("--at", "model#2", "--system", "Be brief.", "--baseline", "--yes")
    asked = {each.prompt.system: thoughts_in(each) for each in provider.model_calls}
    assert asked == {"Help.": kept, "Be brief.": kept}


def test_another_providers_reply_ends_at_the_programs_stop_sequence(playhead, provider):
    record_thinking(playhead, provider)
    provider.script(says("High. Next: more"))
    forked = playhead.fork("--at", "model#3", "--model", "gpt-6.1-sol")
    assert [each.path for each in provider.model_calls] == ["/v1/responses"]
    assert forked.json["output"].strip() == "High."
    assert "translated it to openai_responses; left out thinking" in forked.stderr


def test_one_step_keeps_its_beta_header_and_query_and_is_tried_again(playhead, provider):
    run = record_thinking(playhead, provider, "claude-opus-4-6")
    for flags in ([], ["--base-url", provider.url, "--key-env", "ANTHROPIC_API_KEY"]):
        provider.script(rate_limited(), says("High."))
        assert (
            playhead.fork("--at", "model#1", "--only-step", *flags, run=run).json["status"] == "ok"
        )
        sent = {(each.path, each.headers["anthropic-beta"]) for each in provider.model_calls}
        assert (len(provider.model_calls), sent) == (2, {("/v1/messages?beta=true", "a-1,b-2")})


def test_one_step_on_azure_keeps_its_path_and_gets_azures_key(playhead, provider):
    path = "/openai/deployments/dep/chat/completions?api-version=2025-01-01"
    playhead.write("azure.py", f"import chat\nchat.URL = '{provider.url}{path}'\nchat.ask('Hi')")
    provider.script(then=says("Hello."))
    playhead.record("azure.py")
    playhead.env |= {"AZURE_OPENAI_API_KEY": "azure-key", "AZURE_OPENAI_ENDPOINT": provider.url}
    playhead.fork("--at", "model#1", "--only-step")
    sent = provider.model_calls[-1]
    assert (sent.path, sent.headers["api-key"]) == (path, "azure-key")
    assert KEY not in str(sent.headers)


def test_the_program_hears_how_long_another_provider_wants_it_to_wait(playhead, provider):
    ask = "chat.client.post(**chat.request([{'role': 'user', 'content': 'Hi'}]))"
    playhead.write("waits.py", f"import chat\nprint({ask}.headers.get('retry-after'))")
    provider.script(says("Hello."), Raw(b"{}", 429, {"retry-after": "5"}))
    playhead.record("waits.py")
    assert playhead("fork", "--model", "gemini-2.5-pro", "--base-url", provider.url).stdout == "5\n"


@pytest.mark.parametrize(
    ("status", "headers", "waits"),
    [
        (429, {"retry-after": "5"}, [5, 5, 5]),
        (529, {}, [0.5, 1, 2]),
        (503, {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, [0, 0, 0]),
        (429, {"retry-after": "3600"}, []),
        (500, {"x-should-retry": "false"}, []),
        (400, {}, []),
    ],
)
def test_playheads_own_questions_wait_as_they_are_told(
    provider, monkeypatch, status, headers, waits
):
    waited = []
    monkeypatch.setattr(time, "sleep", waited.append)
    provider.script(then=Raw(b"{}", status, headers))
    with pytest.raises(PlayheadError, match=f"HTTP {status}"):
        ask_model("m", "Is it right?", base_url=provider.url)
    assert (waited, len(provider.model_calls)) == (waits, len(waits) + 1)


def in_background(provider, reply):
    """A turn that is queued, then in progress, then rate limited, and only then gives its reply."""

    def turn(received):
        name = f"resp_{len(provider.services)}"
        shell = {"id": name, "object": "response", "output": []}
        bodies = [json.dumps({**shell, "status": s}).encode() for s in ("queued", "in_progress")]
        polls = iter([Raw(bodies[1]), rate_limited(), written(received, replace(reply, id=name))])
        provider.services[f"/v1/responses/{name}"] = lambda _: next(polls)
        return Raw(bodies[0])

    return turn


def test_a_background_response_is_one_step_with_the_reply_that_was_fetched(playhead, provider):
    provider.script(
        *(in_background(provider, r) for r in (calls("tide", harbour="A"), says("Low.")))
    )
    record(playhead, "background.py")
    run = playhead.show()
    assert outline(run) == ["model", "tool:tide", "model"]
    assert (run["input_tokens"], run["output_tokens"], run["output"]) == (40, 10, "Low.")
    assert run["steps"][0]["retries"] == 1

    provider.script(in_background(provider, says("High.")))
    assert playhead.replay().stdout == "Low.\n"
    assert not provider.received
    forked = playhead.fork("--at", "tool:tide", "--result", "high", run=run).json
    assert (outline(forked)[1:], forked["output"]) == (["tool:tide edited", "model"], "High.")
    assert [m.role for m in provider.model_calls[0].prompt.messages] == [
        "user",
        "assistant",
        "tool",
    ]
    assert playhead.replay(run=forked["id"]).stdout == "High.\n"

    provider.script()  # The provider has never heard of a reply that Playhead wrote.
    assert playhead("fork", run["id"], "--at", "model#2", "--reply", "Dry.").stdout == "Dry.\n"
    assert (provider.received, playhead.ran()) == ([], ["A"])


RESUMING = """
from openai import OpenAI

responses = OpenAI().responses
with responses.create(model="m", input="Tide?", background=True, stream=True) as stream:
    first = next(iter(stream))
rest = list(responses.retrieve(first.response.id, stream=True, starting_after=0))
print(rest[0].sequence_number, rest[-1].response.output_text)
"""


def test_a_stream_that_playhead_wrote_is_resumed_without_the_provider(playhead, provider):
    def turn(received):
        whole = written(received, replace(says("Low."), id="resp_1"))
        provider.services["/v1/responses/resp_1"] = lambda _: whole
        return whole

    provider.script(turn)
    playhead.write("resuming.py", RESUMING)
    playhead.record("resuming.py")
    provider.script()
    assert playhead("fork", "last", "--at", "model#1", "--reply", "Dry.").stdout == "1 Dry.\n"
    assert playhead.replay().stdout == "1 Dry.\n"
    assert not provider.received


def test_geminis_interactions_are_model_calls(playhead, provider):
    playhead.env["GOOGLE_GEMINI_BASE_URL"] = provider.url
    provider.script(calls("tide", harbour="A"), says("Low."))
    record(playhead, "interactions.py")
    run = playhead.show()
    assert (outline(run), run["input_tokens"]) == (["model", "tool:tide", "model"], 40)
    assert playhead.replay().stdout == "Low.\n"

    provider.script(says("High."))
    forked = playhead.fork(
        "--at", "tool:tide", "--result", "high", "--system", "Be brief.", run=run
    )
    sent = provider.model_calls[0].json
    assert [step["type"] for step in sent["input"]] == [
        *("user_input", "thought", "function_call", "function_result")
    ]
    assert (sent["input"][-1]["result"], sent["system_instruction"]) == ("high", "Be brief.")
    assert "previous_interaction_id" not in sent
    assert (forked.json["output"], playhead.ran()) == ("High.", ["A"])


@pytest.mark.quick_cases(0)
def test_a_typed_function_of_openais_tool_runner_is_controlled(playhead, provider):
    provider.script(calls("lookup", order=7), says("Lost."))
    record(playhead, "tool_runner.py")
    run = playhead.show()
    assert outline(run)[1:] == ["model", "tool:lookup", "model"]

    provider.script(then=says("Sent."))
    playhead.fork("--at", "tool:lookup", "--args", '{"order": 8}', run=run)
    assert playhead.ran() == ["read 7 False", "read 8 False"]


@pytest.mark.quick_cases(0)
def test_a_program_that_signs_in_with_no_key_can_be_forked(playhead, provider):
    playhead.keys = {}
    playhead.env |= {
        "ANTHROPIC_IDENTITY_TOKEN": "eyJhbGciOiJub25lIn0.e30.identity",
        "ANTHROPIC_FEDERATION_RULE_ID": "fdrl_1",
        "ANTHROPIC_ORGANIZATION_ID": "org_1",
    }
    token = {"access_token": "sk-ant-oat01-short-lived", "expires_in": 600, "token_type": "Bearer"}
    provider.services["/v1/oauth/token"] = Raw(json.dumps(token).encode())
    ask = "messages.create(model='m', max_tokens=9, messages=[{'role': 'user', 'content': 'Hi'}])"
    playhead.write(
        "keyless.py", f"import anthropic\nprint(anthropic.Anthropic().{ask}.content[0].text)"
    )
    provider.script(says("Hello."), says("Hi."))
    playhead.record("keyless.py")
    assert b"short-lived" not in playhead.stored_bytes()
    assert (playhead.outline(), playhead.replay().stdout) == (["model"], "Hello.\n")
    assert len(provider.hits("/v1/oauth/token")) == 1
    assert playhead("fork", "--at", "model#1").stdout == "Hi.\n"
    assert provider.model_calls[-1].headers["authorization"] == f"Bearer {token['access_token']}"


READS = """
import os, chat
said = chat.ask("Hi")
for path in ("/v1/messages/count_tokens", "/v1/moderations", "/guardrail/g/version/1/apply",
             "/v1/responses/compact", "/v1/batches", "/v9/talk", "/orders"):
    body = {"model": "m", "input": said}
    if path == "/v9/talk":
        body["messages"] = [{"role": "user", "content": said}]
    chat.client.post(os.environ["PROVIDER"] + path, json=body)
"""


def test_reads_go_through_and_an_unknown_model_api_is_named_and_blocked(playhead, provider):
    playhead.write("reads.py", READS)
    provider.script(then=says("Hello."))
    warnings = playhead.record("reads.py").stderr
    assert "OpenAI's Batch API is recorded as plain HTTP" in warnings
    assert f"The model API at {provider.url}/v9/talk is recorded as plain HTTP" in warnings
    assert warnings.count("plain HTTP") == 2
    assert playhead.outline() == ["model", "http", "http", "http", "model", "http", "http", "http"]

    provider.script(then=says("Hello."))
    blocked = playhead.fork("--at", "model#1", "--reply", "Other.", exit=4)
    assert [each.path.rpartition("/")[2] for each in provider.received] == [
        *("count_tokens", "moderations", "apply", "compact")
    ]
    assert "/v1/batches" in blocked.stderr


SEARCHING = """
import chat

def embed(text):
    url = chat.URL.replace("chat/completions", "embeddings")
    chat.client.post(url, json={"model": "small", "input": text})

embed("Tides?")
embed(str(chat.ask("Tides?")))
chat.ask("More?")
"""


def test_an_edit_is_for_the_chat_model_or_for_embeddings_and_never_both(playhead, provider):
    def turn(received):
        return (
            Raw(b'{"data": [{"embedding": [0.5]}]}') if "embed" in received.path else says("Low.")
        )

    provider.script(then=turn)
    playhead.write("searching.py", SEARCHING)
    playhead.record("searching.py")
    run = playhead.show()

    def sent(*flags, run=run):
        provider.script(then=turn)
        forked = playhead.fork(*flags, run=run).json
        asked = (each.json for each in provider.received)
        return forked, [(a["model"], "seed" in a, "Be brief." in str(a)) for a in asked]

    edited, plain = ("big", True, True), ("small", False, False)
    _, asked = sent("--model", "big", "--set", "seed=1", "--system", "Be brief.")
    assert asked == [edited, plain, edited]
    _, asked = sent("--at", "model#1", "--system", "Be brief.")
    assert [has_prompt for _, _, has_prompt in asked] == [False, True, False, True]
    forked, asked = sent("--at", "model#1", "--model", "large")
    assert [model == "large" for model, _, _ in asked] == [True, False, True, False]
    _, asked = sent("--at", "model#3", run=forked)
    assert [model == "large" for model, _, _ in asked] == [True, False]
