import pytest
from click.testing import CliRunner

from harness.cli import Result
from playhead.archive.store import Archive
from playhead.cli.main import main
from playhead.workspace.location import Workspace


class Desk:
    """A workspace, and the real command line run in this process, which is quicker."""

    def __init__(self, path):
        self.path = path

    @property
    def archive(self):
        return Archive.open(Workspace(str(self.path)), warn=pytest.fail)

    def __call__(self, *args, exit=0, **env):
        env = {"PLAYHEAD_DIR": str(self.path), "PLAYHEAD_PASSPHRASE": None, **env}
        done = CliRunner().invoke(main, list(map(str, args)), env=env, catch_exceptions=False)
        result = Result(done.exit_code, done.stdout, done.stderr)
        assert result.exit_code == exit, result
        return result

    def ids(self):
        return [run.id for run in self.archive.runs()]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Desk(tmp_path / "here")


@pytest.fixture
def there(tmp_path):
    return Desk(tmp_path / "there")


@pytest.fixture
def colleague(playhead, tmp_path):
    return playhead.elsewhere(tmp_path / "colleague")
