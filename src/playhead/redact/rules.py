"""What counts as sensitive: values that show what they are, and the fields that hold others."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from playhead.redact.credentials import (
    UUID,
    is_random,
    name_of,
    named_as,
    spellings,
)
from playhead.redact.sieve import Searched, Sieve

PUBLIC = "public"  # The kind of a field whose value names something, such as an id.
_UUID, _UUID_LENGTH = re.compile(UUID), 36


class Found(NamedTuple):
    """The place and kind of one sensitive value in a text."""

    start: int
    end: int
    kind: str
    by_context: bool = False  # Elsewhere, this value would not be recognised.
    value: str | None = None  # If the text spells it with escapes.
    is_guess: bool = False  # It only looks random, as an id does too.


Finder = Callable[[Searched], Iterable[Found]]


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


def _is_in_a_uuid(text: str, number: re.Match[str]) -> bool:
    """Return whether a number is part of a uuid. One uuid in 10,000 has a phone number's digits."""
    start, end = number.span()
    around = _UUID.search(text, max(0, end - _UUID_LENGTH), start + _UUID_LENGTH)
    return around is not None and around.start() <= start and end <= around.end()


def _looks_random(text: str) -> bool:
    """Return whether a text looks like a key, and not a word or code such as `settings.api_key`."""
    return len(text) >= 8 and any(map(str.isdigit, text)) and not re.search(r"[(\[{<$]", text)


def looks_like_a_password(text: str) -> bool:
    """Return whether a text is no word, path or code, where a word would be as likely."""
    is_plain = re.fullmatch(r"[A-Za-z_.-]*|[~/.$%].*|.*[\s(\[{<].*|\d{0,3}|\d*\.\d+", text)
    return len(text) >= 4 and not is_plain


# A value starts after a character that is no part of a word, or after an escape such as `\n`.
_START = r"(?:(?<![A-Za-z0-9%\\])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\\)(?![nrtu]))"
NUMBER_START = rf"{_START}(?<![0-9][.-])"
NUMBER_END = r"(?![A-Za-z0-9]|[.-][0-9])"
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
        r"(?:(?:[\w\s+/=\\:,]|-(?!----))*-----END [A-Z ]*-----"
        r"|(?:\s+(?:Proc-Type|DEK-Info|Version): .*)*"  # It may be cut short.
        r"(?:(?:\s|\\+[rn]){1,8}[A-Za-z0-9+/=]{16,}(?![\w-]))*)",
    ),
    _Rule("key", "earer |Basic ", r"(?a)\b(?:[Bb]earer|Basic) +([\w.~+/-]{8,}=*)", _looks_random),
    _Rule("key", "://", r"://[^\s/:@\"']*:([^\s/@\"']+(?:@[^\s/@\"',;?<>\\]+){0,3})@"),
    _Rule(
        "key",
        r"\$(?:[156y]|2[aby]|argon2i?d?)\$",
        r"\$(?:[156y]|2[aby]|argon2i?d?)\$[\w./$=,+]{24,200}",
    ),
    _Rule(
        "email",
        "@|%40",
        rf"{_START}(?<![{_LETTER}]['.])[{_LETTER}_](?:[{_LETTER}_.+-]|%2B|'(?=\w)){{0,63}}(?:@|%40)"
        rf"(?:[{_LETTER}-]{{1,63}}\.){{1,8}}(?!(?:png|jpe?g|svg|webp)\b)[A-Za-z]{{2,24}}",
        sieve=Sieve(r"[\w.+'%@?-]", "@", "%00"),
    ),
    _Rule(
        "card",
        "[0-9]{4}",
        rf"(?=[2-6]){NUMBER_START}(?:3[04678][0-9]{{2}}[ -]?[0-9]{{6}}[ -]?[0-9]{{4,5}}"
        rf"|(?:4[0-9]|5[1-5]|2[2-7]|6[0245]|35)[0-9]{{2}}(?:[ -]?[0-9]{{4}}){{3}}){NUMBER_END}",
        _passes_luhn,
        Sieve("[0-9 -]", "0000(?:[ -]?0){10}"),
    ),
    _Rule(
        "phone",
        r"\+[1-9]",
        rf"(?=\+){_START}\+[1-9][0-9]{{0,13}}(?:[ .-]?\([0-9]{{1,4}}\)[ .-]?[0-9]{{1,8}})?"
        rf"(?:[ -][0-9]{{1,10}}){{0,5}}(?:(?:\.[0-9]{{2,4}}){{2,4}})?{NUMBER_END}",
        _is_phone,
        Sieve("[0-9 .()+-]", r"\+0"),
    ),
    _Rule(
        "phone",
        "[0-9]{2}[ .)-]",
        rf"(?=[0-9(]){NUMBER_START}(?:"
        r"(?:1[ .-])?(?:\([0-9]{3}\) ?|[0-9]{3}[.-]|[2-9][0-9]{2} )[0-9]{3}[ .-][0-9]{4}"
        r"|0[1-9](?:[ .][0-9]{2}){4}"
        r"|(?:\(0[1-9][0-9]{0,3}\) ?|0[1-9][0-9]{0,3}[ -])(?:[0-9]{3,4}[ -][0-9]{4}|[0-9]{6,8})"
        rf"){NUMBER_END}",
        sieve=Sieve("[0-9 .()-]", "00(?:0[ .-]0000|(?:[ .]00){4}|[) -] ?000000)"),
    ),
    _Rule(  # The American and the British social security numbers, which have no check digit.
        "id",
        "[0-9]{2}[ -]?[0-9]{2}",
        rf"(?=[0-9A-Z]){NUMBER_START}(?<![A-Za-z]-)"
        r"(?:(?!000|666)[0-9]{3}-(?!00)[0-9]{2}-(?!0000)[0-9]{4}"
        rf"|[A-CEGHJ-PR-TW-Z]{{2}}(?: ?[0-9]{{2}}){{3}} ?[A-D]){NUMBER_END}",
        sieve=Sieve("[0-9A-Z -]", "00(?:0-00-0000| ?00 ?00 ?[A-D])"),
    ),
    _Rule(
        "home",
        r"/home/|Users[/\\]",
        rf"(?=[/A-Z])(?:{_START}|(?<=/mnt/c)|(?<=/var))"
        r"((?:/home/|(?:[A-Z]:)?/Users/|[A-Z]:\\+Users\\+)\w(?:[\w.-]*\w)?)",
        sieve=Sieve(r"[\w./\\:?-]", "/home/", r"Users[/\\]"),
    ),
)

