"""People keep recordings for years, so every released format has a sample that must still open."""

import shutil
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest
from formats.sample import RUN_ID, TRACE_ID, received_spans, sample

from playhead.archive.database import REVISIONS
from playhead.archive.store import Archive, RunFilter
from playhead.journal.frames import VERSION
from playhead.journal.recordings import read_recording, write_recording
from playhead.model.http import Body
from playhead.server.otlp import receive
from playhead.service.refresh import refreshed
from playhead.workspace.location import Workspace

HERE = Path(__file__).parent


def comparable(value):
    if isinstance(value, Body):
        return value.read()
    if is_dataclass(value):
        return {field.name: comparable(getattr(value, field.name)) for field in fields(value)}
    return list(map(comparable, value)) if isinstance(value, tuple) else value


def test_a_recording_reads_back_from_its_journal_with_every_field():
    assert comparable(read_recording(RUN_ID, [write_recording(sample())])) == comparable(sample())


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_journal_of_each_version_opens_whole(version):
    data = (HERE / f"journal-v{version}.journal").read_bytes()

    assert b'"pieces":[[' in data  # It has a delta.
    assert comparable(read_recording(RUN_ID, [data])) == comparable(sample())


@pytest.mark.parametrize("revision", REVISIONS)
def test_an_archive_of_each_version_opens_whole(revision, tmp_path):
    shutil.copyfile(HERE / f"archive-{revision}.db", tmp_path / "archive.db")

    archive = refreshed(Archive.open(Workspace(str(tmp_path)), warn=pytest.fail))

    stored = archive.stored(archive.resolve("last"))
    assert comparable(stored.recording) == comparable(sample())
    assert stored.summary.labels == {"stars": 2, "verdict": "wrong"}
    assert stored.step_labels == {"s3": {"cause": True}}
    assert stored.summary.cost_usd == pytest.approx(0.0007)
    assert [each.context_tokens for each in stored.figures.values()] == [100, 100]
    wanted = RunFilter(text="退款", tool="refund", model="gpt-4o", tags=(("env", "test"),))
    assert archive.runs(wanted) == [stored.summary]
    archive.delete(RUN_ID)
    assert archive.count(RunFilter(text="退款")) == 0


@pytest.mark.parametrize("revision", REVISIONS)
def test_the_spans_in_an_archive_of_each_version_join_a_late_one(revision, tmp_path):
    shutil.copyfile(HERE / f"archive-{revision}.db", tmp_path / "archive.db")
    archive = Archive.open(Workspace(str(tmp_path)), warn=pytest.fail)

    receive(archive, received_spans()[:1])

    root, tool = archive.load(TRACE_ID).steps
    assert (root.name, tool.name, tool.parent) == ("job", "weigh", root.id)
