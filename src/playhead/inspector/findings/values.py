"""Find values that the model states and nobody gave it.

An amount of money counts as given if it follows by simple arithmetic from other numbers.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import accumulate, combinations, islice
from keyword import iskeyword
from typing import Any

from playhead.inspector.conversations import ModelCall, calls_by_step
from playhead.inspector.excerpts import excerpt
from playhead.inspector.findings.finding import FindingDocument, finding
from playhead.inspector.origin import passages
from playhead.inspector.view import RunView
from playhead.inspector.whole_values import normalized, numbers, values
from playhead.model.messages import Image, Opaque, ToolCall, ToolResult

_PIECE = re.compile(r"[^\W_]+")
_NAMES_AN_ID = re.compile(
    r"(?i:(^|_)(ids?|sku|ref|reference|email|account|(order|tracking|ticket|phone)(_?number)?)$)"
    r"|[a-z]Ids?$"
)
_MADE_BY_CALLER = re.compile(r"idempot|request_?id|new_|nonce|client_", re.IGNORECASE)
_SHAPED_AS_ID = re.compile(r"#?(?:[A-Z]{1,6}[-_]?|(?:[a-z]+_)+)\d{3,}[A-Z0-9]*|[\w.+-]+@\w[\w.-]+")
_QUOTED_ID = re.compile(
    r"(?i:\b(?:id|number|reference|confirmation|tracking|ticket|order|booking|invoice|case)\b"
    r"(?: code| is)*)[\s:*#`]+((?=[A-Z_-]*\d)[A-Z0-9][A-Z0-9_-]{3,})\b(?![.,]\d)"
)
_NAMES_MONEY = re.compile(r"(^|_)(amount|price|total|cost|fee)(_|$)", re.IGNORECASE)
_PART = 1 << 20  # Characters.
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class _Known:
    """All that the run has told its models so far. It is only read when there is a question."""

    def __init__(self) -> None:
        self.unread: list[str] = []
        self._chunks: set[str] = set()  # What stands between spaces. Most of it comes again.
        self._values: set[str] = set()  # In lower case, and without their punctuation.
        self._numbers: set[float] = set()

    def has_identifier(self, value: str) -> bool:
        """As it is, punctuated another way, or put together from what was said."""
        self._read()
        pieces = _PIECE.findall(normalized(value).lower())
        if "".join(pieces) in self._values or all(each in self._values for each in pieces):
            return True
        digits = re.findall(r"\d+", value)
        return bool(digits) and "@" not in value and all(d in self._values for d in digits)

    def numbers(self) -> set[float]:
        self._read()
        return self._numbers

    def _read(self) -> None:
        chunks: set[str] = set()
        for text in dict.fromkeys(self.unread):
            for part in _parts(text):
                chunks.update(part.replace("\\n", " ").split())
        chunks -= self._chunks
        self._chunks |= chunks
        before = ""
        for value in values(normalized(" ".join(chunks))):
            pieces = _PIECE.findall(value.text.lower())
            self._values.add("".join(pieces))
            if value.kind == "number":
                self._numbers.add(value.number)
            elif value.kind == "serial":
                self._values.add(before.lower() + value.text)
            elif value.kind == "code":  # Its words may go into another, as may a mailbox's name.
                self._values.update(p for p in pieces if p.isalpha() or "@" in value.text)
            before = value.text
        self.unread.clear()


def _parts(text: str) -> Iterator[str]:
    """Cut at spaces, since a list of all of a large text's words would dwarf the text."""
    at = 0
    while (end := text.find(" ", at + _PART)) >= 0:
        yield text[at:end]
        at = end
    yield text[at:]


def unsupported_values(view: RunView) -> Iterator[FindingDocument]:
    """Find values in the model's replies that have no source in the run."""
    by_step = calls_by_step(view)
    known, has_tools, judged = _Known(), False, set()
    for passage in passages(view):
        call = by_step.get(passage.step.id)
        if call and call.step.id not in judged and passage.place == "reply":
            judged.add(call.step.id)
            if _is_partly_unseen(call):
                return  # From here on, any value may have come from what we cannot read.
            if all(not isinstance(part, Opaque) for part in call.reply.parts):
                yield from _in_arguments(view, call, known)
                if has_tools:  # With no tools, a model's own knowledge is all that is asked for.
                    yield from _in_text(view, call, known)
        has_tools = has_tools or passage.source in ("tool", "retrieval")
        known.unread.append(passage.text)  # The model's too, so that a value is reported once.


def _is_partly_unseen(call: ModelCall) -> bool:
    parts = (
        part for message in call.added if message.role != "assistant" for part in message.parts
    )
    return (call.hidden or not call.prompt.messages) or any(
        isinstance(part, Image | Opaque) or (isinstance(part, ToolResult) and part.attachments)
        for part in parts
    )


def _in_arguments(view: RunView, call: ModelCall, known: _Known) -> Iterator[FindingDocument]:
    for asked in call.reply.tool_calls:
        for key, value in _leaves(asked.arguments):
            if _is_identifier(key, value) and not known.has_identifier(value):
                evidence = f"The model passed {key}={excerpt(value)} to {asked.name}"
                check = _never_again(asked, key)
                yield _unsupported(view, call, "invented_identifier", evidence, check)
            elif _NAMES_MONEY.search(key) and re.fullmatch(r"[1-9]\d{0,11}(\.\d+)?", value):
                amount, given = float(value), known.numbers()
                if not is_given(amount, given) and amount / 100 not in given:  # It may be in cents.
                    evidence = f"The model passed {key}={value} to {asked.name}"
                    check = _never_again(asked, key)
                    yield _unsupported(view, call, "unsourced_amount", evidence, check)


