import shutil
import signal
from pathlib import Path

import httpx

from harness import says
from harness.cli import wait_until
from harness.postgres import free_port
from harness.servers import listens

SERVER = """
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from assistant import Assistant

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        Assistant().ask("Hi")
        self.send_response(204)
        self.end_headers()

try:
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
except KeyboardInterrupt:
    pass
"""


def test_a_host_that_is_not_known_is_stopped_with_a_reason(playhead, provider):
    shutil.copy(Path(__file__).with_name("programs") / "assistant.py", playhead.directory)
    playhead.write("server.py", SERVER)
    provider.script(says("Hello."))
    port = free_port()
    with playhead.start("run", "server.py", port) as server:
        wait_until(lambda: listens(port))
        httpx.get(f"http://127.0.0.1:{port}", trust_env=False, timeout=100)
        server.send_signal(signal.SIGINT)
        server.communicate()
    assert playhead.show().status == "ok"

    refused = playhead.replay(exit=2).stderr

    assert f"listens on port {port} for a client" in refused and "@playhead.record" in refused
