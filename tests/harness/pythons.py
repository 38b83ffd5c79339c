"""Environments on another Python than the one that runs the tests. Playhead is not in them."""

import contextlib
import fcntl
import shutil
import subprocess
from pathlib import Path

from harness.envs import ROOT, UV

LOCK = ROOT / "requirements" / "dev.lock"


def interpreter(version):
    """None if this machine has neither that version nor micromamba to install it."""
    for found in (
        shutil.which(f"python{version}"),
        *Path.home().glob(f".pyenv/versions/{version}.*/bin/python"),
    ):
        if found and subprocess.run([found, "-c", ""], capture_output=True).returncode == 0:
            return found
    return _from_conda_forge(version)


def _from_conda_forge(version):
    home = ROOT / ".envs" / f"conda{version}"
    if not shutil.which("micromamba"):
        return None
    with _turn(home):
        if not (home / "bin" / "python").exists():
            create = ["create", "-qy", "-p", home, "-c", "conda-forge", f"python={version}"]
            subprocess.run(["micromamba", *create], capture_output=True)
    return next(home.resolve().glob("bin/python"), None)


@contextlib.contextmanager
def _turn(home):
    """Test workers start together."""
    home.parent.mkdir(exist_ok=True)
    with open(home.with_name(f"{home.name}.building"), "w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        yield


def environment(base, home, *packages):
    """Its interpreter. With no packages named, it has all that the tests' own environment has."""
    python, wanted = home / "bin" / "python", ["-c", LOCK, *packages] if packages else ["-r", LOCK]
    home.mkdir(parents=True, exist_ok=True)
    with _turn(home):
        if not python.exists():  # Or it is a link to an interpreter that has gone.
            subprocess.run([UV, "-q", "venv", "--clear", "--python", base, home], check=True)
        subprocess.run([UV, "-q", "pip", "install", "--python", python, *wanted], check=True)
    return python
