import os
import re
import textwrap

import pytest

import playhead as api
from sandbox.conftest import at_level, highest_level, level  # noqa: F401


class Project:
    """A program with installed libraries, which this process forks many times, as `ui` does."""

    def __init__(self, playhead, monkeypatch, capfd):
        self.playhead, self._monkeypatch, self._capfd = playhead, monkeypatch, capfd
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
        with self._monkeypatch.context() as patches:
            patches.chdir(self.playhead.directory)
            for name in list(os.environ):
                patches.delenv(name)
            for name, value in (self.playhead.env | {"PLAYHEAD_START": start}).items():
                patches.setenv(name, value)
            self._capfd.readouterr()
            self.last = api.open(self.playhead.workspace).fork(self.run, **flags)
        said = re.findall(r"the start was (.*)\.", self._capfd.readouterr().err)
        return self.last.stdout, "".join(said)

    def second(self):
        """Return how the second fork was started, which has to print what a cold one does."""
        self.fork()
        printed, how = self.fork()
        assert self.last.status == "ok", self.last
        assert printed == self.fork("cold")[0]
        return how


@pytest.fixture
def project(playhead, monkeypatch, capfd):
    return Project(playhead, monkeypatch, capfd)
