import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from recordings import call, recording, refund

from playhead.archive import ingest, received
from playhead.archive.received import Copy
from playhead.archive.store import Archive, RunFilter


def draft(*texts, **fields):
    steps = (call("read", {}, text) for text in texts)
    return Copy(recording("r1", *steps, status="running", ended_at=None, **fields), len(texts))


def state(archive):
    summary = archive.summary("r1")
    assert summary.step_count == len(archive.load("r1").steps)
    return summary.status, summary.step_count


def test_a_later_copy_replaces_an_unfinished_one_and_nothing_replaces_a_final_one(archive):
    assert archive.put([draft("one", "two")]) == ["stored"]
    assert archive.put([draft("one")]) == archive.put([draft("one", "two")]) == ["known"]
    assert state(archive) == ("running", 2)

    assert archive.put([Copy(refund("r1"))]) == ["stored"]
    assert archive.put([draft(*"abcde")]) == archive.put([Copy(recording("r1"))]) == ["known"]
    assert state(archive) == ("ok", 3)


def test_a_text_that_a_later_copy_hides_is_no_longer_found(archive):
    archive.put([draft("for Marta", "kept")])
    archive.put([draft("for somebody", "kept", "new")])

    found = [archive.count(RunFilter(text=text)) for text in ("Marta", "somebody", "kept", "new")]
    assert found == [0, 1, 1, 1]


def test_a_known_run_takes_new_labels(archive):
    made = refund("r1", labels={"stars": 2, "kept": True})
    archive.put([Copy(made)])
    first = replace(made.steps[0], extra={"labels": {"cause": True}})
    again = replace(made, run=replace(made.run, labels={"stars": 1}), steps=(first,))

    assert archive.put([Copy(again)]) == ["known"]

    stored = archive.stored("r1")
    assert stored.summary.labels == {"stars": 1, "kept": True}
    assert stored.step_labels == {"s1": {"cause": True}}
    assert archive.count(RunFilter(labels=(("stars", 1), ("cause", True)))) == 1
    assert list(archive.labelled_at(["r1", "other"])) == ["r1"]


def test_a_run_whose_sender_goes_quiet_is_interrupted_until_it_is_heard_of(archive, monkeypatch):
    project = Archive(archive._database, None, project="p")
    project.put([draft("one")])
    project.settle()
    assert state(project) == ("running", 1)

    later = time.time() + ingest.DRAFT_PATIENCE_S + 1
    with monkeypatch.context() as patch:
        patch.setattr(ingest.time, "time", lambda: later)
        project.settle()
    assert state(project) == ("interrupted", 1)

    project.put([draft("one")])
    assert state(project) == ("running", 1)


def test_senders_of_the_same_runs_at_once_store_each_once(archive):
    sent = [Copy(refund(f"r{n}")) for n in range(12)]

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(archive.put, [sent, sent[::-1]] * 2))

    stored = sum(fates.count("stored") for fates in answers)
    assert stored == archive.count(RunFilter(text="went missing")) == 12


def test_copies_are_stored_all_or_none(archive):
    broken = recording("r2", call("read", {}, object()))

    with pytest.raises(TypeError):
        archive.put([Copy(refund("r1")), Copy(broken)])

    assert archive.count() == 0


def test_a_young_running_run_is_listed_at_once_and_indexed_when_older(archive, monkeypatch):
    began = time.time()
    archive.put([draft("one", at=began, tags={"env": "prod"})])
    assert state(archive) == ("running", 1)
    assert archive.count(RunFilter(tags=(("env", "prod"),))) == 1

    monkeypatch.setattr(received.time, "time", lambda: began + received.YOUNG_S)
    archive.put([draft("one", "two", at=began)])

    assert archive.count(RunFilter(text="one", tool="read")) == 1


def test_a_quiet_run_that_cannot_be_read_keeps_no_other_running(archive, warnings):
    project = Archive(archive._database, None, project="p", warn=warnings.append)
    project.put([Copy(recording("bad", status="running", ended_at=None), 1)])
    with archive._database.writing() as tx:
        tx.run("UPDATE segments SET data = ?", b"damaged")
    project.put([draft("one")])
    with archive._database.writing() as tx:
        tx.run("UPDATE drafts SET at = 0")

    project.settle()

    assert state(project) == ("interrupted", 1)
    assert [each.partition(":")[0] for each in warnings] == [
        "Run bad in the project p cannot be ended"
    ]
