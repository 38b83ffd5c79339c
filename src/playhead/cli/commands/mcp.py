"""`playhead mcp`"""

from __future__ import annotations

import os
from importlib.util import find_spec
from typing import Any

import click

from playhead.cli.assistants.limits import USUAL_COST, Limits
from playhead.cli.filters import judge_option
from playhead.cli.options import fork_options
from playhead.executor.plan import parse_policy
from playhead.model.errors import PlayheadError, installing


@click.command("mcp")
@fork_options("allow", "rerun")
@judge_option
@click.option(
    "--max-cost",
    type=click.FloatRange(0, 1e6, min_open=True),
    metavar="USD",
    help=f"The most that all calls together may spend. Default: {USUAL_COST:g}.",
)
def command(**flags: Any) -> None:
    """Serve this project's runs to a coding assistant, over MCP on stdio.

    The tools are named for the commands. A client cannot make a write really run or spend past
    the limit: only these flags can. What it reads is redacted, as an export is.

    \b
    Example:
      playhead mcp --allow sandbox --max-cost 2
    """
    if not find_spec("mcp_types"):
        raise PlayheadError("This needs the MCP SDK.", installing("mcp"))
    from playhead.cli.assistants.server import serve

    parse_policy(flags["allow"], flags["rerun"])
    os.environ.pop("FORCE_COLOR", None)
    serve(Limits(**flags))
