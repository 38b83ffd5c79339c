"""A run's private view of the files, as the executor follows it.

It hands the runtime the past and the changes of skipped steps, finds in the sandbox's layer what
each call has changed, keeps that for a fork, and applies it for a call that was allowed.
"""

from __future__ import annotations

import os
import re
import time
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from playhead.executor import applying
from playhead.executor.answers import Answer
from playhead.executor.file_past import FilePast
from playhead.model.steps import CALLS, Step
from playhead.sandbox.paths import is_under, shown
from playhead.workspace import file_states
from playhead.workspace.contents import Change, Contents
from playhead.workspace.file_changes import OpenCalls, StepChanges
from playhead.workspace.file_states import FileState, Signature, read_state, signature
from playhead.workspace.snapshots import Snapshots

if TYPE_CHECKING:
    from playhead.executor.controller import Controller
    from playhead.executor.launch import Launcher, Surroundings
    from playhead.sandbox.start import Sandbox

_MOST_NAMED, _MOST_EARLIER = 5, 5000
_NOT_OUTPUT = re.compile(r"/\.git/|/\.cache/|^/dev/shm/")


class _Applied(StepChanges):
    """The changes that are to be made real, and what the view had before each."""

    def __init__(self) -> None:
        super().__init__(None)
        self.started_from: dict[str, str | None] = {}  # A digest, or None for the real file.


