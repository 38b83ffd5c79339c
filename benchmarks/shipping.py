"""The steps that one shipper sends in a second of its own CPU time.

    python3 dev.py bench shipping [--runs 300]

Each run has 10 model calls and 10 tool calls, whose results are 150 words of English that no other
run has. The cost of starting is that of a shipper with nothing to send, and is taken off.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.archive_scale import pages
from benchmarks.measuring import PLAYHEAD, Place, print_table
from playhead.workspace.location import Workspace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from recordings import leave_journal, reading

from harness.team import Team

TURNS = 10
WAYS = ([], ["--delete"], ["--delete", "--sample", "0.1"], ["--delete", "--no-redact"])


def cpu_seconds(team, runs, flags):
    with tempfile.TemporaryDirectory() as directory:
        place = Place(directory, team.url)
        place.env |= team.env(team.token(team.new_project()))
        workspace = Workspace(place.env["PLAYHEAD_DIR"])
        for n in range(runs):
            leave_journal(workspace, reading(f"{n:012x}", pages(TURNS, 150, n)))
        return place.run(PLAYHEAD, "push", "--follow", "--once", *flags)["cpu"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    with (
        tempfile.TemporaryDirectory() as directory,
        Team(Path(directory), f"sqlite:///{directory}/team.db") as team,
    ):
        start = cpu_seconds(team, 0, [])
        costs = [cpu_seconds(team, runs, flags) - start for flags in WAYS]
    rows = [
        (
            f"`{' '.join(['push --follow', *flags])}`",
            f"{runs * TURNS * 2 / cost:,.0f}",
            f"{costs[0] / cost:.1f}",
        )
        for flags, cost in zip(WAYS, costs, strict=True)
    ]
    print_table(("shipper", "steps a CPU second", "against the first"), rows)
