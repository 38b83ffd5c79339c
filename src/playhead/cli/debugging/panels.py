"""Draws a stop as a panel, the debugger's lists, and what `inspect` shows.

`Pages` hands the same drawings to the full screen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from rich.text import Text

from playhead.cli.output import harmless
from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, clip, width_of
from playhead.cli.render.step import (
    called_tools,
    context_lines,
    context_title,
    message_line,
    message_lines,
    part_lines,
    step_lines,
)
from playhead.cli.render.tree import tree_lines
from playhead.debugger import step_facts
from playhead.debugger.commands import HELP
from playhead.debugger.state import DebugState, StopDocument
from playhead.inspector.context import context_window
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import Step
from playhead.model.values import as_text

_MARGIN = 10
_MOST_LINES = 8
_KEYS = {
    "after": "Enter step · n next · c continue · i inspect · m modify · r retry · q quit · ? more",
    "before": "Enter step · n next · c continue · i inspect · skip · r arguments · q quit · ? more",
    "model": "Enter step · n next · c continue · i inspect · p prompt · model · q quit · ? more",
}


def panel_lines(screen: Screen, state: DebugState, *, with_keys: bool) -> Iterator[Line]:
    """Yield the panel for the current stop: its call, result, totals and watches."""
    stop = state["stop"]
    assert stop
    yield []
    yield _title(screen, stop)
    if stop["arguments"] is not None:
        yield from _field(screen, "arguments", units.arguments(stop["arguments"]) or "none")
    if stop["error"]:
        yield from _field(screen, "error", stop["error"], "red")
    elif stop["when"] == "after":
        result = stop["result"]
        text = result if isinstance(result, str) and result else units.literal(result)
        yield from _field(screen, "reply" if stop["kind"] == "model" else "result", text)
    if stop["user_prompt"]:
        yield from screen.field("prompt", clip(stop["user_prompt"], screen.width - _MARGIN))
    yield from screen.field("so far", _so_far(stop))
    yield from watch_lines(screen, state)
    if stop["caution"]:
        yield from screen.field("caution", stop["caution"], "yellow")
    if with_keys:
        keys = _KEYS["model" if stop["kind"] == "model" else stop["when"]]
        yield from screen.flowed((key, "dim") for key in keys.split(" · "))


def watch_lines(screen: Screen, state: DebugState) -> Iterator[Line]:
    """Yield each watch with its value."""
    for watch in state["watches"]:
        yield from _field(screen, f"watch {watch['n']}", "{expression} = {value}".format(**watch))


def breakpoint_lines(screen: Screen, state: DebugState) -> Iterator[Line]:
    """Yield each breakpoint with its hits, or a hint if there is none."""
    for point in state["breakpoints"]:
        yield from screen.block(
            f"{point['n']}  {point['spec']}  ({units.counted(point['hits'], 'hit')})"
        )
    if not state["breakpoints"]:
        yield from screen.block("No breakpoints. Add one as in: break tool:NAME", "dim")


def command_lines(screen: Screen) -> Iterator[Line]:
    """Yield each command with its key and what it does."""
    for each in HELP:
        start: Line = [(f"  {each.key:<2}", "bold"), (f"{each.name} {each.value}".ljust(19), "")]
        for at, line in enumerate(screen.block(each.does, "dim", width_of(start))):
            yield line if at else [*start, *line[1:]]


def help_lines(screen: Screen) -> Iterator[Line]:
    """Yield the commands, and how their values are typed."""
    yield from command_lines(screen)
    yield from screen.block(
        "Without its value a command asks for it, and `e` there opens $EDITOR. A VALUE is JSON if "
        "it parses, else text; @file reads a file. A SPEC is tool:NAME, model or error, as in: "
        "before tool:refund if amount > 100",
        "dim",
    )


def _title(screen: Screen, stop: StopDocument) -> Line:
    line: Line = [(f"── {stop['when']} step {stop['step']}  ", "bold")]
    line += [(stop["kind"], units.KIND_STYLES.get(stop["kind"], "")), (" ", "")]
    line.append((clip(stop["name"], screen.width // 2), "bold"))
    marks = (stop["origin"] != "live" and stop["origin"], stop["stale"] and "stale")
    line += [(f"  [{mark}]", "yellow") for mark in marks if mark]
    if stop["duration_ms"] is not None:
        line.append((f"  {units.duration(stop['duration_ms'])}", ""))
    line.append(("  " + clip(f"({stop['reason']})", screen.width - width_of(line) - 3), "dim"))
    return [*line, (" " + "─" * (screen.width - width_of(line) - 1), "dim")]


def _so_far(stop: StopDocument) -> str:
    counts = (
        f"{units.tokens(stop['input_tokens'])} tokens in, {units.tokens(stop['output_tokens'])} out"
    )
    cost = stop["cost_usd"]
    money = "cost unknown" if cost is None else units.money(cost) if cost else ""
    parts = (f"iteration {stop['iteration']}", counts, money, stop["agent"], stop["source"])
    return " · ".join(filter(None, parts))


def _field(screen: Screen, name: str, text: str, style: str = "") -> Iterator[Line]:
    most = _MOST_LINES * (screen.width - _MARGIN)
    lines = list(screen.field(name, text[:most], style))
    yield from lines[:_MOST_LINES]
    if lines[_MOST_LINES:] or text[most:]:
        yield from screen.field("", f"… {len(text):,} characters in all; `i step` has them", "dim")


# What `inspect` shows.

_MOST_MESSAGES = 8
_MOST_STEPS = 15


def inspection_lines(screen: Screen, view: RunView, here: int, what: str) -> Iterator[Line]:
    """Yield the lines of `inspect`: everything in brief, or `what` in full."""
    step = view.step(here)
    parts = _Parts(screen, view, step, full=bool(what))
    sections: dict[str, Callable[[], Iterator[Line]]] = {
        "messages": parts.messages,
        "tools": parts.tools,
        "state": parts.state,
        "context": parts.context,
        "trace": parts.trace,
    }
    chosen = [name for name in sections if name.startswith(what)]
    if what == "step" or not chosen:
        try:
            other = step if what == "step" else view.step(what)
        except PlayheadError:
            raise PlayheadError(
                f"There is no {what!r} to inspect.",
                f"Name {', '.join(sections)}, or a step from 1 to {len(view.steps)}.",
            ) from None
        yield from step_lines(view, other, screen)
        return
    for name in chosen:
        yield from sections[name]()


class _Parts:
    def __init__(self, screen: Screen, view: RunView, step: Step, *, full: bool) -> None:
        self._screen, self._view, self._step, self._full = screen, view, step, full
        self._model, self._prompt = (
            step_facts.model_for(view, step),
            step_facts.prompt_at(view, step),
        )

    def messages(self) -> Iterator[Line]:
        screen, messages = self._screen, self._prompt.messages
        yield from _heading(f"Messages ({len(messages)})")
        hidden = 0 if self._full else max(len(messages) - _MOST_MESSAGES, 0)
        if hidden:
            yield [(f"  … {hidden} earlier; `i messages` has them", "dim")]
        called = called_tools(messages)
        for message in messages[hidden:]:
            if self._full:
                yield from message_lines(screen, message, called)
            else:
                yield message_line(screen, message)
        if self._model and (parts := self._view.reply(self._model).parts):
            yield [("  reply", "cyan")]
            yield from part_lines(screen, parts, indent=4)
        for step in step_facts.unsent_results(self._view, self._step):
            yield [(f"  result of {step.name}", "cyan"), ("  not yet sent to the model", "dim")]
            text = step_facts.error_of(self._view, step)
            text = text or as_text(step_facts.result_of(self._view, step))
            yield from screen.block(text if self._full else clip(text, screen.width - 4), indent=4)

    def tools(self) -> Iterator[Line]:
        screen, tools = self._screen, self._prompt.tools
        yield from _heading(f"Tools ({len(tools)})")
        for tool in tools:
            about = "" if self._full else clip(tool.description, screen.width - len(tool.name) - 4)
            yield [(f"  {tool.name}  ", "cyan"), (about, "dim")]
            for value in filter(None, (tool.description, tool.parameters) if self._full else ()):
                yield from screen.block(units.pretty(value), indent=4)

    def state(self) -> Iterator[Line]:
        state = step_facts.latest_state(self._view)
        yield from _heading("State")
        for name, value in state.items():
            text = f"{name} = {units.pretty(value) if self._full else units.literal(value)}"
            yield from self._screen.block(
                text if self._full else clip(text, self._screen.width - 2)
            )
        if not state:
            yield from self._screen.block("None is kept. playhead.state(...) keeps some.", "dim")

    def context(self) -> Iterator[Line]:
        if self._model is None:
            return
        window = context_window(self._view, self._model)
        limit = self._view.figures(self._model).context_limit
        fill = f": {units.fill(window['tokens'], limit)} of {units.tokens(limit)}" if limit else ""
        yield from _heading(context_title(window) + fill)
        yield from context_lines(self._screen, window, full=self._full)

    def trace(self) -> Iterator[Line]:
        heading, *lines = tree_lines(self._view, self._screen.width)
        yield from _heading("Trace")
        yield heading
        if hidden := 0 if self._full else max(len(lines) - _MOST_STEPS, 0):
            yield [(f"… {hidden} earlier; `i trace` has them", "dim")]
        yield from lines[hidden:]


def _heading(text: str) -> Iterator[Line]:
    yield from ([], [(text, "bold")])


class Pages:
    """Draws the line prompt's panels as Rich text, for the full screen to show."""

    def plain(self, text: str, style: str = "") -> Text:
        return Text(harmless(text), style)

    def panel(self, state: DebugState, width: int) -> Text:
        _, *lines = panel_lines(_screen(width), state, with_keys=False)
        return _joined(lines)

    def tree(self, view: RunView, width: int) -> list[tuple[int, Text]]:
        _, *lines = tree_lines(view, width, with_figures=False)
        return [(s.n, _joined([line])) for (s, _), line in zip(view.walk(), lines, strict=True)]

    def inspection(self, view: RunView, step: int, what: str, width: int) -> Text:
        return _joined(inspection_lines(_screen(width), view, step, what))

    def breakpoints(self, state: DebugState, width: int) -> Text:
        return _joined(breakpoint_lines(_screen(width), state))

    def help(self, width: int) -> Text:
        return _joined(command_lines(_screen(width)))


def _screen(width: int) -> Screen:
    screen = Screen(stderr=True)
    screen.width = max(width, 30)
    return screen


def _joined(lines: Iterable[Line]) -> Text:
    texts = (Text.assemble(*((harmless(text), style) for text, style in line)) for line in lines)
    return Text("\n").join(texts)
