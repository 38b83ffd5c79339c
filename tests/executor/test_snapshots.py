import shutil
import sqlite3
import sys
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from harness import calls, says
from harness.cli import COMMAND, KEY
from playhead.archive.store import Archive
from playhead.executor.launch import RunIO
from playhead.executor.plan import ForkSpec
from playhead.experiments.experiment import Experiment
from playhead.experiments.spec import JobSpec
from playhead.workspace.location import Workspace

EXAMPLE = Path(__file__).parents[2] / "examples" / "coding_agent"
SCRIPTED = {"command": (sys.executable, "scripted.py", COMMAND)}
AGENT = """\
import os, shutil, subprocess, sys
from pathlib import Path
from chat import in_turn, loop

ROOT = {root}

def write(path, text):
    Path(ROOT, path).parent.mkdir(exist_ok=True)
    with open(os.path.join(ROOT, path), "w") as file:
        file.write(text)

def wipe(path):
    shutil.rmtree(os.path.join(ROOT, path))

def shell(command):
    return subprocess.getoutput(command.replace("ROOT", str(ROOT)))

names = sorted(name for name in os.listdir(ROOT) if name.endswith(".txt"))
loop(in_turn(write, wipe, shell), system=f"In {{os.getcwd()}}: {{names}}")
print(Path(ROOT, "a.txt").read_text())
"""


def contents(directory):
    skipped = {".playhead", "__pycache__"}
    files = (
        p
        for p in directory.rglob("*")
        if p.is_file() and not skipped & set(p.relative_to(directory).parts)
    )
    return {str(path.relative_to(directory)): path.read_bytes() for path in files}


def test_a_coding_agent_is_forked_before_its_bad_patch(playhead):
    shutil.copytree(EXAMPLE, playhead.directory, dirs_exist_ok=True)
    checkout = playhead.directory / "checkout"
    playhead("-c", "cd checkout && git init -q && git add .", command=("sh",))
    original = (checkout / "stats.py").read_text()
    recorded = playhead("run", "--files", "checkout", "agent.py", "checkout", **SCRIPTED)
    assert recorded.stdout == "I give up.\n"
    parent = playhead.show()
    assert [step.files for step in parent.steps if step.files] == [
        [{"path": "stats.py", "change": "modified"}]
    ]
    assert "[~ stats.py]" in playhead("show", "last").stdout
    assert "+    return sum(values) / len(values)" in playhead("show", "last", "4").stdout
    playhead("files", "last", "--at", "3", "-o", "before")
    assert (playhead.directory / "before/stats.py").read_text() == original
    assert "not empty" in playhead("files", "last", "-o", "checkout", exit=2).stderr
    (checkout / "check_stats.py").write_text("raise SystemExit('today is not then')")
    (checkout / "new.py").touch()
    before = contents(checkout)

    playhead.write(
        "checks.py",
        "def kept(run): return 'mean([])' in (run.files / 'check_stats.py').read_text()",
    )
    trials = playhead(
        *("fork", "last", "--at", "model#2", "--system", "Mind the edge cases.", "--json"),
        *("--allow", "write_file", "--allow", "shell", "-n", "5", "--parallel", "5"),
        *(
            "--check",
            "'pass' in output and 'else' in file('stats.py')",
            "--check",
            "checks.py:kept",
        ),
        **SCRIPTED,
    ).json

    assert (trials["passed"], trials["failed"], trials["undecided"]) == (5, 0, 0)
    assert {playhead.show(run, "tool:shell").origin for run in trials["runs"]} == {"live"}
    assert contents(checkout) == before


