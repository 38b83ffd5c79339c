"""Keeps credentials off the disk.

Request headers are never stored. A key can still turn up in a URL, a body, a tool's arguments, the
command line or stdout, so each one that is seen is remembered and replaced wherever it occurs.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from playhead.redact.credentials import (
    FIELD,
    IS_VARIABLE,
    REDACTED,
    credential_names,
    is_credential,
    is_secret_field,
)

if TYPE_CHECKING:
    from playhead.journal.frames import Record
    from playhead.redact.records import LiveRedaction
    from playhead.redact.text import Redactor

_REDACTED = REDACTED.encode()
# A form can be inside JSON or a page, as part of a URL, so its value ends where that text does.
_IN_BODY = (
    rf'(?i)"(?:{FIELD}|password)"\s*:\s*"([^"\\]+)'
    rf"|(?:^|&)(?:{FIELD}|password)=([\w.~%+/=-]+)"
)
_IN_URL = rf"(?i)([?&](?:{FIELD}|key|token|sig|password|x-amz-(?:signature|credential))=)([^&#]+)"
_KEY_FIELD = b'"api_key":'
_AFTER_FIELD = 16  # Room for a space, a quote and the start of the value.


class Secrets:
    """Learns a process's credentials, and removes them from what is stored.

    `settings` are the project's values. Their `redact` table may choose more to remove.
    """

    def __init__(self, settings: Mapping[str, Any] | None = None) -> None:
        self._chosen = (settings or {}).get("redact", {})
        self._redactor: Redactor | None = None
        self._seen: set[str] = set()
        self._values: tuple[bytes, ...] = ()  # Longest first, so that none leaves a rest behind.

    def redaction(self, write: Callable[[Record, bytes], None]) -> LiveRedaction | None:
        """Return a redacting wrapper around `write`, or None if nothing is
        redacted at recording.
        """
        if not self._chosen.get("at_recording"):
            return None
        from playhead.redact.records import LiveRedaction
        from playhead.redact.text import for_recording

        self._redactor = self._redactor or for_recording(self._chosen)
        return LiveRedaction(self._redactor, write)

    @property
    def count(self) -> int:
        """A number that grows with each credential that is learned."""
        return len(self._values)

    def knows(self, value: str) -> bool:
        """Return whether the value has been seen in a credential's place."""
        return value in self._seen

    def clean_file(self, data: bytes) -> bytes:
        """Return a file's content with the same replacements that a record would get."""
        data = self.scrub(data)
        if not self._chosen.get("at_recording"):
            return data
        from playhead.redact.text import for_recording
        from playhead.redact.values import redact_bytes

        self._redactor = self._redactor or for_recording(self._chosen)
        return redact_bytes(self._redactor, data)

    def learn(self, value: str) -> None:
        """Remember a value for `scrub` to replace, unless it is too short or
        plain to be a credential.
        """
        if value in self._seen:
            return
        self._seen.add(value)
        if not is_credential(value):
            return
        forms = {form.encode(errors="replace") for form in (value, json.dumps(value)[1:-1])}
        self._values = tuple(sorted({*self._values, *forms}, key=len, reverse=True))

    def learn_environment(self, environ: Mapping[str, str]) -> None:
        """Learn the values of the variables that are named like credentials."""
        for name in credential_names(environ):
            self.learn(environ[name])

    def learn_command(self, command: Sequence[str]) -> None:
        """Learn the values of command-line options that are named like credentials."""
        for word, following in zip(command, [*command[1:], ""], strict=False):
            name, equals, value = word.lstrip("-").partition("=")
            if (equals or word.startswith("-")) and (
                is_secret_field(name) or IS_VARIABLE.fullmatch(name.upper().replace("-", "_"))
            ):
                self.learn(value if equals else following)

    def learn_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        """Learn from headers that `is_secret_header` picked."""
        for name, value in headers:
            if not name.endswith("cookie"):
                self.learn(value.rpartition(" ")[2])
                continue
            for cookie in value.split(";")[: 1 if name == "set-cookie" else None]:
                if len(content := cookie.partition("=")[2].strip()) >= 12:  # Not `lang=en-GB`.
                    self.learn(content)

    def learn_body(self, body: bytes) -> None:
        """Learn from the credential fields of a JSON or form body."""
        for found in re.finditer(_IN_BODY.encode(), body):
            self.learn((found[1] or found[2]).decode(errors="replace"))

    def clean_url(self, url: str) -> str:
        """Return a URL without its user and password, and with credential
        parameters learned and hidden.
        """
        if "@" in url:
            url = re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)
        if "?" not in url:
            return url
        return re.sub(_IN_URL, self._clean_parameter, url)

    def _clean_parameter(self, found: re.Match[str]) -> str:
        # `key` and `token` also name cache keys and pages, which are short.
        if found[1][1:-1].lower() in ("key", "token") and len(found[2]) < 16:
            return found[0]
        self.learn(found[2])
        return found[1] + REDACTED

    def occurs(self, data: bytes, start: int, end: int) -> bool:
        """Return whether `scrub` may change `data[start:end]`.

        The search reaches past both ends, since a new key can follow an old field's name.
        """
        for value in (_KEY_FIELD, *self._values):
            if data.find(value, max(0, start - len(value) - _AFTER_FIELD), end + len(value)) >= 0:
                return True
        return False

    def scrub(self, data: bytes) -> bytes:
        """Replace each known credential in the data, after learning any in an `api_key` field."""
        if _KEY_FIELD in data:
            self.learn_body(data)
        for value in self._values:
            data = data.replace(value, _REDACTED)
        return data
