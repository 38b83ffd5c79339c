"""Times the analyses and exports as whole commands, and shows how they grow with the run.

    python -m benchmarks analyses [usual] [long] [large]

usual  Two runs of 2,000 steps. The agent reads a page of 60 words a turn and resends its whole
       history. The second run has other text on every tenth page, and an error and a retry on
       every hundredth. Times are medians of three.
long   The same with 20,000 steps, beside `usual`.
large  20 steps, of which one returns 50 MB, beside the same with 5 MB. Redaction is left out: it
       would take longer than all the rest.

`long` and `large` run each command once, two at a time. Growth is the ratio of processor time and
of peak memory between the two sizes. The data grows tenfold, so up to 10 is linear and 100
is quadratic.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from benchmarks.archive_scale import pages
from playhead.archive.store import Archive
from playhead.cli.commands.export import FORMATS
from playhead.model.http import Body
from playhead.workspace.location import Workspace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from recordings import assistant, call, chat_request, leave_journal, model, recording, user

COMMANDS = [
    "show b",
    "diff a b",
    "why b",
    "origin b PAGE-0005",
    *(f"export b -o {os.devnull} --no-redact --format {name}" for name in FORMATS),
]
USUAL_ONLY = ["show b model#900", "diff a b --json"]
REDACTED = f"export b -o {os.devnull}"  # Its search is the same for every format.
SCHEMA = {"type": "object", "properties": {"page_id": {"type": "string"}}, "required": ["page_id"]}
TOOLS = [{"type": "function", "function": {"name": "read_page", "parameters": SCHEMA}}]


class Cost(NamedTuple):
    seconds: float
    processor: float
    megabytes: float


def reader(run_id, turns):
    """Each page names the next, so the rules have an identifier to trace at every step."""
    asked, steps = chat_request([user("Read the manual, from PAGE-0000.")], tools=TOOLS), []
    after_history = len(asked.body.read().partition(b"]")[2]) + 1
    for index, (number, text) in enumerate(turns):
        arguments = {"page_id": f"PAGE-{number:04}"}
        calls = [(f"c{index}", "read_page", arguments)]
        result = f"{text} Next: PAGE-{number + 1:04}"
        step = model([], None, calls=calls)
        steps.append(replace(step, detail=replace(step.detail, asked=asked)))
        steps.append(call("read_page", arguments, result))
        told = {"role": "tool", "tool_call_id": f"c{index}", "content": result}
        new = f", {json.dumps(assistant(None, calls))}, {json.dumps(told)}".encode()
        old, end = asked.body, asked.body.size - after_history
        asked = replace(asked, body=Body((old, 0, end), new, (old, end, after_history)))
    return recording(run_id, *steps)


def store_steps(path, steps):
    first, other = list(enumerate(pages(steps // 2, 60, 1))), pages(steps // 2, 60, 2)
    second = []
    for number, text in first:
        if number % 100 == 50:
            second.append((number, "Error: the request timed out."))
        second.append((number, other[number] if number % 10 == 9 else text))
    store(path, first, second)


def store_result(path, megabytes):
    first = list(enumerate(pages(10, 60, 1)))
    size = megabytes * 10**6
    text = "\n".join(pages(size // 1500, 300, 3))[:size]
    altered = f"{text[: size // 2]} Revised. {text[size // 2 :]}"
    store(path, *([*first[:3], (3, each), *first[4:]] for each in (text, altered)))


def store(path, first, second):
    leave_journal(Workspace(path), reader("a", first))
    leave_journal(Workspace(path), reader("b", second))
    Archive.open(Workspace(path))


def made(directory, *wanted):
    """In other processes, since a child's peak memory starts at its parent's."""
    paths = [f"{directory}/{make.__name__}-{size}" for make, size in wanted]
    makers = [
        get_context("fork").Process(target=make, args=(path, size))
        for path, (make, size) in zip(paths, wanted, strict=True)
    ]
    for maker in makers:
        maker.start()
    for maker in makers:
        maker.join()
    return paths


def cost(path, command, times=1):
    # An installed Playhead has its bytecode cached, whatever this shell says.
    env = {**os.environ, "PLAYHEAD_DIR": path, "PYTHONDONTWRITEBYTECODE": ""}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    costs = []
    for _ in range(times):
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", "playhead", *command.split()], env=env, **quiet
        )
        _, child.returncode, used = os.wait4(child.pid, 0)
        if child.returncode:
            sys.exit(f"`playhead {command}` failed.")
        busy = used.ru_utime + used.ru_stime
        costs.append((time.perf_counter() - start, busy, used.ru_maxrss / 1024))
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def costs_of(path, commands):
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(commands, pool.map(lambda each: cost(path, each), commands), strict=True))


def line(command, taken):
    name = command.replace(f"-o {os.devnull} ", "")
    return (
        f"  {name:<38}{taken.seconds:6.2f} s{taken.processor:6.2f} s CPU{taken.megabytes:6.0f} MB"
    )


def show_growth(path, smaller):
    for command, after in costs_of(path, list(smaller)).items():
        before = smaller[command]
        slower, larger = after.processor / before.processor, after.megabytes / before.megabytes
        print(f"{line(command, after)}   time x{slower:.1f}, memory x{larger:.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["usual", "long", "large"])
    parts = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as directory:
        Archive.open(Workspace(f"{directory}/empty"))
        floor = cost(f"{directory}/empty", "list", 5)
        print(f"An empty archive\n{line('list', floor)}")
        (usual,) = made(directory, (store_steps, 2000))
        if "usual" in parts:
            print("2,000 steps")
            for command in (*(c for c in COMMANDS if "export" not in c), *USUAL_ONLY):
                print(line(command, cost(usual, command, 3)), flush=True)
        wanted = {"long": [(store_steps, 20_000)], "large": [(store_result, 5), (store_result, 50)]}
        paths = made(
            directory, *(each for part in wanted if part in parts for each in wanted[part])
        )
        if "long" in parts:
            print("20,000 steps")
            show_growth(paths[0], costs_of(usual, [REDACTED, *COMMANDS]))
        if "large" in parts:
            print("A tool result of 50 MB")
            show_growth(paths[-1], costs_of(paths[-2], COMMANDS))


if __name__ == "__main__":
    main()