@pytest.mark.parametrize(
    ("directory", "root"),
    [
        ("work", "'work'"),
        (".", "'.'"),
        ("work", "Path(__file__).parent / 'work'"),
        (".", "os.getcwd()"),
    ],
    ids=["relative", "here", "beside the script", "absolute"],
)
@pytest.mark.quick_cases(1)
def test_however_the_directory_is_named_only_the_copy_changes(playhead, provider, directory, root):
    work = playhead.directory / directory
    (work / "old").mkdir(parents=True)
    (work / "old/x.txt").write_text("x")
    playhead.write("agent.py", AGENT.format(root=root))
    playhead.write("playhead.toml", f"files = '{directory}'")
    steps = [
        calls("write", path="a.txt", text="one"),
        calls("wipe", path="old"),
        calls("write", path="b.txt", text="b"),
    ]
    provider.script(*steps, says("Done."))
    playhead.record("agent.py")
    parent = playhead.show()
    assert parent.steps[3].files == [{"path": "old/x.txt", "change": "deleted"}]
    (work / "a.txt").write_text("today")
    before = contents(playhead.directory)
    assert playhead.replay().stdout == "Done.\none\n"

    look = calls("shell", command="cat ROOT/old/x.txt ROOT/b.txt; echo -n two > ROOT/a.txt")
    provider.script(
        steps[2],
        look,
        calls("wipe", path="old"),
        calls("write", path="new/c.txt", text="c"),
        says("Forked."),
    )
    fork = playhead.fork(
        "--at", "model#2", "--allow", "shell", "--allow", "wipe", "--allow", "write"
    ).json

    assert playhead.show(step="tool:shell").output == "xb"
    assert fork["stdout"] == "Forked.\ntwo\n"
    assert playhead.replay().stdout == fork["stdout"]
    assert contents(playhead.directory) == before
    playhead("files", "last", "-o", playhead.directory.parent / "out")
    assert (
        contents(playhead.directory.parent / "out").items()
        >= {"a.txt": b"two", "new/c.txt": b"c"}.items()
    )


def test_what_is_left_out_and_what_is_kept_exactly(playhead, provider):
    work = playhead.directory / "work"
    (work / "inner").mkdir(parents=True)
    kept = {
        ".gitignore": b"*.log\n",
        ".gitattributes": b"* text eol=lf\n",
        "a.txt": b"dos\r\n",
        "inner/é \n.txt": b"in",
    }
    for name, data in {
        **kept,
        "x.log": b"",
        ".env": b"KEY=1",
        "large.bin": bytes(10_000_001),
    }.items():
        (work / name).write_bytes(data)
    playhead("init", "-q", "work/inner", command=("git",))
    playhead.add()
    playhead.write("agent.py", AGENT.format(root="'work'"))
    provider.script(calls("write", path="note.txt", text="a private note"), says("Done."))

    recorded = playhead("run", "--files", "work", "agent.py")

    assert recorded.stderr.count("large.bin is over 10 MB") == 1
    playhead("files", "last", "--at", "1", "-o", "out")
    assert contents(playhead.directory / "out") == kept
    playhead("gc", "--older-than", "0s")
    assert list(playhead.workspace.glob("files.git/objects/??/*")) == []
    assert (
        "no directory nowhere" in playhead("run", "--files", "nowhere", "agent.py", exit=2).stderr
    )


def test_a_write_through_a_link_does_not_reach_the_real_directory(playhead, provider):
    work = playhead.directory / "work"
    work.mkdir()
    (work / "a.txt").write_text("mine")
    (work / "link").symlink_to(work / "a.txt")
    playhead.add()
    playhead.write("agent.py", AGENT.format(root="'work'"))
    provider.script(says("Done."), calls("write", path="link", text="theirs"), says("Forked."))
    playhead("run", "--files", "work", "agent.py")

    fork = playhead.fork("--at", "1", "--allow", "write").json

    assert fork["stdout"] == "Forked.\ntheirs\n"
    assert (work / "a.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "deed", ["os.remove('link/a.txt')", "open('new', 'w').close(); os.replace('new', 'link/a.txt')"]
)
def test_nor_is_a_real_file_deleted_or_replaced_through_a_link(playhead, provider, deed):
    real = playhead.directory / "real"
    real.mkdir()
    (real / "a.txt").write_text("mine")
    (playhead.directory / "link").symlink_to(real)
    (playhead.directory / "spare").symlink_to(real)
    playhead.add()
    playhead.write(
        "agent.py",
        "import os\nfrom chat import in_turn, loop\n"
        f"def tidy(): os.remove(os.path.abspath('spare')); {deed}\nloop(in_turn(tidy))",
    )
    provider.script(says("Done."), calls("tidy"), says("Done."))
    playhead("run", "--files", ".", "agent.py")

    playhead.fork("--at", "1", "--allow", "tidy")

    assert "real/a.txt" in [each["path"] for each in playhead.show(step="tool:tidy").files]
    assert (playhead.directory / "spare").is_symlink()
    assert (real / "a.txt").read_text() == "mine"


