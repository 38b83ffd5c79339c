import re
import threading

import pytest
from playwright.sync_api import expect
from team.working import Held

from harness import calls, says
from harness.cli import outline, wait_until
from harness.provider import Raw


def draft(page, desk, step):
    page.goto(desk.server.at(f"run/{desk.run}?step={step}"))
    expect(page.get_by_role("button", name="Replay from here")).to_be_visible()
    page.keyboard.press("f")


def fork_of(page, desk):
    link = page.get_by_role("link", name="Open the fork").get_attribute("href")
    return desk.show(link.rpartition("/")[2])


def test_an_edited_result_is_forked_compared_and_kept(page, desk):
    desk.provider.script(says("It was delivered."))
    ledger = desk.lines()
    draft(page, desk, 2)
    editor = page.get_by_role("textbox", name="Result")
    expect(editor).to_be_focused()
    expect(editor).to_contain_text('"status": "lost"')
    editor.fill('{\n  "status": "delivered",\n  "id": 12345678901234567890\n}')

    fates = page.get_by_role("list", name="What will happen").get_by_role("listitem")
    expect(fates).to_have_text(
        ["reused step 1", "edited step 2", "live steps 3, 5", "reused if the same step 4"]
    )
    edit = """--at 2 --result '{"status":"delivered","id":12345678901234567890}'"""
    expect(page.get_by_text(f"playhead fork {desk.run} {edit}")).to_be_visible()
    expect(page.get_by_role("button", name="Run the fork")).to_be_enabled()
    assert desk.provider.received == []
    page.keyboard.press("Control+Enter")

    fork = fork_of(page, desk)
    assert outline(fork) == ["model recorded", "tool:lookup_order edited", "model"]
    assert "12345678901234567890" in desk.provider.model_calls[0].prompt.messages[-1].text
    assert desk.lines() == ledger

    expect(page.locator(".trial .mark")).to_have_text("ok")  # No check was asked for.
    job = page.url
    page.reload()  # The page forgets what was typed.
    page.get_by_role("button", name="Change and run again").click()
    lines = ["{", '"status": "delivered",', '"id": 12345678901234567890', "}"]
    expect(editor.locator(".cm-line")).to_have_text(lines)
    expect(page.get_by_text(f"playhead fork {desk.run} {edit}")).to_be_visible()

    page.goto(job)
    page.get_by_role("link", name="Compare with the original").click()
    expect(page.get_by_role("option", selected=True)).to_contain_text("first difference")
    changes = page.get_by_role("region", name="What differs")
    expect(changes.locator("p", has_text="status")).to_have_text(
        ["Result status lost", "Result status delivered"]
    )
    expect(page.get_by_role("option").filter(has_text="only in A")).to_have_count(2)

    page.get_by_role("link", name="Keep as a case").last.click()
    page.get_by_label("Name").fill("no-refund")
    page.get_by_label("Check").fill("not called('refund')")
    expect(page.get_by_text("--check \"not called('refund')\"")).to_be_visible()
    page.get_by_role("button", name="Save the case").click()
    expect(page.get_by_role("list", name="Checks on this")).to_contain_text("passed not called")
    expect(page.locator(".notice.warn")).to_contain_text("lookup_order is not tested")
    assert list(desk.directory.rglob("no-refund*"))


@pytest.mark.parametrize(
    ("choice", "ending", "written"),
    [
        ("Really run it", ["tool:refund", "model"], ["refund B-3"]),
        ("Stub it", ["tool:refund stubbed", "model"], []),
        ("Stop the fork", ["tool:refund"], []),
    ],
)
def test_a_blocked_call_waits_for_an_answer(page, desk, choice, ending, written):
    order = f"B-{len(ending) + len(written)}"  # One that no other fork has refunded.
    desk.provider.script(calls("refund", order_id=order), says("Done."))
    ledger = desk.lines()
    draft(page, desk, 3)
    page.get_by_role("tab", name="System prompt").click()
    page.get_by_role("textbox", name="System prompt").fill("Refund B-2.")
    page.get_by_role("button", name="Run the fork").click()

    question = page.get_by_role("alertdialog")
    expect(question).to_contain_text(f'refund(order_id="{order}")')
    assert desk.lines() == ledger
    question.get_by_role("button", name=choice).click()
    if choice == "Stub it":
        question.get_by_role("textbox").fill('{"refunded": false}')
        question.get_by_role("button", name="Return this result").click()

    fork = fork_of(page, desk)
    assert outline(fork)[3:] == ending
    assert fork["status"] == ("blocked" if choice == "Stop the fork" else "ok")
    assert desk.lines() == ledger + written
    assert desk.provider.model_calls[0].prompt.system == "Refund B-2."


