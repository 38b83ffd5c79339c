"""The runs whose samples hold what features keep in `extra`: snapshots of files, and a chat.

They were written once, with: PYTHONPATH=tests python tests/formats/extras.py
"""

import tarfile
import tempfile
from pathlib import Path

from recordings import START, call, leave_journal, model, recording, user

from playhead.journal.recordings import write_recording
from playhead.redact.secrets import Secrets
from playhead.workspace.location import Workspace
from playhead.workspace.snapshots import Snapshots

CODER, CHAT, BRANCH = "f11e50000001", "c4a700000001", "c4a700000002"
STATES = [
    {"stats.py": "mean = 0\n", "old.txt": "gone\n"},
    {"stats.py": "mean = 1\n", "docs/new.txt": "é\n"},
    {"stats.py": "mean = 1\n", "docs/new.txt": "é\n", "log.txt": "done\n"},
]


def coder(workspace, scratch):
    snapshots, trees = Snapshots(workspace), []
    for number, state in enumerate(STATES):
        for name, text in state.items():
            (path := scratch / str(number) / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        trees.append(snapshots.take(str(scratch / str(number)), CODER, Secrets()).tree)
    start, after, end = trees
    files = {"before": start, "after": after, "changes": snapshots.changes(start, after)}
    return recording(
        CODER,
        model([user("Mend the mean.")]),
        call("edit", {"path": "stats.py"}, "ok", extra={"files": files}),
        extra={"files": {"directory": "/srv/checkout", "start": start}, "files_at_end": end},
    )


def chat(run_id, *turns, extra=(), **fields):
    steps, said, printed = [], "Hello.\n", "Hello.\n"
    for asked, reply in turns:
        waiting = {"pause": {"printed": len(printed), "said": said}, "waited": 4.5}
        steps += [call("input", {"prompt": ""}, asked, kind="input", extra=waiting)]
        steps += [model([user(asked)], reply)]
        said = f"{reply}\n"
        printed += said
    extra = {"chat": True, "pause": {"printed": len(printed), "said": said}, **dict(extra)}
    return recording(run_id, *steps, session="chat-1", stdout=printed, extra=extra, **fields)


def anonymous(member):
    if "indexes/" in member.name or member.name.endswith((".turn", ".lock")):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(START), deep=False)


if __name__ == "__main__":
    here, first = Path(__file__).parent, ("Where is A-17?", "On its way.")
    branching = {"parent_run": CHAT, "parent_step": 2, "extra": {"goes_on_from": 1}}
    for name, made in {
        "chat-v1.journal": chat(CHAT, first, ("Refund it.", "Done.")),
        "chat-branch-v1.journal": chat(BRANCH, first, ("When?", "Monday."), **branching),
    }.items():
        (here / name).write_bytes(write_recording(made))
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(f"{directory}/workspace")
        leave_journal(workspace, coder(workspace, Path(directory)))
        with tarfile.open(here / "snapshots-v1.tar.gz", "w:gz") as archive:
            for name in ("journals", "files.git"):
                archive.add(Path(workspace.path, name), name, filter=anonymous)
