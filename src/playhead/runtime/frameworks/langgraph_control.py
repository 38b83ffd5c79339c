"""Records and replays a tool that steers a graph with a `Command` or `interrupt()`.

Such a tool may also write, so it is not run again. Its outcome holds things of the run that made
it: the call's id, the interrupt's id and messages with random ids. Those are put back afresh.

Any other state that the tool copied into its `Command` stays as recorded.
"""

from __future__ import annotations

import contextlib
import dataclasses
import re
import sys
from collections.abc import Callable
from typing import Any

from playhead.runtime.frameworks.adapter import Arguments
from playhead.runtime.values.encode import is_a

_HISTORY = "<the messages so far>"
_EARLIER = re.compile(r"<message (-\d+)>")
_RESUMED = "(resumed with)"


def is_message(value: Any) -> bool:
    return is_a(value, "langchain_core.messages.base", "BaseMessage")


class Control:
    """A context manager around one call of a tool. `injected` is what the graph handed to it."""

    def __init__(self, call_id: str | None, injected: list[Any]) -> None:
        self.ran = False
        self._call_id = call_id
        self._history = next(filter(None, map(_messages_in, injected)), [])
        self._pad = _scratchpad()
        # With another answer from the person it is another call, which has no recorded result.
        answers = [*self._pad.resume, self._pad.get_null_resume(False)] if self._pad else []
        answers = [answer for answer in answers if answer is not None]
        self.resumed_with: Arguments = {_RESUMED: answers} if answers else {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: Any, traceback: object) -> None:
        if self.ran or self._pad is None:
            return
        interrupt = sys.modules["langgraph.types"].interrupt
        if is_a(error, "langgraph.errors", "GraphInterrupt") and error.args[0]:
            question = error.args[0][0]
            schema = getattr(question, "response_schema", None)
            while True:  # It hands back each answer that has been given, and then raises.
                interrupt(question.value, **({"response_schema": schema} if schema else {}))
        # The body took the person's answer, which must not be left for a later question.
        with contextlib.suppress(sys.modules["langgraph.errors"].GraphInterrupt):
            while self._call_id and self._pad.get_null_resume(False) is not None:
                interrupt(None)

    def stored(self, result: Any) -> Any:
        """Return a result to store, with markers for the messages of the graph's history."""
        history = self._history
        places = {id(message): at - len(history) for at, message in enumerate(history)}

        def change(value: Any) -> Any:
            if type(value) is list and history and value[: len(history)] == history:
                return [_HISTORY, *value[len(history) :]]
            return f"<message {places[id(value)]}>" if id(value) in places else value

        return _mapped(result, change) if history and _steers(result) else result

    def rebuilt(self, stored: Any) -> Any:
        """Return a stored result with this run's call id and messages put back."""
        if not _steers(stored):
            return stored
        return _mapped(_mapped(stored, self._with_call_id), self._with_history)

    def _with_call_id(self, value: Any) -> Any:
        if self._call_id and is_message(value) and hasattr(value, "tool_call_id"):
            return value.model_copy(update={"tool_call_id": self._call_id})
        if self._call_id and type(value) is dict and "tool_call_id" in value:
            return {**value, "tool_call_id": self._call_id}
        return value

    def _with_history(self, value: Any) -> Any:
        if type(value) is list and value[:1] == [_HISTORY]:
            return [*self._history, *value[1:]]
        if type(value) is str and (earlier := _EARLIER.fullmatch(value)):
            return self._history[max(int(earlier[1]), -len(self._history))]
        return value


def _steers(result: Any) -> bool:
    items = result if type(result) is list else [result]
    return any(is_a(item, "langchain_core.messages.tool", "ToolOutputMixin") for item in items)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    value = change(value)
    if type(value) in (list, tuple):
        return type(value)(_mapped(item, change) for item in value)
    if type(value) is dict:
        return {key: _mapped(item, change) for key, item in value.items()}
    if is_a(value, "langgraph.types", "Command"):
        update, goto = _mapped(value.update, change), _mapped(value.goto, change)
        return dataclasses.replace(value, update=update, goto=goto)
    if is_a(value, "langgraph.types", "Send"):
        timeout = {"timeout": value.timeout} if getattr(value, "timeout", None) else {}
        return type(value)(value.node, _mapped(value.arg, change), **timeout)
    return value


def _messages_in(injected: Any) -> list[Any]:
    """Return the messages in an injected value: a list of them, a graph's state, or its runtime."""
    state = getattr(injected, "state", injected)
    found = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    return list(found) if isinstance(found, list) and found and is_message(found[0]) else []


def _scratchpad() -> Any:
    """Return where the running node keeps its answers to interrupts, or None outside a graph."""
    configs = sys.modules["langchain_core.runnables.config"].var_child_runnable_config
    return (configs.get() or {}).get("configurable", {}).get("__pregel_scratchpad")
