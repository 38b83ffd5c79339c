"""Records or replays one HTTP call as a step, whichever library makes it."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin

from playhead import dialects
from playhead.dialects.recognition import is_recent
from playhead.model.http import Body, Response
from playhead.model.messages import Reply
from playhead.redact.credentials import is_secret_header
from playhead.redact.secrets import lacks_a_value
from playhead.runtime.context import Where, contained, current, process
from playhead.runtime.packages import imported_packages
from playhead.runtime.runs import now
from playhead.runtime.stack import Callers
from playhead.runtime.step import Effect
from playhead.runtime.tools import discovery
from playhead.runtime.tools.asked import asked_calls
from playhead.runtime.tools.spotting import Spot, StreamText, spot, vocabulary
from playhead.runtime.transports import background
from playhead.runtime.transports.headers import lacks_credential, own_headers, with_placeholder
from playhead.runtime.transports.unseen import has_them_as_http
from playhead.runtime.values.encode import encode_error

if TYPE_CHECKING:
    from playhead.protocol import BeginFields, EndFields

Headers = Iterable[tuple[str, str]]  # With names in lower case.
Decompress = Callable[[str, bytes], bytes]

# They describe the bytes on the wire, and the body is stored decoded.
_ENCODING_HEADERS = ("content-encoding", "transfer-encoding", "connection", "keep-alive")
_MOST_SEARCHED = 1 << 20  # Credentials come in small bodies.
_MOST_FAILED = 256
SOURCE_HEADER = "playhead-source"  # From Node's hook: the line that makes the call.
_redirected: dict[str, str] = {}  # That line, by the address that its call was sent on to.


def start_exchange(method: str, url: str, headers: Headers, body: bytes) -> Exchange | bytes | None:
    """Begin the step for an HTTP call, and return its `Exchange`.

    Return None if the call is to be sent unrecorded, or the bytes to answer it with if it is not to
    be sent.
    """
    where = current()
    if where is None or _goes_to_the_proxy(url):
        return None
    content_type, credentials, others = "", [], []
    betas, source = [], None
    for name, value in headers:
        if name == "content-type":
            content_type = value
        elif name == "anthropic-beta":
            betas.append(value)
        elif name == SOURCE_HEADER:
            source = unquote(value)
            continue
        elif name == "user-agent" and value.startswith(("curl/", "Wget/")):
            source = value.partition("/")[0].lower()  # Somebody has written this call out.
        if is_secret_header(name):
            credentials.append((name, value))
        else:
            others.append((name, value))
    dialect = dialects.recognize(method, url, body)
    if dialect and is_recent(dialect, url) and has_them_as_http():
        dialect = None
    if dialect is None:
        from playhead.runtime.transports.routes import route

        if not isinstance(way := route(method, url, content_type, body), str):
            return way
    secrets = where.run.secrets
    secrets.learn_headers(credentials)
    fields: BeginFields = {
        "method": method,
        "url": secrets.clean_url(url),
        "content_type": content_type,
    }
    if where.run.controlled and (
        lacks_a_value(url.encode(errors="replace"))
        or any(lacks_credential(*each) for each in credentials)
        or (dialect is None and lacks_a_value(body))
    ):
        fields["keyless"] = True
    if own := own_headers(others, secrets, of_model=dialect is not None):
        fields["extra"] = {"own_headers": own}
    if process.is_proxy:
        fields["source"] = source or _redirected.pop(url, None)
        fields["extra"] = {**fields.get("extra", {}), "proxied": True}
    if call := background.polled(where, method, fields["url"]):
        again: BeginFields = {**call.fields}
        if where.run.controlled:
            again |= {"poll": True, "keyless": "keyless" in fields}
        return _ModelExchange(call.where, again, call.body, polled_at=fields["url"])
    if dialect:
        if betas:
            fields["betas"] = ",".join(betas)
        kind = _ProxiedExchange if process.is_proxy else _ModelExchange
        return kind(where, {**fields, "kind": "model", "dialect": dialect}, body)
    if process.is_proxy:
        from playhead.runtime.proxied.tools import conversations

        where = conversations(where.run).place_of(where)
    secrets.learn_body(body[:_MOST_SEARCHED])
    name = f"{method} {fields['url'].partition('://')[2].partition('?')[0]}"
    return Exchange(where, {**fields, "kind": "http", "name": name}, body)


def _goes_to_the_proxy(url: str) -> bool:
    """Return whether a script has handed this Python the address of the proxy, which records."""
    return "proxy" in process.handshake and f"/{process.handshake['proxy']['secret']}" in url


class Exchange:
    """One HTTP call in progress.

    The transport calls `respond`, then `feed` with each chunk, then `finish`. It does so for a
    response that the executor gave too, since the program reads both alike.
    """

    changed_body: bytes | None = None  # To send in place of the program's.
    may_be_refused = False  # The executor may stop the run for what the response says.

    def __init__(self, where: Where, fields: BeginFields, body: bytes) -> None:
        run = where.run
        if run.controlled and run.asked:
            fields["during"] = run.asked.uncontrolled()
        self._method, self._url = fields["method"], fields["url"]
        self._source = fields.get("source")
        self.effect = Effect(where, fields, body)
        self._status: int | None = None
        self._headers: list[tuple[str, str]] = []
        self._chunks: list[bytes] = []
        self._encoding = self._content_type = ""
        self._first_chunk_at: float | None = None

    def edited(self, url: str, headers: Headers) -> tuple[str, dict[str, str], bytes] | None:
        """Return the URL, headers and body to send if a fork changed the request, or else None."""
        decision = self.effect.decision
        body = decision.payload if "path" in decision.record else self.changed_body
        if body is None:
            return None
        from playhead.runtime.transports.signing import signed_again

        address, mark, query = url.partition("?")
        if path := decision.record.get("path"):
            url = "/".join(address.split("/")[:3]) + path + mark + query
        kept = {name: value for name, value in headers if name != "transfer-encoding"}
        kept["content-length"] = str(len(body))
        return url, signed_again(self._method, url, kept, body), body

    def given_response(self) -> tuple[int, list[tuple[str, str]], list[bytes]] | None:
        """Return the executor's status, headers and chunks, or None if the call is to raise."""
        record, body = self.effect.decision.record, self.effect.decision.payload
        if "status" not in record:
            return None
        whole = self._method != "HEAD" and not (record.get("partial") or record.get("error"))
        headers = [
            (name, str(len(body)) if whole and name == "content-length" else value)
            for name, value in record["headers"]
        ]
        chunks, at = [], 0
        for size in record.get("chunks", ())[:-1]:
            chunks.append(body[at : at + size])
            at += size
        return record["status"], headers, [chunk for chunk in (*chunks, body[at:]) if chunk]

    def given_error(self) -> BaseException:
        """Return the error to raise where the executor gives no response."""
        return self.effect.given_error() or RuntimeError("no response was recorded")

    def after_given_chunks(self) -> None:
        """Handle a read past the given chunks: raise any recorded error, or fail if cut short."""
        if error := self.effect.given_error():
            raise error
        if self.effect.decision.record.get("partial"):
            self.effect.fail(
                "The program now reads more of the response than it did, and more was not recorded."
            )

    def respond(self, status: int, headers: Headers, decompress: Decompress) -> None:
        """Note the response's status and headers.

        A credential is learned, and not stored. A program may read it, so it gets a placeholder.
        """
        self._status, self._decompress = status, decompress
        run = self.effect.where.run
        for name, value in headers:
            if name == "content-type":
                self._content_type = value
            elif name == "content-encoding":
                self._encoding = value
            elif name == "location" and self._source and 300 <= status < 400:
                _redirected[urljoin(self._url, value)] = self._source
            if is_secret_header(name):
                run.secrets.learn_headers([(name, value)])
                if type(self) is Exchange:
                    self._headers.append((name, with_placeholder(name, value)))
            elif name not in _ENCODING_HEADERS:
                self._headers.append((name, value))
        run.unfinished[self.effect.id] = self.finish

    def feed(self, chunk: bytes) -> None:
        """Keep a chunk of the response's body."""
        if not self._chunks:
            self._first_chunk_at = now()
        self._chunks.append(chunk)

    @contained
    def finish(self, *, complete: bool = False, error: BaseException | None = None) -> None:
        """End the step with what has been read.

        `complete` says that the body was read to its end.
        """
        effect = self.effect
        if effect.ended:
            return
        run = effect.where.run
        run.unfinished.pop(effect.id, None)
        body = self._body()
        fields: EndFields = {}
        if error is not None:
            fields["error"] = encode_error(error, run.secrets)
        if self._status is not None:
            fields |= {"status": self._status, "headers": self._headers}
            if len(self._chunks) > 1 and not self._encoding:
                fields["chunks"] = list(map(len, self._chunks))
            if _is_a_stream(self._content_type):
                fields["first_chunk_at"] = self._first_chunk_at
            if not complete and error is None:
                fields["partial"] = True
        self._chunks = []
        self._end(fields, body)

    def _body(self) -> bytes:
        body = b"".join(self._chunks)
        return self._decompress(self._encoding, body) if self._encoding and body else body

    def _end(self, fields: EndFields, body: bytes) -> None:
        if self.effect.given:
            self.effect.end_as_given()
            return
        if type(self) is Exchange:
            self.effect.where.run.secrets.learn_body(body[:_MOST_SEARCHED])
        self.effect.end(fields, body)


