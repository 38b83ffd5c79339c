"""Turns the calls of a Python function into tool steps."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from types import CodeType
from typing import Any

from playhead.journal.frames import dump_json
from playhead.runtime.context import Where, contained, current, process
from playhead.runtime.stack import hide_frames
from playhead.runtime.step import Effect
from playhead.runtime.tools.binding import Binding
from playhead.runtime.tools.calls import Body, begin_tool, run_tool, run_tool_async
from playhead.runtime.tools.objects import Receivers, is_method
from playhead.runtime.tools.proof import Proof
from playhead.runtime.values.encode import encode_arguments


def form_of(function: Callable[..., Any]) -> str:
    """Return a function's form: `value`, `awaitable`, `generator` or `async_generator`."""
    if inspect.iscoroutinefunction(function):
        return "awaitable"
    if inspect.isasyncgenfunction(function):
        return "async_generator"
    return "generator" if inspect.isgeneratorfunction(function) else "value"


class ToolFunction:
    """Wraps a function that is or may be a tool.

    Every call of a declared function is a step. For a discovered one, only the calls that a model
    asked for are.
    """

    def __init__(self, function: Callable[..., Any], signature: inspect.Signature) -> None:
        self._function, self._signature = function, signature
        name = getattr(function, "__qualname__", "")
        self._label = f"{function.__module__}:{name}"
        self._owner = name.rpartition(".")[0] if is_method(name) else ""
        self.form = form_of(function)
        self.declared: tuple[str, str | None] | None = None  # Its name and effect.
        self.is_named = False  # By the settings, which may well name a dispatcher.
        self.has_served = False
        self.serves: dict[str, bool] = {}  # Tool names, and whether it is their dispatcher.
        self.handed: dict[str, Proof] = {}  # Tools that it may serve if it gets their values.
        self.receivers = Receivers()
        self._code: CodeType | None = getattr(function, "__code__", None)

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Call the function, as a step if this call is a tool's."""
        try:
            if begun := self._begin(args, kwargs):
                return run_tool(*begun, self.form)
            return self._function(*args, **kwargs)
        except BaseException as error:
            hide_frames(error)
            raise

    async def call_async(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if begun := self._begin(args, kwargs):
            return await run_tool_async(*begun)
        return await self._function(*args, **kwargs)

    @contained
    def _begin(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Effect | None, Body] | None:
        where = current()
        if where is None or not (self.declared or where.run.asked):
            return None
        try:
            binding = Binding(self._signature, args, kwargs, self._owner)
        except TypeError:
            return None  # Python says so in its own words.
        identity = self._identify(where, binding)
        if identity is None:
            return None
        name, kind, links = identity
        if process.handshake.get("foreign") and self._gives_text():
            links = {**links, "extra": {"gives_text": True}}
        effect = begin_tool(where, name, binding.arguments, kind, function=self._label, **links)

        def body(changes: dict[str, Any] | None) -> Any:
            if changes is None or effect is None:
                return self._function(*args, **kwargs)
            try:
                new_args, new_kwargs = binding.edited(changes)
            except KeyError as unknown:
                effect.fail(f"{name} has no argument {unknown}.", misuse=True)
            return self._function(*new_args, **new_kwargs)

        return effect, body

    def _gives_text(self) -> bool:
        """Guess whether the function returns text, since an imported trace has no types."""
        names = getattr(getattr(self._function, "__code__", None), "co_names", ())
        serialises = not {"dumps", "model_dump_json"}.isdisjoint(names)
        return serialises or self._signature.return_annotation in (str, "str")

    def _identify(self, where: Where, binding: Binding) -> tuple[str, str | None, Any] | None:
        """Return the tool's name, class and links to the model's call, or None for no step."""
        if self.declared:
            return self._as_declared(where, binding, *self.declared)
        calls, names = where.run.asked, self.serves
        own_name = getattr(binding.receiver, "__dict__", {}).get("name")
        if isinstance(own_name, str) and own_name in names:  # One class for many tools.
            names = {own_name: False}
        if calls is None:
            return None
        # Tools that share a method, such as a base class's `run`, differ in their objects.
        asked, own = None, {}
        if len(names) > 1:
            among = self.receivers.among(names, binding.receiver, [*binding.arguments.values()])
            own = {name: names[name] for name in among}
            asked = calls.claim(where, own, binding)
        asked = asked or calls.claim(where, names, binding)
        self.has_served |= bool(asked)
        if not asked and self.handed and self._code:
            asked = calls.claim_handed(where, self.handed, binding, self._label, self._code)
        if asked:
            return asked.call.name, None, asked.links
        if calls.mentions and (
            said := calls.mentions.claim(where, own or names, binding, self._code)
        ):
            return said[0], None, {"asked_by": said[1]}
        return None

    def _as_declared(
        self, where: Where, binding: Binding, name: str, kind: str | None
    ) -> tuple[str, str | None, Any] | None:
        calls = where.run.asked
        if name in where.serving:  # A framework's adapter has made this call a step.
            return None
        if calls is None:
            return name, kind, {}
        if self.is_named and (asked := calls.claim(where, calls.as_dispatched(), binding)):
            return asked.call.name, kind if asked.call.name == name else None, asked.links
        asked = calls.claim(where, {name: False}, binding)
        if not asked and where.tool is None:
            stored = dump_json(encode_arguments(binding.arguments, where.run.secrets))
            asked = calls.claim_named(name, stored)
        if asked:
            return name, kind, asked.links
        said = calls.mentions and calls.mentions.claim(where, {name: False}, binding, self._code)
        return name, kind, {"asked_by": said[1]} if said else {}
