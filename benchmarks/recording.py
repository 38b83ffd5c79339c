"""What recording and replay cost: the workload with and without Playhead, in interleaved pairs."""

import argparse
import os
import sys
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

AGENT = (sys.executable, WORKLOAD)
RECORD, REPLAY = (PLAYHEAD, "run", "--"), (PLAYHEAD, "replay", "last")
SHAPES = {
    "a model call alone, short requests": (*AGENT, "--client", "toolless", "--keep", "1"),
    "a model call alone, the whole history": (*AGENT, "--client", "toolless"),
    "short requests": (*AGENT, *BARE_CLIENT, "--keep", "1"),
    "the whole history": (*AGENT, *BARE_CLIENT),
    "a sliding window of 50 turns": (*AGENT, *BARE_CLIENT, "--keep", "50"),
    "8 agents that take turns": (*AGENT, *BARE_CLIENT, "--agents", "8"),
    "streamed replies": (*AGENT, "--client", "stream", "--keep", "1"),
    "100 async calls at once, 500 turns": (sys.executable, HERE / "workload_async.py"),
}


def _pairs(provider, command, count, after=None):
    """What was measured without Playhead and with it. `after` may measure more of the first."""
    measured = []
    for index in range(count):
        with provider.place() as place:
            found = {start: place.run(*start, *command) for start in in_turns([(), RECORD], index)}
            measured.append((found[()], found[RECORD] | (after(place, index) if after else {})))
    return measured


def _added(measured, name):
    return median(recorded[name] - bare[name] for bare, recorded in measured)


def _stored(place, index):
    if index:
        return {}
    journals = place.megabytes()
    place.run(PLAYHEAD, "list")
    return {"journals": journals, "archive": place.megabytes()}


def _shape_rows(provider, count):
    for name, command in SHAPES.items():
        progress(name)
        measured = _pairs(provider, command, count, _stored)
        stored = [f"{measured[0][1][kind]:.2f} MB" for kind in ("journals", "archive")]
        yield [name, *_times(measured, "per_turn"), *stored]
        if measured[0][0].get("first_chunk"):
            yield ["of which, to the first chunk", *_times(measured, "first_chunk"), "", ""]


def _times(measured, name):
    bare = median(bare[name] for bare, _ in measured)
    return f"{bare * 1000:.2f} ms", f"{_added(measured, name) * 1000:.2f} ms"


def _side_by_side(place, *commands):
    """Each one's CPU time. They share one core at the same time, so its drift hits all alike."""
    core = {min(os.sched_getaffinity(0))}
    started = [place.start(*c, preexec_fn=lambda: os.sched_setaffinity(0, core)) for c in commands]
    return [each.result()["cpu"] for each in started]


def _replayed(place, _):
    place.run(PLAYHEAD, "list")
    return {"replay": place.run(*REPLAY)["whole"]}


def _whole_rows(provider, count):
    progress("start-up")
    first = (*AGENT, "--turns", "1")
    cpu = {"start": [], "whole": [], "replay": []}
    start, whole = _pairs(provider, first, count), []
    for index in range(max(1, count // 4)):
        progress(f"whole run {index + 1}")
        whole += _pairs(provider, AGENT, 1, _replayed)
        if not hasattr(os, "sched_setaffinity"):
            continue
        with provider.place() as place:
            bare, recorded = _side_by_side(place, first, (*RECORD, *first))
            cpu["start"].append((recorded - bare) * 1000)
            run = place.run(*RECORD, *AGENT)["output"].partition("recorded run ")[2][:12]
            place.run(PLAYHEAD, "list")
            bare, *others = _side_by_side(place, AGENT, (*RECORD, *AGENT), (*REPLAY[:-1], run))
            for name, seconds in zip(("whole", "replay"), others, strict=True):
                cpu[name].append(seconds / bare)

    def ratio(name):
        return f"{median(recorded[name] / bare['whole'] for bare, recorded in whole):.2f}"

    def in_cpu(name, form):
        return form.format(median(cpu[name])) if cpu[name] else ""

    added = f"{_added(start, 'whole') * 1000:.0f} ms"
    return [
        ["added to start-up and the first turn", added, in_cpu("start", "{:.0f} ms")],
        ["whole run, recorded / bare", ratio("whole"), in_cpu("whole", "{:.3f}")],
        ["replay that checks every request / bare", ratio("replay"), in_cpu("replay", "{:.3f}")],
    ]


def _start_rows(provider, count):
    """What start-up adds as a program needs more of Playhead, beside one more Python's start."""
    nothing, first = (sys.executable, "-c", ""), (*AGENT, "--turns", "1")
    programs = {
        "a program that does nothing": nothing,
        "one model call": (*first, "--client", "toolless"),
        "one call with the openai SDK, and a tool to find": first,
    }
    with provider.place() as place:
        least = min(place.run(*nothing)["whole"] for _ in range(count))
        yield ["the floor: one more Python", f"{least * 1000:.0f} ms"]
        for name, program in programs.items():
            rounds = [
                [place.run(*start, *program)["whole"] for start in ((), RECORD)]
                for _ in range(2 * count)
            ]
            bare, recorded = map(min, zip(*rounds, strict=True))
            yield [name, f"{(recorded - bare) * 1000:.0f} ms"]


def _long_rows(provider):
    for client in ("sdk", "bare"):
        progress(f"20,000 steps, {client}")
        agent = (*AGENT, "--client", client, "--keep", "1", "--turns", "10000")
        ((bare, recorded),) = _pairs(provider, agent, 1, _replayed)
        ratios = (f"{recorded[name] / bare['whole']:.2f}" for name in ("whole", "replay"))
        yield [client, f"{bare['whole']:.1f} s", *ratios]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=9, help="a quarter as many of the whole run")
    parser.add_argument("--only", choices=["turns", "whole", "start", "long"])
    options = parser.parse_args()
    with Provider() as provider:
        if options.only in (None, "turns"):
            print_table(
                [
                    "200 turns, bare client",
                    "a turn",
                    "added to it",
                    "journals",
                    "archive and index",
                ],
                list(_shape_rows(provider, options.pairs)),
            )
        if options.only in (None, "whole"):
            print_table(
                ["200 turns, openai SDK", "by the clock", "in CPU time, side by side on one core"],
                _whole_rows(provider, options.pairs),
            )
        if options.only in (None, "start"):
            rows = list(_start_rows(provider, options.pairs))
            print_table(["start-up, the least of the rounds", "added by the clock"], rows)
        if options.only in (None, "long"):
            heading = ["20,000 steps", "bare", "recorded / bare", "replay / bare"]
            print_table(heading, list(_long_rows(provider)))
