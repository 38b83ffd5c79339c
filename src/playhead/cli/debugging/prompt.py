"""Shows each stop of a session, reads the terminal, and turns typed lines into commands."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from typing import cast

import click

from playhead.cli.debugging import panels
from playhead.cli.output import harmless, remark
from playhead.cli.render.screen import Screen, clip
from playhead.cli.values import read_value
from playhead.debugger.commands import parse_line
from playhead.debugger.edited_values import BadValue
from playhead.debugger.session import DebugSession
from playhead.debugger.state import Command, DebugState, StopDocument
from playhead.model.errors import PlayheadError

_PROMPT = "(playhead) "
_VALUES = {
    "modify": "result",
    "skip": "result",
    "retry": "arguments",
    "prompt": "system prompt",
    "model": "model",
}
_POLL_SECONDS = 0.05


class LinePrompt:
    """The debugger's front end for a plain terminal."""

    def __init__(self, session: DebugSession, terminal: Terminal) -> None:
        self._session, self._terminal = session, terminal
        self._screen = Screen(stderr=True)
        self._notes = 0
        self._shown: StopDocument | None = None
        self._was_interrupted = False

    def run(self) -> None:
        """Prompt at each stop until the program ends."""
        session = self._session
        while True:
            state = session.state()
            if not state["stop"]:
                session.write_withheld()
            for note in state["notes"][self._notes :]:
                remark(note)
            self._notes = len(state["notes"])
            if state["ending"]:
                return
            if state["stop"]:
                self._at_stop(state, state["stop"])
                continue
            while not session.wait(state["version"], _POLL_SECONDS):
                self._heed_interrupts()
            self._heed_interrupts()

    def _heed_interrupts(self) -> None:
        while self._terminal.interrupts:
            self._terminal.interrupts -= 1
            if self._was_interrupted or not self._session.options.attended:
                self._session.do("quit")
            else:
                self._was_interrupted = True
                self._session.do("pause")
                remark("stopping at the next step. Ctrl-C again quits.")

    def _at_stop(self, state: DebugState, stop: StopDocument) -> None:
        attended = self._session.options.attended
        self._session.write_withheld()
        if stop != self._shown:
            self._shown = stop
            self._screen.print(panels.panel_lines(self._screen, state, with_keys=attended))
        if not attended:
            self._session.do("next")
            return
        try:
            self._heed_interrupts_at_prompt()
            line = self._terminal.ask(_PROMPT)
        except KeyboardInterrupt:
            if self._was_interrupted:
                self._session.do("quit")
            else:
                self._was_interrupted = True
                self._say("Ctrl-C again quits.", "dim")
            return
        except EOFError:
            line = "quit"
        self._was_interrupted = False
        try:
            self._obey(stop, line)
        except PlayheadError as error:
            self._say(str(error), "red")
        except (KeyboardInterrupt, EOFError):
            self._say("Nothing was changed.", "dim")

    def _heed_interrupts_at_prompt(self) -> None:
        if self._terminal.interrupts:
            self._terminal.interrupts = 0
            raise KeyboardInterrupt

    def _obey(self, stop: StopDocument, line: str) -> None:
        (name, value), screen = parse_line(line), self._screen
        if name == "help":
            screen.print(panels.help_lines(screen))
        elif name == "inspect":
            screen.print(panels.inspection_lines(screen, self._session.view(), stop["step"], value))
        elif name == "break" and not value:
            screen.print(panels.breakpoint_lines(screen, self._session.state()))
        elif name in _VALUES and not (name == "retry" and stop["kind"] == "model"):
            self._change(cast(Command, name), value)
        else:
            self._do(cast(Command, name), value)
            if name == "watch":
                screen.print(panels.watch_lines(screen, self._session.state()))

    def _change(self, command: Command, typed: str) -> None:
        """Run a command that takes a value, and ask for that if it was not typed.

        A value that does not fit is explained, and asked for again.
        """
        draft = self._session.draft(command)
        if not typed:
            self._say(f"Now: {clip(draft, 4 * self._screen.width) or 'nothing'}", "dim")
        while True:
            if not typed:
                nothing = "the same" if command == "retry" else "cancels"
                question = f"{_VALUES[command]} (e opens $EDITOR, Enter {nothing}): "
                typed = self._terminal.ask(question).strip()
                if not typed and command != "retry":
                    raise KeyboardInterrupt
            try:
                value = self._terminal.edit(draft) if typed == "e" else read_value(typed)
                if value is None:
                    raise KeyboardInterrupt
                draft = value if typed == "e" else draft
                self._do(command, value)
                return
            except BadValue as error:
                self._say(str(error), "red")
                typed = ""
                if command == "retry":  # Enter must not now run what the user meant to change.
                    typed = self._terminal.ask("arguments (e opens $EDITOR, Enter cancels): ")
                    if not (typed := typed.strip()):
                        raise KeyboardInterrupt from None

    def _do(self, command: Command, value: str) -> None:
        response = self._session.do(command, value)
        if question := response["confirm"]:
            if self._terminal.ask(f"{harmless(question)} [y/N] ").strip().lower() not in (
                "y",
                "yes",
            ):
                raise KeyboardInterrupt
            response = self._session.do(command, value, confirmed=True)
        self._say(response["message"])

    def _say(self, text: str, style: str = "") -> None:
        if text:
            self._screen.print(self._screen.block(text, style, indent=0))


# Reading from the terminal, and Ctrl-C.


class Terminal:
    """Reads the user's input. Ctrl-C interrupts a question, and is otherwise only counted."""

    def __init__(self) -> None:
        self.interrupts = 0
        self._is_asking = False
        signal.signal(signal.SIGINT, self._interrupted)

    def _interrupted(self, *_: object) -> None:
        if self._is_asking:
            raise KeyboardInterrupt
        self.interrupts += 1

    def ask(self, prompt: str) -> str:
        """Read a line. Raise EOFError or KeyboardInterrupt if the user gives none."""
        with self._asking():
            if not sys.stdout.isatty():  # Python would write the prompt into the program's output.
                print(prompt, end="", file=sys.stderr, flush=True)
                return input()
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401  Importing it gives `input` editing and a history.
            return input(prompt)

    def edit(self, text: str) -> str | None:
        """Open the text in the user's editor. Return it, or None if it was not saved."""
        suffix = ".json" if text.startswith(("{", "[")) else ".txt"
        try:
            edited = click.edit(text, extension=suffix)
        except click.ClickException as error:
            raise PlayheadError(
                f"{error.message}.", "Set EDITOR to your editor's command."
            ) from None
        self.interrupts = 0
        return None if edited is None else edited.rstrip("\n")

    @contextlib.contextmanager
    def _asking(self) -> Iterator[None]:
        self._is_asking = True
        try:
            yield
        except (EOFError, KeyboardInterrupt):
            with contextlib.suppress(OSError):
                os.write(2, b"\n")
            raise
        finally:
            self._is_asking = False
