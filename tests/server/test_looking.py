import os
import re
import threading

import pytest
import recordings as made
from inspector.agents import Agent
from inspector.test_findings import rewritten
from playwright.sync_api import expect

from harness import calls, says
from playhead.archive.store import Archive
from playhead.workspace.location import Workspace
from server.driving import served
from server.samples import DESK


def rows(page):
    return page.get_by_role("list", name="Runs").get_by_role("listitem")


def selected(page):
    return page.get_by_role("treeitem", selected=True)


def step(page):
    return page.get_by_role("region", name="Step", exact=True)


def test_a_run_is_found_by_each_filter_and_opened_with_keys(page, server):
    page.goto(server.address)
    expect(rows(page)).to_have_count(7)
    for name, value, count in (
        ("user", "ann", 1),
        ("tool", "lookup_order", 2),
        ("label", "verdict=wrong", 1),
        ("session", "s1", 2),
        ("model", "gpt-4o", 5),
    ):
        page.get_by_label(name, exact=True).fill(value)
        expect(rows(page)).to_have_count(count)
        page.get_by_label(name, exact=True).fill("")
    page.get_by_label("status").select_option("error")
    expect(rows(page)).to_have_text([re.compile("team.py")])

    page.get_by_label("Search the runs").fill("went missing")
    expect(page.get_by_text("hides 7 runs")).to_be_visible()
    page.get_by_role("button", name="Clear the filters").click()
    page.keyboard.press("/")
    page.keyboard.type("went missing\n")
    # The fork stands under its parent.
    expect(rows(page)).to_have_text([re.compile("refund01.*went missing"), re.compile("refund02")])
    page.keyboard.press("Enter")
    expect(page.get_by_role("treeitem")).to_have_count(3)
    expect(page.get_by_role("treeitem").first).to_contain_text("“")  # What the user said.
    page.keyboard.press("Escape")
    expect(page.get_by_label("Search the runs")).to_have_value("went missing")


def test_runs_are_found_by_parent_age_and_check(page, server):
    page.goto(server.address)
    for name, value, count in (
        ("parent", "refund01", 1),
        ("since", "2999-01-01", 0),
        ("failing", "not called('lookup_order')", 2),
        ("tag", "no=such", 0),
    ):
        expect(rows(page)).to_have_count(7)
        page.get_by_label(name, exact=True).fill(value)
        page.keyboard.press("Enter")
        expect(page.get_by_text(f"--{name} ").first).to_be_visible()
        expect(rows(page)).to_have_count(count)
        page.get_by_label(name, exact=True).fill("")


def test_a_filter_on_the_page_runs_no_code_and_asks_no_model(server):
    with server.api() as client:
        for check, why in (("mine.py:check", "names code"), ("judge('Good?')", "ask a model")):
            refused = client.get("runs", params={"failing": check})
            assert refused.status_code == 400 and why in refused.json()["message"]


def test_a_list_that_is_cut_says_that_there_are_more(page, server):
    page.goto(server.at("?model=gpt-4o&limit=2"))
    expect(page.get_by_text("2+ of 7 runs")).to_be_visible()
    page.get_by_role("button", name="Show more").click()
    expect(page.get_by_text("5 of 7 runs")).to_be_visible()


def test_dragging_the_playhead_drives_every_pane_and_the_address(page, server):
    page.goto(server.at("run/refund01"))
    expect(selected(page)).to_contain_text("lookup_order")
    box = page.get_by_role("slider", name="Playhead").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 10)
    expect(step(page).get_by_role("region", name="Result")).to_contain_text('status: "lost"')
    page.mouse.move(box["x"] + box["width"] - 20, box["y"] + 10)
    page.mouse.up()

    expect(selected(page)).to_contain_text("Sorry, it went missing.")
    new = page.get_by_role("region", name="New since the last call")
    expect(new).to_contain_text("lost")
    expect(new).not_to_contain_text("You are a support agent.")
    page.get_by_role("tab", name="Raw").click()
    expect(page).to_have_url(f"{server.home}#/run/refund01?step=3&tab=raw")
    page.reload()
    expect(page.get_by_role("region", name="Request")).to_contain_text("/v1/chat/completions")
    page.keyboard.press("[")
    expect(step(page)).to_contain_text("100 tokens in this call")

    page.keyboard.press("+")
    lanes = page.get_by_role("slider", name="Playhead")
    ends = "all => all.map(e => e.getBoundingClientRect().right)"
    for _ in range(12):  # Each pan brings the next tick nearer to the edge.
        lanes.dispatch_event("wheel", {"deltaX": -20})
        assert max(lanes.locator(".ruler text").evaluate_all(ends)) <= box["x"] + box["width"]


