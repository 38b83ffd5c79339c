import pytest

from harness import desk
from harness.terminal import Terminal


@pytest.fixture
def terminal(playhead, provider):
    """Starts a command on a terminal, in a project that has the desk agent."""
    desk.set_up(playhead, provider)
    opened = []

    def start(*args, **options):
        opened.append(Terminal(playhead, *args, **options))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


@pytest.fixture
def debug(terminal):
    """Starts `playhead debug`, and waits for its first stop, whose text is its `first`."""

    def start(*args):
        session = terminal("debug", *args)
        session.first = session.expect()
        return session

    return start
