"""A throw-away PostgreSQL cluster on loopback, from Debian's binaries."""

import contextlib
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from harness import debian
from harness.cli import wait_until

_HOME = Path("/usr/lib/postgresql")
# Nothing here has to outlive the machine, and a killed server loses nothing that it has written.
_OPTIONS = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off"}


@cache
def binaries():
    """The directory of the newest server, which is installed if there is none."""
    debian.require(_installed, "postgresql")
    return _installed()[-1].parent


def _installed():
    return sorted(_HOME.glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))


def _run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    """Each has a directory and a port of its own. As a context manager, it starts and cleans up."""

    def __init__(self, **settings):
        self.port = None
        self._settings = _OPTIONS | settings
        self._server = None
        self._names = itertools.count(1)
        # Not under pytest's directory, which only its owner can enter.
        self._directory = Path(tempfile.mkdtemp(prefix="playhead-postgres-"))
        self._as_owner = {"cwd": self._directory}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            owner = pwd.getpwnam("nobody")
            os.chown(self._directory, owner.pw_uid, owner.pw_gid)
            self._as_owner |= {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []}

    def __enter__(self):
        try:
            options = "-D data -U postgres -A trust -E UTF8 --locale=C.UTF-8 --no-sync"
            _run(binaries() / "initdb", *options.split(), **self._as_owner)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._end(signal.SIGQUIT)
        shutil.rmtree(self._directory)

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{next(self._names)}"
        self.query(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def url_of(self, database):
        return self.url(database.place.split()[-1])

    def query(self, url, statement):
        """The rows, as lines of text with `|` between the columns."""
        return _run(binaries() / "psql", "-XAtq", "-d", url, "-c", statement).splitlines()

    def dump(self, url):
        """Every table, row and sequence, as text to compare."""
        lines = _run(binaries() / "pg_dump", "-d", url).splitlines()
        return [line for line in lines if not line.startswith(("\\restrict", "\\unrestrict"))]

    def start(self):
        """After `stop` or `kill`, it comes back on the same port with the same data."""
        # Another worker may take a port between the probe and the start.
        for port in [self.port] if self.port else (free_port() for _ in range(5)):
            if self._start_on(port):
                self.port = port
                return
        raise RuntimeError(f"PostgreSQL did not start:\n{(self._directory / 'log').read_text()}")

    def _start_on(self, port):
        options = [f"--{name}={value}" for name, value in {**self._settings, "port": port}.items()]
        (self._directory / "data" / "postmaster.pid").unlink(missing_ok=True)
        with open(self._directory / "log", "a") as log:
            command = [binaries() / "postgres", "-D", "data", *options]
            self._server = subprocess.Popen(command, stdout=log, stderr=log, **self._as_owner)
        wait_until(lambda: self._server.poll() is not None or self._is_ready())
        return self._server.poll() is None

    def _is_ready(self):
        with contextlib.suppress(FileNotFoundError):
            return "\nready" in (self._directory / "data" / "postmaster.pid").read_text()

    def stop(self):
        """A clean shutdown, which ends open connections."""
        self._end(signal.SIGINT)

    def kill(self):
        """A crash: every process goes at once, and the next start has to recover."""
        self._server.send_signal(signal.SIGSTOP)  # So that it starts no more children.
        pid = self._server.pid
        children = [each for each in Path("/proc").glob("[0-9]*") if _stat(each)[1] == str(pid)]
        for child in children:
            os.kill(int(child.name), signal.SIGKILL)
        wait_until(lambda: all(_stat(child)[0] == "Z" for child in children))
        self._end(signal.SIGKILL)

    def restart(self):
        self.stop()
        self.start()

    def _end(self, number):
        if self._server and self._server.poll() is None:
            self._server.send_signal(number)
            self._server.wait(60)


def _stat(process):
    """The state and the parent's id."""
    try:
        return (process / "stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return ["Z", ""]
