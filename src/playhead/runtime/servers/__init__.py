"""Records each unit of a long-lived host's work that calls a model as a run, and replays it.

A unit is a web request, a Streamlit rerun, a Gradio event, a Celery task or a notebook's cell. A
replay starts the recorded command again, so the app is found and configured as it was, and takes
over just before the host would wait for work. `units.py` and `again.py` are what the hosts share.
"""

import os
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
# A library's module, and the module here that hooks it.
_HOSTS = {
    "streamlit.web.bootstrap": "streamlit",
    "gradio": "gradio",
    "celery.apps.worker": "celery",
}
_SHELLS = ("ipykernel.kernelapp", "IPython.terminal.ipapp")
_RUN_NOTEBOOKS = ("jupyter", "papermill", "ipython", "ipykernel", "nbconvert", "notebook", "voila")


def install() -> None:
    """Hook each host when it is imported, unless this is the replay or fork of a whole program."""
    handshake = process.handshake
    if "--multiprocessing-fork" not in sys.orig_argv:  # A worker keeps its server's command.
        handshake["command"] = [sys.executable, *sys.orig_argv[1:]]
    if "request" in handshake:
        from playhead.runtime.servers import outside

        outside.install()
    elif "channel" in handshake:
        return  # A program that starts a server of its own accord is one run.
    elif "notebooks" in handshake or _runs_notebooks(sys.orig_argv[1:]):
        named = (os.path.abspath(word) for word in sys.orig_argv if word.endswith(".ipynb"))
        handshake["notebooks"] = [*handshake.get("notebooks", ()), *named]
        for module in _SHELLS:
            when_imported(module, lazily("servers.notebooks"))
    if handshake.get("request", {}).get("protocol") not in ("celery", "ipython"):
        for module in SERVERS:
            when_imported(module, lazily("servers.hooks"))
    install_hosts()


def install_hosts() -> None:
    """Hook the hosts that are not web servers, each when it is imported."""
    for module, own in _HOSTS.items():
        when_imported(module, lazily(f"servers.{own}"))


def _runs_notebooks(words: list[str]) -> bool:
    """Return whether the command is for notebooks. A kernel that an agent starts is no host."""
    name = os.path.basename(next((word for word in words if word[:1] != "-"), "")).lower()
    if name.startswith("ipykernel") and process.handshake.get("child"):
        return False
    return name.startswith(_RUN_NOTEBOOKS) and not name.endswith(".py")
