"""The `playhead` command. It imports only the subcommand that was asked for."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import Any

import click

from playhead import __version__
from playhead.cli import commands
from playhead.cli.output import USAGE, remark
from playhead.model.errors import PlayheadError

_PIPE_CLOSED = 141  # What a shell reports for SIGPIPE.


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = self._modules().get(cmd_name)
        return import_module(f"{commands.__name__}.{module}").command if module else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List each command with the first sentence of its help, without importing any."""
        rows = [(name, _summary(module)) for name, module in sorted(self._modules().items())]
        with formatter.section("Commands"):
            formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        if os.environ.get("NO_COLOR"):
            ctx.color = False
        try:
            return super().invoke(ctx)
        except PlayheadError as error:
            remark(str(error))
            ctx.exit(USAGE)
        except MemoryError as error:
            error.__traceback__ = None  # Its frames hold what filled the memory.
            remark(
                "There is not enough memory for this.\n  Allow it more, or give it less at once."
            )
            ctx.exit(USAGE)
        except BrokenPipeError:  # As after `| head`. Click would exit 1, which is a failed check.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_PIPE_CLOSED)

    @staticmethod
    def _modules() -> dict[str, str]:
        stems = (os.path.splitext(name)[0] for name in os.listdir(commands.__path__[0]))
        return {stem.rstrip("_"): stem for stem in stems if stem[0].isalpha()}


def _summary(module: str) -> str:
    """Return the first sentence of the docstring of a module's `command`."""
    with open(os.path.join(commands.__path__[0], f"{module}.py"), encoding="utf-8") as source:
        after = source.read().partition("\ndef command(")[2]
    return after.split('"""')[1].splitlines()[0].partition(". ")[0].rstrip(".") + "."


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="playhead")
def main() -> None:
    """A debugger for LLM agents: record a run, replay it, and fork it at any step.

    \b
    Example:
      playhead run agent.py
      playhead show last
      playhead fork last --at tool:lookup_order --result '{"status": "delivered"}'
    """