def test_a_failed_run_opens_on_its_cause_and_the_keys_walk_its_tree(page, server):
    page.goto(server.at("run/team01"))
    expect(selected(page)).to_contain_text("pay")
    expect(step(page)).to_contain_text("the bank did not answer")
    expect(page.locator(".tracks > .clip")).to_have_text(["research", "billing"])

    page.keyboard.type("kk")
    expect(page.get_by_role("region", name="What changed")).to_contain_text('"search" → "pay"')
    page.keyboard.type("kkk")
    expect(step(page).get_by_role("article")).to_contain_text(["at step 3", "Never sent"])
    page.keyboard.type("hh")
    expect(page.get_by_role("treeitem")).to_have_count(3)
    page.keyboard.press("e")
    expect(selected(page)).to_contain_text("billing")

    page.keyboard.press("Control+k")
    page.keyboard.type("console\n")
    expect(page.get_by_role("tabpanel", name="console")).to_have_text("Paying now")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next error or finding")


def test_selected_text_is_traced_to_where_it_came_from(page, server):
    page.goto(server.at("run/refund01?step=2"))
    page.get_by_role("region", name="Arguments").get_by_text("1042").dblclick()
    page.get_by_role("button", name="Where did this come from?").click()
    expect(page.get_by_role("tabpanel", name="origin")).to_contain_text("step 1, from the user")


def test_a_long_run_draws_only_the_rows_in_sight(page, server):
    page.goto(server.at("run/long?step=1100"))
    expect(selected(page)).to_contain_text("n=1100")
    expect(selected(page)).to_be_in_viewport()
    assert page.get_by_role("treeitem").count() < 60
    page.get_by_label("Filter the steps").fill("n=777")
    expect(page.get_by_role("treeitem")).to_have_count(1)


LONG_AND_SLOW = """
import playhead

@playhead.tool
def fetch(n):
    return open("gate").read() if n == 300 else n

for n in range(301):
    fetch(n)
open("end").read()
"""


def test_a_long_run_shows_the_end_of_its_latest_step_and_no_other_runs_steps(page, playhead):
    playhead.write("slow.py", LONG_AND_SLOW)
    gate, end = playhead.directory / "gate", playhead.directory / "end"
    for pipe in (gate, end):
        os.mkfifo(pipe)
    archive = Archive.open(Workspace(str(playhead.workspace)))
    for n, name in enumerate(("tick", "tock")):
        archive.add(made.recording(name, *[made.call(name)] * 301, session="s", at=n))
    with served(playhead) as server:
        page.goto(server.at("session/s?step=301"))
        expect(selected(page)).to_contain_text("tick")
        page.route("**/api/runs/tock", lambda route: None)  # Its last lines never come.
        page.keyboard.press("n")
        expect(selected(page)).to_contain_text("tock")

        with playhead.start("run", "slow.py") as program:
            try:
                page.get_by_role("link", name="Runs").click()
                page.get_by_role("link", name="slow.py").click()
                expect(selected(page)).to_contain_text(re.compile("n=300.*running"))
                gate.write_text("Fetched.")
                expect(selected(page)).to_contain_text("Fetched.")
            finally:
                program.terminate()


