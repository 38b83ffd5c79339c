"""Search on PostgreSQL, in three sieves, each dearer than the one before.

A GIN index finds the documents that have every word. A Bloom filter beside each document tells
whether those words may stand next to each other. The text itself is read only for the runs that
are about to be returned. PostgreSQL's own phrase search would read every document that has the
words, and still miss some: it keeps 255 places of a word, and none past the 16,383rd word.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from zlib import crc32

from sqlalchemy import ColumnElement, cast, column, func, select, table
from sqlalchemy.dialects.postgresql import TSQUERY

from playhead.archive import bulk
from playhead.archive.schema import runs
from playhead.archive.search.index import SHORTEST_PREFIX, Document, Index, Match

_search = table("search", *map(column, ("key", "run", "pairs", "words", "terms")))
_BETWEEN = " ¶ "  # A word that no query has.
_LINE, _OVERLAP = 2000, 200  # Words. A long text is cut up, since a tsvector holds only 1 MB.
_DOCUMENT = 100_000  # Characters, past which no line is added.
_MOST_PAIRS = 6  # Of a query, that the filter is asked about.


class GinIndex(Index):
    def create(self) -> None:
        # The filter stays in the row, and the rest goes elsewhere, so that rows are quick to sieve.
        self._connection.exec_driver_sql(
            "CREATE TABLE search (key bigserial PRIMARY KEY,"
            " run bigint NOT NULL REFERENCES runs (key) ON DELETE CASCADE,"
            " pairs bytea NOT NULL, words text NOT NULL, terms tsvector NOT NULL)"
            " WITH (toast_tuple_target = 128);"
            " ALTER TABLE search ALTER pairs SET STORAGE MAIN;"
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
            _row(run, _BETWEEN.join(group)) for run, own in lines.items() for group in _grouped(own)
        ]
        bulk.insert(self._connection, _search, rows)

    def remove(self, documents: list[Document]) -> None:
        if keys := [document.key for document in documents]:
            self._connection.execute(_search.delete().where(_search.c.key.in_(keys)))

    def compact(self) -> None:
        """PostgreSQL's vacuum does it."""

    def match(self, words: list[str], *, open_ended: bool) -> Match:
        # The planner does not count the cost of fetching `terms`, which only the index can spare.
        self._connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
        every = " & ".join(f"'{word}'" for word in words) + ":*" * open_ended
        bits = func.length(_search.c.pairs) * 8
        neighbours = [
            func.get_bit(_search.c.pairs, each % bits) != 0
            for pair in _pairs(words[: _MOST_PAIRS + 1])
            for each in _hashes(pair)
        ]
        likely = select(_search.c.run).where(_search.c.terms.op("@@")(cast(every, TSQUERY)))
        sieved = likely.where(*neighbours).cte().prefix_with("MATERIALIZED")
        phrase = f" {' '.join(words)}" + " " * (not open_ended)

        def confirm(run: ColumnElement[int]) -> ColumnElement[bool]:
            has_it = (_search.c.run == run, *neighbours, func.strpos(_search.c.words, phrase) > 0)
            return select(_search.c.run).where(*has_it).offset(0).exists()  # As a filter, no join.

        return Match(runs.c.key.in_(select(sieved.c.run)), confirm if neighbours else None)


def _row(run: int, text: str) -> dict[str, object]:
    words = text.split(" ")
    pairs = _pairs(words)
    sieve = bytearray(len(pairs) + 1)  # A byte a pair: one stranger in 20 gets through.
    bits = len(sieve) * 8
    for pair in pairs:
        for each in _hashes(pair):
            sieve[each % bits >> 3] |= 1 << (each % bits & 7)
    return {"run": run, "pairs": sieve, "words": f" {text} ", "terms": " ".join(set(words))}


def _pairs(words: list[str]) -> set[str]:
    """Only the start of the second word, since a query may end with no more of it."""
    return {f"{first} {second[:SHORTEST_PREFIX]}" for first, second in pairwise(words)}


def _hashes(pair: str) -> tuple[int, int]:
    first = crc32(pair.encode())
    return first >> 1, first * 0x9E3779B1 >> 20 & 0x7FFFFFFF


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