def test_a_double_click_answers_only_the_question_that_was_read(page, desk):
    both = calls(("refund", {"order_id": "D-1"}), ("refund", {"order_id": "D-2"}))
    desk.provider.script(both, says("Done."))
    ledger = desk.lines()
    draft(page, desk, 3)
    page.get_by_role("tab", name="No change").click()
    page.get_by_role("button", name="Run the fork").click()
    question = page.get_by_role("alertdialog")
    expect(question).to_contain_text("D-1")
    # The second click comes in the very moment in which the next question appears.
    page.evaluate(
        """() => new MutationObserver((_, observer) => {
            const question = document.querySelector(".question");
            if (!question?.textContent.includes("D-2")) return;
            observer.disconnect();
            const buttons = [...question.querySelectorAll("button")];
            buttons.find((b) => /Really/.test(b.textContent)).click();
        }).observe(document.body, { childList: true, subtree: true })"""
    )
    question.get_by_role("button", name="Really run it").click()
    expect(question).to_contain_text("D-2")
    question.get_by_role("button", name="Stop the fork").click()
    assert fork_of(page, desk)["status"] == "blocked"
    assert desk.lines() == [*ledger, "refund D-1"]


def test_a_trials_question_names_it_and_counts_the_trials_that_an_answer_covers(page, desk):
    desk.provider.script(then=calls("refund", order_id="T-1"))
    ledger = desk.lines()
    draft(page, desk, 3)
    page.get_by_role("tab", name="No change").click()
    page.get_by_label("Trials").fill("2")
    page.get_by_role("button", name="Run the trials").click()
    question = page.get_by_role("alertdialog")
    asking = question.get_by_role("link").get_attribute("href").rpartition("/")[2]
    assert desk.show(asking)["status"] == "running"
    question.get_by_label("Do the same for later calls of refund, in 2 trials").check()
    expect(question.get_by_role("button", name="Really run it, in 2 trials")).to_be_enabled()
    question.get_by_role("button", name="Stop all trials").click()
    expect(page.get_by_role("status")).to_contain_text("cancelled")
    assert desk.lines() == ledger


def test_a_cancelled_job_names_the_writes_of_the_trial_that_it_stopped(page, desk):
    desk.provider.script(calls("refund", order_id="X-1"), calls("refund", order_id="X-2"))
    ledger = desk.lines()
    draft(page, desk, 3)
    page.get_by_role("tab", name="No change").click()
    page.get_by_role("button", name="Run the fork").click()
    page.get_by_role("button", name="Really run it").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("X-2")
    page.get_by_role("button", name="Cancel the job").click()
    expect(page.get_by_text('after it had really run refund(order_id="X-1").')).to_be_visible()
    assert desk.lines() == [*ledger, "refund X-1"]


def test_the_form_calls_a_value_text_only_if_it_is_taken_as_text(page, desk):
    draft(page, desk, 2)
    as_text = page.get_by_text("so it will count as text")
    page.get_by_role("textbox", name="Result").fill("not found")
    expect(as_text).to_be_visible()
    page.get_by_role("textbox", name="Result").fill("{'status': 'lost'}")
    expect(page.get_by_role("alert")).to_contain_text("is not valid JSON")
    expect(as_text).to_be_hidden()


