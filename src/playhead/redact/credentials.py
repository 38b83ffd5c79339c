"""Recognizes credentials by their names and their form."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

REDACTED = "[REDACTED]"

FIELD = (
    r"(?:[\w-]*[_-])?(?:api[_-]?key|(?:access|refresh|id|auth|session|security|bearer)[_-]?token"
    r"|client[_-]?secret|secret[_-]?(?:access[_-]?)?key|private[_-]?key|authorization|cookie)"
)
_HEADER = r"(?:.*-)?(?:authorization|cookie|api-?key|subscription-key|token|secret)"
IS_VARIABLE = re.compile(r"(?:.*_)?(?:(?:API|ACCESS|SECRET)_?KEY(?:_ID)?|TOKEN|SECRET|PASSWORD)")


@lru_cache(maxsize=1024)
def is_secret_field(name: str) -> bool:
    return len(name) < 64 and re.fullmatch(FIELD, name, re.IGNORECASE) is not None


@lru_cache(maxsize=1024)
def is_secret_header(name: str) -> bool:
    return re.fullmatch(_HEADER, name, re.IGNORECASE) is not None


def credential_names(environ: Mapping[str, str]) -> list[str]:
    """Return the sorted names of the non-empty variables that are named like credentials."""
    return sorted(name for name in environ if IS_VARIABLE.fullmatch(name) and environ[name])


def is_credential(value: str) -> bool:
    """Return whether a value could be a real credential, and is safe to replace everywhere."""
    # Stand-ins such as `ollama` and `postgres` are words, and would be cut out of honest text.
    return not (len(value) < 8 or (len(value) < 16 and value.isalpha()) or "REDACTED" in value)
