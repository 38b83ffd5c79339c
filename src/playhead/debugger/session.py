"""A debug session, which starts the program and starts it again for each rewind."""

from __future__ import annotations

import contextlib
import threading
from typing import TYPE_CHECKING

from playhead.archive.summary import not_a_whole_session
from playhead.changes.ledger import RunTree
from playhead.debugger.hooks import DebugHooks
from playhead.debugger.interface import Debugger
from playhead.debugger.options import DebugOptions
from playhead.debugger.routes import Route, route_by_name
from playhead.debugger.run import DebugRun
from playhead.debugger.state import EndingDocument
from playhead.executor import reports
from playhead.executor.execute import Ending, execute
from playhead.executor.fork import begin_fork
from playhead.executor.launch import CommandLauncher, RunIO, program_for
from playhead.executor.plan import ForkSpec, parse_policy, tape_of
from playhead.inspector.view import SESSION, RunView
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program, Recording, Run
from playhead.recorder.program import parse_program, program_name, request_of
from playhead.replay.plan import Plan
from playhead.warm.start import expecting_more
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.debugger.attach import AttachedLauncher

_TOOL_GRACE = 10.0  # Seconds for which a rewind waits for tools that are running.


class DebugSession(Debugger):
    """Runs a program, or a recording of one, under the debugger.

    The constructor starts the program. If it raises PlayheadError, nothing has run.
    """

    def __init__(
        self, workspace: Workspace, options: DebugOptions, attached: AttachedLauncher | None = None
    ) -> None:
        super().__init__(options)
        self._workspace, self._attached = workspace, attached
        self._program, route = self._plan()
        self._settings = load_settings(self._program.cwd)
        self._tree: RunTree | None = None
        self._begin(route)

    def close(self) -> None:
        """Quit, and wait until the run is saved."""
        self._leave(None)
        with self._stops.changed:
            self._stops.changed.wait_for(lambda: self._ending is not None)

    def _plan(self) -> tuple[Program, Route]:
        options, source = self.options, self.options.source
        if source is None:
            program = options.known_program or _parsed(options.program)
            entry = None if request_of(program) else program.entry
            name = program_name({"entry": entry, "command": program.command})
            return program, Route(recording=Recording(run=Run(id="", name=name)))
        if source.run.id.startswith(SESSION):
            raise not_a_whole_session(source.run.id.removeprefix(SESSION))
        if source.run.status == "running":
            raise PlayheadError(
                f"Run {source.run.id} is still being recorded.", "Debug it when it has ended."
            )
        program = program_for(source.run, options.program)
        for caution in reports.cautions(source):
            self._stops.note(caution)
        if options.at is None and (options.step or options.breakpoints):
            return program, Route(recording=source.recording)
        return program, route_by_name(source, options.at or "before 1", "from the recording")

    def _begin(self, route: Route) -> None:
        stops = self._stops
        run = self._new_run(route)
        with stops.changed:
            self._run, self._ending, self._next, stops.terminal = run, None, None, None
            self._runs.append(run.id)
            stops.publish()
        threading.Thread(target=self._drive, args=(run,), daemon=True).start()

    def _new_run(self, route: Route) -> DebugRun:
        options, settings = self.options, self._settings
        is_first = options.is_live and not route.recording.run.id
        allow = ("all",) if is_first else (*settings.permits, *options.allow)
        plan = Plan(
            tape=tape_of(RunView(route.recording), settings),
            is_fork=True,
            inherited=route.recording.run.rewrites,
            rewrites=route.rewrites,
            policy=parse_policy(allow),
        )
        transcript = begin_fork(self._workspace, plan, ForkSpec(), self._program)
        transcript.note(parent_step=route.target and route.target.n, extra={"debugged": True})
        if self._tree is None:
            self._tree = RunTree(self._workspace, route.recording.run.id or transcript.run_id)
            self._tree.remember(route.recording)
        else:
            self._tree.remember(self._begun.so_far.view().recording)
        run = DebugRun(plan, transcript, route, self._stops, self._tree, options)
        run.controller.hooks.append(DebugHooks(run))
        return run

    def _drive(self, run: DebugRun) -> None:
        try:
            attached = self._attached
            ended = self._execute(run)
            run.is_over.set()
            ending = run.finish(ended, exit_is_known=attached is None)
            self._attached = None
            with self._stops.changed:
                if self._next is None:
                    if run.controller.files and (offer := run.controller.files.offer):
                        self._stops.note(offer)
                    self._end(run, ending)
                    return
                self._begin(self._next)
        except Exception as error:  # The front end must not wait for ever.
            report = str(error) if isinstance(error, PlayheadError) else repr(error)
            with contextlib.suppress(PlayheadError):
                run.controller.note(status="error", reason=report)
                run.controller.transcript.close()
            self._end(run, {"outcome": "misuse", "exit_code": None, "report": report, "stderr": ""})

    def _execute(self, run: DebugRun) -> Ending:
        run_io = RunIO(
            streams="shared" if self.options.shares_terminal else "none",
            notify=self._stops.note,
            cancel=run.cancel,
            is_debugged=True,
        )
        launcher = self._attached or CommandLauncher(self._program, self._workspace, self._settings)
        with expecting_more():  # Each rewind starts the program again.
            return execute(run.controller, launcher, run_io)

    def _end(self, run: DebugRun, ending: EndingDocument) -> None:
        stops = self._stops
        with stops.changed:
            if ending["outcome"] == "done" and stops.move != "continue":
                for point in stops.breakpoints.values():
                    if point.name and not (point.hits or point.is_mark):
                        stops.note(f"the breakpoint {point.spec} was never reached.")
            self._ending, self._next = ending, None
            run.leave()

    def _leave(self, route: Route | None) -> None:
        stops = self._stops
        with stops.changed:
            run = self._begun
            if self._ending:
                if route:
                    self._begin(route)
                return
            self._next = route
            run.leave()
        threading.Thread(target=self._end_program, args=(run,), daemon=True).start()

    def _end_program(self, run: DebugRun) -> None:
        run.let_tools_end(lambda: self._next is None, _TOOL_GRACE)
        if attached := self._attached:
            attached.end_program()
        run.cancel.set()


def _parsed(words: tuple[str, ...]) -> Program:
    return Program.from_json(parse_program(words))
