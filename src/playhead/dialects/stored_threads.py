"""The conversations that a provider stores, rebuilt from a run's own calls.

A request with `conversation` adds to what the provider holds, and one with
`previous_response_id` or `previous_interaction_id` may name a reply that only a fork has seen. A
live call is sent with its whole history instead.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from playhead.dialects import gemini_interactions
from playhead.dialects.calls import json_response, read_item, whole_body
from playhead.dialects.outline import dialect_named
from playhead.dialects.streams import named_event, read_events
from playhead.dialects.wire import (
    OWN_ID,
    Json,
    as_list,
    as_object,
    dump,
    objects,
    parse,
    string,
    without,
)
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request, Response
from playhead.model.messages import Message

_RESPONSES = "openai_responses"
_INTERACTIONS = "gemini_interactions"
_MESSAGES = "anthropic_messages"
_REFERENCES = ("conversation", "previous_response_id", "previous_interaction_id")
_CONVERSATIONS = re.compile(r"/conversations(?:/([^/?]+)/items(?:/([^/?]+))?)?/?(?:\?|$)")
_RETRIEVAL = re.compile(r"/responses/[^/?]+(?:\?|$)")
_SELF_CONTAINED = ("message", "function_call", "custom_tool_call", "shell_call", "apply_patch_call")


@dataclass(slots=True)
class _Turn:
    before: _Turn | None
    asked: list[Any]
    answered: list[Json]
    lacks: str | None = None  # What the provider holds here that the run never saw.


class Threads:
    """Rebuilds the conversations that providers store from the calls of a run."""

    def __init__(self) -> None:
        self._unread: list[tuple[Request, Response]] = []
        self._responses: dict[str, _Turn] = {}
        self._conversations: dict[str, _Turn] = {}
        self._anthropic = MessageThreads()
        self._written: dict[str, tuple[str, Response]] = {}  # By id, each with its dialect.

    def note(self, request: Request, response: Response) -> None:
        """Remember a finished call.

        Pass calls in the run's order, as they were before `detached`.
        """
        if request.dialect == _MESSAGES and response.status < 300:
            self._anthropic.note(request, response)
        relevant = request.dialect in (_RESPONSES, _INTERACTIONS) or re.search(
            "/conversations|/responses/", request.url
        )
        if relevant and response.status < 300:
            self._unread.append((request, response))

    def note_written(self, request: Request, response: Response) -> None:
        """Remember a reply that Playhead wrote, which the provider could not be asked for."""
        if request.dialect in (_RESPONSES, _INTERACTIONS):
            name = string(whole_body(request.dialect, response).get("id"))
            self._written[name or "?"] = request.dialect, response

    def fetched(self, request: Request) -> Response | None:
        """Return the answer to a request that fetches a reply that Playhead wrote, or None."""
        path, _, query = request.url.partition("?")
        written = self._written.get(path.rpartition("/")[2])
        if written is None or request.method != "GET":
            return None
        if "stream=true" not in query:
            return json_response(whole_body(*written))
        if not (seen := re.search(r"starting_after=(\d+)", query)):
            return written[1]
        rest = read_events(written[1].body.read())[int(seen[1]) + 1 :]
        return replace(written[1], body=Body(b"".join(map(named_event, rest))), chunks=())

    def detached(self, request: Request) -> Request:
        """Return the request with its whole history in place of any reference to stored state.

        Raise if the run does not hold all of that history.
        """
        if request.dialect == _MESSAGES:
            return self._anthropic.detached(request)
        fields = _referring_fields(request)
        if not fields:
            return request
        turns = self._turns_before(fields)
        if lacking := next((turn.lacks for turn in turns if turn.lacks), None):
            raise PlayheadError(
                f"This call continues a conversation that the provider stores, and the run does "
                f"not hold {lacking}.",
                "Record the conversation from its start, or give this call's answer with --reply.",
            )
        sent_back = _as_input if request.dialect == _RESPONSES else list
        items = [item for turn in turns for item in (*turn.asked, *sent_back(turn.answered))]
        body = {**without(fields, *_REFERENCES), "input": items + _input(request, fields)}
        return replace(request, body=Body(dump(body)))

    def history(self, request: Request) -> tuple[Message, ...]:
        """Return the earlier messages that the provider holds for a request, as far as is known."""
        fields = _referring_fields(request)
        turns = self._turns_before(fields) if fields else []
        items = (item for turn in turns for item in (*turn.asked, *turn.answered))
        dialect = dialect_named(request.dialect if fields else _RESPONSES)
        return tuple(message for item in items for message in read_item(dialect, item))

    def _turns_before(self, fields: Json) -> list[_Turn]:
        unread, self._unread = self._unread, []
        for request, response in unread:
            self._read(request, response)
        return _chain(self._last_turn(fields))

    def _last_turn(self, fields: Json) -> _Turn | None:
        previous = fields.get("previous_response_id") or fields.get("previous_interaction_id")
        if name := string(previous):
            return self._responses.get(name) or _Turn(None, [], [], f"the response {name}")
        name = _conversation(fields)
        return self._conversation(name) if name else None

    def _conversation(self, name: str) -> _Turn:
        unseen = _Turn(None, [], [], f"the start of the conversation {name}")
        return self._conversations.get(name, unseen)

    def _read(self, request: Request, response: Response) -> None:
        fields = as_object(parse(request.body.read()))
        body = whole_body(request.dialect or _RESPONSES, response)
        name = string(body.get("id")) or ""
        output = objects(body.get("output")) or gemini_interactions.output_of(body)
        is_fetched = fields.get("background") or _RETRIEVAL.search(request.url)
        if is_fetched and (known := self._responses.get(name)):
            known.answered = output or known.answered  # A background response has come further.
            return
        if request.dialect:
            turn = _Turn(self._last_turn(fields), _input(request, fields), output)
            self._responses[name] = turn
            if conversation := _conversation(fields):
                self._conversations[conversation] = turn
        elif request.method != "GET" and (found := _CONVERSATIONS.search(request.url)):
            conversation, item = found.groups()
            items = objects(fields.get("items"))
            if item and request.method == "DELETE":
                self._conversations[conversation] = _removed(self._conversation(conversation), item)
            elif conversation:
                stored = objects(body.get("data"))
                turn = _Turn(self._conversation(conversation), [], _with_ids(items, stored))
                self._conversations[conversation] = turn
            else:
                self._conversations[name] = _Turn(None, items, [])


def _referring_fields(request: Request) -> Json:
    """Return the request's fields if it refers to stored state, and otherwise `{}`."""
    data = request.body.read() if request.dialect in (_RESPONSES, _INTERACTIONS) else b""
    if not any(f'"{name}"'.encode() in data for name in _REFERENCES):
        return {}
    fields = as_object(parse(data))
    return fields if any(map(fields.get, _REFERENCES)) else {}