DATABASES = """\
import sqlite3
from pathlib import Path
from sqlite3 import dbapi2  # As SQLAlchemy and Django take it.
from chat import in_turn, loop

PATH = Path("my shop.db").absolute()
reader = sqlite3.connect("file:my%20shop.db?mode=ro", uri=True)
sqlite3.connect("file::memory:?cache=shared", uri=True).execute("select 1")

def order():
    for shop in (dbapi2.connect(PATH), sqlite3.connect(PATH.as_uri(), uri=True)):
        with shop:
            shop.execute("insert into orders values (1)")

loop(in_turn(order))
print(reader.execute("select count(*) from orders").fetchone()[0])
"""


def test_however_a_database_is_opened_only_the_copy_changes(playhead, provider):
    with closing(sqlite3.connect(playhead.directory / "my shop.db")) as shop:
        shop.execute("create table orders (id)")
    playhead.add()
    playhead.write("agent.py", DATABASES)
    provider.script(says("Done."), calls("order"), says("Ordered."))
    playhead("run", "--files", ".", "agent.py")
    before = contents(playhead.directory)

    fork = playhead.fork("--at", "1", "--allow", "order").json

    assert fork["stdout"] == "Ordered.\n2\n"
    assert contents(playhead.directory) == before


def test_without_snapshots_trials_that_may_write_do_not_run_in_parallel(playhead, provider):
    provider.script(then=says("Ok."))
    playhead.record("cart.py")
    trials = ("fork", "last", "--at", "1", "-n", "2", "--allow", "checkout")

    assert "--files" in playhead(*trials, "--parallel", "2", exit=2).stderr
    assert "no snapshots" in playhead("files", "last", "-o", "out", exit=2).stderr
    assert "one at a time" in playhead(*trials).stderr


def test_a_check_reads_the_files_of_the_workspace_that_its_job_runs_in(playhead, monkeypatch):
    """As under `panel(workspace=...)`, in a server that was started somewhere else."""
    (playhead.directory / "work").mkdir()
    playhead.write(
        "agent.py",
        "import pathlib, playhead\n"
        "name = playhead.tool(name='name')(lambda: 'Ann')()\n"
        "pathlib.Path('work/a.txt').write_text(name)\n",
    )
    playhead("run", "--files", "work", "agent.py")
    monkeypatch.setenv("PLAYHEAD_DIR", str(playhead.directory / "elsewhere"))
    fork = ForkSpec(at="1", result="Bo")
    spec = JobSpec(kind="fork", run="last", fork=fork, checks=("file('a.txt') == 'Bo'",))

    tried = Experiment(Archive.open(Workspace(playhead.workspace)), spec).once(RunIO())

    assert tried.document["checks"] == [
        {"check": spec.checks[0], "verdict": "passed", "reason": None}
    ]


def objects_in(playhead):
    store = f"--git-dir={playhead.workspace}/files.git"
    return playhead(
        store, "cat-file", "--batch", "--batch-all-objects", command=("git",), errors="replace"
    ).stdout


