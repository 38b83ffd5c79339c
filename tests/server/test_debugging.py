import pytest
from playwright.sync_api import expect

from harness import desk as agent
from harness.cli import wait_until
from server.driving import served


@pytest.fixture
def server(playhead, provider):
    agent.set_up(playhead, provider)
    playhead.record("desk.py")
    provider.received.clear()
    with served(playhead) as server:
        yield server


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_program_is_stopped_changed_and_rewound(page, playhead, provider, server):
    stop = page.get_by_role("status", name="Stop")
    page.goto(server.at("run/last"))
    press(page, "Debug")
    page.get_by_label("Breakpoint").fill("refund")
    press(page, "Start the program afresh")
    expect(page.get_by_role("alert")).to_contain_text("is not a breakpoint")
    page.get_by_label("Breakpoint").fill("before tool:refund if amount > 100")
    press(page, "Start the program afresh")
    expect(stop).to_contain_text("Before step 4: refund")
    assert playhead.lines() == [*agent.ALL_DONE, "lookup A"]

    page.get_by_label("Watch").fill("amount + 1")
    page.keyboard.press("Enter")
    expect(page.get_by_text("amount + 1 = 151")).to_be_visible()
    press(page, "Step")
    expect(stop).to_contain_text('{"refunded":150}')

    press(page, "Retry…")
    page.get_by_role("textbox", name="Arguments").fill('{"amount": ')
    press(page, "Run it")
    expect(page.get_by_role("alert")).to_contain_text("not valid JSON")
    page.get_by_role("textbox", name="Arguments").fill('{"amount": 5}')
    press(page, "Run it")
    expect(page.get_by_text("refund is declared write")).to_be_visible()
    press(page, "Yes, go on")
    expect(stop).to_contain_text('{"refunded":5}')
    expect(page.get_by_role("region", name="Result")).to_contain_text(": 5")

    press(page, "Back")
    expect(stop).to_contain_text("After step 2: lookup")
    press(page, "Modify…")
    page.get_by_role("textbox", name="Result").fill('{"status": "delivered"}')
    press(page, "Apply")
    expect(stop).to_contain_text("edited")
    press(page, "Continue")
    expect(page.get_by_text("The program ended with status 0.")).to_be_visible()

    assert playhead.lines()[3:] == ["lookup A", "refund 150", "refund 5"]
    assert playhead.replay().stdout == "It was delivered.\n"


def test_a_second_click_on_a_stop_moves_nothing(playhead, provider, server):
    with server.api() as api:
        start = {"run": "last", "at": "2", "afresh": False, "step": False, "breakpoints": []}
        path = f"debug/{api.post('debug', json=start).json()['id']}"
        stop = wait_until(lambda: api.get(path).json()["stop"])
        order = {"command": "step", "value": "", "confirmed": False, "at": stop["id"]}
        assert api.post(path, json=order).status_code == 200
        assert "no longer at that stop" in api.post(path, json=order).json()["message"]
        assert wait_until(lambda: api.get(path).json()["stop"])["name"] == "refund"
    assert (provider.received, playhead.lines()) == ([], agent.ALL_DONE)


def test_a_slow_double_click_does_not_run_the_next_call_too(page, playhead, server):
    stop = page.get_by_role("status", name="Stop")
    page.goto(server.at("run/last"))
    press(page, "Debug")
    page.get_by_label("Breakpoint").fill("before tool")
    press(page, "Start the program afresh")
    expect(stop).to_contain_text("Before step 2: lookup")
    press(page, "Next breakpoint")
    expect(stop).to_contain_text("Before step 4: refund")
    page.get_by_role("button", name="Next breakpoint").click(trial=True)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Quit")
    expect(page.get_by_text("You quit.")).to_be_visible()
    assert playhead.lines() == [*agent.ALL_DONE, "lookup A"]


def test_a_chat_stops_at_a_breakpoint_and_takes_a_change(page, playhead, provider):
    agent.set_up(playhead, provider)
    playhead.change("desk.py", '"Where is A?"', "input()")
    playhead.change("desk.py", "\nmain()", "\nwhile True:\n    main()")
    stop = page.get_by_role("status", name="Stop")

    def send(text):
        page.get_by_role("textbox", name="Message").fill(text)
        page.get_by_role("button", name="Send").click()

    with served(playhead, "--chat", "desk.py") as server:
        page.goto(server.address)
        page.get_by_text("Breakpoints").click()
        page.get_by_label("Add a breakpoint").fill("before tool:lookup")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Delete breakpoint 1")).to_be_visible()
        send("Where is A?")
        expect(stop).to_contain_text("Before step 3: lookup")
        press(page, "System prompt…")
        page.get_by_role("textbox", name="System prompt").fill("Be terse.")
        press(page, "Apply from here on")
        press(page, "Skip…")
        page.get_by_role("textbox", name="Result").fill("delivered")
        press(page, "Skip the call")
        expect(stop).to_contain_text("stubbed")
        press(page, "Continue")
        expect(page.locator(".chat-reply")).to_have_text(["It was delivered."])
        assert provider.model_calls[-1].prompt.system == "Be terse."

        send("And B?")
        expect(stop).to_contain_text("And B?")
        press(page, "Stop")
        expect(stop).to_be_hidden()
    assert playhead.lines() == []
    assert "It was delivered." in playhead.replay().stdout
