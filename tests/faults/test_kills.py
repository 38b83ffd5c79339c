"""`kill -9` at 150 seeded moments: no finished step is lost, none is doubled, the archive opens."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from recordings import START, call, leave_journal, recording, refund

from harness import calls, says
from playhead.archive.store import Archive, RunFilter
from playhead.journal.frames import HEADER, pack_frame
from playhead.journal.reader import read_journal
from playhead.journal.recordings import write_recording
from playhead.workspace.location import Workspace

SEED = os.environ.get("PLAYHEAD_TEST_SEED", "0")
RECORDINGS, INGESTS, FIRST_INGESTS = 80, 50, 20


def killed(playhead, work, times, prepare=lambda directory, n: None):
    """The directories in which the work was cut short."""
    directories = [playhead.directory / f"try{n}" for n in range(-2, times)]
    for n, directory in enumerate(directories):
        directory.mkdir()
        prepare(directory, n)
    done = playhead("kills.py", work, SEED, *directories, command=(sys.executable,))
    assert done.stderr == ""
    assert int(done.stdout.split()[-1]) >= 0.9 * times
    return directories[2:]


def opened(directory):
    archive = Archive.open(Workspace(str(directory)), warn=pytest.fail)
    with closing(sqlite3.connect(directory / "archive.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert not list(directory.glob("journals/*.journal"))
    return archive


def test_a_killed_recording_has_each_result_that_the_program_saw(playhead, provider):
    def answer(received):
        turn = len(received.prompt.messages) // 2
        return calls("refund", turn=turn) if turn < 4 else says("Done.")

    provider.script(then=answer)
    directories = killed(playhead, "record", RECORDINGS)

    archive = opened(playhead.workspace)
    runs = {run.name: archive.load(run.id) for run in archive.runs(RunFilter(limit=None))}
    progress = set()
    for directory in directories:
        seen, run = playhead.lines(directory / "seen.txt"), runs.get(directory.name)
        steps = run.steps if run else ()
        finished = [
            s.detail.value if s.kind == "tool" else s.kind for s in steps if s.status == "ok"
        ]
        assert finished[: len(seen)] == seen
        assert len(steps) <= len(seen) + 1
        assert not run or (run.run.status != "running" and run.run.problems == ())
        progress.add(len(seen))
    assert progress >= set(range(7))


@pytest.mark.parametrize("is_first", [False, True])
def test_a_killed_ingest_is_taken_up_by_the_next(playhead, is_first):
    opened(playhead.workspace)
    made = [refund("r1"), refund("r2")]
    late = {"t": "run", "at": START + 99, "labels": {"stars": 1}}

    def prepare(directory, _):
        if not is_first:
            shutil.copy(playhead.workspace / "archive.db", directory)
        for each in made:
            leave_journal(Workspace(str(directory)), each)
        (directory / "journals/r1.w2.journal").write_bytes(HEADER + pack_frame(late))

    directories = killed(playhead, "open", FIRST_INGESTS if is_first else INGESTS, prepare)

    for archive in map(opened, directories):
        assert archive.count() == archive.count(RunFilter(text="went missing")) == 2
        assert archive.summary("r1").labels == {"stars": 1}
        assert [step.id for step in archive.load("r1").steps] == ["s1", "s2", "s3"]
        assert write_recording(archive.load("r2")) == write_recording(made[1])


def test_a_journal_that_is_cut_anywhere_in_its_last_frame_keeps_the_steps_before(tmp_path):
    made = recording("r", call("find", {}, "found"), call("pay", {}, "paid"), status="running")
    journal = write_recording(made)
    cuts = range(read_journal(journal[:-1]).size, len(journal) + 1)
    (tmp_path / "journals").mkdir()
    for cut in cuts:
        (tmp_path / f"journals/r{cut}.w.journal").write_bytes(journal[:cut])

    archive = opened(tmp_path)

    for cut in cuts:
        found = archive.load(f"r{cut}")
        last = "paid" if cut == len(journal) else None
        assert [step.detail.value for step in found.steps] == ["found", last]
        assert (found.run.status, found.run.problems) == ("interrupted", ())
