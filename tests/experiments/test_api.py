"""The Python API gives what the commands print."""

import pytest
from experiments.agents import careful_if_told, desk

import playhead as api
from harness import says

NO_REFUND = "not called('refund')"


@pytest.fixture
def run(playhead, provider):
    return desk(playhead, provider)


@pytest.fixture
def archive(playhead, run, monkeypatch):
    """As opened by a script in the project's directory, with its environment."""
    monkeypatch.chdir(playhead.workspace.parent)
    for name, value in (playhead.env | playhead.keys).items():
        monkeypatch.setenv(name, value)
    return api.open(playhead.workspace)


def test_why_and_origin_are_the_commands_documents(playhead, archive, run):
    assert archive.why(run) == playhead("why", run, "--json").json
    assert archive.origin(run, "lost") == playhead("origin", run, "lost", "--json").json
    with pytest.raises(api.PlayheadError, match="No model is named"):
        archive.why(run, dialect="gemini")


def test_a_fork_is_checked_and_found_by_its_parent(provider, archive, run):
    provider.script(then=careful_if_told)

    fork = archive.fork(run, at="model#2", system="Never refund.", checks=NO_REFUND)

    assert (fork.verdict, fork.checks[0].check) == ("passed", NO_REFUND)
    assert [each.id for each in archive.runs(parent=archive.run(run))] == [fork.id]
    assert [each.id for each in archive.runs(failing=NO_REFUND)] == [run]


def test_trials_are_compared_with_a_baseline(playhead, provider, archive, run):
    provider.script(then=careful_if_told)

    edit = {"at": "model#2", "system": "Never refund."}
    tried = archive.trials(run, **edit, n=2, baseline=True, checks=[NO_REFUND])

    assert (tried.passed, tried.failed, tried.baseline.failed) == (2, 0, 2)
    assert playhead.lines() == ["refund 50"]


def test_a_sweep_takes_python_values(provider, archive, run):
    seen = []
    provider.script(then=lambda asked: seen.append(asked.prompt.system) or says("No."))

    archive.trials(run, at="model#2", sweep={"system": ["Be brief, please.", "Be kind."]})

    assert sorted(seen) == ["Be brief, please.", "Be kind."]
    with pytest.raises(api.PlayheadError, match="a list of values"):
        archive.trials(run, sweep={"system": "Be kind."})


def test_blame_needs_a_failure_and_keeps_to_its_budget(provider, archive, run):
    provider.script(then=careful_if_told)

    blamed = archive.blame(run, checks=NO_REFUND, budget=2)

    assert (blamed.kind, blamed.runs_used, blamed.step) == ("blame", 2, None)
    with pytest.raises(api.PlayheadError, match="nothing to blame"):
        archive.blame(run, checks="called('refund')")


def test_a_kept_case_runs(playhead, archive, run):
    kept = archive.keep(run, name="refunds", checks="called('refund')", stub={"refund": "done"})

    assert (kept.saved, kept.verdict) == (True, "passed")
    assert "refunds" in playhead("test").stdout


def test_a_misspelt_keyword_is_refused(archive):
    for call in (archive.runs, archive.fork, archive.trials, archive.blame):
        with pytest.raises(TypeError, match="sytem"):
            call(sytem="Be kind.")
