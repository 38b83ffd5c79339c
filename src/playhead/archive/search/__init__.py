"""Full-text search. No other package knows how it is done.

A run's texts are kept as lines of words, in documents. Each time that the run is derived, the
lines that it did not have before make a new document.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

from playhead.archive.search.index import Index, Match
from playhead.archive.sql import Transaction
from playhead.archive.words import joined_words, terms

_PIECE, _OVERLAP = 1 << 20, 4096  # Characters.


def create(tx: Transaction) -> None:
    """Create the search index in a new archive."""
    _index(tx).create()


def update(tx: Transaction, texts: Mapping[int, Iterable[str]]) -> None:
    """Make each run, given by its key, findable by these texts and by no others."""
    index = _index(tx)
    lines: dict[int, Iterable[str]] = {run: _lines(index, own) for run, own in texts.items()}
    documents = index.documents(texts)
    # Only a run that was indexed before needs all its lines at once, to compare them.
    wanted = {run: dict.fromkeys(lines[run]) for run in {each.run for each in documents}}
    known: set[tuple[int, str]] = set()
    outdated = []
    for document in documents:
        if all(line in wanted[document.run] for line in document.lines):
            known.update((document.run, line) for line in document.lines)
        else:
            outdated.append(document)
    index.remove(outdated)
    new = {run: [line for line in own if (run, line) not in known] for run, own in wanted.items()}
    index.add({**lines, **new})


def _lines(index: Index, texts: Iterable[str]) -> Iterator[str]:
    """Yield each different line of the texts' words."""
    seen: set[int] = set()
    for piece in _pieces(texts):
        for line in index.lines(joined_words(piece)):
            if (digest := hash(line)) not in seen:
                seen.add(digest)
                yield line


def _pieces(texts: Iterable[str]) -> Iterator[str]:
    """A long text is taken in pieces that overlap, since its words take 15 times its memory."""
    for text in dict.fromkeys(texts):
        start = 0
        while (end := _next_space(text, start + _PIECE)) < len(text):
            yield text[start:end]
            start = _next_space(text, end - 2 * _OVERLAP)
        yield text[start:]


def _next_space(text: str, at: int) -> int:
    found = text.find(" ", at, at + _OVERLAP)
    return at if found < 0 else found


def forget(tx: Transaction, runs: Collection[int]) -> None:
    """Remove these runs from the index."""
    index = _index(tx)
    index.remove(index.documents(runs))


def compact(tx: Transaction) -> None:
    """Drop what the index still holds of removed runs."""
    _index(tx).compact()


def match(tx: Transaction, project: str, query: str) -> Match:
    """Return a condition for runs that have all of a query's words and quoted phrases."""
    wanted = terms(query)
    return _index(tx).match(project, wanted) if wanted else Match("1 = 0")


def _index(tx: Transaction) -> Index:
    if tx.is_postgres:
        from playhead.archive.search.postgres import GinIndex

        return GinIndex(tx)
    from playhead.archive.search.fts5 import Fts5Index

    return Fts5Index(tx)
