"""A run's private view of the files, as the executor follows it.

It hands the runtime the past and the changes of skipped steps, finds in the sandbox's layer what
each call has changed, and applies that for a call that was allowed.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from playhead.changes import apply_changes
from playhead.changes.file_past import FilePast, refilled, todays
from playhead.changes.fork_files import ForkFiles
from playhead.changes.written import Reruns
from playhead.journal.frames import dump_json
from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS, Step, is_unskippable
from playhead.redact.secrets import Secrets
from playhead.replay import unskippable
from playhead.replay.directives import Answer
from playhead.sandbox.writer import write_into
from playhead.workspace import file_states
from playhead.workspace.agent_state import is_own
from playhead.workspace.contents import Change, Contents
from playhead.workspace.file_changes import OpenCalls, StepChanges
from playhead.workspace.file_states import FileState, Signature, read_state, signature
from playhead.workspace.location import upwards
from playhead.workspace.paths import is_under, shown, some
from playhead.workspace.snapshots import Snapshots

if TYPE_CHECKING:
    from playhead.executor.controller import Controller
    from playhead.executor.launch import Launcher, RunIO
    from playhead.protocol import RunExtra, StepExtra
    from playhead.sandbox.start import Sandbox

_GIT_INDEX = "/.git/index"
_NOT_OUTPUT = re.compile(r"/\.git/|/\.cache/|^/dev/shm/")


class _Applied(StepChanges):
    """The changes that are to be made real, and what the view had before each."""

    def __init__(self) -> None:
        super().__init__(None)
        self.started_from: dict[str, str | None] = {}  # A digest, or None for the real file.
        self.unopened: set[str] = set()  # Changed through a descriptor that was open already.
        self.contested: set[str] = set()  # Perhaps by another call, which was not allowed to.


class PrivateFiles:
    """Follows the changes to one run's private view.

    The controller's lock is held for each call of a method.
    """

    def __init__(
        self, controller: Controller, sandbox: Sandbox, launcher: Launcher, run_io: RunIO
    ) -> None:
        plan, self._secrets = controller.plan, controller.transcript.secrets or Secrets()
        self._controller, self._sandbox, self._layer = controller, sandbox, sandbox.layer
        self._cwd, self._notify = os.path.realpath(launcher.program.cwd), run_io.notify
        self._past = FilePast(launcher.workspace, plan.tape.recording, launcher.program)
        self._agents = unskippable.agents_of(plan.tape, launcher.program)
        self._is_debugged = run_io.is_debugged
        self.is_following = plan.is_fork or bool(plan.policy.permits or plan.policy.rerun)
        self._unkept: dict[str, str] = {}
        self._has_placeholders = False
        earlier, self.checkout = self._past.earlier(), run_io.checkout
        if self.checkout:
            earlier = self.checkout.over(earlier)
            controller.note(environment={"git_commit": self.checkout.commit, "git_changes": None})
        self._earlier = dict(earlier)
        # What is to be restored, by the step. The start is None.
        self._due: dict[str | None, list[Change]] = {None: self._restorable(earlier)}
        self.has_past = bool(self._due[None])
        self._restoring: dict[str, str | None] = {}  # Files that it is writing whole, by the step.
        self._appending: dict[str, list[bytes]] = defaultdict(list)  # And what it is appending.
        self._open, self._applied = OpenCalls(), dict[str, _Applied]()
        self._tried: dict[str, StepChanges] = {}  # Calls that a debugger may run again.
        self._ordinary = _Applied()  # Since the last reply: the work of an observed tool, perhaps.
        self._real: dict[str, Signature] = {}  # Each real file, when the run first touched it.
        self._latest: dict[str, Signature] = {}  # Each file of the view that has changed.
        self._digests: dict[str, str] = {}
        self._touched: set[str] = set()  # Since the last look.
        self._written: set[str] = set()  # Since the start, by anybody.
        self.reruns = Reruns()
        self._kept: ForkFiles | None = None
        if controller.transcript.is_stored:
            stores = Contents(launcher.workspace, self._secrets), Snapshots(launcher.workspace)
            index = os.path.join(sandbox.directory, "index")
            self._kept = ForkFiles(
                controller.run_id, stores, self._past, self._cwd, self._state, index
            )
            self._kept.keep_start(each for each in earlier if not is_under(each[0], sandbox.real))
            if self._past.snapshots:
                controller.note(extra={"files": self._past.snapshots})

    @property
    def offer(self) -> str | None:
        """The message that offers the user a debug session's private changes, if it has any."""
        return self._kept.offer if self._kept else None

    @property
    def missing(self) -> str | None:
        """Name the files whose past could not be kept, which may explain a divergence.

        Git's index is none of them: even `git status` rewrites it.
        """
        unkept = (each for each in self._unkept.items() if not each[0].endswith(_GIT_INDEX))
        named = [f"{shown(path, self._cwd)} ({why})" for path, why in unkept]
        return f"These files are today's, and not as they were: {some(named)}." if named else None

    def _restorable(self, changes: list[Change]) -> list[Change]:
        """Return the changes that can be restored in the view.

        A file that was not kept is today's, and is brought back if the past has hidden it.
        """
        found: list[Change] = []
        for path, state in changes:
            if is_under(path, self._sandbox.real):
                continue
            if state.kind != "unkept":
                found.append((path, state := refilled(path, state, self._secrets)))
                self._has_placeholders |= apply_changes.is_redacted(state)
                continue
            self._unkept[path] = state.data.decode(errors="replace")
            pasts = (self._earlier.get(each) for each in upwards(path))
            if any(past and past.kind != "unkept" for past in pasts):
                found += todays(path) or ()
        return found

    # What the controller tells of the steps.

    def begins(self, step: Step) -> None:
        """Note that a step begins, and credit the changes that were made before a call."""
        if step.kind in CALLS:
            self._look(None)
        elif step.kind == "model":
            self._ordinary = _Applied()

    def leaves_the_past(self, step: Step) -> None:
        """Credit the changes made so far, as the fork leaves the past at this step."""
        if step.kind not in CALLS:
            self._look(None)

    def runs(self, step: Step, *, is_applied: bool) -> None:
        """Start following a tool or process that really runs.

        An observed tool has run already, as ordinary code.
        """
        naming = dump_json(step.detail.asked) if is_unskippable(step) else b""
        self._open.begin(step.id, self._controller.progress.tree.scope(step), naming)
        if step.id in self._tried:
            self._open.calls[step.id] = self._tried[step.id]
        if is_applied:
            self._applied[step.id] = _Applied() if step.controlled else self._ordinary
            self._ordinary = self._ordinary if step.controlled else _Applied()

    def skips(self, step: Step, recorded: Step | None, *, also_runs: bool) -> bool:
        """Prepare a call that is answered for the program.

        Return whether it has changes to restore.
        """
        self._open.begin(step.id, self._controller.progress.tree.scope(step))
        changes = self._past.changes(recorded) if recorded else []
        changes = [c for c in changes if not (also_runs and c[1].kind in ("appended", "unkept"))]
        self._due[step.id] = due = self._restorable(changes)
        for path, state in changes:
            if state.kind == "unkept":
                self._open.credit(step.id, path, state, existed=True)
        return bool(due)

    def runs_again(self, step: Step, recorded: Step | None) -> None:
        """Start following an unskippable tool. It is to leave the files as `recorded` did."""
        self.runs(step, is_applied=False)
        changes = self._past.changes(recorded) if recorded else []
        self.reruns.steps |= {recorded.id} if recorded else set()
        self._due[step.id] = [c for c in changes if c[1].kind not in ("appended", "unkept")]

    def catch_up(self, step_id: str | None, pid: int) -> None:
        """Restore files from outside, for a program with no runtime: its past, or a tool's work.

        A tool that has run again has made most of its changes itself.
        """
        due = self._due.pop(step_id, [])
        if step_id:
            due = [each for each in due if self._lacks(*each)]
            for path, state in due:
                self.reruns.replaced[path].append((read_state(self._layer.locate(path)), state))
        if due:
            self._due[step_id] = due
            self.restore(step_id)
            self.restored(step_id, write_into(pid, due))

    def _lacks(self, path: str, state: FileState) -> bool:
        if path.endswith(_GIT_INDEX) or is_under(path, self._sandbox.real):
            return False
        now = read_state(self._layer.locate(path), is_kept=False)
        return not (file_states.is_same(now, state) or apply_changes.is_redacted(state))

    def stage(self, key: str, read: Callable[[FilePast], list[Change]]) -> bool:
        """Have changes ready for the runtime to restore, and return whether there are any."""
        self._due[key] = self._restorable(read(self._past))
        return bool(self._due[key])

    def ends(self, step: Step, own_files: list[str] | None) -> StepExtra:
        """Finish following a call, apply it if it was allowed, and return its `extra`.

        Beside other threads, a tool says which of the files that were open already it can get at.
        """
        if step.id not in self._open.calls:
            return {}
        self._look(step.id)
        if is_unskippable(step) and unskippable.runs_alone(self._controller.progress, step):
            self.catch_up(step.id, self._sandbox.members.first)
        call = self._open.calls.pop(step.id)
        if applied := self._applied.pop(step.id, None):
            if own_files is not None:
                applied.contested |= applied.unopened - set(map(self._layer.in_view, own_files))
            self._apply(step, applied)
        if not (call.changes and self._kept):
            return {}
        if self._is_debugged:
            self._tried[step.id] = call
        return self._kept.of_step(step.id, call)

    # What the runtime and the kernel tell of the files.

    def restore(self, step_id: str | None) -> Answer:
        """Return the directive that restores a skipped step's files, or for None the run's past."""
        changes = self._due.pop(step_id, [])
        for path, state in changes:
            self._real.setdefault(path, signature(path))
            existed = self._latest.get(path, self._real[path]) is not None
            if not is_under(path, self._unkept):
                self._open.credit(step_id, path, state, existed)
            if state.kind == "appended":
                self._appending[path].append(state.data)
                self.touched(path, appends=True)
            else:
                self._restoring[path] = step_id
        files = [
            (path, state.kind, state.mode, state.modified, len(state.data))
            for path, state in changes
        ]
        return {"do": "live", "files": files}, b"".join(state.data for _, state in changes)

    def restored(self, step_id: str | None, failed: dict[str, str]) -> None:
        """Note that the runtime has restored files, and which ones it could not."""
        self._unkept |= failed
        for path in failed.keys() & dict(self.checkout.changes if self.checkout else ()).keys():
            raise PlayheadError(f"{shown(path, self._cwd)} is not the commit's: {failed[path]}.")
        self._look(step_id, is_restored=True)
        self._restoring = {path: by for path, by in self._restoring.items() if by != step_id}
        if step_id is None:
            self._written.clear()
            if self._kept:
                self._kept.at_start()

    def touched(self, path: str, appends: bool, call: str | None = None) -> None:
        """Note that a file is about to change.

        `call` is the running call that started the process which changes it, if any.
        """
        path = file_states.main_file(path)
        self._real.setdefault(path, signature(path))
        self._touched.add(path)
        latest = self._latest.get(path, self._real[path])
        self._open.opened(path, appends, self._layer.locate(path), latest)
        if call:
            self._open.openers[path] = call

    def opened_by(self, path: str, call: str | None, appends: bool) -> None:
        """Note which call opens a file for writing, after crediting its earlier changes."""
        if path in self._real and signature(copy := self._layer.upper + path):
            self._look_at(path, signature(copy), None)
        self.touched(path, appends)
        self._open.openers[path] = call

    # Finding the changes.

    def _look(
        self, ending: str | None, *, is_restored: bool = False, is_last: bool = False
    ) -> None:
        """Scan the layer, and credit each change since the last scan."""
        if not self.is_following:
            return
        # There the kernel tells of each file before it changes, and most runs change none.
        if self._sandbox.level == "sandbox" and not (self._real or self._applied or is_last):
            self._open.looked()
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
        self._touched.clear()

    def _look_at(self, path: str, found: Signature, ending: str | None) -> None:
        if path not in self._real:
            self._real[path] = signature(path)
        before = self._latest.get(path, self._real[path])
        if found == before:
            return
        if self._kept:
            self._kept.changed(path)
            if path not in self._latest:
                self._kept.keep_earlier(path, is_restored=path in self._restoring)
        place, started_from = self._layer.upper + path, self._digests.get(path)
        self._latest[path] = found
        self._written.add(path)
        size = self._open.appended_after(path, place, before, found)
        self._digests[path] = (
            "appended to" if (size or 0) > 1 << 16 else apply_changes.digest(place)
        )
        if is_own(path, self._agents, self._cwd):
            self._written.discard(path)
            return
        if path in self._restoring:
            return
        state = read_state(place, appended_after=size, is_kept=False)
        if state.kind == "appended" and path in self._appending:
            state = self._less_restored(path, state)
            if not state.data:
                return
        owner, existed = self._open.owner(path, ending), before is not None
        self._open.credit(owner, path, file_states.checked(state, path), existed)
        if owner is None and self._controller.progress.forked_at and state.kind != "directory":
            self._controller.progress.changed_files.add(shown(path, self._cwd))
        if applied := self._applied_around(owner) if owner else self._ordinary:
            # A tail that cannot be read must not be taken for the whole file.
            is_lost = size is not None and state.kind == "unkept"
            applied.started_from.setdefault(path, "unknown" if is_lost else started_from)
            applied.add(path, state, existed)
            if owner and path not in self._open.openers and state.kind != "directory":
                if path not in self._touched and existed and found:
                    applied.unopened.add(path)
                if self._controller.progress.confined(self._controller.plan):
                    applied.contested.add(path)

    def _applied_around(self, call: str | None) -> _Applied | None:
        while call and call not in self._applied and call in self._open.calls:
            call = self._open.calls[call].outer
        return self._applied.get(call or "")

    def _less_restored(self, path: str, state: FileState) -> FileState:
        """Return appended bytes without those that a skipped call restored.

        A call that really runs may append beside one that is skipped. Only its part counts.
        """
        for data in list(self._appending[path]):
            if data in state.data:
                self._appending[path].remove(data)
                state = state._replace(data=state.data.replace(data, b"", 1))
        return state

    def _state(self, path: str) -> FileState:
        return read_state(self._layer.upper + path) if self._latest[path] else file_states.ABSENT

    # Applying and keeping them.

    def _apply(self, step: Step, applied: _Applied) -> None:
        """Make an allowed call's changes real, and tell the user of those that stay private."""

        def is_as_started(path: str) -> bool:
            digest = applied.started_from[path]
            return (
                apply_changes.digest(path) == digest
                if digest
                else signature(path) == self._real[path]
            )

        never = [self._past.snapshots["directory"]] if self._past.snapshots else []
        never += [self.checkout.root] if self.checkout else []
        changes = [each for each in applied.changes if not is_under(each[0], never)]
        kept = apply_changes.apply(
            [each for each in changes if each[0] not in applied.contested],
            is_as_started,
            lambda path: self._layer.upper + path,
            has_placeholders=self._has_placeholders,
        )
        contested = [path for path, _ in changes if path in applied.contested]
        why = "the real files are not what it started from"
        self._tell(kept, f"by {step.name} stay private, since {why}")
        self._tell(contested, f"stay private, since other code than {step.name} may have made them")

    def _tell(self, paths: list[str], why: str) -> None:
        if named := [shown(path, self._cwd) for path in paths if not os.path.isdir(path)]:
            way_out = f"\n  To get them: playhead files {self._controller.run_id} -o DIR"
            self._notify(f"these changes {why}: {some(named)}.{way_out if self._kept else ''}")

    def finish(self) -> RunExtra:
        """Take the last changes of a program that has ended, and return the run's `extra`."""
        self._look(None, is_last=True)
        for path in self._sandbox.real:  # An overlay cannot show a path that was not there yet.
            if not os.path.lexists(path):
                made = [(p, self._state(p)) for p in sorted(self._latest) if is_under(p, [path])]
                apply_changes.apply(made, lambda _: True, lambda each: self._layer.upper + each)
        if not self._kept:
            return {}
        written = StepChanges(None)
        past = {path: state for path, state in self._earlier.items() if state.kind != "unkept"}
        for path in sorted(path for path in self._written if not _NOT_OUTPUT.search(path)):
            existed = past[path].kind != "absent" if path in past else bool(self._real[path])
            written.add(path, self._state(path), existed)
        parent = self._controller.plan.tape.recording.run
        offer = (
            self._kept.make_offer(written.changes, parent, set(past)) if self._is_debugged else {}
        )
        return self._kept.of_run(written) | offer
