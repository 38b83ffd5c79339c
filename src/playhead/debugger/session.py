"""A debugger that starts the program itself, and again for each rewind."""

from __future__ import annotations

import contextlib
import threading
from typing import TYPE_CHECKING

from playhead.archive.summary import not_a_whole_session
from playhead.debugger import starts
from playhead.debugger.commands import Debugger
from playhead.debugger.options import Options
from playhead.debugger.rewind import CallsMade, Route, route_by_name
from playhead.debugger.state import EndingDocument
from playhead.debugger.stepping import Stepping
from playhead.executor import reports
from playhead.executor.execute import Ending, execute
from playhead.executor.launch import ColdLauncher, Surroundings, program_for
from playhead.executor.program import parse_program, program_name, request_of
from playhead.inspector.view import SESSION
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program, Recording, Run
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.debugger.attach import Attached

_TOOL_GRACE = 10.0  # Seconds for which a rewind waits for tools that are running.


class Session(Debugger):
    """The constructor raises PlayheadError before anything has run."""

    def __init__(
        self, workspace: Workspace, options: Options, attached: Attached | None = None
    ) -> None:
        super().__init__(options)
        self._workspace, self._attached = workspace, attached
        self._program, route = self._plan()
        self._settings = load_settings(self._program.cwd)
        self._made = CallsMade(options.source.recording if options.source else None)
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
        start = starts.begin(
            self._workspace, self._program, self._settings, route, self.options, stops, self._made
        )
        with stops.changed:
            self._start, self._ending, self._next, stops.terminal = start, None, None, None
            self._runs.append(start.run_id)
            stops.publish()
        threading.Thread(target=self._drive, args=(start,), daemon=True).start()

    def _drive(self, start: Stepping) -> None:
        try:
            attached = self._attached
            ended = self._run(start)
            start.is_over.set()
            ending = starts.finish(start, ended, exit_is_known=attached is None)
            self._attached = None
            with self._stops.changed:
                if self._next is None:
                    if start.files and (offer := start.files.offer):
                        self._stops.note(offer)
                    self._end(start, ending)
                    return
                self._begin(self._next)
        except Exception as error:  # The front end must not wait for ever.
            report = str(error) if isinstance(error, PlayheadError) else repr(error)
            with contextlib.suppress(PlayheadError):
                start.note(status="error", reason=report)
                start.transcript.close()
            self._end(
                start, {"outcome": "misuse", "exit_code": None, "report": report, "stderr": ""}
            )

    def _run(self, start: Stepping) -> Ending:
        around = Surroundings(
            streams="shared" if self.options.shares_terminal else "none",
            notify=self._stops.note,
            cancel=start.cancel,
            is_debugged=True,
        )
        launcher = self._attached or ColdLauncher(self._program, self._workspace, self._settings)
        return execute(start, launcher, around)

    def _end(self, start: Stepping, ending: EndingDocument) -> None:
        stops = self._stops
        with stops.changed:
            if ending["outcome"] == "done" and stops.move != "continue":
                for point in stops.breakpoints.values():
                    if point.name and not (point.hits or point.is_mark):
                        stops.note(f"the breakpoint {point.spec} was never reached.")
            self._ending, self._next = ending, None
            start.leave()

    def _leave(self, route: Route | None) -> None:
        stops = self._stops
        with stops.changed:
            start = self._start
            if self._ending:
                if route:
                    self._begin(route)
                return
            self._next = route
            start.leave()
        threading.Thread(target=self._end_program, args=(start,), daemon=True).start()

    def _end_program(self, start: Stepping) -> None:
        start.let_tools_end(lambda: self._next is None, _TOOL_GRACE)
        if attached := self._attached:
            attached.end_program()
        start.cancel.set()


def _parsed(words: tuple[str, ...]) -> Program:
    return Program.from_json(parse_program(words))
