"""`playhead skill`"""

from __future__ import annotations

import os
from importlib.resources import files
from pathlib import Path

import click

from playhead.cli.output import remark
from playhead.model.errors import PlayheadError
from playhead.workspace.location import project_root

# Claude Code reads the first. Codex, Gemini CLI and most others read the second.
_PLACES = (".claude", ".agents")


@click.command("skill")
@click.option("--install", is_flag=True, help="Put it in .claude/skills and .agents/skills.")
@click.option("--user", is_flag=True, help="Use those in your home, and not the project's.")
@click.option("--force", is_flag=True, help="Replace a copy that differs.")
def command(install: bool, user: bool, force: bool) -> None:
    """Print or install the skill that teaches a coding assistant to use Playhead.

    \b
    Example:
      playhead skill --install
    """
    text = files("playhead.cli.assistants").joinpath("SKILL.md").read_bytes()
    if not install:
        if user or force:
            raise PlayheadError("--user and --force are for installing.", "Add --install.")
        click.echo(text, nl=False)
        return
    root = Path.home() if user else Path(project_root(os.getcwd()))
    paths = [root / place / "skills/playhead/SKILL.md" for place in _PLACES]
    try:
        for path in paths:
            if not force and path.exists() and path.read_bytes().split() != text.split():
                raise PlayheadError(
                    f"{path} differs from this version's, so nothing was written.",
                    "To replace it, add --force.",
                )
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text)
            remark(f"wrote {path}")
    except OSError as error:
        raise PlayheadError(f"{error.filename} cannot be written: {error.strerror}.") from None