def test_edits_on_several_tabs_make_one_fork(page, desk):
    desk.provider.script(says("Fine."))
    draft(page, desk, 2)
    page.get_by_role("textbox", name="Result").fill('{"status": "found"}')
    page.get_by_role("tab", name="System prompt").click()
    page.get_by_role("textbox", name="System prompt").fill("Be curt.")
    page.get_by_role("tab", name="Request field").click()
    page.get_by_role("textbox", name="Request field").fill("seed=1")
    page.get_by_role("tab", name="Model").click()
    page.get_by_label("Model", exact=True).fill("gpt-4o-mini")
    page.get_by_role("button", name="Undo: Request field").click()
    page.get_by_role("button", name="Run the fork").click()
    fork_of(page, desk)
    prompt = desk.provider.model_calls[0].prompt
    assert (prompt.system, prompt.model, prompt.params) == ("Be curt.", "gpt-4o-mini", {})
    assert "found" in prompt.messages[-1].text

    page.reload()
    page.get_by_role("button", name="Change and run again").click()
    edits = page.get_by_role("list", name="Edits in this fork").get_by_role("listitem")
    expect(edits).to_have_text(["Result", "System prompt", "Model"])


def test_trials_report_a_rate_with_its_interval_and_are_kept(page, desk):
    desk.provider.script(says("Sorry."), then=says("No."))
    draft(page, desk, 5)
    page.get_by_role("tab", name="System prompt").click()
    page.get_by_role("textbox", name="System prompt").fill("Say sorry; be brief.")
    page.get_by_label("Trials").fill("2")
    page.get_by_label("Check").fill("'Sorry' in")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_role("button", name="Run the trials")).to_be_disabled()
    page.get_by_label("Check").fill("'Sorry' in output")
    page.get_by_role("button", name="Run the trials").click()
    rate = re.compile(r"1 of 2 \(9.91%\)")
    expect(page.get_by_role("region", name="Passed, with")).to_contain_text(rate)

    page.goto(desk.server.at(f"run/{desk.run}?drawer=trials"))
    expect(page.get_by_role("tabpanel", name="trials")).to_contain_text(rate)
    expect(page.get_by_text("--at 5 --system 'Say sorry; be brief.'")).to_be_visible()

    page.get_by_role("treeitem").last.click()
    page.keyboard.press("f")
    page.get_by_role("tab", name="System prompt").click()
    editor = page.get_by_role("textbox", name="System prompt")
    editor.fill("Typed since.")
    page.get_by_label("Trials").fill("9")
    page.get_by_role("tab", name="Trials").click()
    page.locator(".experiments > *", has_text="Say sorry").get_by_role("button").click()
    expect(editor).to_have_text("Say sorry; be brief.")
    expect(page.get_by_label("Trials")).to_have_value("2")
    expect(page.get_by_label("Check")).to_have_value("'Sorry' in output")


def test_a_trial_is_kept_with_all_its_checks_and_a_failure_is_not_green(page, desk):
    desk.provider.script(says("No."))
    checks = ("--check", "called('refund')", "--check", "'Sorry' in output")
    desk.fork("--at", "5", *checks, run=desk.run, exit=1)
    page.goto(desk.server.at(f"run/{desk.show()['id']}?draft=keep"))
    expect(page.get_by_label("Check 2")).to_have_value("'Sorry' in output")
    page.get_by_label("Name").fill("two-checks")
    page.get_by_role("button", name="Save the case").click()
    verdicts = page.get_by_role("list", name="Checks on this").get_by_role("listitem")
    expect(verdicts).to_have_text(["passed called('refund')", "failed 'Sorry' in output"])
    expect(page.locator(".notice.good")).to_have_count(0)


def test_a_job_that_the_provider_refuses_has_its_words_and_no_rate(page, desk):
    desk.provider.script(then=Raw(b'{"error": {"message": "No model gpt-9."}}', 404))
    spec = {"kind": "fork", "run": desk.run, "fork": {"at": "5", "model": "gpt-9"}, "trials": 2}
    with desk.server.api() as api:
        job = api.post("jobs", json=spec).json()["id"]
    page.goto(desk.server.at(f"run/{desk.run}?job={job}"))
    expect(page.locator(".experiment .notice.bad")).to_contain_text("No model gpt-9.")
    expect(page.locator(".experiment").get_by_role("status")).to_contain_text("error")
    expect(page.locator(".rates")).to_have_count(0)


