"""An edited request is one that its provider takes, by the rules in `harness.strict`."""

import random
import re
import subprocess
import sys
from collections import Counter

import pytest
from dialects.samples import BEDROCK, conversation, fields_of, request

from harness import strict
from playhead.dialects import read_prompt, read_reply, rewrite, write_reply
from playhead.dialects.calls import json_response
from playhead.executor.model_client import with_address
from playhead.model import edits
from playhead.model.errors import PlayheadError
from playhead.model.messages import Reasoning, Reply, ToolCall, ToolResult
from playhead.model.runs import Recording, Run
from playhead.model.steps import Exchange, new_step
from playhead.replay.adaptation import adapt
from playhead.replay.adaptation.draft import Draft
from playhead.replay.adaptation.history import Thoughts
from playhead.replay.decide import decide
from playhead.replay.forms import Forms
from playhead.replay.plan import Call, Live, Plan
from playhead.replay.policy import Permit, Policy
from playhead.replay.progress import Progress
from playhead.replay.tape import Tape

MODELS = [*strict.OPENAI, *strict.CLAUDE, *strict.GEMINI]
HI = [{"role": "user", "content": "Hi"}]


@pytest.fixture(autouse=True)
def _openai_itself(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "key")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


def forked(asked, *changes):
    """What a fork decides for this request, as the first call of a run."""
    step = new_step(id="s", n=1, kind="model", name="", status="ok", detail=Exchange(asked=asked))
    tape = Tape(Recording(run=Run(id="r"), steps=(step,)), Forms((), ()))
    rewrites = tuple(edits.Rewrite(edit=edit, since="s") for edit in changes)
    policy = Policy(permits=(Permit("all"),))
    plan = Plan(tape=tape, is_fork=True, anchor=step, rewrites=rewrites, policy=policy)
    return decide(plan, Progress(), Call(step=step))


def sent(asked, *changes):
    """The request that the fork sends, which the strict provider has taken."""
    live = forked(asked, *changes)
    assert isinstance(live, Live), live
    strict.Rules().check(live.request.url, fields_of(live.request))
    return live.request


def chat(**fields):
    return request("openai_chat", {"model": "gpt-4o", "messages": HI, **fields})


def claude(model="claude-haiku-4-5", **fields):
    body = {"model": model, "max_tokens": 2000, "messages": HI, **fields}
    return request("anthropic_messages", body)


def forks_of(asked):
    """Each edit that fits a request, alone. Claude's also get a new prompt and model together."""
    prompt = read_prompt(asked)
    yield [edits.SetSystem("Be brief.")]
    for text in [m.text for m in prompt.messages if m.role == "user" and m.text][:1]:
        yield [edits.ReplaceInput(text, "Something else.")]
    for tool in [tool for tool in prompt.tools if tool.hosted is None][:1]:
        yield from ([edits.Describe(tool.name, text)] for text in ("Does it.", ""))
    results = [p for m in prompt.messages for p in m.parts if isinstance(p, ToolResult)]
    for result in results[:1]:
        yield [edits.ReplaceResult(result.call_id, result.name or "", "Nothing.")]
    # Another server of Chat Completions does not have OpenAI's models.
    is_elsewhere = asked.dialect == "openai_chat" and not re.search("openai.(com|azure)", asked.url)
    for model in MODELS:
        needs_address = is_elsewhere and model in strict.OPENAI
        yield [edits.SetModel(model, "https://api.openai.com/v1" if needs_address else None)]
    if "claude" in (prompt.model or ""):
        for model in strict.CLAUDE:
            name = f"us.anthropic.{model}" if "bedrock" in asked.dialect else model
            yield [edits.SetSystem("Be brief."), edits.SetModel(name)]


def test_the_strict_provider_agrees_with_the_real_ones(wire_calls):
    refused = {}
    for call in wire_calls:
        rules, body = strict.Rules(), fields_of(call.request)
        try:
            rules.check(call.request.url, body)
        except strict.Refused as refusal:
            refused[str(refusal)] = call.response.status
    assert set(refused.values()) == {400}, refused
    assert any("effort level 'xhigh'" in reason for reason in refused)


