"""Times `list`, `show` and search as whole commands, with a million steps stored.

    python benchmarks/archive_scale.py [--runs 50000]

A hundred runs of 20 steps are ingested, and their rows and search documents are then copied under
new ids, because ingesting them all would take many minutes. It also shows how ingest and `show`
grow from a run of 200 turns to one of 2,000. Times are medians, beside an empty archive's.
"""

import argparse
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from pydoc_data.topics import topics

import zstandard

from playhead.archive.store import Archive
from playhead.workspace.location import Workspace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from recordings import START, leave_journal, reading

WORDS = " ".join(topics.values()).split()
ORIGINALS = 100
COMMANDS = [
    ["list"],
    ["list", "--tool", "read_page", "--model", "gpt-4o"],
    ["list", "--text", "the"],
    ["list", "--text", "of the object"],
    ["list", "--text", '"of the object"'],
    ["list", "--text", "needle"],
    ["show", "last"],
    ["show", "last", "model#5"],
]


def pages(count, words, seed):
    starts = random.Random(seed).choices(range(len(WORDS) - words), k=count)
    return [f"{seed}.{at} " + " ".join(WORDS[at : at + words]) for at in starts]


def fill(workspace, runs):
    for n in range(ORIGINALS):
        leave_journal(workspace, reading(f"{n:012x}", pages(10, 60, n), at=START + n))
    Archive.open(workspace)
    with closing(sqlite3.connect(Path(workspace.path, "archive.db"))) as db, db:
        for shift in range(ORIGINALS, runs, ORIGINALS):
            copy(db, "runs", "key", key=f"key + {shift}", id=f"'{shift}' || id", at=f"at - {shift}")
            for table in ("segments", "steps", "facets"):
                copy(db, table, "run", run=f"run + {shift}")
            copy(db, "texts", "run", run=f"run + {shift}", key=f"key + {shift}")
        for key, words in db.execute(f"SELECT key, words FROM texts WHERE run > {ORIGINALS}"):
            text = zstandard.decompress(words).decode() + (" needle" if key == 4321 else "")
            db.execute("INSERT INTO search(rowid, words) VALUES (?, ?)", (key, text))


def copy(db, table, owner, **changed):
    names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
    columns = ", ".join(changed.get(name, name) for name in names)
    db.execute(f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE {owner} <= {ORIGINALS}")


def seconds(workspace, arguments, times=5):
    # An installed Playhead has its bytecode cached, whatever this shell says.
    env = {**os.environ, "PLAYHEAD_DIR": workspace.path, "PYTHONDONTWRITEBYTECODE": ""}
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        command = [sys.executable, "-m", "playhead", *arguments]
        subprocess.run(command, env=env, check=True, capture_output=True)
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def megabytes(workspace):
    return Path(workspace.path, "archive.db").stat().st_size / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50_000)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as directory:
        empty, full = Workspace(f"{directory}/empty"), Workspace(f"{directory}/full")
        Archive.open(empty)
        fill(full, runs)
        print(f"{runs * 20:,} steps in {runs:,} runs: {megabytes(full):.0f} MB")
        for arguments in COMMANDS:
            floor, taken = seconds(empty, ["list"], 3), seconds(full, arguments)
            print(f"  {taken:.2f} s  {taken / floor:.2f} x an empty list  {' '.join(arguments)}")
        for turns in (200, 2000):
            workspace = Workspace(f"{directory}/{turns}")
            leave_journal(workspace, reading("long", pages(turns, 300, turns)))
            ingest, show = seconds(workspace, ["list"], 1), seconds(workspace, ["show"], 3)
            size = megabytes(workspace)
            print(f"{turns} turns: ingest {ingest:.2f} s, show {show:.2f} s, {size:.2f} MB")


if __name__ == "__main__":
    main()