def test_a_stopped_job_is_read_back_with_its_bounds_and_reasons(page, desk):
    """Another process ran it, as one does before a restart."""
    held = Held()
    desk.provider.script(says("No."), calls("refund", order_id="U-1"), held)
    words = ("--at", "5", "-n", "4", "--parallel", "1", "--check", "'Sorry' in output")
    with desk.start("fork", desk.run, *words) as trials:
        held.wait()
        trials.terminate()
    held.release.set()
    job = next(run["labels"]["job"] for run in desk.runs() if "job" in run["labels"])

    page.goto(desk.server.at(f"run/{desk.run}?job={job}"))
    pane = page.locator(".experiment")
    expect(pane).to_contain_text("after 2 of 4 trials")
    expect(pane.locator(".rates")).to_contain_text(re.compile("0 to 1 of 2.*1 undecided"))
    expect(pane.locator(".trial-reason").last).to_contain_text("blocked")
    assert pane.locator(".interval b:not(.open)").evaluate("(bar) => bar.offsetWidth") == 0


def test_a_field_and_a_tools_description_are_edited(page, desk):
    desk.provider.script(says("Cold."))
    draft(page, desk, 5)
    page.get_by_role("tab", name="Tool description").click()
    page.get_by_label("Tool", exact=True).select_option("refund")
    page.get_by_role("textbox", name="Tool description").fill("Only if lost.")
    expect(page.get_by_text("--describe 'refund=Only if lost.'")).to_be_visible()
    page.get_by_role("tab", name="Request field").click()
    page.get_by_role("textbox", name="Request field").fill("temperature=0\nseed=7\n")
    expect(page.get_by_text("--set temperature=0 --set seed=7")).to_be_visible()
    page.get_by_role("button", name="Run the fork").click()
    fork_of(page, desk)
    assert desk.provider.model_calls[0].prompt.params == {"temperature": 0, "seed": 7}


def test_only_the_changed_lines_of_a_state_are_edits(page, desk):
    desk.write("plan.py", "import playhead\nprint(playhead.state(plan='pay', tries=1))")
    desk.record("plan.py")
    page.goto(desk.server.at("run/last?step=1&draft=fork"))
    editor = page.get_by_role("textbox", name="State")
    expect(editor).to_contain_text('plan="pay"')
    editor.fill('plan="pay"\ntries=5')
    expect(page.get_by_text(re.compile("--at 1 --state tries=5$"))).to_be_visible()
    page.get_by_role("button", name="Run the fork").click()
    assert fork_of(page, desk)["stdout"] == "{'plan': 'pay', 'tries': 5}\n"
    page.get_by_role("button", name="Change and run again").click()
    expect(editor.locator(".cm-line")).to_have_text(['plan="pay"', "tries=5"])


