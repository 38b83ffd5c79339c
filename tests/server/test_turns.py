"""The user's later turns, in the page's fork form."""

import pytest
from conversation.test_turns import recorded, said
from playwright.sync_api import expect

from server.driving import served


@pytest.mark.quick_cases(0)
def test_the_form_takes_a_script_and_the_result_marks_turns(page, playhead, provider):
    run = recorded(playhead, provider)
    with served(playhead) as server:
        page.goto(server.at(f"run/{run}?step=2"))
        page.get_by_role("button", name="Replay from here").click()
        page.get_by_role("tab", name="System prompt").click()
        page.get_by_role("textbox", name="System prompt").fill("Ask for the seat.")
        page.get_by_role("button", name="Run the fork").click()
        expect(page.get_by_text("In 1 of 1 trial, the verdict came after")).to_be_visible()

        page.reload()
        page.goto(server.at(f"run/{run}?step=2"))
        page.get_by_role("button", name="Replay from here").click()
        page.get_by_role("tab", name="System prompt").click()
        page.get_by_role("textbox", name="System prompt").fill("Ask for the seat.")
        page.get_by_text("later turns").click()
        page.get_by_label("What the user says next").fill("Hm\n")
        page.get_by_label("A model that plays the user").fill("gpt-4o-mini")
        expect(page.get_by_text("--say Hm --simulate-user gpt-4o-mini")).to_be_visible()
        page.get_by_role("button", name="Run the fork").click()
        expect(page.get_by_text("The user was simulated")).to_be_visible()
        page.get_by_role("link", name="Open the fork").click()

        expect(page.get_by_role("treeitem").nth(2)).to_contain_text("scripted")
        expect(page.get_by_role("treeitem").nth(4)).to_contain_text("simulated")
    assert said(provider) == ["Tuesday to Oslo", "Hm", "Window"]
