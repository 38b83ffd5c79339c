"""`playhead demo`"""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from importlib import resources
from importlib.util import find_spec
from pathlib import Path

import click

from playhead.model.errors import PlayheadError
from playhead.system import require_posix
from playhead.workspace.location import Workspace

_DELIVERED = '{"status": "delivered"}'
_NO_REFUND = "not called('send_refund')"


@click.command()
@click.option("--ui/--no-ui", default=None, help="Go on to the web debugger. By default it asks.")
def command(ui: bool | None) -> None:
    """Record, fork and blame a bundled agent, with no key and no network.

    \b
    Example:
      playhead demo
      playhead demo --ui
    """
    require_posix("The demo")
    demo = _Demo(Workspace.find())
    click.echo("A support agent with a bug, on a scripted provider: no real model is called.")
    click.echo("The scripted model has no price, so its cost shows as unknown.")
    demo.heading("1. Record it, unchanged")
    demo.run(
        "run",
        "--name",
        "demo",
        "--",
        sys.executable,
        "support_agent.py",
        shown="run support_agent.py",
    )
    recorded = demo.last_run()
    demo.run("show", "last")
    demo.heading("2. Replay it: no model is asked and no tool runs")
    demo.run("replay", "last")
    demo.heading("3. Fork it: what if the look-up had told the truth?")
    demo.run("fork", "last", "--at", "tool:lookup_order", "--result", _DELIVERED)
    demo.heading("4. Or let it find the cause: say what a good run does, and it experiments")
    demo.blame(recorded)
    demo.heading("The tool is to blame, and not the model")
    refunds = len(demo.ledger.read_text().splitlines())
    click.echo(f"The program ran many times. Refunds that went out: {refunds}.")
    click.echo(f"The bug is in lookup_order, in {os.path.relpath(demo.agent)}. Try next:\n")
    for arguments, why in (
        (f"show {recorded} tool:lookup_order", "one step in full"),
        (f"fork {recorded} --at 2 --error timeout", "what if the look-up fails?"),
        (f"fork {recorded} --rerun lookup_order", "once you have mended it"),
        ("demo --ui", "the web debugger, on a desk of four agents"),
        ("run your_agent.py", "your own agent"),
    ):
        click.echo(f"  {_typed_name()} {arguments:<42}" + click.style(f"  # {why}", dim=True))
    if ui is None and sys.stdin.isatty() and sys.stdout.isatty() and find_spec("fastapi"):
        ui = click.confirm("\nOpen the web debugger, on some runs with more to see?", default=True)
    if ui:
        _tour(demo)


def _tour(demo: _Demo) -> None:
    """A session, parallel agents, a failed tool, a retrieval, state, a fork and trials."""
    demo.heading("5. A desk of four agents, and three trials of a fork")
    for question in (
        "Where is order A-2210?",
        "Order A-1042 never came. Can I have my money back?",
    ):
        desk = ("run", "--session", "ticket-311")
        demo.run(
            *desk,
            "--",
            sys.executable,
            "desk_agent.py",
            question,
            shown=shlex.join([*desk, "desk_agent.py", question]),
        )
    recorded = demo.last_run()
    edit = ("--at", "tool:lookup_order", "--result", _DELIVERED)
    demo.run("fork", recorded, *edit, "-n", "3", "--check", "not called('refund')")
    with suppress(KeyboardInterrupt):
        demo.run("ui", recorded)


def _waited_for(child: subprocess.Popen[bytes]) -> int:
    """A signal that ends the demo ends its child first."""
    received: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        received.append(number)
        child.terminate()

    before = {each: signal.signal(each, pass_on) for each in (signal.SIGTERM, signal.SIGHUP)}
    try:
        status = child.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return 128 + received[0] if received else status


def _typed_name() -> str:
    """How to call this very Playhead, which may be in an environment that is not active."""
    here = Path(sys.executable).with_name("playhead")
    found = shutil.which("playhead")
    active = found and here.exists() and here.samefile(found)
    return "playhead" if active or not here.exists() else shlex.quote(os.path.relpath(here))


class _Demo:
    """It runs the real commands, on a copy of the agent that the user is free to mend."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.agent = Path(workspace.path, "demo", "support_agent.py")
        self.ledger = self.agent.with_name("refunds.txt")
        try:
            workspace.create()
            self.agent.parent.mkdir(exist_ok=True)
            for name in (self.agent.name, "desk_agent.py"):
                source = resources.files("playhead.demo") / name
                self.agent.with_name(name).write_bytes(source.read_bytes())
            self.ledger.write_text("")
        except OSError as error:
            raise PlayheadError(
                f"The demo cannot write to {workspace.path}: {error.strerror}.",
                "Run it in a directory of your own, or set PLAYHEAD_DIR.",
            ) from None

    def heading(self, text: str) -> None:
        click.secho(f"\n{text}", bold=True)

    def run(self, *arguments: str, shown: str | None = None, **env: str) -> None:
        click.secho(f"\n$ playhead {shown or shlex.join(arguments)}", fg="cyan")
        with subprocess.Popen(
            [sys.executable, "-m", "playhead", *arguments],
            cwd=self.agent.parent,
            env={**os.environ, **env, "PLAYHEAD_DIR": self._workspace.path},
        ) as child:
            status = _waited_for(child)
        if status:
            sys.exit(status)

    def blame(self, run: str) -> None:
        """Blame a run, with a provider that outlives each trial, for the cheap single calls."""
        from playhead.demo.provider import SHARED, ScriptedProvider
        from playhead.demo.script import answer

        with ScriptedProvider(answer) as provider:
            env = {**provider.env, SHARED: provider.url, "no_proxy": "127.0.0.1"}
            shown = f'blame {run} --check "{_NO_REFUND}"'
            self.run("blame", run, "--check", _NO_REFUND, shown=shown, **env)

    def last_run(self) -> str:
        from playhead.cli.workspace import open_archive

        return open_archive().resolve("last")[:6]
