"""The neutral form of a model call: what every provider's wire format is read into."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

_LEADING_NOTES = r"(?s)\A(?:\s*<(system-reminder|\w+_context)>.*?</\1>)+\s*"  # A coding CLI's.

Role = Literal["system", "user", "assistant", "tool"]
# `paused`: the turn is not over, and goes on when the reply is sent back.
Finish = Literal["stop", "tool_calls", "length", "refusal", "error", "paused"]


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Image:
    url: str  # A `data:` URL where the image is inline.


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str  # Empty where the provider hides it.


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's request to call a tool."""

    id: str | None  # None where the format gives calls no id.
    name: str
    arguments: Any  # Parsed JSON, or the model's own text where that does not parse.


@dataclass(frozen=True, slots=True)
class ToolResult:
    """A tool's result, as it is sent back to the model."""

    call_id: str | None
    name: str | None  # None where the format names only the call.
    text: str
    is_error: bool = False
    attachments: tuple[Image | Opaque, ...] = ()


@dataclass(frozen=True, slots=True)
class Opaque:
    """A part that has no neutral form, such as a call to a tool that the provider runs."""

    type: str
    raw: Any


Part = Text | Image | Reasoning | ToolCall | ToolResult | Opaque


@dataclass(frozen=True, slots=True)
class Message:
    """One turn. Each tool result is a message of its own, with the role `tool`."""

    role: Role
    parts: tuple[Part, ...]
    name: str | None = None  # The speaker, where several agents share a conversation.

    @property
    def text(self) -> str:
        return "".join(p.text for p in self.parts if isinstance(p, Text | ToolResult))

    @property
    def own_words(self) -> str:
        """Its text, without the notes and parts in tags that a program has put beside it."""
        texts = [p.text.strip() for p in self.parts if isinstance(p, Text)]
        plain = [text for text in texts if not (text[:1] == "<" and text[-1:] == ">")]
        return re.sub(_LEADING_NOTES, "", "".join(plain) or self.text)


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """The definition of a tool that is offered to the model."""

    name: str
    description: str = ""
    parameters: Any = None  # A JSON Schema.
    hosted: Any = None  # The provider's own definition, if the provider runs this tool.
    options: Any = None  # The definition's other fields, such as `strict`, if it has any.


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    """A model request in the neutral form."""

    model: str | None
    messages: Sequence[Message]  # A separate system field comes first, as a message.
    tools: tuple[ToolSpec, ...] = ()
    params: dict[str, Any] = field(default_factory=dict)  # Every other field, as it was sent.
    stream: bool = False
    forced_tool: str | None = None  # The one tool that the model was told to call.

    @property
    def system(self) -> str:
        """The text of all the system messages, joined."""
        return "\n".join(m.text for m in self.messages if m.role == "system")


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """Token counts. None means that the provider did not say."""

    input_tokens: int | None = None  # Includes those read from and written to a cache.
    output_tokens: int | None = None  # Includes reasoning.
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """A model response in the neutral form."""

    parts: tuple[Part, ...] = ()
    id: str | None = None
    model: str | None = None  # The version that answered.
    usage: Usage = Usage()
    finish: Finish | None = None  # None where the reply stops before it says.
    error: str | None = None  # The provider's error, from the body or from inside a stream.

    @property
    def text(self) -> str:
        return "".join(p.text for p in self.parts if isinstance(p, Text))

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return tuple(p for p in self.parts if isinstance(p, ToolCall))
