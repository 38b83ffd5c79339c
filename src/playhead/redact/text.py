"""Redacts text. JSON in it is opened, to any depth, and all else keeps its exact characters."""

from __future__ import annotations

import json
import os
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, count
from typing import Any, TypeVar
from urllib.parse import quote, unquote, unquote_plus

from playhead.model.placeholders import PLACEHOLDER, VARIABLES_MARK, placeholder
from playhead.redact.credentials import REDACTED
from playhead.redact.rules import IS_SCHEMA, PUBLIC, Finder, Found, Known, Rules
from playhead.workspace.settings import KINDS

Edit = tuple[int, int, str]  # What to put from a start to an end.
_Done = TypeVar("_Done")

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_TOKEN = re.compile(
    rf"(?P<string>{_STRING})(?P<key>\s*:\s*)?|(?P<number>-?[0-9][0-9.eE+-]*?(?=\s*(?:[,\]}}]|$)))"
    r"(?<![0-9]-[0-9]{4})|(?P<open>[\[{])|(?P<close>[\]}])|true|false|null|(?P<other>[^\s,])"
)
_STRINGS = re.compile(rf"(?<!\\){_STRING}")
_STARTS_AS_JSON = re.compile(r'\s*(?:\[|\{\s*")').match
# One character, as a URL, HTML or JavaScript writes it. A colour or a fixed space is a space.
_ESCAPE = re.compile(
    r"%[2-7][0-9A-Fa-f]|&(?:#\d{2,3}|#[xX][0-9A-Fa-f]{2}|[a-z]{2,6});|\\u00[2-7][0-9A-Fa-f]"
    r"|(?:\x1b\[[0-9;]{0,20}m){1,4}|[\xa0\u202f]"
)
_HIDDEN = re.compile(f"{PLACEHOLDER}|{re.escape(REDACTED)}")
_SHORTEST_KNOWN = 4  # A shorter value is hidden in its field, and would be anywhere by chance.
_SHORTEST_NUMBER = 6
_LONGEST_ID = 200
_LONG = 1 << 16
_MOST_COLUMNS = 200
_SECRET = ("key", "password", "token")
_LABELS = {"id": "field"}  # An older reader would take a new label for plain text.
_WIRE_WORDS = ("system", "user", "assistant", "tool", "function", "text", "string", "object")


class _Columns:
    """Follows JSON token by token, to find the cells of rows that come after a list of headings.

    The finders of `contexts.py` see only the strings inside JSON, and do not run at recording.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._headings: list[str | None] = []
        self._cells: list[str] | None = None  # Of the list that is open.
        self._is_row = self._follows_bracket = False

    def kind_of(self, text: str) -> str | None:
        """Return the kind of secret that a token's heading names, or None."""
        cells, kind = self._cells, None
        if text == "[":
            self._cells, self._is_row = [], self._follows_bracket
        elif text == "]":
            self._cells = None
            if cells and len(cells) < _MOST_COLUMNS and not (self._is_row and self._headings):
                kinds = [self._rules.field_kind(cell.strip('"')) for cell in cells]
                self._headings = kinds if any(each in _SECRET for each in kinds) else []
        elif text in "{}":
            self._cells, self._headings = None, []
        elif cells is not None and len(cells) < _MOST_COLUMNS:
            if self._is_row and len(cells) < len(self._headings):
                kind = self._headings[len(cells)]
            cells.append(text)
        self._follows_bracket = text in "[]"
        return kind if kind in _SECRET else None