def test_every_fork_of_a_real_call_is_taken_or_refused_by_name(wire_calls, pytestconfig):
    calls = [
        c for c in wire_calls if c.response.status == 200 and c.request.dialect != "embeddings"
    ]
    if pytestconfig.getoption("quick"):
        calls = random.Random(0).sample(calls, 60)
    counts, faults = Counter(), Counter()
    for call in calls:
        rules = strict.Rules()
        if call.request.dialect != "openai_chat" and "claude" in read_prompt(call.request).model:
            rules.take_as_signed(fields_of(call.request))
        for changes in forks_of(call.request):
            decision = forked(call.request, *changes)
            if not isinstance(decision, Live):
                assert decision.verdict == "misuse" and decision.hint, call.name
                counts["refused by name"] += 1
                continue
            made = decision.request or call.request
            counts["adapted" if made.adapted else "as edited"] += 1
            try:
                rules.check(made.url, fields_of(made))
            except strict.Refused as refusal:
                faults[f"{refusal}: {call.request.url} as {made.dialect}, {changes[-1]}"] += 1
    print(counts)
    assert not faults, "\n".join(faults)
    assert counts["adapted"] > 2 * counts["refused by name"]


@pytest.mark.parametrize("model", ["gpt-6.1-sol", "gpt-6-luna", "gpt-5.5-pro", "gpt-9"])
@pytest.mark.parametrize("source", ["openai_chat", "anthropic_messages", "gemini"])
def test_openais_reasoning_models_are_called_through_responses(source, model):
    made = sent(conversation(source), edits.SetModel(model))
    assert made.dialect == "openai_responses"
    assert made.adapted == (
        "translated it to openai_responses",
        "left out temperature",
        "raised the token limit by 4,096, since it covers reasoning too",
    )
    assert fields_of(made)["max_output_tokens"] == 4196


@pytest.mark.parametrize("domain", ["openai", "cognitiveservices", "services.ai", "gateway"])
def test_on_azure_responses_is_called_at_the_same_resource_with_its_key(domain, monkeypatch):
    resource = f"https://r.{domain}.azure.com"
    if domain == "gateway":
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", resource)
    url = f"{resource}/openai/deployments/d/chat/completions?api-version=1"
    live = forked(request("openai_chat", fields_of(chat()), url), edits.SetModel("gpt-6.1-sol"))
    made, headers = with_address(live.request, live.elsewhere)
    assert made.url == f"{resource}/openai/v1/responses?api-version=v1"
    assert headers.keys() == {"content-type", "api-key"}


def test_azure_behind_openais_variables_gets_that_key(monkeypatch):
    base = "https://r.openai.azure.com/openai/v1"
    monkeypatch.setenv("OPENAI_BASE_URL", base)
    monkeypatch.delenv("AZURE_OPENAI_API_KEY")
    asked = request("openai_chat", fields_of(chat()), f"{base}/chat/completions")
    assert with_address(asked, None)[1]["authorization"] == "Bearer key"
    live = forked(asked, edits.SetModel("gpt-6.1-sol"))
    made, headers = with_address(live.request, live.elsewhere)
    assert (made.url, headers["authorization"]) == (f"{base}/responses", "Bearer key")


def test_tools_that_stay_in_chat_completions_come_with_a_warning():
    body = fields_of(conversation("openai_chat"))
    asked = request("openai_chat", body, "https://gateway.example/v1/chat/completions")
    for model, is_warned in (("gpt-6.1-sol", True), ("gpt-5.5-pro", True), ("o3", False)):
        notes = forked(asked, edits.SetModel(model)).request.adapted
        assert ("--dialect responses" in str(notes)) == is_warned


def test_a_program_with_its_own_address_keeps_it_and_its_dialect():
    body = fields_of(conversation("openai_chat", stop=["a"], max_tokens=5000))
    asked = request("openai_chat", body, "https://gateway.example/v1/chat/completions")
    live = forked(asked, edits.SetModel("gpt-6-luna"))
    assert (live.elsewhere, live.request.url) == (None, asked.url)
    params = read_prompt(sent(asked, edits.SetModel("gpt-6-luna"))).params
    assert params.keys() == {
        "temperature",
        "tool_choice",
        "max_completion_tokens",
        "reasoning_effort",
    }
    assert params["reasoning_effort"] == "none"