def test_no_secret_is_in_a_snapshot_a_kept_content_or_a_patch(playhead, provider):
    work = playhead.directory / "work"
    work.mkdir()
    pem = f"-----BEGIN EC PRIVATE KEY-----\n{'Leak' * 16}\n-----END EC PRIVATE KEY-----"
    settings = "a:\n  password: Leak;1\nb:\n  password: Leak;2\nurl: pg://u:Leak3@db\nn: 1\n"
    files = {"a.txt": f"Use {KEY}", "app.yaml": settings, "db.ini": "[db]\npwd = Leak-4\n"}
    files |= {"notes": f"Ours:\n{pem}\n", "secrets.py": "import os"}
    hidden = dict.fromkeys((".env.local", ".envrc", "id_ed25519", "tls.key"), "A=Leak")
    for name, text in (files | hidden).items():
        (work / name).write_text(text)
    playhead.add()
    shown = "print(len(Path(ROOT, 'app.yaml').read_text()), len(Path(ROOT, 'notes').read_text()))"
    playhead.write("agent.py", AGENT.format(root="'work'") + shown)
    edit = "cd ROOT; sed -i s/n:.1/n:22/ app.yaml; echo B >> .env.local; echo C >> notes"
    provider.script(calls("shell", command=edit), says("Done."))

    recorded = playhead("run", "--files", "work", "agent.py")

    kept = [path for path in (playhead.workspace / "contents").iterdir() if path.is_file()]
    stored = objects_in(playhead) + str([zlib.decompress(path.read_bytes()) for path in kept])
    assert "n:22" in stored and "import os" in stored
    assert "Leak" not in stored and KEY not in stored
    patch = playhead("show", "last", "tool:shell").stdout
    assert "+n:22" in patch and "Leak" not in patch
    playhead("files", "last", "-o", "out")
    assert contents(playhead.directory / "out").keys() == files.keys()
    (work / "app.yaml").write_text(settings + "later: 1\n")
    assert playhead("replay", "last").stdout == recorded.stdout


def test_deleting_a_run_spares_the_others_whatever_gits_defaults_are(playhead, provider, tmp_path):
    (git := tmp_path / "git").write_text(
        '#!/bin/sh\nexport GIT_DEFAULT_HASH="${GIT_DEFAULT_HASH:-sha256}"\n'
        'export GIT_DEFAULT_REF_FORMAT="${GIT_DEFAULT_REF_FORMAT:-reftable}"\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    git.chmod(0o755)
    playhead.env["PATH"] = f"{tmp_path}:{playhead.env['PATH']}"
    (playhead.directory / "work").mkdir()
    playhead.write("agent.py", "")
    for session in ("good", "junk"):
        playhead.write("work/a.txt", session)
        playhead("run", "--files", "work", "--session", session, "agent.py")

    playhead("gc", "--session", "junk")

    assert "extensions" not in (playhead.workspace / "files.git/config").read_text()
    playhead("files", "last", "-o", "out")
    assert contents(playhead.directory / "out") == {"a.txt": b"good"}


@pytest.mark.parametrize("there", [".gitkeep", "notes.txt"])
def test_a_workspace_that_existed_before_is_private_and_ignored(playhead, there):
    playhead("init", "-q", command=("git",))
    (runs := playhead.directory / "runs").mkdir(mode=0o755)
    (runs / there).touch()
    playhead("add", "runs", command=("git",))
    (playhead.directory / "work").mkdir()
    playhead.write("agent.py", "")
    playhead.env["PLAYHEAD_DIR"] = str(runs)

    playhead("run", "--files", "work", "agent.py")
    playhead("list")
    (runs / "mine.txt").touch()

    new = playhead("ls-files", "-o", "--exclude-standard", "runs", command=("git",)).stdout
    assert new == ("" if there == ".gitkeep" else "runs/mine.txt\n")
    private = ["."] if there == ".gitkeep" else ["files.git", "journals", "archive.db"]
    assert not any((runs / name).stat().st_mode & 0o077 for name in private)
