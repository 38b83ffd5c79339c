"""What a shipper sends and keeps, one `--once` at a time."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from recordings import call, leave_journal, recording, refund
from team.machines import ids_in

import playhead
from playhead.journal.files import JournalFile
from playhead.journal.frames import HEADER, pack_frame
from playhead.journal.recordings import write_recording
from playhead.team.client import ledger, local
from playhead.team.client.sampling import is_drawn
from playhead.team.client.shipper import Pace

FORMATS = Path(__file__).parents[1] / "formats"
RUN, OTHER = "7f3a9c01b2d4", "8e4b0d12c3e5"


def label_from_a_program(machine, monkeypatch, run_id, **labels):
    monkeypatch.setenv("PLAYHEAD_DIR", machine.workspace.path)
    playhead.label(run_id, **labels)


def journals(machine):
    return sorted(path.name for path in Path(machine.workspace.journals).iterdir())


def test_each_run_goes_once_wherever_it_lies_and_none_is_read_again(project, monkeypatch):
    host = project.host
    host.recorded(refund("ingested"))
    host("list")
    host.recorded(refund("journal"))

    assert host.ship()["sent"] == 2
    assert project.sent() == project.ids == ids_in(host.archive) == ["ingested", "journal"]

    read, real = [], local.Local.read
    monkeypatch.setattr(local.Local, "read", lambda s, r, f: read.append(r) or real(s, r, f))
    host.recorded(refund("later"))
    host.ship()
    assert (project.sent(), read, journals(host)) == (["later"], ["later"], [])


def test_each_project_gets_the_runs_for_itself(project, team):
    project.host.recorded(refund("a1"))
    project.host.ship()

    other = team.new_project()
    assert project.host.ship(PLAYHEAD_TOKEN=team.token(other))["project"] == other
    project.host.ship(PLAYHEAD_TOKEN=team.new_token(project.name))

    assert (ids_in(team.archive(other)), project.sent()) == (["a1"], ["a1", "a1"])


def test_runs_and_labels_are_found_after_the_newest_were_deleted(project):
    host = project.host
    host.recorded(refund("a1"), *(refund(f"gone{n}", user="u") for n in range(10)))
    host("label", "a1", "stars=1")
    host.ship()
    host("gc", "--user", "u")
    host.recorded(refund("b2"))
    host("label", "a1", "stars=2")  # It takes the place, and the row's number, of the other.
    project.sent()

    host.ship()

    assert project.sent() == ["a1", "b2"]
    assert project.archive.summary("a1").labels == {"stars": 2}


def test_a_run_is_shown_as_running_until_it_ends_or_its_process_dies(project):
    host = project.host
    host.workspace.create()
    files = {run_id: JournalFile(host.workspace.journals, run_id) for run_id in ("ends", "dies")}
    for run_id, file in files.items():
        begun = refund(run_id, status="running", stdout="Paying.\nWith 4111 1111 11")
        file.write(write_recording(begun).removeprefix(HEADER))

    host.ship("--delete")
    assert [run.status for run in project.archive.runs()] == ["running", "running"]
    assert project.archive.load("ends").stdout == "Paying.\n"

    host("list")
    files["ends"].write(pack_frame({"t": "run", "at": 2e9, "status": "ok"}))
    for file in files.values():
        file.close()
    host("list")  # Now no journal is left to tell of either.
    host.ship()
    ends = {run.id: (run.status, run.step_count) for run in project.archive.runs()}
    assert ends == {"ends": ("ok", 3), "dies": ("interrupted", 3)}


def test_sampling_keeps_every_failure_and_whole_conversations(project):
    sessions = [f"chat-{n}" for n in range(12)]
    drawn = {session for session in sessions if is_drawn(session, 0.3)}
    assert 0 < len(drawn) < 8
    out = next(session for session in sessions if session not in drawn)
    turns = [recording(f"{s}-{n}", call("look_up"), session=s) for s in sessions for n in (1, 2)]
    statuses = ("error", "interrupted", "diverged", "blocked")
    failures = [
        *(recording(status, status=status, session=out) for status in statuses),
        recording("killed", status="running", session=out),
        recording("recovered", call("pay", status="error"), call("pay"), session=out),
        recording("answered-503", extra={"response_status": 503}, session=out),
        recording("refunded", call("refund"), session=out),
    ]
    project.host.recorded(*turns, *failures)

    done = project.host.ship("--sample", "30%", "--keep", "called('refund')")

    kept = [each.run.id for each in (*failures, *(t for t in turns if t.run.session in drawn))]
    assert project.ids == sorted(kept)
    assert done["left_out"] == 2 * (len(sessions) - len(drawn))
    assert len(ids_in(project.host.archive)) == len(turns) + len(failures)


def test_the_share_that_is_drawn_is_the_rate():
    shares = [sum(is_drawn(f"{n:012x}", rate) for n in range(10_000)) for rate in (0, 0.1, 1)]
    assert shares == [0, pytest.approx(1000, rel=0.1), 10_000]


def test_a_later_label_brings_in_a_run_that_was_sampled_out(project, monkeypatch):
    host, flags = project.host, ("--sample", "0", "--keep-label", "thumbs=down")
    host.recorded(refund(RUN), refund(OTHER))
    assert host.ship(*flags)["left_out"] == 2

    label_from_a_program(host, monkeypatch, RUN, thumbs="down")
    label_from_a_program(host, monkeypatch, OTHER, thumbs="up")
    host.ship(*flags)

    assert project.ids == [RUN]
    assert project.archive.summary(RUN).step_count == 3


def test_delete_takes_only_what_was_acknowledged_or_sampled_out(project):
    host = project.host
    host.recorded(refund("earlier"))
    host.ship()
    failed = {"status": "error"}
    host.recorded(refund("good"), refund("failed", **failed), refund("bad", at=2.0**36, **failed))
    project.relay.meddle = lambda request, forward: None if request.content else forward()

    host("push", "--follow", "--once", "--delete", "--sample", "0", exit=2)
    assert {"bad.w1.journal", "failed.w1.journal"} <= set(journals(host))
    project.relay.behave()
    done = host.ship("--delete", "--sample", "0", exit=2)

    assert project.ids == ["earlier", "failed"]
    assert ids_in(host.archive) == list(done["unsent"]) == ["bad"]


def test_a_label_reaches_a_run_that_is_no_longer_here_and_makes_none(project, monkeypatch):
    host = project.host
    host.recorded(refund(RUN))
    host.ship("--delete")

    label_from_a_program(host, monkeypatch, RUN, thumbs="down")
    label_from_a_program(host, monkeypatch, OTHER, thumbs="up")
    host.ship("--delete")
    summary = project.archive.summary(RUN)
    assert (summary.labels, summary.status, summary.step_count) == ({"thumbs": "down"}, "ok", 3)
    assert project.ids == [RUN]

    project.laptop.recorded(refund(OTHER))  # The machine that served it was behind.
    project.laptop.ship(**project.env)
    host.ship("--delete")
    assert (project.archive.summary(OTHER).labels, journals(host)) == ({"thumbs": "up"}, [])


def test_a_run_that_cannot_be_read_is_reported_and_kept_while_the_others_go(project):
    host = project.host
    host.recorded(refund("a1"), refund("z9"))
    newer = lambda data: data.replace(HEADER, b"playhead journal 999\n")  # noqa: E731
    leave_journal(host.workspace, refund("newer"), change=newer)
    leave_journal(host.workspace, refund("cut"), change=lambda data: data[:-9])

    done = host("push", "--follow", "--once", "--delete", exit=2)

    assert "Run newer was not sent" in done.stderr and "format version 999" in done.stderr
    assert (project.ids, journals(host)) == (["a1", "cut", "z9"], ["newer.w1.journal"])


def test_a_long_run_costs_a_few_times_its_size_and_is_never_taken_for_dead():
    def copies(size_at, seconds):
        pace, sent = Pace(), {}
        for now in range(seconds):
            if pace.is_due("run", size_at(now), now, alive=True):
                sent[now] = size_at(now)
                pace.read("run", sent[now], now, cost=sent[now] / 5e6)
        return sent

    quick = copies(lambda now: 1_000_000 * (now + 1), 600)
    assert min(quick) == 3 and sum(quick.values()) < 3 * 600_000_000
    assert list(copies(lambda now: 10_000 + now, 200)) == [3, 63, 123, 183]
    assert list(copies(lambda now: 10_000, 3000)) == [3, 1203, 2403]


@pytest.mark.parametrize("version", range(1, ledger.VERSION + 1))
def test_a_ledger_of_each_version_opens_whole(project, version):
    workspace = project.host.workspace
    workspace.create()
    shutil.copyfile(FORMATS / f"pushed-v{version}.db", Path(workspace.path, ledger.FILE_NAME))

    with closing(ledger.Ledger(workspace, "https://playhead.example.com", "support")) as opened:
        assert (opened.entry(RUN), opened.pending()) == (("sent", "2048"), [OTHER])
        assert opened.place() == {"segments": [(2, "5d41402abc4b2a76")], "labels": []}
    assert ledger.redaction_key(workspace) == bytes(range(32))


def test_a_damaged_or_newer_ledger_is_named_and_without_it_nothing_doubles(project):
    host, path = project.host, Path(project.host.workspace.path, ledger.FILE_NAME)
    host.recorded(refund("a1"))
    host.ship()

    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "Upgrade Playhead" in host("push", "--follow", "--once", exit=2).stderr
    path.write_bytes(b"not a database" * 100)
    assert "Delete it" in host("push", "--follow", "--once", exit=2).stderr
    path.unlink()

    assert (host.ship()["known"], project.ids) == (1, ["a1"])


@pytest.mark.parametrize("rate", ["10", "-0.1", "nan", "0,1", "", "101%"])
def test_a_rate_that_is_no_share_is_refused(project, rate):
    assert "0.1 or 10%" in project.host("push", "--follow", "--sample", rate, exit=2).stderr
