"""Google's Code Assist, which Gemini CLI calls after a sign-in: Gemini's format in an envelope.

A call is stored as Gemini's own, and the envelope is put back around what is sent or given.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from playhead.dialects.urls import model_in
from playhead.dialects.wire import Json, as_object, dump, parse

_CALL = re.compile(r"(/v1internal):(generateContent|streamGenerateContent)\b")


class Envelope(NamedTuple):
    """The address and the fields of one call, as the program has made it."""

    url: str
    fields: Json

    def opened(self) -> tuple[str, bytes]:
        """Return the address and body of the call inside."""
        url = _CALL.sub(lambda at: f"{at[1]}/models/{self.fields['model']}:{at[2]}", self.url)
        return url, dump(self.fields["request"])

    def closed(self, url: str, body: bytes) -> bytes:
        """Return the body to send for a call inside that has been edited."""
        return dump({**self.fields, "model": model_in(url), "request": parse(body)})


def envelope_of(url: str, body: bytes) -> Envelope | None:
    """Return the envelope of a call to Code Assist's models, or None for any other call."""
    fields = as_object(parse(body)) if _CALL.search(url) else {}
    return Envelope(url, fields) if {"model", "request"} <= fields.keys() else None


def enclosed(reply: bytes) -> bytes:
    """Return a reply in its envelope. One that Playhead has written has none yet."""

    def one(found: re.Match[bytes]) -> bytes:
        said = as_object(parse(found[2]))
        return found[1] + dump({"response": said}) if "candidates" in said else found[0]

    return re.sub(rb"(?m)^(data: ?|)(\{.*\})", one, reply)
