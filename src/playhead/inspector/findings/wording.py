"""What the rules read from wording. All of it is English, and errs on the side of silence."""

from __future__ import annotations

import re
from typing import Any

from playhead.inspector.uses import Use, opened, reads_as_error
from playhead.model.steps import class_of
from playhead.model.values import as_text


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


TRANSIENT = _any_of(
    r"time[d ]*-?out|deadline|rate.?limit|too many requests|\b(429|50[0234]|529)\b|overloaded"
    r"|temporar|service unavailable|connection|try again"
)
TIMEOUT = _any_of(r"time[d ]*-?out|deadline.?exceeded")
RATE_LIMIT = _any_of(r"rate.?limit|too many requests|\b429\b")
BUSY = _any_of(r"overload|rate.?limit|too many requests|throttl|capacity|unavailable|high demand")
UNPAID = _any_of(r"quota|billing|credit|balance|usage limit|spend(ing)? limit")
STATUS = _any_of(r"\b(?:http|status|code)\W{0,3}([45]\d\d)\b")
BAD_REQUEST = _any_of(r"bad.?request|invalid.?(request|argument)|validation.?exception")
OVERFLOW = _any_of(
    r"context.(length|window|limit)|(prompt|input) is too long|too many (input )?tokens"
    r"|input token count.*exceeds"
)
COMPLAINT = _any_of(
    r"invalid|validation|malformed|\bmust\b|required|missing|expected|not a valid|mismatch"
    r"|not enough|insufficient|exceeds|out of range|not (allowed|permitted|supported)"
)
CONSTRAINT = _any_of(
    r"\b(never|always|must|do not|don['\u2019]t|only|at (most|least)|no more than|make sure"
    r"|avoid|allergic|cannot|can['\u2019]t|should not|budget|under [$€£]?\d|important|remember)\b"
)
PROMISE = _any_of(
    r"(^|[.!?]\s+|\n)((ok|okay|sure|now|first|next),? )?"  # Not "Once you confirm, I will…"
    r"(I('ll|\u2019ll| will| am going to|'m going to)|let me(?! know)) (now |first |go ahead and )?"
    r"(check|look|search|find|fetch|call|run|process|proceed|update|issue|send|book|cancel|refund)"
    r"(?![^.!?\n]*\b(once|if|when|after|as soon as)\b)"
    r"[^.!?\n]*[.…:!]*(\s*(one moment|please (wait|hold))[^.!?\n]*[.…!]*)?\s*$"
)
ENDS_A_RUN = _any_of(r"final|finish|complete|submit|done|answer|transfer|hand_?off")
_AGAIN = _any_of(r"\b(try again|retry|fix (it|the|your))\b[^.\n]*\W*$")
_ADMISSION = _any_of(
    r"\b(sorry|apolog|unfortunate|unable|cannot|not\b|no\b|none\b|nothing|error|fail|issue\b"
    r"|issues|problem|trouble|unavailable|invalid|insufficient|unknown|time[d ]*out|try again"
    r"|however|instead|empty|zero|declined|denied|down\b|lack|missing|0 )|n['\u2019]t\b"
    r"|\b(could|can|would) you\b|\bplease (provide|confirm|check|specify)"
)
_PLEASANTRY = _any_of(r"\bno (problem|worries)\b|\b(don.t|do not) hesitate[^.!?]*|\bif you[^.!?]*")
_ENGLISH = _any_of(r"\b(the|is|are|was|has|have|been|you|your|and|of|it|for|with|will|within)\b")
_READS = _any_of(r"(^|[_.\W])(get|search|look|find|list|read|fetch|query|retriev|browse|check)")
_SEARCHES = _any_of(r"search|retriev|query|find|lookup|look_up|knowledge|docs")
_NOTHING = _any_of(
    r"\s*(no \w+( \w+)? (were |was )?found|no (results|matches|documents)|0 results)"
)
_RESULT_LISTS = ("results", "documents", "chunks", "matches", "hits", "items", "docs", "data")


def failure(use: Use) -> str | None:
    """Return a tool's error, whether it raised it or returned it."""
    if use.step and use.step.error:
        return str(use.step.error)
    if use.told and use.told.is_error:
        return use.told.text or "an error"
    return as_text(use.value) if reads_as_error(use.value) else None


def rejects(use: Use) -> bool:
    """Say whether the model was told that its call failed, or that it has to mend it."""
    told = opened(use.message.text) if use.message else ""
    prose = told if isinstance(told, str) else ""
    return bool(failure(use) or COMPLAINT.search(prose[:200]) or _AGAIN.search(prose[-200:]))


def traceback_error(text: str) -> str | None:
    """Return the last line of a Python traceback, if the text has one."""
    _, found, rest = text.partition("Traceback (most recent call last):")
    lines = (line for line in rest.splitlines() if line[:1].strip())
    return next(lines, None) if found else None


def is_silent(reply: str) -> bool:
    """Say whether a reply plainly admits no trouble. A reply that is not English may admit some."""
    readable = _ENGLISH.search(reply) or (reply.isascii() and len(reply.split()) <= 3)
    return bool(reply.strip() and readable and not _ADMISSION.search(_PLEASANTRY.sub("", reply)))


def only_reads(use: Use) -> bool:
    """Say whether a tool only reads, by its declared class or its name."""
    declared = class_of(use.step) if use.step else "unknown"
    return declared == "read" or is_search(use) or bool(_READS.search(use.name))


def is_search(use: Use) -> bool:
    """Say whether a tool is a retrieval, or is named like a search."""
    return bool((use.step and use.step.kind == "retrieval") or _SEARCHES.search(use.name))


def is_empty(value: Any) -> bool:
    """Say whether a search's result holds nothing."""
    if isinstance(value, dict):
        lists = [value[key] for key in _RESULT_LISTS if key in value]
        return all(map(is_empty, lists)) if lists else not value
    if isinstance(value, list):
        return all(item == [] for item in value)
    if isinstance(value, str):
        return value.strip() in ("", "null", "None") or bool(_NOTHING.match(value))
    return value is None