class PrivateFiles:
    """The controller's lock is held for each call of a method."""

    def __init__(
        self, controller: Controller, sandbox: Sandbox, launcher: Launcher, around: Surroundings
    ) -> None:
        plan, transcript = controller.plan, controller.transcript
        self._controller, self._sandbox, self._layer = controller, sandbox, sandbox.layer
        self._cwd, self._notify = os.path.realpath(launcher.program.cwd), around.notify
        self._past = FilePast(launcher.workspace, plan.tape.recording, launcher.program)
        self._contents = Contents(launcher.workspace, transcript.secrets)
        self._snapshots = Snapshots(launcher.workspace)
        self._run_id = controller.run_id if transcript.is_stored else None
        self._is_debugged, self._began = around.is_debugged, time.time()
        self.is_following = plan.is_fork or bool(plan.policy.permits or plan.policy.rerun)
        self.offer: str | None = None  # At the end: what to tell the user of private changes.
        self._unkept: dict[str, str] = {}
        self._earlier = self._usable(self._past.earlier())
        self.has_past = bool(self._earlier)
        self._due: dict[str | None, list[Change]] = {None: self._earlier}  # To be restored.
        self._restoring: dict[str, str | None] = {}  # Files that it is writing whole, by the step.
        self._appending: dict[str, list[bytes]] = defaultdict(list)  # And what it is appending.
        self._open, self._applied = OpenCalls(), dict[str, _Applied]()
        # A debugger may run a call again. For that: its changes so far, and the tree before them.
        self._tried: dict[str, tuple[StepChanges, str | None]] = {}
        self._ordinary = _Applied()  # Since the last reply: the work of an observed tool, perhaps.
        self._real: dict[str, Signature] = {}  # Each real file, when the run first touched it.
        self._latest: dict[str, Signature] = {}  # Each file of the view that has changed.
        self._digests: dict[str, str] = {}
        self._written: set[str] = set()  # Since the start, by anybody.
        self._since_tree: set[str] = set()
        self._tree = self._past.snapshots["start"] if self._past.snapshots else None
        self._never_applied = [self._past.snapshots["directory"]] if self._past.snapshots else []
        if self._run_id:
            self._keep_start()

    @property
    def missing(self) -> str | None:
        """Name the files whose past could not be kept, which may explain a divergence."""
        named = [f"{shown(path, self._cwd)} ({why})" for path, why in self._unkept.items()]
        return f"These files are today's, and not as they were: {_some(named)}." if named else None

    def _usable(self, changes: list[Change]) -> list[Change]:
        self._unkept |= {
            p: s.data.decode(errors="replace") for p, s in changes if s.kind == "unkept"
        }
        real = self._sandbox.real
        return [
            (p, state) for p, state in changes if state.kind != "unkept" and not is_under(p, real)
        ]

    def _keep_start(self) -> None:
        """A fork starts from its parent's files, and so will a replay of the fork."""
        assert self._run_id
        unkept = [(path, FileState("unkept", why.encode())) for path, why in self._unkept.items()]
        for path, state in (*self._earlier, *unkept):
            self._contents.keep_earlier(self._run_id, path, state, 0)
        if self._tree:
            self._snapshots.changed_tree(self._tree, (), self._run_id, "")
            self._controller.note(extra={"files": self._past.snapshots})

    # What the controller tells of the steps.

    def begins(self, step: Step) -> None:
        if step.kind in CALLS:
            self._look(None)
        elif step.kind == "model":
            self._ordinary = _Applied()

    def leaves_the_past(self, step: Step) -> None:
        if step.kind not in CALLS:
            self._look(None)

    def runs(self, step: Step, *, is_applied: bool) -> None:
        """A tool or process really runs. An observed tool has run already, as ordinary code."""
        self._open.begin(step.id, self._controller.progress.tree.scope(step))
        if step.id in self._tried:
            self._open.calls[step.id] = self._tried[step.id][0]
        if is_applied:
            self._applied[step.id] = _Applied() if step.controlled else self._ordinary
            self._ordinary = self._ordinary if step.controlled else _Applied()

    def skips(self, step: Step, recorded: Step | None, *, also_runs: bool) -> bool:
        """A call is answered for the program. Returns whether it has changes to restore."""
        self._open.begin(step.id, self._controller.progress.tree.scope(step))
        changes = self._usable(self._past.changes(recorded)) if recorded else []
        if due := [c for c in changes if not (also_runs and c[1].kind == "appended")]:
            self._due[step.id] = due
        return bool(due)

    def ends(self, step: Step) -> dict[str, Any]:
        """Give what to add to the step's `extra`."""
        if step.id not in self._open.calls:
            return {}
        self._look(step.id)
        call = self._open.calls.pop(step.id)
        if applied := self._applied.pop(step.id, None):
            self._apply(step, applied)
        if not (call.changes and self._run_id):
            return {}
        extra = call.extra(self._cwd, self._contents.keep_changes(self._run_id, call.changes))
        before, after = self._tried.get(step.id, (call, self._tree))[1], self._next_tree()
        if self._is_debugged:
            self._tried[step.id] = call, before
        if before and after and before != after:
            changes = self._snapshots.changes(before, after)
            extra["files"] = {"before": before, "after": after, "changes": changes}
        return extra

    # What the runtime and the kernel tell of the files.

    def restore(self, step_id: str | None) -> Answer:
        changes = self._due.pop(step_id, [])
        for path, state in changes:
            self._real.setdefault(path, signature(path))
            existed = self._latest.get(path, self._real[path]) is not None
            self._open.credit(step_id, path, state, existed)
            if state.kind == "appended":
                self._appending[path].append(state.data)
                self._open.opened(path, appends=True)
            else:
                self._restoring[path] = step_id
        files = [(path, state.kind, state.mode, len(state.data)) for path, state in changes]
        return {"do": "live", "files": files}, b"".join(state.data for _, state in changes)

    def restored(self, step_id: str | None) -> None:
        self._look(step_id, is_restored=True)
        self._restoring = {path: by for path, by in self._restoring.items() if by != step_id}
        if step_id is None:
            self._written.clear()
            self._since_tree.clear()

    def touched(self, path: str, appends: bool) -> None:
        path = file_states.main_file(path)
        self._real.setdefault(path, signature(path))
        self._open.opened(path, appends)

    def opened_by(self, path: str, call: str | None, appends: bool) -> None:
        if path in self._real and signature(copy := self._layer.upper + path):
            self._look_at(path, signature(copy), None)
        self.touched(path, appends)
        self._open.openers[path] = call

    # Finding the changes.

    def _look(self, ending: str | None, *, is_restored: bool = False) -> None:
        if not self.is_following:
            return
        upper, found = self._layer.upper, dict[str, Signature]()
        for path, entry in self._layer.listing().items():
            place = upper + path if entry else path
            if file_states.main_file(place) == place and not is_under(
                path, [self._sandbox.directory]
            ):
                found[path] = entry and signature(place, entry)
        found |= {path: signature(path) for path in self._latest if path not in found}
        for path in sorted(found):
            if is_restored and found[path] in (None, signature("/")):
                self._restoring.setdefault(path, ending)  # It was made or deleted on the way.
            self._look_at(path, found[path], ending)
        self._open.looked()

    def _look_at(self, path: str, found: Signature, ending: str | None) -> None:
        if path not in self._real:
            self._real[path] = signature(path)
        before = self._latest.get(path, self._real[path])
        if found == before:
            return
        if path not in self._latest and self._run_id:
            is_kept = len(self._latest) < _MOST_EARLIER
            earlier = (
                read_state(path) if is_kept else FileState("unkept", b"the run changed too many")
            )
            if not (earlier.kind == "unkept" and path in self._restoring):
                self._contents.keep_earlier(self._run_id, path, earlier, time.time())
        place, started_from = self._layer.upper + path, self._digests.get(path)
        self._latest[path] = found
        self._written.add(path)
        self._since_tree.add(path)
        size = file_states.size_in(before)
        appended = path in self._open.appending and found and file_states.size_in(found) >= size
        self._digests[path] = (
            "appended to" if appended and size > 1 << 16 else applying.digest(place)
        )
        if path in self._restoring:
            return
        state = read_state(place, appended_after=size if appended else None)
        if state.kind == "appended" and path in self._appending:
            state = self._less_restored(path, state)
            if not state.data:
                return
        owner = self._open.owner(path, ending)
        self._open.credit(owner, path, state, existed=before is not None)
        while owner and owner not in self._applied and owner in self._open.calls:
            owner = self._open.calls[owner].outer
        if owner is None and self._controller.progress.forked_at and state.kind != "directory":
            self._controller.progress.changed_files.add(shown(path, self._cwd))
        if applied := self._applied.get(owner) if owner else self._ordinary:
            # A tail that cannot be read must not be taken for the whole file.
            is_lost = appended and state.kind == "unkept"
            applied.started_from.setdefault(path, "unknown" if is_lost else started_from)
            applied.add(path, state, existed=before is not None)

    def _less_restored(self, path: str, state: FileState) -> FileState:
        """A call that really runs may append beside one that is skipped. Only its part counts."""
        for data in list(self._appending[path]):
            if data in state.data:
                self._appending[path].remove(data)
                state = state._replace(data=state.data.replace(data, b"", 1))
        return state

    # Keeping and applying them.

    def _apply(self, step: Step, applied: _Applied) -> None:
        def is_as_started(path: str) -> bool:
            digest = applied.started_from[path]
            return (
                applying.digest(path) == digest if digest else signature(path) == self._real[path]
            )

        changes = [each for each in applied.changes if not is_under(each[0], self._never_applied)]
        kept = applying.apply(changes, is_as_started, lambda path: self._layer.upper + path)
        if named := [shown(path, self._cwd) for path in kept if not os.path.isdir(path)]:
            way_out = (
                f"\n  To get them: playhead files {self._run_id} -o DIR" if self._run_id else ""
            )
            self._notify(
                f"these changes by {step.name} stay private, since the real files are not what "
                f"it started from: {_some(named)}.{way_out}"
            )

    def _next_tree(self) -> str | None:
        """With `--files`: give the snapshot of the directory as it is in the view."""
        if self._past.snapshots and self._tree and self._run_id:
            directory = self._past.snapshots["directory"]
            inside = sorted(path for path in self._since_tree if is_under(path, [directory]))
            changes = [(shown(path, directory), self._state(path)) for path in inside]
            index = os.path.join(self._sandbox.directory, "index")
            self._tree = self._snapshots.changed_tree(self._tree, changes, self._run_id, index)
            self._since_tree.clear()
        return self._tree

    def _state(self, path: str) -> FileState:
        return read_state(self._layer.upper + path) if self._latest[path] else file_states.ABSENT

    def finish(self) -> dict[str, Any]:
        """The program has ended. Give what to add to the run's `extra`."""
        self._look(None)
        for path in self._sandbox.real:  # An overlay cannot show a path that was not there yet.
            if not os.path.lexists(path):
                made = [(p, self._state(p)) for p in sorted(self._latest) if is_under(p, [path])]
                applying.apply(made, lambda _: True, lambda each: self._layer.upper + each)
        if not self._run_id:
            return {}
        extra: dict[str, Any] = {"files_at_end": self._next_tree()} if self._tree else {}
        written = StepChanges(None)
        earlier = dict(self._earlier)
        for path in sorted(path for path in self._written if not _NOT_OUTPUT.search(path)):
            existed = earlier[path].kind != "absent" if path in earlier else bool(self._real[path])
            written.add(path, self._state(path), existed)
        if listed := written.listed(self._cwd):
            list_id = self._contents.keep_changes(self._run_id, written.changes)
            extra["written"] = {"changes": listed, "list": list_id, "directory": self._cwd}
        return extra | self._make_offer(written.changes, earlier) if self._is_debugged else extra

    def _make_offer(self, written: list[Change], earlier: dict[str, FileState]) -> dict[str, Any]:
        """After a rewind, the files that the program changed outside any call are still private.

        One is offered only if the real file is the work of the session's first start, or has not
        changed since this start began.
        """
        assert self._run_id
        parent = self._controller.plan.tape.recording.run
        until = parent.extra.get("real_until") or parent.ended_at or self._began
        offered = [
            (path, state)
            for path, state in written
            if state.kind in ("file", "absent")
            and not (os.path.isdir(path) or is_under(path, self._never_applied))
            and not file_states.is_same(read_state(path), state)
            and applying.changed_at(path) <= (until if path in earlier else self._began)
        ]
        if not offered:
            return {"real_until": until}
        names = _some([shown(path, self._cwd) for path, _ in offered])
        self.offer = (
            f"the program changed these files only in its private view: {names}.\n"
            f"  To make the changes real: playhead files {self._run_id} --apply"
        )
        return {"real_until": until, "offered": self._contents.keep_changes(self._run_id, offered)}


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
