"""Says where a value starts and ends in a text. `origin` and `why` both go by this.

A value is a word, a number, or a code: an id, an e-mail address, a date or a time. No value is in a
part of another, so `297` is not in `HAT297`, in a uuid or in `1,297.50`.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from playhead.archive.words import POINTS, SHAPING, UNSPACED, combining_marks

# A serial is the number after a prefix, as in `A-1042`. It may stand for its id, and is no amount.
Kind = Literal["word", "number", "serial", "code"]

_CURRENCIES = "$€£¥₹"
_SIGNS = {"eur": "€", "gbp": "£", "jpy": "¥", "cny": "¥", "inr": "₹", "chf": "₣"}
_SIGNS |= dict.fromkeys(("usd", "cad", "aud"), "$")
_CURRENCY_CODE = f"(?i:{'|'.join(_SIGNS)})"
_CURRENCY = f"([{_CURRENCIES}]|(?<![A-Za-z]){_CURRENCY_CODE}(?![A-Za-z]))"
# Between thousands, the Swiss write an apostrophe, and the French a space that does not break.
_THOUSANDS = re.compile(r"['\u2019\u00a0\u2009\u202f](?<=\d.)(?=\d{3}(?!\d))")
_PHRASE = 16  # A text this long may start or end inside a word, as a selection does.
_REACH = 200  # Characters on either side of a place that tell whether a value ends there.
# As in 14.060000000000002, which was meant as 14.06.
_FLOAT_NOISE = re.compile(r"(?<![\w.])\d{1,7}\.\d{0,6}(?:0{7,15}[1-9]|9{7,16})\d{0,2}\b")
# What Arabic and Hebrew write in front of a word with no space: "and", "to", "the" and the like.
_PARTICLES = "[\u0648\u0641]?(?:\u0644\u0644|[\u0628\u0643\u0644]?(?:\u0627\u0644)?)"
_HEBREW_PARTICLES = "[\u05d5\u05d1\u05db\u05dc\u05de\u05e9\u05d4]{1,3}"


class Value(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int

    @property
    def number(self) -> float:
        return float(self.text.replace(",", ""))


def normalized(text: str) -> str:
    """Return a text with one spelling for what can be encoded in several ways."""
    if "0000000" in text or "9999999" in text:
        text = _FLOAT_NOISE.sub(_rounded, text)
    text = _THOUSANDS.sub("", text)
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", re.sub(f"[{SHAPING}]", "", text))


def _rounded(found: re.Match[str]) -> str:
    return found[0] if len(found[0]) < 16 else repr(round(float(found[0]), 6) or float(found[0]))


def values(text: str, start: int = 0, end: int | None = None) -> Iterator[Value]:
    """Yield the values in a text. A number's currency and unit are no part of it."""
    for found in _value().finditer(text, start, len(text) if end is None else end):
        if found["number"]:
            yield Value("number", found["number"], *found.span("number"))
        elif found["serial"]:
            yield Value("word", found["prefix"], *found.span("prefix"))
            yield Value("serial", found["serial"], *found.span("serial"))
        elif found["code"] or re.search(r"\d", found["joined"]):
            group = "code" if found["code"] else "joined"
            yield Value("code", found[group], *found.span(group))
        else:  # Words stay words where a hyphen joins them.
            at = found.start("joined")
            for word in re.split("[-_]", found["joined"]):
                yield Value("word", word, at, at + len(word))
                at += len(word) + 1


def numbers(text: str) -> Iterator[float]:
    """Yield the numbers in a text."""
    return (each.number for each in values(text) if each.kind == "number")


class Sought:
    """Finds a text as whole values: in any case and punctuation, and a number however written."""

    def __init__(self, text: str) -> None:
        text = normalized(text).strip()
        own = list(values(text))
        self._currency = None
        body = _pattern(text, own) if own else re.escape(text)
        if len(own) == 1 and own[0].kind == "number":
            self._currency = next((sign for sign in text[::-1] if sign in _CURRENCIES), None)
            if re.match(rf"-[{_CURRENCIES}]?[\d.]", text):
                body = rf"(?<!\w)[-\u2212][{_CURRENCIES}]?{body}"
        is_long = len(text) >= _PHRASE and len(text.split()) >= 3
        self._is_selection = bool(is_long and own and own[0].kind == own[-1].kind == "word")
        if own and not self._is_selection:  # It spares most of the slower test.
            body += r"(?!\d)" if own[-1].text[-1].isdigit() else "(?![a-z])" * text.isascii()
        self._pattern = re.compile(body, re.IGNORECASE)

    def find(self, text: str) -> tuple[int, int] | None:
        """Return where it first stands in a normalized text, or None."""
        at = low = 0
        while found := self._pattern.search(text, at):
            start, end = found.span()
            low = max(low, start - _REACH)
            low = max(low, text.rfind(" ", low, start), text.rfind("\n", low, start))
            if not (other := self._other_value(text, low, start, end)):
                return start, end
            low = max(low, min(other.start, start))
            at = other.end if other.start < start else start + 1
        return None

    def _other_value(self, text: str, low: int, start: int, end: int) -> Value | None:
        """The value that shows this match to be a false one, reading from `low` on."""
        for value in values(text, low, end + _REACH):
            if value.start >= end:
                break
            is_cut = value.start < start < value.end or value.start < end < value.end
            if is_cut and not (self._is_selection and value.kind == "word"):
                return value
            if self._currency and value.end == end:
                is_other = _currency_of(text, value) not in (None, self._currency)
                if value.kind != "number" or is_other or text[end : end + 1] == "%":
                    return value
        return None


