"""`archive` is on each database in turn. A test of the workspace's own file takes `on_sqlite`."""

import pytest

from playhead.archive.postgres import PostgresDatabase
from playhead.archive.store import Archive
from playhead.workspace.location import Workspace


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def open_archive(request):
    """A function that opens the same archive again for the same workspace."""
    if request.param == "sqlite":
        yield Archive.open
        return
    cluster, databases = request.getfixturevalue("postgres"), {}

    def open_(workspace, **options):
        workspace.create()
        if workspace.path not in databases:
            databases[workspace.path] = PostgresDatabase(cluster.new_database())
            databases[workspace.path].prepare()
        for path, database in databases.items():  # Or the cluster would run out of connections.
            if path != workspace.path:
                database.close()
        archive = Archive(databases[workspace.path], workspace, **options)
        archive.ingest()
        return archive

    yield open_
    for database in databases.values():
        database.close()


@pytest.fixture
def workspace(tmp_path):
    return Workspace(str(tmp_path / "work space?#%"))


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def archive(open_archive, workspace, warnings):
    return open_archive(workspace, warn=warnings.append)


@pytest.fixture
def on_sqlite(workspace, warnings):
    return Archive.open(workspace, warn=warnings.append)
