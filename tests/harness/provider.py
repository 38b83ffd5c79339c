"""A scripted model provider on loopback. It speaks every dialect, and is any other service too."""

import itertools
import json
import re
import sys
import threading
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playhead import dialects
from playhead.model.http import Body, Request
from playhead.model.messages import Reply, Text, ToolCall, Usage

_call_ids = itertools.count(1)


@dataclass
class Raw:
    """A response, byte for byte. A chunk may be a function, which is called in place of sending."""

    body: bytes | list = b""
    status: int = 200
    headers: dict = field(default_factory=lambda: {"content-type": "application/json"})


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes
    request: Request

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def prompt(self):
        return dialects.read_prompt(self.request)


def says(text, **fields):
    return Reply(parts=(Text(text),), finish="stop", **fields)


def calls(*asked, **arguments):
    """`calls("refund", amount=5)`, or several at once as `calls(("a", {...}), ("b", {...}))`."""
    pairs = [(asked[0], arguments)] if isinstance(asked[0], str) else asked
    parts = tuple(ToolCall(f"call_{next(_call_ids)}", name, given) for name, given in pairs)
    return Reply(parts=parts, finish="tool_calls")


def rate_limited():
    headers = {"content-type": "application/json", "retry-after-ms": "20"}
    return Raw(b'{"error": {"message": "Slow down.", "type": "rate_limit_error"}}', 429, headers)


class Provider:
    """A turn of the script is a Reply, a Raw, or a function from the `Received` to one of them."""

    def __init__(self):
        self.received = []
        self.services = {}  # By path: a turn. Any other path answers with a count.
        self._turns, self._default = [], None
        self._threads = {}  # Anthropic's, by the id of the latest reply.
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *turns, then=None):
        """Answer the next model calls with these turns, and any after them with `then`."""
        self._turns, self._default = list(turns), then
        self.received.clear()

    @property
    def model_calls(self):
        return [each for each in self.received if each.request.dialect]

    def hits(self, path):
        return [each for each in self.received if each.path.partition("?")[0] == path]

    def serve(self, connection):
        """Answer the requests on a connection that was made some other way."""
        self._server.finish_request(connection, ("127.0.0.1", 0))

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, received):
        self.received.append(received)
        thread = self._resume(received)
        if received.request.dialect:
            turn = self._turns.pop(0) if self._turns else self._default
        else:
            counted = Raw(json.dumps({"n": len(self.hits(received.path))}).encode())
            turn = self.services.get(received.path.partition("?")[0], counted)
        turn = turn(received) if callable(turn) else turn
        if turn is None:
            return Raw(b'{"error": {"message": "The script has no more turns."}}', 400)
        if thread and not isinstance(turn, Raw):
            turn = replace(turn, id=f"msg_{next(_call_ids)}")
            asked = replace(received.request, body=Body(json.dumps({"messages": []}).encode()))
            content = json.loads(dialects.write_reply(asked, turn).body.read())["content"]
            said = {"role": "assistant", "content": content}
            self._threads[turn.id] = {**thread, "messages": [*thread["messages"], said]}
        return turn if isinstance(turn, Raw) else written(received, turn)

    def _resume(self, received):
        """Put what a thread holds into the prompt. Like a real one, it goes on only once."""
        if received.request.dialect != "anthropic_messages" or b'"thread"' not in received.body:
            return None
        whole = received.json
        if name := whole.get("thread", {}).get("previous_message_id"):
            held = self._threads.pop(name)
            whole = {**held, **whole, "messages": held["messages"] + whole["messages"]}
            received.request = replace(received.request, body=Body(json.dumps(whole).encode()))
        return whole if "thread" in whole else None


def written(received, reply):
    """The reply as the provider would send it for this request."""
    usage = reply.usage if reply.usage != Usage() else Usage(input_tokens=20, output_tokens=5)
    reply = replace(reply, usage=usage, model=reply.model or received.prompt.model)
    response = dialects.write_reply(received.request, reply)
    # A fork leaves out the ids that Playhead made up, and these stand for the provider's own.
    data = re.sub(rb'(id":"\w*?)playhead_', rb"\1provider_", response.body.read())
    ends = list(itertools.accumulate(response.chunks))
    chunks = [data[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    return Raw(chunks or data, headers=dict(response.headers))


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # A program may hang up.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        body = self._read_body()
        url = self.server.provider.url + self.path
        dialect = dialects.recognize(self.command, url, body)
        request = Request(method=self.command, url=url, body=Body(body), dialect=dialect)
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.provider.answer(Received(self.command, self.path, headers, body, request))
        self.send_response(raw.status)
        for name, value in raw.headers.items():
            self.send_header(name, value)
        if isinstance(raw.body, bytes):
            self.send_header("Content-Length", str(len(raw.body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else raw.body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in [*raw.body, b""]:
            if callable(chunk):
                chunk()
            else:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    def _read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = do_PATCH = _serve

    def log_message(self, *args):
        pass
