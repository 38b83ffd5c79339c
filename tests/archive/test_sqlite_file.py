"""The workspace's own file: who may read it, its size, its locks and its disk."""

import os
import random
import resource
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from pydoc_data.topics import topics

import pytest
from recordings import call, leave_journal, model, reading, recording, refund, user

from playhead.archive import sqlite
from playhead.archive.retention import Retention, collect
from playhead.archive.store import Archive, RunFilter
from playhead.journal.recordings import write_recording
from playhead.model.errors import PlayheadError
from playhead.redact.secrets import Secrets
from playhead.workspace.snapshots import Snapshots

OPEN = """
import sys
from playhead.archive.store import Archive
from playhead.workspace.location import Workspace
print(flush=True)
sys.stdin.readline()
Archive.open(Workspace(sys.argv[1]))
"""


def opener(workspace):
    """A process that has done its imports, and opens the archive when its stdin is closed."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-c", OPEN, workspace.path], **pipes)
    process.stdout.readline()
    return process


def assert_each_is_stored_once(workspace, made):
    archive = Archive.open(workspace, warn=pytest.fail)
    assert archive.count(RunFilter(text="went missing")) == archive.count() == len(made)
    for each in made:
        assert write_recording(archive.load(each.run.id)) == write_recording(each)
    assert os.listdir(workspace.journals) == []


def test_a_finished_journal_moves_into_an_owner_only_archive(workspace):
    leave_journal(workspace, refund())

    assert_each_is_stored_once(workspace, [refund()])
    assert os.stat(Path(workspace.path, "archive.db")).st_mode & 0o777 == 0o600


def test_processes_and_threads_can_create_and_fill_one_archive_at_once(workspace):
    made = [refund(f"r{n}") for n in range(25)]
    for each in made:
        leave_journal(workspace, each)
    processes, heard = [opener(workspace) for _ in range(3)], []

    with ThreadPoolExecutor(7) as pool:
        outputs = pool.map(lambda process: process.communicate(), processes)
        list(pool.map(lambda _: Archive.open(workspace, warn=heard.append), range(4)))

    assert [stderr for _, stderr in outputs] == [b""] * 3
    assert heard == []
    assert_each_is_stored_once(workspace, made)


def test_a_reader_that_is_killed_loses_nothing_and_doubles_nothing(workspace):
    made = [recording(f"r{n}", call("find", {}, "went missing")) for n in range(150)]
    for each in made:
        leave_journal(workspace, each)

    for left in (151, 120, 80):
        with opener(workspace) as process:
            process.stdin.close()
            while process.poll() is None and (
                len(os.listdir(workspace.journals)) >= left
                or not Path(workspace.path, "archive.db").exists()
            ):
                time.sleep(0.001)
            process.kill()

    assert_each_is_stored_once(workspace, made)


def test_a_locked_archive_shows_what_it_has_and_keeps_the_rest(
    on_sqlite, workspace, warnings, monkeypatch
):
    monkeypatch.setattr(sqlite, "_PATIENCE_S", 0.01)
    on_sqlite.add(refund("old"))
    leave_journal(workspace, refund("new"))

    with closing(sqlite3.connect(Path(workspace.path, "archive.db"))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert [run.id for run in Archive.open(workspace, warn=warnings.append).runs()] == ["old"]

    assert len(warnings) == 1 and "locked" in warnings[0]
    assert Archive.open(workspace).count() == 2


@pytest.mark.parametrize("room", [0, 40_000])
def test_a_full_disk_shows_what_is_stored_and_loses_nothing(on_sqlite, workspace, room):
    on_sqlite.add(refund("old"))
    leave_journal(workspace, refund("new"))

    done = subprocess.run(
        [sys.executable, "-B", "-m", "playhead", "list"],
        env={"PLAYHEAD_DIR": workspace.path},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
        check=True,
    )

    assert "old" in done.stdout and "disk has room" in done.stderr
    assert Archive.open(workspace).count() == 2


def test_a_workspace_that_cannot_be_read_is_not_taken_for_an_empty_one(workspace):
    Path(workspace.path).write_text("a file")

    with pytest.raises(PlayheadError, match="Cannot"):
        Archive.open(workspace)


@pytest.mark.parametrize(("stored", "waiting"), [(1, 0), (1, 1), (0, 1)])
def test_a_read_only_workspace_is_shown_and_left_untouched(workspace, monkeypatch, stored, waiting):
    if stored:
        Archive.open(workspace).add(refund("old"))
    if waiting:
        leave_journal(workspace, refund("new"))
    files = Path(workspace.path).rglob
    before = {path: path.is_file() and path.read_bytes() for path in files("*")}
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions would not stop root.

    archive = Archive.open(workspace, warn=pytest.fail)

    assert archive.count(RunFilter(text="went missing")) == stored + waiting
    assert len(archive.load(archive.resolve("last")).steps) == 3
    with pytest.raises(PlayheadError, match="read-only"):
        archive.label(archive.resolve("last"), None, {"a": 1})
    assert {path: path.is_file() and path.read_bytes() for path in files("*")} == before


def test_two_hundred_turns_of_two_kilobytes_take_under_a_megabyte(workspace):
    words, rng = " ".join(topics.values()).split(), random.Random(0)
    pages = [" ".join(rng.choices(words, k=400))[:2000] for _ in range(200)]
    leave_journal(workspace, reading("long", pages))

    archive = Archive.open(workspace)

    assert archive.count(RunFilter(text=" ".join(pages[150].split()[5:15]))) == 1
    assert sum(path.stat().st_size for path in Path(workspace.path).rglob("*")) < 1_000_000


def test_an_image_that_is_sent_twenty_times_is_stored_once(on_sqlite, workspace):
    url = "data:image/png;base64," + random.Random(0).randbytes(500_000).hex()
    opening = user([{"type": "image_url", "image_url": {"url": url}}])
    steps = [model([opening, *(user(f"Again {n}") for n in range(turn))]) for turn in range(20)]

    on_sqlite.add(recording("r1", *steps))

    assert (
        on_sqlite.load("r1").steps[-1].detail.asked.body.read()
        == steps[-1].detail.asked.body.read()
    )
    assert Path(workspace.path, "archive.db").stat().st_size < len(url)


def test_a_gc_that_is_cut_off_leaves_no_snapshot_of_a_deleted_run(
    on_sqlite, workspace, tmp_path, monkeypatch
):
    (directory := tmp_path / "files").mkdir()
    (directory / "note.txt").write_text("private")
    on_sqlite.add(recording("r1", user="u1"))
    snapshots = Snapshots(workspace)
    tree = snapshots.take(str(directory), "r1", Secrets()).tree
    monkeypatch.setattr(on_sqlite, "compact", sys.exit)

    with pytest.raises(SystemExit):
        collect(on_sqlite, Retention(user="u1"))

    assert (on_sqlite.count(), snapshots.has(tree)) == (0, False)


def test_only_the_queue_which_needs_postgresql_uses_what_sqlite_gained_in_3_35():
    package = Path(sqlite.__file__).parents[1]

    users = {each.parent for each in package.rglob("*.py") if "RETURNING" in each.read_text()}

    assert users == {package / "team" / "server" / "queue"}
