"""`playhead ui`"""

from __future__ import annotations

import threading
import webbrowser
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from playhead.cli.output import remark
from playhead.model.errors import PlayheadError, installing
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.archive.store import Archive
    from playhead.debugger.chat.chats import Chats


class _Command(click.Command):
    """All from `--chat` on is the program's, but for our own options. After `--`, those too."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--chat" not in args:
            return super().parse_args(ctx, args)
        ours, rest = args[: args.index("--chat")], iter(args[args.index("--chat") + 1 :])
        program: list[str] = []
        for word in rest:
            if word == "--":
                program += rest
            elif word.partition("=")[0] in ("--port", "--no-open", "--help"):
                ours += [word, next(rest, "")] if word == "--port" else [word]
            else:
                program.append(word)
        return super().parse_args(ctx, [*ours, *(f"--chat={w}" for w in program or [""])])


@click.command(cls=_Command)
@click.argument("run", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="P",
    help="The port, on loopback; 0 for a free one. Default: 7529 if it is free.",
)
@click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")
@click.option(
    "--chat",
    multiple=True,
    metavar="PROGRAM",
    help="Talk to this agent: a script with an input() loop, or module:function.",
)
def command(run: str | None, port: int | None, no_open: bool, chat: tuple[str, ...]) -> None:
    """Open the web debugger. It prints its address, with the token that lets you in.

    \b
    Example:
      playhead ui
      playhead ui last --port 8080 --no-open
      playhead ui --chat agent.py
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise PlayheadError("The web debugger needs the extra `ui`.", installing("ui"))
    from playhead.archive.store import Archive
    from playhead.cli.workspace import brought_up_to_date
    from playhead.debugger.chat.chats import Chats
    from playhead.experiments.jobs import LocalJobs
    from playhead.server import local, otlp
    from playhead.server.access import Access
    from playhead.server.app import create_app
    from playhead.warm.start import expecting_more

    archive = brought_up_to_date(Archive.open(Workspace.find(), warn=remark))
    if chat == ("",):
        raise PlayheadError("--chat needs a program.", "As in: playhead ui --chat agent.py")
    chats = Chats(archive, chat) if chat else None
    view = _view(archive, run) or ("/chat" if chats else "")
    jobs, token, listener = LocalJobs(archive.workspace), local.new_token(), local.listen(port)
    gate = local.token_gate(token, Access(archive=archive, jobs=jobs, own_files=True, chats=chats))
    app = create_app(gate, routers=[otlp.receiver(remark)])
    app.router.on_shutdown.append(jobs.close)
    if chats:
        app.router.on_shutdown.append(lambda: _end_chats(chats))
    address = local.address(listener, token, view)
    click.echo(address)
    remark(f"the debugger for {archive.workspace.path} is at that address. Ctrl-C stops it.")
    lines = (f"\n  export {n}={value}" for n, value in otlp.variables(address, token).items())
    remark(f"to send it OpenTelemetry traces over HTTP:{''.join(lines)}")
    if not no_open:  # In a thread, because a browser in a terminal returns only when it is quit.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    with suppress(KeyboardInterrupt), expecting_more():
        local.serve(app, listener)


def _end_chats(chats: Chats) -> None:
    chats.close()
    for offer in chats.offers():
        remark(offer)


def _view(archive: Archive, run: str | None) -> str:
    if run is None:
        return ""
    if run.startswith("session:"):
        return f"/session/{quote(run.removeprefix('session:'), safe='')}"
    return f"/run/{quote(archive.resolve(run), safe='')}"
