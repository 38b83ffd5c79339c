"""Installs the Debian packages that tests need and the machine lacks."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from pathlib import Path


def require(is_installed, *packages):
    """Test workers take turns here, since apt refuses to run twice at once."""
    with open(Path(tempfile.gettempdir(), f"playhead-apt-{os.geteuid()}.lock"), "w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if is_installed():
            return
        if os.geteuid() != 0 or not shutil.which("apt-get"):
            raise RuntimeError(f"These tests need: sudo apt-get install {' '.join(packages)}")
        env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        for words in (["update"], ["install", "-y", "--no-install-recommends", *packages]):
            command = ["apt-get", "-q", "-o", "DPkg::Lock::Timeout=200", *words]
            done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert is_installed(), f"apt-get failed:\n{done.stdout}{done.stderr}"
