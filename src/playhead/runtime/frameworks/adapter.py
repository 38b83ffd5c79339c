"""What adapters share.

An adapter is a module with `install(module)`, which calls `hooking.hook`. Its wrappers run tools
with `Tool(...).call`, and agents with `agent(...).around`.
Other packages use `playhead.adapters`.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Iterator
from contextlib import aclosing
from dataclasses import KW_ONLY, dataclass
from functools import wraps
from typing import Any, TypeVar

from playhead import system
from playhead.journal.frames import dump_json
from playhead.model.values import parse_value
from playhead.runtime.context import Where, contained, current, inside, position, process
from playhead.runtime.relay import ENDS, Follower, Resumed, followed, is_lazy, relay, relay_async
from playhead.runtime.saved_state.tool_state import State, ToolState
from playhead.runtime.spans import Span
from playhead.runtime.stack import calling_function, hide_frames
from playhead.runtime.step import Effect
from playhead.runtime.tools import discovery
from playhead.runtime.tools.calls import begin_tool, observe, run_tool, run_tool_async
from playhead.runtime.values.encode import encode_arguments

Arguments = dict[str, Any]
T = TypeVar("T")


def agent(name: str | None, serves: Iterable[str] = ()) -> Span:
    """Return a span for an agent.

    `serves` names the tools that the adapter catches, and those that are no tools at all. When a
    model asks for one inside the span, no function is searched for and nothing is guarded. An agent
    with no name takes that of the tool or the user's function that runs it.
    """
    if not name:
        tools = where.serving if (where := current()) else ()
        name = tools[0] if tools else calling_function() or "agent"
    return Span(name, intent_of(name), "agent", set(serves))


def serve(names: Iterable[str]) -> None:
    """Add to the tools that the enclosing agent serves, where they are known turn by turn."""
    where = current()
    if where and isinstance(where.served, set):
        where.served.update(names)


def shallow_copy(original: T, **members: Any) -> T:
    """Return a shallow copy with some members replaced, without running any of the class's code.

    With it the framework still checks arguments, tells its callbacks, handles errors and wraps the
    result, and only the tool's body is a step.
    """
    copy = object.__new__(type(original))
    for slot in ("__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__"):
        if hasattr(original, slot):
            object.__setattr__(copy, slot, getattr(original, slot))
    vars(copy).update(vars(original), **members)
    return copy


def arguments_in(text: str) -> Arguments:
    """Parse a model's JSON arguments. Anything but an object becomes `{"input": text}`."""
    value = parse_value(text or "{}")
    return value if isinstance(value, dict) else {"input": text}


def span(name: str) -> Span:
    """Return a span for a part of a framework that is not an agent, such as a node or a crew."""
    return Span(name, intent_of(name))


