"""The fingerprints by which a case notices another personal value in a redacted one's place.

A project's cases share their salt, so many cases say no more of a value than one does.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from playhead.model.fingerprints import fingerprint
from playhead.model.placeholders import PLACEHOLDER
from playhead.model.runs import Recording

_FREE_KINDS = ("key", "home")  # They differ from one machine to the next.
_SHORTEST = 6  # A shorter value is one of so few that its fingerprint could give it away.
_SALT = re.compile(r'"fingerprints":\s*\{\s*"salt":\s*"(\w+)"')


def with_fingerprints(
    recording: Recording, values: Mapping[str, str], salt: str, earlier: Mapping[str, str] = {}
) -> Recording:
    """Return the recording with a fingerprint for each personal value among these placeholders.

    Its own fingerprints stay, and so do the `earlier` ones of other placeholders.
    """
    own = recording.run.extra.get("fingerprints", {})
    found = {name: bits for name, bits in earlier.items() if name not in values} | own
    salt = found.pop("salt", salt)
    for placeholder, value in values.items():
        named = re.fullmatch(PLACEHOLDER, placeholder)
        if named and named["kind"] not in _FREE_KINDS and len(value) >= _SHORTEST:
            found.setdefault(placeholder, fingerprint(salt, value))
    extra = recording.run.extra.copy()
    if found:
        extra["fingerprints"] = {"salt": salt, **found}
    return replace(recording, run=replace(recording.run, extra=extra))


def salt_of(directory: str, suffix: str) -> str:
    """Return the salt of a project's cases, or a new one if none has any."""
    for path in sorted(Path(directory).rglob(f"*{suffix}")):
        with contextlib.suppress(OSError):
            if found := _SALT.search(path.read_text(errors="replace")):
                return found[1]
    return os.urandom(8).hex()
