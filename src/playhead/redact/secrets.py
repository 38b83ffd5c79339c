"""Keeps credentials off the disk.

Request headers are never stored. A key can still turn up in a URL, a body, a tool's arguments, the
command line or stdout, so each one that is seen is remembered and replaced wherever it occurs.
"""

from __future__ import annotations

import os
import re
from binascii import a2b_base64
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from playhead.model.placeholders import MARK, VARIABLES_MARK, variables_mark
from playhead.redact import variables
from playhead.redact.credentials import (
    FIELD,
    IS_VARIABLE,
    REDACTED,
    is_credential,
    is_random,
    is_secret_field,
    spellings,
)
from playhead.redact.pieces import Joiner, is_spread

if TYPE_CHECKING:
    from playhead.journal.frames import Record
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
_GRAM = 4
_NEVER_ESCAPED = r"(?a)[\w.:+/=-]+"


class Secrets:
    """Learns a program's credentials, and removes them from what is stored.

    From the start it knows those in the environment, in the dotenv files of the program's
    `directory`, and in its `command`. `settings` are the project's values. Their `redact` table
    may choose more to remove.
    """

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        command: Sequence[str] = (),
        directory: str | None = ".",
        *,
        is_here: bool = True,
    ) -> None:
        self._chosen = (settings or {}).get("redact", {})
        self._directory, self._is_here = directory and os.path.abspath(directory), is_here
        self._redactor: Redactor | None = None
        self._seen: set[str] = set()
        self._values: tuple[bytes, ...] = ()  # Longest first, so that none leaves a rest behind.
        self._marks: dict[bytes, bytes] = {}  # Of the values that `restore` can put back.
        self._ends: set[bytes] | None = None
        self._looked_at: object = None
        self.look_around()
        self.learn_command(command)

    @classmethod
    def of_elsewhere(cls) -> Secrets:
        """Return one that knows nothing of this machine, for data that another one produced."""
        return cls(directory=None, is_here=False)

    @property
    def is_outdated(self) -> bool:
        """Whether a variable has changed, or a dotenv file was opened, since `look_around`."""
        return self._looked_at != (_environment(), variables.opened)

    def look_around(self) -> None:
        """Learn the secrets that are in the environment and in dotenv files now."""
        environment = dict(_environment())
        if self._is_here:
            found = variables.secrets_around(self._directory, self._chosen.get("public", ()))
            self._marks = {
                value.encode(): variables_mark(name, value).encode()
                for value, name in found.items()
                if name and re.fullmatch(_NEVER_ESCAPED, value)
            } | self._marks
            self.learn(*found)
        self._looked_at = (environment, dict(variables.opened))

    def redaction(self, write: Callable[[Record, bytes], None]) -> Joiner:
        """Return a wrapper around `write`, for what `scrub` cannot do on one record's bytes."""
        if not self._chosen.get("at_recording"):
            return Joiner(self, write)
        from playhead.redact.records import LiveRedaction

        live = LiveRedaction(self._for_recording(), write)
        return Joiner(self, live.append, live.flush)

    def whole_in_events(self, record: Record, data: bytes) -> tuple[Record, bytes]:
        """Take the credentials out of a response that spells them over several events."""
        if not (self._values and is_spread(self, record, data)):
            return record, data
        from playhead.redact.records import redact_response
        from playhead.redact.text import Scrubber

        return redact_response(Scrubber(self.found_in, self.scrub), record, data, of_model=True)

    def _for_recording(self) -> Redactor:
        from playhead.redact.text import for_recording

        self._redactor = self._redactor or for_recording(self._chosen)
        return self._redactor

    @property
    def count(self) -> int:
        """A number that grows with each credential that is learned."""
        return len(self._values)

    def knows(self, value: str) -> bool:
        """Return whether the value has been seen in a credential's place."""
        return value in self._seen

    def clean_file(self, data: bytes, path: str = "") -> bytes:
        """Return a file's content with the replacements of a record, and with no passwords."""
        from playhead.redact.files import without_passwords

        data = without_passwords(path, self.scrub(data))
        if MARK.encode() in data:  # A file gets its values back from today's.
            data = re.sub(rf"\[{VARIABLES_MARK}\]".encode(), _REDACTED, data)
        if not self._chosen.get("at_recording"):
            return data
        from playhead.redact.values import redact_bytes

        return redact_bytes(self._for_recording(), data)

    def learn(self, *values: str) -> None:
        """Remember values for `scrub` to replace, but none too short or plain for a credential."""
        if new := set(values) - self._seen:
            self._seen |= new
            forms = (form for value in filter(is_credential, new) for form in spellings(value))
            known = {*self._values, *(form.encode(errors="replace") for form in forms)}
            self._values, self._ends = tuple(sorted(known, key=len, reverse=True)), None

    def learn_command(self, command: Sequence[str]) -> None:
        """Learn the values of command-line options that are named like credentials."""
        for word, following in zip(command, [*command[1:], ""], strict=False):
            name, equals, value = word.lstrip("-").partition("=")
            if (equals or word.startswith("-")) and (
                is_secret_field(name) or IS_VARIABLE.fullmatch(name.upper().replace("-", "_"))
            ):
                self.learn(value if equals else following)

    def learn_variables(self, given: Mapping[str, str]) -> None:
        """Learn the credentials among the variables that are set for a child process."""
        for name, value in given.items():
            found = variables.secrets_in(name, value)
            self.learn(*(secret for secret, is_guess in found if not is_guess))

    def learn_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        """Learn from headers that `is_secret_header` picked."""
        for name, value in headers:
            if not name.endswith("cookie"):
                self.learn(value.rpartition(" ")[2], _basic_password(value))
                continue
            for cookie in value.split(";")[: 1 if name == "set-cookie" else None]:
                if len(content := cookie.partition("=")[2].strip()) >= 12:  # Not `lang=en-GB`.
                    self.learn(content)

    def learn_body(self, body: bytes) -> None:
        """Learn from the credential fields of a JSON or form body."""
        for found in re.finditer(_IN_BODY.encode(), body):
            self.learn((found[1] or found[2]).decode(errors="replace"))

    def clean_url(self, url: str) -> str:
        """Return a URL without its user and password. Learn and hide its credential parameters."""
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

    def found_in(self, data: bytes) -> list[bytes]:
        """Return the known credentials that are in the data, as it spells them."""
        return [value for value in self._values if value in data]

    def begun_at_end(self, data: bytes) -> int:
        """Return how many of the data's last bytes are the start of a credential."""
        if data.endswith(b"\n"):  # A line is never held back.
            return 0
        if self._ends is None:  # The last few bytes of each start.
            self._ends = {v[max(0, n - _GRAM) : n] for v in self._values for n in range(1, len(v))}
        if self._ends.isdisjoint(data[-n:] for n in range(1, _GRAM + 1)):
            return 0
        tail = data[-len(self._values[0]) :]
        heads = {value[:1] for value in self._values}
        starts = (tail[at:] for at in range(len(tail)) if tail[at : at + 1] in heads)
        begun = (s for s in starts if any(v.startswith(s) and v != s for v in self._values))
        return len(next(begun, b""))

    def scrub(self, data: bytes) -> bytes:
        """Replace each known credential in the data, after learning any in an `api_key` field."""
        if _KEY_FIELD in data:
            self.learn_body(data)
        for value in self._values:
            data = data.replace(value, self._marks.get(value, _REDACTED))
        return data

    def restore(self, data: bytes) -> bytes:
        """Put back the values of this process's variables that only look like keys."""
        for value, mark in self._marks.items() if MARK.encode() in data else ():
            data = data.replace(mark, value)
        return data


def lacks_a_value(data: bytes) -> bool:
    """Return whether the data has a recording's mark where a value belongs."""
    return _REDACTED in data or (
        MARK.encode() in data and re.search(VARIABLES_MARK.encode(), data) is not None
    )


def _basic_password(header: str) -> str:
    """Return the password in a header of HTTP's basic scheme, or its user if it has none."""
    try:
        login = a2b_base64(header[6:]).decode() if header.startswith("Basic ") else ""
    except ValueError:
        return ""
    user, _, password = login.partition(":")
    return password or (user if is_random(user) else "")


def _environment() -> Mapping[Any, Any]:
    """Return the environment undecoded, in which form it is quick to compare."""
    return getattr(os.environ, "_data", os.environ)
