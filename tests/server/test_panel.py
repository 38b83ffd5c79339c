import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

import playhead as api

EXAMPLE = Path(__file__).parents[2] / "examples" / "chat_app" / "app.py"
JOB = {"kind": "fork", "run": "refund01", "fork": {"at": "1"}}


def test_the_example_shows_and_forks_a_visitors_own_run_in_its_page(page, playhead):
    with playhead.start(str(EXAMPLE), "0", command=(sys.executable,), stderr=None) as app:
        try:
            page.goto(app.stdout.readline().strip())
            page.get_by_role("textbox", name="Message").fill("Where is A-17?")
            page.get_by_role("button", name="Send").click()
            page.get_by_role("button", name="Show the steps").click()
            element = page.locator("playhead-panel")
            panel = element.frame_locator("iframe")
            expect(panel.get_by_role("treeitem")).to_have_count(3)
            element.evaluate("e => { e.setAttribute('step', 2); e.setAttribute('theme', 'dark') }")
            expect(panel.get_by_role("treeitem", selected=True)).to_contain_text("lookup_order")
            expect(panel.locator("html")).to_have_css("color-scheme", "dark")

            panel.get_by_role("button", name="Replay from here").click()
            panel.get_by_role("textbox", name="Result").fill('{"status": "delivered"}')
            panel.get_by_role("button", name="Run the fork").click()
            panel.get_by_role("link", name="Open the fork").click()
            expect(panel.get_by_role("treeitem").last).to_contain_text("A-17 is delivered.")
            for name in (".step h2", ".gist-name"):
                expect(panel.locator(name)).to_have_text("lookup_order")
                assert panel.locator(name).evaluate("e => e.scrollWidth <= e.clientWidth"), name

            run = element.get_attribute("run")
            page.reload()  # As another visitor.
            element.evaluate("(e, run) => e.setAttribute('run', run)", run)
            expect(panel.get_by_role("alert")).to_contain_text("There is no run")
        finally:
            app.terminate()


def host(library, **rules):
    panel = api.panel(workspace=library.workspace.path, **rules)
    app = Starlette(routes=[Mount("/debug", panel)])
    return TestClient(app, base_url="http://localhost/debug/api/", headers={"user": "ann"})


async def owns(request, run):
    return run.user == request.headers["user"]


def test_a_filter_tells_a_visitor_nothing_of_other_runs(library):
    client = host(library, may_see=owns)

    assert client.get("runs", params={"parent": "refund01"}).json()["runs"] == []
    assert client.get("runs", params={"parent": "team01"}).status_code == 404
    assert client.get("runs", params={"failing": "False"}).status_code == 403


def test_by_default_nobody_sees_a_run(library):
    client = host(library, may_execute=lambda request: True)
    for path in ("runs", "runs/refund01", "failures", "jobs"):
        assert client.get(path).status_code == 403
    assert "may_see" in client.get("runs").json()["hint"]


def test_a_run_that_the_host_hides_is_on_no_route(library):
    client = host(library, may_see=owns)
    listed = client.get("runs").json()
    assert ([run["id"] for run in listed["runs"]], listed["total"]) == (["refund01"], 1)
    assert [run["id"] for run in client.get("runs/refund01/family").json()] == ["refund01"]
    assert "team01" not in client.get("failures").text
    parts = ("", "/turn", "/family", "/findings", "/context", "/experiments", "/origin?text=a")
    for part in (*parts, "/steps/1", "/steps/1/raw"):
        assert client.get(f"runs/refund01{part}").status_code == 200
        assert client.get(f"runs/refund02{part}").status_code == 404
    assert client.get("diff?run=refund01&run=refund02").status_code == 404


@pytest.mark.parametrize("rules", [{}, {"may_execute": lambda request: False}])
def test_the_panel_is_read_only_until_the_host_says_otherwise(library, rules):
    client = host(library, may_see=owns, **rules)
    assert client.get("capabilities").json()["execute"] is False
    for path in ("jobs", "preview", "chats"):
        assert client.post(path, json=JOB).status_code == 403


def test_leave_to_fork_is_no_leave_to_name_a_program_or_a_hidden_run(library):
    client = host(library, may_see=owns, may_execute=lambda request: True)
    assert client.post("jobs", json={**JOB, "fork": {"program": ["agent.py"]}}).status_code == 403
    assert client.post("jobs", json={**JOB, "run": "refund02"}).status_code == 404
    assert client.post("chats").status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://localhost:81"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_the_hosts_own_pages_are_answered(library, headers, status):
    assert host(library, may_see=owns).get("runs", headers=headers).status_code == status


def test_a_rule_that_is_no_function_is_refused():
    with pytest.raises(api.PlayheadError, match="may_execute must be a function"):
        api.panel(may_execute=True)