@pytest.mark.parametrize("size", [(1280, 800), (1920, 1080)])
def test_the_form_hides_nothing_and_its_button_follows_it(page, desk, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    draft(page, desk, 2)
    button = page.get_by_role("button", name="Run the fork")
    expect(button).to_be_enabled()
    for part in (".cm-scroller", ".experiment .pane-body", ".command code"):
        assert page.locator(part).evaluate("(e) => e.scrollHeight - e.clientHeight") <= 1, part
    assert button.bounding_box()["y"] - page.get_by_text("More options").bounding_box()["y"] < 200


def test_blame_draws_its_profile(page, desk):
    desk.provider.script(then=says("No."))
    page.goto(desk.server.at(f"run/{desk.run}"))
    page.get_by_role("button", name="Find the cause").click()
    page.get_by_label("Check").fill("not called('refund')")
    page.get_by_label("Most runs").fill("3")
    page.get_by_role("button", name="Start the search").click()
    profile = page.get_by_role("region", name="Failed when replayed from")
    expect(profile).to_contain_text(re.compile(r"step \d.* of \d \("))


def test_a_cause_is_marked_in_its_place(page, desk):
    def model(received):
        last = received.prompt.messages[-1]
        if last.role == "user":
            return calls("lookup_order", order_id="A-17")
        return (
            calls("refund", order_id="A-17") if "lost" in last.text else says("It is on its way.")
        )

    desk.provider.script(then=model)
    page.goto(desk.server.at(f"run/{desk.run}"))
    page.get_by_role("button", name="Find the cause").click()
    page.get_by_label("Check").fill("not called('refund')")
    page.get_by_role("button", name="Start the search").click()
    cause = page.get_by_role("region", name="Cause", exact=True)
    expect(cause.locator("mark")).to_have_text('"status": "lost"', timeout=120_000)
    expect(cause).to_contain_text("order_id")
    expect(cause).not_to_contain_text("NaN")

    page.goto(desk.server.at(f"run/{desk.run}?step=2"))

    expect(page.get_by_role("tabpanel").locator("mark")).to_have_text(
        '"status": "lost"', timeout=60000
    )


def test_a_job_is_cancelled(page, desk):
    release = threading.Event()
    desk.provider.script(lambda _: release.wait(120) and says("Too late."))
    draft(page, desk, 5)
    page.get_by_role("tab", name="No change").click()
    page.get_by_role("button", name="Run the fork").click()
    try:
        wait_until(lambda: desk.provider.model_calls)
        page.get_by_role("button", name="Cancel the job").click()
        expect(page.get_by_role("status")).to_contain_text("cancelled")
    finally:
        release.set()


def test_the_line_that_made_a_call_is_shown(page, desk):
    page.goto(desk.server.at(f"run/{desk.run}?step=1&drawer=source"))
    expect(page.locator(".source [aria-current=true]")).to_contain_text("urllib3.request(")


def test_a_judge_that_is_out_of_sight_is_not_sent(page, desk):
    page.goto(desk.server.at(f"run/{desk.run}?draft=keep"))
    page.get_by_label("Check").fill("judge('It is kind.')")
    page.get_by_label("The model that judges").fill("gpt-4o")
    expect(page.locator(".command")).to_contain_text("--judge gpt-4o")
    page.get_by_label("Check").fill("output")
    expect(page.locator(".command")).to_have_text(re.compile("--check output$"))


def test_the_open_drawer_takes_in_a_trial_when_it_ends(page, desk):
    held = Held()
    desk.provider.script(says("One."), held)
    spec = {"kind": "fork", "run": desk.run, "fork": {"at": "5"}, "trials": 2, "parallel": 1}
    try:
        with desk.server.api() as api:
            api.post("jobs", json={**spec, "checks": ["'Late' in output"]}).raise_for_status()
        held.wait()
        page.goto(desk.server.at(f"run/{desk.run}?drawer=trials"))
        trials = page.locator(".experiments > *", has_text="--at 5").get_by_role("listitem")
        expect(trials.first).to_be_visible()
        before = trials.count()
    finally:
        held.release.set()
    expect(trials).to_have_count(before + 1)


def test_every_list_marks_a_baseline_and_claims_no_check_that_was_not_asked(page, desk):
    desk.provider.script(then=says("Sorry."))
    edit = ("--at", "5", "--system", "Be brief.", "--only-step", "--baseline", "--json")
    trials = desk("fork", desk.run, *edit).json["trials"]
    labels = {trial["run"][:6]: ["arm=baseline"] if trial["arm"] else [] for trial in trials}
    assert sorted(labels.values()) == [[], ["arm=baseline"]]

    listed = desk("list").stdout.splitlines()
    for run, expected in labels.items():
        (line,) = (line for line in listed if line.startswith(run))
        assert re.findall(r"\w+=\w+", line) == expected
    for view, name in (("", "Runs"), (f"run/{desk.run}?drawer=forks", "Forks")):
        page.goto(desk.server.at(view))
        rows = page.get_by_role("list", name=name).get_by_role("listitem")
        for run, expected in labels.items():
            expect(rows.filter(has_text=run)).to_be_visible()
            expect(rows.filter(has_text=run).locator(".label")).to_have_text(expected)
