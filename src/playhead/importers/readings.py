"""What one span says it is: a model call, a tool, a retrieval, an agent or mere structure."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from playhead.dialects.billing import billed_for_an_hour
from playhead.dialects.wire import Json, as_object, string
from playhead.importers import model_spans
from playhead.importers.build import Score, first, first_count, first_text, stated_cost
from playhead.importers.messages import unwrapped
from playhead.importers.source import unpacked
from playhead.importers.spans import (
    CACHED_FOR_AN_HOUR,
    COST,
    SCORE_EVENT,
    TRACE_INPUT,
    TRACE_OUTPUT,
    TraceSpan,
)
from playhead.model.messages import Message, Prompt, Reply
from playhead.model.steps import TOOLS, Kind, Raised

_KIND_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind"),
    *("llm.request.type", "langfuse.observation.type", "langsmith.span.kind"),
    "mlflow.spanType",
)
_EMBEDDING = ("embedding", "embeddings")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("llm", "chat", "completion", "text_completion", "generation"), "model"),
    **dict.fromkeys(("generate_content", "call_llm", "chat_model", *_EMBEDDING), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("retriever", "retrieval"), "retrieval"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
}
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_AGENT_NAME = ("gen_ai.agent.name", "agent.name", "agent_name", "traceloop.entity.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
_INPUT = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args"),
    *("ai.toolCall.args", "tool_arguments", "input.value", "traceloop.entity.input"),
)
_OUTPUT = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result"),
    *("tool_response", "gen_ai.retrieval.documents", "output.value", "traceloop.entity.output"),
    *("gen_ai.output", "final_result"),
)
_PROVIDER = ("gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system")
# Attributes with these beginnings are read into the step, and are not kept a second time.
_READ = (
    "gen_ai.",
    "llm.",
    "ai.",
    "input.",
    "output.",
    "retrieval.",
    "embedding.",
    "trace.",
    *_INPUT,
    *_OUTPUT,
)
_OF_MESSAGES = ("gen_ai.", "llm.", "ai.")
_LONGEST_KEPT = 500


@dataclass(slots=True, kw_only=True)
class Reading:
    """The rest of the trace may correct it, so it can be changed."""

    span: TraceSpan
    kind: Kind
    name: str
    parent: str | None
    error: Raised | None
    prompt: Prompt = field(default_factory=lambda: Prompt(model=None, messages=()))
    reply: Reply = field(default_factory=Reply)
    embeds: bool = False
    input: Any = None
    output: Any = None
    call_id: str | None = None
    is_cut: bool = False  # The tracer dropped some of its attributes.
    shares_tokens: bool = False  # They are known only together with those of other calls.
    turns: list[Message] = field(default_factory=list)  # Of an agent, after its prompt.
    scores: list[Score] = field(default_factory=list)
    extra: Json = field(default_factory=dict)


def read_span(span: TraceSpan) -> Reading:
    """Work out what kind of step a span is, and read its content."""
    said = model_spans.attributes_of(span)
    words = [str(said[key]).lower() for key in _KIND_KEYS if key in said]
    kind = next((_KINDS[word] for word in words if word in _KINDS), None) or _unstated(said, words)
    reading = Reading(span=span, kind=kind, name=span.name, parent=span.parent, error=_error(span))
    if kept := {k: v for k, v in said.items() if not k.startswith(_READ) and _is_short(v)}:
        reading.extra["attributes"] = kept
    reading.input, reading.output = first(said, *_INPUT), first(said, *_OUTPUT)
    reading.scores = [s for e in span.events if e["name"] == SCORE_EVENT for s in _scores(e)]
    if kind in TOOLS:
        _read_tool(reading, said)
        return reading
    if kind != "span" or span.events or any(key.startswith(_OF_MESSAGES) for key in said):
        _read_messages(reading, said)
    if kind == "model":
        reading.embeds = any(word in _EMBEDDING for word in words)
        if provider := first_text(said, *_PROVIDER):
            reading.extra["provider"] = provider
        reading.extra |= stated_cost(said.get(COST))
        if hour := first_count(said, CACHED_FOR_AN_HOUR):
            reading.extra["billed"] = billed_for_an_hour(hour)
        reading.extra |= model_spans.read_billing(said)
    elif kind == "agent":
        reading.name = first_text(said, *_AGENT_NAME) or span.name.removeprefix("invoke_agent ")
        reading.turns = model_spans.read_turns(said)
    reading.input = _arguments(unpacked(_either(reading.input, said.get(TRACE_INPUT))))
    reading.output = _either(reading.output, said.get(TRACE_OUTPUT))
    return reading


def _read_messages(reading: Reading, said: Json) -> None:
    """A span that turns out to be no call itself shows them as its input and output."""
    reading.prompt = model_spans.read_prompt(reading.span, said)
    reading.reply = model_spans.read_reply(reading.span, said)
    reading.is_cut = model_spans.is_cut(said)
    heard = [{"role": each.role, "content": each.text} for each in reading.prompt.messages]
    reading.input = _either(reading.input, {"messages": heard} if heard else None)
    reading.output = _either(reading.output, reading.reply.text or None)


def _either(value: Any, other: Any) -> Any:
    return other if value is None else value


def _scores(event: Json) -> list[Score]:
    keys = ("name", "score.value", "score.label", "explanation")
    name, value, label, why = (event["attributes"].get(f"gen_ai.evaluation.{key}") for key in keys)
    if value is None or label is None:
        return [(name, _either(value, label), why)]
    return [(name, value, why), (f"{name}.label", label, None)]


def _unstated(said: Json, words: list[str]) -> Kind:
    """For instrumentations that name no kind."""
    if said.keys() & {"gen_ai.tool.name", "ai.toolCall.name"}:
        return "tool"
    if set(words) - {"span"}:
        return "span"
    if said.keys() & {"gen_ai.request.model", "gen_ai.response.model", "llm.model_name"}:
        return "model"
    if any(key.startswith("llm.input_messages.") for key in said):  # Its kind was dropped.
        return "model"
    return "agent" if "agent_name" in said else "span"


def _is_short(value: Any) -> bool:
    return value is not None and len(str(value)) <= _LONGEST_KEPT


def _error(span: TraceSpan) -> Raised | None:
    kind = string(span.attributes.get("error.type"))
    if span.error is None and kind is None:
        return None
    raised: Json = next(
        (e["attributes"] for e in reversed(span.events) if e["name"] == "exception"), {}
    )
    status = first(span.attributes, "http.response.status_code", "http.status_code")
    if str(status).startswith(("4", "5")) and kind in (None, str(status)):
        kind = f"HTTP {status}"
    module, _, name = (string(raised.get("exception.type")) or kind or "Error").rpartition(".")
    message = string(raised.get("exception.message")) or span.error or ""
    return Raised(type=f"{module}:{name}" if module else name, message=message)


def _read_tool(reading: Reading, said: Json) -> None:
    span = reading.span
    reading.name = first_text(said, *_TOOL_NAME) or span.name.removeprefix("execute_tool ")
    reading.call_id = first_text(said, *_CALL_ID)
    if query := said.get("gen_ai.retrieval.query.text"):
        reading.input = {"query": query}
    if documents := model_spans.indexed(said, "retrieval.documents"):
        reading.output = [as_object(each).get("document", each) for each in documents]
    for event in span.events:  # Strands logs a tool's input and output as messages.
        if event["name"] == "gen_ai.tool.message" and reading.input is None:
            reading.input = event["attributes"].get("content")
        elif event["name"] == "gen_ai.choice" and reading.output is None:
            reading.output = event["attributes"].get("message")
    reading.input = _arguments(unpacked(reading.input))
    # LangChain's tools return a message, with the value inside.
    message = unwrapped(unpacked(reading.output))
    if "content" in message and (call_id := string(message.get("tool_call_id"))):
        reading.output, reading.call_id = message["content"], reading.call_id or call_id
        reading.name = string(message.get("name")) or reading.name
        if message.get("status") == "error":
            reading.error = reading.error or Raised(type="ToolError", message=str(reading.output))


def _arguments(value: Any) -> Any:
    """Decorators log the whole Python call."""
    match value:
        case {"args": list(positional), "kwargs": dict(named)}:
            return {"args": positional, **named} if positional else named
        case {"input_str": _, "inputs": dict(named)}:
            return named
    return value
