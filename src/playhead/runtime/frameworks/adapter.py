"""What adapters share.

An adapter is a module with `install(module)`, which calls `hooking.hook` once. Its wrappers run
tools with `Tool(...).call`, and agents in `with agent(...)` or, as generators, `agent(...).over`.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

from playhead import system
from playhead.journal.frames import dump_json
from playhead.model.values import parse_value
from playhead.runtime.context import contained, current, inside, process
from playhead.runtime.spans import Span
from playhead.runtime.step import Effect
from playhead.runtime.tools import discovery
from playhead.runtime.tools.calls import begin_tool, run_tool, run_tool_async
from playhead.runtime.values.encode import encode_arguments

Arguments = dict[str, Any]
T = TypeVar("T")


def agent(name: str, serves: Iterable[str] = ()) -> Span:
    """Return a span for an agent.

    `serves` names the tools that the adapter catches, and those that are no tools at all. When a
    model asks for one inside the span, no function is searched for and nothing is guarded.
    """
    return Span(name, intent_of(name), "agent", set(serves))


def serve(names: Iterable[str]) -> None:
    """Add names to the tools that the enclosing agent serves, if they are only
    known turn by turn.
    """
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


@dataclass
class Tool:
    """One call of a framework's tool.

    `body` runs the real thing. It gets `arguments` itself, or a new dict if a fork changed them.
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

    def call(self, body: Callable[[Arguments], Any]) -> Any:
        """Make the call a step, and return its real, recorded or edited result."""
        effect, returned = self._begin(), []
        if effect is None:
            return body(self.arguments)

        effect.answer.wait()
        self._refuse_edit(effect)

        def run(changes: Arguments | None) -> Any:
            with self._serving():
                returned.append(body(self._edited(effect, changes)))
            value = self._unwrapped(returned[-1])
            if _is_lazy(value):
                returned.clear()  # The program must read it through the step.
            return value

        value = run_tool(effect, run)
        return returned[-1] if returned and not effect.given else self.wrap(value)

    async def call_async(self, body: Callable[[Arguments], Any]) -> Any:
        """Do the same as `call`, for an async body."""
        effect, returned = self._begin(), []
        if effect is None:
            return await body(self.arguments)

        await effect.answer.waited()
        self._refuse_edit(effect)

        async def run(changes: Arguments | None) -> Any:
            with self._serving():
                returned.append(await body(self._edited(effect, changes)))
            return self._unwrapped(returned[-1])

        value = await run_tool_async(effect, run)
        return self.wrap(value) if effect.given else returned[-1]

    @property
    def _names(self) -> tuple[str, str]:
        """The model's name for it, and the one that `@playhead.tool` or the settings may use."""
        return self.name, getattr(self.function, "__name__", self.name)

    @contained
    def _begin(self) -> Effect | None:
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
        return begin_tool(where, self.name, self.arguments, effect, **fields)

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


def _is_lazy(value: Any) -> bool:
    return inspect.iscoroutine(value) or inspect.isgenerator(value) or inspect.isasyncgen(value)
