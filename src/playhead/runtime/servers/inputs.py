"""Stores the uploads and passwords among a unit's inputs, and gives them back.

A password field gets its value from `[server.credentials]`, or from the variable or Streamlit
secret that it equalled or that is named like its label.
"""

from __future__ import annotations

import os
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

from playhead.redact.credentials import REDACTED
from playhead.redact.secrets import Secrets
from playhead.runtime.context import process, warn
from playhead.runtime.servers.messages import MOST_BYTES


def stored_file(request: dict[str, Any], name: str, data: bytes) -> dict[str, str]:
    """Return an uploaded file as JSON. One that is too large marks the request as refused."""
    if len(data) > MOST_BYTES:
        request["refusal"] = f"The upload {name} is over {MOST_BYTES >> 20} MB, and was not stored."
        return {"text": ""}
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"base64": b64encode(data).decode()}


def file_content(stored: Mapping[str, Any]) -> bytes:
    return b64decode(stored["base64"]) if "base64" in stored else str(stored["text"]).encode()


def stored_password(
    label: str, typed: str, secrets: Secrets, known: Mapping[str, str] = os.environ
) -> dict[str, str]:
    """Return what stands for a password: its field's label, and a setting that equals it."""
    secrets.learn(typed)
    same = next((name for name, value in known.items() if value == typed), None)
    return {"typed_in": label, **({"same_as": same} if same else {})}


def password_for(stored: Mapping[str, str], known: Mapping[str, str] = os.environ) -> str:
    """Return what to type in place of a password, which was not stored."""
    label = stored["typed_in"]
    for name, value in process.settings.credentials.items():
        if name.lower() == label.lower():
            return str(os.path.expandvars(value))
    # Only a run from this machine may choose which of its secrets the program is handed.
    if process.handshake.get("trusted"):
        for name in (stored.get("same_as", ""), re.sub(r"\W+", "_", label).upper()):
            if name in known:
                return known[name]
    warn(
        f"what was typed for {label!r} was not stored. If the app needs it, give it in "
        f'playhead.toml, under [server.credentials]: "{label}" = "$VARIABLE"'
    )
    return REDACTED
