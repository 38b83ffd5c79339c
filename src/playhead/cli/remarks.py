"""Playhead's own messages, on stderr. This needs no Click, which `run` starts without."""

from __future__ import annotations

import codecs
import contextlib
import io
import re
import sys

# Control characters but for tab and newline, overrides of text direction, and lone surrogates.
UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
FAILED, USAGE, DIVERGED, BLOCKED = 1, 2, 3, 4
_IN_ASCII = dict(zip("…·“”→─¶▶█↵├└│", '.-"">-/>#/++|', strict=True))


def fit_streams() -> None:
    """Let stdout and stderr spell out what their encoding lacks, where Python would raise."""

    def spell(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        lacking = error.object[error.start : error.end]
        return "".join(_IN_ASCII.get(each) or ascii(each)[1:-1] for each in lacking), error.end

    codecs.register_error("playhead", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="playhead")


def harmless(text: str) -> str:
    """Return the text with anything that a terminal would obey spelled out."""
    if text.isprintable():  # Compiling the pattern would delay the end of every recording.
        return text
    return re.sub(UNSAFE, lambda found: ascii(found[0])[1:-1], text)


def remark(message: str) -> None:
    """Print one of Playhead's own messages on stderr."""
    with contextlib.suppress(OSError):  # A full disk under stderr must not stop a recording.
        if sys.stderr:  # Or it would go to stdout.
            print(f"playhead: {harmless(message)}", file=sys.stderr, flush=True)
