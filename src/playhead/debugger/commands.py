"""The debugger's commands: their names and help, their parser, and what each one does."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

from playhead.debugger.breakpoints import parse_expression
from playhead.debugger.edits import EditCommands
from playhead.debugger.options import DebugOptions
from playhead.debugger.routes import Route
from playhead.debugger.run import DebugRun
from playhead.debugger.state import Command, DebugResponse
from playhead.debugger.stops import Move, Stops, Unconfirmed
from playhead.debugger.time_travel import TimeTravel
from playhead.model.errors import PlayheadError
from playhead.model.steps import TOOLS


class Help(NamedTuple):
    """A command's line in the help."""

    name: str
    key: str
    value: str  # In brackets if it may be left out.
    does: str


HELP = (
    Help("step", "s", "", "go on to the next tool; Enter does too"),
    Help("next", "n", "", "go on to the next breakpoint"),
    Help("continue", "c", "", "go on to the end without stopping"),
    Help("mode", "x", "", "switch step mode, in which every tool is a breakpoint"),
    Help("inspect", "i", "[WHAT]", "messages, tools, state, context, trace or a STEP"),
    Help("modify", "m", "[VALUE]", "change the result, or the model's reply"),
    Help("retry", "r", "[ARGS]", "run the call again, with JSON or NAME=VALUE over its arguments"),
    Help("skip", "", "[VALUE]", "before a call: do not run it, and give this result"),
    Help("prompt", "p", "[TEXT]", "set the system prompt from here on"),
    Help("model", "", "[NAME]", "use another model from here on"),
    Help("break", "b", "[SPEC]", "add a breakpoint, or list them"),
    Help("delete", "d", "N", "delete a breakpoint"),
    Help("watch", "w", "EXPR", "show an expression at every stop"),
    Help("unwatch", "", "N", "stop watching one"),
    Help("pdb", "", "", "open pdb in the tool's frame"),
    Help("back", "", "", "go back to the tool before"),
    Help("goto", "", "STEP", "go to a step of the trace"),
    Help("checkpoint", "", "[NAME]", "give this stop a name"),
    Help("restore", "", "NAME", "go to a checkpoint"),
    Help("reload", "", "", "come back here on the edited source; a tool that failed runs again"),
    Help("help", "?", "", "list the commands"),
    Help("quit", "q", "", "quit, keeping what was recorded"),
)


_NAMES = {word: each for each in HELP for word in (each.name, each.key) if word}
_ALIASES = {"": "step", "h": "help", "exit": "quit", "breakpoints": "break"}


def parse_line(line: str) -> tuple[str, str]:
    """Split a typed line into the command's name in `HELP` and its value."""
    word, _, value = line.strip().partition(" ")
    known, value = _NAMES.get(_ALIASES.get(word.lower(), word.lower())), value.strip()
    if known is None:
        raise PlayheadError(f"There is no command {word[:40]!r}. To list them: help")
    if value and not known.value:
        raise PlayheadError(f"{known.name} takes no value.")
    if not value and known.value and not known.value.startswith("["):
        raise PlayheadError(f"Write it as: {known.name} {known.value}")
    return known.name, value


