"""An edit changes what was typed and nothing else, though JavaScript's JSON is not Python's."""

import pytest
from playwright.sync_api import expect

from harness import Playhead, Provider
from server.driving import served

SHOP = r"""
import json, playhead
from datetime import timedelta
from decimal import Decimal

@playhead.tool
def order(weight, id):
    return {
        "status": "lost", "total": 89.0, "id": id, "weight": weight, "small": 1e-07, "zero": -0.0,
        "years": {"2025": 1, "2024": 2, "__proto__": 3}, "by_id": {7: 1.0, 3: (2.0,)},
        "price": Decimal("1.50"), "limit": float("inf"), "raw": b"\xff", "late": timedelta(1),
    }

@playhead.tool
def as_json():
    return json.dumps({"status": "lost", "9": 89.0, "1": [2**63 + 1], "town": "Zürich, CH: 8"})

@playhead.tool
def as_lines():
    return "status: lost\r\ntotal: 89.0\r\n"

for value in (order(2.0, 2**63 + 1), as_json(), as_lines()):
    print(ascii(value))
"""


@pytest.fixture(scope="module")
def shop(agent_python, tmp_path_factory):
    provider = Provider()
    project = Playhead(tmp_path_factory.mktemp("exact"), agent_python, provider)
    project.write("shop.py", SHOP)
    project.printed = project("run", "shop.py").stdout.splitlines()
    project.run = project.show()["id"]
    with served(project) as project.server:
        yield project
    provider.stop()


def retype(page, label, word, new):
    """Selects the word and types over it, so that nothing else is touched."""
    editor = page.get_by_role("textbox", name=label)
    expect(editor).to_contain_text(word)
    editor.evaluate(
        """(editor, word) => {
            const texts = document.createTreeWalker(editor, NodeFilter.SHOW_TEXT);
            while (!texts.nextNode().data.includes(word));
            const [node, at] = [texts.currentNode, texts.currentNode.data.indexOf(word)];
            editor.focus();
            getSelection().setBaseAndExtent(node, at, node, at + word.length);
        }""",
        word,
    )
    page.keyboard.insert_text(new)


def printed_by(shop, run):
    with shop.server.api() as api:
        return api.get(f"runs/{run}").json()["stdout"].splitlines()


def test_a_step_and_its_editor_show_numbers_and_keys_as_they_were_recorded(page, shop):
    page.goto(shop.server.at(f"run/{shop.run}?step=1"))
    rows = page.get_by_role("region", name="Result").locator(".json-row")
    expect(page.get_by_role("region", name="Arguments")).to_contain_text("weight: 2.0")
    expect(rows).to_contain_text(
        ["total: 89.0", f"id: {2**63 + 1}", "1e-07", "-0.0", "2025: 1", "2024: 2", "__proto__: 3"]
    )
    page.keyboard.press("j")
    expect(rows).to_contain_text(["status", "9: 89.0", f"0: {2**63 + 1}", "Zürich"])
    page.keyboard.press("k")
    expect(rows).to_contain_text(["total: 89.0"])
    page.get_by_role("button", name="Replay from here").click()
    page.get_by_role("tab", name="Arguments").click()
    expect(page.get_by_text(f"""--args '{{"weight":2.0,"id":{2**63 + 1}}}'""")).to_be_visible()


@pytest.mark.parametrize("step", [1, 2, 3], ids=["values", "json_text", "crlf_text"])
def test_a_fork_sees_the_recorded_result_but_for_the_edit(page, shop, step):
    page.goto(shop.server.at(f"run/{shop.run}?step={step}&draft=fork"))
    retype(page, "Result", "lost", "found")
    expect(page.locator(".command")).to_contain_text("found")
    page.get_by_role("button", name="Run the fork").click()
    fork = page.get_by_role("link", name="Open the fork").get_attribute("href").rpartition("/")[2]
    assert printed_by(shop, fork)[step - 1] == shop.printed[step - 1].replace("lost", "found")


def test_a_stop_shows_and_keeps_the_values_that_are_not_edited(page, shop):
    page.goto(shop.server.at(f"run/{shop.run}?step=1"))
    page.get_by_role("button", name="Debug", exact=True).click()
    page.get_by_label("Breakpoint").fill("after tool:order")
    page.get_by_role("button", name="Start the program afresh").click()
    stop = page.get_by_role("status", name="Stop")
    expect(stop).to_contain_text(f'"total":89.0,"id":{2**63 + 1}')
    page.get_by_role("button", name="Modify…").click()
    retype(page, "Result", "lost", "found")
    page.get_by_role("button", name="Apply", exact=True).click()
    expect(stop).to_contain_text('{"status":"found","total":89.0')
    expect(stop).to_contain_text('{"2025":1,"2024":2,')
    page.get_by_role("button", name="Continue", exact=True).click()
    expect(page.get_by_text("The program ended with status 0.")).to_be_visible()
    assert printed_by(shop, "last")[0] == shop.printed[0].replace("lost", "found")
