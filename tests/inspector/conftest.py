import json

import pytest
from click.testing import CliRunner
from recordings import leave_journal

from playhead.cli.main import main
from playhead.workspace.location import Workspace


@pytest.fixture
def store(tmp_path):
    return lambda made: leave_journal(Workspace(str(tmp_path)), made)


@pytest.fixture
def cli(tmp_path):
    def invoke(*arguments, status=0):
        env = {"PLAYHEAD_DIR": str(tmp_path), "COLUMNS": "80", "FORCE_COLOR": None}
        result = CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return invoke
