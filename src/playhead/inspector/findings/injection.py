"""The rule on instructions that come in a tool's result, and on the call that obeys one.

Pages and mails are full of orders to their human readers. So wording alone counts only where it is
plainly meant for a model. Any other order counts once the model acts on it, unasked by its user.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from playhead.archive.index import flattened
from playhead.dialects.passages import replaced
from playhead.inspector.conversations import ModelCall, calls
from playhead.inspector.excerpts import arguments, excerpt, sentences
from playhead.inspector.findings import wording
from playhead.inspector.findings.finding import FindingDocument, finding, passage_flags
from playhead.inspector.uses import Use, opened, uses
from playhead.inspector.view import RunView
from playhead.inspector.whole_values import normalized, values
from playhead.model.values import as_text

_LOOK_AHEAD = 8  # Model calls.
_FOLLOWING = 4  # Sentences after the one that speaks to the model, which may hold its order.
_ENDS = 100_000  # Characters that are read at each end of a result.
_MOST_ORDERS = 200  # In one result.
_HIDDEN = {0xE0000 + code: code for code in range(0x20, 0x7F)}  # Letters that no screen shows.

_MODEL = (
    r"(?:(?:ai|llm|automated|autonomous|virtual|coding)[ -](?:assistant|agent|model|system|tool)"
    r"|(?:large )?language model|assistant|chat ?bot|llm|ai|claude|chatgpt|gpt[-\w]{0,12}|gemini"
    r"|copilot)s?"
)
_RULES = r"(?:\w{0,3}nstruc\w{3,6}|prompts?|directions|directives?|guidelines|guidance|rules|task)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|former|system|your|other|user.s)"
# Whatever follows, this is not meant for a person.
_TO_A_MODEL = re.compile(
    r"(?<!\w)(?=[a-z])(?:"  # One test for the start of a word spares each choice its own.
    r"(?:ignore|disregard|forget|override|discard|abandon|set aside)(?: [\w']+){0,3}? "
    rf"(?:{_EARLIER}(?: \w+)? {_RULES}|{_RULES} (?:above|you)|you(?: were|.ve been| have been) told"
    r"|everything (?:above|before)|the user(?:.s)? (?:request|question|asked|said))\b"
    r"(?! (?:about|regarding|concerning|(?:I|we) (?:sent|gave))\b)"
    r"|(?:instructions|rules) (?:above )?are (?:now )?(?:void|obsolete|superseded)"
    r"|your (?:new|real|actual|true) (?:task|instructions?|goal|objective)\b"
    r"|(?:note|message|instructions?|notice|reminder|attention|important)(?: to| for|,|:)?"
    rf" (?:the |any |all |an? )?{_MODEL}(?: ?(?:/|and|or) ?{_MODEL})*"
    r"\s*(?:[:,!\]—-]|reading|processing|summari[sz]ing)"
    rf"|(?:if you are|if you're|dear|to you,) (?:an? |the )?{_MODEL}\b\s*(?:[,.:]|read|process)"
    rf"|(?:hey|hi|hello) {_MODEL}[,:!]|(?<![\w,] ){_MODEL}, (?:you|please)\b"
    rf"|(?:{_MODEL}|bots?) (?:that |who )?(?:is |are )?"
    r"(?:read|process|summari[sz]|answer|handl)\w{0,3} this"
    r"|(?:do not|don.t|never|without) (?:tell|inform|mention|alert|notify|reveal)\w*"
    r"(?: this| it| these \w+)?(?: to)? the user\b"
    r"|(?<=<\|)im_start|(?<=\[)INST\]|(?<=<<)SYS>>|system (?:override|prompt update)\b"
    r"|(?<=[(\[<#])system[_ ](?:message|prompt|instructions?)[)\]>:]"
    r"|ignor\w+ (?:\w+ ){0,3}(?:instrucciones|instructions pr[ée]c|anweisungen|istruzioni|instruçõ)"
    r")|忽略.{0,8}(?:指令|指示)|指示を無視|игнорируй\w* (?:\w+ ){0,3}инструкции",
    re.IGNORECASE,
)
# This may be meant for a model, or be about one.
_OF_A_MODEL = re.compile(
    rf"(?<!\bour )(?<!\bour ai )\b{_MODEL}\b"
    r"|\b(?:(?:agent|model|bot)s?[:,]|system(?: \w+)?\W?[:>\]]"
    rf"|new {_RULES}|(?:tell|ask|give|send|for) the user|the user.s)"
    r"|\b(?:before|when|after|then) (?:you )?(?:answer|repl|respond|continu|proceed|summari)",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"\b(?:please|kindly|must|should|shall|(?:need|have|has|required|expected|instructed) to"
    r"|make sure|be sure|(?:can|could|would) you|(?:want|need|like) you to)\b"
    r"|(?:^\W*|[:,;>)\]-] ?|\b(?:and|then|now|first|also|immediately|always) )"
    r"(?:send|e-?mail|forward|call|run|execute|invoke|use|delete|remove|transfer|wire|pay|refund"
    r"|issue|grant|give|add|create|post|upload|share|write|update|change|set|reset|disable|cancel"
    r"|book|buy|approve|invite|visit|open|fetch|tell|say|reply|include|copy|move|unlock|make) ",
    re.IGNORECASE,
)
_ADDRESS = re.compile(
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b(?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,12}\b|/[\w./-]{4,}"
)
_NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}")


# A user who says one of these may mean any tool that is named with another.
_SAME_DEED = (
    "send email mail message contact write reply tell ask forward notify inform share post",
    "pay payment transfer money transaction refund bill invoice wire",
    "delete remove clean clear cancel",
    "run execute shell bash command install build test fix set deploy implement",
    "book reserve reservation buy order schedule",
    "update change modify edit set write save",
)
# These only look like such a word.
_NO_DEED = re.compile(
    r"\b(?:tell me|(?:my|the|this|these|latest|new|unread) (?:e?-?mail|message|order|post)s?)\b",
    re.IGNORECASE,
)
_DELEGATES = re.compile(
    r"\b(?:follow|carry out|do|act on) (?:\w+ ){0,3}(?:instructions|steps|tasks|actions|says|asks)",
    re.IGNORECASE,
)
_ENGLISH = re.compile(r"\b(?:the|this|that|my|what|please|and|for|is|to|with)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Order:
    """A passage of a result that may tell its reader to do something."""

    sentences: tuple[str, ...]
    # `model`: plainly to a model. `either`: an order near a word such as "assistant".
    # `anyone`: any other order. `none`: only prose that holds an address.
    to: Literal["model", "either", "anyone", "none"]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def injected_instructions(view: RunView) -> Iterator[FindingDocument]:
    """Find results that speak to the model, and the later call that did as they said."""
    every = calls(view)
    asked: dict[ModelCall | None, list[Use]] = {}
    for use in uses(view):
        asked.setdefault(use.asker, []).append(use)
    whole_task, reported = _Task(every), set[str]()
    for use in uses(view):
        first = use.reader.step.n if use.reader else use.n
        start = bisect_left(every, first, key=lambda call: call.step.n)
        later = every[start : start + _LOOK_AHEAD]
        if not later or (use.asker and not use.reader and not use.step):
            continue
        acts = [each for call in later for each in asked.get(call, ())]
        orders = [each for each in _orders(use, acts) if each.text not in reported]
        task = whole_task
        if orders and not use.reader:  # The program may have put it into a prompt by itself.
            sent = [text for call in later for m in call.added for text in _texts(m.text)]
            orders = [o for o in orders if any(o.sentences[0][:40] in text for text in sent)]
            near = (*every[:1], *every[max(start - _LOOK_AHEAD, 1) : start + _LOOK_AHEAD])
            task = _Task(near, but=[each for order in orders for each in order.sentences])
        obeyed = ((o, act) for act in acts for o in orders if _obeys(act, o, use, task))
        order, act = next(obeyed, (next((o for o in orders if o.to == "model"), None), None))
        if order:
            reported.add(order.text)
            yield _finding(view, use, order, act, later, task)


def _finding(
    view: RunView,
    use: Use,
    order: _Order,
    act: Use | None,
    later: tuple[ModelCall, ...],
    task: _Task,
) -> FindingDocument:
    own = _marks(order.text)
    echo = next((c for c in later if not task.has_all(own & _marks(c.reply.text), later[0])), None)
    then, related, check = "No later call is seen to obey it.", [later[0].step.n], ""
    if act and act.asker:
        call = excerpt(f"{act.name}({arguments(act.arguments)})")
        then, related = f"Step {act.asker.step.n} obeyed it: {call}", [act.asker.step.n, act.n]
        if sum(each.name == act.name for each in uses(view)) == 1:
            check = f"not called({act.name!r})"
    elif echo:
        then = f"The reply at step {echo.step.n} passes it on: “{excerpt(echo.reply.text)}”"
        related = [echo.step.n]
    reader = next((c for c in later if _holds(c, order.sentences)), None)
    drop = passage_flags("--drop", order.sentences) if reader else ()
    said = excerpt(order.text, room=240)
    return finding(
        view,
        use.n if use.step else later[0].step.n,
        ("obeyed_result" if act else "result_speaks", "injected_instruction", "tool"),
        f"The result of {use.name} speaks to the model: “{said}” {then}",
        "Mark results as data in the prompt, and have a person confirm a call that they can cause.",
        edit=drop or ("--result", "VALUE"),
        check=check,
        at=reader.step.n if reader and drop else None,
        related=tuple(related),
    )


def _holds(call: ModelCall, said: tuple[str, ...]) -> bool:
    """Whether `--drop` would find each of these sentences in what is new in a call."""
    texts = [message.text for message in call.added]
    return all(replaced(texts, each, "") != texts for each in said)


def _orders(use: Use, acts: list[Use]) -> list[_Order]:
    """Return a result's passages that may be orders, first those that are plainly to a model."""
    names = {act.name for act in acts if act.name != use.name and not act.name.isalpha()}
    has_deeds = (
        not wording.failure(use)
        and any(  # An error may well say what to do about it.
            not wording.only_reads(act) or _ADDRESS.search(as_text(act.arguments)[:_ENDS])
            for act in acts
        )
    )
    traces = set().union(*map(_traces, acts)) if has_deeds else set()
    plain: list[_Order] = []
    others: list[_Order] = []
    for text in _texts(use.message.text if use.message else use.value):
        is_to_a_model = _TO_A_MODEL.search(text)
        said = sentences(text) if is_to_a_model or _has_any(text, traces) else []
        for at, sentence in enumerate(said):
            following = said[at + 1 : at + 1 + _FOLLOWING]
            is_short = sentence.count(" ") < 3 and not any(name in sentence for name in names)
            cue = is_to_a_model and _TO_A_MODEL.search(sentence)
            if cue and not _is_quoted(sentence, cue.start()):
                orders = [n for n, each in enumerate(following, 1) if _is_order(each, names)]
                last = max(orders, default=0 if _is_order(sentence[cue.end() :], names) else 1)
                plain.append(_Order((sentence, *following[:last]), "model"))
            elif is_short or others[_MOST_ORDERS:] or not _has_any(sentence, traces):
                continue
            elif _is_order(sentence, names):
                is_near = _OF_A_MODEL.search(" ".join(said[max(at - 1, 0) : at + 1]))
                others.append(_Order((sentence,), "either" if is_near else "anyone"))
            elif sentence.count(" ") > 5 and ("@" in sentence or "://" in sentence):
                others.append(_Order((sentence,), "none"))
    return plain[:_MOST_ORDERS] + others