class Redactor:
    """Replaces sensitive values with placeholders, giving each value the same one every time.

    With `series`, placeholders carry a random series for each process.
    """

    def __init__(self, rules: Rules, *, series: bool = False) -> None:
        self.rules = rules
        self.known = Known()
        self.placeholders: dict[str, str] = {}  # By value.
        self.kinds: dict[str, str] = {}  # By value.
        self.met: set[str] = set()  # Placeholders that were there already.
        self._spared = {*_WIRE_WORDS, "None", "null", "true", "false", "True", "False"}
        self._ids: set[str] = set()  # However random they look, they are no keys.
        self._guessed: set[str] = set()
        self._series: dict[int, str] | None = {} if series else None
        self._numbers = {kind: count(1) for kind in KINDS}
        self._short: dict[str, str] = {}
        self._long: dict[tuple[int, int], list[Found]] = {}

    def settled(self, redact: Callable[[], _Done]) -> _Done:
        """Return the result of a pass over some material, or of a second if the first fell short.

        A value may stand bare before the field that shows it to be a secret or an id, and a
        placeholder may turn up after its number was given out.
        """
        known = len(self.known.spellings)
        done = redact()
        misjudged = self._guessed & self._ids or self.met.intersection(self.placeholders.values())
        self._guessed -= self._ids
        if len(self.known.spellings) > known or misjudged:
            self._start_over()
            done = redact()
        self._short = {}
        return done

    def _start_over(self) -> None:
        """Forget the numbering but keep the known values."""
        self.placeholders, self._short = {}, {}
        self._numbers = {kind: count(1) for kind in KINDS}

    def spare(self, values: Iterable[str]) -> None:
        """Never replace these values, such as tools' names."""
        self._spared.update(values)

    def replaced(self) -> dict[str, int]:
        """Return how many different values of each kind were replaced."""
        return dict(Counter(self.kinds[value] for value in self.placeholders))

    def text(self, text: str) -> str:
        """Return the text with its sensitive values replaced."""
        if len(text) > 32:
            return edited(text, self.edits(text))
        if (done := self._short.get(text)) is None:
            if len(self._short) > 4096:
                self._short = {}
            done = self._short[text] = edited(text, self.edits(text))
        return done

    def field(self, kind: str | None, value: str) -> str:
        """Redact the value of a field. `kind` is what `Rules.field_kind` returned for its name."""
        if kind == PUBLIC and len(value) < _LONGEST_ID and value not in self._ids:
            self._ids.add(value)
            if value in self._guessed:
                self._short = {}
        found = kind and value not in self._spared and self.rules.in_field(kind, value)
        if not found:
            return self.text(value)
        return edited(value, self._replacing(value, [found]))

    def number(self, kind: str | None, digits: str) -> str | None:
        """Return the text to put in place of a sensitive number, or None if it is harmless."""
        if kind is None and not (len(digits) >= _SHORTEST_NUMBER and digits.isdigit()):
            return None
        hidden = self.field(kind, digits)
        return None if hidden == digits else hidden

    def edits(self, text: str) -> list[Edit]:
        """Return the replacements that redact a text, in order."""
        opened = self.json_edits(text) if _STARTS_AS_JSON(text) else None
        return self._prose_edits(text) if opened is None else opened[0]

    def json_edits(self, text: str, depth: int = 0) -> tuple[list[Edit], int] | None:
        """Return the replacements for JSON or a stretch of it, and the depth at its end.

        `depth` counts the open brackets inside a hidden field. Return None if the text is not JSON.
        """
        edits: list[Edit] = []
        kind = key = beside = None
        columns = _Columns(self.rules)
        for token in _TOKEN.finditer(text):
            string = token["string"]
            heading = columns.kind_of(string if string and not token["key"] else token[0])
            named, kind = "field" if depth else kind or heading, None
            if string:
                if (value := _opened(string)) is None:
                    return None
                new = self.field(None if token["key"] else named, value)
                if new != value:
                    edits.append((*token.span("string"), _closed(new, string)))
                if not token["key"]:
                    beside = self.rules.kind_beside(key, value) or beside
                    continue
                key = value
                kind = self.rules.field_kind(key) or (beside if key.lower() == "value" else None)
            elif token["number"]:
                if hidden := self.number(named, token[0]):
                    edits.append((*token.span(), json.dumps(hidden)))
            elif token["open"]:
                if depth or (named == "field" and not IS_SCHEMA(text, token.start())):
                    depth += 1
            elif token["close"]:
                depth, beside = max(0, depth - 1), None
            elif token["other"]:
                return None
        return edits, depth

    def url(self, url: str) -> str:
        """Redact a URL, keeping it valid."""
        address, mark, query = url.partition("?")
        plain = unquote(address, errors="surrogateescape")
        if (hidden := self.text(plain)) != plain:
            address = quote(hidden, "/:@[]+,;=#", errors="surrogateescape")
            host = re.match(r"[^/]*(?://[^/]*)?", address)
            if host and _HIDDEN.search(host[0]):  # There, brackets mean an IPv6 address.
                address = quote(host[0], "/:@%") + address[host.end() :]
        return address + mark + self.form(query)

    def form(self, query: str) -> str:
        """Redact a query string or a URL-encoded form."""
        return "&".join(map(self._parameter, query.split("&")))

    def _parameter(self, parameter: str) -> str:
        name, equals, value = parameter.partition("=")
        before = [unquote_plus(each, errors="surrogateescape") for each in (name, value)]
        after = [self.text(before[0]), self.field(self.rules.field_kind(before[0]), before[1])]
        if after == before:
            return parameter
        return equals.join(quote(each, "[]", errors="surrogateescape") for each in after)

    def _prose_edits(self, text: str) -> list[Edit]:
        found = [*self._by_rules(text), *self.known.find(text), *self._escaped(text)]
        edits = list(self._replacing(text, found))
        if "\\" not in text:
            return edits
        # A quoted string with escapes hides its text from the patterns, so it is opened.
        starts, ends = [edit[0] for edit in edits], [edit[1] for edit in edits]
        kept = dict(enumerate(edits))
        opened = []
        for string in _STRINGS.finditer(text):
            value = _opened(string[0]) if "\\" in string[0] else None
            if value is None or (new := self.text(value)) == value:
                continue
            start, end = string.span()
            touching = range(bisect_right(ends, start), bisect_left(starts, end))
            # An edit that takes all of the string, or more, has hidden it already.
            if all(
                start < starts[i] and ends[i] < end and ends[i] - starts[i] < end - start - 2
                for i in touching
            ):
                opened.append((start, end, _closed(new, string[0])))
                for index in touching:
                    del kept[index]
        return sorted([*kept.values(), *opened])

    def _by_rules(self, text: str) -> Iterable[Found]:
        """Find sensitive values by the rules, caching the result for a long text.

        A tool's result comes again in the next request, and in a second pass.
        """
        if len(text) < _LONG or self._series is not None:  # A recorder's memory must stay flat.
            return self.rules.find(text)
        if (key := (len(text), hash(text))) not in self._long:
            self._long[key] = list(self.rules.find(text))
        return self._long[key]

    def _escaped(self, text: str) -> Iterator[Found]:
        """Yield the sensitive values that are spelled with escapes, as in a URL or a page."""
        has_marks = any(mark in text for mark in ("%", "&", "\\u", "\x1b", "\xa0", "\u202f"))
        escapes = list(_ESCAPE.finditer(text)) if has_marks else []
        if not escapes:
            return
        plain = edited(text, ((*each.span(), _unescaped(each[0])) for each in escapes))
        saved = [0, *accumulate(len(each[0]) - 1 for each in escapes)]
        places = [each.start() - before for each, before in zip(escapes, saved, strict=False)]
        for found in (*self._by_rules(plain), *self.known.find(plain)):
            start, end = (at + saved[bisect_left(places, at)] for at in (found.start, found.end))
            yield found._replace(start=start, end=end, value=plain[found.start : found.end])

    def _replacing(self, text: str, found: list[Found]) -> Iterator[Edit]:
        if "REDACTED" in text:
            there = list(_HIDDEN.finditer(text))
            self.met.update(unquote(each[0]) for each in there)
            found = [f for f in found if not _is_covered(f, there)]
            if self._series is None:  # A variable's mark has a hash of the value, so it stays here.
                marks = (each for each in there if re.search(VARIABLES_MARK, each[0]))
                found += (Found(*each.span(), "key", value=REDACTED) for each in marks)
        guesses = {text[f.start : f.end] for f in found if f.is_guess}
        self._guessed |= guesses - self._ids
        found = [f for f in found if not (f.is_guess and text[f.start : f.end] in self._ids)]
        for each in _merged(found):
            value = text[each.start : each.end]
            kind, value = self.known.spellings.get(value) or (each.kind, each.value or value)
            if value == REDACTED:
                yield each.start, each.end, REDACTED
            if value in self._spared or value == REDACTED:
                continue
            if each.by_context:
                self.learn(kind, value)
            if value not in self.placeholders:
                self.kinds[value] = kind
                self.placeholders.setdefault(
                    value, self._new_placeholder(_LABELS.get(kind, kind), value)
                )
            yield each.start, each.end, self.placeholders[value]

    def learn(self, kind: str, value: str) -> None:
        """Hide this value wherever it occurs from now on, unless it is short or a plain word."""
        word = kind == "key" and value.isalpha() and len(value) < 12  # Such as `postgres`.
        if len(value) >= _SHORTEST_KNOWN and not word and value not in self.known.spellings:
            self.known.add(kind, value)
            self._short = {}

    def _new_placeholder(self, kind: str, value: str) -> str:
        """Return the placeholder for a value that has none yet."""
        series = ""
        if self._series is not None:  # By process, since a forked child inherits the count.
            series = self._series.setdefault(os.getpid(), os.urandom(2).hex() + "-")
        numbered = (placeholder(kind, series, number) for number in self._numbers[kind])
        return next(each for each in numbered if each not in self.met)


