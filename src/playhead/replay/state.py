"""Saved state in a replay or fork, and `--state`.

Up to the fork point a read gets what the recording read. From there on it gets what this run has
left in memory, and what the recording read only where the run has not been yet.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import tagged
from playhead.replay.plan import Live, Plan, SetsState
from playhead.replay.tape import Tape

if TYPE_CHECKING:
    from playhead.replay.progress import Progress

Key = tuple[str, str]  # The kind of state, and which one as JSON.
Carried = dict[Key, tuple[Any, bool]]  # Each value, and whether a fork wrote it.
_DELETED = {"value": None}


def key_of(name: str, which: Any) -> Key:
    """Return the hashable key for one piece of saved state."""
    return name, json.dumps(which, sort_keys=True)


def _saved(steps: Iterable[Step], *verbs: str) -> Iterable[tuple[Key, Step, Any]]:
    for step in steps:
        if step.extra.get("saved") in verbs and step.status == "ok":
            assert step.kind not in EXCHANGES
            yield key_of(step.name, step.detail.asked), step, step.detail.value


def reads_saved_state(steps: Iterable[Step]) -> bool:
    """Return whether any of the steps read saved state."""
    return any(_saved(steps, "read"))


class SavedState:
    """The saved state that a replay or fork sees, held in memory as tagged JSON.

    `carried` is what the forks of earlier turns have left.
    """

    def __init__(self, tape: Tape, carried: Carried | None = None) -> None:
        self._tape = tape
        self._known: dict[Key, Any] = {}
        self._written: dict[Key, None] = {}
        for key, (value, written) in (carried or {}).items():
            self.keep(key, value, written=written)
        self._unread: dict[Key, deque[Any]] = {}
        for key, _, value in _saved(tape.steps, "read"):
            self._unread.setdefault(key, deque()).append(value)

    def recall(self, key: Key, *, next_read: bool, in_the_past: bool) -> tuple[Any, bool]:
        """Return a key's value or None, and whether it is what the recording read at this point.

        `next_read` uses up one recorded read of the key.
        """
        unread = self._unread.get(key)
        due = None
        if unread:
            due = unread.popleft() if next_read else unread[0]
        if due is not None and next_read and in_the_past:
            return due, True
        return self._known.get(key, due), False

    def keep(self, key: Key, value: Any, *, written: bool) -> None:
        """Remember a key's value, and whether this run wrote it."""
        self._known[key] = value
        if written:
            self._written[key] = None

    def written(self, name: str) -> list[list[Any]]:
        """Return `[which, value]` for each piece of state of this kind that was written."""
        return [[json.loads(key[1]), self._known[key]] for key in self._written if key[0] == name]

    def skip(self, tool: Step) -> None:
        """Apply the recorded reads and writes inside a tool whose result is reused."""
        for key, step, value in _saved(self._tape.nested.get(tool.id, ()), "read", "wrote"):
            if step.extra["saved"] == "wrote":
                self.keep(key, value, written=True)
            elif unread := self._unread.get(key):
                self._known.setdefault(key, unread.popleft())

    def to_carry(self) -> Carried:
        """Return the state for the next turn of a forked session.

        That turn's recording saw writes that this fork never made, so those are undone.
        """
        undone = (key for key, _, _ in _saved(self._tape.steps, "wrote"))
        written = {key: self._known.get(key, _DELETED) for key in (*undone, *self._written)}
        # What was only read may have changed by the next turn, unless it is a checkpoint's past.
        fixed = (k for k in self._known if k[0] == "transcript" or '"checkpoint_id"' in k[1])
        return {key: (self._known[key], False) for key in fixed} | {
            key: (value, True) for key, value in written.items()
        }


def edit_at_anchor(plan: Plan) -> Live | None:
    """Decide to edit the state at the anchor, or return None if there is no such edit.

    If the recording is itself a fork, its own edits of that step are applied first.
    """
    if plan.anchor is None or plan.anchor.kind != "state":
        return None
    new = plan.edit.values if isinstance(plan.edit, SetsState) else ()
    edits = [*_edits_of(plan.anchor), *([path, tagged(value)] for path, value in new)]
    if not edits:
        return None
    return Live(recorded=plan.anchor, forks=True, arguments={"set": edits}, origin="edited")


def earlier_edit(plan: Plan, progress: Progress, step: Step) -> Live | None:
    """Decide to repeat the edit that a recorded fork made to this state, or return None."""
    if step.kind != "state" or (progress.forked_at and not plan.keeps_edits):
        return None
    role = progress.role(step)
    for edited in plan.state_edits:
        if plan.in_role(role, edited.n)[progress.seen[role] :] == [edited]:
            return Live(arguments={"set": _edits_of(edited)}, origin="edited")
    return None


def _edits_of(step: Step) -> list[Any]:
    assert step.kind not in EXCHANGES
    return list((step.detail.sent or {}).get("set", ()))
