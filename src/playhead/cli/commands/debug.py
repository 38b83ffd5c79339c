"""`playhead debug`"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from playhead.cli.output import BLOCKED, DIVERGED, USAGE, remark
from playhead.model.errors import PlayheadError, installing

if TYPE_CHECKING:
    from playhead.debugger.session import DebugSession
    from playhead.debugger.state import DebugState

_EXITS = {"quit": 0, "diverged": DIVERGED, "blocked": BLOCKED, "misuse": USAGE}


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--step", is_flag=True, help="Stop after every tool.")
@click.option(
    "--break",
    "breakpoints",
    multiple=True,
    metavar="SPEC",
    help='Stop at tool:NAME, model or error, as in "before tool:refund if amount > 100".',
)
@click.option("--from", "source", metavar="RUN", help="Step through a recording.")
@click.option("--at", metavar="STEP", help="With --from: the step to stop at first.")
@click.option(
    "--allow", multiple=True, metavar="CALL", help="With --from: let it write without a stop."
)
@click.option("--tui", is_flag=True, help="Use the full screen.")
@click.option("--no-pause", is_flag=True, help="Print each stop, and never wait.")
@click.option("--attach", type=int, hidden=True)
@click.argument("program", nargs=-1, type=click.UNPROCESSED)
def command(
    step: bool,
    breakpoints: tuple[str, ...],
    source: str | None,
    at: str | None,
    allow: tuple[str, ...],
    tui: bool,
    no_pause: bool,
    attach: int | None,
    program: tuple[str, ...],
) -> None:
    """Stop an agent, look at it, change it, rewind it and go on.

    The run is recorded, with its changes. At a stop, `?` lists the commands. Ctrl-C stops at the
    next step, and a second one quits. Options come before PROGRAM.

    \b
    Example:
      playhead debug --step agent.py
      playhead debug --break "before tool:refund if amount > 100" agent.py
      playhead debug --from last --at tool:lookup_order
    """
    if not (program or source or attach is not None):
        raise PlayheadError("Name a program, or a run.", "As in: playhead debug --step agent.py")
    if (at or allow) and not source:
        raise PlayheadError(f"--{'at' if at else 'allow'} is for a recording.", "Add --from RUN.")
    attended = not no_pause and sys.stdin.isatty() and sys.stderr.isatty()
    tui = tui and attended
    from playhead.cli.debugging.prompt import Terminal
    from playhead.debugger.attach import AttachedLauncher
    from playhead.debugger.options import DebugOptions
    from playhead.debugger.session import DebugSession
    from playhead.inspector.view import RunView
    from playhead.workspace.location import Workspace

    view = None
    if source:
        from playhead.cli.workspace import open_archive

        view = RunView.load(open_archive(), source)
    attached = None if attach is None else AttachedLauncher(attach)
    options = DebugOptions(
        program=program,
        known_program=attached.program if attached else None,
        source=view,
        at=at,
        step=step,
        breakpoints=breakpoints,
        allow=allow,
        attended=attended,
        shares_terminal=not tui,
    )
    if tui:
        _require_textual()
    if attended and not (tui or step or breakpoints or source or attach):
        remark("it stops at @xray tools and at Ctrl-C. To stop at every tool, add --step.")
    terminal = Terminal()
    session = DebugSession(Workspace.find(), options, attached)
    try:
        if tui:
            _run_full_screen(session)
        else:
            from playhead.cli.debugging.prompt import LinePrompt

            LinePrompt(session, terminal).run()
    finally:
        session.close()
    sys.exit(_report(session.state()))


def _require_textual() -> None:
    from importlib.util import find_spec

    if find_spec("textual") is None:
        raise PlayheadError("--tui needs Textual.", installing("tui"))


def _run_full_screen(session: DebugSession) -> None:
    from playhead.cli.debugging.panels import Pages
    from playhead.tui.app import DebugApp

    DebugApp(session, Pages()).run()
    click.echo(session.state()["output"], nl=False)


def _report(state: DebugState) -> int:
    ending = state["ending"]
    assert ending
    if ending["report"]:
        remark(ending["report"])
    *abandoned, run = state["runs"]
    also = f" Left behind: {', '.join(abandoned)}." if abandoned else ""
    remark(f"recorded run {run}.{also} To read it: playhead show last")
    code = _EXITS.get(ending["outcome"], ending["exit_code"] or 0)
    return code if code >= 0 else 128 - code
