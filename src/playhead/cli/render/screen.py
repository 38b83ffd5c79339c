"""Build styled lines and tables that fit the screen, and print them.

A line is plain text with styles beside it. It is never parsed as markup, and is made harmless on
its way out, so recorded text can be put in one as it is.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

from playhead.cli.output import harmless

if TYPE_CHECKING:
    from rich.console import Console


StyledText = tuple[str, str]  # The text, and a Rich style or "".
Line = list[StyledText]

_PIPE_WIDTH, _USUAL_WIDTH = 120, 80
_WIDTHS = (60, 200)
_BATCH = 500


class Screen:
    """It loads the bulk of Rich only to colour or wrap something."""

    def __init__(self, *, stderr: bool = False) -> None:
        self._stderr = stderr
        self._file = sys.stderr if stderr else sys.stdout
        self._is_terminal = self._file.isatty()
        # A pipe into `head` or `less` still ends on the terminal.
        sized = self._is_terminal or sys.stderr.isatty() or "COLUMNS" in os.environ
        self.width = min(max(_columns(), _WIDTHS[0]), _WIDTHS[1]) if sized else _PIPE_WIDTH

    @cached_property
    def _console(self) -> Console:
        from rich.console import Console

        return Console(stderr=self._stderr)

    def print(self, lines: Iterable[Line]) -> None:
        styled = self._is_terminal or "FORCE_COLOR" in os.environ
        remaining = iter(lines)
        while batch := list(islice(remaining, _BATCH)):
            if styled:
                self._print_styled(batch)
            else:
                texts = ("".join([text for text, _ in line]) for line in batch)
                print(harmless("\n".join(texts)), file=self._file, flush=True)

    def _print_styled(self, lines: list[Line]) -> None:
        from rich.segment import Segment, Segments
        from rich.style import Style

        segments = [
            Segment(harmless(text), Style.parse(style) if style else None)
            for line in lines
            for text, style in (*line, ("\n", ""))
        ]
        self._console.print(Segments(segments), end="", crop=False)

    def block(self, text: str, style: str = "", indent: int = 2) -> Iterator[Line]:
        """Yield a text in full, indented. A pipe gets its lines unbroken, for grep's sake."""
        room = self.width - indent
        for line in harmless(text.replace("\r\n", "\n")).rstrip("\n").expandtabs(4).split("\n"):
            parts = [line]
            if self._is_terminal and cell_len(line) > room:
                from rich.text import Text

                parts = [part.plain.rstrip() for part in Text(line).wrap(self._console, room)]
            for part in parts:
                yield [(" " * indent, ""), (part, style)] if part else []

    def field(self, name: str, text: str, style: str = "", indent: int = 10) -> Iterator[Line]:
        """Yield a block with its name in the margin."""
        for index, line in enumerate(self.block(text, style, indent)):
            yield line if index else [(name.ljust(indent), "dim"), *line[1:]]

    def wrapped(self, spans: Line, indent: int, most: int | None = None) -> Iterator[Line]:
        """Wrap styled text on at most `most` lines, beside a margin that the caller adds."""
        from rich.text import Text

        room = max(self.width - indent, 20)
        end = (most + 1) * room if most else None
        text = Text.assemble(
            *((harmless(part[:end]).expandtabs(1), style) for part, style in spans)
        )
        lines = (text[:end] if end else text).wrap(self._console, room - 1)
        for line in lines[:most]:
            line.rstrip()
            ending = "…" if most and len(lines) > most and line is lines[most - 1] else ""
            parts = [(part.text, str(part.style or "")) for part in line.render(self._console)]
            yield [
                *((part, "" if style == "none" else style) for part, style in parts),
                (ending, ""),
            ]

    def flowed(self, items: Iterable[StyledText], separator: str = " · ") -> Iterator[Line]:
        """Lay short items side by side, on as many lines as they need."""
        line: Line = []
        for text, style in items:
            item = (clip(text, self.width), style)
            if line and width_of([*line, (separator, ""), item]) > self.width:
                yield line
                line = []
            line += [(separator, "dim"), item] if line else [item]
        if line:
            yield line


def clip(text: str, width: int) -> str:
    """Return the start of a text on one line, in at most `width` cells."""
    if width < 1:
        return ""
    start = text[: 8 * width]
    flat = harmless(" ".join(start.split()))
    if len(start) == len(text) and len(flat) <= 2 * width and cell_len(flat) <= width:
        return flat
    kept = flat[: width - 1]
    if cell_len(kept) >= width:  # Measuring each character is slow, and most text needs none.
        kept = set_cell_size(kept, width - 1)
    return kept.rstrip() + "…"


def width_of(line: Line) -> int:
    """Return a line's width in terminal cells."""
    return sum(cell_len(text) for text, _ in line)


def _columns() -> int:
    if (given := os.environ.get("COLUMNS", "")).isdecimal():
        return int(given)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            return os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH
    return _USUAL_WIDTH


# Columns of text and figures that fit the screen.

_LEAST = 16


def table(
    titles: Sequence[str],
    rows: Sequence[Sequence[StyledText]],
    width: int,
    left: Collection[int] = (0,),
) -> Iterator[Line]:
    """Yield a table, less empty columns. Those in `left` hold text, and the last is clipped."""
    kept = [at for at in range(len(titles)) if at in left or any(row[at][0] for row in rows)]
    left = [kept.index(at) for at in left]
    cells = [[row[at] for at in kept] for row in ([(title, "dim") for title in titles], *rows)]
    sizes = _sizes(cells)
    elastic = max(left)
    over = sum(sizes) + 2 * (len(sizes) - 1) - width
    sizes[elastic] = min(sizes[elastic], max(sizes[elastic] - over, _LEAST))
    clipped = [
        [(clip(text, size), style) for (text, style), size in zip(row, sizes, strict=True)]
        for row in cells
    ]
    return _padded(clipped, sizes, left)


def aligned(rows: Sequence[Line], left: Collection[int]) -> Iterator[Line]:
    """Yield whole cells in columns, aligned right except for those in `left`."""
    return _padded(rows, _sizes(rows), left)


def _sizes(rows: Sequence[Line]) -> list[int]:
    return [max(width_of([cell]) for cell in column) for column in zip(*rows, strict=True)]


def _padded(rows: Sequence[Line], sizes: list[int], left: Collection[int]) -> Iterator[Line]:
    for row in rows:
        line: Line = []
        for index, (cell, size) in enumerate(zip(row, sizes, strict=True)):
            gap = (" " * (size - width_of([cell])), "")
            line += [cell, gap, ("  ", "")] if index in left else [gap, cell, ("  ", "")]
        while line and not line[-1][0].strip():
            line.pop()
        yield line
