"""Search on SQLite's FTS5. It keeps no document, and needs the copy in `texts` to forget one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

import zstandard

from playhead.archive import sql
from playhead.archive.search.index import Document, Index, Match, grouped
from playhead.archive.sql import Verbatim
from playhead.archive.words import Term

_BETWEEN = " ¶\n"  # A word that no query has.
_DOCUMENT = 1 << 20  # Characters. SQLite holds all of one document's words in memory.
_COMMON = 2000  # Documents.
_MATCHING = "SELECT rowid FROM search WHERE search MATCH ?"
_OF_RARE = f"runs.key IN (SELECT run FROM texts WHERE key IN ({_MATCHING}))"
# Trying the newest runs soon finds enough. The plus keeps SQLite from reading every match's row.
_OF_COMMON = f"EXISTS (SELECT 1 FROM texts WHERE run = runs.key AND +key IN ({_MATCHING}))"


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

    def match(self, project: str, terms: list[Term]) -> Match:
        # Each term is looked for alone, since two may be in different documents of one run.
        conditions = (_OF_COMMON if self._is_common(term) else _OF_RARE for term in terms)
        phrases = [Verbatim(f'"{" ".join(t.words)}"' + "*" * t.open_ended) for t in terms]
        return Match(" AND ".join(conditions), phrases)

    def _is_common(self, term: Term) -> bool:
        """Return whether a term is one word that many documents have, which is quick to tell."""
        word, *others = term.words
        many = f"{_MATCHING} LIMIT 1 OFFSET {_COMMON}"
        return not others and bool(self._tx.run(many, Verbatim(f'"{word}"')))
