"""Input past a limit is refused before it takes memory, and too little memory is no crash."""

import gzip
import json
import resource
import tracemalloc

import pytest
import zstandard
from importers.sessions import inspect_sample
from traces import FILES, MESSAGES

from playhead.archive import search
from playhead.archive.store import Archive, RunFilter
from playhead.importers import build, source
from playhead.importers.chat import from_messages
from playhead.model.errors import PlayheadError
from playhead.workspace.location import Workspace


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("pack", [zstandard.compress, gzip.compress])
def test_a_small_file_that_unpacks_past_the_limit_is_never_held(imported, monkeypatch, pack):
    monkeypatch.setattr(source, "MOST_BYTES", 64 << 20)
    data = pack(b" " * (1 << 20)) * 65

    def refused():
        with pytest.raises(PlayheadError, match="unpacks to over 64 MiB"):
            imported(data)

    assert peak_of(refused) < 40 << 20


def test_a_small_file_takes_little_memory(imported):
    imported(MESSAGES)

    assert peak_of(lambda: imported(MESSAGES)) < 4 << 20


def repeating():
    sample = inspect_sample("a")
    sample["events"][1]["input_refs"] = [[0, 3]] * 2
    return sample


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([[]] * 2000, "1,000 objects and lists"),
        ([MESSAGES[:2]] * 3, "4 messages"),
        (MESSAGES[2:] * 2, "4 steps"),
        ([FILES["otlp"]] * 3, "4 spans"),
        (repeating(), "4 messages in a prompt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_too_many_small_things_are_refused(imported, monkeypatch, document, cause):
    monkeypatch.setattr(source, "MOST_BRACKETS", 1000)
    monkeypatch.setattr(build, "MOST_ITEMS", 4)

    with pytest.raises(PlayheadError, match=f"It has over {cause}"):
        imported(document)


def test_a_long_text_is_indexed_in_pieces_and_found_across_them(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_PIECE", 50_000)
    archive = Archive.open(Workspace(str(tmp_path)))
    archive.add(from_messages(MESSAGES, "first"))
    text = " ".join(f"{n:05}" for n in range(100_000))
    recording = from_messages([{"role": "user", "content": text}, MESSAGES[-1]], "long")

    assert peak_of(lambda: archive.add(recording)) < 13 * len(text)
    phrase = f'"{text[49_800:50_400]}"'
    assert [run.name for run in archive.runs(RunFilter(text=phrase))] == ["long"]


def test_running_out_of_memory_is_said_plainly(playhead):
    def limited():
        resource.setrlimit(resource.RLIMIT_AS, (250 << 20, 250 << 20))

    start = json.dumps(MESSAGES).encode()
    packed = zstandard.compress(start) + zstandard.compress(b" " * (10 << 20)) * 25
    (playhead.directory / "chat.json.zst").write_bytes(packed)
    with open(playhead.directory / "batch.jsonl", "wb") as file:
        file.truncate(600 << 20)
    playhead.write("agent.py", "")

    imported = playhead("import", "chat.json.zst", exit=2, preexec_fn=limited)
    batch = playhead("batch", "batch.jsonl", "agent.py", exit=2, preexec_fn=limited)

    assert imported.stderr.startswith("playhead: There is not enough memory for this.")
    assert "batch.jsonl is over 64 MiB" in batch.stderr
