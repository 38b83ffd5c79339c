"""Tells the page what is on, so that it offers nothing that would be refused."""

from typing_extensions import TypedDict

from playhead import __version__
from playhead.server.access import Granted
from playhead.server.routing import router

routes = router()


class CapabilitiesDocument(TypedDict):
    version: str
    execute: bool
    own_files: bool
    chat: str | None  # The program to talk to.


@routes.get("/capabilities")
def capabilities(access: Granted) -> CapabilitiesDocument:
    return {
        "version": __version__,
        "execute": access.jobs is not None,
        "own_files": access.own_files,
        "chat": access.chats.name if access.chats else None,
    }
