"""Describes a step in OpenTelemetry's semantic conventions for generative AI."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from playhead.archive.usage import ParsedRun
from playhead.dialects.wire import Json, as_list, dump_text, present
from playhead.exporters.size_limit import Allowance
from playhead.model.history import Recent
from playhead.model.messages import (
    Image,
    Message,
    Part,
    Prompt,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from playhead.model.steps import EXCHANGES, TOOLS, Exchange, Invocation, Step
from playhead.model.values import as_text, command_line, plain

SCHEMA_URL = "https://opentelemetry.io/schemas/1.41.0"

# By a word in the host's name or, failing that, in the dialect's.
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "aiplatform": "gcp.vertex_ai",
    "vertex": "gcp.vertex_ai",
    "bedrock": "aws.bedrock",
    "deepseek": "deepseek",
    "groq": "groq",
    "mistral": "mistral_ai",
    "perplexity": "perplexity",
    "api.x.ai": "x_ai",
    "generativelanguage": "gcp.gemini",
    "gemini": "gcp.gemini",
    "anthropic": "anthropic",
    "ollama": "ollama",
    "openai": "openai",
}
_OPERATIONS = {
    "gemini": "generate_content",
    "openai_completions": "text_completion",
    "embeddings": "embeddings",
}
# Each with its type, and its names among the providers, in lower case and with no underscore.
_PARAMS: dict[str, tuple[type, tuple[str, ...]]] = {
    "temperature": (float, ("temperature",)),
    "top_p": (float, ("topp",)),
    "top_k": (float, ("topk",)),
    "frequency_penalty": (float, ("frequencypenalty",)),
    "presence_penalty": (float, ("presencepenalty",)),
    "seed": (int, ("seed",)),
    "choice.count": (int, ("n", "candidatecount")),
    "max_tokens": (int, ("maxtokens", "maxcompletiontokens", "maxoutputtokens", "numpredict")),
}
_FINISHES = {"tool_calls": "tool_call", "refusal": "content_filter"}
_INLINE = re.compile("data:([^;,]*);base64,")


class Describer:
    """Turns the steps of one run, in order, into span names and attributes."""

    def __init__(self, parsed: ParsedRun) -> None:
        self._parsed = parsed
        self._written: dict[int, tuple[Message, str]] = {}  # A history is resent on every call.
        self._allowance = Allowance()
        self._recent: Recent[str] = Recent()

    def describe(self, step: Step) -> tuple[str, Json]:
        """Return the name and the attributes of a step's span."""
        if step.kind not in EXCHANGES:
            return _invocation(step, step.detail)
        address = urlsplit(step.detail.request.url)
        if step.kind == "model":
            return self._model(step, step.detail, address.hostname)
        return step.detail.request.method, {
            "http.request.method": step.detail.request.method,
            "url.full": step.detail.request.url,
            "server.address": address.hostname,
            "http.response.status_code": step.detail.response and step.detail.response.status,
        }

    def _model(self, step: Step, detail: Exchange, host: str | None) -> tuple[str, Json]:
        prompt, reply = self._parsed.prompt(step), self._parsed.reply(step)
        usage, dialect = self._parsed.usage(step), detail.request.dialect or ""
        operation = next((o for word, o in _OPERATIONS.items() if word in dialect), "chat")
        named = (p for place in (host or "", dialect) for w, p in _PROVIDERS.items() if w in place)
        finish = _FINISHES.get(reply.finish or "", reply.finish)
        output = {"role": "assistant", "parts": _parts(reply.parts), "finish_reason": finish or ""}
        first_chunk = detail.first_chunk_at and step.started_at
        return f"{operation} {self._parsed.name(step)}".strip(), {
            "gen_ai.operation.name": operation,
            "gen_ai.provider.name": step.extra.get("provider") or next(named, "unknown"),
            "server.address": host,
            "gen_ai.request.model": prompt.model,
            "gen_ai.request.stream": prompt.stream or None,
            **_params(prompt),
            **self._input(step, detail, prompt.messages),
            "gen_ai.tool.definitions": (
                dump_text(list(map(_tool, prompt.tools))) if prompt.tools else None
            ),
            "gen_ai.output.messages": dump_text([output]) if reply.parts else None,
            "gen_ai.response.id": reply.id,
            "gen_ai.response.model": reply.model,
            "gen_ai.response.finish_reasons": finish and [finish],
            "gen_ai.response.time_to_first_chunk": (
                (detail.first_chunk_at or 0) - first_chunk if first_chunk else None
            ),
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
            "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
            "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens,
        }

    def _input(self, step: Step, detail: Exchange, messages: Sequence[Message]) -> Json:
        """Return the input attributes.

        Past the allowance, messages already sent are only counted.
        """
        earlier, count = self._recent.add(step.id, messages)
        if self._allowance.covers(detail.request.body.size):
            earlier, count = None, 0
        return {
            "gen_ai.input.messages": f"[{','.join(map(self._message, messages[count:]))}]",
            "playhead.input.shares.step": earlier,
            "playhead.input.shares.messages": count or None,
        }

    def _message(self, message: Message) -> str:
        if id(message) not in self._written:
            fields = present(role=message.role, parts=_parts(message.parts), name=message.name)
            self._written[id(message)] = message, dump_text(fields)
        return self._written[id(message)][1]


