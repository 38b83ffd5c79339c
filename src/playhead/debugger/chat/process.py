"""Runs a chat's program, either from the start or from the end of an earlier turn."""

from __future__ import annotations

import contextlib
import os
import re
import threading
import time
from dataclasses import replace

from playhead.changes.ledger import RunTree
from playhead.debugger.chat.debugger import ChatDebugger
from playhead.debugger.chat.hooks import ChatHooks
from playhead.debugger.chat.turns import Turn
from playhead.executor.execute import execute, last_line
from playhead.executor.fork import begin_fork
from playhead.executor.launch import CommandLauncher, RunIO, program_for
from playhead.executor.plan import ForkSpec, tape_of
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program, Recording, Run
from playhead.replay.plan import Plan
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

_EXIT_SECONDS = 3  # For a program that waits for a message to tidy up and exit.
_FRAME = re.compile(r'^[ |]*File "([^"<]+)", line (\d+)(?:, in (.+))?$', re.MULTILINE)


class ChatProcess:
    """One start of a chat's program, which a thread of its own drives."""

    def __init__(
        self, workspace: Workspace, program: Program, past: Recording, debugger: ChatDebugger
    ) -> None:
        self._workspace, self._program = workspace, program
        self._settings = load_settings(program.cwd)
        tape = tape_of(RunView(past), self._settings)
        plan = Plan(tape=tape, is_fork=True, inherited=past.run.rewrites)
        transcript = begin_fork(workspace, plan, ForkSpec(), program)
        tree = RunTree(workspace, past.run.id or transcript.run_id)
        self.hooks = ChatHooks(plan, transcript, tree, debugger)
        self.run = self.hooks.run
        self.problem: str | None = None
        self.offer: str | None = None  # Of the files that a branch has changed in private.
        self._cancel = threading.Event()
        self._thread = threading.Thread(target=self._drive, daemon=True)

    @classmethod
    def fresh(
        cls, workspace: Workspace, program: Program, name: str, chat: str, debugger: ChatDebugger
    ) -> ChatProcess:
        """Start the program for a new chat."""
        past = Recording(run=Run(id="", name=name, session=chat, extra={"chat": True}))
        process = cls(workspace, program, past, debugger)
        process._thread.start()
        return process

    @classmethod
    def after(
        cls, workspace: Workspace, turn: Turn, past: Recording, debugger: ChatDebugger
    ) -> ChatProcess:
        """Start the program, and replay `past` to bring it to the end of a turn."""
        process = cls(workspace, program_for(past.run, ()), past, debugger)
        process.run.controller.note(
            extra={"goes_on_from": turn.index}, parent_step=len(past.steps) or None
        )
        process._thread.start()
        return process

    @property
    def is_running(self) -> bool:
        """Whether the program runs, or its run is still being saved."""
        return self._thread.is_alive()

    def end(self) -> None:
        """End the program, and wait until its run is saved."""
        was_waiting = self.hooks.is_waiting
        self.hooks.leave()
        self._thread.join(_EXIT_SECONDS if was_waiting else 0)
        self._cancel.set()
        self._thread.join()

    def _drive(self) -> None:
        controller = self.run.controller
        launcher = CommandLauncher(self._program, self._workspace, self._settings)
        try:
            ended = execute(controller, launcher, RunIO(cancel=self._cancel, is_debugged=True))
            fields = ended.run_fields()
            if ended.outcome == "done" and ended.exit_code:
                said = (
                    last_line(ended.stderr) or f"The program ended with status {ended.exit_code}."
                )
                fields["reason"] = said + _crash_site(ended.stderr, self._program.cwd)
        except PlayheadError as error:
            fields = {"status": "error", "reason": str(error), "ended_at": time.time()}
        self.hooks.leave()
        self.run.is_over.set()
        if not self.hooks.is_live and fields["reason"]:
            self.problem = f"The program could not be brought back to that turn. {fields['reason']}"
        self.offer = controller.files.offer if controller.files else None
        with contextlib.suppress(PlayheadError), contextlib.closing(controller.transcript):
            controller.note(**fields)


def _crash_site(stderr: str, directory: str) -> str:
    """Return a line that names the last frame of a traceback in the program's own files, if any."""
    for path, line, function in reversed(_FRAME.findall(stderr)):
        name = os.path.relpath(os.path.join(directory, path), directory)
        if not name.startswith("..") and "site-packages" not in name:
            return f"\nat {name}:{line}" + (f", in {function}" if function else "")
    return ""


def past_of(turn: Turn) -> Recording:
    """Return a turn's run up to the end of that turn.

    Raise PlayheadError if going there would run a tool again.
    """
    view = turn.view
    count = turn.steps[-1].n if turn.steps else 0
    past = replace(view.recording, steps=view.steps[:count])
    later = view.steps[count:]
    tools = [step for step in past.steps if step.kind == "tool" and not step.extra.get("entered")]
    around = list(view.ancestors(later[0])) if later else []
    for tool in tools:
        if tool in around or tool.status == "incomplete" or "SystemExit" in str(tool.error):
            raise PlayheadError(
                f"That question came from inside {tool.name}, which would have to run again.",
                "Go on from the reply before it.",
            )
    return past
