"""The rule on prompt caches: a text that keeps changing in front of a long part that does not.

A provider reuses only the start of a prompt, read as tools, system prompt and then messages, and
only up to the first thing that differs from an earlier call.
"""

from __future__ import annotations

import shlex
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Literal

from playhead.inspector.context import estimated_tokens, message_tokens, tool_tokens
from playhead.inspector.conversations import ModelCall, calls
from playhead.inspector.excerpts import counted, excerpt, sentences
from playhead.inspector.findings.finding import FindingDocument, Layer, finding, has_program
from playhead.inspector.view import RunView
from playhead.model.history import shared_start
from playhead.model.messages import Message, ToolSpec
from playhead.model.steps import EXCHANGES
from playhead.model.values import as_text
from playhead.replay.volatile import VALUE

Place = Literal["tools", "system", "history", "message"]

_SHORTEST = 1024  # Tokens. Anthropic and OpenAI cache no shorter prefix.
_WORTH = 500  # Tokens that one call loses.
_LIFETIME = 3600  # Seconds, which is as long as Anthropic keeps an entry.
_LOOK_BACK = 4  # Calls, where a call is in no conversation.
_QUOTED = 300  # Characters on each side of a change, in which to find its sentence.
_NEAR = 8  # Messages.
_ADVICE: dict[Place, tuple[Layer, str]] = {
    "tools": ("tool", "Send the same tools, in the same order, with every call."),
    "system": ("prompt", "Move what changes out of the system prompt, to the newest message."),
    "history": ("control_flow", "Only add to the history, and trim it seldom and by a lot."),
    "message": ("prompt", "Put the text that stays the same first, and what changes last."),
}


@dataclass(frozen=True, slots=True)
class _Miss:
    call: ModelCall
    before: ModelCall
    place: Place
    what: str  # The change, in words.
    reused: int  # Tokens in front of the change.
    lost: int  # Tokens after it that the earlier call had too.
    is_needless: bool = False  # Only an order, a time or an id changed, so once is enough.


def cache_misses(view: RunView) -> Iterator[FindingDocument]:
    """Find what keeps a long prompt from being read from the provider's cache."""
    groups: dict[tuple[str, Place], list[_Miss]] = {}
    for miss in _misses(view):
        groups.setdefault((miss.call.agent, miss.place), []).append(miss)
    for misses in groups.values():
        first = misses[0]
        if not (misses[1:] or first.is_needless):
            continue
        savings = [view.cache_saving(each.call.step, each.lost) for each in misses]
        cost = "The model has no known price for a cache"
        if all(savings):
            usd = sum(filter(None, savings))
            cost = f"That cost about ${max(usd, 0.0001):.{4 if usd < 1 else 2}f} more"
        layer, advice = _ADVICE[first.place]
        if _needs_a_mark(view, first.call):
            advice += " This provider also caches only what the request marks for it."
        edit = _edit_for(view, first)
        found = finding(
            view,
            first.call.step.n,
            (f"changing_{first.place}", "cache_miss", layer),
            f"{first.what} A cache stops at the first change, so about "
            f"{sum(each.lost for each in misses):,} unchanged tokens after it were paid for again, "
            f"in {counted(len(misses), 'call')}. {cost}.",
            advice,
            edit=edit,
            at=first.before.step.n,
            related=(first.before.step.n, *(each.call.step.n for each in misses[:20])),
            trials=1,
        )
        if "--set" in edit:
            found["advice"] += " VALUE is their list, as JSON or @file."
        if has_program(view) and not edit:
            found["advice"] += " Once you have mended the program, the fork shows what is cached."
            found["fork"] = shlex.join(("playhead", "fork", view.run.id))
        yield found


def _edit_for(view: RunView, miss: _Miss) -> tuple[str, ...]:
    """Return the flag that keeps the changing part the same in every call, if there is one."""
    if miss.place == "tools" and has_program(view):  # A trace has them in no provider's form.
        field = "toolConfig.tools" if "converse" in _dialect(miss.call) else "tools"
        return "--set", f"{field}=VALUE"
    return ("--system", "TEXT") if miss.place == "system" else ()


def _dialect(call: ModelCall) -> str:
    return (call.step.detail.request.dialect if call.step.kind in EXCHANGES else None) or ""


def _needs_a_mark(view: RunView, call: ModelCall) -> bool:
    by_request = any(name in _dialect(call) for name in ("anthropic", "bedrock"))
    return by_request and not any(view.cached(call.step))


def _misses(view: RunView) -> Iterator[_Miss]:
    sizes: dict[ModelCall | None, int] = {None: 0}  # Of each call's messages, in estimated tokens.
    recent: deque[ModelCall] = deque(maxlen=_LOOK_BACK)
    for call in calls(view):
        size = sizes[call] = sizes[call.previous] + _size(call.added) - _size(call.gone)
        earlier = [call.previous] if call.previous else recent
        found = [_miss(call, each, size) for each in earlier if _could_reuse(call, each)]
        recent.appendleft(call)
        if found and all(found):
            miss = _as_counted(max(filter(None, found), key=lambda each: each.reused), size)
            if miss.lost >= _WORTH and miss.reused + miss.lost >= _SHORTEST:
                yield miss


