"""The sandbox for a user who is not root, which is how most people have it."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import playhead as package
from harness import calls, says
from harness.cli import COMMAND
from sandbox.world import tree

NOBODY = 65534
# In a mount namespace, opens the way to each directory that is named, and becomes another user.
BECOME = f"""\
import os, pathlib, subprocess, sys
needed, command = sys.argv[1].split(":"), sys.argv[2:]
held = {{path: os.open(path, os.O_PATH) for path in needed}}
above = {{each for path in needed for each in pathlib.Path(path).parents}}
closed = {{str(each) for each in above if not each.stat().st_mode & 1}}
for top in sorted(closed):
    os.makedirs(top, exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", top], check=True)
for path, fd in held.items():
    if not os.path.exists(path):
        os.makedirs(path)
        source = f"/proc/{{os.getpid()}}/fd/{{fd}}"
        subprocess.run(["mount", "--no-canonicalize", "--bind", source, path], check=True)
os.chdir(os.environ["HOME"])
os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
os.execv(command[0], command)
"""

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("unshare"), reason="only root can become another user"
)


@pytest.fixture
def as_nobody(playhead, agent_python):
    """Gives the options that run a command as that user, in a project outside the tests' own."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        agent_python.parents[1].chmod(0o755)
        os.chown(home, NOBODY, NOBODY)
        playhead.directory, playhead.workspace = Path(home), Path(home, ".playhead")
        playhead.env |= {
            "HOME": home,
            "TMPDIR": "/var/tmp",
            "PLAYHEAD_DIR": str(playhead.workspace),
        }
        needed = [
            sys.base_prefix,
            sys.prefix,
            Path(package.__file__).parent,
            agent_python.parents[1],
        ]
        named = ":".join(map(str, needed))
        yield {"command": ("unshare", "-m", sys.executable, "-c", BECOME, named, COMMAND)}


def test_the_view_is_private_and_what_it_cannot_hold_is_blocked(
    playhead, provider, agent, as_nobody, level
):
    agent("""
        import tempfile
        def note(name): Path(name).write_text("theirs")
        with tempfile.NamedTemporaryFile() as file: file.write(b"x")
        try: Path("/usr/mine").touch()
        except PermissionError: print("as ever")
        shutil.rmtree("out", ignore_errors=True); os.mkdir("out")
        loop(in_turn(note))
    """)
    provider.script(calls("note", name="out/a.txt"), says("Ok."))
    playhead.record("agent.py", **as_nobody)
    playhead.write("shared.txt", "root's")
    (playhead.directory / "shared.txt").chmod(0o666)
    before = tree(playhead.directory)

    replayed = playhead.replay("--json", **as_nobody).json
    provider.script(calls("note", name="shared.txt"), says("Ok."))
    fork = playhead.fork("--at", "1", "--allow", "sandbox", exit=None, **as_nobody)

    assert (replayed["sandbox"], replayed["stdout"]) == (level, "as ever\nOk.\n")
    assert fork.exit_code == (4 if level == "sandbox" else 0), fork
    assert level != "sandbox" or "has another owner or group" in fork.stderr
    assert tree(playhead.directory) == before


def test_a_warm_start_has_no_more_rights_than_a_cold_one(playhead, agent, as_nobody, kernel_level):
    agent("""
        Path("mine").unlink(missing_ok=True)
        Path("mine").touch(0o400)
        print(os.access("mine", os.W_OK, effective_ids=True), input())
        print([line for line in open("/proc/self/status") if line.startswith("CapEff")])
    """)
    playhead.record("agent.py", stdin="line\n", **as_nobody)

    warm, cold = playhead.warm_and_cold(**as_nobody)

    assert warm["stdout"] == cold["stdout"]
    assert (warm["sandbox"], warm["stdout"][:5]) == (kernel_level, "False")
