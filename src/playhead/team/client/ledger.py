"""What each server has acknowledged: `pushed.db` in the workspace.

It is written after the server has answered, so a crash can only make a run go twice, and the
server keeps a run once.

`user_version` is its version. `redaction` holds the key that numbers placeholders. `destinations`
has a row for each server and project, with how far the archive's changes have been read. `runs` has
what became of each run there: `begun`, `sent`, `left_out` or `refused`.
"""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Literal, NamedTuple

from playhead.archive.database import DatabaseFailure
from playhead.model.errors import PlayheadError
from playhead.team.client.local import Place
from playhead.workspace.location import Workspace

FILE_NAME = "pushed.db"
VERSION = 1
_PRUNE_EVERY_S = 86_400
_TABLES = (
    "CREATE TABLE redaction (key BLOB NOT NULL)",
    "CREATE TABLE destinations (key INTEGER PRIMARY KEY, server TEXT NOT NULL,"
    " project TEXT NOT NULL, place TEXT NOT NULL DEFAULT '{}', pruned_at REAL,"
    " UNIQUE (server, project))",
    "CREATE TABLE runs (destination INTEGER NOT NULL, id TEXT NOT NULL, state TEXT, version TEXT,"
    " pending INTEGER NOT NULL, PRIMARY KEY (destination, id)) WITHOUT ROWID",
    "CREATE INDEX pending_runs ON runs (destination, id) WHERE pending",
)

# `begun`: the server has a copy from before the run's end.
State = Literal["begun", "sent", "left_out", "refused"]


class LedgerEntry(NamedTuple):
    """What the ledger says about one run."""

    state: State | None = None
    version: str | None = None  # Of the run when that was settled.


def redaction_key(workspace: Workspace) -> bytes:
    """Return the workspace's secret key for numbering placeholders, creating it if needed.

    A read-only workspace that has none gets a new random key each time.
    """
    path = os.path.join(workspace.path, FILE_NAME)
    if not os.path.exists(path) and not os.access(workspace.path, os.W_OK):
        return os.urandom(32)
    with closing(_opened(path)) as connection, _explained(path):
        return bytes(connection.execute("SELECT key FROM redaction").fetchone()[0])


class Ledger:
    """Records which runs have been sent to one project on one server.

    A *pending* run is one that the shipper has to look at, even if it has no journal.
    """

    def __init__(self, workspace: Workspace, server: str, project: str) -> None:
        self._path = os.path.join(workspace.path, FILE_NAME)
        self._connection = _opened(self._path)
        with self._writing() as connection:
            named = (server, project)
            connection.execute(
                "INSERT OR IGNORE INTO destinations (server, project) VALUES (?, ?)", named
            )
            query = "SELECT key FROM destinations WHERE server = ? AND project = ?"
            self.destination: int = connection.execute(query, named).fetchone()[0]

    def close(self) -> None:
        self._connection.close()

    def entry(self, run_id: str) -> LedgerEntry:
        """Return a run's entry, which is empty if the run is unknown."""
        query = "SELECT state, version FROM runs WHERE destination = ? AND id = ?"
        return LedgerEntry(*next(iter(self._rows(query, run_id)), ()))

    def pending(self) -> list[str]:
        """Return the ids of the pending runs."""
        query = "SELECT id FROM runs INDEXED BY pending_runs WHERE destination = ? AND pending"
        return [str(run_id) for (run_id,) in self._rows(query)]

    def place(self) -> Place:
        """Return how far the archive's changes have been read."""
        ((text,),) = self._rows("SELECT place FROM destinations WHERE key = ?")
        return {table: list(map(tuple, anchors)) for table, anchors in json.loads(text).items()}

    def advance(self, place: Place, changed: Iterable[str]) -> None:
        """Save how far the changes have been read, and mark the changed runs as pending."""
        with self._writing() as connection:
            connection.executemany(
                "INSERT INTO runs (destination, id, pending) VALUES (?, ?, 1)"
                " ON CONFLICT (destination, id) DO UPDATE SET pending = 1",
                ((self.destination, run_id) for run_id in changed),
            )
            query = "UPDATE destinations SET place = ? WHERE key = ?"
            connection.execute(query, (json.dumps(place), self.destination))

    def settle(self, entries: Mapping[str, LedgerEntry]) -> None:
        """Save the entries of runs. Only those in the state `begun` stay pending."""
        with self._writing() as connection:
            connection.executemany(
                "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)",
                ((self.destination, run, *e, e.state == "begun") for run, e in entries.items()),
            )

    def forget(self, run_ids: Iterable[str]) -> None:
        """Delete the entries of runs."""
        with self._writing() as connection:
            query = "DELETE FROM runs WHERE destination = ? AND id = ?"
            connection.executemany(query, ((self.destination, run_id) for run_id in run_ids))

    def reopen(self, *, all_runs: bool) -> None:
        """Make refused runs pending again, or every run with `all_runs`."""
        with self._writing() as connection:
            here = (self.destination,)
            connection.execute(
                "UPDATE runs SET pending = 1, version = NULL"
                " WHERE destination = ? AND state = 'refused'",
                here,
            )
            if all_runs:
                connection.execute("UPDATE runs SET pending = 1 WHERE destination = ?", here)

    def is_due_for_pruning(self, now: float) -> bool:
        ((at,),) = self._rows("SELECT pruned_at FROM destinations WHERE key = ?")
        return at is None or abs(now - at) > _PRUNE_EVERY_S

    def prune(self, kept: Collection[str], now: float) -> None:
        """Forget the runs that are not in `kept`, because they have left the workspace."""
        ids = self._rows("SELECT id FROM runs WHERE destination = ?")
        self.forget(run_id for (run_id,) in ids if run_id not in kept)
        with self._writing() as connection:
            query = "UPDATE destinations SET pruned_at = ? WHERE key = ?"
            connection.execute(query, (now, self.destination))

    def _rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with _explained(self._path):
            return self._connection.execute(query, (self.destination, *values)).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with _explained(self._path), self._connection:
            yield self._connection


def _opened(path: str) -> sqlite3.Connection:
    with _explained(path):
        if not os.path.exists(path):
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        connection = sqlite3.connect(path, timeout=60, isolation_level="IMMEDIATE")
        if not _version(connection):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                if not _version(connection):
                    _create(connection)
        if (version := _version(connection)) > VERSION:
            raise PlayheadError(
                f"{path} has format version {version}; this Playhead reads up to {VERSION}.",
                "A newer Playhead wrote it. Upgrade Playhead to read it.",
            )
    return connection


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _create(connection: sqlite3.Connection) -> None:
    for statement in _TABLES:
        connection.execute(statement)
    connection.execute("INSERT INTO redaction VALUES (?)", (os.urandom(32),))
    connection.execute(f"PRAGMA user_version = {VERSION}")


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if type(error) is sqlite3.DatabaseError:
            hint = "Delete it. The runs are then offered again, and the server keeps each once."
            raise PlayheadError(f"{path} is damaged: {error}.", hint) from None
        hint = "Check that the disk has room, and that you may write there."
        raise DatabaseFailure(f"Cannot use {path}: {error}.", hint) from None
