"""Search on PostgreSQL, in three tests, each dearer than the one before.

A GIN index finds the documents that have every word. A Bloom filter beside each document tells
whether those words may stand next to each other. The text itself is read only for the runs that
are about to be returned. PostgreSQL's own phrase search would read every document that has the
words, and still miss some: it keeps 255 places of a word, and none past the 16,383rd word.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from zlib import crc32

from playhead.archive.search.index import Document, Index, Match, grouped
from playhead.archive.sql import Verbatim
from playhead.archive.words import SHORTEST_PREFIX, Term

_BETWEEN = " ¶ "  # A word that no query has.
_LINE, _OVERLAP = 2000, 200  # Words. A long text is cut up, since a tsvector holds only 1 MB.
_DOCUMENT = 100_000  # Characters, past which no line is added.
_MOST_SIEVED = 6  # Words of a query.
_COMMON = 10_000  # Documents. With this many that may match, the rest are not looked for.
_FEW = 500  # Runs. To read this many is quicker than to ask the index for another term.


class GinIndex(Index):
    """The search index of a PostgreSQL archive."""

    def create(self) -> None:
        # The filter stays in the row, and the rest goes elsewhere, so that rows are quick to sieve.
        self._tx.run(
            "CREATE TABLE search (key bigserial PRIMARY KEY,"
            " run bigint NOT NULL REFERENCES runs (key) ON DELETE CASCADE,"
            " sieve bytea NOT NULL, words text NOT NULL, terms tsvector NOT NULL)"
            " WITH (toast_tuple_target = 128);"
            " ALTER TABLE search ALTER sieve SET STORAGE MAIN;"
            " CREATE INDEX search_by_run ON search (run);"
            " CREATE INDEX search_by_term ON search USING gin (terms)",
        )

    def lines(self, words: str) -> list[str]:
        each = words.split()
        starts = range(0, max(len(each) - _OVERLAP, bool(each)), _LINE - _OVERLAP)
        return [" ".join(each[start : start + _LINE]) for start in starts]

    def documents(self, runs: Collection[int]) -> list[Document]:
        query = "SELECT key, run, convert_to(words, 'UTF8') FROM search WHERE run = ANY(?)"
        rows = self._tx.run(query, list(runs))
        return [
            Document(key, run, text.decode().strip().split(_BETWEEN)) for key, run, text in rows
        ]

    def add(self, lines: Mapping[int, Iterable[str]]) -> None:
        owners = "SELECT key, project FROM runs WHERE key = ANY(?)"
        rows = [
            _row(run, project, _BETWEEN.join(group))
            for run, project in (self._tx.run(owners, list(lines)) if lines else ())
            for group in grouped(lines[run], _DOCUMENT, _BETWEEN)
        ]
        self._tx.insert("search", *rows)

    def remove(self, documents: list[Document]) -> None:
        if keys := [document.key for document in documents]:
            self._tx.run("DELETE FROM search WHERE key = ANY(?)", keys)

    def compact(self) -> None:
        """PostgreSQL's vacuum does it."""

    def match(self, project: str, terms: list[Term]) -> Match:
        # The planner does not count the cost of fetching `terms`, which only the index can spare.
        self._tx.run("SET LOCAL enable_seqscan = off")
        likely: set[int] | None = None  # With none, trying the newest runs will soon find enough.
        unsure = []
        for term in sorted(terms, key=lambda term: -len(term.spaced)):  # The longest is the rarest.
            is_worth_asking = likely is None or len(likely) > _FEW
            found = self._runs_with(project, term) if is_worth_asking else None
            if found is not None:
                likely = found if likely is None else likely & found
            if found is None or term.words[1:]:
                unsure.append(term)
        # CASE, or the text would be fetched before the sieve is asked. The offset keeps it from
        # becoming a join.
        confirm = " AND ".join(
            "EXISTS (SELECT FROM search WHERE run = runs.key"
            f" AND CASE WHEN {_in_a_row(term)} THEN strpos(words, ?) > 0 END OFFSET 0)"
            for term in unsure
        )
        phrases = [Verbatim(term.spaced) for term in unsure]
        if likely is None:
            return Match("true", (), confirm, phrases)
        keys = f"{{{','.join(map(str, likely))}}}"
        return Match("runs.key = ANY(?::bigint[])", [keys], confirm, phrases)

    def _runs_with(self, project: str, term: Term) -> set[int] | None:
        """Return the runs that may have the term, or None if it is common."""
        every = " & ".join(f"'{word}'" for word in [_term(project), *term.words])
        some = f"SELECT run FROM search WHERE terms @@ ?::tsquery AND {_in_a_row(term)}"
        query = f"SELECT count(*), array_agg(run) FROM ({some} LIMIT {_COMMON}) AS likely"
        ((count, keys),) = self._tx.run(query, Verbatim(every + ":*" * term.open_ended))
        return None if count == _COMMON else set(keys or ())


def _in_a_row(term: Term) -> str:
    """Return the condition that a document's Bloom filter meets if it has the term."""
    tests = of_query(list(term.words[:_MOST_SIEVED]))
    bits_set = (f"get_byte(sieve, {at} % length(sieve)) & {bits} = {bits}" for at, bits in tests)
    return " AND ".join(bits_set) or "true"


def _row(run: int, project: str, text: str) -> dict[str, object]:
    words = text.split(" ")
    return {
        "run": run,
        "sieve": of_document(words),
        "words": Verbatim(f" {text} "),
        "terms": Verbatim(" ".join({_term(project), *words})),
    }


def _term(project: str) -> str:
    """So that what other projects hold has no bearing on a search. No word is like it."""
    return f"¶{project.encode().hex()}"


# A Bloom filter of the pairs and triples of words in a document. Its layout is stored.

# There is a byte for each group, and a group sets two bits of one byte.
_MASKS = [1 << first | 1 << second for first in range(8) for second in range(first)]
_MODULUS = 2**31 - 1


def of_document(words: list[str]) -> bytearray:
    """Return the Bloom filter of a document's words."""
    hashes = _hashes(words)
    sieve = bytearray(size := len(hashes) | 1)
    for each in hashes:
        sieve[each % size] |= _MASKS[(each >> 16) % len(_MASKS)]
    return sieve


def of_query(words: list[str]) -> list[tuple[int, int]]:
    """Return the tests that a filter passes if its document has these words in a row.

    Each is a byte's position, to be taken modulo the filter's size, and the bits that it has set.
    """
    return [(each, _MASKS[(each >> 16) % len(_MASKS)]) for each in sorted(_hashes(words))]


def _hashes(words: list[str]) -> set[int]:
    # Of a group's last word only the start counts, since a query may end with no more of it.
    sums = {w: (crc32(w.encode()), crc32(w[:SHORTEST_PREFIX].encode())) for w in set(words)}
    whole, start = zip(*map(sums.__getitem__, words), strict=True)
    pairs = zip(whole, start[1:], strict=False)
    triples = zip(whole, whole[1:], start[2:], strict=False)
    return {(a * 31 + b) % _MODULUS for a, b in pairs} | {
        (a * 8191 + b * 127 + c) % _MODULUS for a, b, c in triples
    }
