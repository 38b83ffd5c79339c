"""Runs that an earlier Playhead derived are derived again."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from formats.sample import TRACE_ID, received_spans
from recordings import call, leave_journal, model, recording, refund, user

from playhead.archive import index, prices, received, search
from playhead.archive.received import Copy
from playhead.archive.store import Archive, RunFilter
from playhead.importers import otlp
from playhead.server.otlp import receive
from playhead.service.refresh import refreshed, refreshing

COST = (100 * 2.5 + 10 * 10) / 1e6
KILLED_IN_THE_SECOND_BATCH = """
import os, sys
from playhead.archive import facets
from playhead.archive.store import Archive
from playhead.service.refresh import refreshing
from playhead.workspace.location import Workspace
for _ in refreshing(Archive.open(Workspace(sys.argv[1]))):
    facets.replace = lambda *_: os.kill(os.getpid(), 9)
"""


def make_outdated(archive):
    with archive._database.writing() as tx:
        tx.run("UPDATE runs SET derived = 0")


def store_as_before(archive, count=1):
    """With other words and another price than today's."""
    runs = [recording(f"r{n}", model([user("किताब")]), at=n) for n in range(count)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "joined_words", lambda text: "earlier")
        patch.setattr(prices, "cost_usd", lambda *_: 7.0)
        archive.put([Copy(each) for each in runs])
    make_outdated(archive)


def counts(archive):
    """How many runs have today's words, today's price, and the earlier words."""
    priced = [run for run in archive.runs(RunFilter(limit=None)) if run.cost_usd == COST]
    now, before = (archive.count(RunFilter(text=text)) for text in ("किताब", "earlier"))
    return now, len(priced), before


def test_an_older_run_gets_todays_figures_and_words_and_keeps_its_labels(archive):
    store_as_before(archive)
    archive.label("r0", "s1", {"cause": True})
    assert (counts(archive), archive.outdated()) == ((0, 0, 1), 1)

    refreshed(archive)

    assert (counts(archive), archive.outdated()) == ((1, 1, 0), 0)
    assert archive.stored("r0").figures["s1"].cost_usd == COST
    assert archive.count(RunFilter(labels=(("cause", True),))) == 1


def test_a_new_run_is_not_outdated_and_no_status_changes(archive, workspace):
    leave_journal(workspace, recording("host", call("start"), extra={"host": True}))
    archive.ingest()
    archive.put([Copy(refund("draft", status="running", ended_at=None), 1)])
    receive(archive, received_spans()[1:])
    with archive._database.writing() as tx:
        received.bar(tx, "", ["deleted"])
    before = archive.runs()
    assert archive.outdated() == 0
    make_outdated(archive)

    assert sum(refreshing(archive)) == 4

    assert archive.runs() == before
    assert [run.status for run in before] == ["running", "running"]
    assert archive.put([Copy(refund("deleted"))]) == ["deleted"]


def test_received_spans_are_read_again_by_todays_importer(archive, monkeypatch):
    today = otlp.recording_from_spans
    with monkeypatch.context() as patch:
        patch.setattr(otlp, "recording_from_spans", lambda spans: replace(today(spans), steps=()))
        receive(archive, received_spans())
    make_outdated(archive)
    assert archive.load(TRACE_ID).steps == ()

    refreshed(archive)

    assert [step.name for step in archive.load(TRACE_ID).steps] == ["job", "weigh"]
    assert archive.count(RunFilter(tool="weigh")) == 1


def test_a_damaged_run_is_named_once_and_holds_up_no_other(archive, warnings):
    store_as_before(archive, 3)
    with archive._database.writing() as tx:
        damage = "UPDATE segments SET data = ? WHERE run IN (SELECT key FROM runs WHERE id = 'r1')"
        tx.run(damage, b"x")

    refreshed(archive)

    assert (counts(archive), archive.outdated()) == ((2, 2, 1), 0)
    assert ["Run r1 keeps its earlier figures" in each for each in warnings] == [True]


def test_two_at_once_derive_each_run_once(archive, monkeypatch):
    store_as_before(archive, 80)
    derive, derived = index.derive, []
    monkeypatch.setattr(index, "derive", lambda tx, runs: (derived.extend(runs), derive(tx, runs)))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(refreshed, [archive, archive]))

    assert counts(archive) == (80, 80, 0)
    assert len(derived) == 80


def test_after_a_kill_the_newest_are_done_and_the_next_command_does_the_rest(on_sqlite, workspace):
    store_as_before(on_sqlite, 60)

    killed = subprocess.run([sys.executable, "-c", KILLED_IN_THE_SECOND_BATCH, workspace.path])

    assert killed.returncode == -signal.SIGKILL
    assert counts(on_sqlite) == (25, 25, 35)
    assert on_sqlite.summary("r59").cost_usd == COST
    command = [sys.executable, "-m", "playhead", "list"]
    subprocess.run(command, env={"PLAYHEAD_DIR": workspace.path}, capture_output=True, check=True)
    assert counts(on_sqlite) == (60, 60, 0)


def test_a_read_only_workspace_shows_todays_figures_and_is_not_changed(
    on_sqlite, workspace, monkeypatch
):
    store_as_before(on_sqlite)
    monkeypatch.setattr(os, "access", lambda *_: False)

    assert counts(refreshed(Archive.open(workspace))) == (1, 1, 0)
    assert counts(on_sqlite) == (0, 0, 1)
