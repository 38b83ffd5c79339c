"""The tree, the step and the stop on one screen, with the line prompt's keys."""

from __future__ import annotations

from typing import ClassVar, cast

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Footer, Input, OptionList, Static
from textual.widgets.option_list import Option

from playhead.debugger.commands import parse_line
from playhead.debugger.session import DebugSession
from playhead.debugger.state import Command, DebugResponse, DebugState
from playhead.model.errors import PlayheadError
from playhead.tui.dialogs import Editor, Pages, Question

_POLL_SECONDS = 0.1
_EDITED = {
    "modify": "Result",
    "skip": "Result, in place of the call",
    "retry": "Arguments",
    "prompt": "System prompt",
    "model": "Model",
}
_MORE_KEYS = """

  j k  select a step     g  go to it     u  back
  :    type any command  Tab  next pane  Esc  back to the step"""


class _Steps(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "app.typed('step')", show=False)]


class DebugApp(App[None]):
    """The full-screen debugger, which shows a session and sends it commands."""

    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "#tree"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]  # noqa: RUF012
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "typed('step')", "step"),
        Binding("n", "typed('next')", "next"),
        Binding("c", "typed('continue')", "continue"),
        Binding("i", "typed('inspect')", "inspect"),
        Binding("m", "typed('modify')", "modify"),
        Binding("r", "typed('retry')", "retry"),
        Binding("u", "typed('back')", "back"),
        Binding("question_mark", "typed('help')", "more"),
        Binding("q", "typed('quit')", "quit"),
        Binding("p", "typed('prompt')", show=False),
        Binding("x", "typed('mode')", show=False),
        Binding("colon", "line('')", show=False),
        Binding("b", "line('break ')", show=False),
        Binding("d", "line('delete ')", show=False),
        Binding("w", "line('watch ')", show=False),
        Binding("g", "goto", show=False),
        Binding("j", "select(1)", show=False),
        Binding("k", "select(-1)", show=False),
        Binding("escape", "back_out", show=False),
        Binding("ctrl+c", "interrupt", show=False),
    ]

    def __init__(self, session: DebugSession, pages: Pages) -> None:
        super().__init__()
        self._session, self._pages = session, pages
        self.shown: DebugState = session.state()
        self._numbers: list[int] = []
        self._notes = 0
        self._was_interrupted = False
        self._tree, self._line = _Steps(id="tree"), Input(id="line", compact=True)
        self._line.select_on_focus = False
        names = ("status", "panel", "detail", "output", "message")
        self._texts = {name: Static(id=name) for name in names}
        self._reading = VerticalScroll(self._texts["detail"], id="reading")
        self._printed = VerticalScroll(self._texts["output"], id="printed")

    def compose(self) -> ComposeResult:
        yield self._texts["status"]
        yield self._texts["panel"]
        yield Horizontal(self._tree, self._reading, id="panes")
        yield self._printed
        yield self._texts["message"]
        yield self._line
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._tree.border_title, self._printed.border_title = "steps", "output"
        self._printed.anchor()
        self.set_interval(_POLL_SECONDS, self._follow)

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def on_option_list_option_highlighted(self) -> None:
        self._inspect("step")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        is_answer = self._is_asking()
        self._close_line()
        if is_answer:
            self._do("answer", event.value)
        elif event.value.strip():
            self.action_typed(event.value)

    def action_typed(self, line: str) -> None:
        """Carry out a command, as it would be typed at the line prompt."""
        self._was_interrupted, width = False, self._reading.size.width - 1
        try:
            name, value = parse_line(line)
            if name == "quit":
                self.exit()
            elif name == "help":
                self._read("help", self._pages.help(width) + _MORE_KEYS)
            elif name == "inspect":
                self._inspect(value)
            elif name == "break" and not value:
                self._read("breakpoints", self._pages.breakpoints(self.shown, width))
            elif name in _EDITED and not value and not (name == "retry" and self._at("model")):
                self._edit(cast(Command, name))
            else:
                self._do(cast(Command, name), value)
        except PlayheadError as error:
            self._say(str(error), "red")

    def action_line(self, start: str) -> None:
        """Open the command line, with this text in it."""
        self._line.display, self._line.value = True, start
        self._line.placeholder = "your answer" if self._is_asking() else "a command; Esc cancels"
        self._line.cursor_position = len(start)
        self.set_focus(self._line)

    def action_goto(self) -> None:
        """Go to the selected step."""
        if self._tree.highlighted is not None:
            self._do("goto", str(self._numbers[self._tree.highlighted]))

    def action_select(self, by: int) -> None:
        """Move the selection by this many steps."""
        if self._numbers:
            self._tree.highlighted = min(
                max((self._tree.highlighted or 0) + by, 0), len(self._numbers) - 1
            )

    def action_back_out(self) -> None:
        """Close the command line, and show the selected step again."""
        self._close_line()
        self._inspect("step")

    def action_interrupt(self) -> None:
        """Pause the program at Ctrl-C, and quit at a second one."""
        if self._was_interrupted:
            self.exit()
        self._was_interrupted = True
        if self.shown["status"] == "running":
            self._session.do("pause")
        self._say("Ctrl-C again quits.")

    def _at(self, kind: str) -> bool:
        return bool(self.shown["stop"] and self.shown["stop"]["kind"] == kind)

    def _is_asking(self) -> bool:
        return self._at("input")

    def _close_line(self) -> None:
        self._line.display = False
        self.set_focus(self._tree)

    def _edit(self, command: Command) -> None:
        def apply(text: str) -> Text | None:
            try:
                response = self._session.do(command, text)
            except PlayheadError as error:
                return self._pages.plain(str(error), "red")
            self.call_after_refresh(self._heed, command, text, response)
            return None

        self.push_screen(Editor(_EDITED[command], self._session.draft(command), apply))

    def _do(self, command: Command, value: str = "", *, confirmed: bool = False) -> None:
        try:
            self._heed(command, value, self._session.do(command, value, confirmed=confirmed))
        except PlayheadError as error:
            self._say(str(error), "red")

    def _heed(self, command: Command, value: str, response: DebugResponse) -> None:
        def answered(yes: bool | None) -> None:
            if yes:
                self._do(command, value, confirmed=True)

        if response["confirm"]:
            self.push_screen(Question(self._pages.plain(response["confirm"])), answered)
        self._say(response["message"])
        self._follow()

    def _say(self, text: str, style: str = "") -> None:
        self._texts["message"].update(self._pages.plain(text, style))

    def _read(self, title: str, text: Text) -> None:
        self._reading.border_title = title
        self._texts["detail"].update(text)
        self._reading.scroll_home(animate=False)

    def _inspect(self, what: str) -> None:
        view, at = self._session.view(), self._tree.highlighted
        if at is None or self._numbers[at] > len(view.steps):
            self._read("", Text())
            return
        text = self._pages.inspection(view, self._numbers[at], what, self._reading.size.width - 1)
        self._read("step" if what == "step" else "inspect", text)

    def _follow(self) -> None:
        if self._session.wait(self.shown["version"], 0):
            self._draw()

    def _draw(self) -> None:
        before, state = self.shown["stop"], self._session.state()
        self.shown, stop, pages = state, state["stop"], self._pages
        self._texts["status"].update(pages.plain(_status(state)))
        panel = pages.panel(state, self.size.width - 2) if stop else pages.plain(_ending(state))
        self._texts["panel"].update(panel)
        self._texts["output"].update(pages.plain(state["output"].rstrip("\n")))
        self._printed.display = bool(state["output"])
        if notes := state["notes"][self._notes :]:
            self._notes = len(state["notes"])
            self._say("\n".join(notes), "yellow")
        self._draw_tree(stop["step"] if stop else None)
        if self._is_asking() and (stop != before or not self._line.display):
            self.action_line("")

    def _draw_tree(self, here: int | None) -> None:
        rows = self._pages.tree(self._session.view(), max(self._tree.size.width - 3, 20))
        self._numbers = [number for number, _ in rows]
        marked = (Text("▶ " if number == here else "  ") + line for number, line in rows)
        self._tree.set_options(map(Option, marked))
        if rows:
            self._tree.highlighted = (
                self._numbers.index(here) if here in self._numbers else len(rows) - 1
            )


def _status(state: DebugState) -> str:
    points = ", ".join(f"{point['n']} {point['spec']}" for point in state["breakpoints"])
    parts = (
        f"run {state['run']}",
        state["status"],
        state["step_mode"] and "step mode",
        points and f"breakpoints: {points}",
    )
    return " · ".join(part for part in parts if part)


def _ending(state: DebugState) -> str:
    ending = state["ending"]
    if ending is None:
        return (
            "Running. Ctrl-C stops at the next step."
            if state["status"] == "running"
            else "Rewinding…"
        )
    said = ending["report"] or f"The program ended with status {ending['exit_code']}."
    traceback = ending["stderr"].strip().splitlines()[-6:] if ending["exit_code"] else []
    return "\n".join([*traceback, f"{said} u goes back, g goes to the selected step, q quits."])
