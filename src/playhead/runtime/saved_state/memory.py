"""Reads and writes one piece of saved state in the executor, and records it as a step."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from playhead.journal.frames import dump_json
from playhead.runtime.context import Where, contained
from playhead.runtime.halt import halt
from playhead.runtime.saved_state.editing import edited_by
from playhead.runtime.saved_state.methods import Handling
from playhead.runtime.step import Effect
from playhead.runtime.values.decode import decode
from playhead.runtime.values.encode import encode, encode_arguments

if TYPE_CHECKING:
    from playhead.protocol import BeginFields, Directive, StateQuestion, Verb

Values = dict[str, Any]


class Recalled(NamedTuple):
    """The executor's answer to a read of saved state."""

    values: Values | None  # None if the recording does not have it.
    is_past: bool = False  # It is just what the recording read at this point.


class Saved:
    """A handle on one piece of saved state. `name` is its kind, and `key` says which one."""

    def __init__(self, where: Where, name: str, /, **key: Any) -> None:
        self._where, self._name = where, name
        self._key = encode_arguments({k: v for k, v in key.items() if v}, where.run.secrets)

    def is_untouched(self) -> bool:
        """Note an access, and return whether it is the first by this run or the enclosing tool."""
        touch = (self._where.tool, self._name, dump_json(self._key))
        return not self._where.run.occurrence(touch)

    def fetch(self, load: Callable[[], Any], values_of: Callable[[Any], Values]) -> Handling:
        """Read the state in a replay or fork: from the executor, or failing
        that from the backend.
        """
        recalled = self.recall(next_read=True)
        if recalled.values is not None:
            return recalled
        values = values_of((yield load))
        self._ask({"t": "missed", "is_empty": not any(values.values())})
        return Recalled(values)

    def recall(self, *, next_read: bool = False) -> Recalled:
        """Ask the executor for the state. `next_read` uses up one recorded read of it."""
        record, stored = self._ask({"t": "recall", "next_read": next_read})
        return Recalled(decode(stored, self._fail), record["is_past"])

    def all_written(self) -> list[tuple[Values, Values]]:
        """Return the key and values of each piece of this kind that the replay
        or fork has written.
        """
        return [(key, values) for key, values in decode(self._ask({"t": "written"})[1], self._fail)]

    def keep(self, values: Values, *, written: bool = True) -> None:
        """Store the values in the executor. `written` is False for values that were only read."""
        self._ask({"t": "keep", "written": written}, encode(values, self._where.run.secrets))

    def show(self, values: Values, verb: Verb = "read") -> Values:
        """Record the values as a `state` step, and return them with any edits that a fork makes."""
        shown = self._step(values, verb) or values
        if self._where.run.controlled:
            self.keep(shown, written=verb == "wrote" or shown is not values)
        return shown

    @contained
    def _step(self, values: Values, verb: Verb) -> Values:
        fields: BeginFields = {"kind": "state", "name": self._name, "extra": {"saved": verb}}
        effect = Effect(self._where, fields, dump_json(self._key))
        effect.answer.wait()
        values = edited_by(effect, values)
        effect.end_with_value(values)
        effect.answer.wait()
        return values

    def _ask(self, record: StateQuestion, value: Any = None) -> tuple[Directive, Any]:
        question: StateQuestion = {**record, "name": self._name, "key": self._key}
        answer = self._where.run.send(question, dump_json(value))
        return answer.record, json.loads(answer.payload or b"null")

    def _fail(self, reason: str) -> NoReturn:
        reason = f"The saved {self._name} cannot be handed to the program. {reason}"
        self._where.run.send({"t": "fail", "reason": reason})
        halt()
