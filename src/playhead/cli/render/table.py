"""Columns of text and figures that fit the screen."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from playhead.cli.render.lines import Line, Span, clip, width_of

_LEAST = 16


def table(
    titles: Sequence[str], rows: Sequence[Sequence[Span]], width: int, left: Collection[int] = (0,)
) -> Iterator[Line]:
    """The columns in `left` hold text, and the last of those is clipped. Empty ones go."""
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
    """Whole cells in columns, on the right but for those in `left`."""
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
