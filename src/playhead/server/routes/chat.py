"""Talking to the program that `playhead ui --chat` names. No request can name another."""

from typing_extensions import TypedDict

from playhead.debugger.chat.chats import Chats
from playhead.debugger.chat.documents import ChatDocument
from playhead.server.access import Access, Granted, Refused
from playhead.server.routing import router

routes = router()


class SayDocument(TypedDict):
    text: str
    after: str  # The turn that it answers.


@routes.post("/chats")
def begin_chat(access: Granted) -> ChatDocument:
    return _chats(access).get(_chats(access).begin())


@routes.get("/chats/{chat}")
def read_chat(access: Granted, chat: str) -> ChatDocument:
    return _chats(access).get(chat)


@routes.post("/chats/{chat}/say")
def say(access: Granted, chat: str, body: SayDocument) -> ChatDocument:
    _chats(access).say(chat, body["text"], body["after"])
    return read_chat(access, chat)


@routes.post("/chats/{chat}/stop")
def stop_chat(access: Granted, chat: str) -> ChatDocument:
    _chats(access).stop(chat)
    return read_chat(access, chat)


def _chats(access: Access) -> Chats:
    if access.chats is None:
        raise Refused(403, "There is no agent to talk to.", "Start `playhead ui --chat agent.py`.")
    return access.chats