@contained
def intent_of(name: str) -> str | None:
    """Turn a name into plain words: `plan_trip_node` and `PlanTripAgent` both give "plan trip"."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return " ".join([word for word in words if word not in ("agent", "node")] or words) or None


def _same(value: Any) -> Any:
    return value


def _always() -> bool:
    return True


@dataclass
class Tool:
    """One call of a framework's tool.

    `body` runs the real thing. It gets `arguments` itself, or a new dict if a fork changed them.
    An argument whose name is in parentheses, such as `(confirmed)`, only tells calls apart.
    """

    name: str
    arguments: Arguments  # By name, without what the framework injects, such as a run's context.
    _: KW_ONLY
    call_id: str | None = None
    effect: str | None = None  # `read` or `retrieval`, where the framework says so.
    function: Any = None  # The user's function behind it, if that is known.
    entered: bool = False  # A hand-off or an agent. It runs in replays, which answer its steps.
    watched: bool = False  # Entered, unless the user has said that it writes.
    editable: bool = True  # False where nothing can be put in its place, as for a hand-off.
    unwrap: Callable[[Any], Any] = _same  # From what `body` returns to the tool's own value.
    wrap: Callable[[Any], Any] = _same  # And back, for a recorded or edited value.
    state: State | None = None  # The framework's state. What the call changes there is recorded.
    used_state: Callable[[], bool] = _always  # Asked at the end, where the adapter can tell.
    objects: tuple[Any, ...] = ()  # Others that it can change. It then runs again, or is named.

    def call(self, body: Callable[[Arguments], Any]) -> Any:
        """Make the call a step, and return its real, recorded or edited result."""
        begun, returned = self._begin(), []
        if begun is None:
            return body(self.arguments)

        effect = begun.effect
        effect.answer.wait()
        self._refuse_edit(effect)

        def run(changes: Arguments | None) -> Any:
            with self._serving():
                returned.append(body(self._edited(effect, changes)))
            value = self._unwrapped(returned[-1])
            if is_lazy(value):
                returned.clear()  # The program must read it through the step.
            return value

        try:
            value = run_tool(effect, run)
        except Exception:
            begun.settle()
            raise
        if begun.state and is_lazy(value):
            value = followed(value, begun)
        else:
            begun.settle()
        return returned[-1] if returned and not effect.given else self.wrap(value)

    async def call_async(self, body: Callable[[Arguments], Any]) -> Any:
        """Do the same as `call`, for an async body."""
        begun, returned = self._begin(), []
        if begun is None:
            return await body(self.arguments)

        effect = begun.effect
        await effect.answer.waited()
        self._refuse_edit(effect)

        async def run(changes: Arguments | None) -> Any:
            with self._serving():
                returned.append(await body(self._edited(effect, changes)))
            return self._unwrapped(returned[-1])

        try:
            value = await run_tool_async(effect, run)
        except Exception:
            begun.settle()
            raise
        begun.settle()
        return self.wrap(value) if effect.given else returned[-1]

    def stream(self, body: Callable[[Arguments], Any]) -> Iterator[Any]:
        """Do the same as `call`, for a generator whose items are a framework's events.

        `unwrap` gets the list of them. A recorded or edited value is one item, made by `wrap`.
        """
        if (begun := self._begin()) is None:
            yield from body(self.arguments)
            return
        effect = begun.effect
        effect.answer.wait()
        if not effect.given:
            yield from self._streamed(begun, body)
            return
        self._refuse_edit(effect)
        try:
            value = run_tool(effect, lambda _: self._unwrapped(list(body(self.arguments))))
        finally:
            begun.settle()
        yield self.wrap(value)

    async def stream_async(self, body: Callable[[Arguments], Any]) -> AsyncGenerator[Any, None]:
        """Do the same as `stream`, for an async generator."""

        async def drained(_: object) -> Any:
            return self._unwrapped([item async for item in body(self.arguments)])

        if begun := self._begin():
            await begun.effect.answer.waited()
        if begun and begun.effect.given:
            self._refuse_edit(begun.effect)
            try:
                value = await run_tool_async(begun.effect, drained)
            finally:
                begun.settle()
            yield self.wrap(value)
            return
        async with aclosing(
            self._streamed(begun, body) if begun else body(self.arguments)
        ) as items:
            async for item in items:
                yield item

    def _streamed(self, begun: _Begun, body: Callable[[Arguments], Any]) -> Any:
        effect = begun.effect
        self._refuse_edit(effect)
        observe(effect, lambda _: (self, body))
        with effect.within(), self._serving():
            follower = _Stream(begun, position(), self._unwrapped)
        return followed(body(self._edited(effect, effect.given_value())), follower)

    @property
    def _names(self) -> tuple[str, str]:
        """The model's name for it, and the one that `@playhead.tool` or the settings may use."""
        return self.name, getattr(self.function, "__name__", self.name)

    @contained
    def _begin(self) -> _Begun | None:
        where = current()
        if where is None or self.name in where.serving:  # One framework's tool wraps another's.
            return None
        fields: dict[str, Any] = {"call_id": self.call_id}
        if where.run.asked:
            stored = dump_json(encode_arguments(self.arguments, where.run.secrets))
            if asked := where.run.asked.claim_named(self.name, stored, self.call_id):
                fields |= asked.links
        if hasattr(self.function, "__qualname__"):
            fields["function"] = f"{self.function.__module__}:{self.function.__qualname__}"
        said = (
            known.get(name)
            for known in (process.settings.effects, discovery.effects)
            for name in self._names
        )
        effect = next(filter(None, said), self.effect)
        if self.entered and not (self.watched and effect == "write"):
            fields["extra"] = {"entered": True, **({"watched": True} if self.watched else {})}
        state = None
        if self.state is not None:
            state = ToolState(self.state, self.used_state, where.run.secrets)
            fields["extra"] = {**fields.get("extra", {}), "state_before": state.digest}
        step = begin_tool(where, self.name, self.arguments, effect, **fields)
        return _Begun(step, state) if step else None

    def _refuse_edit(self, effect: Effect) -> None:
        if not self.editable and (effect.given or effect.decision.payload):
            advice = "Change the reply that asked for it, with --reply."
            effect.fail(f"{self.name} is a hand-off, and cannot be edited. {advice}", misuse=True)

    def _serving(self) -> inside:
        where = current()
        return inside(where and where._replace(serving=self._names))

    def _edited(self, effect: Effect, changes: Arguments | None) -> Arguments:
        if changes is None:
            return self.arguments
        if self.function is not None:
            parameters = system.signature(self.function).parameters
            takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
            unknown = changes.keys() - parameters.keys() - self.arguments.keys()
            if unknown and not takes_any and self.arguments.keys() <= parameters.keys():
                effect.fail(f"{self.name} has no argument {min(unknown)!r}.", misuse=True)
        return {**self.arguments, **changes}

    def _unwrapped(self, result: Any) -> Any:
        boxed = contained(lambda: [self.unwrap(result)])()
        return boxed[0] if boxed else result


