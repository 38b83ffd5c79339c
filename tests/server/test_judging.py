"""What the lists, a comparison and a chart say of runs that went wrong."""

import json
import re

import pytest
import recordings as made
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from harness import Playhead, Provider
from playhead.archive.store import Archive
from playhead.server.access import Access
from playhead.server.app import create_app
from playhead.workspace.location import Workspace
from server.driving import served
from server.samples import racing, team

REFUSED = [
    made.user("Book seat 4A."),
    made.assistant(calls=[("c1", "book", {"seat": "4A"})]),
    {"role": "tool", "tool_call_id": "c1", "content": "Error: not enough seats"},
    made.assistant("It is booked."),
]


def trial(run_id, verdict, checks, arm=""):
    applied = [{"check": check, "verdict": verdict} for check in checks or ["status == 'ok'"]]
    kept = {"trial": {"spec": {"checks": checks}, "trial": {"arm": arm, "checks": applied}}}
    labels = {"job": "j1"} | ({"arm": arm} if arm else {}) | ({"check": verdict} if checks else {})
    return racing(run_id, "late", parent_run="race1", labels=labels, extra=kept, session="s")


@pytest.fixture(scope="module")
def shop(agent_python, tmp_path_factory):
    provider = Provider()
    project = Playhead(tmp_path_factory.mktemp("shop"), agent_python, provider)
    archive = Archive.open(Workspace(str(project.workspace)))
    for recording in (
        racing("race1", "lost", session="s"),
        trial("passed1", "passed", ["output"]),
        trial("failed1", "failed", ["output"], "baseline"),
        trial("unchecked", "passed", []),
    ):
        archive.add(recording)
    project.write("trace.json", json.dumps(REFUSED))
    project("import", "trace.json")
    with served(project) as server:
        yield server
    provider.stop()


def test_runs_and_failures_agree_and_leave_out_forks_that_passed(page, shop):
    page.goto(shop.address)
    runs = page.get_by_role("list", name="Runs").get_by_role("listitem")
    marked = runs.filter(has=page.get_by_role("img", name="Under Failures"))
    expect(runs).to_have_count(5)
    expect(marked).to_have_count(4)
    expect(marked.filter(has_text="passed1")).to_have_count(0)
    expect(marked.locator(".status.good")).to_have_count(0)
    for run, labels in {
        "passed1": ["check=passed"],
        "failed1": ["arm=baseline", "check=failed"],
        "unchecke": [],
    }.items():
        expect(runs.filter(has_text=run).locator(".label")).to_have_text(labels)

    page.get_by_role("link", name="Failures").click()
    expect(page.get_by_text("4 of the newest 5 runs")).to_be_visible()
    page.get_by_role("button", name="Harness").click()
    expect(page.locator(".failure")).to_have_count(3)
    expect(page.get_by_role("link", name="fork of race1")).to_have_count(2)


def test_a_run_is_judged_once_until_one_of_its_steps_is_labelled(tmp_path, monkeypatch):
    archive = Archive.open(Workspace(str(tmp_path / ".playhead")))
    archive.add(team("team01"))
    archive.add(made.refund("refund01"))
    loads, stored = [], archive.stored
    monkeypatch.setattr(archive, "stored", lambda run: loads.append(run) or stored(run))
    api = TestClient(create_app(lambda: Access(archive=archive)))
    assert api.get("/api/failures").json() == api.get("/api/failures").json()
    api.get("/api/runs/team01/turn")
    assert sorted(loads) == ["refund01", "team01"]

    archive.label("refund01", "s2", {"cause": "stale"})
    assert "cause=stale" in [g["category"] for g in api.get("/api/failures").json()["groups"]]
    assert loads[2:] == ["refund01"]


def test_a_comparison_keeps_each_step_under_its_agent_and_folds_what_is_the_same(page, shop):
    page.goto(shop.at("compare/race1/passed1"))
    left = page.get_by_role("option").locator(".cell:first-child")
    expect(left).to_contain_text(["orders", "Looking.", "lookup", "refund", "3 steps are the same"])
    expect(page.get_by_role("option", selected=True)).to_contain_text("lookup")
    expect(page.get_by_role("region", name="What differs")).to_be_in_viewport(ratio=1)
    left.last.click()
    expect(left).to_contain_text(["refund", "policy", "Reading.", "search"])
    page.get_by_role("button", name="refund is called only in A").click()
    expect(page.get_by_role("option", selected=True)).to_contain_text("only in A")
    page.get_by_role("link", name="Keep as a case").last.click()
    expect(page.get_by_label("Check")).to_have_value("output")


def test_the_context_chart_names_each_agent(page, shop):
    page.goto(shop.at("run/race1?step=3&tab=context"))
    expect(page.locator(".chart-agent")).to_have_text(["orders", "policy"])
    expect(page.locator(".legend")).to_contain_text("Tool definitions none")
    expect(page.get_by_role("region", name="Step")).to_contain_text("no price for this model")


def test_a_run_opens_on_no_empty_group_and_a_fork_on_no_error_that_it_reused(page, playhead):
    agent = made.call("support", kind="agent", id="a", intent="support")
    failed = made.call("track", parent="a", status="error", origin="recorded")
    archive = Archive.open(Workspace(str(playhead.workspace)))
    archive.add(made.recording("plain", agent, made.call("find", parent="a")))
    edited = made.call("find", parent="a", origin="edited")
    archive.add(made.recording("fork", agent, failed, edited, parent_run="plain", parent_step=3))
    with served(playhead) as server:
        for run in ("plain", "fork"):
            page.goto(server.at(f"run/{run}"))
            expect(page.locator(".run-header code").first).to_have_text(run)
            expect(page.get_by_role("treeitem", selected=True)).to_contain_text("find")
        expect(page.get_by_role("treeitem").first.locator(".gist")).to_have_text("agent support")


def test_a_trace_shows_a_returned_error_and_says_once_what_it_lacks(page, shop):
    page.goto(shop.address)
    page.get_by_role("link", name="trace").click()
    expect(page.get_by_role("treeitem", name="tool book")).to_contain_text("error result")
    page.get_by_role("tab", name="Context").click()
    expect(page.locator(".legend")).to_contain_text("Tool definitions unknown")
    page.get_by_role("treeitem", name="tool book").click()
    page.keyboard.press("f")
    expect(page.get_by_role("button", name="Run the fork")).to_be_enabled()
    expect(page.get_by_text("lacks the definitions of the tools")).to_have_count(1)


def test_a_sessions_trials_stand_behind_one_link(page, shop):
    page.goto(shop.at("session/s"))
    links = page.get_by_role("region", name="Conversation").get_by_role("link")
    expect(links).to_have_text([re.compile("Find A-17"), "3 forks"])
    links.last.click()
    expect(page.get_by_role("list", name="Forks").get_by_role("listitem")).to_have_count(4)


def test_quotes_hold_a_word_of_the_named_program_together(page, shop):
    page.goto(shop.address)
    page.get_by_role("link", name="trace").click()
    page.get_by_role("treeitem", name="tool book").click()
    page.keyboard.press("f")
    with page.expect_request(lambda asked: "agent.py" in (asked.post_data or "")) as preview:
        page.get_by_label("Your program").fill(""""my agent.py"  --ask='Book it' -v""")
    assert preview.value.post_data_json["fork"]["program"] == ["my agent.py", "--ask=Book it", "-v"]
