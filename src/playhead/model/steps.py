"""A step: one node of a run's tree."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from playhead.model.http import Request, Response

Kind = Literal["model", "tool", "retrieval", "process", "http", "input", "agent", "state", "span"]
Status = Literal["ok", "error", "incomplete", "blocked"]
Origin = Literal["live", "recorded", "edited", "stubbed", "imported"]
ToolClass = Literal["read", "write", "local", "unknown"]
# How a function hands over its value. For the two generators, the value is the list of items.
Form = Literal["value", "awaitable", "generator", "async_generator"]

GREENLET = "+~"  # In a strand. Like a task, a greenlet takes turns on its thread.
SPANS: frozenset[Kind] = frozenset({"agent", "span"})
TOOLS: frozenset[Kind] = frozenset({"tool", "retrieval"})
CALLS: frozenset[Kind] = TOOLS | {"process"}  # What is edited, allowed and stubbed by its name.


@dataclass(frozen=True, slots=True, kw_only=True)
class Raised:
    type: str  # `module:qualname`
    message: str
    value: Any = None  # The exception as tagged JSON, where it was caught in a Python process.

    def __str__(self) -> str:
        name = self.type.rpartition(":")[2]
        return f"{name}: {self.message}" if self.message else name


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """One try at an HTTP call. A stream that broke has both a response and an error."""

    response: Response | None = None
    error: Raised | None = None
    ended_at: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    """The detail of a `model` or `http` step."""

    asked: Request  # What the program asked. Replay matches this.
    sent: Request | None = None  # What a fork sent in its place.
    response: Response | None = None  # Always in the dialect of `asked`.
    retries: tuple[Attempt, ...] = ()  # The failed tries before this one.
    first_chunk_at: float | None = None

    @property
    def request(self) -> Request:
        """The request that the response answers."""
        return self.sent or self.asked


@dataclass(frozen=True, slots=True, kw_only=True)
class Invocation:
    """The detail of every other step. Arguments and value are tagged JSON."""

    asked: dict[str, Any] = field(default_factory=dict)  # Arguments by name.
    sent: dict[str, Any] | None = None  # What a fork called it with in their place.
    value: Any = None
    form: Form = "value"
    call_id: str | None = None  # The id that the model gave this tool call.
    asked_by: str | None = None  # The model step whose reply asked for it.
    tool_class: ToolClass = "unknown"
    function: str | None = None  # `module:qualname` of the code that served it.

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments that the value answers."""
        return self.asked if self.sent is None else self.sent


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    id: str  # Unique within its run.
    n: int = 0  # Counted from 1, by start.
    parent: str | None = None
    kind: Kind
    name: str  # Empty for a recorded model step: the model's name is in its request.
    detail: Exchange | Invocation
    status: Status = "incomplete"
    error: Raised | None = None
    origin: Origin = "live"
    controlled: bool = True  # False for a tool that was only seen in the messages.
    stale: bool = False  # Reused, although a write before it went differently.
    started_at: float | None = None  # Seconds since the epoch. None if a trace has no timing.
    ended_at: float | None = None
    source: str | None = None  # `file:line` in the user's code.
    strand: str = ""  # Its `/thread`, `+task` and `+~greenlet` names, the same in every run.
    intent: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)  # Plain JSON that one feature keeps.

    @property
    def duration_ms(self) -> float | None:
        if self.started_at is None or self.ended_at is None:
            return None
        held = self.extra.get("held_ms")  # At a breakpoint, which is no time of its own.
        return (self.ended_at - self.started_at) * 1000 - (held if isinstance(held, float) else 0)
