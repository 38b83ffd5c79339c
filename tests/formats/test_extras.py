"""Snapshots and chats that were stored in version 1 still open."""

import subprocess
from pathlib import Path

from formats.extras import BRANCH, CHAT, CODER, STATES

from playhead.archive.store import Archive
from playhead.debugger.chat.turns import turns_of
from playhead.inspector.files import file_changes, write_files
from playhead.inspector.patches import step_patch
from playhead.inspector.view import RunView
from playhead.journal.recordings import read_recording
from playhead.workspace.location import Workspace

HERE = Path(__file__).parent


def test_the_files_come_back_as_they_were_at_each_step(tmp_path):
    subprocess.run(["tar", "-xzf", HERE / "snapshots-v1.tar.gz"], cwd=tmp_path, check=True)
    workspace = Workspace(str(tmp_path))
    run = Archive.open(workspace).load(CODER)

    for number, step in enumerate([*run.steps, None]):
        write_files(workspace, run, step, str(out := tmp_path / f"at-{number}"))
        files = (path for path in out.rglob("*") if path.is_file())
        assert {str(p.relative_to(out)): p.read_text("utf-8") for p in files} == STATES[number]
    changes = {each["path"]: each["change"] for each in file_changes(run.steps[1])}
    assert changes == {"docs/new.txt": "added", "old.txt": "deleted", "stats.py": "modified"}
    assert "+mean = 1" in step_patch(workspace, RunView(run), run.steps[1])


def test_a_chat_has_its_turns_and_its_branch():
    views = [
        RunView(read_recording(run_id, [(HERE / name).read_bytes()]))
        for run_id, name in ((CHAT, "chat-v1.journal"), (BRANCH, "chat-branch-v1.journal"))
    ]

    turns = [turn.document for turn in turns_of(views).values()]

    assert [(turn["follows"], turn["asked"], turn["reply"]) for turn in turns] == [
        (None, None, "Hello."),
        (f"{CHAT}.0", "Where is A-17?", "On its way."),
        (f"{CHAT}.1", "Refund it.", "Done."),
        (f"{CHAT}.1", "When?", "Monday."),
    ]
    assert all(turn["can_go_on"] for turn in turns)
