"""Playhead and other recorders on one workload, in the same rounds, each run in a fresh store.

Each has an environment of its own under `.envs/`, built from `requirements/peers/`. A round runs
the workload bare and under every recorder, and a figure is the median over the rounds of its
difference from, or ratio to, that round's bare run.
"""

import argparse
import runpy
from collections import defaultdict
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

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
WRAPPERS = str(HERE / "peer_wrappers.py")
_python_of = runpy.run_path(str(HERE.parent / "tests" / "harness" / "envs.py"))["python_of"]


class Tool(NamedTuple):
    name: str
    environment: str
    record: Callable  # From the environment's Python to a command, which the options follow.
    replay: Callable | None = None  # The same, and it is given the options.
    prepare: Callable | None = None
    sees_http: bool = True  # Otherwise it hooks the SDK, and a bare client goes past it.


def _wrapped(name):
    return lambda python, *options: (python, WRAPPERS, name, *options)


def _timefork(*words):
    return lambda python, *options: (
        python.with_name("timefork"),
        *words,
        python,
        WORKLOAD,
        *options,
    )


BARE = Tool("bare", "bare", lambda python: (python, WORKLOAD))
TOOLS = [
    Tool(
        "Playhead",
        "bare",
        lambda python: (PLAYHEAD, "run", "--", python, WORKLOAD),
        lambda python, *options: (PLAYHEAD, "replay", "last"),
    ),
    Tool(
        "rewind-agent", "rewind-agent", _wrapped("rewind"), _wrapped("rewind_replay"), None, False
    ),
    Tool("vcrpy", "vcrpy", _wrapped("vcrpy"), _wrapped("vcrpy_replay")),
    Tool("OpenInference", "openinference", _wrapped("openinference"), sees_http=False),
    Tool(
        "timefork",
        "timefork",
        _timefork("record", "--"),
        _timefork("replay", "last", "--on-diverge", "block", "--"),
        lambda python: (python.with_name("timefork"), "init"),
    ),
    Tool(
        "reeltime",
        "reeltime",
        lambda python: (python.with_name("tape"), "run", python, WORKLOAD),
        lambda python, *options: (python.with_name("tape"), "replay"),
    ),
]


def _measure(provider, tool, options, turns, in_full):
    python = _python_of(tool.environment, LOCKS)
    options = (*options, "--turns", str(turns))
    with provider.place() as place:
        if tool.prepare:
            place.run(*tool.prepare(python))
        found = place.run(*tool.record(python), *options)
        received = provider.received()
        found["stored"] = place.megabytes() + received["trace_bytes"] / 1e6
        if received["calls"] != turns or not (found["stored"] or tool is BARE):
            raise SystemExit(f"{tool.name} did not record the workload: {received}")
        if in_full and tool.name == "Playhead":
            place.run(PLAYHEAD, "list")  # It moves the journals into the archive, and indexes them.
            found["stored"] = place.megabytes()
            place.run(PLAYHEAD, "export", "last", "-o", "run.playhead")
            found["bundle"] = (place.directory / "run.playhead").stat().st_size / 1e6
        if in_full and tool.replay:
            found["replay"] = place.run(*tool.replay(python, *options))["whole"]
            if provider.received()["calls"]:
                raise SystemExit(f"{tool.name} called the provider in its replay.")
    return found


def _rounds(provider, tools, pairs, turns):
    """For each case and tool, what each round measured beside what it measured bare."""
    short = ("--keep", "1")
    cases = {
        "sdk start": ((), 1, 2 * pairs - 1),
        "sdk short": (short, turns, pairs),
        "sdk long": ((), turns, pairs),
        "http start": (BARE_CLIENT, 1, pairs),
        "http short": ((*BARE_CLIENT, *short), turns, pairs),
        "http long": (BARE_CLIENT, turns, pairs),
    }
    measured = defaultdict(lambda: defaultdict(list))
    for case, (options, length, count) in cases.items():
        able = [tool for tool in tools if tool.sees_http or case.startswith("sdk")]
        for index in range(count):
            progress(f"{case}: round {index + 1} of {count}")
            found = {
                tool.name: _measure(provider, tool, options, length, case == "sdk long")
                for tool in in_turns([*able[:1], BARE, *able[1:]], index)
            }
            for name, values in found.items():
                measured[name][case].append((values, found["bare"]))
    return measured


def _column(cases, turns):
    def added(case, name):
        return median(ours[name] - bare[name] for ours, bare in cases[case])

    def per_call(client, size):
        """From the end of the first turn to the exit, so that what is saved at exit counts."""
        if f"{client} start" not in cases:
            return None
        loop = added(f"{client} {size}", "after_first") - added(f"{client} start", "after_first")
        return loop / (turns - 1) * 1000

    def long_run(name, over=None):
        runs = [(ours[name], bare.get(over, 1)) for ours, bare in cases["sdk long"] if name in ours]
        return median(value / base for value, base in runs) if runs else None

    return {
        "added to a call, bare client, short requests (ms)": per_call("http", "short"),
        "added to a call, bare client, whole history (ms)": per_call("http", "long"),
        "added to a call, SDK, short requests (ms)": per_call("sdk", "short"),
        "added to a call, SDK, whole history (ms)": per_call("sdk", "long"),
        "added to start-up (ms)": added("sdk start", "whole") * 1000,
        "whole run / bare": long_run("whole", "whole"),
        "replay / bare": long_run("replay", "whole"),
        "stored (MB)": long_run("stored"),
        "as a bundle (MB)": long_run("bundle"),
        "added memory in the agent (MB)": added("sdk long", "peak_kb") / 1000,
    }


def _cell(value):
    return "" if value is None else f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def _title(tool):
    pins = (LOCKS / f"{tool.environment}.in").read_text().splitlines()
    return tool.name if tool.environment == "bare" else f"{tool.name} {pins[1].partition('==')[2]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=3, help="rounds; nearly double for start-up")
    parser.add_argument("--quick", action="store_true", help="one round of 10 turns, as a check")
    parser.add_argument("--only", nargs="+", choices=[tool.name for tool in TOOLS])
    options = parser.parse_args()
    pairs, turns = (1, 10) if options.quick else (options.pairs, 200)
    tools = [tool for tool in TOOLS if tool.name in (options.only or [tool.name])]
    with Provider() as provider:
        measured = _rounds(provider, tools, pairs, turns)
    columns = [_column(measured[tool.name], turns) for tool in tools]
    print_table(
        [f"{turns} turns", *map(_title, tools)],
        [[row, *(_cell(column[row]) for column in columns)] for row in columns[0]],
    )
    seconds = sorted(bare["whole"] for bare, _ in measured["bare"]["sdk long"])
    print(
        f"\nThe bare run took {median(seconds):.1f} s ({seconds[0]:.1f} to {seconds[-1]:.1f})."
        " Playhead also records each turn's tool call, and its store has a search index."
        " Its replay is timed after `list` has taken the run into that store."
        " OpenInference's bytes are those that it sent. timefork's proxy is not in the agent's"
        " memory. rewind-agent replays by position, without checking the request."
    )
