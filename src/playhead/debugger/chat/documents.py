"""The JSON types that describe a chat to a front end."""

from typing import Literal

from typing_extensions import TypedDict

from playhead.model.runs import RunStatus

# `starting`: loading, or being brought back to a turn. `stopped`: no process runs.
ChatStatus = Literal["starting", "answering", "waiting", "stopped"]


class ChatTurnDocument(TypedDict):
    """A message and its reply. Turns that follow the same turn are alternatives."""

    id: str
    follows: str | None
    run: str
    asked: str | None  # None for what the program says before it first asks.
    reply: str
    status: RunStatus
    reason: str | None  # Why there is no reply, or no more of it.
    step: int | None  # The one to open.
    step_count: int
    tools: list[str]
    reused: list[str]  # Those of them that did not run, since they had run before.
    duration_ms: float | None
    edits: list[str]  # What the fork changed, in its first turn.
    changed: list[str]  # What was changed at its breakpoints.
    can_go_on: bool


class ChatDocument(TypedDict):
    id: str
    program: str
    status: ChatStatus
    run: str | None  # That of the process.
    turns: list[ChatTurnDocument]  # Oldest first.
    unsent: str | None  # A message that the program has not read yet.
    problem: str | None
    offers: list[str]  # Each names the files that an ended branch left private, and what to do.