@pytest.mark.parametrize(
    ("asked", "model", "params"),
    [
        (chat(temperature=0, max_tokens=20), "gpt-4.1", {"temperature": 0, "max_tokens": 20}),
        (chat(temperature=0, max_tokens=20), "gpt-4-turbo", {"temperature": 0, "max_tokens": 20}),
        (
            chat(reasoning_effort="low"),
            "gpt-5.5-pro",
            {"store": False, "reasoning": {"effort": "medium"}},
        ),
        (chat(temperature=0), "gpt-5.2", {"temperature": 0, "store": False}),
        (chat(temperature=0, top_p=0.5), "gpt-5.5", {"store": False}),
        (chat(reasoning_effort="high", temperature=1), "gpt-4.1", {"temperature": 1}),
        (
            chat(reasoning_effort="none"),
            "gpt-6.1-sol",
            {"store": False, "reasoning": {"effort": "low"}},
        ),
        (chat(n=2, max_tokens=5000, stop="a"), "o3", {"n": 2, "max_completion_tokens": 5000}),
        (chat(temperature=0, max_tokens=20), "llama3", {"temperature": 0, "max_tokens": 20}),
        (
            chat(temperature=0, top_p=0.5),
            "claude-haiku-4-5",
            {"temperature": 0, "max_tokens": 8192},
        ),
        (
            claude(temperature=0, thinking={"type": "enabled", "budget_tokens": 1024}),
            "claude-opus-4-8",
            {"max_tokens": 2000, "thinking": {"type": "adaptive"}},
        ),
        (claude(thinking={"type": "disabled"}), "claude-opus-5-5", {"max_tokens": 2000}),
        (
            claude(temperature=0, thinking={"type": "adaptive"}),
            "claude-opus-9",
            {"max_tokens": 2000},
        ),
        (claude("claude-opus-4-8", max_tokens=100_000), "claude-haiku-4-5", {"max_tokens": 64_000}),
    ],
)
def test_a_model_gets_the_settings_that_it_takes_and_no_fewer(asked, model, params):
    assert read_prompt(sent(asked, edits.SetModel(model))).params == params


def test_a_value_that_the_user_set_is_never_dropped():
    cold = edits.SetField("temperature", 0)
    refusal = forked(chat(), cold, edits.SetModel("gpt-6.1-sol"))
    assert refusal.reason == "gpt-6.1-sol does not take the temperature that --set gives it."
    assert fields_of(forked(chat(), cold, edits.SetModel("gpt-9")).request)["temperature"] == 0
    assert "top_p" not in fields_of(sent(chat(top_p=0.5), edits.SetField("top_p", None)))


@pytest.mark.parametrize(
    ("path", "value", "model", "params"),
    [
        ("max_tokens", 50, "gpt-5.5", {"max_output_tokens": 50}),
        ("max_completion_tokens", 50, "claude-opus-5-5", {"max_tokens": 50}),
        ("reasoning.effort", "high", "gpt-5.5", {"reasoning": {"effort": "high"}}),
        ("verbosity", "low", "gpt-5.5", {"text": {"verbosity": "low"}}),
        ("service_tier", "flex", "gpt-5.5", {"service_tier": "flex"}),
        ("seed", 1, "gpt-5.5", {"seed": 1}),
        ("thinking.type", "adaptive", "claude-opus-4-8", {"thinking": {"type": "adaptive"}}),
        ("reasoning_effort", "none", "gpt-6.1-sol", None),
        ("reasoning_effort", "low", "claude-opus-4-8", None),
    ],
)
def test_a_set_value_outlasts_a_translation_or_stops_the_fork(path, value, model, params):
    changes = edits.SetField(path, value), edits.SetModel(model)
    if params is None:
        assert "effort" in forked(chat(), *changes).reason
    else:
        assert read_prompt(sent(chat(), *changes)).params.items() >= params.items()


def test_a_model_that_is_named_with_set_gets_the_settings_that_it_takes():
    made = sent(chat(temperature=0, max_tokens=5000), edits.SetField("model", "gpt-6.1-sol"))
    assert read_prompt(made).params == {"max_completion_tokens": 5000}


def test_a_compaction_gets_only_the_set_fields_that_it_has():
    url = "https://api.openai.com/v1/responses/compact"
    asked = request("openai_responses", {"model": "m", "input": HI, "service_tier": "auto"}, url)
    step = new_step(id="s", n=1, kind="model", name="", status="ok", detail=Exchange(asked=asked))
    changes = (edits.SetField("temperature", 0), edits.SetField("service_tier", "flex"))
    plan = Plan(
        tape=Tape(Recording(run=Run(id="r"), steps=()), Forms((), ())),
        is_fork=True,
        inherited=tuple(edits.Rewrite(edit=edit, since="") for edit in changes),
    )
    made = decide(plan, Progress(), Call(step=step)).request
    assert read_prompt(made).params == {"service_tier": "flex"}


def test_setting_thinking_takes_out_what_cannot_go_with_it():
    thinking = edits.SetField("thinking", {"type": "enabled", "budget_tokens": 1024})
    assert sent(claude(temperature=0), thinking).adapted == ("left out temperature",)


