"""Stored runs of a program that starts a process and changes files still replay, past and all.

The runs were recorded in a directory that is gone, so only what they stored can supply its files.
`snapshots-v1-builder.tar.gz` is from before processes were steps, and was made with `--files`.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from playhead.cases.file import VERSION, case_text, load_case

HERE = Path(__file__).parent
GONE = "/tmp/playhead-sample/work"
PRINTED = "Monday.\nBuilt.\nkettle\nShipped.\n"


@pytest.mark.parametrize(
    ("sample", "steps"),
    [("contents-v1", ["process:sh", "model"]), ("snapshots-v1-builder", ["model"])],
)
def test_a_run_replays_on_the_files_that_it_stored(playhead, sample, steps):
    playhead.workspace.mkdir()
    subprocess.run(["tar", "-xzf", HERE / f"{sample}.tar.gz"], cwd=playhead.workspace, check=True)
    shutil.copy(HERE / "builder.py", playhead.directory)

    assert playhead.outline() == steps
    assert playhead.replay("builder.py", GONE).stdout == PRINTED
    assert not os.path.exists(GONE)


def test_a_case_passes_on_the_files_that_it_carries(playhead):
    (cases := playhead.directory / "tests" / "cases").mkdir(parents=True)
    path = shutil.copy(HERE / "case-of-builder-v2.json", cases / "builder.playhead.json")
    shutil.copy(HERE / "builder.py", playhead.directory)
    playhead.write("notes.txt", "Today.\n")

    (case,) = playhead("test", "--json", keys=False).json["cases"]

    assert (case["status"], case["live"]) == ("passed", False)
    assert (playhead.lines("notes.txt"), playhead.lines("built.txt")) == (["Today."], [])
    read = load_case(str(path))
    assert case_text(read) == path.read_text().replace('case": 2', f'case": {VERSION}')
