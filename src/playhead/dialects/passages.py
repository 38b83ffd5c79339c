"""Replaces a passage of a request's context, and puts a message back, in any wire format."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from playhead.dialects.calls import history_of, read_item
from playhead.dialects.neutral import neutral_request
from playhead.dialects.outline import Dialect, dialect_named
from playhead.dialects.wire import Json, as_object, is_system, parse
from playhead.model.edits import ReplaceResult, ReplaceText, Restore
from playhead.model.messages import Message, Prompt, Reasoning, ToolResult

NOTHING = "…"  # Stands for a text of which nothing is left, since providers refuse an empty one.

# Beside the history, the fields of a request that the model reads.
_READ = re.compile(r"system|instructions|prompt|inputText|tools|toolConfig|functions")
# Keys whose values are not prose, or are signed by the provider.
_KEPT = re.compile(
    r"role|type|kind|id|name|required|format|status|data|bytes|url|reasoningContent|cache_control"
    r"|\w*(_id|Id|_name|Names|_url|_type|Type|[sS]ignature)"
)
_ARGUMENTS = ("input", "args", "arguments")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "thought")
_ESCAPE = re.compile(r"\\(?:[nrt\\]|u[0-9a-fA-F]{4})")
_WHOLES = (
    re.compile(r"[^\W\u0590-\u1dff\u1f00-\U0010ffff]+"),  # Other scripts join words or particles.
    re.compile(r"\d+(?:\.\d+)+"),
    re.compile(r"(?<![\w,])(?<!\w-)\d{1,3}(?:,\d{3})+(?!\d)"),
)
_AROUND = 24  # Characters on each side of a place, which hold enough of its word.
_Slot = tuple[Any, Any]  # A list or an object, and the key of a text in it.


def replaced(texts: Sequence[str], old: str, new: str) -> list[str]:
    """Return the texts with `new` in place of the passage `old`.

    A passage that is the whole of some texts is replaced only there. Otherwise it is replaced
    wherever it stands as whole words, also inside a JSON string.
    """
    if old in texts:
        return [(new or NOTHING) if text == old else text for text in texts]
    forms = {_escaped(old, only_ascii): _escaped(new, only_ascii) for only_ascii in (True, False)}
    return [_replaced_in(text, old, new, forms) for text in texts]


def _escaped(text: str, only_ascii: bool) -> str:
    return json.dumps(text, ensure_ascii=only_ascii)[1:-1]


def _replaced_in(text: str, old: str, new: str, escaped: dict[str, str]) -> str:
    found = next((form for form in (old, *escaped) if form in text), None)
    if found is None:
        return text
    changed = _substituted(text, found, new if found == old else escaped[found])
    breaks_json = text.lstrip()[:1] in ("{", "[") and parse(changed) is None and parse(text)
    if breaks_json and parse(quoted := _substituted(text, found, _escaped(new, False))):
        return quoted
    return changed if changed.strip() else NOTHING


def _substituted(text: str, old: str, new: str) -> str:
    pieces, done = [], 0
    for start, end in (found.span() for found in re.finditer(re.escape(old), text)):
        is_added = any(text.startswith(new, start - at) for at in _places(old, new) if at <= start)
        if not (is_added or _splits_a_word(text, start) or _splits_a_word(text, end)):
            pieces.append(text[done:start])
            done = end
    pieces.append(text[done:])
    return new.join(pieces) if new else reduce(closed_up, pieces)


def _places(part: str, text: str) -> list[int]:
    return [found.start() for found in re.finditer(re.escape(part), text)]


def _splits_a_word(text: str, at: int) -> bool:
    """Whether a place is inside a word, a number, or one of JSON's escapes."""
    before, after = text[max(at - _AROUND, 0) : at], text[at : at + _AROUND]
    is_escaped = (len(before) - len(before.rstrip("\\"))) % 2
    if is_escaped and text.startswith(("{", "[")) and _ESCAPE.match("\\" + after):
        return True
    before, after = (_ESCAPE.sub(lambda e: json.loads(f'"{e[0]}"'), x) for x in (before, after))
    wholes = (each for form in _WHOLES for each in form.finditer(before + after))
    return any(each.start() < len(before) < each.end() for each in wholes)


def closed_up(before: str, after: str) -> str:
    """Join what stood around a dropped passage, without the comma, space or bullet it leaves."""
    lines, newline, last = before.rpartition("\n")
    if after.startswith("\n") and last.strip() in ("-", "*", "•"):
        before = lines + newline
    head = before.rstrip()
    if head.endswith(("{", "[", ",")) and (comma := re.match(r"\s*,\s*", after)):
        return before + after[comma.end() :]
    if head.endswith(",") and re.match(r"\s*[}\]]", after):
        return head[:-1] + after
    # As a person would leave it in the code, since a kept case waits for just this text.
    tail = after.lstrip()
    gaps = (after.removesuffix(tail), before.removeprefix(head))
    if not (before and after):
        return head + tail
    return head + max(gaps, key=lambda gap: (gap.count("\n"), bool(gap))) + tail