class Commands:
    """Carries out commands. It passes edits to `EditCommands`, and rewinds to `TimeTravel`."""

    def __init__(
        self, stops: Stops, options: DebugOptions, leave: Callable[[Route | None], None]
    ) -> None:
        self._stops, self._options, self._leave = stops, options, leave
        self.travel = TimeTravel(stops, leave)
        self.changes = EditCommands(stops, self.travel)
        self.watches: dict[int, str] = {}
        self._watch_numbers = count(1)
        self._mode_was_switched = False

    def do(self, run: DebugRun, command: Command, value: str, confirmed: bool) -> DebugResponse:
        """Carry out a command on the program, and return its message or a question to confirm."""
        changes, travel = self.changes, self.travel
        actions: dict[Command, Callable[[], str | None]] = {
            "step": lambda: self._go_on("step"),
            "next": lambda: self._go_on("next"),
            "continue": lambda: self._go_on("continue"),
            "pause": self._pause,
            "quit": lambda: self._leave(None),
            "modify": lambda: changes.modify(run, value),
            "skip": lambda: changes.skip(run, value),
            "retry": lambda: changes.retry(run, value, confirmed),
            "prompt": lambda: changes.set_system(run, value),
            "model": lambda: changes.set_model(run, value),
            "answer": lambda: changes.answer(value),
            "pdb": lambda: self._open_pdb(run),
            "back": lambda: travel.back(run),
            "goto": lambda: travel.goto(run, value),
            "checkpoint": lambda: travel.checkpoint(run, value),
            "restore": lambda: travel.restore(value),
            "reload": lambda: travel.reload(run, confirmed),
        }
        try:
            return {"message": actions[command]() or "", "confirm": None}
        except Unconfirmed as question:
            return {"message": "", "confirm": str(question)}

    def settings(self, value: str) -> dict[Command, Callable[[], str]]:
        """Return the commands that need no program, each ready to be carried out."""
        return {
            "mode": self._switch_mode,
            "break": lambda: f"Breakpoint {self._stops.add_typed(value)}: {value.strip()}",
            "delete": lambda: self._remove(self._stops.breakpoints, value, "breakpoint"),
            "watch": lambda: self._watch(value),
            "unwatch": lambda: self._remove(self.watches, value, "watch"),
        }

    def _go_on(self, move: Move) -> None:
        stops = self._stops
        if stops.held().call.step.kind == "input" and not self._options.shares_terminal:
            raise PlayheadError("The program is waiting for a line of input.", "Answer it first.")
        with stops.changed:
            stops.move = move
            if move == "next" and self._options.attended and not self._mode_was_switched:
                stops.step_mode = False
            stops.leave()

    def _switch_mode(self) -> str:
        stops, self._mode_was_switched = self._stops, True
        stops.step_mode = not stops.step_mode
        if stops.step_mode:
            stops.move = "step" if stops.move == "continue" else stops.move
            return "Step mode is on: every tool is a breakpoint."
        stops.move = "next" if stops.move == "step" else stops.move
        return "Step mode is off: next goes on to a breakpoint."

    def _pause(self) -> str:
        self._stops.move = "pause"
        return "Stopping at the next step."

    def _watch(self, expression: str) -> str:
        parsed = parse_expression(expression)
        self.watches[number := next(self._watch_numbers)] = parsed
        return f"Watch {number}: {parsed}"

    def _remove(self, items: dict[int, Any], text: str, noun: str) -> str:
        with self._stops.changed:
            number = next((n for n in items if str(n) == text.strip()), None)
            if number is None:
                there = f"There are: {', '.join(map(str, items))}." if items else "There are none."
                raise PlayheadError(f"There is no {noun} {text.strip()!r}.", there)
            del items[number]
        return f"Deleted {noun} {number}."

    def _open_pdb(self, run: DebugRun) -> str:
        stop = self._stops.held()
        step = run.so_far.steps[stop.call.step.id]
        if not self._options.shares_terminal:
            raise PlayheadError("pdb needs the program's terminal.", "Use it at the line prompt.")
        if step.kind not in TOOLS or not step.controlled:
            raise PlayheadError("pdb opens in a tool that Playhead controls, and this is none.")
        ran_here = stop.origin == "live" if stop.when == "before" else step.id in run.ran
        if not ran_here:
            raise PlayheadError(
                f"{step.name} does not run this time, so it has no frame.", "Retry it first."
            )
        with self._stops.changed:
            self._stops.terminal, stop.in_pdb = step.id, True
            if stop.when == "before":
                self._stops.leave()
            else:
                stop.hold(pdb=step.id)
        return ""
