"""The interface through which a front end watches and commands a debugged program."""

from __future__ import annotations

import json
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal

from playhead.debugger import step_facts
from playhead.debugger.breakpoints import evaluate
from playhead.debugger.commands import Commands
from playhead.debugger.options import DebugOptions
from playhead.debugger.routes import Route
from playhead.debugger.run import DebugRun
from playhead.debugger.state import (
    Command,
    DebugResponse,
    DebugState,
    EndingDocument,
    StopDocument,
    WatchDocument,
)
from playhead.debugger.stops import Stop, Stops
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import TOOLS, class_of


class Debugger(ABC):
    """Reports a debugged program's state, and takes commands from any thread.

    A subclass starts the program.
    """

    _run: DebugRun | None = None  # A chat that is opened again has none until its next message.

    def __init__(self, options: DebugOptions) -> None:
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
        """Whether the program has ended, and its run is saved."""
        return self._ending is not None

    def state(self) -> DebugState:
        """Return everything that a front end shows."""
        stops, commands = self._stops, self._commands
        with stops.changed:
            run, stop, ending, version = self._run, stops.current, self._ending, stops.version
            is_rewinding = (run and run.is_rewinding) or self._next is not None
            points, notes = dict(stops.breakpoints), list(stops.notes)
        shown = None
        status: Literal["running", "rewinding", "stopped", "ended"] = "running"
        if ending or run is None:
            status = "ended"
        elif stop and not stop.in_pdb:
            status, shown = "stopped", stop
        elif is_rewinding:
            status = "rewinding"
        return {
            "version": version,
            "status": status,
            "run": run.id if run else "",
            "runs": list(self._runs),
            "stop": stop_document(run, shown) if run and shown else None,
            "step_mode": stops.step_mode,
            "breakpoints": [{"n": n, "spec": p.spec, "hits": p.hits} for n, p in points.items()],
            "watches": watch_documents(run, shown, commands.watches),
            "checkpoints": commands.travel.documents(),
            "changes": list(commands.changes.made),
            "notes": notes,
            "output": run.so_far.output.decode(errors="replace") if run else "",
            "ending": ending,
        }

    def wait(self, version: int, seconds: float) -> bool:
        """Wait until the state is newer than `version`. Return False on a timeout."""
        with self._stops.changed:
            return self._stops.changed.wait_for(lambda: self._stops.version != version, seconds)

    def view(self) -> RunView:
        """Return the current run, as far as it has come."""
        return self._begun.so_far.view()

    def draft(self, command: Command) -> str:
        """Return the value that a command would change, as text to edit."""
        return self._commands.changes.draft(self._begun, command)

    def do(
        self, command: Command, value: str = "", *, confirmed: bool = False, at: int | None = None
    ) -> DebugResponse:
        """Carry out a command. One that raises PlayheadError has changed nothing.

        `at` is the id of the stop that the user saw. The command is refused at any other.
        """
        with self._one_command:
            stop = self._stops.current
            if at is not None and (stop is None or stop.id != at):
                raise PlayheadError("The program is no longer at that stop.")
            if self._next is not None and command not in ("quit", "pause"):
                raise PlayheadError("The program is starting again.", "Wait until it has stopped.")
            try:
                if setting := self._commands.settings(value).get(command):
                    return {"message": setting(), "confirm": None}
                return self._commands.do(self._begun, command, value, confirmed)
            finally:
                self._stops.publish()

    def write_withheld(self) -> None:
        """Print what the program wrote to a shared terminal while the prompt was up."""
        with self._stops.changed:
            if withheld := self._begun.withheld:
                sys.stdout.buffer.write(withheld)
                sys.stdout.flush()
                withheld.clear()
                self._stops.changed.notify_all()

    @property
    def _begun(self) -> DebugRun:
        if self._run is None:
            raise PlayheadError("The program is not running.", "Send a message first.")
        return self._run

    @abstractmethod
    def _leave(self, route: Route | None) -> None:
        """End this start of the program, and begin the next along the route, if there is one."""


# Builds the documents that describe a stop and its watches.


def stop_document(run: DebugRun, stop: Stop) -> StopDocument:
    """Describe a stop: the call, its outcome if it has one, and the run's totals."""
    view = run.so_far.view()
    step, is_after = view.by_id[stop.call.step.id], stop.when == "after"
    said = (m.text for m in reversed(step_facts.prompt_at(view, step).messages) if m.role == "user")
    origin = step.origin if is_after else stop.origin
    return {
        "id": stop.id,
        "when": stop.when,
        "reason": stop.reason,
        "caution": stop.caution,
        "step": step.n,
        "kind": step.kind,
        "name": view.name(step),
        "agent": view.agent(step),
        "source": step.source,
        "effect": class_of(step) if step.kind in TOOLS else None,
        "origin": origin if step.controlled or origin == "edited" else "observed",
        "stale": step.stale,
        "arguments": step_facts.arguments_of(step),
        "result": step_facts.result_of(view, step) if is_after else None,
        "error": step_facts.error_of(view, step) if is_after else None,
        "duration_ms": step.duration_ms if is_after and step.id in run.ran else None,
        "user_prompt": next(filter(None, said), ""),
        "iteration": step_facts.iteration_of(view, step),
        "input_tokens": step_facts.total(view, "input_tokens"),
        "output_tokens": step_facts.total(view, "output_tokens"),
        "cost_usd": step_facts.total(view, "cost_usd"),
    }


def watch_documents(
    run: DebugRun | None, stop: Stop | None, watches: Mapping[int, str]
) -> list[WatchDocument]:
    """Describe each watch, with its value if the program is stopped."""
    names = run and stop and watches and run.names_at(stop.call.step.id)
    return [
        {"n": n, "expression": text, "value": _value(text, names) if names else ""}
        for n, text in list(watches.items())
    ]


def _value(expression: str, names: Mapping[str, object]) -> str:
    try:
        return json.dumps(evaluate(expression, names), ensure_ascii=False, default=repr)
    except PlayheadError as error:
        return f"({error.message})"
    except (TypeError, ValueError) as error:
        return f"({error})"
