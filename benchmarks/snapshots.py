"""A snapshot of a 10,000-file tree in which one file has changed, beside `git status` of it."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from playhead.redact.secrets import Secrets
from playhead.workspace.location import Workspace
from playhead.workspace.snapshots import Snapshots


def milliseconds(work):
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def main():
    with tempfile.TemporaryDirectory() as home:
        tree, snapshots = Path(home, "tree"), Snapshots(Workspace(f"{home}/workspace"))
        for number in range(10_000):
            (folder := tree / f"package{number % 200}").mkdir(parents=True, exist_ok=True)
            (folder / f"module{number}.py").write_text(f"value = {number}\n" * 100)
        subprocess.run("git init -q && git add .", shell=True, cwd=tree, check=True)
        time.sleep(1)  # git reads a file again if it is as new as the index.
        trees = []

        def step():
            trees.append(snapshots.take(str(tree), "run", Secrets()).tree)
            assert len(snapshots.changes(trees[max(-2, -len(trees))], trees[-1])) == bool(trees[1:])

        def status():
            subprocess.run(["git", "status", "--short"], cwd=tree, capture_output=True, check=True)

        print(f"first snapshot            {milliseconds(step):8.0f} ms")
        laps = []
        for lap in range(21):
            (tree / "package0" / "module0.py").write_text(f"value = -{lap}\n")
            laps.append((milliseconds(step), milliseconds(status)))
    print(f"with one file changed     {median(ours for ours, _ in laps):8.0f} ms")
    print(f"against `git status`      {median(ours / theirs for ours, theirs in laps):8.1f} times")
