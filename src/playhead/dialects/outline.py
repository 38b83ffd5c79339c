"""What every dialect's module provides, and how one is found by name."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from playhead.model.errors import PlayheadError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from playhead.dialects.wire import Json
    from playhead.model.edits import ReplaceResult
    from playhead.model.messages import Message, Prompt, Reply

DIALECTS = (
    "openai_chat",
    "openai_responses",
    "openai_completions",
    "anthropic_messages",
    "vertex_anthropic",
    "bedrock_invoke_anthropic",
    "bedrock_invoke_nova",
    "bedrock_invoke_chat",
    "bedrock_invoke_text",
    "bedrock_converse",
    "gemini",
    "gemini_interactions",
    "ollama",
    "embeddings",
    "neutral",
)


class Dialect(Protocol):
    """The constants and functions that each dialect's module provides.

    `fields` is a request's parsed body, and `asked` its settings. The `set_` functions change their
    argument in place.
    """

    HISTORY: str  # The request's field that holds the conversation, as an array of items.
    STREAM_TYPE: str  # The content type of a streamed reply.

    def read_item(self, item: Any) -> list[Message]:
        """Return the messages in one item of the history."""

    def read_settings(self, url: str, fields: Json) -> Prompt:
        """Read a request without its history. A system field becomes the prompt's only message."""

    def join_stream(self, events: list[Json]) -> Json:
        """Join a stream's events into the body that an unstreamed reply would have had."""

    def read_reply(self, body: Json) -> Reply:
        """Convert a response's JSON body to the neutral form."""

    def write_reply(self, reply: Reply, asked: Prompt) -> Json:
        """Return the JSON body for a reply whose id, model, finish and call ids are filled in."""

    def write_stream(self, reply: Reply, asked: Prompt) -> Iterable[bytes]:
        """Return the chunks of the same reply when it is streamed."""

    def set_system(self, fields: Json, text: str) -> None:
        """Replace the request's system prompt."""

    def tool_definitions(self, fields: Json) -> list[Json]:
        """Return the request's own objects that hold a tool's `name` and `description`."""

    def set_text(self, item: Json, text: str) -> None:
        """Replace a user item's text, and keep its other parts."""

    def set_result(self, item: Json, index: int, edit: ReplaceResult) -> None:
        """Replace one of the tool results in an item."""


@cache
def dialect_named(name: str | None) -> Dialect:
    """Import and return a dialect's module. Raise if the name is unknown."""
    if name not in DIALECTS:
        raise PlayheadError(
            f"This call's format, {name}, is not one that this version of Playhead knows.",
            "Upgrade Playhead if a newer version recorded the run.",
        )
    return cast(Dialect, import_module(f"playhead.dialects.{name}"))
