"""Machines that push and pull, and a relay before the real server that can misbehave."""

import base64
import contextlib
import random
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
import zstandard
from click.testing import CliRunner
from recordings import call, leave_journal, recording

from harness.cli import Result
from playhead.archive.schema import metadata
from playhead.archive.store import Archive, RunFilter
from playhead.cli.main import main
from playhead.journal.frames import PREFIX_SIZE, content_size, unpack_frame
from playhead.workspace.location import Workspace

PREFIX = "/tools/playhead"


class Machine:
    """A workspace, and the real command line run in this process, which is quicker."""

    def __init__(self, path, env):
        self.workspace, self.env = Workspace(str(path)), {**env, "PLAYHEAD_DIR": str(path)}

    @property
    def archive(self):
        return Archive.open(self.workspace, warn=pytest.fail)

    def __call__(self, *args, exit=0, **env):
        env = {**self.env, **env}
        done = CliRunner().invoke(main, list(map(str, args)), env=env, catch_exceptions=False)
        result = Result(done.exit_code, done.stdout, done.stderr)
        assert result.exit_code == exit, result
        return result

    def ship(self, *flags, **options):
        return self("push", "--follow", "--once", "--json", *flags, **options).json

    def recorded(self, *recordings):
        return [leave_journal(self.workspace, each) for each in recordings]


def ids_in(archive):
    return sorted(run.id for run in archive.runs(RunFilter(limit=None)))


def elsewhere(playhead):
    return playhead.elsewhere(playhead.directory.with_name("elsewhere"))


def pieces_in(body):
    at = 0
    while at < len(body):
        prefix, start = body[at : at + PREFIX_SIZE], at + PREFIX_SIZE
        at = start + content_size(prefix)
        yield unpack_frame(prefix, body[start:at])


class Relay(ThreadingHTTPServer):
    """It serves the team under a path. `meddle(request, forward)` gives the answer, or None."""

    daemon_threads = True

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{PREFIX}"
        self.upstream = httpx.Client(base_url=upstream, verify=False, trust_env=False, timeout=120)
        self.pieces, self.answers = [], []  # What reached the server, and what it said.
        self.behave()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def behave(self):
        self.meddle = lambda request, forward: forward()

    def forward(self, request):
        self.pieces += pieces_in(request.content)
        self.answers.append(answer := self.upstream.send(request))
        return answer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.path.startswith(PREFIX)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = self.server.upstream.build_request(
            self.command, self.path.removeprefix(PREFIX), headers=self.headers.items(), content=body
        )
        answer = self.server.meddle(request, lambda: self.server.forward(request))
        if answer is not None:
            with contextlib.suppress(OSError):  # The client may have been killed.
                self.send_response_only(answer.status_code)
                for name, value in answer.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.content)

    do_POST = do_GET


class Project:
    """A new project on the server, with a machine that records and a laptop that reads."""

    def __init__(self, team, directory, monkeypatch):
        monkeypatch.chdir(directory)
        self.team, self.name = team, team.new_project()
        self.archive = team.archive(self.name)
        self.relay = Relay(team.url)
        self.env = {"PLAYHEAD_SERVER": self.relay.url, "PLAYHEAD_TOKEN": team.token(self.name)}
        self.host = Machine(directory / "host", self.env)
        reader = {**self.env, "PLAYHEAD_TOKEN": team.token(self.name, "reader")}
        self.laptop = Machine(directory / "laptop", reader)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.relay.shutdown()
        self.relay.server_close()

    @property
    def ids(self):
        return ids_in(self.archive)

    def sent(self):
        """The runs of the pieces that reached the server since this was last asked."""
        pieces, self.relay.pieces = self.relay.pieces, []
        return sorted(record["run"] for record, _ in pieces)

    def everything_stored(self):
        """Every value in the server's database, unpacked."""
        with self.team.database.reading() as tx:
            rows = [row for table in metadata.tables for row in tx.run(f"SELECT * FROM {table}")]
        return b"\n".join(_unpacked(value) for row in rows for value in row)


def _unpacked(value):
    if not isinstance(value, bytes):
        return str(value).encode(errors="replace")
    return zstandard.decompress(value) if value.startswith(zstandard.FRAME_HEADER) else value


def large(run_id):
    """A run of three pieces."""
    text = base64.b32encode(random.Random(1).randbytes(2_000_000)).decode().lower()
    return recording(run_id, call("read", {}, text))


@contextlib.contextmanager
def shipping(playhead, *flags):
    """A shipper in a process of its own. `said()` is its log."""
    with tempfile.NamedTemporaryFile("w", dir=playhead.directory.parent) as log:
        shipper = playhead.start("push", "--follow", *flags, stdout=log, stderr=log)
        shipper.said = Path(log.name).read_text
        try:
            yield shipper
        finally:
            shipper.kill()
            shipper.wait()
            print(shipper.said())
