"""Carries out a front end's commands."""

from __future__ import annotations

import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import count
from typing import Any, Literal

from playhead.debugger import panel
from playhead.debugger.edits import Changes
from playhead.debugger.options import Options
from playhead.debugger.rewind import Route
from playhead.debugger.run import DebugRun
from playhead.debugger.state import HELP, Command, DebugResponse, DebugState, EndingDocument
from playhead.debugger.stops import Move, Stops, Unconfirmed, parse_expression
from playhead.debugger.travel import Travel
from playhead.inspector.view import RunView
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

    def do(self, run: DebugRun, command: Command, value: str, confirmed: bool) -> DebugResponse:
        changes, travel = self.changes, self.travel
        actions: dict[Command, Callable[[], str | None]] = {
            "step": lambda: self._go_on("step"),
            "next": lambda: self._go_on("next"),
            "continue": lambda: self._go_on("continue"),
            "mode": self._switch_mode,
            "pause": self._pause,
            "quit": lambda: self._leave(None),
            "modify": lambda: changes.modify(run, value),
            "skip": lambda: changes.skip(run, value),
            "retry": lambda: changes.retry(run, value, confirmed),
            "prompt": lambda: changes.set_system(run, value),
            "model": lambda: changes.set_model(run, value),
            "answer": lambda: changes.answer(value),
            "break": lambda: f"Breakpoint {self._stops.add_typed(value)}: {value.strip()}",
            "delete": lambda: self._remove(self._stops.breakpoints, value, "breakpoint"),
            "watch": lambda: self._watch(value),
            "unwatch": lambda: self._remove(self.watches, value, "watch"),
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


# A command as it is typed on one line.

_NAMES = {word: each for each in HELP for word in (each.name, each.key) if word}
_ALIASES = {"": "step", "h": "help", "exit": "quit", "breakpoints": "break"}


def parse_line(line: str) -> tuple[str, str]:
    """The command's name in `HELP`, and its value."""
    word, _, value = line.strip().partition(" ")
    known, value = _NAMES.get(_ALIASES.get(word.lower(), word.lower())), value.strip()
    if known is None:
        raise PlayheadError(f"There is no command {word[:40]!r}. To list them: help")
    if value and not known.value:
        raise PlayheadError(f"{known.name} takes no value.")
    if not value and known.value and not known.value.startswith("["):
        raise PlayheadError(f"Write it as: {known.name} {known.value}")
    return known.name, value


# The whole interface that a front end has to a program that is being debugged.


class Debugger(ABC):
    """Any thread may call it. Who starts the program is left to a subclass."""

    _run: DebugRun

    def __init__(self, options: Options) -> None:
        self.options = options
        self._stops = Stops(step=options.step)
        for spec in options.breakpoints:
            self._stops.add_typed(spec)
        self._commands = Commands(self._stops, options, self._leave)
        self._one_command = threading.Lock()
        self._runs: list[str] = []
        self._ending: EndingDocument | None = None
        self._next: Route | None = None

    @property
    def has_ended(self) -> bool:
        return self._ending is not None

    def state(self) -> DebugState:
        stops, commands = self._stops, self._commands
        with stops.changed:
            run, stop, ending, version = self._run, stops.current, self._ending, stops.version
            is_rewinding = run.is_rewinding or self._next is not None
            points, notes = dict(stops.breakpoints), list(stops.notes)
        busy: Literal["rewinding", "running"] = "rewinding" if is_rewinding else "running"
        shown = None if ending or (stop and stop.in_pdb) else stop
        return {
            "version": version,
            "status": "ended" if ending else "stopped" if shown else busy,
            "run": run.id,
            "runs": list(self._runs),
            "stop": panel.stop_document(run, shown) if shown else None,
            "step_mode": stops.step_mode,
            "breakpoints": [{"n": n, "spec": p.spec, "hits": p.hits} for n, p in points.items()],
            "watches": panel.watch_documents(run, shown, commands.watches),
            "checkpoints": commands.travel.documents(),
            "changes": list(commands.changes.made),
            "notes": notes,
            "output": run.so_far.output.decode(errors="replace"),
            "ending": ending,
        }

    def wait(self, version: int, seconds: float) -> bool:
        """Whether the state has moved on from that version."""
        with self._stops.changed:
            return self._stops.changed.wait_for(lambda: self._stops.version != version, seconds)

    def view(self) -> RunView:
        """The present run, so far."""
        return self._run.so_far.view()

    def draft(self, command: Command) -> str:
        """What a command would change, as text to edit."""
        return self._commands.changes.draft(self._run, command)

    def do(
        self, command: Command, value: str = "", *, confirmed: bool = False, at: int | None = None
    ) -> DebugResponse:
        """`at` is the id of the stop that the user saw. A PlayheadError changes nothing."""
        with self._one_command:
            stop = self._stops.current
            if at is not None and (stop is None or stop.id != at):
                raise PlayheadError("The program is no longer at that stop.")
            if self._next is not None and command not in ("quit", "pause"):
                raise PlayheadError("The program is starting again.", "Wait until it has stopped.")
            try:
                return self._commands.do(self._run, command, value, confirmed)
            finally:
                self._stops.publish()

    def write_withheld(self) -> None:
        """With a shared terminal: print what the program printed while the prompt was up."""
        with self._stops.changed:
            if withheld := self._run.withheld:
                sys.stdout.buffer.write(withheld)
                sys.stdout.flush()
                withheld.clear()
                self._stops.changed.notify_all()

    @abstractmethod
    def _leave(self, route: Route | None) -> None:
        """End this start of the program, and begin the next along the route, if there is one."""
