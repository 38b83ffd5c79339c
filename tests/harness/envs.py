"""Environments with real frameworks and no Playhead, built from requirements/frameworks."""

import fcntl
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
LOCKS = ROOT / "requirements" / "frameworks"
UV = Path(sys.executable).with_name("uv")
QUICK_START = Path(__file__).with_name("quick_start.pth")


@cache
def python_of(name, locks=LOCKS):
    """The interpreter of `.envs/NAME`, which is built if it does not match `NAME.lock`."""
    home, lock = ROOT / ".envs" / name, locks / f"{name}.lock"
    python, stamp = home / "bin" / "python", home / "built-from"
    wanted = f"{sys.version}\n{lock.read_text()}"
    home.parent.mkdir(exist_ok=True)
    with open(home.with_suffix(".building"), "w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # Test workers start together.
        if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
            _uv("venv", "--clear", "--python", sys.executable, home)
            _uv("pip", "sync", "--compile-bytecode", "--python", python, lock)
            stamp.write_text(wanted)
        if locks == LOCKS:  # A benchmark's environment stays as a user's is.
            start_quickly(home)
    return python


def start_quickly(home):
    """Put `quick_start.pth` into an environment. One that has it already is left untouched."""
    (packages,) = home.glob("lib/python*/site-packages")
    copy = packages / QUICK_START.name
    if not (copy.exists() and copy.read_text() == QUICK_START.read_text()):
        shutil.copy(QUICK_START, copy)


@cache
def node_packages():
    """The `node_modules` of `.envs/programs`, built from the lock in requirements/programs."""
    home, source = ROOT / ".envs" / "programs", ROOT / "requirements" / "programs"
    stamp, wanted = home / "built-from", (source / "package-lock.json").read_text()
    home.mkdir(parents=True, exist_ok=True)
    with open(home.with_suffix(".building"), "w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if not (stamp.exists() and stamp.read_text() == wanted):
            shutil.copytree(source, home, dirs_exist_ok=True)
            subprocess.run(["npm", "ci", "--silent"], cwd=home, check=True)
            # The one script that is needed: it links Claude Code's binary into place.
            link = "node_modules/@anthropic-ai/claude-code/install.cjs"
            subprocess.run(["node", link], cwd=home, check=True)
            stamp.write_text(wanted)
    return home / "node_modules"


def version_in(name, distribution):
    packages = next(python_of(name).parents[1].glob("lib/python*/site-packages"))
    (found,) = packages.glob(f"{distribution.replace('-', '_')}-*.dist-info")
    return found.name.removesuffix(".dist-info").partition("-")[2]


def _uv(*args):
    done = subprocess.run([UV, "-q", *map(str, args)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
