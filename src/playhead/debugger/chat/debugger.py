"""Stops, breakpoints and changes in a chat. They outlast each of its processes."""

from __future__ import annotations

from playhead.debugger.commands import Debugger
from playhead.debugger.options import Options
from playhead.debugger.rewind import Route
from playhead.debugger.run import DebugRun
from playhead.debugger.stops import Stops
from playhead.model.errors import PlayheadError


class ChatDebugger(Debugger):
    def __init__(self) -> None:
        super().__init__(Options())

    @property
    def stops(self) -> Stops:
        return self._stops

    @property
    def has_begun(self) -> bool:
        return bool(self._runs)

    def follow(self, run: DebugRun) -> None:
        self._run, self._runs = run, [run.id]

    def _leave(self, route: Route | None) -> None:
        self._stops.move = "next"
        raise PlayheadError(
            "That would start the program again, and a chat does so by its own means.",
            'Use "Replay from here" on a step, or "Go on from here" on a reply.',
        )
