"""The debugger of a chat."""

from __future__ import annotations

from playhead.debugger.interface import Debugger
from playhead.debugger.options import DebugOptions
from playhead.debugger.routes import Route
from playhead.debugger.run import DebugRun
from playhead.debugger.stops import Stops
from playhead.model.errors import PlayheadError


class ChatDebugger(Debugger):
    """Keeps a chat's breakpoints and edits across its processes. It cannot rewind."""

    def __init__(self) -> None:
        super().__init__(DebugOptions())

    @property
    def stops(self) -> Stops:
        """The stops that each of the chat's processes uses."""
        return self._stops

    def follow(self, run: DebugRun) -> None:
        """Make this the run that commands apply to."""
        self._run, self._runs = run, [run.id]

    def _leave(self, route: Route | None) -> None:
        self._stops.move = "next"
        raise PlayheadError(
            "That would start the program again, and a chat does so by its own means.",
            'Use "Replay from here" on a step, or "Go on from here" on a reply.',
        )
