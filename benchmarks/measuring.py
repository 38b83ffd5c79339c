"""What the benchmarks of recording share: a provider, timed commands and Markdown tables."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

HERE = Path(__file__).parent
PLAYHEAD = str(Path(sys.executable).with_name("playhead"))
WORKLOAD = str(HERE / "workload.py")
BARE_CLIENT = ("--client", "bare")


class Provider:
    """The instant provider, as a process of its own."""

    def __enter__(self):
        command = [sys.executable, HERE / "instant_provider.py"]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.url = f"http://127.0.0.1:{int(self._server.stdout.readline())}"
        return self

    def __exit__(self, *_):
        self._server.kill()
        self._server.communicate()

    def received(self):
        """The model `calls` and the `trace_bytes` since this was last asked."""
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url) as answer:
            return json.load(answer)

    @contextlib.contextmanager
    def place(self):
        """An empty directory for one run, which is also its home."""
        with tempfile.TemporaryDirectory() as directory:
            yield Place(directory, self.url)


class Place:
    def __init__(self, directory, url):
        self.directory = Path(directory)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": directory,
            "DO_NOT_TRACK": "1",
            "KF_RULE_CACHE_DIR": os.path.expanduser("~/.cache/playhead-tests/rules"),
            "OPENAI_BASE_URL": f"{url}/v1",
            "OTEL_EXPORTER_OTLP_ENDPOINT": url,
            "PLAYHEAD_DIR": f"{directory}/.playhead",
            "REWIND_DATA": f"{directory}/rewind",
            "TIMEFORK_UPSTREAM_OPENAI": url,
        }

    def start(self, *command, **options):
        return Started(command, env=self.env, cwd=self.directory, **options)

    def run(self, *command):
        return self.start(*command).result()

    def megabytes(self):
        return sum(p.stat().st_size for p in self.directory.rglob("*") if p.is_file()) / 1e6


class Started:
    def __init__(self, command, **options):
        self._output = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._at = time.monotonic()
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._output, "stderr": self._output}
        self._process = subprocess.Popen(command, **streams, **options)

    def result(self):
        """What the workload reported, with the times and the peak memory of the whole command."""
        _, status, usage = os.wait4(self._process.pid, 0)
        ended = time.monotonic()
        self._process.returncode = status
        with self._output as output:
            output.seek(0)
            text = output.read()
        if status:
            sys.exit(f"{' '.join(map(str, self._process.args))} failed:\n{text[-3000:]}")
        reports = [line for line in text.splitlines() if line.startswith('{"workload"')]
        report = json.loads(reports[0])["workload"] if reports else {}
        return {
            **report,
            "output": text,
            "whole": ended - self._at,
            "after_first": ended - report.get("first_ended", self._at),
            "cpu": usage.ru_utime + usage.ru_stime,
            "command_mb": usage.ru_maxrss / 1000,
        }


def in_turns(items, index):
    """The same items, in the opposite order in each second round, so that drift cancels."""
    return list(items)[:: -1 if index % 2 else 1]


def progress(text):
    print(text, file=sys.stderr, flush=True)


def print_table(heading, rows):
    print()
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
