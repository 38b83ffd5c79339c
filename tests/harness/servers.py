"""A web server that runs under `playhead run` for as long as a `with` block lasts."""

import contextlib
import os
import signal
import socket
import subprocess

import httpx

from harness.cli import wait_until
from harness.postgres import free_port


@contextlib.contextmanager
def serving(playhead, command):
    """Gives a client. In the command, `{port}` stands for a free port."""
    port, log = free_port(), playhead.directory.parent / "server.log"
    words = command.format(port=port).split()
    with open(log, "w") as output:
        streams = {"stdout": output, "stderr": subprocess.STDOUT}
        server = playhead.start("run", "--", *words, start_new_session=True, **streams)
    try:
        wait_until(lambda: server.poll() is not None or listens(port), seconds=200)
        assert server.poll() is None, log.read_text()
        options = {"timeout": 200, "verify": False, "trust_env": False}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", **options) as client:
            yield client
        wait_until(lambda: not playhead.runs(status="running"))
    finally:
        with contextlib.suppress(ProcessLookupError):  # The group is the server and its workers.
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
        print(log.read_text())


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def run_of(response):
    return response.headers["X-Playhead-Run"]


def settled(playhead, run):
    """A response can reach the client a moment before its run has ended."""
    wait_until(lambda: playhead.show(run).status != "running")
    return playhead.show(run)
