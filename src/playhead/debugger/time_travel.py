"""The commands that start the program again and replay it up to another stop.

A step inside a tool cannot be reached without running the tool, so a move to it ends at the tool
itself. Hand-offs and sub-agents are entered. A server's request is sent through the app again at
each start, with no port bound.
"""

from __future__ import annotations

import ast
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from playhead.debugger import routes
from playhead.debugger.routes import Route
from playhead.debugger.run import DebugRun
from playhead.debugger.state import CheckpointDocument, When
from playhead.debugger.stops import Stops, Unconfirmed
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.model.steps import TOOLS, Step

_NOT_THE_USERS = ("site-packages", "node_modules", "__pycache__")
_MOST_DIRECTORIES = 2000


class TimeTravel:
    """Carries out `back`, `goto`, `checkpoint`, `restore` and `reload`."""

    def __init__(self, stops: Stops, leave: Callable[[Route | None], None]) -> None:
        self._stops, self._leave = stops, leave
        self._checkpoints: dict[str, Route] = {}

    def documents(self) -> list[CheckpointDocument]:
        """Describe the checkpoints."""
        return [
            {"name": name, "run": route.recording.run.id, "step": route.target.n}
            for name, route in list(self._checkpoints.items())
            if route.target
        ]

    def back(self, run: DebugRun) -> None:
        """Rewind to the previous tool."""
        if run.is_left:  # The run has ended.
            route = routes.route_back(self._tape(run), None, "after")
        else:
            route = routes.route_back(*self._here(run))
        self._go(_with_changes(route, run))

    def goto(self, run: DebugRun, text: str) -> None:
        """Go to the step that the text names."""
        if not run.is_left:
            self._stops.held()
        route = routes.route_by_name(RunView(self._tape(run)), text, "went to this step")
        self._go(_with_changes(route, run))

    def checkpoint(self, run: DebugRun, text: str) -> str:
        """Save this stop under a name, and return the message to show."""
        name = text.strip() or str(len(self._checkpoints) + 1)
        route = routes.route_to(*self._here(run), f"restored {name}")
        self._checkpoints[name] = _with_changes(route, run)
        return f"Checkpoint {name}. To come back: restore {name}"

    def restore(self, text: str) -> None:
        """Go to a checkpoint."""
        if (route := self._checkpoints.get(text.strip())) is None:
            names = ", ".join(self._checkpoints)
            hint = f"There are: {names}." if names else "Make one with: checkpoint NAME"
            raise PlayheadError(f"There is no checkpoint {text.strip()!r}.", hint)
        self._go(route)

    def reload(self, run: DebugRun, confirmed: bool) -> None:
        """Come back to this stop on the edited source. A tool that failed here runs again."""
        fields = run.controller.transcript.fields
        directory, since = fields["program"]["cwd"], fields["started_at"]
        if not confirmed and (slip := _syntax_error(directory, since)):
            raise Unconfirmed(f"{slip} Reload all the same?")
        route = routes.route_to(*self._here(run), "reloaded")
        target = route.target
        assert target
        failed = target.kind in TOOLS and target.controlled and target.status == "error"
        route = replace(route, again=failed and route.when == "after")
        self._go(_with_changes(route, run))

    def ask_again(self, run: DebugRun) -> None:
        """Come back to this model call, and really make it again."""
        route = self._exactly_here(run, "asked again")
        self._go(replace(route, again=True))

    def again_with(self, run: DebugRun, edited: Step, flags: str) -> None:
        """Come back to this stop, with an edited outcome in the recording."""
        route = self._exactly_here(run, "changed")
        assert route.target
        target = replace(edited, id=route.target.id, n=route.target.n, parent=route.target.parent)
        recording = routes.with_step(route.recording, target)
        route = replace(route, edits=(*route.edits, flags))
        self._go(replace(route, recording=recording, target=target, is_changed=True))

    def _exactly_here(self, run: DebugRun, reason: str) -> Route:
        recording, step, when = self._here(run)
        route = routes.route_to(recording, step, when, reason)
        if route.target and route.target is not step:
            raise PlayheadError(
                f"This call is inside {route.target.name}, which would have to run twice.",
                "Stop before such a call to change it, as with: break before model",
            )
        return _with_changes(route, run)

    def _tape(self, run: DebugRun) -> Recording:
        """Return what to replay: the whole source recording, until the run has left it."""
        return run.route.recording if run.is_following else run.as_recording()

    def _here(self, run: DebugRun) -> tuple[Recording, Step, When]:
        stop = self._stops.held()
        step_id = stop.call.step.id
        if run.is_following and step_id in run.counterparts:
            return run.route.recording, run.counterparts[step_id], stop.when
        recording = run.as_recording()
        return recording, next(s for s in recording.steps if s.id == step_id), stop.when

    def _go(self, route: Route) -> None:
        self._stops.move = "step"
        self._leave(route)


def _with_changes(route: Route, run: DebugRun) -> Route:
    is_own = route.recording is not run.route.recording
    rewrites = run.own_rewrites() if is_own else run.controller.plan.rewrites
    lasting = tuple(flags for flags in run.edits if not flags.startswith("--at"))
    return replace(route, rewrites=rewrites, edits=lasting, is_changed=run.is_changed)


def _syntax_error(directory: str, since: float) -> str | None:
    """Return the first syntax error in the Python files that have changed since a time."""
    for _, (folder, inner, names) in zip(
        range(_MOST_DIRECTORIES), os.walk(directory), strict=False
    ):
        inner[:] = [name for name in inner if name[0] != "." and name not in _NOT_THE_USERS]
        for path in (Path(folder, name) for name in names if name.endswith(".py")):
            try:
                if path.stat().st_mtime >= since:
                    ast.parse(path.read_bytes())
            except SyntaxError as error:
                return f"{path.relative_to(directory)}:{error.lineno}: {error.msg}."
            except (OSError, ValueError):
                continue
    return None
