"""A project directory, and the `playhead` command run in it."""

import copy
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import playhead
from harness.witness import Witness

PROGRAMS = Path(__file__).parents[1] / "runtime"
COMMAND = str(Path(sys.executable).with_name("playhead"))
KEY = "sk-test-0123456789abcdefKEY"
QUIET = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "OTEL_SDK_DISABLED": "true",
    "AUTOGEN_DISABLE_RUNTIME_TRACING": "true",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "AGNO_TELEMETRY": "false",
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # The secret scanner would compile its rules again in each test's new home directory.
    "KF_RULE_CACHE_DIR": os.path.expanduser("~/.cache/playhead-tests/rules"),
}


@dataclass
class Result:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    def __repr__(self):
        return f"\nexit {self.exit_code}\n--- stdout\n{self.stdout}\n--- stderr\n{self.stderr}"


class Playhead:
    """`python` on its PATH has the SDKs, and not Playhead. Each command's `exit` is asserted."""

    def __init__(self, directory, python, provider):
        self.directory = directory
        self.workspace = directory / ".playhead"
        self.keys = {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
        self._witness = Witness()
        self.env = {
            "WITNESS": self._witness.path,
            "HOME": str(directory),
            "LANG": "C.UTF-8",
            "COLUMNS": "120",
            "PLAYHEAD_DIR": str(self.workspace),
            "PROVIDER": provider.url,
            "OPENAI_BASE_URL": f"{provider.url}/v1",
            "ANTHROPIC_BASE_URL": provider.url,
            **QUIET,
        }
        self.use_python(python)

    def elsewhere(self, directory):
        """The same project on another machine: its own home, workspace and witness."""
        other = copy.copy(self)
        directory.mkdir()
        other.directory, other.workspace = directory, directory / ".playhead"
        other._witness = Witness()
        own = {"HOME": directory, "PLAYHEAD_DIR": other.workspace, "WITNESS": other._witness.path}
        other.env = self.env | {name: str(value) for name, value in own.items()}
        return other

    def use_python(self, python):
        self.env["PATH"] = f"{Path(python).parent}{os.pathsep}{os.defpath}"

    def add(self, *programs):
        """Copy programs from tests/runtime into the project, with the module that they share."""
        for program in ("chat.py", *programs):
            if (PROGRAMS / program).is_file() and not (self.directory / program).exists():
                shutil.copy(PROGRAMS / program, self.directory)

    def write(self, name, text):
        # Python would take a file of the same size, written in the same second, for unchanged.
        shutil.rmtree(self.directory / "__pycache__", ignore_errors=True)
        (self.directory / name).write_text(text)

    def change(self, name, old, new):
        text = (self.directory / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def ran(self):
        """The lines of every `touch_world` that ran, in the sandbox or out of it."""
        return self._witness.lines()

    def world(self):
        """Those that reached the real ledger."""
        return self.lines("ledger.txt")

    def lines(self, name=None):
        """A real file's lines. With no name: what ran, all of which must have reached the world."""
        if name:
            path = self.directory / name
            return path.read_text().splitlines() if path.exists() else []
        deadline = time.monotonic() + 10  # A program that still runs may be between the two.
        while sorted(world := self.world()) != sorted(ran := self.ran()):
            assert time.monotonic() < deadline, f"{ran} ran, and the world has {world}"
            time.sleep(0.02)
        return world

    def start(self, *args, command=(COMMAND,), keys=True, **options):
        env = {**self.env, **(self.keys if keys else {})}
        options = {"stdin": subprocess.DEVNULL, "stdout": -1, "stderr": -1, "text": True, **options}
        return subprocess.Popen([*command, *map(str, args)], cwd=self.directory, env=env, **options)

    def __call__(self, *args, exit=0, stdin=None, **options):
        piped = {} if stdin is None else {"stdin": subprocess.PIPE}
        with self.start(*args, **piped, **options) as process:
            try:
                output = process.communicate(stdin, timeout=240)
            finally:
                process.kill()
        result = Result(process.returncode, *output)
        assert exit in (None, result.exit_code), repr(result)  # As text, so that it is not cut.
        return result

    def python(self, program, *args, **options):
        """The same program with no Playhead in between."""
        self.add(program)
        return self(program, *args, **{"command": ("python",), **options})

    def record(self, program, *args, **options):
        self.add(program)
        return self("run", program, *args, **options)

    def replay(self, *args, run="last", **options):
        """With no keys."""
        return self("replay", run, *args, keys=False, **options)

    def fork(self, *args, run="last", **options):
        return self("fork", run if isinstance(run, str) else run["id"], "--json", *args, **options)

    def warm_and_cold(self, *args, run="last", start="warm.", **options):
        """Make a fork twice in one process. The second is warm, and has to be like the first."""
        self.env["PLAYHEAD_START"] = "explain"
        done = self.fork(*args, "-n", 2, "-j", 1, run=run, **{"exit": None, **options})
        del self.env["PLAYHEAD_START"]
        assert f"the start was {start}" in done.stderr, done
        cold, warm = (self.show(trial["run"]) for trial in done.json["trials"])
        for each in ("status", "exit_code", "result"):
            assert warm[each] == cold[each], each
        assert self._contents(warm) == self._contents(cold)
        return warm, cold

    def _contents(self, run):
        def of(step):
            whole = self.show(run["id"], step["n"]) if step["kind"] == "tool" else {}
            fields = (step[name] for name in ("kind", "name", "status", "origin", "source"))
            return repr([*fields, whole.get("input"), whole.get("output")])

        return sorted(map(of, run["steps"]))

    def runs(self, **filters):
        return playhead.open(self.workspace).runs(**filters)

    def show(self, run="last", step=None):
        archive = playhead.open(self.workspace)
        return archive.run(run) if step is None else archive.step(run, step)

    def outline(self, run="last"):
        return outline(self.show(run))

    def stored_bytes(self):
        """All that is on disk now. Ask before anything reads the journals: it compresses them."""
        return b"".join(path.read_bytes() for path in self.workspace.rglob("*") if path.is_file())


def outline(run):
    """As in `["model recorded", "tool:refund edited"]`, with the origin unless it is live."""
    names = (
        s["kind"] if s["kind"] in ("model", "http") else f"{s['kind']}:{s['name']}"
        for s in run["steps"]
    )
    origins = ("" if step["origin"] == "live" else f" {step['origin']}" for step in run["steps"])
    return [name + origin for name, origin in zip(names, origins, strict=True)]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
