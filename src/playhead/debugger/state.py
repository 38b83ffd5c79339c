"""The types that a front end exchanges with a debugger: commands, state and responses."""

from __future__ import annotations

from typing import Any, Literal

from typing_extensions import TypedDict

When = Literal["before", "after"]
Command = Literal[
    "step",
    "next",
    "continue",
    "mode",
    "pause",
    "quit",
    "modify",
    "skip",
    "retry",
    "prompt",
    "model",
    "answer",
    "break",
    "delete",
    "watch",
    "unwatch",
    "pdb",
    "back",
    "goto",
    "checkpoint",
    "restore",
    "reload",
]


class BreakpointDocument(TypedDict):
    n: int
    spec: str
    hits: int


class WatchDocument(TypedDict):
    n: int
    expression: str
    value: str  # JSON, or why it has none at this stop.


class CheckpointDocument(TypedDict):
    name: str
    run: str
    step: int


class StopDocument(TypedDict):
    id: int  # Each stop of a session has its own.
    when: When
    reason: str
    caution: str | None  # What going on will do that the user may not expect.
    step: int
    kind: str
    name: str
    agent: str
    source: str | None
    effect: str | None  # A tool's class.
    origin: str  # Before a call: where its answer will come from.
    stale: bool
    arguments: Any
    result: Any
    error: str | None
    duration_ms: float | None
    user_prompt: str
    iteration: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


class EndingDocument(TypedDict):
    outcome: Literal["done", "quit", "diverged", "blocked", "misuse"]
    exit_code: int | None
    report: str | None
    stderr: str  # Its end, if the program had no terminal.


class DebugState(TypedDict):
    version: int  # It grows with every change.
    status: Literal["running", "rewinding", "stopped", "ended"]
    run: str
    runs: list[str]  # One for each start of the program. All but the last were abandoned.
    stop: StopDocument | None
    step_mode: bool
    breakpoints: list[BreakpointDocument]
    watches: list[WatchDocument]
    checkpoints: list[CheckpointDocument]
    changes: list[str]
    notes: list[str]
    output: str  # The end of what the program has printed.
    ending: EndingDocument | None


class DebugResponse(TypedDict):
    message: str
    confirm: str | None  # A question. Nothing was done: send the command again as confirmed.
