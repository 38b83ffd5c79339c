"""A provider that refuses what the vendors say that they refuse.

The rules come from the vendors' SDKs, their documentation and the errors that they have returned,
and the models' rows from those and LiteLLM's map. Nothing here uses Playhead's code or its table.
"""

import json
import re
from functools import cache
from hashlib import sha256
from urllib.parse import unquote

from harness.provider import Provider, Raw

# The efforts that a model takes, and the one that it has when none is given.
OPENAI = {
    "gpt-4o": ("", None),
    "gpt-4.1": ("", None),
    "o3": ("low medium high", "medium"),
    "gpt-5-mini": ("minimal low medium high", "medium"),
    "gpt-5.2": ("none low medium high xhigh", "none"),
    "gpt-5.5": ("none low medium high xhigh", "medium"),
    "gpt-5.5-pro": ("medium high xhigh", "high"),
    "gpt-6-luna": ("none low medium high xhigh max", "medium"),
    "gpt-6.1-sol": ("low medium high xhigh max", "medium"),
    "gpt-9": ("low medium high", "medium"),  # Made up, for a model that no table has.
}
# What a model takes: kinds of thinking, efforts and features. `binds` is its check of thinking.
_ALL_EFFORTS = "low medium high xhigh max"
CLAUDE = {
    "claude-haiku-4-5": "enabled disabled sampling prefill forcing",
    "claude-sonnet-4-6": "enabled adaptive disabled sampling forcing low medium high max",
    "claude-opus-4-6": "enabled adaptive disabled sampling forcing low medium high max",
    "claude-opus-4-8": f"adaptive disabled forcing {_ALL_EFFORTS}",
    "claude-sonnet-5-5": f"adaptive between_tools binds {_ALL_EFFORTS}",
    "claude-opus-5-5": f"adaptive binds {_ALL_EFFORTS}",
    "claude-opus-9": "adaptive binds low medium high",  # Made up.
}
GEMINI = {"gemini-2.5-pro": "", "gemini-3.1-pro-preview": "low medium high"}  # Thinking levels.


class Refused(Exception):
    pass


def need(holds, message):
    if not holds:
        raise Refused(message)


class Rules:
    """`check` raises `Refused`. A model with no row gets only the rules of its API."""

    def __init__(self):
        self._signed = {}  # By signature: what came before that thinking block.

    def check(self, url, body):
        path = unquote(url.partition("?")[0])
        if path.endswith("/chat/completions"):
            _chat(body)
        elif path.endswith("/responses"):
            _responses(body)
        elif "anthropic_version" in body or path.endswith("/messages"):
            self._messages(body.get("model") or path, body)
        elif "/converse" in path:
            self._converse(path, body)
        elif "enerateContent" in path:
            _gemini(path.rpartition("/")[2].partition(":")[0], body)

    def sign(self, body):
        """Return the signature for thinking in the reply to this request."""
        before = _before(body, len(body["messages"]))
        signature = sha256(before.encode()).hexdigest()
        self._signed[signature] = before
        return signature

    def take_as_signed(self, body):
        """Learn the signatures in a request that the real provider has accepted."""
        for index, signature in _signatures(body):
            self._signed[signature] = _before(body, index)

    def _messages(self, name, body):
        unknown = body.keys() - _anthropic_fields()
        need(not unknown, f"{unknown}: Extra inputs are not permitted")
        need(body.get("max_tokens"), "max_tokens: Field required")
        asked = set()
        for message in body["messages"]:
            blocks = _blocks(message)
            need(message["content"] or message["role"] == "system", "content must not be empty")
            need(all(b.get("text") != "" for b in blocks), "text content blocks must be non-empty")
            answered = {b["tool_use_id"] for b in blocks if b["type"] == "tool_result"}
            need(answered == asked, "each tool_use needs its tool_result in the next message")
            asked = {b["id"] for b in blocks if b["type"] == "tool_use"}
            need(all(re.fullmatch(r"[\w-]+", each) for each in asked), "tool_use.id is invalid")
        if shape := body.get("output_config", {}).get("format"):
            _claude_schema(shape["schema"])
        is_forced = body.get("tool_choice", {}).get("type") in ("any", "tool")
        self._claude(name, body, body, is_forced)

    def _converse(self, path, body):
        from botocore.validate import ParamValidator

        report = ParamValidator().validate({**body, "modelId": "m"}, _converse_shape())
        need(not report.has_errors(), report.generate_report())
        config = body.get("inferenceConfig", {})
        fields = {**config, "top_p": config.get("topP"), "max_tokens": config.get("maxTokens")}
        fields |= body.get("additionalModelRequestFields", {})
        is_forced = bool({"any", "tool"} & set(body.get("toolConfig", {}).get("toolChoice", ())))
        if "claude" in path:
            self._claude(path, body, fields, is_forced)

    def _claude(self, name, body, fields, is_forced):
        takes = next((row.split() for model, row in CLAUDE.items() if model in name), None)
        for index, signature in _signatures(body):
            need(signature, "Invalid `signature` in `thinking` block")
            fits = "binds" not in (takes or ()) or self._signed.get(signature) == _before(
                body, index
            )
            need(fits, "The block is bound to a different conversation")
        if takes is None:
            return
        thinking = fields.get("thinking", {}).get("type")
        effort = fields.get("output_config", {}).get("effort")
        need(thinking in (None, *takes), f"thinking.type {thinking} is not supported")
        need(effort in (None, *takes), f"This model does not support effort level '{effort}'")
        given = {key for key in ("temperature", "top_p", "top_k") if fields.get(key) is not None}
        changed = given - ({"temperature"} if fields.get("temperature") == 1 else set())
        need("sampling" in takes or not changed, f"{changed} is deprecated for this model")
        need(not given >= {"temperature", "top_p"}, "temperature and top_p cannot both be given")
        thinks = thinking in ("enabled", "adaptive")
        need(not (thinks and changed - {"top_p"}), "temperature may only be 1 when thinking")
        can_force = "forcing" in takes and thinking != "enabled"
        need(can_force or not is_forced, "tool_choice: any and tool are not supported")
        most = 64_000 if "haiku" in name else 128_000
        need((fields.get("max_tokens") or 0) <= most, "max_tokens is above the maximum")
        last = body["messages"][-1]
        if last["role"] == "assistant" and (text := _blocks(last)[-1].get("text")):
            need("prefill" in takes, "This model does not support assistant message prefill")
            need(text == text.rstrip(), "final assistant content cannot end with whitespace")


