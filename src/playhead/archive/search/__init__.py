"""Full-text search. No other package knows how it is done.

A run's texts are kept as lines of words, in documents. Each time that the run is derived, the
lines that it did not have before make a new document.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from playhead.archive.search.index import SHORTEST_PREFIX, Index, Match
from playhead.archive.sql import Link, is_postgres
from playhead.archive.words import words


def create(link: Link) -> None:
    _index(link).create()


def update(link: Link, texts: Mapping[int, Iterable[str]]) -> None:
    """Each run, by its key, is now found by these texts and by no others."""
    index = _index(link)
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


def forget(link: Link, runs: Collection[int]) -> None:
    index = _index(link)
    index.remove(index.documents(runs))


def compact(link: Link) -> None:
    _index(link).compact()


def match(link: Link, project: str, query: str) -> Match:
    """Finds the runs that have these words in a row. The last may be the start of a word."""
    if not (wanted := words(query)):
        return Match("1 = 0")
    return _index(link).match(project, wanted, open_ended=len(wanted[-1]) >= SHORTEST_PREFIX)


def _index(link: Link) -> Index:
    if is_postgres(link):
        from playhead.archive.search.postgres import GinIndex

        return GinIndex(link)
    from playhead.archive.search.fts5 import Fts5Index

    return Fts5Index(link)
