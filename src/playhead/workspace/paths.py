"""Paths as the sandbox compares them: absolute, and with links followed in the program's view."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable

_MOST_LINKS = 40
# Writing to these changes nothing outside the run: its own streams, terminals, and a GPU.
_HARMLESS = re.compile(
    r"/dev/(?:null|zero|full|u?random|tty|ptmx|pts/\w+|ttys\d+|std(?:in|out|err)|fd/\d+"
    r"|nvidia.*|dri/.*|kfd|dxg)|/proc/(?:self|thread-self|\d+)/.*"
)


def is_under(path: str, directories: Iterable[str]) -> bool:
    """Return whether the path is one of the directories, or inside one."""
    return f"{path}/".startswith(tuple(each.rstrip("/") + "/" for each in directories))


def is_harmless(path: str) -> bool:
    """Return whether a write to this path stays inside the run, although it is no private file."""
    return _HARMLESS.fullmatch(path) is not None


def is_system(path: str) -> bool:
    """Return whether the path names a device or the kernel's state, of which no view has a copy."""
    return is_under(path, ("/dev", "/proc", "/sys")) and not is_under(path, ("/dev/shm",))


def resolve(path: str, read_link: Callable[[str], str | None], *, follow: bool = True) -> str:
    """Follow the links in an absolute path. `read_link` gives a link's target, or None.

    With `follow` off, a link at the end is left alone. So are links such as /dev/stdout, whose
    target depends on the process that asks.
    """
    done, rest, links = "", path.split("/")[::-1], 0
    while rest:
        name = rest.pop()
        if name == "..":
            done = done.rpartition("/")[0]
        elif name not in ("", "."):
            here = f"{done}/{name}"
            stays = (not rest and not follow) or links > _MOST_LINKS or is_system(here)
            if stays or (target := read_link(here)) is None:
                done = here
            else:
                links += 1
                done = "" if target.startswith("/") else done
                rest += target.split("/")[::-1]
    return done or "/"


def shown(path: str, directory: str) -> str:
    """Return the path relative to the directory if it is inside it, and else as it is."""
    return path.removeprefix(os.path.join(directory, ""))


def some(names: Iterable[str], most: int = 5) -> str:
    """Name the first few files, and count the rest."""
    found = list(dict.fromkeys(names))
    return ", ".join(found[:most]) + (f" and {len(found) - most} more" if found[most:] else "")
