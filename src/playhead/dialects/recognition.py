"""Tells a model call from any other HTTP call, by its path and a look at its body.

A fork sends model calls live, so a path alone is never enough: an SMS service has a
`/v1/messages` too. The body must also have the format's keys, with values of the right type.
"""

from __future__ import annotations

import json
import re

_HEAD = 512
_SHORT = 16_384
_USUAL_OPENING = re.compile(rb'\s*\{\s*"(model|messages|max_tokens|input|include|instructions)"')
_Key = tuple[bytes, bytes]  # A quoted name, and the bytes that its value may start with.

_MODEL = (b'"model"', b'"')
_MESSAGES = (b'"messages"', b"[")
_ROLE = (b'"role"', b'"')
_INPUT = (b'"input"', b'"[')
_PROMPT = (b'"prompt"', b'"[')
_EMBEDDED = (_INPUT, (b'"texts"', b"["), _PROMPT)
_ANTHROPIC_VERSION = (b'"anthropic_version"', b'"')
_NOVA = ((b'"schemaVersion"', b'"'), (b'"inferenceConfig"', b"{"), (b'"toolConfig"', b"{"))


def recognize(method: str, url: str, body: bytes) -> str | None:
    """Return the name of a request's dialect, or None if it is not a model call."""
    if method.upper() != "POST":
        return None
    path = url.partition("?")[0].partition("#")[0].rstrip("/")
    match path.rpartition("/")[2]:
        case "completions" if path.endswith("/chat/completions"):
            return "openai_chat" if _has(body, _MESSAGES) else None
        case "responses" if _is_responses(path, body):
            return "openai_responses"
        case "compact" if path.endswith("/responses/compact") and _has(body, _MODEL):
            return "openai_responses"
        case "interactions" if _is_interactions(path, body):
            return "gemini_interactions"
        case "messages" if _has(body, _MESSAGES, _MODEL, _ROLE):
            return "anthropic_messages"
        case "completions" if _has(body, _MODEL, _PROMPT):
            return "openai_completions"
        case "embeddings" | "embed" if _has(body, _MODEL) and _has_any(body, *_EMBEDDED):
            return "embeddings"
        case "completions" | "embeddings" as name if "/openai/deployments/" in path:
            if _has_any(body, _PROMPT, _INPUT):
                return "embeddings" if name == "embeddings" else "openai_completions"
        case "chat" if path.endswith("/api/chat") and _has(body, _MODEL, _MESSAGES, _ROLE):
            return "ollama"
        case "generate" if path.endswith("/api/generate") and _has(body, _MODEL, _PROMPT):
            return "ollama"
        case "converse" | "converse-stream" if "/model/" in path:
            if _has(body, _MESSAGES) or _has(body, (b'"promptVariables"', b"{")):
                return "bedrock_converse"
        case "invoke" | "invoke-with-response-stream" if "/model/" in path:
            return _bedrock_invoke(path, body)
        case last if ":" in last or "%3A" in last:
            return _google(path, last.replace("%3A", ":").rpartition(":")[2], body)
    return None


def is_recent(dialect: str, url: str) -> bool:
    """Return whether the first release recorded such a call as plain HTTP."""
    is_invoke = dialect.startswith("bedrock_invoke") and dialect != "bedrock_invoke_anthropic"
    return is_invoke or dialect == "gemini_interactions" or "/responses/compact" in url


def _bedrock_invoke(path: str, body: bytes) -> str | None:
    if _has(body, _MESSAGES, _ANTHROPIC_VERSION):
        return "bedrock_invoke_anthropic"
    if "embed" in path:
        return "embeddings" if _has_any(body, (b'"inputText"', b'"'), *_EMBEDDED) else None
    if _has(body, _MESSAGES, _ROLE):
        is_nova = "nova" in path or _has_any(body, *_NOVA)
        return "bedrock_invoke_nova" if is_nova else "bedrock_invoke_chat"
    # Models that make images take a prompt too.
    is_text = re.search(r"[/.](?:meta|mistral|deepseek)\.", path) and _has(body, _PROMPT)
    return "bedrock_invoke_text" if is_text else None


def _is_interactions(path: str, body: bytes) -> bool:
    given = (b'"input"', b'"[{'), (b'"previous_interaction_id"', b'"')
    if not (re.search(r"/v1\w*/", path) and _has(body, _MODEL) and _has_any(body, *given)):
        return False
    return ".googleapis.com/" in path or "/v1beta" in path or b"gemini" in body


def _google(path: str, action: str, body: bytes) -> str | None:
    match action:
        case "generateContent" | "streamGenerateContent" if _has(body, (b'"contents"', b"[{")):
            return "gemini"
        case "rawPredict" | "streamRawPredict" if _has(body, _MESSAGES, _ANTHROPIC_VERSION):
            return None if "/count-tokens" in path else "vertex_anthropic"
        case "embedContent" | "batchEmbedContents" if _has(body, (b'"content"', b"{")):
            return "embeddings"
        case "predict" if "embedding" in path and _has(body, (b'"instances"', b"[")):
            return "embeddings"
    return None


def _is_responses(path: str, body: bytes) -> bool:
    # A stored prompt stands in for both the model and the input.
    return (
        path == "https://api.openai.com/v1/responses"
        or _has(body, _MODEL, _INPUT)
        or _has(body, _MODEL, (b'"previous_response_id"', b'"'))
        or (_has(body, (b'"prompt"', b"{"), (b'"id"', b'"')) and b'"pmpt_' in body)
    )


def _has_any(body: bytes, *keys: _Key) -> bool:
    return any(_has(body, key) for key in keys)


def _has(body: bytes, *keys: _Key) -> bool:
    if not body[:_HEAD].lstrip().startswith(b"{"):
        return False
    # The history is what makes a body long, and a key that is not before it is soon after it.
    for key in keys:
        if not (_found_before(body, key, _HEAD) or _found_before(body, key, len(body))):
            return False
    return _MODEL not in keys or _model_is_at_top(body)


def _model_is_at_top(body: bytes) -> bool:
    """Return whether `model` is a top-level key, and not one inside some other service's data.

    Only a short body that opens in an unusual way is parsed. Any other is assumed to pass.
    """
    if len(body) > _SHORT or _USUAL_OPENING.match(body):
        return True
    try:
        return "model" in json.loads(body)
    except (ValueError, RecursionError):
        return False


def _found_before(body: bytes, key: _Key, end: int) -> bool:
    name, openers = key
    while (end := body.rfind(name, 0, end)) >= 0:
        after = body[end + len(name) : end + len(name) + 40].lstrip()
        value = after[1:].lstrip()[:1]
        if after[:1] == b":" and value and value in openers:
            return True
    return False
