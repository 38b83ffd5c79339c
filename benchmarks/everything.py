"""Times each feature through the command, the Python API and the page's routes, worst first.

A time is given over its floor. For a feature that runs the program, that is a bare run. For one
that only reads, it is listing the runs through the same interface, and parsing the run's messages
once. The text is generated from `--seed`, which is new each time unless it is given.
"""

import argparse
import contextlib
import os
import random
import shutil
import subprocess
import sys
import time
from functools import partial
from urllib.parse import parse_qs, urlsplit

import httpx

import playhead
from benchmarks.measuring import HERE, PLAYHEAD, Provider, print_table, progress

# The agent's turns, the bytes of a result, and those of its first.
INPUTS = {
    "10 steps": (5, 1000),
    "2,000 steps": (1000, 300),
    "20,000 steps": (10_000, 300),
    "a 50 MB result": (2, 1000, 50_000_000),
}
USUAL = ["10 steps", "2,000 steps", "a 50 MB result"]
RUNS_THE_PROGRAM = ("run", "replay", "fork", "keep", "test")
AT, SYSTEM = "model#2", "Be brief."


def _commands(run, other):
    return {
        "list": ["list"],
        "search": ["list", "--text", "damaged courier"],
        "show": ["show", run],
        "show a step": ["show", run, "3"],
        "why": ["why", run],
        "origin": ["origin", run, "ORD-"],
        "diff": ["diff", run, other],
        "stats": ["stats"],
        "failures": ["failures"],
        "export": ["export", run, "-o", "run.playhead"],
        "export unredacted": ["export", run, "-o", "plain.playhead", "--no-redact"],
        "export a page": ["export", run, "-o", "run.html"],
        "import": ["import", "plain.playhead"],
        "replay": ["replay", run],
        "fork": ["fork", run, "--at", AT, "--system", SYSTEM, "--allow", "sandbox"],
        "keep": ["keep", run, "--name", "by-command"],
        "test": ["test", "by-command"],
    }


def _calls(run, other):
    return {
        "list": lambda runs: runs.runs(),
        "search": lambda runs: runs.runs(text="damaged courier"),
        "show": lambda runs: runs.run(run),
        "show a step": lambda runs: runs.step(run, 3),
        "why": lambda runs: runs.why(run),
        "origin": lambda runs: runs.origin(run, "ORD-"),
        "diff": lambda runs: runs.diff(run, other),
        "replay": lambda runs: runs.replay(run),
        "fork": lambda runs: runs.fork(run, at=AT, system=SYSTEM, allow=["sandbox"]),
    }


def _routes(run, other):
    return {
        "list": "runs",
        "search": "runs?text=damaged+courier",
        "show": f"runs/{run}",
        "show a step": f"runs/{run}/steps/3",
        "why": f"runs/{run}/findings",
        "context": f"runs/{run}/context",
        "origin": f"runs/{run}/origin?text=ORD-",
        "diff": f"diff?run={run}&run={other}",
        "failures": "failures",
    }


def _seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@contextlib.contextmanager
def _inside(place):
    """This process, as a program of the user's in that directory."""
    environ, directory = dict(os.environ), os.getcwd()
    os.environ.clear()
    os.environ.update(place.env)
    os.chdir(place.directory)
    try:
        with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
            yield
    finally:
        os.chdir(directory)
        os.environ.clear()
        os.environ.update(environ)


@contextlib.contextmanager
def _page(place):
    command = [PLAYHEAD, "ui", "--port", "0", "--no-open"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env=place.env, cwd=place.directory, **options) as server:
        try:
            address = urlsplit(server.stdout.readline().strip())
            headers = {"Authorization": f"Bearer {parse_qs(address.query)['token'][0]}"}
            base = f"http://{address.netloc}{address.path}api/"
            with httpx.Client(base_url=base, headers=headers, trust_env=False, timeout=600) as api:
                api.get("runs").raise_for_status()
                yield api
        finally:
            server.terminate()


def _fork_in_page(api, run):
    fork = {"at": AT, "system": SYSTEM, "allow": ["sandbox"]}
    job = api.post("jobs", json={"kind": "fork", "run": run, "fork": fork}).raise_for_status()
    while (status := api.get(f"jobs/{job.json()['id']}").json()["status"]) != "done":
        assert status in ("queued", "running"), status
        time.sleep(0.01)


def _measured(provider, size, seed, wanted):
    """Yield each feature's name, interface, seconds, floor, and peak memory if it is known."""

    def chosen(features):
        return {name: how for name, how in features.items() if name == "list" or wanted(name)}

    with provider.place() as place:
        shutil.copy(HERE / "everything_agent.py", place.directory / "agent.py")
        agent, changed = ((sys.executable, "agent.py", str(n), *map(str, size)) for n in seed)
        parse = place.run("env", "TIME_PARSING=1", *agent)["parse"]
        bare = min(place.run(*agent)["whole"] for _ in range(2))

        def rows(interface, taken):
            for name, (seconds, megabytes) in taken.items():
                floor = bare if name in RUNS_THE_PROGRAM else taken["list"][0] + parse
                if name != "list" and wanted(name):
                    yield name, interface, seconds, floor, megabytes

        def command(*words):
            found = place.run(PLAYHEAD, *words)
            return found["whole"], found["command_mb"]

        command("run", "--", *changed)
        command("list")
        taken = {"run": command("run", "--", *agent), "first show": command("show")}
        run, other = (each["id"] for each in playhead.open(place.env["PLAYHEAD_DIR"]).runs())
        taken |= {name: command(*words) for name, words in chosen(_commands(run, other)).items()}
        taken["--help"] = command("--help")
        yield from rows("command", taken)
        with _inside(place):
            calls = chosen(_calls(run, other)).items()
            taken = {name: (_seconds(partial(call, playhead.open())), None) for name, call in calls}
        yield from rows("API", taken)
        with _page(place) as api:
            taken = {
                name: (_seconds(lambda route=route: api.get(route).raise_for_status()), None)
                for name, route in chosen(_routes(run, other)).items()
            }
            if wanted("fork"):
                taken["fork"] = _seconds(partial(_fork_in_page, api, run)), None
        yield from rows("page", taken)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=USUAL)
    parser.add_argument("--features", nargs="+", help="only these, such as show or keep")
    parser.add_argument("--seed", type=int, default=random.randrange(1000))
    parser.add_argument("--over", type=float, default=0.05, help="leave out what takes less, in s")
    options = parser.parse_args()

    def wanted(name):
        return not options.features or name in options.features

    found = []
    with Provider() as provider:
        for name in options.inputs:
            progress(f"{name}, seed {options.seed}")
            seeds = (options.seed, options.seed + 1)
            found += [(name, *row) for row in _measured(provider, INPUTS[name], seeds, wanted)]
    found.sort(key=lambda row: row[3] / row[4], reverse=True)
    print_table(
        ["over its floor", "feature", "interface", "input", "time", "floor", "memory"],
        [
            [f"{s / floor:.1f}", feature, way, name, f"{s:.2f} s", f"{floor:.2f} s", _memory(mb)]
            for name, feature, way, s, floor, mb in found
            if s >= options.over
        ],
    )


def _memory(megabytes):
    return f"{megabytes:.0f} MB" if megabytes else ""
