import gc
import socket
import subprocess
import sys
import sysconfig
from collections import Counter
from pathlib import Path

import hypothesis
import pytest

gc.set_threshold(5000)  # Collection makes millions of objects, and little garbage.
pytest.register_assert_rewrite("harness")

from harness import Playhead, Provider  # noqa: E402
from harness.envs import start_quickly  # noqa: E402
from harness.mysql import MySQL  # noqa: E402
from harness.postgres import Postgres  # noqa: E402
from harness.team import Team  # noqa: E402

# The same examples in each run, and no failure because the machine is busy.
hypothesis.settings.register_profile(
    "steady",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("steady")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="apply the marker quick_cases, as CI does"
    )


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a test spends a tenth of its time waiting."""
    return (yield) + 1


def pytest_collection_modifyitems(config, items):
    """Skip the cases that only repeat the first ones, for another SDK, database or server."""
    seen = Counter()
    for item in items if config.getoption("quick") else ():
        if marker := item.get_closest_marker("quick_cases"):
            seen[item.function] += 1
            if seen[item.function] > marker.args[0]:
                item.add_marker(pytest.mark.skip("for time; `python3 dev.py test tests` runs it"))


def pytest_collection_finish():
    gc.freeze()  # The modules and tests stay, so no later search for garbage need look at them.


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public test data is not beside this checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def agent_python(tmp_path_factory):
    """A virtual environment that can import the SDKs, and cannot import Playhead."""
    root = tmp_path_factory.mktemp("agent-env")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root], check=True)
    (packages,) = root.glob("lib/python*/site-packages")
    # Python does not read the .pth files of a directory that a .pth file names.
    (packages / "sdks.pth").write_text(sysconfig.get_path("purelib"))
    start_quickly(root)
    return root / "bin" / "python"


@pytest.fixture
def provider():
    provider = Provider()
    yield provider
    provider.stop()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def playhead(tmp_path, agent_python, provider):
    (tmp_path / "project").mkdir()
    return Playhead(tmp_path / "project", agent_python, provider)


@pytest.fixture(scope="session")
def postgres():
    """Shared by a worker's tests: take a `new_database()`, and start it again if you stop it."""
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def mysql():
    """Shared by a worker's tests: take a `new_database()`."""
    with MySQL() as server:
        yield server


@pytest.fixture(scope="session")
def _on_sqlite(tmp_path_factory):
    directory = tmp_path_factory.mktemp("team")
    with Team(directory, f"sqlite:///{directory}/team.db") as server:
        yield server


@pytest.fixture(scope="session")
def _on_postgres(tmp_path_factory, postgres):
    with Team(tmp_path_factory.mktemp("team"), postgres.new_database()) as server:
        yield server


@pytest.fixture
def team(_on_sqlite):
    """Shared by a worker's tests, so take a `new_project()`. It may be killed."""
    _on_sqlite.start()
    return _on_sqlite


@pytest.fixture
def pg_team(_on_postgres):
    """As `team`, on PostgreSQL."""
    _on_postgres.start()
    return _on_postgres
