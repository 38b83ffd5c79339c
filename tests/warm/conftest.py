import json
import re
import textwrap
from types import SimpleNamespace

import pytest

from harness.api_process import api_process, fork
from sandbox.conftest import at_level, highest_level, level  # noqa: F401


class Project:
    """A program with installed libraries, which one process forks many times, as `ui` does."""

    def __init__(self, playhead, process):
        self.playhead, self._process = playhead, process
        self.installed = playhead.directory.parent / "site-packages"
        self.installed.mkdir()
        playhead.env |= {"PYTHONPATH": str(self.installed), "PYTHONDONTWRITEBYTECODE": "1"}
        self.run = None

    def install(self, **modules):
        for name, text in modules.items():
            (self.installed / f"{name}.py").write_text(textwrap.dedent(text))

    def write(self, text, name="agent.py"):
        """The program ends with its one step, so that it can be forked."""
        self.playhead.write(name, textwrap.dedent(text) + "\ninput()\n" * (name == "agent.py"))

    def record(self, *words):
        self.playhead("run", *(words or ["agent.py"]), stdin="line\n")
        self.run = self.playhead.show()["id"]

    def fork(self, start="explain", **flags):
        """Return what a fork printed, and how it was started."""
        if self.run is None:
            self.record()
        env = self.playhead.env | {"PLAYHEAD_START": start}
        asked = self._process.submit(fork, self.playhead.directory, env, self.run, flags)
        document, stderr = asked.result()
        self.last = SimpleNamespace(**json.loads(document))
        said = re.findall(r"the start was (.*)\.", stderr)
        return self.last.stdout, "".join(said)

    def trials(self, **flags):
        where = self.playhead.directory, self.playhead.env
        return json.loads(self._process.submit(fork, *where, self.run, flags).result()[0])

    def second(self):
        """Return how the second fork was started, which has to print what a cold one does."""
        self.fork()
        printed, how = self.fork()
        assert self.last.status == "ok", self.last
        assert printed == self.fork("cold")[0]
        return how


@pytest.fixture(scope="module")
def process():
    with api_process() as started:
        yield started


@pytest.fixture
def project(playhead, process):
    return Project(playhead, process)
