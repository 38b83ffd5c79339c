"""JSON as users' own code reads it, in checks and in the Python API."""

from __future__ import annotations

from typing import Any


class Document(dict[str, Any]):
    """A JSON object whose keys can be read as attributes too: `run.steps[0].kind`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None
