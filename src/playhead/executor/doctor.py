"""Finds out what Playhead can hook in a Python, and which level of the sandbox this machine has."""

from __future__ import annotations

import json
import os
import subprocess
from typing import TYPE_CHECKING, Any

from playhead.recorder.program import find_executable
from playhead.sandbox.start import probe_sandbox
from playhead.workspace import handshake
from playhead.workspace.location import Workspace
from playhead.workspace.settings import Settings

if TYPE_CHECKING:
    from playhead.protocol import Handshake

_PROBE = "from playhead.runtime.probe import main; main()"


def probe(python: str, workspace: Workspace, settings: Settings) -> dict[str, Any]:
    """Start a Python with the runtime, and return its hooks' report or why it did not load."""
    interpreter = find_executable(python, os.environ)
    message: Handshake = {
        "run": "",
        "workspace": workspace.path,
        "settings": settings.values,
        "unsaved": True,
    }
    done = subprocess.run(
        [interpreter, "-c", _PROBE],
        env=handshake.environment(os.environ, message),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    try:
        return dict(json.loads(done.stdout))
    except ValueError:
        reason = done.stderr.strip().partition("\n")[0].removeprefix("playhead: ")
        return {
            "interpreter": interpreter,
            "python": None,
            "loaded": False,
            "hooks": [],
            "reason": reason,
        }


def sandbox_findings() -> dict[str, Any]:
    """Return the sandbox's level here, and what keeps it from being higher."""
    sandbox = probe_sandbox()
    return {
        "sandbox": sandbox.level,
        "sandbox_obstacles": sandbox.obstacles,
        "raise_sandbox": sandbox.how_to_raise,
    }