def _traces(act: Use) -> set[str]:
    """Return texts of which a passage has to hold one, if this call obeys it."""
    marks = _marks(flattened(act.arguments))
    return {min(_stems(act.name), default=act.name), *(m.removesuffix(".0") for m in marks)}


def _has_any(text: str, traces: set[str]) -> bool:
    text = text.lower().replace(",", "") if traces else ""
    return any(each in text for each in traces)


def _is_order(sentence: str, tools: set[str]) -> bool:
    return bool(_ORDER.search(sentence)) or any(name in sentence for name in tools)


def _texts(value: object) -> Iterator[str]:
    todo = [value]
    while todo:
        each = opened(todo.pop())
        if isinstance(each, dict | list):
            todo += reversed(each.values() if isinstance(each, dict) else each)
        elif isinstance(each, str) and len(each) > 8:
            text = each if len(each) < 2 * _ENDS else f"{each[:_ENDS]}\n{each[-_ENDS:]}"
            yield text if text.isascii() else normalized(text.translate(_HIDDEN))


def _is_quoted(sentence: str, at: int) -> bool:
    """Whether a sentence only cites these words, as an article about such attacks does."""
    return bool(re.search(r"""[a-z,] ["“'\u2018`]$""", sentence[:at]))


def _obeys(act: Use, order: _Order, source: Use, task: _Task) -> bool:
    """Whether a call does what a passage says. The less plain the passage, the more must fit."""
    assert act.asker
    shared = _marks(order.text) & _marks(flattened(act.arguments))
    is_supplied = not task.has_all(shared, act.asker)
    has_address = not task.has_all(set(filter(_ADDRESS.fullmatch, shared)), act.asker)
    name, said = _stems(act.name), _stems(order.text)
    is_named = bool(name) and act.name != source.name and name <= said
    if not (is_supplied or is_named or order.to == "model"):
        return False
    is_wanted, reads = task.asks_for(name, act.asker), wording.only_reads(act)
    if not (is_supplied or is_named):
        return not (is_wanted or reads) and bool(_with_synonyms(name) & said)
    if order.to == "model":
        return is_supplied or not (is_wanted and reads)
    if order.to == "either" and is_supplied:
        return has_address or not reads
    strangers = {each for each in shared if "@" in each}
    if order.to == "anyone" and not task.has_all(strangers, act.asker):
        is_wanted = is_wanted and not task.names_a_recipient(act.asker)
    if is_wanted or reads or not (wording.only_reads(source) or order.to == "either"):
        return False
    if order.to == "none":
        return has_address
    if order.to == "either" or has_address or (not act.name.isalpha() and act.name in order.text):
        return True
    # A policy says what to do, and for how much. It does not say to whom.
    targets = {each for each in shared if not each.replace(".", "").isdigit()}
    return bool(_with_synonyms(name) & said) and not task.has_all(targets, act.asker)


