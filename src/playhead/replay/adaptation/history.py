"""Fits a request's history to a model: the reasoning in it, its signatures and its last turn."""

from __future__ import annotations

import re
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from playhead.dialects import gemini, openai_chat
from playhead.dialects.calls import history_of, read_item, read_settings, settings_of, whole_body
from playhead.dialects.outline import dialect_named
from playhead.dialects.urls import maker_and_name
from playhead.dialects.wire import OWN_ID, Json, as_object, dump, objects, parse, string
from playhead.model.errors import PlayheadError
from playhead.model.http import Request, Response
from playhead.replay.adaptation.abilities import Abilities, abilities_of
from playhead.replay.adaptation.draft import Draft

LEFT_OUT_THINKING = "left out earlier thinking, which is bound to the prompt that it was made for"
_WITH_THINKING = (
    "anthropic_messages",
    "vertex_anthropic",
    "bedrock_invoke_anthropic",
    "bedrock_converse",
)
_NOT_CLAUDE = r"(?!arn:|.*claude)"  # An ARN may stand for any model.
_GO_ON = "Continue your last message from exactly where it stops, without repeating any of it."


def fit_any_history(draft: Draft) -> None:
    """Take out what Playhead wrote in earlier replies, and the provider would look up or verify."""
    if draft.maker == "anthropic" and draft.dialect in _WITH_THINKING:
        if _drop_thinking(draft, lambda signature: not signature):
            draft.note("left out thinking that has no signature")
    elif draft.dialect == "openai_responses":
        own = [item for item in objects(draft.history) if OWN_ID in str(item.get("id"))]
        if own:
            _drop_reasoning_items(draft, own)
            draft.note("left out the ids and reasoning of replies that Playhead wrote")


def fit_history(draft: Draft, model: Abilities | None) -> None:
    """Make a history that another model wrote one that this model takes."""
    items = objects(draft.history)
    if draft.dialect == "openai_responses" and model and not model.can_reason:
        if any(item.get("type") == "reasoning" for item in items):
            _drop_reasoning_items(draft, items)
            draft.note("left out the earlier model's reasoning")
    elif draft.dialect == "openai_chat":
        for message in items:
            before = dump(message)
            openai_chat.add_stand_ins(message, draft.model)
            if dump(message) != before:
                draft.note("added stand-ins for the reasoning behind earlier tool calls")
    elif draft.dialect == "gemini" and draft.maker == "google":
        _sign_calls(draft)
    elif draft.dialect == "bedrock_converse" and re.match(_NOT_CLAUDE, draft.model):
        claudes = ("thinking", "output_config", "anthropic_beta", "top_k")
        draft.drop(*(f"additional_model_request_fields.{name}" for name in claudes))
        if _drop_thinking(draft, bool):
            draft.note("left out the earlier model's reasoning")
    if model and draft.maker == "anthropic" and items and items[-1].get("role") == "assistant":
        _fit_prefill(draft, model)


def ask_for_json(draft: Draft) -> None:
    """Name JSON in a request for OpenAI's JSON mode, which is refused if no message does."""
    shape = draft.get("response_format.type") or draft.get("text.format.type")
    if draft.maker != "openai" or shape != "json_object":
        return
    if isinstance(text := draft.fields.get("input"), str) and "json" not in text.lower():
        draft.fields["input"] = [{"role": "user", "content": text}]
    if draft.history and b"json" not in dump(draft.history).lower():
        draft.history.append({"role": "system", "content": "Answer in JSON."})
        draft.note("added the message “Answer in JSON.”, which JSON mode requires")


def _drop_reasoning_items(draft: Draft, items: list[Json]) -> None:
    # An item that keeps its id is refused without the reasoning that came before it.
    dropped = {id(item) for item in items if item.get("type") == "reasoning"}
    for item in items:
        if item.get("type", "message") == "message" or "call_id" in item:
            item.pop("id", None)
    draft.history[:] = [item for item in draft.history if id(item) not in dropped]


def _sign_calls(draft: Draft) -> None:
    for item in objects(draft.history):
        calls = [
            part for part in objects(item.get("parts")) if "functionCall" in gemini.camel(part)
        ]
        if calls and not gemini.camel(calls[0]).get("thoughtSignature"):
            calls[0]["thoughtSignature"] = gemini.NO_SIGNATURE
            draft.note("added stand-ins for the reasoning behind earlier tool calls")


def _fit_prefill(draft: Draft, model: Abilities) -> None:
    last = draft.history[-1]
    holder, key = last, "content"
    if blocks := objects(last.get("content")):
        holder, key = blocks[-1], "text"
    text = holder.get(key)
    if not isinstance(text, str):  # A paused turn, which is sent back as it is.
        return
    if not model.takes_prefill:
        content = [{"text": _GO_ON}] if draft.dialect == "bedrock_converse" else _GO_ON
        draft.history.append({"role": "user", "content": content})
        draft.note("asked the model to continue the last message, since it takes no prefill")
    elif text != text.rstrip():
        holder[key] = text.rstrip()
        draft.note("left out the space at the end of the prefill")


# Claude's thinking is bound to the system prompt, the tools and the messages that came before it.