_TOKEN_NAME = re.compile(r"(?i:.*-token)|(?:[A-Z0-9_]*_)?TOKEN").fullmatch
ID_NAMES = (
    r"ssn|sin|nino|itin|ein|tin|tfn|bsn|cpf|dni|nie|nif|curp|pesel|aadhaa?r|personnummer|iban"
    r"|steuer.?(?:id|nummer)"
    r"|social.?(?:security|insurance)|national.?(?:insurance|id)|tax(?:payer)?.?(?:id|file)|passport"
    r"|driv(?:er'?s?|ing).?licen[cs]e|bank.?account|sort.?code"
    r"|(?:account|acct|routing|nhs|id|identity).?(?:number|no)"
)
_ID_NAME = re.compile(rf"(?:.*_)?(?:{ID_NAMES})(?:_(?:number|num|no))?").fullmatch
_CARD_NAME = re.compile(r"(?:.*_)?(?:cv[vc]2?|card_(?:number|no|security_code))").fullmatch
# What such a field holds is random and no secret, and a provider wants it back as it was.
IS_PUBLIC = re.compile(
    r"(?:.*_)?(?:ids?|signature|fingerprint|hash|etag|cursor|(?:page|next|continuation)_token"
    r"|encrypted_\w+|obfuscation|embedding|b64_json|data|bytes|model)"
).fullmatch
_PHONE_NAME = re.compile(
    r"(?i)(?:.*[_-])?(?:(?:tele)?phone|mobile|tel|fax)(?:[_-]?number)?"
).fullmatch
# `name: value`, `name=value` and `--name value`, with or without quotes.
_NAMED = re.compile(
    rf"(?a){_START}(?<![_-])(?:--(?P<flag>[\w-]{{1,64}}) +(?!-)"
    r"|-{0,2}(?P<name>[A-Za-z_][\w-]{0,63})\\*[\"']?[\]*]{0,2}[ \t]*"
    r"(?::=|=>|(?P<colon>:)\*{0,2}|=(?!=))[ \t]*)"
)
# The same, in a reversed text. There it starts with a mark, for which a search is quick.
_NAMED_BACKWARDS = re.compile(r"""(?a)[:=][ \t]*[\]*]{0,2}["']?\\*([\w-]{1,68})""")
_FLAG = re.compile(r"(?a)--([\w-]{1,64}) ")
_LONG = 4096  # From here on, a sieve is quicker than a hint.
_DEEP = 120
_IN_BASE64 = re.compile(r"(?a)(?=[^A-Z]*[A-Z])[\w+/\r\n-]*[\w+/-]").fullmatch
_MOST_SPACES = 64
_MOST_NAMES = 4096
_QUOTED = re.compile(r"""\\*"((?:[^"\\\n]|\\+[^"\\\n])*)\\*"|'((?:[^'\\\n]|\\.)*)'|`([^`\n]*)`""")
_WORD = re.compile(r"((?:Bearer |Basic )?[^\s,;&\"'\\{\[(][^\s,;&\"'\\})]{0,4096})")
_PHRASE = re.compile(r"([^\s,;\"'\\{\[](?:[^\n,;\"'\\}]*[^\s,;\"'\\}.])?)")
# Whether the phrase could be a number. To read each to its end would be quadratic on a long line.
_IS_DIALLED = re.compile(r"(?:[0-9()+.-]|[^\S\n])*(?:[\n,;\"'\\}]|\Z)").match
IS_SCHEMA = re.compile(
    r'\{[^{}]{0,1000}?"(?:type"\s*:\s*\[?\s*"(?i:string|number|integer|boolean|object|array)"'
    r'|anyOf"|\$ref")'
).match
_IS_CODE = re.compile(
    r"(?i).*[$(\[{<*].*|[a-z]*[_.][\w.]*|.*(?:pass|secret|key|token|str|cookie|auth).*|\W.*"
    r"|required|optional|bytes|boolean|number|object|undefined|(?:in)?(?:valid|correct)|hidden"
).fullmatch
_NUMBER = re.compile(r"[0-9A-Z][0-9A-Z ./-]{0,40}").fullmatch
_SCHEME = re.compile("(?:Bearer|Basic|Token) +")


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


