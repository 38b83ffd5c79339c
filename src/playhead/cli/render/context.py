"""What fills one model call's window."""

from __future__ import annotations

from collections.abc import Iterator

from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, clip
from playhead.inspector.context import ContextItemDocument, ContextWindowDocument

_BAR = 20
_SHOWN = 5


def context_title(window: ContextWindowDocument) -> str:
    """Return the heading for a model call's window."""
    total = units.counted(window["tokens"], "token")
    if window["tokens_estimated"]:
        return f"Context (about {total}; all are estimates)"
    return f"Context ({total}; the shares are estimates)"


def context_lines(screen: Screen, window: ContextWindowDocument, *, full: bool) -> Iterator[Line]:
    """Yield the lines that show what fills a window."""
    parts, total = window["parts"], window["tokens"]
    sizes = {
        "system": parts["system"],
        "tools": parts["tools"],
        "history": parts["history"],
        "tool results": parts["tool_results"],
    }
    for name, size in sizes.items():
        if size:
            share = f"  {units.fill(size, total):>4}  "
            bar = "█" * max(round(_BAR * size / total), 1)
            yield [(f"  {name:<14}{_about(size)}", ""), (share, "dim"), (bar, "blue")]
    most = None if full else _SHOWN
    for result in window["results"][:most]:
        yield _item(screen, "", "", result)
    yield from _more(window["result_count"] - len(window["results"][:most]))
    if window["previous"] is not None:
        added = sum(item["tokens"] for item in window["added"])
        messages = units.counted(len(window["added"]), "message")
        yield [(f"  {'added':<14}{_about(added)}", ""), (f"  {messages}", "dim")]
    for loss in window["lost"][:most]:
        yield _item(screen, loss["how"], "yellow", loss)
    yield from _more(len(window["lost"]) - len(window["lost"][:most]))
    if window["hidden"]:
        yield from screen.block("The provider holds earlier context that this run lacks.", "yellow")


def _about(tokens: int) -> str:
    return f"~{units.tokens(tokens)}".rjust(7)


def _item(screen: Screen, label: str, style: str, item: ContextItemDocument) -> Line:
    start = f"  {label:<14}{_about(item['tokens'])}  "
    text = f"{item['name'] or item['role']} (step {item['step']}): {item['excerpt']}"
    return [(start, style or "dim"), (clip(text, screen.width - len(start)), "dim")]


def _more(count: int) -> Iterator[Line]:
    if count:
        yield [(f"{'':<25}… {count:,} more", "dim")]