def _blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _signatures(body):
    for index, message in enumerate(body.get("messages", ())):
        for block in _blocks(message):
            if block.get("type") in ("thinking", "redacted_thinking"):
                yield index, block.get("signature") or block.get("data")
            elif thought := block.get("reasoningContent"):
                text = thought.get("reasoningText", {})
                yield index, text.get("signature") or thought.get("redactedContent")


def _before(body, index):
    tools = body.get("tools") or body.get("toolConfig", {}).get("tools")
    prefix = [body.get("system"), tools, [_blocks(each) for each in body["messages"][:index]]]
    return json.dumps(_without_nulls(prefix), sort_keys=True)


def _without_nulls(value):
    if isinstance(value, dict):
        kept = {k: v for k, v in value.items() if v is not None and k != "cache_control"}
        return {key: _without_nulls(each) for key, each in kept.items()}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _claude_schema(schema):
    for word in ("minimum", "maximum", "multipleOf", "maxItems", "maxLength", "oneOf"):
        need(word not in schema, f"output_config.format.schema: {word} is not supported")
    need(schema.get("minItems", 0) < 2, "minItems above 1 is not supported")
    is_closed = schema.get("additionalProperties") is False
    need(schema.get("type") != "object" or is_closed, "additionalProperties must be false")
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for each in (*inner, *schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        _claude_schema(each)


def _openai(body, effort, shape, messages):
    """Check what both of OpenAI's APIs share, and return whether the model reasons."""
    is_named = shape != "json_object" or "json" in json.dumps(messages).lower()
    need(is_named, "messages must contain the word 'json' to use json_object")
    efforts, usual = OPENAI[body["model"]]
    need(effort in (None, *efforts.split()), f"Unsupported value: reasoning effort {effort}")
    reasons = (effort or usual) not in (None, "none")
    if reasons:
        need(body.get("temperature", 1) == 1, "Unsupported value: 'temperature'")
        for name in ("top_p", "presence_penalty", "frequency_penalty", "logprobs", "logit_bias"):
            need(not body.get(name), f"Unsupported parameter: '{name}'")
    return reasons


def _chat(body):
    model, asked = body.get("model", ""), set()
    for message in body["messages"]:
        if message["role"] == "tool":
            need(message["tool_call_id"] in asked, "a tool message must answer a call")
        calls = message.get("tool_calls") or ()
        asked |= {call["id"] for call in calls}
        if calls and model.startswith("gemini-3"):
            signature = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
            need(signature, "Function call is missing a thought_signature")
        if calls and model.startswith("deepseek-v4"):
            need("reasoning_content" in message, "reasoning_content must be passed back")
    if model not in OPENAI:
        return
    need(not model.endswith("-pro"), "This model is only supported in v1/responses")
    shape = (body.get("response_format") or {}).get("type")
    reasons = _openai(body, body.get("reasoning_effort"), shape, body["messages"])
    stops = body.get("stop") or []
    need(isinstance(stops, str) or len(stops) <= 4, "Invalid 'stop': array too long")
    if OPENAI[model][0]:
        need("max_tokens" not in body, "Unsupported parameter: 'max_tokens'")
        need(not stops, "Unsupported parameter: 'stop'")
    is_refused = reasons and body.get("tools") and model.startswith(("gpt-6", "gpt-9"))
    need(not is_refused, "Function tools with reasoning_effort are not supported in chat")


def _responses(body):
    items = [item for item in body.get("input", ()) if isinstance(item, dict)]
    for item, following in zip(items, [*items[1:], {}], strict=False):
        need("playhead" not in (item.get("id") or ""), f"Item {item.get('id')} not found")
        if item.get("type") == "reasoning" and body.get("model", "").startswith("gpt-"):
            is_paired = following.get("id") or item.get("encrypted_content") is None
            need(following and is_paired, "reasoning was provided without its following item")
    need("playhead" not in (body.get("previous_response_id") or ""), "Previous response not found")
    if body.get("model") not in OPENAI:
        return
    need(body.get("max_output_tokens", 16) >= 16, "max_output_tokens is below the minimum")
    need("stop" not in body, "Unknown parameter: 'stop'")
    shape = body.get("text", {}).get("format", {}).get("type")
    _openai(body, (body.get("reasoning") or {}).get("effort"), shape, body.get("input"))
    if not OPENAI[body["model"]][0]:
        need(not body.get("reasoning"), "Unsupported parameter: 'reasoning'")
        need("reasoning.encrypted_content" not in body.get("include", ()), "Encrypted content")
        need(all(item.get("type") != "reasoning" for item in items), "Reasoning input items")
        need(body.get("text", {}).get("verbosity", "medium") == "medium", "Unsupported verbosity")


def _gemini(model, body):
    has_own = body.get("systemInstruction") or body.get("tools")
    need(not (body.get("cachedContent") and has_own), "CachedContent can not be used with these")
    config = body.get("generationConfig", {})
    need(len(config.get("stopSequences", ())) <= 5, "The number of stop_sequences must be <= 5")
    if model not in GEMINI:
        return
    thinking = {k.replace("_", "").lower(): v for k, v in config.get("thinkingConfig", {}).items()}
    level = thinking.get("thinkinglevel")
    need(not level or level.lower() in GEMINI[model].split(), f"Thinking level {level} is refused")
    need(thinking.get("thinkingbudget") != 0, "This model only works in thinking mode")
    for content in body["contents"] if model.startswith("gemini-3") else ():
        calls = [p for p in content["parts"] if "functionCall" in p or "function_call" in p]
        is_signed = not calls or calls[0].keys() & {"thoughtSignature", "thought_signature"}
        need(is_signed, "Function call is missing a thought_signature")


@cache
def _anthropic_fields():
    from anthropic.types.beta.message_create_params import MessageCreateParamsNonStreaming

    older = "temperature top_p top_k anthropic_version anthropic_beta"  # The SDK omits these.
    return {*MessageCreateParamsNonStreaming.__annotations__, *older.split()}


@cache
def _converse_shape():
    import botocore.session

    service = botocore.session.get_session().get_service_model("bedrock-runtime")
    return service.operation_model("ConverseStream").input_shape


class StrictProvider(Provider):
    """Answers a call that breaks a rule with HTTP 400, and signs Claude's unstreamed thinking."""

    def __init__(self):
        super().__init__()
        self.rules, self.refused = Rules(), []

    def answer(self, received):
        if not received.request.dialect:
            return super().answer(received)
        try:
            self.rules.check(received.path, received.json)
        except Refused as refusal:
            self.refused.append(str(refusal))
            return Raw(json.dumps({"error": {"message": str(refusal)}}).encode(), 400)
        raw = super().answer(received)
        if isinstance(raw.body, bytes) and b'"signature":""' in raw.body:
            signature = self.rules.sign(received.json).encode()
            raw.body = raw.body.replace(b'"signature":""', b'"signature":"%b"' % signature)
        return raw