def test_stop_sequences_that_are_not_sent_are_kept_for_cutting_the_reply():
    made = sent(claude(stop_sequences=list("abcde")), edits.SetModel("gpt-4.1"))
    assert (fields_of(made)["stop"], made.cut_at) == (list("abcd"), tuple("abcde"))


@pytest.mark.parametrize(
    ("source", "model", "choice"),
    [
        ("openai_chat", "claude-sonnet-5-5", {"type": "auto"}),
        ("openai_chat", "claude-opus-5-6", {"type": "auto"}),
        ("openai_chat", "claude-opus-4-8", {"type": "tool", "name": "lookup"}),
        ("bedrock_converse", "us.anthropic.claude-opus-5-5-v1:0", {"auto": {}}),
    ],
)
def test_a_tool_is_forced_only_on_a_claude_that_allows_it(source, model, choice):
    asked = conversation(source)
    made = fields_of(sent(asked, edits.SetModel(model)))
    assert (made.get("tool_choice") or made["toolConfig"]["toolChoice"]) == choice


def test_claude_gets_an_output_schema_as_its_sdk_would_write_it():
    fields = {
        "age": {"type": "integer", "minimum": 0, "description": "Years."},
        "tags": {"type": "array", "items": {"type": "object"}, "maxItems": 3, "minItems": 1},
        "pet": {"oneOf": [{"type": "string", "format": "uri"}, {"type": "null"}]},
    }
    schema = {"type": "object", "properties": fields, "additionalProperties": True}
    asked = chat(response_format={"type": "json_schema", "json_schema": {"schema": schema}})
    shape = fields_of(sent(asked, edits.SetModel("claude-haiku-4-5")))["output_config"]["format"]
    empty = {"type": "object", "properties": {}, "additionalProperties": False}
    assert shape["schema"]["properties"] == {
        "age": {"type": "integer", "description": 'Years.\n\n{"minimum":0}'},
        "tags": {"type": "array", "items": empty, "minItems": 1, "description": '{"maxItems":3}'},
        "pet": {"anyOf": fields["pet"]["oneOf"]},
    }


@pytest.mark.parametrize(
    ("model", "role"), [("claude-haiku-4-5", "assistant"), ("claude-opus-4-6", "user")]
)
def test_a_last_turn_of_the_models_is_a_prefill_only_where_that_is_taken(model, role):
    asked = chat(messages=[*HI, {"role": "assistant", "content": "Well, "}])
    assert fields_of(sent(asked, edits.SetModel(model)))["messages"][-1]["role"] == role


def test_json_mode_still_has_its_word_after_the_system_prompt_loses_it():
    system = {"role": "system", "content": "Write JSON."}
    asked = chat(messages=[system, *HI], response_format={"type": "json_object"})
    assert "JSON mode" in sent(asked, edits.SetSystem("Be brief.")).adapted[0]
    assert not sent(asked, edits.SetSystem("Be brief, in json.")).adapted


@pytest.mark.parametrize(
    ("name", "answered_as", "is_kept"),
    [
        ("support-prod", "claude-opus-5-5", False),
        ("support-prod", "claude-opus-4-6", True),
        ("support-prod", "kimi-k2", True),
        ("arn:aws:bedrock:us-east-1:1:application-inference-profile/a1", None, False),
    ],
)
def test_thinking_is_bound_under_a_deployments_name_too(name, answered_as, is_kept):
    said = {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "", "signature": "s"}],
    }
    thoughts = Thoughts()
    thoughts.note(claude(name), json_response({**said, "model": answered_as}), is_past=True)
    asked = claude(name, messages=[*HI, said, *HI])
    draft = Draft(rewrite(asked, edits.SetSystem("Be brief.")))
    thoughts.drop_unbound(draft, asked, lambda whole: whole, and_the_past=False)
    assert (said in draft.history) == is_kept


def test_a_system_prompt_in_geminis_cache_is_refused_by_name():
    with pytest.raises(PlayheadError, match="Gemini's cache"):
        rewrite(conversation("gemini", cachedContent="c/1"), edits.SetSystem("Be brief."))


THOUGHT_AND_CALL = Reply(parts=(Reasoning("Hm."), ToolCall("c1", "lookup", {})))


