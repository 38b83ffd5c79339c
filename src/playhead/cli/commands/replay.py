"""`playhead replay`"""

from __future__ import annotations

import sys

import click

from playhead.cli.options import ProgramCommand, fork_options, run_io
from playhead.cli.output import BLOCKED, DIVERGED, FAILED, json_option, print_json, remark
from playhead.cli.workspace import open_service

_EXITS = {"faithful": 0, "undecided": FAILED, "diverged": DIVERGED, "blocked": BLOCKED}


@click.command(cls=ProgramCommand)
@click.argument("run", default="last")
@click.argument("program", nargs=-1, type=click.UNPROCESSED)
@fork_options("allow")
@json_option
def command(run: str, program: tuple[str, ...], allow: tuple[str, ...], as_json: bool) -> None:
    """Run the program again from a recording.

    No model is called, and the program runs in the sandbox, so it needs no key and changes
    nothing. It exits 0 if every call matched, none was left over, and the output and exit status
    are the same; 3 if the program left the recording; 4 if the sandbox stopped it; 1 if it is
    undecided.

    \b
    Example:
      playhead replay last
      playhead replay 7f3a -- python -m pdb agent.py
    """
    replayed = open_service().replay(run, run_io(as_json=as_json), program=program, allow=allow)
    if as_json:
        print_json(replayed.document())
    remark(replayed.report)
    sys.exit(_EXITS[replayed.status])