def _invocation(step: Step, detail: Invocation) -> tuple[str, Json]:
    arguments, answered = plain(detail.arguments), step.status == "ok"
    if step.kind == "agent":
        said = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": step.name}
        return f"invoke_agent {step.name}", said
    if step.kind == "process":
        code = detail.value.get("exit_code") if isinstance(detail.value, dict) else None
        return step.name, {
            "process.executable.name": step.name,
            "process.command_line": command_line(detail.arguments),
            "process.exit.code": code,
        }
    if step.kind not in TOOLS:
        return step.name, {}
    operation = "execute_tool" if step.kind == "tool" else "retrieval"
    result = as_text(plain(detail.value)) if answered else None
    attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.tool.name": step.name,
        "gen_ai.tool.call.id": detail.call_id,
        "gen_ai.tool.call.arguments": dump_text(arguments),
    }
    if step.kind == "tool":
        attributes |= {"gen_ai.tool.type": "function", "gen_ai.tool.call.result": result}
    else:
        query = next((each for each in arguments.values() if isinstance(each, str)), None)
        attributes |= {"gen_ai.retrieval.query.text": query, "gen_ai.retrieval.documents": result}
    return f"{operation} {step.name}", attributes


def _params(prompt: Prompt) -> Json:
    given = dict(prompt.params)
    for name in ("generationConfig", "inferenceConfig", "options"):
        given |= inner if isinstance(inner := given.get(name), dict) else {}
    given = {name.replace("_", "").lower(): value for name, value in given.items()}
    found: Json = {
        f"gen_ai.request.{key}": kind(given[name])
        for key, (kind, names) in _PARAMS.items()
        for name in names
        if type(given.get(name)) in (int, float) and abs(given[name]) < 2**63
    }
    if stop := given.get("stop") or given.get("stopsequences"):
        found["gen_ai.request.stop_sequences"] = list(map(str, as_list(stop)))
    return found


def _tool(tool: ToolSpec) -> Json:
    if isinstance(tool.hosted, dict):
        return {"type": tool.name, **tool.hosted, "name": tool.name}
    return present(
        type="function", name=tool.name, description=tool.description, parameters=tool.parameters
    )


def _parts(parts: tuple[Part, ...]) -> list[Any]:
    return list(map(_part, parts))


def _part(part: Part) -> Json:
    match part:
        case Text(text):
            return {"type": "text", "content": text}
        case Reasoning(text):
            return {"type": "reasoning", "content": text}
        case ToolCall(id, name, arguments):
            return {"type": "tool_call", "id": id, "name": name, "arguments": arguments}
        case ToolResult(call_id, name, text):
            return present(type="tool_call_response", id=call_id, name=name, response=text)
        case Image(url) if inline := _INLINE.match(url):
            content = url[inline.end() :]
            return {"type": "blob", "modality": "image", "mime_type": inline[1], "content": content}
        case Image(url):
            return {"type": "uri", "modality": "image", "uri": url}
    raw = part.raw if isinstance(part.raw, dict) else {"content": part.raw}
    return {**raw, "type": part.type}