def _conversation(fields: Json) -> str | None:
    value = fields.get("conversation")
    return string(as_object(value).get("id", value))


def _input(request: Request, fields: Json) -> list[Any]:
    if request.dialect == _INTERACTIONS:
        return gemini_interactions.input_of(fields)
    value = fields.get("input")
    return [{"role": "user", "content": value}] if isinstance(value, str) else as_list(value)


def _chain(turn: _Turn | None) -> list[_Turn]:
    turns = []
    while turn:
        turns.append(turn)
        turn = turn.before
    return turns[::-1]


def _with_ids(items: list[Json], stored: list[Json]) -> list[Json]:
    if len(items) != len(stored):
        return items
    return [{**item, "id": kept.get("id")} for item, kept in zip(items, stored, strict=True)]


def _removed(last: _Turn, item_id: str) -> _Turn:
    result = None
    found = False
    for turn in _chain(last):
        kept = [item for item in turn.answered if item.get("id") != item_id]
        found = found or len(kept) < len(turn.answered)
        result = replace(turn, before=result, answered=kept)
    return _Turn(result, [], [], None if found else f"the deleted item {item_id}")


def _as_input(output: list[Json]) -> list[Json]:
    """Convert a reply's output items to the input items that send them back.

    The provider looks reasoning up by its id, and wants the items after it to keep theirs. Other
    items go without, so that they are taken even after the provider has forgotten them.
    """
    items = [
        item
        for item in output
        if not (item.get("type") == "reasoning" and OWN_ID in str(item.get("id")))
    ]
    if any(item.get("type") == "reasoning" for item in items):
        return items
    return [
        without(item, "id") if item.get("type", "message") in _SELF_CONTAINED else item
        for item in items
    ]


# The threads that Anthropic stores, as its tool runner uses by default.
#
# A request that continues one holds only the new messages, and no system prompt or tools. A thread
# can be continued once from each reply, so a live call is sent with its whole history instead.

_KEPT = ("system", "tools")


class MessageThreads:
    """Rebuilds the threads that Anthropic stores from the calls of a run."""

    def __init__(self) -> None:
        self._unread: list[tuple[Request, Response]] = []
        self._turns: dict[str, tuple[Json, Json]] = {}  # By reply: what was asked, and the reply.

    def note(self, request: Request, response: Response) -> None:
        """Remember a finished call."""
        self._unread.append((request, response))

    def detached(self, request: Request) -> Request:
        """Return the request with its thread's whole history in place of the reference to it."""
        fields = _threaded_fields(request)
        if not fields:
            return request
        self._read()
        first, turns = fields, [as_list(fields.get("messages"))]
        while name := string(first["thread"].get("previous_message_id")):
            if name not in self._turns or len(turns) > len(self._turns):
                raise PlayheadError(
                    "This call continues a thread that the provider stores, and the run does not "
                    f"hold the message {name}.",
                    "Record the thread from its start, or give this call's answer with --reply.",
                )
            first, reply = self._turns[name]
            said = {"role": "assistant", "content": reply.get("content")}
            turns.append([*as_list(first.get("messages")), said])
        body = {
            **{name: first[name] for name in _KEPT if name in first},
            **without(fields, "thread"),
            "messages": [message for turn in reversed(turns) for message in turn],
        }
        return replace(request, body=Body(dump(body)))

    def _read(self) -> None:
        unread, self._unread = self._unread, []
        for request, response in unread:
            if fields := _threaded_fields(request):
                reply = whole_body(_MESSAGES, response)
                self._turns[string(reply.get("id")) or ""] = fields, reply


def _threaded_fields(request: Request) -> Json:
    data = request.body.read()
    fields = as_object(parse(data)) if b'"thread"' in data else {}
    return fields if isinstance(fields.get("thread"), dict) else {}
