"""Which version of the user's code a run was made with."""

from __future__ import annotations

import os

from playhead.workspace.location import upwards


def git_state(directory: str) -> dict[str, str]:
    """Return the git commit, and a hash of any uncommitted changes to tracked files."""
    marks = (os.path.join(each, ".git") for each in upwards(os.path.realpath(directory)))
    if not ("GIT_DIR" in os.environ or any(map(os.path.exists, marks))):
        return {}
    commit = git(directory, "rev-parse", "HEAD")
    if not commit:
        return {}
    state = {"git_commit": commit.decode().strip()}
    if changes := git(directory, "diff", "--no-ext-diff", "--no-textconv", "HEAD"):
        import hashlib

        state["git_changes"] = hashlib.sha256(changes).hexdigest()[:16]
    return state


def git(directory: str, *arguments: str, **variables: str) -> bytes:
    """Return the output of a git command that only reads, or nothing if it fails."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-c", "diff.autoRefreshIndex=false", *arguments],
            cwd=directory,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=5,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return b""
    return done.stdout
