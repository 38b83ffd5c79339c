"""What the proxy adds to a call, beside other recorders' proxies, in the same rounds.

The workload runs with no hook in its process, as a program in another language does. A figure is
the median over the rounds of its difference from that round's bare run.
"""

import argparse
import contextlib
import runpy
import socket
import subprocess
import time
from collections import defaultdict
from statistics import median

from benchmarks.measuring import (
    BARE_CLIENT,
    HERE,
    PLAYHEAD,
    WORKLOAD,
    Provider,
    in_turns,
    print_table,
    progress,
)

LOCKS = HERE.parent / "requirements" / "peers"
_python_of = runpy.run_path(str(HERE.parent / "tests" / "harness" / "envs.py"))["python_of"]
SHAPES = {
    "long": BARE_CLIENT,
    "short": (*BARE_CLIENT, "--keep", "1"),
    "stream": ("--client", "stream"),
    "short stream": ("--client", "stream", "--keep", "1"),
}


def _bare(place, agent):
    return place.run(*agent)


def _proxy(place, agent):
    return place.run(PLAYHEAD, "run", "--", "sh", "-c", '_PLAYHEAD= exec "$@"', "sh", *agent)


def _runtime(place, agent):
    return place.run(PLAYHEAD, "run", "--", *agent)


def _timefork(place, agent):
    timefork = _python_of("timefork", LOCKS).with_name("timefork")
    place.run(timefork, "init")
    return place.run(timefork, "record", "--", *agent)


def _rewind(program):
    def run(place, agent):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = free.getsockname()
        upstream = place.env["OPENAI_BASE_URL"].removesuffix("/v1")
        command = [program, "record", "--port", str(address[1]), "--upstream", upstream]
        place.env["OPENAI_BASE_URL"] = f"http://127.0.0.1:{address[1]}/v1"
        with subprocess.Popen(command, env=place.env, stdout=subprocess.DEVNULL) as proxy:
            try:
                while proxy.poll() is None and not _listens(address):
                    time.sleep(0.05)
                return place.run(*agent)
            finally:
                proxy.kill()

    return run


def _listens(address):
    with contextlib.suppress(OSError), socket.create_connection(address):
        return True
    return False


def _measure(provider, name, run, options, turns):
    with provider.place() as place:
        found = run(place, (_python_of("bare", LOCKS), WORKLOAD, *options, "--turns", str(turns)))
        found["stored"] = place.megabytes()
        if provider.received()["calls"] != turns or not (found["stored"] or run is _bare):
            raise SystemExit(f"{name} did not record the workload.")
    return found


def _column(shapes):
    def added(shape, name):
        return f"{median(ours[name] - bare[name] for ours, bare in shapes[shape]) * 1000:.2f}"

    return {
        "added to a call, whole history (ms)": added("long", "per_turn"),
        "added to a call, short requests (ms)": added("short", "per_turn"),
        "added before a first chunk, whole history (ms)": added("stream", "first_chunk"),
        "added before a first chunk, short requests (ms)": added("short stream", "first_chunk"),
        "stored (MB)": f"{median(ours['stored'] for ours, _ in shapes['long']):.3f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--alone", action="store_true", help="without the other recorders")
    parser.add_argument(
        "--rewind",
        metavar="PROGRAM",
        help="rewind-agent's proxy, a native program that its Python package does not contain",
    )
    options = parser.parse_args()
    tools = {"bare": _bare, "Playhead's proxy": _proxy, "Playhead's runtime": _runtime}
    if not options.alone:
        tools["timefork"] = _timefork
    if options.rewind:
        tools["rewind-agent"] = _rewind(options.rewind)
    measured = defaultdict(lambda: defaultdict(list))
    with Provider() as provider:
        for shape, words in SHAPES.items():
            for index in range(options.rounds):
                progress(f"{shape}: round {index + 1} of {options.rounds}")
                found = {
                    name: _measure(provider, name, run, words, options.turns)
                    for name, run in in_turns(tools.items(), index)
                }
                for name, values in found.items():
                    measured[name][shape].append((values, found["bare"]))
    columns = {name: _column(measured[name]) for name in list(tools)[1:]}
    print_table(
        [f"{options.turns} turns", *columns],
        [[row, *(each[row] for each in columns.values())] for row in _column(measured["bare"])],
    )
    if not options.rewind:
        print("\nrewind-agent's proxy was not measured. Name its program with --rewind.")
