import os
import shutil
import subprocess
from pathlib import Path

import pytest

from playhead.sandbox.start import probe_sandbox

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def node():
    if (found := shutil.which("node")) is None:
        pytest.skip("there is no node")
    if probe_sandbox().level != "sandbox":
        pytest.skip("this machine has no user namespaces")
    return found


@pytest.fixture
def project(playhead, node, tmp_path):
    """A git checkout with a home of its own. Its command `coder` has no hook, as if compiled."""
    for name in ("home", "bin"):
        (tmp_path / name).mkdir()
    command = tmp_path / "bin" / "coder"
    command.write_text(f'#!/bin/sh\nunset NODE_OPTIONS\nexec {node} {PROGRAMS}/coder.cjs "$@"\n')
    command.chmod(0o755)
    playhead.env["HOME"] = str(tmp_path / "home")
    playhead.env["PATH"] += os.pathsep.join(("", str(command.parent), os.path.dirname(node)))
    playhead.write("order.txt", "lost\n")
    script = (
        "git init -qb main; git add .; git -c user.name=t -c user.email=t@example.com commit -qm ."
    )
    subprocess.run(script, shell=True, cwd=playhead.directory, env=playhead.env, check=True)
    return playhead
