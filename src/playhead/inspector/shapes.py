"""The shapes of the JSON that Playhead prints. Keys may be added, and are never taken away."""

from typing import Any, Literal

from typing_extensions import TypedDict

from playhead.inspector.context import ContextWindowDocument
from playhead.model.messages import Role
from playhead.model.runs import RunStatus
from playhead.model.steps import Kind, Origin, Status


class ParentDocument(TypedDict):
    run: str
    step: int | None


class RunDocument(TypedDict):
    id: str
    name: str
    status: RunStatus
    started_at: str | None
    duration_ms: float | None
    exit_code: int | None
    parent: ParentDocument | None
    session: str | None
    user: str | None
    tags: dict[str, str]
    labels: dict[str, Any]
    input_tokens: int | None
    output_tokens: int | None
    # Both are among the input tokens. None where the provider does not say.
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cost_usd: float | None
    step_count: int
    prompt_version: str | None
    reason: str | None
    problems: list[str]
    edits: list[str]
    imported: str | None


class ErrorDocument(TypedDict):
    type: str
    message: str


class _ModelFigures(TypedDict, total=False):
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cost_usd: float | None
    context_tokens: int | None  # In the window. `input_tokens` may add up several passes.
    context_limit: int | None


class StepRowDocument(_ModelFigures):
    n: int
    id: str
    parent: str | None
    kind: Kind
    name: str
    status: Status
    origin: Origin
    controlled: bool
    stale: bool
    said_by: Literal["script", "model"] | None  # A user's turn that is not the recorded one.
    reply_changed: bool  # A recorded user's turn, given after the agent had said something else.
    started_at: str | None
    duration_ms: float | None
    retries: int
    partial: bool
    lossy: bool
    error: ErrorDocument | None
    source: str | None
    intent: str | None
    labels: dict[str, Any]
    files: list[dict[str, str]]  # Each has a `path`, and a `change`: added, modified or deleted.


class SimulatedUserDocument(TypedDict):
    model: str
    cost_usd: float | None  # Beside the run's own.


class FullRunDocument(RunDocument):
    output: str
    stdout: str
    result: Any
    command: list[str] | None
    environment: dict[str, Any]
    sandbox: str | None  # Its level, for a run that was made in it.
    files: list[dict[str, str]]  # What a fork left changed in its private view.
    uncontrolled_tools: list[str]
    simulated_user: SimulatedUserDocument | None
    steps: list[StepRowDocument]


class ToolCallDocument(TypedDict):
    id: str | None
    name: str
    arguments: Any


class _MessageParts(TypedDict, total=False):
    name: str
    tool_calls: list[ToolCallDocument]
    tool_call_id: str | None
    is_error: bool
    reasoning: str
    images: list[str]
    other: list[Any]  # Parts with no neutral form, as the provider has them.


class MessageDocument(_MessageParts):
    role: Role
    content: str


class ToolDocument(TypedDict):
    name: str
    description: str
    parameters: Any


class PromptDocument(TypedDict):
    model: str | None
    messages: list[MessageDocument]
    tools: list[ToolDocument]
    params: dict[str, Any]


class ReplyDocument(TypedDict):
    text: str
    tool_calls: list[ToolCallDocument]


class ChunkDocument(TypedDict):
    text: str
    score: float | None
    metadata: dict[str, Any]
    reached: int | None  # The first later model step that was sent it whole.
    start_reached: int | None  # Failing that, the first that was sent how it starts.


class ChangeDocument(TypedDict):
    kind: Literal["added", "removed", "changed"]
    path: str
    before: Any
    after: Any


class RequestDocument(TypedDict):
    method: str
    url: str
    body: str


class ResponseDocument(TypedDict):
    status: int
    headers: list[list[str]]
    body: str


class AttemptDocument(TypedDict):
    status: int | None
    error: ErrorDocument | None


class RawDocument(TypedDict):
    request: RequestDocument
    asked: RequestDocument | None
    response: ResponseDocument | None


class _StepDetails(TypedDict, total=False):
    asked: Any  # In a fork that sent something else: `input` as the program gave it.
    adapted: list[str]  # What was changed in the request so that its model takes it.
    attempts: list[AttemptDocument]  # The failed tries.
    raw: RawDocument
    lacks: list[str]  # What an imported trace leaves out, such as `reply` or `result`.
    made_in: str  # It did not run: this other run made the same call, and it has that outcome.
    # A model step:
    reasoning: str
    finish: str | None
    model_version: str | None
    reasoning_tokens: int | None
    new_messages: list[int]  # Indexes into `input.messages`.
    context: ContextWindowDocument
    # A tool or retrieval:
    call_id: str | None
    function: str | None
    effect: str
    query: str | None
    chunks: list[ChunkDocument]
    # A state step:
    changes: list[ChangeDocument]


class StepDocument(StepRowDocument, _StepDetails):
    input: Any  # A `PromptDocument`, a `RequestDocument`, or arguments by name.
    output: Any  # A `ReplyDocument`, a `ResponseDocument`, or the value.
