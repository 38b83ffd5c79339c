"""The sandbox's three levels, and what a user can do to get a higher one."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Literal

from playhead.model.errors import PlayheadError

Level = Literal["sandbox", "enforced", "in-process"]
LEVELS: tuple[Level, ...] = ("sandbox", "enforced", "in-process")  # The highest first.
MEANINGS: dict[Level, str] = {
    "sandbox": "all code gets a private view of the files, and no way out",
    "enforced": "Python gets a private view, and the kernel blocks any other write and way out",
    "in-process": "Python gets a private view, and other programs are blocked",
}
VARIABLE = "PLAYHEAD_SANDBOX"  # The highest level to try.
_RUNNERS = r"python[\d.]*|uvx?|poetry|pipenv|pdm|hatch|rye|pixi"  # They only start a Python.
# Installers write the second form where the interpreter's path is long.
_PYTHON_SCRIPT = rb"#!(?:.*python|/bin/sh\n'''exec' .*python)"

# A kernel setting, the value with which it keeps user namespaces off, and one that turns them on.
_SWITCHES = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
)


class Obstacle(OSError):
    """Something other than the kernel keeps a level from being had. `remedy` removes it."""

    def __init__(self, what: str, remedy: str) -> None:
        super().__init__(what)
        self.remedy = remedy


def how_to_raise(level: Level) -> str | None:
    """Return the line that gets the level `sandbox` on this machine, or None if it has that."""
    if level == "sandbox":
        return None
    if os.environ.get(VARIABLE) == level:
        return f"unset {VARIABLE}"
    if sys.platform != "linux":
        return "run it in a Linux virtual machine or container"
    for name, off, on in _SWITCHES:
        with contextlib.suppress(OSError), open(f"/proc/sys/{name.replace('.', '/')}") as file:
            if file.read().strip() == off:
                return f"sudo sysctl -w {name}={on}"
    if any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))):
        return (
            "docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
            "--tmpfs /tmp:exec ..."
        )
    return "use Linux 5.14 or later with user namespaces: `unshare -Urm true` has to succeed"


def starts_python(command: Sequence[str], environ: Mapping[str, str], cwd: str) -> bool:
    """Return whether a command does nothing but start a Python."""
    if re.fullmatch(_RUNNERS, os.path.basename(command[0])):
        return True
    named = os.path.join(cwd, command[0]) if "/" in command[0] else command[0]
    if (program := shutil.which(named, path=environ.get("PATH"))) is None:
        return True  # Starting it fails, in its own words.
    with contextlib.suppress(PermissionError), open(program, "rb") as file:
        return re.match(_PYTHON_SCRIPT, file.read(1000)) is not None
    return False


def needs_the_sandbox(level: Level, remedy: str | None) -> PlayheadError:
    """Return the error for a program whose tools run again, where nothing could confine them."""
    return PlayheadError(
        f"This program's tools cannot be skipped, and at the level {level} the sandbox cannot keep "
        "them from your files. It was not run.",
        f"To have the level sandbox: {remedy}\n  "
        "To ask the model again with no program, fork with --only-step.",
    )


def check_launcher(command: Sequence[str], environ: Mapping[str, str], cwd: str) -> None:
    """At `in-process`, refuse a command that would act before or beside its Python, unguarded."""
    if starts_python(command, environ, cwd):
        return
    raise PlayheadError(
        f"{command[0]} is no Python program, and at the level in-process the sandbox cannot keep "
        "it from your files. It was not run.",
        "Name the Python program itself after the run's id, or see `playhead doctor` for a higher "
        "level.\n  To let it run on your real files: --allow files:.",
    )
