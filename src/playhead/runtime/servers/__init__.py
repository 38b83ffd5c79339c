"""Records each web request that calls a model as a run, and replays it without opening a port.

The hooks sit where a server takes its app. A replay starts the recorded command again, so the app
is found and configured as it was, and takes over just before the server would listen.
"""

import sys

from playhead.runtime.context import process
from playhead.runtime.imports import lazily, when_imported

SERVERS = (
    "uvicorn.server",
    "hypercorn.utils",
    "hypercorn.run",
    "hypercorn.asyncio.run",
    "werkzeug.serving",
    "django.core.servers.basehttp",
    "gunicorn.app.base",
)


def install() -> None:
    """Hook each server when it is imported, unless this is the replay or fork
    of a whole program.
    """
    handshake = process.handshake
    if "--multiprocessing-fork" not in sys.orig_argv:  # A worker keeps its server's command.
        handshake["command"] = [sys.executable, *sys.orig_argv[1:]]
    if "request" in handshake:
        from playhead.runtime.servers import outside

        outside.install()
    elif "channel" in handshake:
        return  # A program that starts a server of its own accord is one run.
    for module in SERVERS:
        when_imported(module, lazily("servers.hooks"))
