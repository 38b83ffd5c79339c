"""Reads output that was laid out for a width, such as a table, as its words.

The layout depends on the terminal, and on the length of the project's path if that is printed.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from playhead.model.runs import Printed
from playhead.replay.printed import Line

_BOX = re.compile("[\u2500-\u259f]")
_BETWEEN_CELLS = re.compile("([│┃║])")
_RULES_AND_SPACE = re.compile(r"[\s\u2500-\u259f\u2800-\u28ff]+")  # Braille is for spinners.
_CUT = "…"


def is_drawn(printed: Iterable[Printed]) -> bool:
    """Return whether output was laid out for a terminal, whose width it then depends on."""
    text = b"".join(each.data for each in printed).decode(errors="replace")
    return "\x1b[" in text or _BOX.search(text) is not None


def wraps_at(path: str, lines: Sequence[Line]) -> bool:
    """Return whether a line was wrapped in or beside a path, as rich does it in plain text."""
    text, escaped = "".join(line.text for line in lines), re.escape(path)
    is_beside = re.search(rf"\S \n\S*{escaped}|{escaped}.*\S \n", text) is not None
    return is_beside or with_whole(path, lines) != list(lines)


def with_whole(path: str, lines: Sequence[Line]) -> list[Line]:
    """Return the lines with a path in one piece, wherever a layout has folded it or cut it off."""
    rows = [_BETWEEN_CELLS.split(line.text) for line in lines]
    for n, row in enumerate(rows):
        for column, cell in enumerate(row):
            text = cell.rstrip()
            stem = text.removesuffix(_CUT)
            at = _start_of(path, stem)
            if at is None:
                continue
            rest = path[len(stem) - at :]
            if stem != text or _take(rest, rows[n + 1 : n + 1 + len(rest)], len(row), column):
                row[column] = f"{stem}{rest}{cell[len(stem) :]}"
    return [Line("".join(row), line.strand) for row, line in zip(rows, lines, strict=True)]


def _start_of(path: str, text: str) -> int | None:
    """Return where the beginning of a path starts, if the text ends with one."""
    starts = re.compile(r"(?<![\w.-])/").finditer(text, max(len(text) - len(path) + 1, 0))
    return next((each.start() for each in starts if path.startswith(text[each.start() :])), None)


def _take(text: str, rows: list[list[str]], width: int, column: int) -> bool:
    """Remove a text from the next cells of a column, and return whether they begin with it."""
    for n, row in enumerate(rows):
        piece = row[column].strip() if len(row) == width else ""
        if piece.startswith(text):
            for earlier in rows[:n]:
                earlier[column] = earlier[column].replace(earlier[column].strip(), "")
            row[column] = row[column].replace(text, "", 1)
            return True
        if not (piece and text.startswith(piece)):
            break
        text = text[len(piece) :].lstrip()
    return False


def unwrapped(sides: Sequence[Sequence[Line]], path: str) -> list[list[Line]]:
    """Return each side's words as one line, with no frames, padding or line breaks.

    The first side is the recording. What follows the `path` is broken as it is there.
    """
    texts = (" ".join(_in_reading_order(with_whole(path, side), path)) for side in sides)
    recorded, *others = (_RULES_AND_SPACE.sub(" ", text).strip().split(path) for text in texts)
    for pieces in others:
        pieces[1 : len(recorded)] = map(_broken_as, recorded[1:], pieces[1:])
    return [[Line(path.join(pieces))] for pieces in (recorded, *others)]


def _in_reading_order(lines: Sequence[Line], path: str) -> Iterator[str]:
    """Yield the cells. A table with the path is read by columns, since its rows' heights vary."""
    for _, table in groupby((_BETWEEN_CELLS.split(line.text) for line in lines), len):
        rows: Sequence[Sequence[str]] = list(table)
        if any(path in cell for row in rows for cell in row):
            rows = list(zip(*rows, strict=True))
        yield from (cell for row in rows for cell in row)


def _broken_as(recorded: str, now: str) -> str:
    """Return `now` with the recorded start, if that is a word folded or cut elsewhere."""
    old, new = recorded.split(" "), now.split(" ")
    i = j = 1
    while i <= len(old) and j <= len(new):
        a, b = "".join(old[:i]), "".join(new[:j])
        short, long = sorted((a, b), key=lambda word: (len(word), not word.endswith(_CUT)))
        if a == b or (short.endswith(_CUT) and long.startswith(short[:-1])):
            return " ".join(old[:i] + new[j:])
        if not long.startswith(short):
            break
        i, j = (i + 1, j) if short == a else (i, j + 1)
    return now
