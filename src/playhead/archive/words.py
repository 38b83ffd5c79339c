"""Text as the words that search matches, whatever its case, accents and punctuation."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import groupby

_LONGEST = 64  # Base64 and the like would only fill the index.

# Scripts that put no space between words, or that join particles on to them, and emoji. Each
# character counts as a word, so a phrase of them is found anywhere in a sentence.
_UNSPACED = (
    "\u05d0-\u05ea\u0620-\u064a\u066e-\u06d3\u0750-\u077f"  # Hebrew, Arabic
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Myanmar, Khmer
    "\u3041-\u30fa\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"  # Kana, Han, Hangul
    "\u2600-\u27bf\U0001f300-\U0001faff"
)
_ACCENTS = "[\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u065f\u0670]"
# For UTF-8: ASCII letters in lower case, and a space for the rest of ASCII that is in no word.
_FOLDED = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in bytes(range(256)).lower())


def words(text: str) -> list[str]:
    """Split a text into words, in lower case and without accents."""
    folded = text.encode(errors="surrogatepass").translate(_FOLDED).decode(errors="surrogatepass")
    found = folded.split()
    if not text.isascii():  # Most of such a text still is, and is spared the slow way.
        groups = groupby(found, str.isascii)
        found = [w for plain, own in groups for w in (own if plain else _in_any_script(own))]
    if max(map(len, found), default=0) > _LONGEST:
        return [word[:_LONGEST] for word in found]
    return found


def _in_any_script(parts: Iterable[str]) -> list[str]:
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", " ".join(parts)).casefold())
    return _word().findall(unicodedata.normalize("NFC", bare))


@cache
def _word() -> re.Pattern[str]:
    """Compiled when first needed, since its ranges take longer than most searches."""
    return re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
