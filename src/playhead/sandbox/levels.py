"""The sandbox's three levels, and what a user can do to get a higher one."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Literal

Level = Literal["sandbox", "enforced", "in-process"]
LEVELS: tuple[Level, ...] = ("sandbox", "enforced", "in-process")  # The highest first.
MEANINGS: dict[Level, str] = {
    "sandbox": "all code gets a private view of the files, and no way out",
    "enforced": "Python gets a private view, and the kernel blocks any other write and way out",
    "in-process": "Python gets a private view, and other programs are blocked",
}
VARIABLE = "PLAYHEAD_SANDBOX"  # The highest level to try.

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
    """Give the line that gets the level `sandbox` on this machine, or None if it has that."""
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
