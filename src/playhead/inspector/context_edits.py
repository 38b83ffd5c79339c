"""Turns `--drop`, `--replace` and `--restore` into edits, and finds what a run has dropped."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from playhead import dialects
from playhead.dialects.calls import history_of, read_item
from playhead.dialects.outline import dialect_named
from playhead.dialects.passages import content_of
from playhead.dialects.stored_threads import Threads
from playhead.dialects.wire import as_object, count, is_system, parse
from playhead.inspector.conversations import ModelCall, calls, calls_by_step
from playhead.inspector.excerpts import excerpt
from playhead.inspector.uses import uses
from playhead.inspector.view import RunView, per_view
from playhead.model.edits import ReplaceText, Restore
from playhead.model.errors import PlayheadError
from playhead.model.messages import Message, ToolCall
from playhead.model.steps import EXCHANGES, Step, is_embedding, value_of
from playhead.model.values import as_text, plain
from playhead.replay.plan import is_same_prompt

_MOST_GAPS = 12  # Calls that share only a system prompt may as well be of other conversations.
_SHORTEST_CUT = 20  # Characters that have to be left of a result, to know it by its start.


@dataclass(frozen=True, slots=True)
class Dropped:
    """A message that a model call lacks, or has only a part of."""

    text: str
    since: Step  # The first call that lacks it.
    edit: Restore | ReplaceText  # What puts it back.


def replacement(old: str, new: str) -> str:
    """Return the value of `--replace` for these two texts."""
    is_plain = "=>" not in old and not old.startswith("[")
    return f"{old}=>{new}" if is_plain else json.dumps([old, new], ensure_ascii=False)


def context_edits(
    view: RunView,
    anchor: Step,
    drop: Sequence[str],
    replace: Sequence[str],
    restore: Sequence[str],
) -> Iterator[ReplaceText | Restore]:
    """Yield the edits of these flags. Raise PlayheadError if a message was never dropped."""
    restored = [_restoring(view, anchor, text) for text in restore]
    yield from (edit for edit in restored if isinstance(edit, ReplaceText))
    # Each goes in front of those that came after it, so the last is put back first.
    whole = (edit for edit in restored if isinstance(edit, Restore))
    yield from sorted(whole, key=lambda edit: (-edit.position, -edit.order))
    for flag, old, new in (
        *(("--replace", *_old_and_new(text)) for text in replace),
        *(("--drop", text, "") for text in drop),
    ):
        if not old.strip() or old == new:
            raise PlayheadError(f"{flag} names no passage to change.", "Give it the exact text.")
        yield ReplaceText(old, new)


def require_found(view: RunView, anchor: Step, edits: Sequence[object]) -> None:
    """Raise PlayheadError if a passage is in no recorded call from the anchor on."""
    lacking = [edit for edit in edits if isinstance(edit, ReplaceText)]
    threads = Threads()
    for step in view.model_steps if lacking else ():
        assert step.kind in EXCHANGES
        if step.n >= anchor.n and not is_embedding(step):
            request = threads.detached(step.detail.request)
            if not (lacking := [e for e in lacking if dialects.rewrite(request, e) is None]):
                return
        if step.detail.response:
            threads.note(step.detail.request, step.detail.response)
    for edit in lacking:
        raise PlayheadError(
            f"{edit.flag} matches nothing: no model call from step {anchor.n} on is given "
            f"“{excerpt(edit.old)}”.",
            f"It takes whole words, exactly as they are sent: playhead show {view.run.id} "
            f"{anchor.n} --full",
        )


def _old_and_new(text: str) -> tuple[str, str]:
    match parse(text):
        case [str(old), str(new)]:
            return old, new
    old, arrow, new = text.partition("=>")
    if not arrow:
        raise PlayheadError(
            f"--replace {excerpt(text)!r} is not of the form OLD=>NEW.",
            "As in: --replace 'Always refund=>Never refund'",
        )
    is_spaced = old.endswith(" ") and new.startswith(" ")
    return (old[:-1], new[1:]) if is_spaced else (old, new)


def _restoring(view: RunView, anchor: Step, text: str) -> Restore | ReplaceText:
    later = [s for s in view.model_steps if s.n >= anchor.n and not is_embedding(s)]
    match parse(text), later:
        case {"items": list(items), "position": int(position), **more}, [first, *_]:
            assert first.kind in EXCHANGES
            dialect = first.detail.asked.dialect or ""
            return Restore(items, max(position, 0), dialect, count(more.get("order")) or 0)
        case [str(left), str(whole)], _:
            return ReplaceText(left, whole)
    lacked: list[Dropped] = []
    by_step = calls_by_step(view)
    own_first = sorted(later, key=lambda s: not _is_same_agent(by_step[s.id], by_step[later[0].id]))
    for step in own_first if text.strip() else ():
        lacked = dropped(view, step)
        found = [each for each in lacked if each.text == text]
        if found := found or [each for each in lacked if text in each.text]:
            return found[0].edit
    listed = "; ".join(f"“{excerpt(each.text)}”" for each in lacked[:3])
    raise PlayheadError(
        f"--restore matches nothing: from step {anchor.n} on, no dropped message has "
        f"“{excerpt(text)}”.",
        f"Dropped are: {listed}" if listed else "Give it some words of a message that was lost.",
    )


def losing_agents_start(view: RunView, text: str) -> Step | None:
    """Return the first call of the agent that has lost a message with this text, if one has.

    A router lacks every earlier turn too, but it is the chat that was meant to have them.
    """
    chats = [call for call in calls(view) if not is_embedding(call.step)]
    for call in sorted(chats, key=lambda each: (not each.previous, -each.step.n)):
        if any(text in each.text for each in dropped(view, call.step)):
            return next(each.step for each in chats if _is_same_agent(each, call))
    return None


def _is_same_agent(one: ModelCall, other: ModelCall) -> bool:
    return one.agent == other.agent and is_same_prompt(one.prompt.system, other.prompt.system)


def written(edit: Restore) -> str:
    """Return a value of `--restore` that holds the message itself, for a run that never had it."""
    held = {"items": edit.items, "position": edit.position, "order": edit.order}
    return json.dumps(held, ensure_ascii=False)


def self_contained(view: RunView, anchor: Step, restore: Sequence[str]) -> tuple[str, ...]:
    """Return values of `--restore` that need no earlier call to be understood."""
    edits = (_restoring(view, anchor, text) for text in restore)
    return tuple(
        written(edit) if isinstance(edit, Restore) else json.dumps([edit.old, edit.new])
        for edit in edits
    )


def dropped(view: RunView, step: Step) -> list[Dropped]:
    """Return what earlier calls of a step's conversation were given, and this one is not."""
    known = _known(view)
    if step.id not in known:
        known[step.id] = _dropped(view, step)
    return known[step.id]