@pytest.mark.parametrize("dialect", ["anthropic_messages", "bedrock_converse", "openai_responses"])
def test_reasoning_that_playhead_wrote_is_not_sent_to_the_provider(dialect):
    thinking = {"thinking": {"type": "adaptive"}}
    if dialect == "openai_responses":
        asked = request(dialect, {"model": "o3", "input": HI, "reasoning": {"effort": "low"}})
    elif dialect == "bedrock_converse":
        body = {"messages": [], "additionalModelRequestFields": thinking}
        asked = request(dialect, body, f"{BEDROCK}.claude-opus-4-6/converse")
    else:
        asked = claude("claude-opus-4-6", **thinking)
    said, body = fields_of(write_reply(asked, THOUGHT_AND_CALL)), fields_of(asked)
    if dialect == "openai_responses":
        body["input"] += said["output"]
    else:
        content = said.get("content") or said["output"]["message"]["content"]
        body["messages"].append({"role": "assistant", "content": content})
    echoed = request(dialect, body, asked.url)
    with pytest.raises(strict.Refused):
        strict.Rules().check(echoed.url, body)
    assert read_prompt(sent(echoed)).messages[-1].parts == THOUGHT_AND_CALL.tool_calls


@pytest.mark.parametrize("model", ["gemini-3.8-flash", "deepseek-v4-pro"])
def test_written_calls_can_be_sent_back_to_a_server_that_wants_their_reasoning(model):
    reply = Reply(parts=THOUGHT_AND_CALL.tool_calls)
    said = fields_of(write_reply(chat(model=model), reply))["choices"][0]["message"]
    strict.Rules().check(chat().url, {"model": model, "messages": [*HI, said]})
    stream = write_reply(chat(model=model, stream=True), reply)
    assert read_reply("openai_chat", stream).parts == reply.parts
    assert (
        b"thought_signature" if "gemini" in model else b"reasoning_content"
    ) in stream.body.read()
    other = edits.SetModel(model, "http://localhost/v1", "openai_chat")
    assert "stand-ins" in sent(conversation("openai_chat"), other).adapted[-1]


def test_a_written_call_names_its_tools_namespace():
    tools = [
        {"type": "namespace", "name": "crm", "tools": [{"type": "function", "name": "lookup"}]}
    ]
    written = write_reply(conversation("openai_responses", tools=tools), THOUGHT_AND_CALL)
    assert fields_of(written)["output"][0]["namespace"] == "crm"


def test_tools_that_the_history_offers_reach_another_provider():
    tool = {"type": "function", "name": "tide", "parameters": {"type": "object"}}
    offer = {"type": "additional_tools", "role": "developer", "tools": [tool]}
    asked = request("openai_responses", {"model": "gpt-4.1", "input": [offer, *HI]})
    made = fields_of(sent(asked, edits.SetModel("claude-opus-4-8")))
    assert ([each["name"] for each in made["tools"]], len(made["messages"])) == (["tide"], 1)


def test_anthropics_delivery_settings_do_not_stop_a_translation():
    fields = {
        "diagnostics": {"previous_message_id": "m"},
        "fallbacks": [{}],
        "resumption": {"a": 1},
    }
    assert fields_of(sent(claude(**fields), edits.SetModel("gpt-4.1"))).keys().isdisjoint(fields)


def test_a_request_that_needs_nothing_is_sent_as_it_is_and_loads_no_table():
    asked = conversation("openai_chat", model="gpt-4o")
    assert adapt(asked, None) is asked
    code = f"""if True:
        import socket, sys
        from playhead.dialects import rewrite
        from playhead.model.edits import SetModel
        from playhead.model.http import Body, Request
        from playhead.replay.adaptation import adapt

        sys.addaudithook(lambda event, _: event.startswith("socket.") and print(event))
        asked = Request(url="", body=Body({asked.body.read()!r}), dialect="openai_chat")
        for model in (None, SetModel("llama3"), SetModel("gpt-5.5"), SetModel("claude-opus-4-8")):
            adapt(rewrite(asked, model) if model else asked, model, ["top_p"] * (model is None))
            print("pydantic_ai" in sys.modules)
    """
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert said.stdout.split() == ["False", "False", "True", "True"], said.stderr


def test_another_family_on_bedrock_gets_nothing_of_claudes_or_is_refused():
    nova = edits.SetModel("us.amazon.nova-pro-v1:0")
    thought = {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "s"}}}
    turn = {"role": "assistant", "content": [thought, {"text": "Yes."}]}
    extra = {"thinking": {"type": "adaptive"}}
    asked = conversation("bedrock_converse", messages=[turn], additionalModelRequestFields=extra)
    assert sent(asked, nova).adapted == (
        "left out thinking",
        "left out the earlier model's reasoning",
    )
    assert "another body" in forked(conversation("bedrock_invoke_anthropic"), nova).reason
