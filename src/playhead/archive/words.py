"""Text as the words that search matches, whatever its case, accents and punctuation."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from itertools import groupby
from typing import NamedTuple

from playhead.model.errors import PlayheadError

_LONGEST = 64  # Base64 and the like would only fill the index.
SHORTEST_PREFIX = 3  # A shorter one would stand for much of the index.
_MOST_TERMS = 32
_TERM = re.compile(r'["“”„][^"“”„]*["“”„]?|[^\s"“”„]+')

# These are ranges of characters, for the brackets of a regular expression.

# Scripts that put no space between words, and emoji.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Myanmar, Khmer
    "\u3041-\u30fa\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"  # Kana, Han, Hangul
    "\u2600-\u27bf\U0001f300-\U0001faff"
)
_JOINING = "\u05d0-\u05ea\u0620-\u064a\u066e-\u06d3\u0750-\u077f"  # Hebrew and Arabic particles do.
# The vowel points of Hebrew and Arabic, which most writers leave out.
POINTS = (
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed"
)
# What only changes how a word is drawn: a soft hyphen, tatweel, joiners and variation selectors.
SHAPING = "\u00ad\u0640\u200c\u200d\u20e3\ufe00-\ufe0f\U000e0100-\U000e01ef"

# Any other mark is a part of the spelling, as a vowel is in Hindi. So is the breve of й.
_IGNORED = re.compile(f"[\u0300-\u036f{POINTS}{SHAPING}](?<!\u0438\u0306)")
# From a character that is not ASCII to the end of its word, and on while the next starts with one.
_NOT_ASCII = re.compile(r"[^\0-\x7f][^ ]*(?: +[^\0-\x7f][^ ]*){0,1000}")
# For UTF-8: ASCII letters in lower case, and a space for the rest of ASCII that is in no word.
_FOLDED = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in bytes(range(256)).lower())


def words(text: str) -> list[str]:
    """Split a text into words, in lower case and without accents.

    The search index stores them, so a change here needs a new `database.DERIVED`.
    """
    folded = text.encode(errors="surrogatepass").translate(_FOLDED).decode(errors="surrogatepass")
    found: list[str] = []
    at = 0
    # Most of a text that is not ASCII still is, and is spared the slow way.
    for other in () if text.isascii() else _NOT_ASCII.finditer(folded):
        start = folded.rfind(" ", at, other.start()) + 1
        found += folded[at:start].split()
        found += _in_any_script(folded[start : (at := other.end())])
    found += folded[at:].split()
    if max(map(len, found), default=0) > _LONGEST:
        return [word[:_LONGEST] for word in found]
    return found


class Term(NamedTuple):
    """Words that have to stand in a row."""

    words: tuple[str, ...]

    @property
    def open_ended(self) -> bool:
        """Whether the last word may be the start of a longer one."""
        return len(self.words[-1]) >= SHORTEST_PREFIX

    @property
    def spaced(self) -> str:
        """What a text's words contain, if they are joined and surrounded by spaces."""
        return f" {' '.join(self.words)}" + " " * (not self.open_ended)


def terms(query: str) -> list[Term]:
    """Split a query into what has to be found, in any order.

    A term is a quoted phrase, or what stands between spaces, such as `A-1042` or a Chinese clause.
    """
    found = dict.fromkeys(tuple(words(each)) for each in _TERM.findall(query))
    found.pop((), None)
    if len(found) > _MOST_TERMS:
        raise PlayheadError(
            f"A search may have {_MOST_TERMS} words or phrases, and this has {len(found):,}.",
            "Put double quotes around words that stand in a row.",
        )
    return list(map(Term, found))


@cache
def combining_marks() -> str:
    """Return the ranges of all combining marks, which `re` counts as no part of a word."""
    points = [n for n in range(0x300, 0x1F000) if unicodedata.category(chr(n))[0] == "M"]
    runs = ([n for _, n in run] for _, run in groupby(enumerate(points), lambda e: e[1] - e[0]))
    return "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs)


def _in_any_script(text: str) -> list[str]:
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _word().findall(unicodedata.normalize("NFC", bare))


@cache
def _word() -> re.Pattern[str]:
    """Compiled when first needed, since its ranges take longer than most searches."""
    # Each of these counts as a word, so a phrase of them is found anywhere in a sentence.
    alone = UNSPACED + _JOINING
    mark, letter = f"[{combining_marks()}]", f"[^\\W_{alone}]"
    return re.compile(f"[{alone}]{mark}*|{letter}+(?:{mark}+{letter}*)*")
