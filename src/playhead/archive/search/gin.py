"""Search on PostgreSQL, in three tests, each dearer than the one before.

A GIN index finds the documents that have every word. A Bloom filter beside each document tells
whether those words may stand next to each other. The text itself is read only for the runs that
are about to be returned. PostgreSQL's own phrase search would read every document that has the
words, and still miss some: it keeps 255 places of a word, and none past the 16,383rd word.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Text,
    and_,
    any_,
    case,
    cast,
    column,
    func,
    literal,
    select,
    table,
    true,
)
from sqlalchemy.dialects.postgresql import ARRAY, TSQUERY

from playhead.archive import bulk
from playhead.archive.schema import runs
from playhead.archive.search import sieve
from playhead.archive.search.index import Document, Index, Match

_search = table("search", *map(column, ("key", "run", "sieve", "words", "terms")))
_BETWEEN = " ¶ "  # A word that no query has.
_LINE, _OVERLAP = 2000, 200  # Words. A long text is cut up, since a tsvector holds only 1 MB.
_DOCUMENT = 100_000  # Characters, past which no line is added.
_MOST_SIEVED = 6  # Words of a query.
_COMMON = 10_000  # Documents. With this many that may match, the rest are not looked for.


class GinIndex(Index):
    def create(self) -> None:
        # The filter stays in the row, and the rest goes elsewhere, so that rows are quick to sieve.
        self._connection.exec_driver_sql(
            "CREATE TABLE search (key bigserial PRIMARY KEY,"
            " run bigint NOT NULL REFERENCES runs (key) ON DELETE CASCADE,"
            " sieve bytea NOT NULL, words text NOT NULL, terms tsvector NOT NULL)"
            " WITH (toast_tuple_target = 128);"
            " ALTER TABLE search ALTER sieve SET STORAGE MAIN;"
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
        owners = select(runs.c.key, runs.c.project).where(runs.c.key.in_(list(lines)))
        rows = [
            _row(run, project, _BETWEEN.join(group))
            for run, project in (self._connection.execute(owners).all() if lines else ())
            for group in _grouped(lines[run])
        ]
        bulk.insert(self._connection, _search, rows)

    def remove(self, documents: list[Document]) -> None:
        if keys := [document.key for document in documents]:
            self._connection.execute(_search.delete().where(_search.c.key.in_(keys)))

    def compact(self) -> None:
        """PostgreSQL's vacuum does it."""

    def match(self, project: str, words: list[str], *, open_ended: bool) -> Match:
        # The planner does not count the cost of fetching `terms`, which only the index can spare.
        self._connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
        every = " & ".join(f"'{word}'" for word in [_term(project), *words]) + ":*" * open_ended
        in_a_row = [
            func.get_byte(_search.c.sieve, at % func.length(_search.c.sieve)).op("&")(bits) == bits
            for at, bits in sieve.of_query(words[:_MOST_SIEVED])
        ]
        phrase = f" {' '.join(words)}" + " " * (not open_ended)

        def confirm(run: ColumnElement[int]) -> ColumnElement[bool]:
            # CASE, or the text would be fetched before the sieve is asked.
            has_it = case((and_(true(), *in_a_row), func.strpos(_search.c.words, phrase) > 0))
            own = select(_search.c.run).where(_search.c.run == run, has_it)
            return own.offset(0).exists()  # The offset keeps it from becoming a join.

        has_all = _search.c.terms.op("@@")(cast(every, TSQUERY))
        some = select(_search.c.run).where(has_all, *in_a_row).limit(_COMMON).subquery()
        query = select(func.count(), cast(func.array_agg(some.c.run), Text))
        count, likely = self._connection.execute(query).one()
        if count == _COMMON:  # Trying the newest runs in turn will soon find enough.
            return Match(true(), confirm)
        keys = cast(literal(likely or "{}"), ARRAY(BigInteger))
        return Match(runs.c.key == any_(keys), confirm if in_a_row else None)


def _row(run: int, project: str, text: str) -> dict[str, object]:
    words = text.split(" ")
    terms = " ".join({_term(project), *words})
    return {"run": run, "sieve": sieve.of_document(words), "words": f" {text} ", "terms": terms}


def _term(project: str) -> str:
    """So that what other projects hold has no bearing on a search. No word is like it."""
    return f"¶{project.encode().hex()}"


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
