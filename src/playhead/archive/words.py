"""Text as the words that search matches, whatever its case, accents and punctuation."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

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
_ASCII_WORD = re.compile(f"([a-z0-9]{{1,{_LONGEST}}})[a-z0-9]*")


def words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text).casefold())
    return [word[:_LONGEST] for word in _word().findall(unicodedata.normalize("NFC", bare))]


@cache
def _word() -> re.Pattern[str]:
    """Compiled when first needed, since its ranges take longer than most searches."""
    return re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
