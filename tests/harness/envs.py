"""Environments with real frameworks and no Playhead, built from requirements/frameworks."""

import fcntl
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
LOCKS = ROOT / "requirements" / "frameworks"
UV = Path(sys.executable).with_name("uv")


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
    return python


def version_in(name, distribution):
    packages = next(python_of(name).parents[1].glob("lib/python*/site-packages"))
    (found,) = packages.glob(f"{distribution.replace('-', '_')}-*.dist-info")
    return found.name.removesuffix(".dist-info").partition("-")[2]


def _uv(*args):
    done = subprocess.run([UV, "-q", *map(str, args)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
