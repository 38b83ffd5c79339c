"""The sandbox's permits on a worker."""

from dataclasses import replace

import pytest
from team.test_workers_policy import configured, fitted  # noqa: F401
from team.working import PROGRAM, recorded

from harness import calls, says
from playhead.hosts.earlier import recordings_around, with_carried
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import Invocation
from playhead.team.worker.runner import refuse_redirects
from playhead.workspace.settings import Settings

# ruff: noqa: F811


@pytest.mark.parametrize(
    ("policy", "permit", "may_write"),
    [("sandbox", "sandbox", False), ("http:a.example", "get:a.example", True)],
)
def test_a_permit_is_covered(fitted, policy, permit, may_write):
    assert fitted(f"{PROGRAM}allow = {[policy]}", {"allow": [permit]}).may_write is may_write


@pytest.mark.parametrize(
    ("policy", "permit"),
    [
        ("refund", "sandbox"),
        ("tool:sandbox", "sandbox"),
        ("get:a.example", "http:a.example"),
        ("all", "files:out"),
        ("all", "tool:files:out"),
        ("files:out", "files:out"),
    ],
)
def test_a_permit_is_not_covered(fitted, policy, permit):
    with pytest.raises(PlayheadError, match=r"beyond this worker's policy|files real"):
        fitted(f"{PROGRAM}allow = {[policy]}", {"allow": [permit]})


def test_leave_to_run_one_program_is_no_leave_to_run_another(fitted):
    def git(step, **extra):
        detail = Invocation(asked={"command": ["git", "log"]})
        return replace(step, kind="process", name="git", detail=detail, extra=extra)

    with pytest.raises(PlayheadError, match="--args for a process"):
        fitted(PROGRAM + 'allow = ["git"]', {"args": '{"command": "true"}'}, git)
    with pytest.raises(PlayheadError, match="a sign-in with git goes beyond"):
        fitted(PROGRAM, {"at": "5"}, lambda step: git(step, sign_in=True))


@pytest.mark.parametrize("policy", ["sandbox", "refund"])
def test_a_question_offers_the_sandbox_if_the_policy_has_it(site, playhead, provider, policy):
    site.start_worker(f"{PROGRAM}allow = {[policy]}")
    provider.script(calls("refund", amount=9), calls("refund", amount=8), says("Done."))
    site.post("/api/jobs", site.spec({"at": "3", "allow": ["files:."]}), 403)
    site.post(
        "/v1/jobs", {"spec": site.spec({"at": "3", "allow": ["files:."]}), "priority": 0}, 400
    )
    job = site.submit({"at": "3"}, ask=True)

    question = site.until(job, "waiting")["question"]
    assert question["offers_sandbox"] is (policy == "sandbox")
    body = {"question": question["id"], "action": "sandbox", "value": "", "remember": True}
    site.post(f"/api/jobs/{job}/answer", body, 200 if policy == "sandbox" else 400)

    if policy == "sandbox":
        done = site.until(job, "done")
        assert [trial["path"] for trial in done["trials"]] == [["refund", "refund"]]
        assert (done["trials"][0]["outcome"], done["may_have_written"]) == ("done", False)
        assert (playhead.ran(), playhead.world()) == (["refund 9", "refund 8"], [])


def test_earlier_work_that_a_run_carries_is_checked_for_redirects_too(agent_python):
    run = (recording := recorded(agent_python)).run
    model = next(step for step in recording.steps if step.kind == "model")
    response = replace(model.detail.response, status=307, headers=(("location", "//x/"),))
    steps = (replace(model, detail=replace(model.detail, response=response)),)
    entry = {"kind": "request", "protocol": "gradio", "request": {}, "earlier": [run.id]}
    run = replace(run, program=replace(run.program, entry=entry))
    carrier = with_carried(replace(recording, run=run), [replace(recording, run=run, steps=steps)])

    (earlier,) = recordings_around(carrier.run, lambda _: None)

    with pytest.raises(PlayheadError, match="redirect"):
        refuse_redirects(RunView(earlier), Settings())


def test_a_tool_that_runs_again_by_inference_cannot_be_redirected(agent_python):
    def http_inside(reach):
        recording = recorded(agent_python)
        first, tool, model, *rest = recording.steps
        response = replace(model.detail.response, status=307, headers=(("location", "//x/"),))
        detail = replace(model.detail, response=response)
        inner = replace(model, kind="http", parent=tool.id, detail=detail)
        tool = replace(tool, name="cart", extra={"reach": reach})
        return RunView(replace(recording, steps=(first, tool, inner, *rest)))

    refuse_redirects(http_inside(["memory", "net"]), Settings())
    with pytest.raises(PlayheadError, match="redirect"):
        refuse_redirects(http_inside(["memory"]), Settings())
