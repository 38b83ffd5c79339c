"""Full-text search. No other package knows how it is done.

A run's texts are kept as lines of words, in documents. Each time that the run is derived, the
lines that it did not have before make a new document.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, false

from playhead.archive.search.index import SHORTEST_PREFIX, Index, Match
from playhead.archive.words import words


def create(connection: Connection) -> None:
    _index(connection).create()


def update(connection: Connection, texts: Mapping[int, Iterable[str]]) -> None:
    """Each run, by its key, is now found by these texts and by no others."""
    index = _index(connection)
    lines = {
        run: dict.fromkeys(line for text in dict.fromkeys(own) for line in index.lines(words(text)))
        for run, own in texts.items()
    }
    known: set[tuple[int, str]] = set()
    outdated = []
    for document in index.documents(texts):
        if all(line in lines[document.run] for line in document.lines):
            known.update((document.run, line) for line in document.lines)
        else:
            outdated.append(document)
    index.remove(outdated)
    new = {run: [line for line in own if (run, line) not in known] for run, own in lines.items()}
    index.add({run: own for run, own in new.items() if own})


def forget(connection: Connection, runs: Collection[int]) -> None:
    index = _index(connection)
    index.remove(index.documents(runs))


def compact(connection: Connection) -> None:
    _index(connection).compact()


def match(connection: Connection, project: str, query: str) -> Match:
    """Finds the runs that have these words in a row. The last may be the start of a word."""
    if not (wanted := words(query)):
        return Match(false())
    return _index(connection).match(project, wanted, open_ended=len(wanted[-1]) >= SHORTEST_PREFIX)


def _index(connection: Connection) -> Index:
    if connection.dialect.name == "postgresql":
        from playhead.archive.search.gin import GinIndex

        return GinIndex(connection)
    from playhead.archive.search.fts5 import Fts5Index

    return Fts5Index(connection)
