"""Where a coding CLI keeps its own sessions and memory, as found from its name."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from playhead.workspace.paths import is_under

if TYPE_CHECKING:
    from playhead.model.runs import Run

# A command may start one of these through a runner or a shell. Any other has to come first.
KNOWN = (
    r"(?<![\w.-])(?:claude|codex|gemini|opencode|goose|amp|crush|cursor-agent|copilot|qwen|droid"
    r"|aichat|mods)(?=(?:-cli|-code|-ai)?(?![\w./-]))"
)
_RUNNERS = (
    r"python[\d.]*|uvx?|poetry|node|np[mx]|pnpm|yarn|bunx?|deno|tsx|go|cargo|java|gradle|mvn|dotnet"
    r"|ruby|bundle|docker|make|env|(?:ba|z|da|fi)?sh"
)
_HOMES = ("~/.{}", "~/.config/{}", "~/.local/share/{}", "~/.local/state/{}")


def names_in(command: Sequence[str]) -> list[str]:
    """Return the names of the programs in a command that may be agents."""
    first = os.path.basename(command[0]) if command else ""
    if re.fullmatch(r"[\w.-]+", first) and not re.fullmatch(_RUNNERS, first):
        return [first]
    return list(dict.fromkeys(re.findall(KNOWN, " ".join(command))))


def known_in(run: Run) -> list[str]:
    """Return the names of the well-known agents that a run has started."""
    first = re.findall(KNOWN, " ".join(run.program.command[:2])) if run.program else []
    return first or list(map(str, run.environment.get("agents", ())))


def directories_of(names: Sequence[str], environ: Mapping[str, str]) -> list[str]:
    """Return the directories in which these programs may keep their state. They need not exist."""
    found = [os.path.expanduser(home.format(name)) for name in names for home in _HOMES]
    for name in names:
        variables = (f"{name.upper()}_{ending}" for ending in ("HOME", "CONFIG_DIR"))
        found += filter(None, map(environ.get, variables))
    return list(map(os.path.realpath, found))


def is_own(path: str, names: Sequence[str], project: str) -> bool:
    """Return whether a path outside the project is named after one of these programs."""
    if not names or is_under(path, [project]):
        return False
    below = path[len(os.path.commonpath([path, project])) :]
    return any(re.search(rf"(?:^|/)\.?{re.escape(name)}(?![a-z])", below) for name in names)
