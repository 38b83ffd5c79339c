"""A provider that asks for the next page at once. It reads only the end of each request.

It also takes OTLP traces and drops them. A GET gives what has come since the last one.
"""

import json
import re
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

received = Counter()


def _reply(kind, number, **choice):
    reply = {"id": f"reply_{number}", "object": kind, "created": 0, "model": "gpt-4o-mini"}
    return {**reply, "choices": [{"index": 0, **choice}]}


def _events(number, call):
    deltas = [{"role": "assistant", "content": word} for word in ("I ", "will ", "read ", "on")]
    choices = [{"delta": delta} for delta in (*deltas, {"tool_calls": [{"index": 0, **call}]})]
    for choice in (*choices, {"delta": {}, "finish_reason": "tool_calls"}):
        yield f"data: {json.dumps(_reply('chat.completion.chunk', number, **choice))}\n\n".encode()
    yield b"data: [DONE]\n\n"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self):
        self._send({name: received.pop(name, 0) for name in ("calls", "trace_bytes")})

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/traces"):
            received["trace_bytes"] += len(request)
            return self._send({})
        received["calls"] += 1
        pages = re.findall(rb"\[page (\d+)\]", request[-400:])
        number = int(pages[-1]) + 1 if pages else 0
        function = {"name": "read_page", "arguments": json.dumps({"number": number})}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        if request.endswith(b'"stream":true}'):
            return self._stream(_events(number, call))
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
        finish = "tool_calls"
        if b'"tools"' not in request[-400:]:
            message, finish = {"role": "assistant", "content": str(number)}, "stop"
        reply = _reply("chat.completion", number, finish_reason=finish, message=message)
        tokens = len(request) // 4
        usage = {"prompt_tokens": tokens, "completion_tokens": 9, "total_tokens": tokens + 9}
        return self._send({**reply, "usage": usage})

    def _send(self, document):
        body = json.dumps(document).encode()
        self._begin("application/json", "Content-Length", str(len(body)))
        self.wfile.write(body)

    def _stream(self, events):
        self._begin("text/event-stream", "Transfer-Encoding", "chunked")
        for event in (*events, b""):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))

    def _begin(self, content_type, *framing):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header(*framing)
        self.end_headers()

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


if __name__ == "__main__":
    with Server(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