def _could_reuse(call: ModelCall, before: ModelCall) -> bool:
    waited = (call.step.started_at or 0) - (before.step.started_at or 0)
    is_alike = (call.agent, call.prompt.model) == (before.agent, before.prompt.model)
    return is_alike and waited < _LIFETIME and call.step.status == before.step.status == "ok"


def _as_counted(miss: _Miss, size: int) -> _Miss:
    """Scale a miss to the provider's count, less what it did read from its cache."""
    usage = miss.call.reply.usage
    scale = (usage.input_tokens or 0) / max(size + tool_tokens(miss.call.prompt.tools), 1)
    if not 0.4 < scale < 2.5:  # It did not count, or it counted what the run does not hold.
        scale = 1
    reused, lost = round(miss.reused * scale), round(miss.lost * scale)
    lost = min(lost, reused + lost - (usage.cache_read_tokens or 0))
    return replace(miss, reused=reused, lost=lost)


def _miss(call: ModelCall, before: ModelCall, size: int) -> _Miss | None:
    """Return where a call first departs from an earlier one, or None if it only goes on from it."""
    old, new = before.prompt.messages, call.prompt.messages
    is_linked = call.previous is before
    fresh = _size(call.added if is_linked else [each for each in new if each not in old])
    tools = call.prompt.tools
    if tools != before.prompt.tools:
        at = _same_tools(before.prompt.tools, tools)
        lost = tool_tokens([each for each in tools[at:] if each in before.prompt.tools])
        what, is_needless = _tools_change(before.prompt.tools, tools)
        reused = tool_tokens(tools[:at])
        return _Miss(call, before, "tools", what, reused, lost + size - fresh, is_needless)
    at = shared_start(old, new)
    if at == min(len(old), len(new)) or (
        is_linked and not call.gone and _is_same(old[at], new[at])
    ):
        return None
    front = _size(new[:at]) if at < _NEAR else size - _size(new[at:])
    reused, lost = tool_tokens(tools) + front, size - front - fresh
    one, other = old[at], new[at]
    start = len(commonprefix([one.text, other.text]))
    is_edited = one.role == other.role and (not is_linked or other in call.added)
    known = set(sentences(one.text[start:])) if is_edited else set()
    kept = estimated_tokens(" ".join(s for s in sentences(other.text[start:]) if s in known))
    if is_edited:
        end = commonprefix([one.text[start:][::-1], other.text[start:][::-1]])
        kept = max(kept, estimated_tokens(end))  # JSON on one line is all one sentence.
        reused, lost = reused + estimated_tokens(other.text[:start]), lost + kept
    place: Place = "system" if other.role == "system" else "history" if is_linked else "message"
    if not is_edited:
        gone = one in call.gone
        how, message = ("lost", one) if gone else ("gained", other)
        what = f"The history {how} an early message: “{_said(message)}”"
        return _Miss(call, before, "history" if is_linked else "message", what, reused, lost)
    was, now = (_around(each.text, start) for each in (one, other))
    name = "The system prompt" if place == "system" else f"An early {other.role} message"
    is_needless = is_linked and VALUE.sub("", one.text) == VALUE.sub("", other.text)
    what = f"{name} changed from “{was}” to “{now}”"
    return _Miss(call, before, place, what, reused, lost, is_needless)


def _same_tools(old: Sequence[ToolSpec], new: Sequence[ToolSpec]) -> int:
    unequal = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(unequal, min(len(old), len(new)))


def _is_same(one: Message, other: Message) -> bool:
    """SDKs leave old reasoning out, and providers allow for that."""
    return (one.role, one.text) == (other.role, other.text)


def _tools_change(old: Sequence[ToolSpec], new: Sequence[ToolSpec]) -> tuple[str, bool]:
    """Return how the tools changed, and whether that was only their order."""
    was, now = ({tool.name: tool for tool in tools} for tools in (old, new))
    if was.keys() != now.keys():
        names = excerpt(", ".join(sorted(was.keys() ^ now.keys())))
        return f"The list of tools changed, by {names}.", False
    if changed := next((name for name in was if was[name] != now[name]), None):
        one, other = (
            f"{tool.description}\n{as_text([tool.parameters, tool.hosted, tool.options])}"
            for tool in (was[changed], now[changed])
        )
        at = len(commonprefix([one, other]))
        change = f"from “{_around(one, at)}” to “{_around(other, at)}”"
        return f"The definition of {changed} changed {change}", False
    orders = (excerpt(", ".join(names), room=80) for names in (was, now))
    return "The tools came in another order: {}, and then {}.".format(*orders), True


def _around(text: str, at: int) -> str:
    """Return the sentence that holds a place."""
    start = max(at - _QUOTED, 0)
    for sentence in sentences(text[start : at + _QUOTED]):
        start = text.find(sentence, start)
        if start + len(sentence) > at:
            return excerpt(sentence, max(at - start, 0), max(at - start, 0))
        start += len(sentence)
    return excerpt(text, at, at)


def _said(message: Message) -> str:
    return excerpt(message.text or f"a turn of the {message.role} with no text")


def _size(messages: Sequence[Message]) -> int:
    return sum(map(message_tokens, messages))
