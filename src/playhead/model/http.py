"""An HTTP request and its response, as they are stored: decoded, and with no credentials."""

from __future__ import annotations

from dataclasses import dataclass

from playhead.model.body import Body


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """A stored HTTP request."""

    method: str = "POST"
    url: str
    body: Body
    content_type: str = "application/json"  # The only request header that is kept.
    dialect: str | None = None  # The wire format, if this is a model call.


@dataclass(frozen=True, slots=True, kw_only=True)
class Response:
    """A stored HTTP response, with its body decoded."""

    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()  # Names are in lower case.
    body: Body
    chunks: tuple[int, ...] = ()  # The size of each chunk, if it came in several.
    partial: bool = False  # The program stopped reading before the end.

    @property
    def content_type(self) -> str:
        return next((value for name, value in self.headers if name == "content-type"), "")