class Scrubber(Redactor):
    """Replaces only the credentials that `found_in` names, each with the mark of a recording."""

    def __init__(
        self, found_in: Callable[[bytes], list[bytes]], scrub: Callable[[bytes], bytes]
    ) -> None:
        super().__init__(Rules(()))
        self._found_in, self._scrub = found_in, scrub

    def edits(self, text: str) -> list[Edit]:
        values = (each.decode() for each in self._found_in(text.encode(errors="replace")))
        places = (at for value in values for at in re.finditer(re.escape(value), text))
        spans = (each[:2] for each in _merged([Found(*m.span(), "") for m in places]))
        return [(start, end, self._mark(text[start:end])) for start, end in spans]

    def _mark(self, value: str) -> str:
        mark = self._scrub(value.encode(errors="replace")).decode()
        return mark if _HIDDEN.fullmatch(mark) else REDACTED  # Two values may overlap.


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Apply replacements, which must be in order, to a text."""
    parts: list[str] = []
    at = 0
    for start, end, new in edits:
        parts += (text[at:start], new)
        at = end
    return "".join((*parts, text[at:]))


def edited_pieces(pieces: Sequence[str], edits: Sequence[Edit]) -> list[str]:
    """Apply replacements to the joined pieces of a text, and return it in as many pieces.

    New text goes to the piece in which the old text began.
    """
    done, start, first = [], 0, 0
    for piece in pieces:
        end = start + len(piece)
        while first < len(edits) and edits[first][1] <= start:
            first += 1
        own, at = [], first
        while at < len(edits) and edits[at][0] < end:
            low, high, new = edits[at]
            own.append((max(low - start, 0), high - start, new if low >= start else ""))
            at += 1
        done.append(edited(piece, own))
        start = end
    return done


@lru_cache(maxsize=1024)
def _unescaped(escape: str) -> str:
    """Return the one character that an escape stands for."""
    if escape[0] not in "%&\\":
        return " "
    if escape[0] != "&":
        return chr(int(escape[-2:], 16))
    from html import unescape

    return unescape(escape)[:1] or " "


def _is_covered(found: Found, there: list[re.Match[str]]) -> bool:
    before = bisect_right(there, found.start, key=lambda each: each.start())
    return before > 0 and found.end <= there[before - 1].end()


def _merged(found: list[Found]) -> list[Found]:
    """Sort the found values and merge those that overlap, so that no part of either is left."""
    merged: list[Found] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end, each.value is None)):
        if not merged or each.start >= merged[-1].end:
            merged.append(each)
        elif each.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=each.end, value=None)
    return merged


def _opened(string: str) -> str | None:
    try:
        return json.loads(string, strict=False) if "\\" in string else string[1:-1]
    except ValueError:
        return None


def _closed(text: str, like: str) -> str:
    string = json.dumps(text, ensure_ascii=like.isascii())
    return string.encode(errors="backslashreplace").decode()


# The redactor that the `[redact]` settings ask for.


def for_recording(table: Mapping[str, Any]) -> Redactor:
    """Return the redactor for the kinds that `at_recording` names in the `[redact]` table."""
    return knowing_home(Redactor(rules_for(table, table["at_recording"]), series=True))


def rules_for(
    table: Mapping[str, Any],
    kinds: bool | list[str],
    finders: Mapping[str, Sequence[Finder]] | None = None,
) -> Rules:
    """Return the rules of a `[redact]` table, for these kinds or for all that are not kept."""
    if isinstance(kinds, bool):
        kinds = [kind for kind in KINDS if kind not in table.get("keep", ())]
    return Rules(kinds, table.get("patterns", ()), table.get("fields", ()), finders)


def knowing_home(redactor: Redactor) -> Redactor:
    """Teach a redactor the user's home directory, and return it."""
    home = os.path.expanduser("~").rstrip("/")
    if "home" in redactor.rules.kinds and home.count("/") > 1:  # `/root` names nobody.
        redactor.learn("home", home)
    return redactor
