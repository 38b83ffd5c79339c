"""What the sandbox adds to a replay at each level, and what processes cost while recording."""

import argparse
import subprocess
import sys
from statistics import median

from benchmarks.measuring import PLAYHEAD, Provider, in_turns, print_table, progress

LEVELS = ("sandbox", "enforced", "in-process")
AGENT = """\
import json, os, subprocess, sys, httpx
history = open("history.json").read() if os.path.exists("history.json") else "[]"
body = {"model": "gpt-4o", "messages": [{"role": "user", "content": history[:1]}]}
httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body, verify=False)
for _ in range(int(sys.argv[1])):
    subprocess.run("echo line >> log.txt", shell=True)
json.dump([], open("history.json", "w"))
"""
# The same replay with no sandbox, which only a benchmark can have: it starts the program plainly,
# and takes the sandbox out of what the runtime is told.
WITHOUT = """\
import subprocess, sys
from playhead.__main__ import main
from playhead.executor.guard import Guard
from playhead.workspace.handshake import environment
Guard.spawn = lambda _, told, command, environ, launch=None, **options: subprocess.Popen(
    command, env=environment(environ, told), **options
)
main()
"""
WITH = "from playhead.__main__ import main; main()"


def _fill(place, files):
    for number in range(files):
        folder = place.directory / f"src/{number // 10_000}/{number // 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(f"file {number}\n" * 50)
    (place.directory / "agent.py").write_text(AGENT)
    # Git would pack so many objects in the background, while the replays are being timed.
    commit = "git -c user.name=A -c user.email=a@b -c gc.auto=0 -c maintenance.auto=0 commit -qm a"
    script = f"git init -q && git add -A && {commit} && sync"
    subprocess.run(["sh", "-c", script], cwd=place.directory, env=place.env, check=True)


def _replays(place, rounds):
    """The median time of a replay without the sandbox, and what each level adds in its round."""
    place.run(PLAYHEAD, "run", "--", sys.executable, "agent.py", "0")
    place.run(PLAYHEAD, "replay", "last")
    times = {name: [] for name in ("none", *LEVELS)}
    for index in range(rounds):
        for name in in_turns(times, index):
            place.env["PLAYHEAD_SANDBOX"] = "" if name == "none" else name
            start = WITHOUT if name == "none" else WITH
            times[name].append(place.run(sys.executable, "-c", start, "replay", "last")["whole"])
    added = (median(a - b for a, b in zip(times[n], times["none"], strict=True)) for n in LEVELS)
    return [f"{seconds * 1000:.0f} ms" for seconds in (median(times["none"]), *added)]


def _processes(place, rounds):
    """What recording adds for a program's first process, and for each later one."""

    def added(count):
        agent = (sys.executable, "agent.py", str(count))
        pairs = [
            (place.run(PLAYHEAD, "run", "--", *agent), place.run(*agent)) for _ in range(rounds)
        ]
        return median(recorded["whole"] - bare["whole"] for recorded, bare in pairs)

    none, one, many = map(added, (0, 1, 201))
    return [f"{(one - none) * 1000:.0f} ms", f"{(many - one) * 5:.1f} ms"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--files", type=int, nargs="+", default=[100, 100_000])
    options = parser.parse_args()
    rows = []
    with Provider() as provider:
        for files in options.files:
            progress(f"{files:,} files")
            with provider.place() as place:
                _fill(place, files)
                replays = _replays(place, options.rounds)
                rows.append([f"{files:,}", *replays, *_processes(place, options.rounds // 4 + 1)])
    added = (f"added at {level}" for level in LEVELS)
    recording = ("recording: the first process", "each later one")
    print_table(["files in the checkout", "a replay with no sandbox", *added, *recording], rows)
