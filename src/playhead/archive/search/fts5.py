"""Search on SQLite's FTS5. It keeps no document, and needs the copy in `texts` to forget one."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import zstandard
from sqlalchemy import column, select, table

from playhead.archive.schema import runs, texts
from playhead.archive.search.index import Document, Index, Match

_search = table("search", column("rowid"), column("words"), column("search"))
_BETWEEN = " ¶\n"  # A word that no query has.


class Fts5Index(Index):
    def create(self) -> None:
        self._connection.exec_driver_sql(
            "CREATE VIRTUAL TABLE search USING fts5("
            "words, content='', columnsize=0, tokenize='ascii')"
        )

    def documents(self, runs: Collection[int]) -> list[Document]:
        rows = self._connection.execute(select(texts).where(texts.c.run.in_(list(runs))))
        return [
            Document(key, run, zstandard.decompress(data).decode().split(_BETWEEN))
            for key, run, data in rows
        ]

    def add(self, lines: Mapping[int, list[str]]) -> None:
        for run, own in lines.items():
            words = _BETWEEN.join(own)
            row = {"run": run, "words": zstandard.compress(words.encode())}
            key = self._connection.execute(texts.insert(), row).lastrowid
            self._connection.execute(_search.insert(), {"rowid": key, "words": words})

    def remove(self, documents: list[Document]) -> None:
        for key, _, lines in documents:
            command = {"search": "delete", "rowid": key, "words": _BETWEEN.join(lines)}
            self._connection.execute(_search.insert(), command)
            self._connection.execute(texts.delete().where(texts.c.key == key))

    def compact(self) -> None:
        self._connection.execute(_search.insert(), {"search": "optimize"})

    def match(self, project: str, words: list[str], *, open_ended: bool) -> Match:
        phrase = f'"{" ".join(words)}"' + "*" * open_ended
        documents = select(_search.c.rowid).where(_search.c.search.match(phrase))
        return Match(runs.c.key.in_(select(texts.c.run).where(texts.c.key.in_(documents))))
