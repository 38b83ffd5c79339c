"""A run's model calls as conversations: what each call gained and lost since the one before."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count
from operator import not_
from typing import Literal

from playhead.inspector.view import RunView, per_view
from playhead.model.history import History, shared_start
from playhead.model.messages import Message, Prompt, Reasoning, Reply, ToolCall, ToolResult
from playhead.model.steps import Step

How = Literal["dropped", "cut", "summarised", "changed"]

_LOOK_BACK = 32  # Calls, among which to find the one that a call carries on from.
_ENDS = 40  # Characters by which a message is known after it was cut.
_SUMMARY = re.compile(
    r"^\W*summary\b|\bsummary of (the |our )?(earlier|previous|prior|conversation|chat)"
    r"|\bconversation (so far|summary)|\b(earlier|previous|prior) (conversation|messages|turns)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Loss:
    how: How
    message: Message
    remains: Message | None = None  # What stands in its place.


@dataclass(slots=True, eq=False, repr=False)
class ModelCall:
    step: Step
    prompt: Prompt  # With the history that a provider stores, as far as the run saw it.
    reply: Reply
    agent: str
    previous: ModelCall | None = None
    added: Sequence[Message] = ()
    gone: tuple[Message, ...] = ()  # The previous call's messages that this one lacks.
    losses: tuple[Loss, ...] = ()  # Those of them whose text is not all here in another message.
    hidden: bool = False  # The provider holds context that the run never saw.


@per_view
def calls(view: RunView) -> tuple[ModelCall, ...]:
    """Return a run's model calls, each linked to the one before it in its conversation."""
    made: list[ModelCall] = []
    recent: deque[ModelCall] = deque(maxlen=_LOOK_BACK)
    stored: dict[str, ModelCall] = {}
    keys = _Keys()
    for step, prompt in view.prompts():
        call = ModelCall(step, prompt, view.reply(step), view.agent(step), added=prompt.messages)
        if reference := _reference(prompt):
            call = _resumed(call, stored.get(reference), keys)
        else:
            call = _continued(call, recent, keys)
        names = (call.reply.id, _conversation(prompt))
        stored.update((name, call) for name in names if name)
        recent.appendleft(call)
        made.append(call)
    return tuple(made)


@per_view
def calls_by_step(view: RunView) -> dict[str, ModelCall]:
    """Return a run's model calls by the id of their step."""
    return {call.step.id: call for call in calls(view)}


def result_of(message: Message) -> ToolResult | None:
    """Return the tool result that a message holds, if any."""
    return next((part for part in message.parts if isinstance(part, ToolResult)), None)


def is_echo(call: ModelCall, message: Message) -> bool:
    """Say whether a message only hands the model its own last reply."""
    before = call.previous
    return bool(before and message.role == "assistant" and _says(message, before.reply))


class _Keys:
    """Numbers for messages, which hold dicts and so have no hash. Equal messages share one."""

    def __init__(self) -> None:
        self._by_id: dict[int, int] = {}
        self._by_content: dict[str, int] = {}
        self._held: list[Message] = []  # Holding a message keeps its id from being used again.

    def of(self, messages: Sequence[Message]) -> list[int]:
        ids = list(map(id, messages))
        for message in compress(messages, map(not_, map(self._by_id.__contains__, ids))):
            # SDKs leave old reasoning out, and that is no loss to the conversation.
            parts = [part for part in message.parts if not isinstance(part, Reasoning)]
            content = repr((message.role, parts))
            self._by_id[id(message)] = self._by_content.setdefault(content, len(self._by_content))
            self._held.append(message)
        return list(map(self._by_id.__getitem__, ids))


def _conversation(prompt: Prompt) -> str:
    value = prompt.params.get("conversation")
    return str((value.get("id") if isinstance(value, dict) else value) or "")


def _reference(prompt: Prompt) -> str:
    named = prompt.params.get("previous_response_id") or prompt.params.get("cachedContent")
    thread = prompt.params.get("thread")
    continued = isinstance(thread, dict) and thread.get("previous_message_id")
    return str(named or continued or _conversation(prompt))


def _resumed(call: ModelCall, before: ModelCall | None, keys: _Keys) -> ModelCall:
    """A call that names a conversation which the provider stores."""
    if before is None:
        return replace(call, hidden=True)
    own, earlier = call.prompt.messages, before.prompt.messages
    if not isinstance(earlier, History) or not _reference(before.prompt) or not before.previous:
        earlier = _systems_first(earlier)
    systems = tuple(message for message in own if message.role == "system")
    if not call.prompt.system and "instructions" not in before.prompt.params:
        systems = (*earlier.front, *systems)  # A system message among the input is stored too.
    said = Message("assistant", before.reply.parts)
    messages = earlier.extended([said, *(message for message in own if message.role != "system")])
    messages = messages.with_front(systems)
    tools = before.prompt.tools if "thread" in call.prompt.params else call.prompt.tools
    prompt = replace(call.prompt, messages=messages, tools=tools)
    whole = replace(call, prompt=prompt, hidden=before.hidden)
    return _grown(whole, before) or _against(whole, before, keys)


def _systems_first(messages: Sequence[Message]) -> History:
    others = [message for message in messages if message.role != "system"]
    return History(tuple(m for m in messages if m.role == "system"), others, len(others))


