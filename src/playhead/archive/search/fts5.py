"""Search on SQLite's FTS5. It keeps no document, and needs the copy in `texts` to forget one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

import zstandard

from playhead.archive import sql
from playhead.archive.search.index import Document, Index, Match, grouped
from playhead.archive.sql import Verbatim

_BETWEEN = " ¶\n"  # A word that no query has.
_DOCUMENT = 1 << 20  # Characters. SQLite holds all of one document's words in memory.


class Fts5Index(Index):
    """The search index of an SQLite archive."""

    def create(self) -> None:
        self._tx.run(
            "CREATE VIRTUAL TABLE search USING fts5("
            "words, content='', columnsize=0, tokenize='ascii')",
        )

    def documents(self, runs: Collection[int]) -> list[Document]:
        query = f"SELECT key, run, words FROM texts WHERE run IN {sql.marks(runs)}"
        return [
            Document(key, run, zstandard.decompress(data).decode().split(_BETWEEN))
            for key, run, data in self._tx.run(query, *runs)
        ]

    def add(self, lines: Mapping[int, Iterable[str]]) -> None:
        groups = ((r, g) for r, own in lines.items() for g in grouped(own, _DOCUMENT, _BETWEEN))
        for run, group in groups:
            words = _BETWEEN.join(group)
            self._tx.insert("texts", {"run": run, "words": zstandard.compress(words.encode())})
            key = self._tx.value("SELECT last_insert_rowid()")
            self._tx.insert("search", {"rowid": key, "words": Verbatim(words)})

    def remove(self, documents: list[Document]) -> None:
        for key, _, lines in documents:
            command = {"search": "delete", "rowid": key, "words": Verbatim(_BETWEEN.join(lines))}
            self._tx.insert("search", command)
            self._tx.run("DELETE FROM texts WHERE key = ?", key)

    def compact(self) -> None:
        self._tx.insert("search", {"search": "optimize"})

    def match(self, project: str, words: list[str], *, open_ended: bool) -> Match:
        phrase = Verbatim(f'"{" ".join(words)}"' + "*" * open_ended)
        documents = "SELECT rowid FROM search WHERE search MATCH ?"
        return Match(f"runs.key IN (SELECT run FROM texts WHERE key IN ({documents}))", [phrase])
