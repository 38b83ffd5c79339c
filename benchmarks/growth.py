"""Whether time and memory grow faster than the data: each size once, and then ten times that."""

import argparse
import sys

from benchmarks.measuring import (
    BARE_CLIENT,
    HERE,
    PLAYHEAD,
    WORKLOAD,
    Provider,
    print_table,
    progress,
)

# For each kind of size: what it is called, the options that make it, and the usual amount.
SIZES = {
    "turns": (lambda n: f"{n:,} turns, whole history", ("--turns",), 200),
    "steps": (lambda n: f"{2 * n:,} steps, short requests", ("--keep", "1", "--turns"), 1000),
    "result": (
        lambda n: f"2 results of {n // 10**6} MB",
        ("--turns", "2", "--page-bytes"),
        5 * 10**6,
    ),
}


def _cost(found):
    return f"{found['cpu']:.1f} s, {found['command_mb']:.0f} MB"


def _size_row(provider, name, options, amount):
    progress(name)
    agent = (sys.executable, WORKLOAD, *BARE_CLIENT, *options, str(amount))
    with provider.place() as place:
        commands = [agent, (PLAYHEAD, "run", "--", *agent), (PLAYHEAD, "list")]
        costs = [_cost(place.run(*command)) for command in commands]
        stored = f"{place.megabytes():.1f} MB"
        costs.append(_cost(place.run(PLAYHEAD, "replay", "last")))
    return [name, *costs, stored]


def _server_table(provider, runs):
    progress(f"{runs:,} runs in a server")
    server = (sys.executable, HERE / "workload_server.py", str(runs))
    with provider.place() as place:
        bare, recorded = place.run(*server), place.run(PLAYHEAD, "run", "--", *server)
    if f"recorded {runs} runs" not in recorded["output"]:
        sys.exit(f"The server's requests were not recorded as runs:\n{recorded['output']}")
    peaks = {"bare": bare["peaks_kb"], "recorded": recorded["peaks_kb"]}
    print_table(
        ["a server's peak memory", *(f"after {int(count):,} runs" for count in peaks["bare"])],
        [
            [name, *(f"{kb / 1000:.1f} MB" for kb in found.values())]
            for name, found in peaks.items()
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*SIZES, "server"], default=[*SIZES, "server"])
    parser.add_argument("--quick", action="store_true", help="a tenth of each size, as a check")
    options = parser.parse_args()
    divisor = 10 if options.quick else 1
    with Provider() as provider:
        rows = [
            _size_row(provider, title(amount), words, amount)
            for kind, (title, words, usual) in SIZES.items()
            for amount in (usual // divisor, usual * 10 // divisor)
            if kind in options.only
        ]
        if rows:
            commands = ["bare", "`run`", "ingest and `list`", "`replay`"]
            print_table(["CPU time, and the largest process", *commands, "stored"], rows)
        if "server" in options.only:
            _server_table(provider, 2000 // divisor)