def _continued(call: ModelCall, recent: deque[ModelCall], keys: _Keys) -> ModelCall:
    messages = call.prompt.messages
    said = next((message for message in reversed(messages) if message.role == "assistant"), None)
    is_next = recent and recent[0].agent == call.agent and said and _says(said, recent[0].reply)
    if is_next and (grown := _grown(call, recent[0])):  # As nearly every call is.
        return grown
    nearest = sorted(recent, key=lambda other: other.agent != call.agent)
    answered = (before for before in nearest if said and _says(said, before.reply))
    if grown := next(filter(None, (_grown(call, before) for before in answered)), None):
        return grown
    for index, before in enumerate(nearest):
        if grown := _grown(call, before):
            return grown
        is_near = index < 2 and before.agent == call.agent  # A summariser may come in between.
        if is_near or (said and _says(said, before.reply)):
            compared = _against(call, before, keys, recent[0].reply.text)
            if _follows(compared, before):
                return compared
    return call


def _grown(call: ModelCall, before: ModelCall) -> ModelCall | None:
    old, new = before.prompt.messages, call.prompt.messages
    if not old or len(new) < len(old) or shared_start(old, new) < len(old):
        return None
    added = new[len(old) :]
    return ModelCall(
        call.step, call.prompt, call.reply, call.agent, before, added, hidden=call.hidden
    )


def _follows(call: ModelCall, before: ModelCall) -> bool:
    """Calls that only share their instructions and examples are no conversation."""
    if any(is_echo(call, message) for message in call.added):
        return True
    old, new = before.prompt.messages, call.prompt.messages
    if not (old and new):
        return False
    if any(loss.how == "summarised" for loss in call.losses):
        return old[0].text[:_ENDS] == new[0].text[:_ENDS]
    # Its last message is still there or has grown, as in a prompt that carries a scratchpad.
    last = old[-1]
    grew = bool(last.text) and new[-1].text.startswith(last.text)
    return grew or (len(old) > 2 and last in new[:-1])


def _says(message: Message, reply: Reply) -> bool:
    if asked := next((part for part in message.parts if isinstance(part, ToolCall)), None):
        return any(
            asked.name == each.name
            and (asked.id == each.id if asked.id and each.id else asked.arguments == each.arguments)
            for each in reply.tool_calls
        )
    return bool(message.text) and message.text.strip() == reply.text.strip()


def _against(call: ModelCall, before: ModelCall, keys: _Keys, last_reply: str = "") -> ModelCall:
    old, new = before.prompt.messages, call.prompt.messages
    # Often only the system prompt has changed, as when it holds the time.
    if shared_start(rest := _after_first(old), _after_first(new)) == len(rest):
        old, new = old[:1], (*new[:1], *new[len(old) or 1 :])
    old, new = tuple(old), tuple(new)
    old_keys, new_keys = keys.of(old), keys.of(new)
    added = tuple(new[at] for at in _lacking(new_keys, old_keys))
    gone = tuple(old[~at] for at in _lacking(old_keys[::-1], new_keys))[::-1]
    call = replace(call, previous=before, added=added, gone=gone)
    summary = None
    if gone and any(message.role == "assistant" for message in before.prompt.messages):
        fresh = (m for m in added if m.role != "tool" and not is_echo(call, m))
        summary = next((m for m in fresh if _is_summary(m.text, last_reply.strip())), None)
    losses = (_loss(message, added, summary) for message in gone)
    return replace(call, losses=tuple(filter(None, losses)))


def _after_first(messages: Sequence[Message]) -> Sequence[Message]:
    """A slice would copy the whole history."""
    if isinstance(messages, History) and messages.front:
        return messages.with_front(messages.front[1:])
    return messages[1:]


def _lacking(keys: list[int], others: list[int]) -> Iterator[int]:
    """Yield the places of the keys that are left when each of the others has cancelled one."""
    distinct = set(keys)
    if len(distinct) == len(keys):  # A window that slides has hundreds, mostly all different.
        yield from compress(count(), map(distinct.difference(others).__contains__, keys))
        return
    have = Counter(others)
    for at, key in enumerate(keys):
        if have[key]:
            have[key] -= 1
        else:
            yield at


def _is_summary(text: str, last_reply: str) -> bool:
    return bool(_SUMMARY.search(text[:2000])) or (len(last_reply) >= 20 and last_reply in text)


def _loss(message: Message, added: tuple[Message, ...], summary: Message | None) -> Loss | None:
    heir = next((other for other in added if _stands_for(other, message)), None)
    if heir is None:
        return Loss("summarised", message, summary) if summary else Loss("dropped", message)
    if message.text in heir.text:
        return None
    # A shorter system prompt is most often another one, unless it is how the old one starts.
    is_start = message.text.startswith(
        heir.text[: max(len(heir.text) - _ENDS, _ENDS)].rstrip(".… ")
    )
    is_cut = len(heir.text) < 0.9 * len(message.text) and (is_start or heir.role != "system")
    return Loss("cut" if is_cut else "changed", message, heir)


def _stands_for(new: Message, old: Message) -> bool:
    if new.role != old.role:
        return False
    result, earlier = result_of(new), result_of(old)
    if result and earlier and earlier.call_id:
        return result.call_id == earlier.call_id
    if new.role == "system":
        return True
    start, end = new.text[:_ENDS].rstrip(".… "), new.text[-_ENDS:].lstrip(".… ")
    if old.text and new.text.startswith(old.text):
        return True
    return len(start) >= 10 and (old.text.startswith(start) or old.text.endswith(end or "\0"))
