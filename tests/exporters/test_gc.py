import random
import time

import pytest
import zstandard
from recordings import call, recording

from playhead.archive import sqlite
from playhead.archive.store import RunFilter
from playhead.journal.encoder import Encoder
from playhead.journal.files import JournalFile
from playhead.model.runs import Program

DAY = 86_400


@pytest.fixture
def runs(here):
    archive, now = here.archive, time.time()
    for name, days, user, session in [
        ("ancient", 40, "ann", "s1"),
        ("older", 35, "bob", "s2"),
        ("recent", 2, "ann", "s2"),
        ("fresh", 0.1, "bob", "s3"),
    ]:
        noise = random.Random(name).randbytes(100_000).hex()
        said = call("look", {}, [f"zebra{name}", noise])
        archive.add(recording(name, said, at=now - days * DAY, user=user, session=session))
    return here


@pytest.mark.parametrize(
    ("flags", "deleted"),
    [
        ("--older-than 30d", ["older", "ancient"]),
        ("--user ann", ["recent", "ancient"]),
        ("--session s2", ["recent", "older"]),
        ("--user bob --older-than 30d", ["older"]),
        ("--max-size 470kB", ["older", "ancient"]),
        ("--max-size 1GiB", []),
        ("--user=", []),
    ],
)
def test_gc_deletes_what_its_dry_run_named(runs, flags, deleted):
    before = runs.ids()

    assert runs("gc", *flags.split(), "--dry-run", "--json").json["runs"] == deleted
    assert runs.ids() == before
    done = runs("gc", *flags.split(), "--json").json
    assert done["runs"] == deleted
    assert runs.ids() == [each for each in before if each not in deleted]
    assert done["bytes_after"] == (runs.path / "archive.db").stat().st_size
    assert done["bytes_after"] <= done["bytes_before"] - 100_000 * len(deleted)


def test_deleted_text_is_gone_from_the_files_and_the_search_index(runs):
    def everything():
        data = b"".join(path.read_bytes() for path in runs.path.rglob("*") if path.is_file())
        return data + b"".join(map(unpacked, data.split(b"\x28\xb5\x2f\xfd")[1:]))

    def unpacked(frame):
        try:
            return (
                zstandard.ZstdDecompressor().decompressobj().decompress(b"\x28\xb5\x2f\xfd" + frame)
            )
        except zstandard.ZstdError:
            return b""

    runs.archive.add(recording("small", call("look", {}, "quokka"), user="carla-m"))
    runs("label", "small", "note=wombat")
    assert all(word in everything() for word in (b"quokka", b"carla-m", b"wombat"))

    runs("gc", "--user", "carla-m")

    assert not any(word in everything() for word in (b"uokka", b"carla-m", b"wombat"))
    assert runs.archive.count(RunFilter(text="quokka")) == 0
    assert runs.archive.count(RunFilter(text="zebrafresh")) == 1


def test_a_run_that_is_being_recorded_stays(runs):
    journal = JournalFile(runs.archive.workspace.journals, "live")
    Encoder(journal.write).append({"t": "run", "started_at": time.time(), "user": "ann"})

    said = runs("gc", "--user", "ann").stderr

    assert runs.ids() == ["live", "fresh", "older"]
    assert "Still being recorded, and so kept: 1 run." in said
    journal.close()


def test_a_servers_own_run_goes_with_the_last_of_its_requests(runs):
    def request(run_id, host, days):
        entry = {"kind": "request", "start_up": {"run": host}}
        program = Program(command=("uvicorn",), cwd=".", entry=entry)
        return recording(run_id, at=time.time() - days * DAY, program=program)

    hosts = {"spent": 50, "needed": 50, "young": 1}
    for host, days in hosts.items():
        runs.archive.add(recording(host, at=time.time() - days * DAY, extra={"host": True}))
    runs.archive.add(request("old-request", "spent", 49))
    runs.archive.add(request("new-request", "needed", 1))
    serving = JournalFile(runs.archive.workspace.journals, "serving")
    Encoder(serving.write).append({"t": "run", "started_at": 1, "extra": {"host": True}})

    runs("gc", "--older-than", "30d")

    kept = [host for host in (*hosts, "serving") if runs.archive.unlisted(host)]
    assert kept == ["needed", "young", "serving"]
    serving.close()


def test_gc_says_so_if_a_reader_keeps_deleted_text_in_the_file(runs, monkeypatch):
    monkeypatch.setattr(sqlite, "_PATIENCE_S", 0.05)
    with sqlite.SqliteDatabase(str(runs.path / "archive.db")).reading() as reader:
        reader.run("SELECT * FROM runs")
        assert "deleted text is still in it" in runs("gc", "--user", "ann", exit=2).stderr

    runs("gc", "--user", "ann")

    assert b"zebraancient" not in (runs.path / "archive.db").read_bytes()


@pytest.mark.parametrize("flags", ["", "--max-size 500", "--max-size -1GB", "--older-than 30"])
def test_an_unclear_request_deletes_nothing(runs, flags):
    runs("gc", *flags.split(), exit=2)

    assert len(runs.ids()) == 4
