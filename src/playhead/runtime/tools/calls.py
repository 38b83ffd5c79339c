"""Runs one tool call as a step: for real, or from what the executor gives.

Every way of catching a tool ends here. `body` runs the real thing; it gets the arguments that a
fork put in place of the program's, or None.
"""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Callable
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import TYPE_CHECKING, Any, cast

from playhead.journal.frames import dump_json
from playhead.redact.secrets import lacks_a_value
from playhead.runtime import reach
from playhead.runtime.context import Where, contained, process
from playhead.runtime.stack import hide_frames
from playhead.runtime.step import Effect
from playhead.runtime.values.encode import encode, encode_arguments

if TYPE_CHECKING:
    from playhead.protocol import BeginFields, EndFields
    from playhead.runtime.tools.memory import Fingerprint

Body = Callable[[dict[str, Any] | None], Any]
_ADDRESS = re.compile(rb" at 0x[0-9a-f]+")
_UNWATCHED = contextlib.nullcontext()


@contained
def begin_tool(
    where: Where, name: str, arguments: dict[str, Any], effect: str | None = None, **fields: Any
) -> Effect:
    """Begin a tool step. `effect` is the class that the code gives it, unless the settings do."""
    effect = process.settings.effects.get(name, effect) or "unknown"
    record: BeginFields = {"kind": "tool", "name": name, "tool_class": effect}
    record.update(cast("BeginFields", fields))
    if effect == "retrieval":
        record |= {"kind": "retrieval", "tool_class": "read"}
    payload = dump_json(encode_arguments(arguments, where.run.secrets))
    if where.run.controlled and lacks_a_value(payload):
        record["keyless"] = True
    return Effect(where, record, payload)


def run_tool(effect: Effect | None, body: Body, form: str = "value") -> Any:
    """Finish a tool step and return its value, by running `body` or from the executor's answer.

    `form` is how the function hands over its value, as far as can be told without calling it. With
    no `effect`, the body just runs.
    """
    if effect is None:
        return body(None)
    effect.answer.wait()
    if not effect.given:
        return _run_live(effect, body)
    form = effect.decision.record.get("form") or form
    if form == "awaitable":
        return _give_async(effect, body)
    if form in ("generator", "async_generator"):
        from playhead.runtime.tools import generators

        return (generators.given if form == "generator" else generators.given_async)(effect, body)
    # A tool that changes the program's own memory runs, although its value is given.
    repeat = _Repeat(effect, body)
    if effect.decision.record.get("also_run"):
        with repeat, effect.within():
            repeat.value = body(None)
    effect.end_as_given(repeat.found)
    effect.answer.wait()
    return _as_amended(effect, body) if effect.amended() else _outcome(effect)


async def run_tool_async(effect: Effect | None, body: Body) -> Any:
    """Do the same as `run_tool`, for a `body` that returns an awaitable."""
    if effect is None:
        return await body(None)
    await effect.answer.waited()
    if effect.given:
        return await _give_async(effect, body)
    return await _await_live(effect, body)


class _Repeat:
    """Encloses the body of a tool whose outcome is given, and finds whether it gave the same."""

    def __init__(self, effect: Effect, body: Body) -> None:
        self._effect, self._body = effect, body
        self.value: Any = None
        self.found: EndFields = {}

    def __enter__(self) -> None:
        memory = self._effect.may_write and _fingerprint(self._body)
        self._digest = memory.digest if memory else None

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if self._differs(error):
            self.found = {"differs": True, "memory": self._digest}
        return isinstance(error, Exception)

    @contained
    def _differs(self, error: BaseException | None) -> bool:
        given = self._effect.decision
        if error or given.record.get("error"):
            return not (error and given.record.get("error"))
        fresh = dump_json(encode(self.value, self._effect.where.run.secrets))
        if fresh == given.payload:
            return False
        old, new = (json.loads(_ADDRESS.sub(b"", each)) for each in (given.payload, fresh))
        return old != new and b"[REDACTED" not in given.payload


def _as_amended(effect: Effect, body: Body) -> Any:
    return _outcome(effect) if effect.given else _run_live(effect, body)


async def _as_amended_async(effect: Effect, body: Body) -> Any:
    return _outcome(effect) if effect.given else await _await_live(effect, body)


def _watched(effect: Effect) -> contextlib.AbstractContextManager[None]:
    """Return a context that keeps the tool's frame for pdb, if a debugger asked for it."""
    if "frame" not in effect.decision.record:
        return _UNWATCHED
    from playhead.runtime.debugging import watching

    return watching(effect.id, effect.decision.record)


def observe(effect: Effect, body: Body) -> None:
    """Begin to note what the call reaches, and whether it changes the program's objects."""
    run = effect.where.run
    if effect.id not in run.calls:
        reach.begun(effect.where, effect.id)
        if effect.may_write:
            run.calls[effect.id].memory = _fingerprint(body)


@contained
def _fingerprint(body: Any) -> Fingerprint:
    from playhead.runtime.tools.memory import Fingerprint, roots_of

    return Fingerprint(roots_of(body))


def _run_live(effect: Effect, body: Body) -> Any:
    observe(effect, body)
    try:
        with effect.within(), _watched(effect):
            value = body(effect.given_value())
    except BaseException as error:
        effect.end_with_error(error)
        effect.answer.wait()
        if effect.amended():
            return _as_amended(effect, body)
        raise
    if type(value) is CoroutineType:
        return _await_live(effect, body, value)
    if type(value) is GeneratorType or type(value) is AsyncGeneratorType:
        return _recorded_items(effect, value) or value
    effect.end_with_value(value)
    effect.answer.wait()
    return _as_amended(effect, body) if effect.amended() else value


@contained
def _recorded_items(effect: Effect, source: Any) -> Any:
    from playhead.runtime.tools import generators

    return generators.live(effect, source)


async def _await_live(effect: Effect, body: Body, started: Any = None) -> Any:
    observe(effect, body)
    try:
        with effect.within(), _watched(effect):
            value = await (started or body(effect.given_value()))
    except BaseException as error:
        effect.end_with_error(error, "awaitable")
        if isinstance(error, Exception):
            await effect.answer.waited()
            if effect.amended():
                return await _as_amended_async(effect, body)
        hide_frames(error)
        raise
    effect.end_with_value(value, "awaitable")
    await effect.answer.waited()
    return await _as_amended_async(effect, body) if effect.amended() else value


def _outcome(effect: Effect) -> Any:
    if error := effect.given_error():
        raise error
    return effect.given_value()


async def _give_async(effect: Effect, body: Body) -> Any:
    repeat = _Repeat(effect, body)
    if effect.decision.record.get("also_run"):
        with repeat, effect.within():
            repeat.value = await body(None)
    await effect.await_cancellation()
    effect.end_as_given(repeat.found)
    await effect.answer.waited()
    return await _as_amended_async(effect, body) if effect.amended() else _outcome(effect)