class Thoughts:
    """Knows the prompt for which each of a run's thinking blocks was made."""

    def __init__(self) -> None:
        self._unread: list[tuple[Request, Response, bool]] = []
        self._made_for: dict[str, bytes] = {}  # By signature: the digest of that prompt.
        self._of_the_past: set[str] = set()
        self._answered_as: dict[str | None, str | None] = {}  # The model behind each name.

    def note(self, sent: Request, response: Response, *, is_past: bool) -> None:
        """Remember a finished model call, with the request that the provider got."""
        if sent.dialect in _WITH_THINKING and response.status < 300:
            self._unread.append((sent, response, is_past))

    def drop_unbound(
        self,
        draft: Draft,
        asked: Request,
        whole: Callable[[Request], Request],
        *,
        and_the_past: bool,
    ) -> None:
        """Take out the thinking whose prompt has changed, if the model would refuse it.

        `asked` is the request before its edits, and `whole` adds a stored history to a request.
        With `and_the_past`, all thinking from before the fork point goes too.
        """
        items = draft.history if draft.dialect in _WITH_THINKING else []
        if draft.maker not in ("anthropic", None) or not any(map(_signatures, items)):
            return
        self._read(whole)
        unedited = _digests(asked.dialect, as_object(parse(asked.body.read())))
        prompt = _Digest(draft.dialect, draft.fields)
        unbound: set[str] = set()
        for index, item in enumerate(items):
            for signature in _signatures(item):
                # Thinking from before the run is taken to fit the program's own request.
                made_for = self._made_for.get(signature) or unedited[min(index, len(unedited) - 1)]
                is_past = signature in self._of_the_past or signature not in self._made_for
                if made_for != prompt.value or (and_the_past and is_past):
                    unbound.add(signature)
            prompt.add(_without(item, lambda signature: not signature or signature in unbound))
        if unbound and self._binds(draft):
            _drop_thinking(draft, unbound.__contains__)
            draft.note(LEFT_OUT_THINKING)

    def _binds(self, draft: Draft) -> bool:
        """Return whether the model binds its thinking, even under a deployment's name or an ARN."""
        name = draft.model if draft.maker else self._answered_as.get(draft.model) or draft.model
        model = abilities_of(name) if maker_and_name(name)[0] == "anthropic" else None
        return model.binds_thinking if model else name.startswith("arn:")

    def _read(self, whole: Callable[[Request], Request]) -> None:
        unread, self._unread = self._unread, []
        for sent, response, is_past in unread:
            body = whole_body(sent.dialect or "", response)
            signatures = _signatures(as_object(body.get("output")).get("message") or body)
            if not signatures:
                continue
            self._answered_as[read_settings(sent).model] = string(body.get("model"))
            try:
                data = whole(sent).body.read()
            except PlayheadError:
                continue
            # The provider saw a secret where the recording has its placeholder.
            is_exact = not is_past or b"REDACTED" not in data
            digest = _digests(sent.dialect, as_object(parse(data)))[-1] if is_exact else b"?"
            self._made_for.update(dict.fromkeys(signatures, digest))
            self._of_the_past.update(signatures if is_past else ())


class _Digest:
    """A running digest of what a model reads. Cache hints and spelling do not change it."""

    def __init__(self, dialect: str | None, fields: Json) -> None:
        self._dialect = dialect_named(dialect)
        settings = settings_of(self._dialect, "", fields)
        self.value = sha256(ascii((settings.messages, settings.tools)).encode()).digest()

    def add(self, item: Any) -> None:
        if item is not None:
            said = ascii(read_item(self._dialect, item)).encode()
            self.value = sha256(self.value + said).digest()


def _digests(dialect: str | None, fields: Json) -> list[bytes]:
    """Return the digest of a prompt before each item of its history, and after the last."""
    digest = _Digest(dialect, fields)
    values = [digest.value]
    for item in history_of(dialect_named(dialect), fields):
        digest.add(item)
        values.append(digest.value)
    return values


def _signature(block: Any) -> str | None:
    """Return what identifies a thinking block: empty if it is unsigned, None for other blocks."""
    match block:
        case {"type": "thinking"}:
            return string(block.get("signature")) or ""
        case {"type": "redacted_thinking"}:
            return string(block.get("data")) or ""
        case {"reasoningContent": dict(thought)}:
            signature = as_object(thought.get("reasoningText")).get("signature")
            return string(signature or thought.get("redactedContent")) or ""
    return None


def _signatures(item: Any) -> list[str]:
    return [each for each in map(_signature, objects(as_object(item).get("content"))) if each]


def _without(item: Any, goes: Callable[[str], bool]) -> Any:
    """Return a message without some of its thinking blocks, or None if it held nothing else."""
    blocks = as_object(item).get("content")
    if not isinstance(blocks, list):
        return item
    kept = [b for b in blocks if (signature := _signature(b)) is None or not goes(signature)]
    if len(kept) == len(blocks):
        return item
    return {**item, "content": kept} if kept else None


def _drop_thinking(draft: Draft, goes: Callable[[str], bool]) -> bool:
    """Take thinking blocks out by their signatures, and return whether there were any."""
    items = draft.history
    kept = [_without(item, goes) for item in items]
    has_changed = any(new is not old for new, old in zip(kept, items, strict=True))
    items[:] = [item for item in kept if item is not None]
    return has_changed