class _ModelExchange(Exchange):
    """A model call, which also joins retries and polls into one step and watches for tool calls."""

    def __init__(self, where: Where, fields: BeginFields, body: bytes, polled_at: str = "") -> None:
        run = where.run
        self._fields, self._polled_at = fields, polled_at
        self._dialect, self._request_body = fields["dialect"], body
        if run.report_once("model") and not process.is_proxy:
            run.note(environment={"packages": imported_packages()})
        if run.asked and not polled_at:
            run.asked.settle(where, fields["url"], self._dialect, body)
        self._caller, self._callers = _caller(body), Callers()
        self._text = StreamText()
        failed_id, failed_body = run.failed_calls.pop(self._caller, (None, None))
        if failed_id and failed_body == body and not polled_at:
            fields["id"] = failed_id
        super().__init__(where, fields, body)

    def feed(self, chunk: bytes) -> None:
        super().feed(chunk)
        if not process.is_proxy:
            self._look_for_calls(chunk)

    @contained
    def _look_for_calls(self, chunk: bytes) -> None:
        # A program may call a tool before it has read its stream to the end.
        if b'"name"' in chunk and "stream" in self._content_type:
            asked_calls(self.effect.where.run).streaming(self.effect, chunk, self._reply_so_far)
        if (
            not self._encoding
            and _is_a_stream(self._content_type)
            and (spots := self._text.feed(chunk))
        ):
            self._mention(spots, self._reply_so_far)

    @contained
    def _mention(self, spots: dict[str, Spot], read: Callable[[], Reply]) -> None:
        """Get ready for a call of a function that the reply's text names."""
        where = self.effect.where
        if discovery.is_older():
            return
        if names := vocabulary.among(spots.keys() - where.served):
            discovery.arm_mentioned(names)
            asked_calls(where.run).mentioned(self.effect, self._callers, read)

    def _reply_so_far(self) -> Reply:
        return self._reply(self._body())

    def _reply(self, body: bytes) -> Reply:
        headers = (("content-type", self._content_type),)
        response = Response(status=self._status or 0, headers=headers, body=Body(body))
        return dialects.read_reply(self._dialect, response)

    def _end(self, fields: EndFields, body: bytes) -> None:
        run = self.effect.where.run
        reply = self._reply(body) if self._status == 200 else Reply()
        if reply.finish:  # SDKs close a stream at its last event, without waiting for more.
            fields.pop("partial", None)
        if reply.error:
            fields["failed"] = True
        super()._end(fields, body)
        if self._polled_at:
            if reply.finish:
                background.finished(self._polled_at)
        elif reply.id and not reply.finish and not has_them_as_http():
            again: BeginFields = {**self._fields, "id": self.effect.id}
            call = background.Pending(self.effect.where, again, self._request_body)
            background.expect_polls(reply.id, call)
        elif self._status is None or self._status in (408, 409, 429) or self._status >= 500:
            if len(run.failed_calls) >= _MOST_FAILED:
                run.failed_calls.clear()
            run.failed_calls[self._caller] = (self.effect.id, self._request_body)
        self._request_body = b""
        self._replied(reply)

    def _replied(self, reply: Reply) -> None:
        """Get ready for the calls of the functions that a reply asks for."""
        run = self.effect.where.run
        if process.is_proxy:  # A poll. Those functions are in another process.
            return
        if run.asked or reply.tool_calls:
            asked_calls(run).replied(self.effect, reply, self._callers)
        if not reply.tool_calls and (spots := spot(reply.text)):
            self._mention(spots, lambda: reply)


class _ProxiedExchange(_ModelExchange):
    """A proxied program's model call. Its tools' steps begin and end by what the calls say."""

    def __init__(self, where: Where, fields: BeginFields, body: bytes) -> None:
        from playhead.runtime.proxied.tools import conversations

        self._conversations = conversations(where.run)
        self._asked = self._conversations.asking(where, fields["url"], fields["dialect"], body)
        self.may_be_refused = where.run.steered
        if self._asked.body is not body:
            self.changed_body = self._asked.body
        super().__init__(self._asked.conversation.where, fields, self._asked.body)

    def _replied(self, reply: Reply) -> None:
        self.effect.answer.wait()
        self._conversations.replied(self._asked, self.effect.id, reply)


def _is_a_stream(content_type: str) -> bool:
    return (
        "event-stream" in content_type or "eventstream" in content_type or "ndjson" in content_type
    )


def _caller(body: bytes) -> tuple[int, int]:
    """Return the current thread and task. An SDK retries from the same ones."""
    if process.is_proxy:  # There a retry may come on another connection.
        return 0, len(body)
    asyncio = sys.modules.get("asyncio")
    task = asyncio.current_task() if asyncio and asyncio._get_running_loop() else None
    return get_ident(), hash(task)
