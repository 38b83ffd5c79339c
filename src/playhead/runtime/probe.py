"""What `playhead doctor` runs in the agent's Python: says which hooks fit what is installed."""

from __future__ import annotations

import contextlib
import io
import json
import sys
from importlib import import_module, metadata

from playhead.runtime import frameworks, start
from playhead.runtime.context import process


def main() -> None:
    """Print, as JSON, this Python's version and the state of each hook."""
    libraries = {name: (name, name) for name in start.TRANSPORTS}
    with contextlib.redirect_stdout(io.StringIO()):  # Some frameworks greet.
        hooks = [_probe(name, "transport", *row) for name, row in libraries.items()]
        hooks += [
            _probe(a.name, "framework", a.distribution, a.trigger) for a in frameworks.adapters()
        ]
    found = {**start.interpreter(), "loaded": process.root is not None, "hooks": hooks}
    json.dump(found, sys.stdout)


def _probe(name: str, kind: str, distribution: str, module: str) -> dict[str, str | None]:
    row = {"name": name, "kind": kind, "package": distribution}
    try:
        version = metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return {**row, "version": None, "state": "not installed", "reason": None}
    try:
        import_module(module)
        states = start.transport_states if kind == "transport" else frameworks.states
        reason = states.get(name, "its hook never ran")
    except Exception as error:
        reason = f"it cannot be imported: {error!r}"
    return {**row, "version": version, "state": "off" if reason else "hooked", "reason": reason}
