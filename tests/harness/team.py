"""A team server in processes of its own, on a database that the test can also read."""

import hashlib
import itertools
import subprocess
from functools import cache

import httpx

from harness.cli import COMMAND
from playhead.archive.store import Archive
from playhead.exporters import bundle
from playhead.journal.frames import pack_frame
from playhead.team.server import tokens
from playhead.team.server.app import open_database

_numbers = itertools.count(1)


class Team:
    """Starting one takes seconds, so tests share it, and each takes a `new_project()`."""

    def __init__(self, directory, db, *options, env=None):
        self.db, self.url, self.process = db, None, None
        self.database = open_database(db)
        self.log = directory / f"server-{next(_numbers)}.log"
        self._options, self._env = options, {"HOME": str(directory), **(env or {})}
        self.token = cache(self.new_token)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        if self.database.is_postgres:
            self.database.close()

    def start(self):
        """After `kill`, it comes back at the same address."""
        if self.process and self.process.poll() is None:
            return
        port = self.url.rpartition(":")[2] if self.url else "0"
        command = [COMMAND, "serve", "--db", self.db, "--port", port, *map(str, self._options)]
        with open(self.log, "a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen(command, env=self._env, text=True, **streams)
        with self.process.stdout:
            self.url = self.process.stdout.readline().strip()
        assert self.url, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def new_project(self):
        return f"project-{next(_numbers)}"

    def new_token(self, project, role="writer"):
        """`token` gives the same one each time."""
        return tokens.create(self.database, project, role, "", "a test")["token"]

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        options = {"timeout": 120, "verify": False, "trust_env": False}
        return httpx.Client(base_url=self.url, headers=headers, **options)

    def env(self, token):
        return {"PLAYHEAD_SERVER": self.url, "PLAYHEAD_TOKEN": token}

    def archive(self, project):
        return Archive(self.database, None, project=project)


def piece(recording, extent=None, start=0, end=None):
    """A frame for `POST /v1/runs`."""
    (data,) = bundle.write([recording])
    record = {"run": recording.run.id, "digest": hashlib.sha256(data).hexdigest()}
    return pack_frame(
        record | {"size": len(data), "start": start, "extent": extent}, data[start:end]
    )


def push(client, *pieces):
    """The state of each."""
    answer = client.post("/v1/runs", content=b"".join(pieces))
    assert answer.status_code == 200, answer.text
    return [each["state"] for each in answer.json()["runs"]]
