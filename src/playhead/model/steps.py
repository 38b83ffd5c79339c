"""A step: one node of a run's tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Final, Literal

from playhead.model.http import Request, Response

if TYPE_CHECKING:
    from playhead.protocol import StepExtra as StepExtra
else:
    StepExtra = dict[str, Any]


Kind = Literal["model", "tool", "retrieval", "process", "http", "input", "agent", "state", "span"]
InvocationKind = Literal["tool", "retrieval", "process", "input", "agent", "state", "span"]
Status = Literal["ok", "error", "incomplete", "blocked"]
Origin = Literal["live", "recorded", "edited", "stubbed", "imported"]
ToolClass = Literal["read", "write", "local", "unknown"]
# How a function hands over its value. For the two generators, the value is the list of items.
Form = Literal["value", "awaitable", "generator", "async_generator"]

GREENLET = "+~"  # In a strand. Like a task, a greenlet takes turns on its thread.
# Testing a step's `kind` against one of these tells mypy which `detail` it has.
EXCHANGES: Final = ("model", "http")
SPANS: Final = ("agent", "span")
TOOLS: Final = ("tool", "retrieval")
CALLS: Final = ("tool", "retrieval", "process")  # What is edited, allowed and stubbed by its name.


@dataclass(frozen=True, slots=True, kw_only=True)
class Raised:
    """An exception, as it is stored."""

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
    retries: tuple[Attempt, ...] = ()  # Earlier tries: failed ones, and polls that came too soon.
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
class StepFields:
    """What every step has."""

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
    extra: StepExtra = field(default_factory=StepExtra)  # Plain JSON that one feature keeps.

    @property
    def duration_ms(self) -> float | None:
        """How long the step took, or None if that is not known."""
        if self.started_at is None or self.ended_at is None:
            return None
        held = self.extra.get("held_ms")  # At a breakpoint, which is no time of its own.
        return (self.ended_at - self.started_at) * 1000 - (held if isinstance(held, float) else 0)


@dataclass(frozen=True, slots=True, kw_only=True)
class ExchangeStep(StepFields):
    """A model call, or any other HTTP call."""

    kind: Literal["model", "http"]
    detail: Exchange


@dataclass(frozen=True, slots=True, kw_only=True)
class InvocationStep(StepFields):
    """A step with arguments and a value: a tool's call, a process, `input()`, a state or a span."""

    kind: InvocationKind
    detail: Invocation


Step = ExchangeStep | InvocationStep


def new_step(*, kind: Any, detail: Exchange | Invocation, **fields: Any) -> Step:
    """Return the step of that kind. One whose detail does not fit is a plain `http` or `span`."""
    if isinstance(detail, Exchange):
        return ExchangeStep(kind=kind if kind in EXCHANGES else "http", detail=detail, **fields)
    return InvocationStep(kind="span" if kind in EXCHANGES else kind, detail=detail, **fields)


def with_detail(step: Step, detail: Exchange | Invocation, **changes: Any) -> Step:
    """Return a copy of the step with another detail, of the type that it has."""
    changes["detail"] = detail
    return replace(step, **changes)


def value_of(step: Step) -> Any:
    """Return what a call gave, as tagged JSON. An HTTP call has a response instead."""
    return None if step.kind in EXCHANGES else step.detail.value


def response_of(step: Step) -> Response | None:
    """Return the response that an HTTP call got. Any other step has none."""
    return step.detail.response if step.kind in EXCHANGES else None


def is_embedding(step: Step) -> bool:
    """Return whether a step is a call of an embedding model."""
    return step.kind in EXCHANGES and step.detail.asked.dialect == "embeddings"


def is_proxied(step: Step) -> bool:
    """Return whether a call came through the proxy, from a program that has no runtime."""
    return bool(step.extra.get("proxied"))


def is_unskippable(step: Step | None) -> bool:
    """Return whether a step is a proxied program's tool, which runs even if its result is given."""
    return bool(step and step.extra.get("unskippable"))


def retries_of(step: Step) -> tuple[Attempt, ...]:
    """Return the earlier tries of an HTTP call. Any other step has none."""
    return step.detail.retries if step.kind in EXCHANGES else ()


def failed_tries(step: Step) -> list[Attempt]:
    """Return the earlier tries of an HTTP call, without the polls for a background response."""
    tries = retries_of(step)
    return [
        each for each in tries if each.error or not each.response or each.response.status >= 400
    ]


def asker_of(step: Step) -> str | None:
    """Return the id of the model step whose reply asked for this call, if one did."""
    return None if step.kind in EXCHANGES else step.detail.asked_by


def class_of(step: Step) -> ToolClass | None:
    """Return a call's declared class, or None for an HTTP call."""
    return None if step.kind in EXCHANGES else step.detail.tool_class


# Finds the steps that enclose a step.


class Tree:
    """The steps of a run, linked by parent. A missing parent or a cycle leads to the top level."""

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.by_id = {step.id: step for step in steps}  # A run in progress adds to it.
        self._cut = _cycle_cuts(self.by_id)

    def parent(self, step: Step) -> Step | None:
        return None if step.parent is None or step.id in self._cut else self.by_id.get(step.parent)

    def ancestors(self, step: Step) -> Iterator[Step]:
        """Yield the steps that enclose a step, innermost first."""
        for _ in self.by_id:  # Steps that were added later may still form a cycle.
            if (parent := self.parent(step)) is None:
                return
            yield (step := parent)

    def scope(self, step: Step) -> str | None:
        """Return the id of the innermost tool step around a step, or None."""
        return next((outer.id for outer in self.ancestors(step) if outer.kind in TOOLS), None)

    def agent(self, step: Step) -> str:
        """Return the enclosing agents' names, as in `triage/refunds`, or an empty string."""
        if step.parent is None:
            return ""
        names = [outer.name for outer in self.ancestors(step) if outer.kind == "agent"]
        return "/".join(reversed(names))

    def is_inside(self, step: Step, outer: Step) -> bool:
        return any(each.id == outer.id for each in self.ancestors(step))


def _cycle_cuts(by_id: Mapping[str, Step]) -> set[str]:
    """Return the id of one step in each cycle of parents."""
    cuts: set[str] = set()
    reached_from: dict[str, str] = {}
    for start in by_id:
        at: str | None = start
        while at is not None and at in by_id and at not in reached_from:
            reached_from[at] = start
            at = by_id[at].parent
        if at is not None and reached_from.get(at) == start:
            cuts.add(at)
    return cuts
