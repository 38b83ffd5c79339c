"""What counts as sensitive: values that show what they are, and the fields that hold others."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from playhead.redact.credentials import is_secret_field
from playhead.redact.sieve import Sieve


class Found(NamedTuple):
    """The place and kind of one sensitive value in a text."""

    start: int
    end: int
    kind: str
    by_context: bool = False  # Elsewhere, this value would not be recognised.
    value: str | None = None  # If the text spells it with escapes.


class _Rule(NamedTuple):
    kind: str
    hint: str  # A quick search that rules out most texts.
    pattern: str  # If it has a group, that is the value and the rest is its context.
    check: Callable[[str], object] = bool
    sieve: Sieve | None = None


def _digits(text: str) -> list[int]:
    return [int(each) for each in text if each.isdigit()]


def _passes_luhn(text: str) -> bool:
    digits = _digits(text)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def _is_phone(text: str) -> bool:
    size = len(_digits(text))
    return 8 <= size <= 15 and (size >= 10 or " " in text or "-" in text)


def _looks_random(text: str) -> bool:
    """Return whether a text looks like a key, and not a word or code such as `settings.api_key`."""
    return len(text) >= 8 and any(map(str.isdigit, text)) and not re.search(r"[(\[{<$]", text)


# A value starts after a character that is no part of a word, or after an escape such as `\n`.
_START = r"(?:(?<![A-Za-z0-9%\\])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\\)(?![nrtu]))"
_NUMBER_START = rf"{_START}(?<![0-9][.-])"
_NUMBER_END = r"(?![A-Za-z0-9]|[.-][0-9])"
_LETTER = r"A-Za-z0-9\u00c0-\u024f\u0370-\u052f"
_TOKENS = (
    r"(?:sk|pk|rk)[-_](?=[\w-]{0,64}[0-9A-Z])[\w-]{16,}",  # OpenAI, Anthropic, Stripe, Langfuse
    r"(?:gh[pousr]|github_pat|hf|gsk|r8|npm|lsv2|whsec|pcsk)_\w{20,}",
    r"(?:xox[abeprs]|xapp|glpat|xai|pplx|tvly|nvapi|pypi)-(?=[\w-]{0,64}[0-9A-Z])[\w-]{16,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|AGE-SECRET-KEY-1\w{50,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",
)
_RULES = (
    _Rule(
        "key",
        r"[-_.](?:[\w-]{16}|eyJ)|A[KS]IA|AIza",
        rf"(?a)(?=[sprghnlwxtAySe]){_START}(?:{'|'.join(_TOKENS)})",
        sieve=Sieve(r"[\w.-]", least=19),
    ),
    _Rule(
        "key",
        "PRIVATE KEY",
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
        r"(?:[\w\s+/=\\:,]|-(?!----))*(?:-----END [A-Z ]*-----)?",
    ),
    _Rule("key", "earer |Basic ", r"(?a)\b(?:[Bb]earer|Basic) +([\w.~+/-]{8,}=*)", _looks_random),
    _Rule("key", "://", r"://[^\s/:@\"']*:([^\s/@\"']+)@"),
    _Rule(
        "email",
        "@|%40",
        rf"{_START}(?<![{_LETTER}]['.])[{_LETTER}_](?:[{_LETTER}_.+-]|%2B|'(?=\w)){{0,63}}(?:@|%40)"
        rf"(?:[{_LETTER}-]{{1,63}}\.){{1,8}}(?!(?:png|jpe?g|svg|webp)\b)[A-Za-z]{{2,24}}",
        sieve=Sieve(r"[\w.+'%@?-]", hint="@|%40"),
    ),
    _Rule(
        "card",
        "[0-9]{4}",
        rf"(?=[2-6]){_NUMBER_START}(?:3[04678][0-9]{{2}}[ -]?[0-9]{{6}}[ -]?[0-9]{{4,5}}"
        rf"|(?:4[0-9]|5[1-5]|2[2-7]|6[0245]|35)[0-9]{{2}}(?:[ -]?[0-9]{{4}}){{3}}){_NUMBER_END}",
        _passes_luhn,
        Sieve("[0-9 -]", least=14),
    ),
    _Rule(
        "phone",
        r"\+[1-9]",
        rf"(?=\+){_START}\+[1-9][0-9]{{0,13}}(?:[ .-]?\([0-9]{{1,4}}\)[ .-]?[0-9]{{1,8}})?"
        rf"(?:[ -][0-9]{{1,10}}){{0,5}}(?:(?:\.[0-9]{{2,4}}){{2,4}})?{_NUMBER_END}",
        _is_phone,
        Sieve("[0-9 .()+-]", hint=r"\+[1-9]"),
    ),
    _Rule(
        "phone",
        "[0-9]{2}[ .)-]",
        rf"(?=[0-9(]){_NUMBER_START}(?:"
        r"(?:1[ .-])?(?:\([0-9]{3}\) ?|[0-9]{3}[.-]|[2-9][0-9]{2} )[0-9]{3}[ .-][0-9]{4}"
        r"|0[1-9](?:[ .][0-9]{2}){4}"
        r"|(?:\(0[1-9][0-9]{0,3}\) ?|0[1-9][0-9]{0,3}[ -])(?:[0-9]{3,4}[ -][0-9]{4}|[0-9]{6,8})"
        rf"){_NUMBER_END}",
        sieve=Sieve("[0-9 .()-]", least=9),
    ),
    _Rule(
        "home",
        r"/home/|Users[/\\]",
        rf"(?=[/A-Z])(?:{_START}|(?<=/mnt/c)|(?<=/var))"
        r"((?:/home/|(?:[A-Z]:)?/Users/|[A-Z]:\\+Users\\+)\w(?:[\w.-]*\w)?)",
        sieve=Sieve(r"[\w./\\:?-]", hint=r"/home/|users[/\\]"),
    ),
)

_SECRET_NAME = re.compile(
    r"(?i:(?:.*[_.-])?(?:password|passwd|passphrase|secret)|(?:.*-)token)"
    r"|(?:[A-Z0-9_]*_)?(?:TOKEN|(?:ACCESS|SECRET)_?KEY(?:_ID)?)|.*[a-z](?:Password|Secret|ApiKey)"
).fullmatch
_PHONE_NAME = re.compile(
    r"(?i)(?:.*[_-])?(?:(?:tele)?phone|mobile|tel|fax)(?:[_-]?number)?"
).fullmatch
# `name: value`, `name=value` and `--name value`, with or without quotes.
_NAMED = re.compile(
    rf"(?a){_START}(?<![_-])(?:--(?P<flag>[\w-]{{1,64}}) +(?!-)"
    r"|-{0,2}(?P<name>[A-Za-z_][\w-]{0,63})\\*[\"']?[ \t]*(?:(?P<colon>:)|=(?!=))[ \t]*)"
)
_NAMED_ALPHABET = r"""[\w \t"'\\:=-]"""
# Each name that `field_kind` knows has one of these in it, the user's own apart.
_IN_NAMES = "key|token|secret|pass|authorization|cookie|phone|mobile|tel|fax"
_LONG = 4096  # From here on, a sieve is quicker than a hint.
_MOST_NAMES = 4096
_QUOTED = re.compile(r"""\\*"((?:[^"\\\n]|\\+[^"\\\n])*)\\*"|'((?:[^'\\\n]|\\.)*)'""")
_WORD = re.compile(r"((?:Bearer |Basic )?[^\s,;&\"'\\{\[(][^\s,;&\"'\\})]{0,4096})")
_PHRASE = re.compile(r"([^\s,;\"'\\{\[](?:[^\n,;\"'\\}]*[^\s,;\"'\\}.])?)")
# Whether the phrase could be a number. To read each to its end would be quadratic on a long line.
_IS_DIALLED = re.compile(r"(?:[0-9()+.-]|[^\S\n])*(?:[\n,;\"'\\}]|\Z)").match
IS_SCHEMA = re.compile(
    r'\{[^{}]{0,1000}?"(?:type"\s*:\s*\[?\s*"(?i:string|number|integer|boolean|object|array)"'
    r'|anyOf"|\$ref")'
).match
_SCHEME = re.compile("(?:Bearer|Basic|Token) +")


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _spellings(field: str) -> str:
    """Return a pattern that matches a squeezed field name with any `_` or `-` in it."""
    return "[_-]*".join(map(re.escape, field))


class Rules:
    """Finds sensitive values of the chosen kinds, with the user's own patterns and field names."""

    def __init__(
        self, kinds: Collection[str], patterns: Sequence[str] = (), fields: Sequence[str] = ()
    ) -> None:
        self.kinds = kinds
        self._rules = [
            (rule, re.compile(rule.hint).search, re.compile(rule.pattern))
            for rule in _RULES
            if rule.kind in kinds
        ]
        self._patterns = [re.compile(each) for each in patterns if "pattern" in kinds]
        self._fields = {_squeezed(name) for name in fields if "field" in kinds}
        in_names = "|".join((_IN_NAMES, *map(_spellings, filter(None, self._fields))))
        self._names = Sieve(_NAMED_ALPHABET, hint=in_names)
        hints = (rule.hint for rule, _, _ in self._rules)
        self._any_hint = re.compile("|".join((*hints, ":|=|--"))).search
        self._kind_of = lru_cache(_MOST_NAMES)(self._field_kind)

    def field_kind(self, name: str) -> str | None:
        """Return the kind of sensitive value that a field of this name holds, or None."""
        return None if len(name) > 64 else self._kind_of(name)

    def _field_kind(self, name: str) -> str | None:
        if self._fields and _squeezed(name) in self._fields:
            return "field"
        if "key" in self.kinds and (is_secret_field(name) or _SECRET_NAME(name)):
            return "key"
        if "key" in self.kinds and name == "token":
            return "token"  # Or a piece of a model's text: the value has to tell.
        return "phone" if "phone" in self.kinds and _PHONE_NAME(name) else None

    def kind_under(self, name: object, value: object) -> str | None:
        """Return `field_kind` for a member of parsed JSON, or None if its value is a JSON Schema.

        A tool's definition names a field without holding its value.
        """
        kind = self.field_kind(name) if isinstance(name, str) else None
        is_schema = kind and isinstance(value, dict) and IS_SCHEMA(json.dumps(value))
        return None if is_schema else kind

    def in_field(self, kind: str, value: str, at: int = 0) -> Found | None:
        """Return the part of a sensitive field's value to hide, or None if it looks harmless.

        `at` is the position of the value in its text.
        """
        start = scheme.end() if kind == "key" and (scheme := _SCHEME.match(value)) else 0
        if kind == "key":  # Not a label such as "Your password".
            hidden = len(value) - start >= 4 and (" " not in value[start:] or _looks_random(value))
        elif kind == "token":
            kind, hidden = "key", len(value) >= 16 and " " not in value and _looks_random(value)
        elif kind == "phone":
            hidden = re.fullmatch(r"[0-9 ()+.-]+", value) is not None and len(_digits(value)) >= 7
        else:
            hidden = bool(value.strip())
        return Found(at + start, at + len(value), kind, True) if hidden else None

    def find(self, text: str) -> Iterator[Found]:
        """Yield the sensitive values in a text. They are in no order and may overlap."""
        is_long = len(text) >= _LONG
        for rule, hinted, pattern in self._rules if is_long or self._any_hint(text) else ():
            if not ((is_long and rule.sieve) or hinted(text)):
                continue
            for match in (
                rule.sieve.matches(pattern, text) if rule.sieve else pattern.finditer(text)
            ):
                if rule.check(match[pattern.groups]):
                    yield Found(*match.span(pattern.groups), rule.kind, bool(pattern.groups))
        for pattern in self._patterns:
            yield from (Found(*m.span(), "pattern", True) for m in pattern.finditer(text) if m[0])
        passed = 0
        has_names = ":" in text or "=" in text or "--" in text
        for named in self._names.matches(_NAMED, text) if has_names else ():
            if named.start() >= passed and (found := self._after_name(named)):
                passed = found.end
                yield found

    def _after_name(self, named: re.Match[str]) -> Found | None:
        kind = self.field_kind(named["flag"] or named["name"])
        if kind is None:
            return None
        value = _QUOTED.match(named.string, named.end())
        if value is None:
            bare = _PHRASE if named["colon"] and kind in ("field", "phone") else _WORD
            if bare is _PHRASE and kind == "phone" and not _IS_DIALLED(named.string, named.end()):
                return None
            value = bare.match(named.string, named.end())
            if value is None or (kind == "key" and not _is_bare_key(named, value[1])):
                return None
        group = value.lastindex or 0
        return self.in_field(kind, value[group], value.start(group))


def _is_bare_key(named: re.Match[str], value: str) -> bool:
    """Return whether an unquoted value is a key. `password: str` and `api_key=api_key` are code."""
    as_in_a_shell = named["flag"] or (named["name"].isupper() and named[0].endswith("="))
    return _looks_random(value) or bool(as_in_a_shell and re.fullmatch(r"[^$(\[{<]{6,}", value))


# Values that were recognised by their context, to be found again wherever else they stand.

_FEW = 32  # To look for each of so many is quicker than to split a text into words.
_PAGE = 8192
_LONGEST_ESCAPE = 4
_WORDS = re.compile("[A-Za-z0-9]+").findall
_ESCAPE = re.compile(r"(?:\\|%5C)[nrt]|%[0-9A-F]{2}")
_LAST_ESCAPE = re.compile(rf"(?:{_ESCAPE.pattern})\Z")
_GLUED = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%5C[nrt])(?<!%[0-9A-F]{2})[A-Za-z0-9]").match


