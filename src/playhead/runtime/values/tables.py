"""What pandas' and polars' values share: each is stored as its rows and a layout.

The rows are what a person reads and edits. The layout has the rest, such as dtypes and labels.
"""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any, Protocol, cast

Layout = dict[str, Any]
Columns = dict[str, list[Any]]

LIBRARIES = ("pandas", "polars")
_MOST_CELLS = 1_000_000  # Storing more would hold up the program for seconds at each call.


class Library(Protocol):
    """The module for one library. It is imported only for a value of that library."""

    def take_apart(self, value: Any) -> tuple[Any, Layout] | None:
        """Return the rows, or a scalar's one cell, and the layout.

        Return None for any other value.
        """

    def put_together(self, content: Any, layout: Layout) -> Any:
        """Rebuild a value from its content, which may have been edited, and its layout."""

    def is_same(self, value: Any, rebuilt: Any) -> bool:
        """Return whether a rebuilt value equals the original, types included."""


def library_of(type_name: str) -> Library | None:
    """Return the module that handles a `module:qualname` type, or None if it is not a table's."""
    name = type_name.partition(":")[0].partition(".")[0]
    if name not in LIBRARIES:
        return None
    return cast(Library, import_module(f"playhead.runtime.values.{name}_tables"))


def check_size(rows: int, columns: int) -> None:
    """Raise ValueError if a table has too many cells to store."""
    if rows * max(columns, 1) > _MOST_CELLS:
        raise ValueError("the table is too large to store")


def keys_for(labels: Iterable[object]) -> list[str]:
    """Return a distinct text key for each label, since labels may repeat or be any value."""
    keys: dict[str, None] = {}
    for label in labels:
        key = text = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
        repeats = 0
        while key in keys:
            repeats += 1
            key = f"{text}.{repeats}"
        keys[key] = None
    return list(keys)


def as_rows(columns: Columns, length: int) -> list[dict[str, Any]]:
    """Convert columns to `length` rows."""
    if not columns:
        return [{} for _ in range(length)]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_columns(rows: list[Any], recorded: Iterable[str]) -> Columns:
    """Convert rows to columns.

    An edit may add or drop some; with no rows, the recorded ones stay.
    """
    if not all(isinstance(row, dict) for row in rows):
        raise TypeError("each row must be an object with a key for each column")
    found = dict.fromkeys(key for row in rows for key in row)
    # The keys' order is no guide: JSON tools sort them, and a browser puts numbers first.
    keys = [key for key in recorded if key in found or not rows]
    return {key: [row.get(key) for row in rows] for key in dict.fromkeys([*keys, *found])}
