"""Search on PostgreSQL: a GIN index finds the documents that have every word, and their text is
then searched for the phrase.

PostgreSQL's own phrase search would miss some: it keeps 255 places of a word, and none past the
16,383rd word.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import ColumnElement, cast, column, func, select, table
from sqlalchemy.dialects.postgresql import TSQUERY

from playhead.archive import bulk
from playhead.archive.schema import runs
from playhead.archive.search.index import Document, Index

_search = table("search", column("key"), column("run"), column("words"), column("terms"))
_BETWEEN = " ¶ "  # A word that no query has.
_LINE, _OVERLAP = 2000, 200  # Words. A long text is cut up, since a tsvector holds only 1 MB.
_DOCUMENT = 100_000  # Characters, past which no line is added.


class GinIndex(Index):
    def create(self) -> None:
        self._connection.exec_driver_sql(
            "CREATE TABLE search (key bigserial PRIMARY KEY,"
            " run bigint NOT NULL REFERENCES runs (key) ON DELETE CASCADE,"
            " words text NOT NULL, terms tsvector NOT NULL);"
            " CREATE INDEX search_by_run ON search (run);"
            " CREATE INDEX search_by_term ON search USING gin (terms)"
        )

    def lines(self, words: list[str]) -> list[str]:
        starts = range(0, max(len(words) - _OVERLAP, bool(words)), _LINE - _OVERLAP)
        return [" ".join(words[start : start + _LINE]) for start in starts]

    def documents(self, runs: Collection[int]) -> list[Document]:
        query = select(_search.c.key, _search.c.run, _search.c.words)
        rows = self._connection.execute(query.where(_search.c.run.in_(list(runs))))
        return [Document(key, run, words.strip().split(_BETWEEN)) for key, run, words in rows]

    def add(self, lines: Mapping[int, list[str]]) -> None:
        rows = [
            {"run": run, "words": f" {words} ", "terms": " ".join(set(words.split(" ")))}
            for run, own in lines.items()
            for words in map(_BETWEEN.join, _grouped(own))
        ]
        bulk.insert(self._connection, _search, rows)

    def remove(self, documents: list[Document]) -> None:
        if keys := [document.key for document in documents]:
            self._connection.execute(_search.delete().where(_search.c.key.in_(keys)))

    def compact(self) -> None:
        """PostgreSQL's vacuum does it."""

    def matches(self, words: list[str], *, open_ended: bool) -> ColumnElement[bool]:
        every = " & ".join(f"'{word}'" for word in words) + ":*" * open_ended
        documents = select(_search.c.run).where(_search.c.terms.op("@@")(cast(every, TSQUERY)))
        if len(words) > 1:
            phrase = f" {' '.join(words)}" + " " * (not open_ended)
            documents = documents.where(func.strpos(_search.c.words, phrase) > 0)
        return runs.c.key.in_(documents)


def _grouped(lines: list[str]) -> Iterator[list[str]]:
    group: list[str] = []
    size = 0
    for line in lines:
        if size > _DOCUMENT:
            yield group
            group, size = [], 0
        group.append(line)
        size += len(line) + len(_BETWEEN)
    yield group
