"""The threads that Anthropic stores, as its tool runner uses by default.

A request that continues one holds only the new messages, and no system prompt or tools. A thread
can be continued once from each reply, so a live call is sent with its whole history instead.
"""

from __future__ import annotations

from dataclasses import replace

from playhead.dialects.replies import whole_body
from playhead.dialects.wire import Json, as_list, as_object, dump, parse, string, without
from playhead.model.body import Body
from playhead.model.errors import PlayheadError
from playhead.model.http import Request, Response

DIALECT = "anthropic_messages"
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
                reply = whole_body(DIALECT, response)
                self._turns[string(reply.get("id")) or ""] = fields, reply


def _threaded_fields(request: Request) -> Json:
    data = request.body.read()
    fields = as_object(parse(data)) if b'"thread"' in data else {}
    return fields if isinstance(fields.get("thread"), dict) else {}
