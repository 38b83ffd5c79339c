"""The versions of the packages that the program has imported."""

from __future__ import annotations

import contextlib
import os
import sys
from functools import lru_cache


def imported_packages() -> dict[str, str]:
    """Return the version of each installed package that has been imported, by name."""
    return {
        name: version
        for name, version in _installed().items()
        # As in `pydantic_core`, `google_genai` and `llama_index_core`.
        if not sys.modules.keys().isdisjoint(
            (name, name.replace("_", "."), name.rpartition("_")[0])
        )
    }


@lru_cache(maxsize=1)
def _installed() -> dict[str, str]:
    """Return the installed versions, from the names of the `.dist-info` directories.

    `importlib.metadata` is slow to import.
    """
    found: dict[str, str] = {}
    for directory in sys.path:
        with contextlib.suppress(OSError):
            for entry in sorted(os.listdir(directory)):
                if entry.endswith(".dist-info"):
                    name, _, version = entry.removesuffix(".dist-info").partition("-")
                    found.setdefault(name.lower(), version)
    return found