class Known:
    """Sensitive values that were already found, to be found again wherever else they occur.

    Each is indexed by one of its words, so that a search costs the same for any number of them.
    """

    def __init__(self) -> None:
        self.spellings: dict[str, tuple[str, str]] = {}  # The kind and the value of each.
        self._by_word: dict[str, list[str]] = {}
        self._longest = 0

    def add(self, kind: str, value: str) -> None:
        """Remember a value, with its JSON-escaped and URL-encoded spellings."""
        data = value.encode(errors="replace")
        escaped = (json.dumps(value, ensure_ascii=only)[1:-1] for only in (True, False))
        for spelling in (value, *escaped, quote(data, safe=""), quote_plus(data)):
            if spelling not in self.spellings:
                self.spellings[spelling] = (kind, value)
                self._longest = max(self._longest, len(spelling))
                # A last escape may run on into the next word of a text.
                words = _WORDS(_LAST_ESCAPE.sub("", spelling)) or [""]
                rarest = min(words, key=lambda word: (len(self._by_word.get(word, ())), -len(word)))
                self._by_word.setdefault(rarest, []).append(spelling)

    def find(self, text: str) -> Iterator[Found]:
        """Yield each occurrence of a known value that is not part of a longer word."""
        if len(self.spellings) <= _FEW:
            for spelling in list(self.spellings):
                if spelling in text:
                    yield from self._places(spelling, text, 0, len(text))
            return
        # By pages, or a text with a value on each line would be read once for each line.
        size = max(_PAGE, self._longest)
        for start in range(0, len(text), size):
            page = text[max(0, start - _LONGEST_ESCAPE) : start + size + self._longest + 1]
            words = {"", *_WORDS(page)}
            if "\\" in page or "%" in page:
                words.update(_WORDS(_ESCAPE.sub(" ", page)))
            for word in self._by_word.keys() & words:
                for spelling in self._by_word[word]:
                    yield from self._places(spelling, text, start, start + size)

    def _places(self, spelling: str, text: str, first: int, stop: int) -> Iterator[Found]:
        """Yield the occurrences of a spelling that start from `first` and before `stop`."""
        limit = stop + len(spelling) - 1
        start = text.find(spelling, first, limit)
        while start >= 0:
            end = start + len(spelling)
            if not (_GLUED(text, start) or (spelling[-1].isalnum() and _GLUED(text, end))):
                yield Found(start, end, self.spellings[spelling][0])
            start = text.find(spelling, end, limit)
