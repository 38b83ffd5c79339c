"""What a worker makes of its configuration, and of a job from elsewhere."""

from dataclasses import replace

import pytest
from team.working import PROGRAM, install, recorded

from playhead.experiments.spec import JobSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.team.worker.config import read_configuration, require_ready
from playhead.team.worker.runner import fit
from playhead.workspace.settings import load_settings


@pytest.fixture
def configured(playhead, monkeypatch):
    install(playhead)
    monkeypatch.chdir(playhead.directory)
    monkeypatch.setenv("PATH", playhead.env["PATH"])

    def read(text):
        playhead.write("w.toml", text)
        configuration = read_configuration("w.toml")
        require_ready(configuration, "w.toml")
        return configuration

    return read


@pytest.fixture
def fitted(configured, agent_python):
    recording = recorded(agent_python)

    def fitted(text, fork, second=lambda step: step, **fields):
        configuration, steps = configured(text), list(recording.steps)
        steps[2] = second(steps[2])
        run = replace(recording.run, imported="bundle")
        view = RunView(replace(recording, run=run, steps=tuple(steps)))
        spec = JobSpec.from_json({"run": run.id, "fork": {"at": "3", **fork}, **fields})
        return fit(view, spec, configuration, configuration.programs[0], load_settings(), print)

    return fitted


@pytest.mark.parametrize(
    ("policy", "fork", "may_write"),
    [
        ([], {}, False),
        (["all"], {"stub": ["refund=no"]}, False),
        ([], {"rerun": ["lookup"], "allow": ["lookup"]}, False),
        ([], {"at": "2", "args": "{}"}, False),
        (["refund"], {"allow": ["tool:refund if amount < 5"]}, True),
        (["refund if amount < 5"], {"allow": ["refund if amount < 5"]}, True),
        (["refund"], {"at": "4", "args": "{}"}, True),
        (["all"], {"allow": ["net:db"], "rerun": ["refund"]}, True),
    ],
)
def test_a_job_within_the_policy_is_known_to_write_or_not(fitted, policy, fork, may_write):
    job = fitted(f"{PROGRAM}allow = {policy}", fork)

    assert (job.may_write, job.spec.fork.program) == (may_write, ("desk.py",))


@pytest.mark.parametrize(
    ("fork", "fields"),
    [
        ({"allow": ["all"]}, {}),
        ({"allow": ["refund"]}, {}),
        ({"allow": ["refund if amount < 5 or True"]}, {}),
        ({"allow": ["http:pay.example.com"]}, {}),
        ({"rerun": ["refund"]}, {}),
        ({"rerun": ["refund if amount < 5"]}, {}),
        ({"at": "4", "args": '{"amount": 1}'}, {}),
        ({"at": "4"}, {"sweep": ['args={"amount": 900}']}),
    ],
)
def test_a_job_beyond_the_policy_is_refused(fitted, fork, fields):
    with pytest.raises(PlayheadError, match="goes beyond this worker's policy"):
        fitted(PROGRAM + 'allow = ["refund if amount < 5"]', fork, **fields)


@pytest.mark.parametrize("place", ["http://127.0.0.1:1/v1/messages", "//127.0.0.1:1", "/\\host"])
def test_a_recording_cannot_redirect_the_program_and_its_keys(fitted, place):
    def redirected(step):
        response = replace(step.detail.response, status=307, headers=(("location", place),))
        return replace(step, detail=replace(step.detail, response=response))

    with pytest.raises(PlayheadError, match=r"Step 3 of \w+ was answered with a redirect"):
        fitted(PROGRAM, {"at": "5"}, redirected)


def test_trials_and_cost_are_bounded(fitted):
    text = "[limits]\ntrials = 5\nparallel = 2\ncost_usd = 0.5\n" + PROGRAM

    spec = fitted(text, {}, kind="blame", checks=["steps"], max_cost=9, parallel=8).spec

    assert (spec.budget, spec.max_cost, spec.parallel) == (5, 0.5, 2)
    assert fitted(text, {}, max_cost=0.1).spec.max_cost == 0.1
    with pytest.raises(PlayheadError, match="6 trials, and this worker's limit is 5"):
        fitted(text, {"system": "Be brief."}, trials=3, baseline=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "w.toml names no program"),
        ("jobs = \n", "w.toml cannot be read: Invalid value (at line 1"),
        ("jobs = true\n" + PROGRAM, "w.toml: jobs: it must be a whole number from 1"),
        ("[limits]\nminutes = -1\n" + PROGRAM, "w.toml: limits.minutes: it must be a number"),
        (PROGRAM + "jobs = 2", "w.toml: program 1: jobs: there is no such setting"),
        (PROGRAM + 'allow = "all"', "w.toml: program 1: allow: it must be a list"),
        (PROGRAM + 'allow = ["refund if ("]', "w.toml: program 1: allow: The condition"),
        (PROGRAM + 'directory = "gone"', "w.toml: program 1: there is no directory"),
        (PROGRAM + PROGRAM.replace("desk.py", "gone.py"), "program 2: There is no script gone.py"),
        (PROGRAM.replace("desk.py", "gone serve"), "program 1: There is no command gone"),
        (PROGRAM + 'env = {PLAYHEAD_TOKEN = "x"}', "program 1: env.PLAYHEAD_TOKEN is not"),
        ('[[programs]]\ncommand = "desk.py"', "program 1: it needs the name or the tags"),
        ('[models.m]\nbase_url = "host"\n' + PROGRAM, "models.m: base_url is not the address"),
        ('[models.m]\nkey_env = "NOT_SET"\n' + PROGRAM, "models.m: NOT_SET is not set"),
        ('[models.llama-3.1]\ndialect = "chat"\n' + PROGRAM, "Put a name that holds a dot"),
    ],
)
def test_a_bad_configuration_is_reported_with_its_place(configured, text, words):
    with pytest.raises(PlayheadError) as raised:
        configured(text)

    assert words in str(raised.value)


@pytest.mark.parametrize("line", ['jobs = "sk-1"', 'env = {KEY = ["sk-1"]}', 'key = "sk-1"'])
def test_a_bad_value_is_not_quoted_since_it_may_be_a_key(configured, line):
    with pytest.raises(PlayheadError, match=r"w\.toml: (jobs|env\.KEY|key): ") as raised:
        configured(f"{line}\n{PROGRAM}")

    assert "sk-1" not in str(raised.value)


def test_the_program_s_settings_cannot_allow_more_than_the_worker(configured, playhead):
    playhead.write("playhead.toml", 'allow = ["refund"]')

    with pytest.raises(PlayheadError, match="allows 'refund', and the worker's policy does not"):
        configured(PROGRAM)