def replace_text(dialect: Dialect, fields: Json, edit: ReplaceText) -> bool:
    """Replace a passage in the prompt, the tools and the messages. Return whether it was there."""
    names = (name for name in fields if name == dialect.HISTORY or _READ.match(name))
    slots = [slot for name in names for slot in _slots(fields, name)]
    texts = [holder[key] for holder, key in slots]
    # A result that is an object, or several blocks, is only one text in the neutral form.
    results = [each for each in _results(dialect, fields) if each[2].text not in texts]
    changed = replaced([*texts, *(result.text for _, _, result in results)], edit.old, edit.new)
    for (holder, key), text in zip(slots, changed, strict=False):
        holder[key] = text
    for (item, position, result), text in zip(results, changed[len(texts) :], strict=True):
        if text != result.text and _results_in(dialect, item)[position] == result:
            given = ReplaceResult(result.call_id, result.name or "", text, result.is_error)
            dialect.set_result(item, position, given)
    return changed != [*texts, *(result.text for _, _, result in results)]


def _slots(holder: Any, key: Any, *, is_argument: bool = False) -> Iterator[_Slot]:
    value = holder[key]
    if isinstance(value, str):
        yield holder, key
    elif isinstance(value, list):
        for index in range(len(value)):
            yield from _slots(value, index, is_argument=is_argument)
    elif isinstance(value, dict) and (is_argument or (key in _ARGUMENTS and "name" in holder)):
        for name in value:  # The tool chose these keys, so none of them is the provider's.
            yield from _slots(value, name, is_argument=True)
    elif isinstance(value, dict) and value.get("type", value.get("kind")) not in _THOUGHTS:
        is_data = key in ("response", "json") and isinstance(holder, dict)  # See `_results`.
        for name in () if is_data else value:
            if not _KEPT.fullmatch(name) or key == "properties":
                yield from _slots(value, name)


def _results(dialect: Dialect, fields: Json) -> Iterator[tuple[Json, int, ToolResult]]:
    for item in history_of(dialect, fields):
        for position, result in enumerate(_results_in(dialect, item)):
            yield item, position, result


def _results_in(dialect: Dialect, item: Any) -> list[ToolResult]:
    parts = (part for message in read_item(dialect, item) for part in message.parts)
    return [part for part in parts if isinstance(part, ToolResult)]


def content_of(message: Message) -> str:
    """Return a key that equal messages share. SDKs leave old reasoning out, which is no change."""
    parts = [part for part in message.parts if not isinstance(part, Reasoning)]
    return repr((message.role, parts))


def restore(name: str, fields: Json, edit: Restore) -> bool:
    """Put back the items that the history lacks. Return whether it lacked any."""
    dialect, wanted = dialect_named(name), edit.items
    if name == "neutral" != edit.dialect:  # A simulation's.
        theirs = dialect_named(edit.dialect)
        messages = [message for item in wanted for message in read_item(theirs, item)]
        wanted = parse(neutral_request(Prompt(model=None, messages=messages)).body.read())[
            dialect.HISTORY
        ]
    elif name != edit.dialect:
        return False
    items = history_of(dialect, fields)
    if isinstance(fields.get(dialect.HISTORY), str):
        items = [{"role": "user", "content": items[0]}]
    held = {content_of(message) for item in items for message in read_item(dialect, item)}
    lacking = [i for i in wanted if not held.issuperset(map(content_of, read_item(dialect, i)))]
    at = min(edit.position, len(items))
    while at < len(items) and (is_system(items[at]) or (at and _results_in(dialect, items[at]))):
        if not is_system(items[at]) and not _asks(dialect, items[at - 1]):
            break  # A result whose call is among those that are put back.
        at += 1
    items = [*items[:at], *lacking, *items[at:]]
    fields[dialect.HISTORY] = _alternating(items) if name in _ALTERNATING else items
    return bool(lacking)


def _asks(dialect: Dialect, item: Any) -> bool:
    return any(message.role in ("assistant", "tool") for message in read_item(dialect, item))


_ALTERNATING = ("bedrock_converse", "bedrock_invoke_nova")  # They refuse one role twice in a row.


def _alternating(items: list[Any]) -> list[Any]:
    joined: list[Any] = []
    for item in map(as_object, items):
        if joined and joined[-1].get("role") == item.get("role"):
            joined[-1] = {**item, "content": [*joined[-1]["content"], *item["content"]]}
        else:
            joined.append(item)
    return joined
