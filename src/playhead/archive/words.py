"""Text as the words that search matches, whatever its case, accents and punctuation."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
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
_NO_LETTER = re.compile(r"[^\w\n]")
# For UTF-8: ASCII letters in lower case, and a space for the rest of ASCII that is in no word.
_FOLDED = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in bytes(range(256)).lower())


def words(text: str) -> list[str]:
    """Split a text into words, in lower case and without accents."""
    return joined_words(text).split()


def joined_words(text: str) -> str:
    """Return a text's words with one space between them.

    The search index stores them, so a change here needs a new `database.DERIVED`.
    """
    chunks = text.encode(errors="surrogatepass").translate(_FOLDED).split()
    # Most chunks are a word as they stand, and the others come again and again.
    others = [each for each in set(chunks) if len(each) > _LONGEST or not each.isascii()]
    if others:
        done = dict(zip(others, _in_any_script(others), strict=True))
        chunks = list(filter(None, map(done.get, chunks, chunks)))
    return b" ".join(chunks).decode()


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


def _in_any_script(chunks: list[bytes]) -> Iterator[bytes]:
    """Yield the words of each chunk, joined."""
    text = b"\n".join(chunks).decode(errors="surrogatepass")
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    bare = unicodedata.normalize("NFC", bare)
    signs = () if bare.isascii() else set(_NO_LETTER.findall(bare))
    word = _word(has_marks=any(unicodedata.category(sign)[0] == "M" for sign in signs))
    for chunk in bare.split("\n"):
        found = word.findall(chunk)
        if len(chunk) > _LONGEST:
            found = [each[:_LONGEST] for each in found]
        yield " ".join(found).encode()


@cache
def _word(*, has_marks: bool) -> re.Pattern[str]:
    """Compiled when first needed, since its ranges take longer than most searches."""
    # Each of these counts as a word, so a phrase of them is found anywhere in a sentence.
    alone = UNSPACED + _JOINING
    letter = f"[^\\W_{alone}]"
    if not has_marks:  # To list them takes longer still.
        return re.compile(f"{letter}+|[{alone}]")
    mark = f"[{combining_marks()}]"
    return re.compile(f"[{alone}]{mark}*|{letter}+(?:{mark}+{letter}*)*")
