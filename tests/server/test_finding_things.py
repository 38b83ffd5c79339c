"""Search, the timeline, and what keeps the user's place and typing."""

import re
from dataclasses import replace

import pytest
import recordings as made
from playwright.sync_api import expect
from starlette.testclient import TestClient

from harness import Playhead, Provider
from playhead.archive.store import Archive
from playhead.inspector.failures import marks_of
from playhead.inspector.hits import hits_in
from playhead.inspector.uses import reads_as_error
from playhead.inspector.view import RunView
from playhead.server.access import Access
from playhead.server.app import create_app
from playhead.workspace.location import Workspace
from server.driving import served
from server.test_looking import rows, selected, step

LETTER = "Dear shop, " + "so it goes on. " * 400 + "The café’s box was damaged."  # noqa: RUF001


def complaint():
    steps = [made.call("tick", {"n": n}, n) for n in range(60)]
    steps[40] = made.call("read_mail", {}, {"mails": [{"mail": {"body": {"text": LETTER}}}]})
    long = "a-very-long-session-id-0123456789-0123456789"
    return made.recording("mail", *steps, user="marta", session=long, stdout="Goodbye all\n")


def crowd():
    """Four agents, each with twelve calls at once."""
    steps = []
    for name in "abcd":
        steps.append(made.call(f"agent_{name}", kind="agent", id=name))
        steps += [made.call(f"{name}{n}", parent=name) for n in range(12)]
    whole = made.recording("crowd", *steps)
    timed = [
        replace(each, started_at=made.START + n // 13, ended_at=made.START + n // 13 + 0.9)
        for n, each in enumerate(whole.steps)
    ]
    return replace(whole, steps=tuple(timed))


def graph():
    steps = [made.call("graph", kind="agent", id="g")]
    for n in range(3):
        steps += [made.call(f"Middleware{n}.before", kind="span", parent="g")]
        steps += [made.call("state", {}, {"n": n}, kind="state", parent="g")]
    steps += [made.call("model", kind="span", id="m", parent="g")]
    asked = made.user("<system-reminder>Be careful.</system-reminder>\nFix the order.")
    last = made.call("state", {}, {"n": 9}, kind="state", parent="g")
    return made.recording("graph", *steps, made.model([asked], parent="m"), last)


@pytest.fixture(scope="module")
def shop(agent_python, tmp_path_factory):
    provider = Provider()
    project = Playhead(tmp_path_factory.mktemp("shop"), agent_python, provider)
    archive = Archive.open(Workspace(str(project.workspace)))
    for recording in (complaint(), crowd(), graph()):
        archive.add(recording)
    with served(project) as server:
        yield server
    provider.stop()


def test_a_hit_is_the_first_place_with_the_most_words():
    view = RunView(complaint())
    found = hits_in(view, "damaged cafe")
    assert found["steps"] == [41] and found["best"]["step"] == 41
    assert found["best"]["excerpt"].endswith("box was damaged.")
    assert hits_in(view, "goodbye")["best"] == {"step": None, "excerpt": "Goodbye all"}
    assert hits_in(view, "marta") == {"steps": [], "best": None}


def test_a_hit_opens_at_its_step_with_the_match_marked(page, shop):
    page.goto(shop.address)
    page.get_by_label("Search the runs").fill("damaged cafe marta")
    expect(rows(page).locator("mark")).to_have_text(["café", "damaged", "marta"])
    expect(rows(page).get_by_text("marta")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Failures").click()
    page.get_by_role("link", name="Runs").click()
    expect(rows(page)).to_have_count(1)
    for key in ("Escape", "Escape", "j", "Enter"):
        page.keyboard.press(key)
    expect(selected(page)).to_contain_text("read_mail")
    expect(step(page).locator("mark").last).to_be_in_viewport()
    expect(page.locator(".run-header")).to_contain_text("user marta")

    page.get_by_role("tab", name="About this run").click()
    expect(selected(page)).to_be_in_viewport(ratio=1)
    page.get_by_label("Filter the steps").fill("damaged")
    expect(page.get_by_role("treeitem")).to_have_text([re.compile("read_mail")])

    page.goto(shop.at("run/mail?step=999"))
    expect(page.get_by_role("status")).to_contain_text("There is no step 999")


def test_the_timeline_shows_every_agent_and_can_be_resized(page, shop):
    page.goto(shop.at("run/crowd"))
    names, timeline = page.locator(".tracks > .clip"), page.locator(".timeline")
    expect(names.last).to_be_in_viewport(ratio=1)
    rule = page.get_by_role("separator", name="Height of the timeline")
    top = timeline.bounding_box()["y"]
    rule.hover()
    page.mouse.down()
    page.mouse.move(600, top + 90)
    page.mouse.up()
    page.reload()
    expect(names.last).not_to_be_in_viewport()
    assert timeline.bounding_box()["height"] == 90

    page.mouse.move(600, top + 60)
    page.mouse.wheel(0, 500)
    expect(names.last).to_be_in_viewport()
    page.mouse.click(200, top + 10)  # The ruler reaches the lanes that are out of sight.
    expect(selected(page)).to_contain_text("a11")
    expect(page.locator(".overlay .chosen")).to_be_in_viewport()


def test_a_frameworks_states_and_a_clis_notes_are_folded(page, shop):
    page.goto(shop.at("run/graph"))
    lines = ["graph", "6 steps of the framework", "model", "“Fix the order.”"]
    expect(page.get_by_role("treeitem")).to_have_text([re.compile(each) for each in lines])
    expect(step(page)).to_contain_text("Fix the order.")
    expect(step(page)).not_to_contain_text("Be careful.")
    page.get_by_role("button", name="Show 4 states").click()
    expect(page.get_by_role("treeitem")).to_have_count(5)


def test_a_page_that_was_cut_off_asks_again(page, shop):
    page.route("**/api/runs/graph?*", lambda route: route.abort())
    page.goto(shop.address)
    page.get_by_role("link", name="graph").click()
    again = page.get_by_role("button", name="Try again").element_handle()
    page.unroute("**/api/runs/graph?*")
    again.evaluate("(button) => button.click()")  # An event may have made it ask meanwhile.
    expect(selected(page)).to_contain_text("Done.")


def test_a_draft_outlasts_a_reload_and_a_case_can_be_replaced(page, desk):
    page.goto(desk.server.at(f"run/{desk.run}?draft=keep"))
    page.get_by_label("Name").fill("replaced")
    page.reload()
    expect(page.get_by_label("Name")).to_have_value("replaced")
    save = page.get_by_role("button", name="Save the case")
    save.click()
    expect(page.get_by_text("Saved as")).to_be_visible()
    save.click()
    page.get_by_label("Replace that case").check()
    save.click()
    expect(page.get_by_text("Saved as")).to_be_visible()


def test_several_tools_are_allowed_and_a_values_at_sign_is_doubled(page, desk):
    page.goto(desk.server.at(f"run/{desk.run}?step=1&draft=fork"))
    page.get_by_text("More options").click()
    page.get_by_label("Allow to really run").fill("refund")
    page.get_by_label("And also").fill("lookup_order")
    page.get_by_label("Stub", exact=True).fill("mail=@ann")
    command = page.locator(".launch .command")
    expect(command).to_contain_text("--allow refund --allow lookup_order")
    expect(command).to_contain_text("--stub mail=@@ann")


def test_a_visitor_sees_no_path_and_no_keys_name(desk):
    with desk.server.api() as api:
        outline = api.get(f"runs/{desk.run}").json()
    private = [outline["environment"]["interpreter"], "OPENAI_API_KEY"]
    archive = Archive.open(Workspace(str(desk.workspace)))
    with TestClient(create_app(lambda: Access(archive=archive))) as visitor:
        shown = visitor.get(f"/api/runs/{desk.run}").raise_for_status().text
    assert [(each in str(outline), each in shown) for each in private] == [(True, False)] * 2


@pytest.mark.parametrize(("kind", "counted"), [("fork", 1), ("blame", 0)])
def test_a_trial_of_blame_is_no_failure(kind, counted):
    trial = made.recording("t", status="error", extra={"trial": {"spec": {"kind": kind}}})
    assert len(marks_of(RunView(trial))) == counted


@pytest.mark.parametrize(
    ("text", "is_error"),
    [
        ("SQL Error: no such table: orders", True),
        ("sqlite3.OperationalError: locked", True),
        ("Standard error: 0.02", False),
        ("Squared error: 0.02", False),
        ("No error: all is well", False),
    ],
)
def test_an_error_that_names_its_source_is_an_error_result(text, is_error):
    assert reads_as_error(text) is is_error
