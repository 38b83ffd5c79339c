"""What people wait for: trials, cases, a second fork and a step back, over one bare run.

    python3 dev.py bench forks [--rounds N] [--cold] [FRAMEWORK...]

The agent makes five model calls, and the sandbox is on. Each figure is the median of the rounds,
and a round times its own bare run. The provider answers at once, except in the last column.

The floor has no Playhead in it: one Python imports the agent's libraries, and forks for each run.
"""

import argparse
import contextlib
import json
import os
import pty
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from urllib.parse import parse_qs, urlsplit

import httpx

from benchmarks.instant_provider import Handler, Server
from benchmarks.measuring import HERE, PLAYHEAD, Place, print_table, progress

sys.path.insert(0, str(HERE.parent / "tests"))
from harness.envs import python_of

FRAMEWORKS = ("openai", "agno", "deepagents")
RUNS, CALLS, LATENCY = 20, 5, 1.0
COLUMNS = (
    *("bare run (s)", "floor", f"{RUNS} trials", "their CPU time", f"`test` of {RUNS} cases"),
    *(
        "second fork in `ui`",
        "`back`",
        "one fork",
        f"{RUNS} trials over 1, {LATENCY:g} s a call",
    ),
)
LIST_IMPORTS = """
import runpy, sys
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
with open("imports.txt", "w") as file:
    print(*sys.modules, file=file)
"""
FLOOR = f"""
import contextlib, gc, importlib, os, runpy, sys
del sys.argv[0]
gc.disable()
for name in open("imports.txt").read().split():
    with contextlib.suppress(ImportError):
        importlib.import_module(name)
gc.freeze()
for _ in range({RUNS}):
    if not os.fork():
        runpy.run_path(sys.argv[0], run_name="__main__")
        os._exit(0)
os._exit(any([os.wait()[1] for _ in range({RUNS})]))
"""


class Provider(Handler):
    """Asks for one look-up after another, and then answers."""

    latency = 0.0

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        done = sum(message["role"] == "tool" for message in messages)
        message = {"role": "assistant", "content": "They have all shipped."}
        if asks := done < CALLS - 1:
            function = {"name": "look_up", "arguments": json.dumps({"number": done})}
            call = {"id": f"call_{done}", "type": "function", "function": function}
            message |= {"content": None, "tool_calls": [call]}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if asks else "stop"}
        usage = {"prompt_tokens": 50, "completion_tokens": 9, "total_tokens": 59}
        reply = {"id": "reply", "object": "chat.completion", "created": 0, "model": "gpt-4o-mini"}
        time.sleep(self.latency)
        self._send({**reply, "choices": [choice], "usage": usage})


class Project:
    """The agent with one framework, recorded once, and kept as cases with different questions."""

    def __init__(self, directory, url, framework, *, is_cold):
        self.place = place = Place(directory, url)
        python = python_of("forks", HERE.parent / "requirements" / "peers")
        place.env["PATH"] = f"{python.parent}{os.pathsep}{os.defpath}"
        place.env |= {"OPENAI_API_KEY": "sk-benchmark-0123456789", "LANGSMITH_TRACING": "false"}
        place.env |= {"AGNO_TELEMETRY": "false", "PLAYHEAD_START": "cold" if is_cold else "warm"}
        shutil.copy(HERE / "forks_agent.py", place.directory / "agent.py")
        self.program = ("agent.py", framework, "Where is order number 0?")
        place.run("python", "-c", LIST_IMPORTS, *self.program)
        place.run(PLAYHEAD, "run", *self.program)
        self.run = json.loads(place.run(PLAYHEAD, "show", "last", "--json")["output"])["id"]
        place.run(PLAYHEAD, "keep", "last", "--name", "case0")
        (kept,) = place.directory.rglob("case0.playhead.json")
        for n in range(1, RUNS):
            text = kept.read_text().replace("order number 0", f"order number {n}")
            kept.with_name(f"case{n}.playhead.json").write_text(text.replace("case0", f"case{n}"))

    def fork(self, *options):
        """Return the seconds, and the CPU seconds, of a fork at the first model call."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = self.place.run(PLAYHEAD, "fork", self.run, "--at", "model#1", *options)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return done["whole"], sum(after[:2]) - sum(before[:2])

    @contextlib.contextmanager
    def _started(self, *words, **streams):
        place = self.place
        with subprocess.Popen(
            [PLAYHEAD, *words], env=place.env, cwd=place.directory, **streams
        ) as p:
            try:
                yield p
            finally:
                p.terminate()

    def second_fork_in_ui(self):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with self._started("ui", "--no-open", "--port", "0", **streams) as ui:
            address = urlsplit(ui.stdout.readline().decode().strip())
            headers = {"authorization": f"Bearer {parse_qs(address.query)['token'][0]}"}
            base = f"http://{address.netloc}/api"
            with httpx.Client(base_url=base, headers=headers, trust_env=False, timeout=60) as page:
                for _ in range(2):
                    time.sleep(1)  # A person reads the first result.
                    began, spec = (
                        time.monotonic(),
                        {"kind": "fork", "run": self.run, "fork": {"at": "model#1"}},
                    )
                    job = page.post("/jobs", json=spec).raise_for_status().json()
                    while job["status"] in ("queued", "running"):
                        time.sleep(0.01)
                        job = page.get(f"/jobs/{job['id']}").json()
                    assert job["result"]["passed"] == 1, job
                return time.monotonic() - began

    def back(self):
        ours, theirs = pty.openpty()

        def type_until_prompt(line):
            os.write(ours, line)
            began, text = time.monotonic(), b""
            while b"(playhead)" not in text:
                text += os.read(ours, 1 << 16)
            return time.monotonic() - began

        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with self._started("debug", "--step", *self.program, **streams) as debugger:
            os.close(theirs)
            for line in (b"", b"s\n", b"s\n"):
                type_until_prompt(line)
            time.sleep(1)
            seconds = type_until_prompt(b"back\n")
            os.write(ours, b"q\n")
            debugger.wait(30)
        os.close(ours)
        return seconds

    def measure(self):
        """Return one round's figures, in the order of the columns."""
        bare = self.place.run("python", *self.program)
        floor = self.place.run("python", "-c", FLOOR, *self.program)["whole"]
        trials, cpu = self.fork("-n", str(RUNS))
        cases = self.place.run(PLAYHEAD, "test")["whole"]
        others = cases, self.second_fork_in_ui(), self.back(), self.fork()[0]
        Provider.latency = LATENCY
        slow = self.fork("-n", str(RUNS))[0] / self.fork()[0]
        Provider.latency = 0
        whole = bare["whole"]
        ratios = floor / whole, trials / whole, cpu / bare["cpu"], *(e / whole for e in others)
        return whole, *ratios, slow


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("frameworks", nargs="*", default=FRAMEWORKS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cold", action="store_true", help="switch warm starts off")
    options, rows = parser.parse_args(), []
    with Server(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for framework in options.frameworks:
            with tempfile.TemporaryDirectory() as directory:
                progress(framework)
                project = Project(directory, url, framework, is_cold=options.cold)
                rounds = [project.measure() for _ in range(options.rounds)]
            medians = map(statistics.median, zip(*rounds, strict=True))
            rows.append([framework, *(f"{each:.2f}" for each in medians)])
    print_table([f"on {len(os.sched_getaffinity(0))} cores", *COLUMNS], rows)
