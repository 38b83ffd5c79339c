"""What search asks of a database's own index."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from playhead.archive.sql import Transaction

SHORTEST_PREFIX = 3  # A shorter one would stand for much of the index.


class Match(NamedTuple):
    likely: str  # A condition on `runs`.
    likely_values: Sequence[object] = ()
    # If that is not exact: a dearer condition on `runs.key`, to be tried on as few as possible.
    confirm: str = ""
    confirm_values: Sequence[object] = ()


class Document(NamedTuple):
    key: int
    run: int
    lines: list[str]


class Index(ABC):
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx

    def lines(self, words: list[str]) -> list[str]:
        """One text as it is kept. No phrase runs from one line into the next."""
        return [" ".join(words)] if words else []

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def documents(self, runs: Collection[int]) -> list[Document]: ...

    @abstractmethod
    def add(self, lines: Mapping[int, list[str]]) -> None: ...

    @abstractmethod
    def remove(self, documents: list[Document]) -> None: ...

    @abstractmethod
    def compact(self) -> None:
        """Drop what the index still holds of removed documents."""

    @abstractmethod
    def match(self, project: str, words: list[str], *, open_ended: bool) -> Match:
        """It may match runs of other projects too."""
