"""Carries out a front end's commands."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

from playhead.executor.debugging.breakpoints import parse_expression
from playhead.executor.debugging.changes import Changes
from playhead.executor.debugging.options import Options
from playhead.executor.debugging.routes import Route
from playhead.executor.debugging.shapes import Command, DebugResponse
from playhead.executor.debugging.stepping import Stepping
from playhead.executor.debugging.stops import Move, Stops, Unconfirmed
from playhead.executor.debugging.travel import Travel
from playhead.model.errors import PlayheadError
from playhead.model.steps import TOOLS


class Commands:
    def __init__(
        self, stops: Stops, options: Options, leave: Callable[[Route | None], None]
    ) -> None:
        self._stops, self._options, self._leave = stops, options, leave
        self.travel = Travel(stops, leave)
        self.changes = Changes(stops, self.travel)
        self.watches: dict[int, str] = {}
        self._watch_numbers = count(1)
        self._mode_was_switched = False

    def do(self, start: Stepping, command: Command, value: str, confirmed: bool) -> DebugResponse:
        changes, travel = self.changes, self.travel
        actions: dict[Command, Callable[[], str | None]] = {
            "step": lambda: self._go_on("step"),
            "next": lambda: self._go_on("next"),
            "continue": lambda: self._go_on("continue"),
            "mode": self._switch_mode,
            "pause": self._pause,
            "quit": lambda: self._leave(None),
            "modify": lambda: changes.modify(start, value),
            "skip": lambda: changes.skip(start, value),
            "retry": lambda: changes.retry(start, value, confirmed),
            "prompt": lambda: changes.set_system(start, value),
            "model": lambda: changes.set_model(start, value),
            "answer": lambda: changes.answer(value),
            "break": lambda: f"Breakpoint {self._stops.add_typed(value)}: {value.strip()}",
            "delete": lambda: self._remove(self._stops.breakpoints, value, "breakpoint"),
            "watch": lambda: self._watch(value),
            "unwatch": lambda: self._remove(self.watches, value, "watch"),
            "pdb": lambda: self._open_pdb(start),
            "back": lambda: travel.back(start),
            "goto": lambda: travel.goto(start, value),
            "checkpoint": lambda: travel.checkpoint(start, value),
            "restore": lambda: travel.restore(value),
            "reload": lambda: travel.reload(start, confirmed),
        }
        try:
            return {"message": actions[command]() or "", "confirm": None}
        except Unconfirmed as question:
            return {"message": "", "confirm": str(question)}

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

    def _open_pdb(self, start: Stepping) -> str:
        stop = self._stops.held()
        step = start.so_far.steps[stop.call.step.id]
        if not self._options.shares_terminal:
            raise PlayheadError("pdb needs the program's terminal.", "Use it at the line prompt.")
        if step.kind not in TOOLS or not step.controlled:
            raise PlayheadError("pdb opens in a tool that Playhead controls, and this is none.")
        ran_here = stop.origin == "live" if stop.when == "before" else step.id in start.ran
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
