"""Picks the request headers that are the application's own, and takes their fingerprints.

They can change what a request does, as an account or a dry-run flag does, so a replay compares
them. Their values are never stored.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from playhead.redact.credentials import REDACTED
from playhead.runtime.runs import now
from playhead.runtime.stack import START

if TYPE_CHECKING:
    from playhead.redact.secrets import Secrets

_OF_THE_TRANSPORT = (
    r"host|connection|keep-alive|te|expect|date|via|forwarded|x-forwarded-.*|proxy-.*"
    r"|(?:accept|content|transfer)-encoding|content-(?:length|md5|digest)"
)
_OF_AN_SDK = (
    r".*(?:user-agent|sdk|telemetry|client-(?:version|name|info)).*|x-stainless-.*|x-fern-.*"
    r"|openai-.*|anthropic-(?:version|beta)|x-goog-(?:api-client|user-project|gcs-idempotency.*)"
    r"|x-server-timeout|x-amz-(?:date|content-sha256|checksum-.*)|x-ms-(?:date|version|useragent)"
    r"|x-litellm-.*|mcp-protocol-version"
)
_OF_A_TRACE = (
    r"(?:.*-)?(?:trace.*|baggage|b3|(?:request|correlation|span)-?id)"
    r"|x-b3-.*|x-datadog-.*|newrelic|request-context"
)
# What is made from a credential differs with it.
_OF_A_CREDENTIAL = (
    r"(?:.*[-_])?(?:auth|authori[sz]\w+|authent\w+|signature|sig|hmac|jwt"
    r"|[cx]srf\w*|passw\w+|credentials?)\b.*"
)
_KEY = r"(?!.*idempotency).*key"
_FREE = re.compile(f"{_OF_THE_TRANSPORT}|{_OF_AN_SDK}|{_OF_A_TRACE}|{_OF_A_CREDENTIAL}|{_KEY}")


def own_headers(
    headers: Iterable[tuple[str, str]], secrets: Secrets, *, of_model: bool
) -> list[str]:
    """Return `NAME FINGERPRINT` for each header of the application's. Names are in lower case."""
    found = []
    for name, value in headers:
        if _is_free(name, of_model) or (name, value) == ("accept", "*/*"):
            continue
        from playhead.model.fingerprints import ANY_VALUE, fingerprint

        if name == "content-type":
            value = value.partition(";")[0]  # A boundary is drawn at random.
        value = _anywhere(value, secrets)
        found.append(f"{name} {ANY_VALUE if 'REDACTED' in value else fingerprint(name, value)}")
    return sorted(found)


@lru_cache(maxsize=1024)
def _is_free(name: str, of_model: bool) -> bool:
    if name in ("accept", "content-type"):
        return of_model
    return _FREE.fullmatch(name) is not None


def _anywhere(value: str, secrets: Secrets) -> str:
    """Return a value without the credentials and directories that differ on another machine."""
    value = secrets.scrub(value.encode(errors="replace")).decode(errors="replace")
    for directory, mark in ((START, "."), (os.path.expanduser("~"), "~")):
        if directory := directory.rstrip("/"):
            value = value.replace(directory, mark)
    return value


# Cookies, and the other credentials that a response gives.

_SCOPE = r"(?i)\s*(?:(?:path|domain|max-age|samesite)=.*|secure|httponly)\s*"
_SIGNS_IN = r"(?i)sess|sid\b|auth|token|jwt|login|[cx]srf|remember|identity|^\s*id$"


def with_placeholder(name: str, value: str) -> str:
    """Return a response's credential header as it is stored: a cookie keeps its name and scope."""
    if name != "set-cookie":
        return "Bearer " * value.startswith("Bearer ") + REDACTED
    cookie, *attributes = value.split(";")
    key, equals, content = cookie.partition("=")
    kept = [each for each in attributes if re.fullmatch(_SCOPE, each)]  # Its date may have passed.
    if "max-age=" not in "".join(kept).lower() and any(map(_has_expired, attributes)):
        kept.append(" Max-Age=0")
    return ";".join((f"{key}={REDACTED * bool(content)}" if equals else REDACTED, *kept))


def _has_expired(attribute: str) -> bool:
    """Return whether a cookie's attribute is a date in the past, by which a server deletes it."""
    name, _, date = attribute.partition("=")
    if name.strip().lower() != "expires":
        return False
    from email.utils import mktime_tz, parsedate_tz

    try:
        return (parsed := parsedate_tz(date)) is not None and mktime_tz(parsed) <= now()
    except (ValueError, OverflowError):
        return False


def lacks_credential(name: str, value: str) -> bool:
    """Return whether a request's header has a placeholder where the server needs the real value.

    Most cookies are only for a load balancer or for statistics, and a call works without them.
    """
    if name == "cookie":
        cookies = (each.partition("=") for each in value.split(";") if "REDACTED" in each)
        return any(not equals or re.search(_SIGNS_IN, key) for key, equals, _ in cookies)
    return "REDACTED" in value
