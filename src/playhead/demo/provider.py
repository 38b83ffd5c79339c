"""A scripted provider on loopback. It is no model: a function decides what it says."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from playhead import dialects
from playhead.model.http import Body, Request
from playhead.model.messages import Prompt, Reply, Usage

_BYTES_PER_TOKEN = 4
SHARED = "SCRIPTED_PROVIDER_URL"  # One that runs already, so that `blame` can call it too.


class ScriptedProvider:
    """A context manager. `env` points the SDKs at it, and gives them a key that is no key."""

    def __init__(self, answer: Callable[[Prompt], Reply], port: int = 0) -> None:
        self.calls = 0
        self._answer = answer
        provider = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                provider._serve(self)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.url = os.environ.get(SHARED) or f"http://127.0.0.1:{self._server.server_port}"
        self.env = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "scripted"),
        }

    def __enter__(self) -> ScriptedProvider:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, handler: BaseHTTPRequestHandler) -> None:
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        url = self.url + handler.path
        request = Request(url=url, body=Body(body), dialect=dialects.recognize("POST", url, body))
        if request.dialect is None:
            handler.send_error(404, "The scripted provider answers only model calls")
            return
        self.calls += 1
        prompt = dialects.read_prompt(request)
        reply = self._answer(prompt)
        usage = Usage(
            input_tokens=len(body) // _BYTES_PER_TOKEN,
            output_tokens=len(repr(reply.parts)) // _BYTES_PER_TOKEN,
        )
        reply = replace(reply, model=reply.model or prompt.model, usage=usage)
        response = dialects.write_reply(request, reply)
        handler.send_response(200)
        handler.send_header("Content-Type", response.content_type)
        handler.send_header("Content-Length", str(response.body.size))
        handler.end_headers()
        handler.wfile.write(response.body.read())
