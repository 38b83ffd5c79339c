import shutil
from pathlib import Path

import pytest


@pytest.fixture
def playhead(playhead):
    """The project, with this directory's programs in it."""
    playhead.add()
    for program in Path(__file__).with_name("programs").glob("*.py"):
        shutil.copy(program, playhead.directory)
    return playhead
