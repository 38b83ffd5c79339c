"""Keeps what a tool changes in its framework's state, and makes that change when it is skipped.

The change is in the tool step's `extra`. A `state` step after the tool shows it, and can be edited.
"""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Callable, Iterator, MutableMapping
from typing import TYPE_CHECKING, Any
from zlib import crc32

from playhead.model.values import TAG, is_lossy
from playhead.redact.secrets import Secrets
from playhead.runtime.context import contained
from playhead.runtime.spans import keep_state
from playhead.runtime.step import Effect
from playhead.runtime.values.encode import encode, encode_arguments

if TYPE_CHECKING:
    from playhead.protocol import StateChange, StepExtra

State = MutableMapping[str, Any]


class StateView(State):
    """A framework's state as a mapping. An adapter says what it holds, and how a key is changed."""

    @abstractmethod
    def entries(self) -> dict[str, Any]:
        """Return all that it now holds."""

    def __getitem__(self, key: str) -> Any:
        return self.entries()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries())

    def __len__(self) -> int:
        return len(self.entries())


class UsersState(StateView):
    """A dict of state, without the entries that are the framework's own."""

    def __init__(self, state: dict[str, Any], is_own: Callable[[str, Any], bool]) -> None:
        self._state, self._is_own = state, is_own

    def entries(self) -> dict[str, Any]:
        return {k: v for k, v in list(self._state.items()) if not self._is_own(k, v)}

    def __getitem__(self, key: str) -> Any:
        return self._state[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._state[key] = value

    def __delitem__(self, key: str) -> None:
        del self._state[key]


class ToolState:
    """The state that one call of a tool can get at."""

    def __init__(self, state: State, was_used: Callable[[], bool], secrets: Secrets) -> None:
        self._state, self._was_used, self._secrets = state, was_used, secrets
        self._before = self._stored()
        self._change: StateChange | None = None

    @property
    def digest(self) -> int:
        """A checksum of the state, which is the same in another run if the state is."""
        named = encode_arguments(
            {str(key): self._state[key] for key in self._before}, self._secrets
        )
        return crc32(json.dumps(named, sort_keys=True).encode())

    def _stored(self) -> dict[str, Any]:
        """Encode the state as one dict, so that a credential is known by its key."""
        items = {k: v for k, v in list(self._state.items()) if type(k) is str and k != TAG}
        return dict(encode(items, self._secrets))

    def follow(self, effect: Effect) -> None:
        """Have the step say at its end what it changed."""
        effect.notes = contained(lambda: self._noted(effect))

    def _noted(self, effect: Effect) -> StepExtra:
        self._change = effect.decision.record.get("state")
        if self._change is None and self._was_used():
            now, before = self._stored(), self._before
            self._change = {
                "set": {k: v for k, v in now.items() if k not in before or before[k] != v},
                "deleted": [key for key in before if key not in now],
            }
            if is_lossy(self._change["set"]) and (call := effect.where.run.calls.get(effect.id)):
                call.reach.add("memory")  # Only running the tool again can make such a value.
        return {} if self._change is None else {"state": self._change}

    @contained
    def settle(self, effect: Effect) -> None:
        """Make the recorded change if the call's outcome was given, and show the change.

        It follows the step's end, which concurrent calls reach in their recorded order.
        """
        if (change := effect.decision.record.get("state")) is not None:
            self._apply(change, effect)
        elif (change := self._change) is None:
            return
        values = {key: self._state[key] for key in change["set"] if key in self._state}
        before = {k: self._before[k] for k in (*values, *change["deleted"]) if k in self._before}
        if values or before:
            edited = keep_state("state", values, before=before) or values
            self._state.update({k: v for k, v in edited.items() if v is not values[k]})

    def _apply(self, change: StateChange, effect: Effect) -> None:
        now, has_run = self._stored(), effect.decision.record.get("also_run")
        for key, stored in change["set"].items():
            is_partial = is_lossy(stored) or "[REDACTED" in json.dumps(stored)
            if key not in now or not (now[key] == stored or (has_run and is_partial)):
                self._state[key] = effect.decoded(stored)
        for key in change["deleted"]:
            self._state.pop(key, None)
