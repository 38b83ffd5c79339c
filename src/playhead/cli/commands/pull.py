"""`playhead pull`"""

from __future__ import annotations

import click

from playhead.cli.output import json_option, print_json, remark
from playhead.cli.progress import Meter, runs_named
from playhead.workspace.location import Workspace

_MOST_SHOWN = 50


@click.command("pull")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option("--forks", is_flag=True, help="With its forks, and theirs.")
@json_option
def command(runs: tuple[str, ...], forks: bool, as_json: bool) -> None:
    """Fetch runs from the team's server, $PLAYHEAD_SERVER, with $PLAYHEAD_TOKEN.

    RUN is the server's: an id, the start of one, `last` or session:ID. Pulling again brings new
    labels and doubles nothing. To replay or fork a pulled run, name the program after it.

    \b
    Example:
      playhead pull 7f3a --forks
      playhead replay 7f3a agent.py
    """
    from playhead.archive.store import Archive
    from playhead.cli.render.runs import print_runs
    from playhead.team.client.http import Server
    from playhead.team.client.pull import Puller, named

    server = Server.from_environment(warn=remark)
    ids = named(server, runs, forks=forks)
    archive, pulled = Archive.open(Workspace.find(), warn=remark), []
    with Meter("Pulled", len(ids)) as meter:
        for each in Puller(server, archive, meter.piece_done).fetch(ids):
            pulled.append(each)
            meter.run_done()
    if as_json:
        rows = [{"id": each.run, "state": "stored" if each.stored else "known"} for each in pulled]
        print_json({"server": server.url, "runs": rows})
    else:
        print_runs([archive.summary(run_id) for run_id in ids[:_MOST_SHOWN]])
    if lacking := [each.run for each in pulled if each.is_incomplete]:
        remark(f"The server lacks the start-up or earlier work of {runs_named(lacking)}.")
    if known := [each.run for each in pulled if not each.stored]:
        remark(f"Already here, and now with the server's labels: {runs_named(known)}.")
    if stored := [each.run for each in pulled if each.stored]:
        remark(f"Pulled {runs_named(stored)} from {server.url}. To look: playhead show {stored[0]}")