class _Begun(Follower):
    """A tool's step, with the state that the tool can change."""

    def __init__(self, effect: Effect, state: ToolState | None) -> None:
        self.effect, self.state = effect, state
        if state:
            state.follow(effect)

    def settle(self) -> None:
        if self.state:
            with inside(self.effect.where):
                self.state.settle(self.effect)

    def ended(self, error: BaseException, last: Resumed) -> None:
        self.settle()


class _Stream(Follower):
    """Ends a tool's step with the value that its events add up to."""

    def __init__(self, begun: _Begun, where: Where | None, value_of: Callable[[Any], Any]) -> None:
        self._begun, self._where, self._value_of = begun, where, value_of
        self._items: list[Any] = []

    def within(self) -> inside:
        return inside(self._where)

    def yielded(self, item: Any) -> None:
        self._items.append(item)

    def ended(self, error: BaseException, last: Resumed) -> None:
        effect = self._begun.effect
        if isinstance(error, ENDS):
            effect.end_with_value(self._value_of(self._items))
        else:
            effect.end_with_error(error)
        effect.answer.wait()
        self._begun.settle()


class _Passing:
    """A tool's body. What the framework injects is kept here, out of `memory.py`'s sight."""

    def __init__(self, function: Any, args: tuple[Any, ...], kwargs: Arguments) -> None:
        self._function, self._args, self._kwargs = function, args, kwargs

    def __call__(self, given: Arguments) -> Any:
        real = {name: value for name, value in given.items() if name[:1] != "("}
        return self._function(*self._args, **self._kwargs | real)


def stepped(function: Callable[..., Any], step: Callable[[Arguments], Tool]) -> Callable[..., Any]:
    """Return a function of the same kind and signature, each call of which is a step.

    `step` gets the call's keyword arguments, and returns its `Tool`. Those that it leaves out of
    the tool's arguments are passed on as they are.
    """

    def plain(*args: Any, **kwargs: Any) -> Any:
        try:
            return step(dict(kwargs)).call(_Passing(function, args, kwargs))
        except BaseException as error:
            hide_frames(error)
            raise

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        try:
            return await step(dict(kwargs)).call_async(_Passing(function, args, kwargs))
        except BaseException as error:
            hide_frames(error)
            raise

    def start(*args: Any, **kwargs: Any) -> tuple[Any, Follower]:
        items = plain(*args, **kwargs)
        return items if is_lazy(items) else one(items), Follower()  # A stub may be a plain value.

    def one(value: Any) -> Any:
        async def one_async() -> AsyncIterator[Any]:
            yield value

        return one_async() if inspect.isasyncgenfunction(function) else (v for v in [value])

    if inspect.isasyncgenfunction(function):
        return wraps(function)(relay_async(start))
    if inspect.isgeneratorfunction(function):
        return wraps(function)(relay(start))
    return wraps(function)(awaited if inspect.iscoroutinefunction(function) else plain)