class Rules:
    """Finds sensitive values of the chosen kinds, with the user's own patterns and field names."""

    def __init__(
        self,
        kinds: Collection[str],
        patterns: Sequence[str] = (),
        fields: Sequence[str] = (),
        finders: Mapping[str, Sequence[Finder]] | None = None,
    ) -> None:
        self.kinds = kinds
        self._finders = [each for kind in kinds for each in (finders or {}).get(kind, ())]
        self._rules = [
            (rule, re.compile(rule.hint).search, re.compile(rule.pattern))
            for rule in _RULES
            if rule.kind in kinds
        ]
        self._patterns = [re.compile(each) for each in patterns if "pattern" in kinds]
        self._fields = {_squeezed(name) for name in fields if "field" in kinds}
        hints = (rule.hint for rule, _, _ in self._rules)
        self._any_hint = re.compile("|".join((*hints, ":|=|--"))).search
        self._kind_of = lru_cache(_MOST_NAMES)(self._field_kind)

    def field_kind(self, name: str) -> str | None:
        """Return the kind of sensitive value that a field of this name holds, or None."""
        return None if len(name) > 64 else self._kind_of(name)

    def _field_kind(self, name: str) -> str | None:
        if self._fields and _squeezed(name) in self._fields:
            return "field"
        if "key" in self.kinds and (said := "secret" if _TOKEN_NAME(name) else named_as(name)):
            return "key" if said == "secret" else said  # For the others, the value has to tell.
        plain = name_of(name)
        for kind, is_named in (("phone", _PHONE_NAME), ("id", _ID_NAME), ("card", _CARD_NAME)):
            if kind in self.kinds and is_named(plain):
                return kind
        return PUBLIC if self._finders and IS_PUBLIC(plain) else None

    def kind_under(self, name: object, value: object) -> str | None:
        """Return `field_kind` for a member of parsed JSON, or None if its value is a JSON Schema.

        A tool's definition names a field without holding its value.
        """
        kind = self.field_kind(name) if isinstance(name, str) else None
        if kind != "field" and isinstance(value, dict):  # Its members have names of their own.
            return None
        if kind == PUBLIC and isinstance(value, list):
            return kind if all(isinstance(each, str) for each in value) else None
        is_schema = kind and isinstance(value, dict) and IS_SCHEMA(json.dumps(value))
        return None if is_schema else kind

    def kind_beside(self, name: object, value: object) -> str | None:
        """Return the kind of `value` in a pair such as `{"name": "PASSWORD", "value": "…"}`."""
        is_label = isinstance(value, str) and name in ("name", "key", "Name", "Key")
        return self.field_kind(str(value)) if is_label else None

    def in_field(self, kind: str, value: str, at: int = 0) -> Found | None:
        """Return the part of a sensitive field's value to hide, or None if it looks harmless.

        `at` is the position of the value in its text.
        """
        start = scheme.end() if kind == "key" and (scheme := _SCHEME.match(value)) else 0
        if kind == "key":  # Not a label such as "Your password".
            hidden = len(value) - start >= 4 and (" " not in value[start:] or _looks_random(value))
        elif kind == "password":
            kind, hidden = "key", looks_like_a_password(value)
        elif kind == "token":
            kind, hidden = "key", is_random(value) and "://" not in value
        elif kind == PUBLIC:
            hidden = False
        elif kind in ("id", "card"):
            least = 6 if kind == "id" else 3
            hidden = bool(_NUMBER(value)) and len(_digits(value)) >= least
        elif kind == "phone":
            hidden = re.fullmatch(r"[0-9 ()+.-]+", value) is not None and len(_digits(value)) >= 7
        else:
            hidden = bool(value.strip())
        return Found(at + start, at + len(value), kind, True) if hidden else None

    def find(self, text: str) -> Iterator[Found]:
        """Yield the sensitive values in a text. They are in no order and may overlap."""
        # Among the millions of characters of an image, any short prefix turns up by chance.
        for found in self._by_form(text):
            if found.start < _DEEP or not _IN_BASE64(text, found.start - _DEEP, found.start):
                yield found
        for pattern in self._patterns:
            yield from (Found(*m.span(), "pattern", True) for m in pattern.finditer(text) if m[0])
        passed = 0
        for named in self._names(text):
            if named.start() >= passed and (value := self._after_name(named)):
                passed = value.end
                yield value

    def _by_form(self, text: str) -> Iterator[Found]:
        is_long, searched = len(text) >= _LONG, Searched(text)
        for rule, hinted, pattern in self._rules if is_long or self._any_hint(text) else ():
            if not ((is_long and rule.sieve) or hinted(text)):
                continue
            for match in (
                rule.sieve.matches(pattern, searched) if rule.sieve else pattern.finditer(text)
            ):
                is_chance = rule.kind in ("phone", "card", "id") and _is_in_a_uuid(text, match)
                if not is_chance and rule.check(match[pattern.groups]):
                    yield Found(*match.span(pattern.groups), rule.kind, bool(pattern.groups))
        for finder in self._finders:
            yield from finder(searched)

    def _names(self, text: str) -> list[re.Match[str]]:
        """Return the matches of `_NAMED` whose names may be sensitive, in order."""
        places = [flag.span() for flag in _FLAG.finditer(text) if self._may_name(flag[1])]
        if ":" in text or "=" in text:
            backwards, size = text[::-1], len(text)
            names = {n for n in set(_NAMED_BACKWARDS.findall(backwards)) if self._may_name(n[::-1])}
            matches = _NAMED_BACKWARDS.finditer(backwards) if names else ()
            places += [(size - m.end(), size - m.start()) for m in matches if m[1] in names]
        found = (_NAMED.search(text, start, end + _MOST_SPACES) for start, end in sorted(places))
        return list(filter(None, found))

    def _may_name(self, word: str) -> bool:
        """Return whether a word is a sensitive name, perhaps after the end of an escape."""
        kinds = (self.field_kind(word[start:].lstrip("-")) for start in range(3))
        return any(kind not in (None, PUBLIC) for kind in kinds)

    def _after_name(self, named: re.Match[str]) -> Found | None:
        kind = self.field_kind(named["flag"] or named["name"])
        if kind is None or kind == PUBLIC:
            return None
        value = _QUOTED.match(named.string, named.end())
        if value is None:
            bare = _PHRASE if named["colon"] and kind in ("field", "phone", "id") else _WORD
            if bare is _PHRASE and kind != "field" and not _IS_DIALLED(named.string, named.end()):
                return None
            value = bare.match(named.string, named.end())
            if value is None or (kind == "key" and not _is_bare_key(named, value[1])):
                return None
        group = value.lastindex or 0
        return self.in_field(kind, value[group], value.start(group))