def _in_text(view: RunView, call: ModelCall, known: _Known) -> Iterator[FindingDocument]:
    text = call.reply.text
    for found in _QUOTED_ID.finditer(text):
        if not _DATE.match(found[1]) and not known.has_identifier(found[1]):
            evidence = f"The reply gives {found[1]} (“{excerpt(text, *found.span(), 80)}”)"
            check = f"{found[1]!r} not in output"
            yield _unsupported(view, call, "invented_identifier", evidence, check)
    if AMOUNT.search(text) and (amount := unexplained(text, known.numbers())):
        yield finding(
            view,
            call.step.n,
            ("unsourced_amount", "unsupported_value", "model"),
            f"The reply states {amount[0]} (“{excerpt(text, *amount.span(), 80)}”). Nothing gave "
            "the model that amount, and the reply does not show how it follows.",
            "Check it. Have a tool work amounts out, and the model quote them.",
        )


def _unsupported(
    view: RunView, call: ModelCall, rule: str, evidence: str, check: str
) -> FindingDocument:
    return finding(
        view,
        call.step.n,
        (rule, "unsupported_value", "model"),
        f"{evidence}, and no prompt, user or tool had given it that value.",
        "Give the model a tool that finds the value or works it out, or tell it to ask.",
        check=check,
    )


def _never_again(asked: ToolCall, key: str) -> str:
    """A check can name an argument, and nothing inside one."""
    value = asked.arguments.get(key) if isinstance(asked.arguments, dict) else None
    can_name = value is not None and key.isidentifier() and not iskeyword(key)
    return f"not called({asked.name!r}, {key}={value!r})" if can_name else ""


def _leaves(arguments: Any) -> Iterator[tuple[str, str]]:
    todo = [("", arguments)]
    while todo:
        key, value = todo.pop()
        if isinstance(value, dict):
            todo += reversed(value.items())
        elif isinstance(value, list):
            todo += [(key, item) for item in reversed(value)]
        elif key and isinstance(value, str | int | float) and not isinstance(value, bool):
            yield key, str(value)


def _is_identifier(key: str, value: str) -> bool:
    if not 3 <= len(value) <= 80 or _MADE_BY_CALLER.search(key) or _DATE.match(value):
        return False
    named = _NAMES_AN_ID.search(key) and re.search(r"[\d@]", value) and " " not in value
    return bool(named or _SHAPED_AS_ID.fullmatch(value))


# Whether an amount of money follows by simple arithmetic from other numbers.

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d{1,12})(?:\.\d{1,6})?"
# Not `$2.5M`, `$3 million` or `€1.234,50`, which would be misread.
AMOUNT = re.compile(rf"[$€£]{_DIGITS}(?![.,]?\w| [mbt]r?illion)")

_PERCENT = re.compile(rf"({_DIGITS}) ?(?:%|percent)")
# `3 nights` or `3 x`, and no part of a time, a date or a code.
_COUNT = re.compile(r"(?<![\w$€£:.,/-])(\d{1,3})(?= [a-z]|\s?[x*\u00d7])|[x\u00d7] ?(\d{1,3})\b")
_COUNT_WORDS = {"two": 2, "both": 2, "twice": 2, "half": 2, "three": 3, "four": 4, "five": 5}

_CENT = 0.011
_MOST = 30  # Amounts that are checked in one reply.
_FEW = 24  # Among more numbers than this, some two or three add up to almost anything.


def unexplained(reply: str, known: Collection[float]) -> re.Match[str] | None:
    """Return the first amount that is not known and does not follow from the reply's others."""
    found: dict[float, re.Match[str]] = {}
    for match in islice(AMOUNT.finditer(reply), _MOST):
        found.setdefault(float(match[0][1:].replace(",", "")), match)
    left = [amount for amount in found if amount and not is_given(amount, known)]
    if not left:
        return None
    counts = [float(a or b) for a, b in _COUNT.findall(reply)]
    counts += [_COUNT_WORDS[w] for w in re.findall("[a-z]+", reply.lower()) if w in _COUNT_WORDS]
    percents = list(numbers(" ".join(_PERCENT.findall(reply))))
    while left:  # Two amounts with no source must not vouch for each other.
        grounded = [amount for amount in found if amount not in left]
        derived = [amount for amount in left if _is_result(amount, grounded, counts, percents)]
        if not derived:
            return found[left[0]]
        left = [amount for amount in left if amount not in derived]
    return None


def is_given(amount: float, known: Collection[float]) -> bool:
    """Say whether an amount is known: as it is, in cents, or by arithmetic on a few numbers."""
    is_few = len(known) <= _FEW
    if amount in known or ((is_few or amount % 1) and round(amount * 100) in known):
        return True
    given = list(filter(None, known)) if is_few else []
    return _is_result(amount, given, given, given)


def _is_result(
    amount: float, terms: list[float], counts: list[float], percents: list[float]
) -> bool:
    totals = {*terms, *map(sum, combinations(terms, 2))}
    totals.update(total for at in range(len(terms)) for total in accumulate(terms[at:]))
    scales = {1.0, *counts, *(1 / count for count in counts if count)}
    scales.update(
        base + sign * p / 100 for p in percents for base, sign in ((0, 1), (1, 1), (1, -1))
    )
    bases = totals | {abs(total - term) for total in totals for term in terms}
    extras = {0, *terms}  # As in three at $20, and $5 for delivery.
    return (
        any(round(term) == amount for term in terms)
        or any(abs(base * scale - amount) < _CENT for base in bases for scale in scales)
        or any(abs(t * s + e - amount) < _CENT for t in terms for s in scales for e in extras)
    )