def test_sessions_read_as_conversations_and_failures_are_grouped(page, server):
    page.goto(server.at("session/s1"))
    turns = page.get_by_role("region", name="Conversation").get_by_role("link")
    expect(turns).to_contain_text(["Where is my parcel?Answer 1.", "And the invoice?Answer 2."])
    turns.last.click()
    expect(selected(page)).to_contain_text("Answer 2.")

    page.goto(server.at("failures?status=error"))
    page.get_by_role("link", name="team.py").click()
    expect(page.get_by_role("heading", name="team.py")).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_switched(page, server):
    page.emulate_media(color_scheme="dark")
    page.goto(server.at("run/nothing"))
    expect(page.get_by_role("alert")).to_contain_text("There is no run 'nothing'")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 28)")
    page.keyboard.press("t")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_first_run_and_its_steps_appear_as_they_happen(page, playhead, provider):
    release = threading.Event()
    provider.script(
        calls("lookup_order", order_id="A-17"), lambda _: release.wait(120) and says("All done.")
    )
    playhead.write("desk.py", DESK)
    with served(playhead) as server:
        page.goto(server.address)
        expect(page.get_by_text("playhead run agent.py")).to_be_visible()
        with playhead.start("run", "desk.py"):
            try:
                page.get_by_role("link", name="desk.py").click()
                expect(page.get_by_role("treeitem").nth(2)).to_contain_text("running")
            finally:
                release.set()
        expect(page.get_by_role("treeitem").nth(2)).to_contain_text("All done.")

        archive = Archive.open(Workspace(str(playhead.workspace)))
        archive.add(made.recording("crash", name="crash.py", status="error", exit_code=3))
        page.get_by_role("link", name="Runs").click()
        crashed = rows(page).filter(has_text="Exit code 3, before any step")
        expect(crashed).to_be_visible()
        expect(crashed).not_to_contain_text("unknown")
        crashed.get_by_role("link").click()
        expect(page.get_by_text("The program failed before any step.")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text("The server does not answer.")


@pytest.mark.parametrize("others", [["refund02"], ["refund02", "team01"]])
def test_ticked_runs_are_compared(page, server, others):
    page.goto(server.address)
    for run in ("refund01", *others):
        page.get_by_label(f"Compare {run}").check()
    page.keyboard.press("c")
    expect(page.locator(".compare-heads > *")).to_have_count(1 + len(others))
    expect(page.locator(".compare-bar")).to_contain_text("differ" if others[1:] else "same steps")


def test_nothing_is_claimed_of_a_reply_or_a_call_that_a_run_lacks(page, playhead):
    archive, asked = Archive.open(Workspace(str(playhead.workspace))), [made.user("Hi")]
    untraced = made.model(
        asked, None, usage=(9, 429), origin="imported", extra={"lacks": ["reply"]}
    )
    archive.add(made.recording("trace", untraced))
    for run, tool in (("a", "refund"), ("b", None), ("c", "mail")):
        first = [made.model(asked, None, calls=[("c1", tool, {})])] if tool else []
        archive.add(made.recording(run, *first, made.model(asked, f"Answer {run}.")))
    with served(playhead) as server:
        page.goto(server.at("run/trace?step=1"))
        expect(page.get_by_role("region", name="Reply")).to_contain_text("trace does not hold it")
        page.goto(server.at("compare/a/b/c"))
        call, answers = page.get_by_role("option").first, page.get_by_role("option").last
        expect(call).to_contain_text("not in B")
        expect(answers).to_contain_text(re.compile("Answer a.*Answer b.*Answer c"))


def test_a_comparison_ranks_what_matters_and_shows_commits_and_cached_tokens(page, playhead):
    archive = Archive.open(Workspace(str(playhead.workspace)))
    for run, limit, now in (("a", 50, "10:00:01"), ("b", 80, "10:07:33")):
        agent = Agent(system=f"It is now {now}. Be brief. Refund orders under ${limit}.")
        order = {"request_id": f"req_{run}81f3c", "total": 70, "depot": f"{run}-side"}
        agent.uses("lookup_order", order, order_id="A-1042")
        if limit > 70:
            agent.uses("refund", "ok", order_id="A-1042")
        counted = '"prompt_tokens_details": {"cached_tokens": 64}, "prompt_tokens"'
        rewritten(agent.says(), '"prompt_tokens"', counted)
        archive.add(agent.recording(run, environment={"git_commit": run * 40}))
    with served(playhead) as server:
        page.goto(server.at("compare/a/b"))
        ranking = page.get_by_role("region", name="Likeliest to matter")
        differences = page.get_by_role("region", name="What differs")
        expect(ranking.get_by_role("listitem").first).to_contain_text("under $50. → Refund")
        expect(ranking).to_contain_text("1 time, 1 id (system, result.request_id)")
        expect(page.locator(".compare-heads")).to_contain_text(
            re.compile("64 cached.*commit a{10}")
        )
        expect(differences.locator(".changed-sentence")).to_have_text(
            ["Refund orders under $50.", "Refund orders under $80."]
        )
        ranking.get_by_role("button", name="step 2").click()
        expect(differences).to_contain_text("Set aside result.request_id")
        page.goto(server.at("run/a?step=3"))
        expect(page.get_by_role("treeitem").last).to_contain_text("11064")
        expect(step(page)).to_contain_text("100 in (64 cached)")
