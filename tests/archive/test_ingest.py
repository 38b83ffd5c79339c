import os
from pathlib import Path

import pytest
from recordings import START, leave_journal, refund

from playhead.archive.store import RunFilter
from playhead.journal.files import JournalFile
from playhead.journal.frames import HEADER, MAGIC, pack_frame
from playhead.journal.recordings import write_recording


def write(workspace, run_id, *records):
    journal = JournalFile(workspace.journals, run_id)
    for record in records:
        journal.write(pack_frame(record))
    return journal


def test_a_journal_that_was_stored_but_not_deleted_is_not_stored_twice(archive, workspace):
    leave_journal(workspace, refund())
    archive.ingest()
    leave_journal(workspace, refund())
    archive.ingest()

    assert archive.count(RunFilter(text="went missing")) == archive.count() == 1
    assert write_recording(archive.load(refund().run.id)) == write_recording(refund())
    assert os.listdir(workspace.journals) == []


def test_a_growing_journal_is_followed_whatever_byte_it_has_reached(archive, workspace, warnings):
    made = refund(status="running", ended_at=None)
    data = write_recording(made)[len(HEADER) :]
    journal = JournalFile(workspace.journals, made.run.id)
    counts = []
    for at in range(0, len(data), 211):
        journal.write(data[at : at + 211])
        archive.ingest()
        counts += [run.step_count for run in archive.runs(RunFilter(status="running"))]
    journal.write(pack_frame({"t": "run", "at": START + 9, "status": "ok"}))
    journal.close()
    archive.ingest()

    assert list(dict.fromkeys(counts)) == [0, 1, 2, 3]
    assert [run.status for run in archive.runs(RunFilter(text="went missing"))] == ["ok"]
    assert (os.listdir(workspace.journals), warnings) == ([], [])


@pytest.mark.parametrize("removed", [False, True])
def test_a_run_is_interrupted_once_its_writer_is_gone(archive, workspace, removed):
    begin = {"t": "begin", "id": "a", "kind": "tool", "name": "pay", "at": 2}
    journal = write(workspace, "r1", {"t": "run", "started_at": 1}, begin)
    archive.ingest()
    assert archive.summary("r1").status == archive.load("r1").run.status == "running"

    journal.close()
    if removed:
        os.unlink(journal.path)
    archive.ingest()

    assert archive.summary("r1").status == archive.load("r1").run.status == "interrupted"
    assert archive.load("r1").steps[0].status == "incomplete"


def test_a_late_journal_adds_its_steps_and_labels(archive, workspace):
    leave_journal(workspace, refund("r1"))
    archive.ingest()
    archive.label("r1", "s2", {"bad": True})
    begin = {"t": "begin", "id": "child", "kind": "tool", "name": "audit", "at": START + 0.5}
    write(workspace, "r1", begin, {"t": "run", "at": START + 99, "labels": {"stars": 1}}).close()
    archive.ingest()

    stored = archive.stored("r1")
    assert [step.id for step in stored.recording.steps] == ["child", "s1", "s2", "s3"]
    assert (stored.summary.status, stored.summary.labels) == ("ok", {"stars": 1})
    assert stored.step_labels == {"s2": {"bad": True}}
    assert archive.count(RunFilter(tool="audit", labels=(("stars", 1), ("bad", True)))) == 1


def test_a_label_for_an_unknown_run_makes_no_run_and_waits_for_it(archive, workspace):
    write(workspace, "r1", {"t": "run", "at": START + 99, "labels": {"stars": 1}}).close()
    archive.ingest()
    assert archive.runs() == []

    assert archive.add(refund("r1"))
    assert archive.summary("r1").labels == {"stars": 1}


def test_a_damaged_journal_gives_its_sound_steps_and_is_set_aside(archive, workspace, warnings):
    path = leave_journal(workspace, refund("bad"), change=lambda d: d.replace(b"Sorry", b"Worry"))
    damaged = path.read_bytes()
    archive.ingest()

    assert [step.status for step in archive.load("bad").steps] == ["ok", "ok", "incomplete"]
    assert "damaged" in archive.summary("bad").problems[0]
    assert archive.load("bad").run.problems == archive.summary("bad").problems
    assert Path(workspace.path, "damaged", path.name).read_bytes() == damaged
    assert len(warnings) == 1
    assert "checksum" in warnings[0] and "playhead show bad" in warnings[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (MAGIC + b"002\nwhatever", "Upgrade Playhead"),
        (HEADER + pack_frame({"t": "begin"}), "KeyError"),
    ],
)
def test_a_journal_that_cannot_be_read_stays_and_hides_no_other(
    archive, workspace, warnings, data, cause
):
    path = leave_journal(workspace, refund("a"), change=lambda _: data)
    leave_journal(workspace, refund("b"))

    archive.ingest()
    archive.ingest()

    assert [run.id for run in archive.runs()] == ["b"]
    assert path.read_bytes() == data
    assert len(warnings) == 1 and cause in warnings[0]