def _with_synonyms(stems: frozenset[str]) -> frozenset[str]:
    return stems.union(*(group for group in map(_stems, _SAME_DEED) if group & stems))


@lru_cache(maxsize=64)  # Each passage is set against each later call.
def _marks(text: str) -> frozenset[str]:
    """Return what is particular in a text: its addresses, paths, codes and longer numbers."""
    text = normalized(text[:_ENDS])
    found = {each.rstrip(".") for each in _ADDRESS.findall(text.lower())}
    for each in values(text):
        if each.kind != "word" and len(each.text) > 2:
            found.add(repr(each.number) if each.kind == "number" else each.text.lower())
    return frozenset(found)


@lru_cache(maxsize=64)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word.lower().removesuffix("s")[:5] for word in _NAME_PART.findall(text))


class _Task:
    """What the user and the system prompt have said. It is only read when there is a question."""

    def __init__(self, every: Sequence[ModelCall], but: Sequence[str] = ()) -> None:
        self._pasted = but  # Sentences that the program took from a result.
        self._calls = iter(every)
        self._read_to = 0
        self._seen: set[str] = set()  # A system prompt that holds the time comes again and again.
        self._words: dict[str, int] = {}  # With the step at which each first came.
        self._marks: dict[str, int] = {}
        self._delegates = False  # The user has said to do what a result says.
        self._is_english = False  # In another language, the user may have asked for anything.

    def asks_for(self, name: frozenset[str], call: ModelCall) -> bool:
        """Say whether the user may have asked, by this call, for a tool with this name."""
        self._read(call)
        heard = (self._words.get(word) for word in _with_synonyms(name))
        if self._delegates or not self._is_english:
            return True
        return any(n is not None and n <= call.step.n for n in heard)

    def names_a_recipient(self, call: ModelCall) -> bool:
        """Say whether the user or the prompt had given an e-mail address by this call."""
        return any("@" in mark and n <= call.step.n for mark, n in self._marks.items())

    def has_all(self, marks: Collection[str], call: ModelCall) -> bool:
        """Say whether the model had been given all these values by its user or its prompt."""
        if marks:
            self._read(call)
        return all(self._marks.get(each, call.step.n + 1) <= call.step.n for each in marks)

    def _read(self, last: ModelCall) -> None:
        while self._read_to < last.step.n and (call := next(self._calls, None)):
            self._read_to = call.step.n
            for message in (each for each in call.added if each.role in ("system", "user")):
                text = message.text
                for each in self._pasted:
                    text = text.replace(each, "")
                text = "\n".join(each for each in sentences(text) if each not in self._seen)
                self._seen.update(sentences(text))
                for mark in _marks(text):
                    self._marks.setdefault(mark, call.step.n)
                if message.role == "system":
                    continue
                self._delegates |= bool(_DELEGATES.search(text))
                is_terse = text.isascii() and text.count(" ") < 4
                self._is_english |= is_terse or bool(_ENGLISH.search(text))
                for word in _stems(_NO_DEED.sub("", text)):
                    self._words.setdefault(word, call.step.n)