def _currency_of(text: str, value: Value) -> str | None:
    """The sign of the currency that follows a number, or that is joined to its front."""
    before, after = text[max(0, value.start - 4) : value.start], text[value.end : value.end + 5]
    found = re.search(rf"{_CURRENCY}\Z", before) or re.match(rf" ?{_CURRENCY}(?!\d)", after)
    return _SIGNS.get(found[1].lower(), found[1]) if found else None


def _pattern(text: str, own: list[Value]) -> str:
    """Match these values of a text, and the letters between them, such as a unit or a particle."""
    gap = rf"(?:\\[nrt]|_|[^\w{combining_marks()}])"
    pieces = re.compile(rf"\d+|[{UNSPACED}][{combining_marks()}]*|(?:{_letter()}(?<!\d))+")
    parts: list[tuple[int, int, str]] = []
    at = 0
    for start, end in (*((v.start, v.end) for v in own if v.kind == "number"), (len(text), 0)):
        parts += ((*each.span(), _spelled(each[0])) for each in pieces.finditer(text, at, start))
        if end:
            parts.append((start, end, _number(text[start:end])))
        at = end
    pattern, before = parts[0][2], parts[0][1]
    for start, end, own_pattern in parts[1:]:
        # `A-1042` is also written `a1042`, but two words or two numbers must stay apart.
        must_part = start > before and text[before - 1].isdigit() == text[start].isdigit()
        pattern += gap + ("+" if must_part else "*") + own_pattern
        before = end
    return pattern


def _spelled(word: str) -> str:
    """A word that is typed without its vowel points is found with them too."""
    if re.search("[\u05d0-\u06d3]", word) and not re.search(f"[{POINTS}]", word):
        return "".join(f"{re.escape(letter)}[{POINTS}]*" for letter in word)
    return re.escape(word)


def _number(text: str) -> str:
    whole, _, decimals = text.replace(",", "").partition(".")
    decimals = decimals.rstrip("0")
    grouped = ",?".join(whole) if whole.strip("0") or not decimals else "0?"
    return grouped + (rf"\.{decimals}0*" if decimals else r"(?:\.0+)?")


def _letter() -> str:
    """A letter, digit or mark of a script that puts spaces between words."""
    return rf"(?:[^\W_{UNSPACED}]|[{combining_marks()}])"


@cache
def _value() -> re.Pattern[str]:
    letter = _letter()
    ends = rf"(?![-_]?{letter}|\.\d)"
    # In a row of CSV, a comma parts two numbers.
    grouped = r"(?<!\w,)[1-9]\d{0,2}(?:,\d\d){0,9}(?:,\d{3}){1,9}(?:\.\d+)?(?!,\w)"
    number = rf"{grouped}|(?:[1-9]\d{{0,29}}|0)(?:\.\d+)?|(?<![\w.])\.\d+"
    # Not what may be the end of a hash, and not `5k`, which is another amount.
    unit = rf"{_CURRENCY_CODE}|[KMGT]i?B|-[a-z]{{3,}}|(?![a-f]+\b|(?:k|m|bn)\b)[a-z]{{1,5}}"
    low_of_a_range = rf"(?:(?<=[{_CURRENCIES}])(?:{number})|[1-9]\d?)(?=-(?:{number}){ends})"
    code = (
        r"[A-Za-z0-9][\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)+"
        r"|\d{4}-\d\d-\d\d(?=T\d)|\d{1,4}/\d\d?/\d{1,4}(?!\d)"
        r"|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?!\d)"
        # A comma in place of the point.
        rf"|\d{{1,3}}(?:\.\d{{3}})+,\d+|(?<=€)\d+,\d\d\b|\d+,\d\d(?= ?€)"
        rf"|[{UNSPACED}][{combining_marks()}]*"
    )
    plain = rf"[^\W_{UNSPACED}]"
    joined = rf"{plain}+(?:[{combining_marks()}]+{plain}*|(?:[-_]|(?<=\d)\.(?=\d)){plain}+)*"
    return re.compile(
        rf"(?:\\[nrt]|(?<=\d)T(?=\d\d:))?(?:(?P<code>{code})"
        rf"|{_CURRENCY_CODE}?(?P<number>(?:{number})(?=(?:{unit})?{ends})|{low_of_a_range})"
        rf"(?:(?:{unit}){ends})?"
        rf"|(?P<prefix>[^\W\d_]{{1,20}})[-_](?P<serial>\d{{2,}}){ends}"
        rf"|(?:{_HEBREW_PARTICLES}|{_PARTICLES})(?P<joined>{joined}))"
    )
