"""A throw-away MariaDB server on loopback and a Unix socket, from Debian's binaries."""

import getpass
import itertools
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from harness import debian
from harness.cli import wait_until
from harness.postgres import _run, free_port

_SERVER = Path("/usr/sbin/mariadbd")
# The server, and what building mysqlclient takes.
_PACKAGES = ("mariadb-server", "libmariadb-dev", "pkg-config", "gcc")
_OPTIONS = (
    "--innodb-log-file-size=4M",
    "--innodb-flush-log-at-trx-commit=0",
    "--skip-name-resolve",
)


@cache
def install():
    """Install the packages if they are missing."""
    tools = ("mariadb_config", "pkg-config", "gcc")
    debian.require(lambda: _SERVER.exists() and all(map(shutil.which, tools)), *_PACKAGES)


class MySQL:
    """As a context manager, it starts and cleans up. `root` has no password."""

    def __init__(self):
        self.port = None
        self._server = None
        self._names = itertools.count(1)
        self._directory = Path(tempfile.mkdtemp(prefix="playhead-mysql-"))  # A short path.
        self.socket = self._directory / "socket"

    def __enter__(self):
        try:
            install()
            data = f"--datadir={self._directory}/data"
            options = ["--no-defaults", data, f"--user={getpass.getuser()}", *_OPTIONS]
            _run("mariadb-install-db", *options, "--auth-root-authentication-method=normal")
            # Another worker may take a port between the probe and the start.
            if not any(self._start_on(free_port(), options) for _ in range(5)):
                raise RuntimeError(f"MariaDB did not start:\n{self._log()}")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._server:
            self._server.kill()
            self._server.wait(60)
        shutil.rmtree(self._directory)

    def _start_on(self, port, options):
        self.port = port
        where = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={self.socket}"]
        with open(self._directory / "log", "w") as log:
            self._server = subprocess.Popen([_SERVER, *options, *where], stdout=log, stderr=log)
        wait_until(lambda: self._server.poll() is not None or "ready for conn" in self._log())
        return self._server.poll() is None

    def _log(self):
        return (self._directory / "log").read_text()

    def new_database(self):
        """The name of an empty database."""
        name = f"test_{next(self._names)}"
        self.query("mysql", f"CREATE DATABASE {name}")
        return name

    def query(self, database, statement):
        """The rows, as lines of text with tabs between the columns."""
        client = ("mariadb", "--no-defaults", "-BN", "-uroot", f"--socket={self.socket}")
        return _run(*client, database, "-e", statement).splitlines()
