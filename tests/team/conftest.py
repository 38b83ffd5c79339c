import pytest
from team.machines import Project
from team.working import recorded, site_on

from playhead.team.client import http


@pytest.fixture
def project(team, tmp_path, monkeypatch):
    monkeypatch.setattr(http, "_PAUSES", ())  # Between tries, in this process.
    with Project(team, tmp_path, monkeypatch) as made:
        yield made


@pytest.fixture
def desk_run(agent_python):
    return recorded(agent_python)


@pytest.fixture
def site(pg_team, playhead, desk_run):
    with site_on(pg_team, playhead, desk_run) as site:
        yield site