@per_view
def _known(view: RunView) -> dict[str, list[Dropped]]:
    return {}


def _dropped(view: RunView, step: Step) -> list[Dropped]:
    call = calls_by_step(view)[step.id]
    line, found = _line_of(view, call), dict[str, Dropped]()
    for before, after in pairwise(line):
        if after.previous is before and not after.gone:
            continue
        heirs = {content_of(x.message): x.remains for x in after.losses if x.how == "cut"}
        for each in missing(before.step, step, since=after.step, heirs=heirs):
            found[each.text] = each  # The last call that had it says when it went.
    return [*found.values(), *_cut_results(view, call)]


def _line_of(view: RunView, call: ModelCall) -> list[ModelCall]:
    """Return the calls of a conversation up to this one. A window may have cut every link."""
    line, gaps = [call], 0
    while True:
        last = line[-1]
        gaps += last.previous is None
        alike = (
            each
            for each in reversed(calls(view))
            if each.step.n < last.step.n
            and (each.agent, each.prompt.system) == (last.agent, last.prompt.system)
            and view.tree.scope(each.step) == view.tree.scope(last.step)
        )
        if (before := last.previous or next(alike, None)) is None or gaps > _MOST_GAPS:
            return line[::-1]
        line.append(before)


def missing(
    source: Step, step: Step, *, since: Step, heirs: dict[str, Message | None] | None = None
) -> Iterator[Dropped]:
    """Yield the messages of one call that another lacks. A tool's call and result go together.

    `heirs` has what is left of each message that was only cut.
    """
    assert source.kind in EXCHANGES and step.kind in EXCHANGES
    name = step.detail.request.dialect
    if not name or source.detail.request.dialect != name or is_embedding(step):
        return
    own = _items(step)
    places = {content_of(m): index for index, (_, said) in enumerate(own) for m in said}
    texts = [message.text for _, said in own for message in said]
    position, has_system = 0, any(is_system(item) for item, _ in own)
    for order, turn in enumerate(_turns(_items(source))):
        lacking: list[tuple[Any, list[Message]]] = []
        start = position
        for item, said in turn:
            held = [places[key] for key in map(content_of, said) if key in places]
            cut = [(m, heir) for m in said if (heir := (heirs or {}).get(content_of(m)))]
            for message, heir in cut:
                if heir.text in texts:
                    yield Dropped(message.text, since, ReplaceText(heir.text, message.text))
            if held:
                position = max(position, held[-1] + 1)
            elif not (cut or (is_system(item) and has_system)):
                lacking.append((item, said))
        text = "\n".join(filter(None, (_words(m) for _, said in lacking for m in said)))
        if text and not any(text in each for each in texts):
            yield Dropped(text, since, Restore([i for i, _ in lacking], start, name, order))


def _items(step: Step) -> list[tuple[Any, list[Message]]]:
    assert step.kind in EXCHANGES
    request = step.detail.request
    dialect = dialect_named(request.dialect)
    items = history_of(dialect, as_object(parse(request.body.read())))
    return [(item, read_item(dialect, item)) for item in items if isinstance(item, dict)]


def _turns(items: list[tuple[Any, list[Message]]]) -> list[list[tuple[Any, list[Message]]]]:
    turns: list[list[tuple[Any, list[Message]]]] = []
    before = None
    for item, said in items:
        role = said[0].role if said else None
        if turns and (role == "tool" or role == before == "assistant"):
            turns[-1].append((item, said))
        else:
            turns.append([(item, said)])
        before = role
    return turns


def _words(message: Message) -> str:
    asked = (part for part in message.parts if isinstance(part, ToolCall))
    return message.text or ", ".join(f"{call.name}({as_text(call.arguments)})" for call in asked)


def _cut_results(view: RunView, call: ModelCall) -> Iterator[Dropped]:
    """Yield the results that the program cut before any model saw them."""
    given = {message.text for message in call.prompt.messages if message.role == "tool"}
    for use in uses(view):
        if use.step and use.reader and use.message and (sent := use.message.text) in given:
            whole = as_text(plain(value_of(use.step)))
            is_shorter = _SHORTEST_CUT <= len(sent) < 0.9 * len(whole)
            if is_shorter and whole.startswith(sent[: len(sent) // 2]):
                yield Dropped(whole, use.reader.step, ReplaceText(sent, whole))
