"""`playhead worker`"""

from __future__ import annotations

import logging

import click

from playhead.cli.output import remark
from playhead.cli.render import units
from playhead.team.client.http import Server
from playhead.team.worker.config import FILE_NAME, read_configuration, require_ready
from playhead.team.worker.loop import Worker


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(self.format(record))


@click.command()
@click.option("--config", "path", default=FILE_NAME, metavar="FILE", help=f"Default: {FILE_NAME}.")
@click.option("--check", is_flag=True, help="Only check the configuration.")
def command(path: str, check: bool) -> None:
    """Execute the team's fork, trial and blame jobs on this machine.

    It takes them from $PLAYHEAD_SERVER with $PLAYHEAD_TOKEN, a writer's. It starts only the
    programs in its configuration, under the tool policy there and with its own keys. SIGTERM lets
    running trials end, and hands the rest back.

    \b
    Example:
      playhead worker --config /etc/playhead/worker.toml
    """
    configuration = read_configuration(path)
    require_ready(configuration, path)
    if check:
        remark(f"{path} is sound: {units.counted(len(configuration.programs), 'program')}.")
        return
    log = logging.getLogger("playhead.team.worker")
    log.setLevel(logging.INFO)
    log.addHandler(_Remarks())
    Worker(Server.from_environment(warn=remark), configuration).run()
