"""What search asks of a database's own index."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from playhead.archive.sql import Transaction
from playhead.archive.words import Term


class Match(NamedTuple):
    """The SQL conditions that a search adds to a query of runs."""

    likely: str  # A condition on `runs`.
    likely_values: Sequence[object] = ()
    # If that is not exact: a dearer condition on `runs.key`, to be tried on as few as possible.
    confirm: str = ""
    confirm_values: Sequence[object] = ()


class Document(NamedTuple):
    """Some of a run's lines of words, which the index stores together."""

    key: int
    run: int
    lines: list[str]


def grouped(lines: Iterable[str], most: int, between: str) -> Iterator[list[str]]:
    """Divide lines among documents. No line is added to one that has over `most` characters."""
    group: list[str] = []
    size = 0
    for line in lines:
        if size > most:
            yield group
            group, size = [], 0
        group.append(line)
        size += len(line) + len(between)
    if group:
        yield group


class Index(ABC):
    """A database's full-text index, within one transaction."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx

    def lines(self, words: str) -> list[str]:
        """Split one text's joined words into the lines that are kept. No phrase spans two lines."""
        return [words] if words else []

    @abstractmethod
    def create(self) -> None:
        """Create the index's tables."""

    @abstractmethod
    def documents(self, runs: Collection[int]) -> list[Document]:
        """Return the documents of these runs."""

    @abstractmethod
    def add(self, lines: Mapping[int, Iterable[str]]) -> None:
        """Add these lines to each run, which is given by its key."""

    @abstractmethod
    def remove(self, documents: list[Document]) -> None:
        """Remove these documents."""

    @abstractmethod
    def compact(self) -> None:
        """Drop what the index still holds of removed documents."""

    @abstractmethod
    def match(self, project: str, terms: list[Term]) -> Match:
        """Return the conditions for runs with all these terms. Other projects' may match too."""