def _is_bare_key(named: re.Match[str], value: str) -> bool:
    """Return whether an unquoted value is a key. `password: str` and `api_key=api_key` are code."""
    as_in_a_shell = named["flag"] or (named["name"].isupper() and named[0].endswith("="))
    if _looks_random(value) or (as_in_a_shell and re.fullmatch(r"[^$(\[{<]{6,}", value)):
        return True
    # As in YAML or INI: the line holds nothing else, and the value is no name or type.
    text, end = named.string, named.end() + len(value)
    before = text[max(0, named.start() - 80) : named.start()].rpartition("\n")[2]
    is_whole_line = not before.strip(" \t-+") and text[end : end + 1] in "\r\n"
    return is_whole_line and len(value) >= 6 and not _IS_CODE(value)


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
        """Remember a value, with its escaped and encoded spellings."""
        for spelling in spellings(value):
            if spelling not in self.spellings:
                self.spellings[spelling] = (kind, value)
                self._longest = max(self._longest, len(spelling))
                # A last escape may run on into the next word of a text.
                words = _WORDS(_LAST_ESCAPE.sub("", spelling)) or [""]
                rarest = min(words, key=lambda word: (len(self._by_word.get(word, ())), -len(word)))
                self._by_word.setdefault(rarest, []).append(spelling)

    def find(self, text: str) -> Iterator[Found]:
        """Yield each occurrence of a known value. A short one is not part of a longer word."""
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
            is_glued = _GLUED(text, start) or (spelling[-1].isalnum() and _GLUED(text, end))
            if not is_glued or (self.spellings[spelling][0] == "key" and is_random(spelling)):
                yield Found(start, end, self.spellings[spelling][0])
            start = text.find(spelling, end, limit)
