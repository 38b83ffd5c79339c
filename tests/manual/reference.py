"""Writes the part of docs/reference.md that comes from the commands themselves.

python tests/manual/reference.py
"""

import inspect
import re
from pathlib import Path

import click

from playhead.cli.main import main

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
MARK = "<!-- tests/manual/reference.py writes the rest of this page from the commands. -->\n"


def contexts(command=main, name="playhead", parent=None):
    """One for each command, and for each command inside it."""
    context = click.Context(command, parent, name, **command.context_settings)
    yield context
    if isinstance(command, click.Group):
        for inner in command.list_commands(context):
            if not (found := command.get_command(context, inner)).hidden:
                yield from contexts(found, inner, context)


def help_and_examples(command):
    """An example may go on over several lines, or have a remark beside it."""
    text, _, examples = inspect.cleandoc(command.help or "").partition("Example:\n")
    lines, _, after = examples.partition("\n\n")
    return f"{text}{after}".replace("\b\n", "").strip(), inspect.cleandoc("\n" + lines)


def prose(text):
    """What Markdown would take for markup is escaped, outside code spans."""
    parts = re.split("(`[^`]*`)", text)
    return "".join(p if p[:1] == "`" else re.sub(r"([<*$\[])", r"\\\1", p) for p in parts)


def section(context):
    command = context.command
    text, examples = help_and_examples(command)
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    level = "###" if context.parent.parent is None else "####"
    yield f"{level} {context.command_path.removeprefix('playhead ')}"
    yield f"`{usage}`"
    yield prose(text)
    yield f"```sh\n{examples}\n```"
    options = (each for each in command.params if isinstance(each, click.Option))
    if records := list(filter(None, (each.get_help_record(context) for each in options))):
        cells = ((f"`{flag}`", prose(" ".join(said.split()))) for flag, said in records)
        rows = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in cells)
        yield "\n".join(["| option | |", "|---|---|", *(f"| {row} |" for row in rows)])


def page():
    _, *commands = contexts()
    names = [each.info_name for each in commands if each.parent.parent is None]
    index = " ·\n".join(f"[{name}](#{name})" for name in names)
    blocks = [index, *(block for each in commands for block in section(each))]
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n" + "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
