"""The full screen, with Textual's pilot, on a real program."""

import asyncio
import os

import pytest

from harness import desk
from playhead.archive.store import Archive
from playhead.cli.debugging.panels import Pages
from playhead.debugger.options import DebugOptions
from playhead.debugger.session import DebugSession
from playhead.inspector.view import RunView
from playhead.tui.app import DebugApp
from playhead.workspace.location import Workspace


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    def text(self, name):
        return "".join(str(found.content) for found in self.app.screen.query(f"#{name}"))

    async def sees(self, name, wanted):
        for _ in range(1200):
            if wanted in self.text(name):
                return
            await asyncio.sleep(0.05)
        raise AssertionError(f"{wanted!r} never came in {name}: {self.text(name)}")

    async def press(self, keys, name, wanted):
        await self.pilot.press(*keys.split())
        await self.sees(name, wanted)

    async def edit(self, text):
        await self.pilot.pause()
        self.app.screen.query_one("TextArea").text = text
        await self.pilot.press("ctrl+s")

    async def enter(self, line):
        self.app.query_one("#line").value += line
        await self.pilot.press("enter")


@pytest.fixture
def drive(playhead, provider, monkeypatch):
    desk.set_up(playhead, provider)
    monkeypatch.chdir(playhead.directory)
    monkeypatch.setattr(os, "environ", {**playhead.env, **playhead.keys})

    def run(script, **options):
        session = DebugSession(Workspace.find(), DebugOptions(**options))

        async def main():
            async with DebugApp(session, Pages()).run_test(size=(110, 36)) as pilot:
                await script(Driver(pilot))

        try:
            asyncio.run(main())
        finally:
            session.close()

    return run


def test_a_live_run_is_stepped_changed_and_rewound(playhead, provider, drive):
    playhead.change("desk.py", '"Where is A?"', 'input("You: ")')

    async def script(ui):
        await ui.sees("panel", "the program asks")
        await ui.enter("[b]my parcel")
        await ui.sees("panel", "[b]my parcel")
        await ui.press("k", "detail", "Step 2 of")
        await ui.press("i", "detail", "Tools (3)")
        await ui.press("question_mark", "detail", "checkpoint")
        await ui.press("enter", "panel", "amount=150")

        await ui.pilot.press("r")
        await ui.edit('{"amount": ')
        await ui.sees("problem", "not valid JSON")
        await ui.edit('{"amount": 5}')
        while type(ui.app.screen).__name__ != "Question":
            await asyncio.sleep(0.02)
        await ui.press("y", "panel", '{"refunded": 5}')

        await ui.press("u", "panel", "lookup  [recorded]")
        await ui.pilot.press("b")
        await ui.enter("model")
        await ui.sees("status", "breakpoints: 1 model")
        await ui.pilot.press("m")
        await ui.edit('{"status": "delivered"}')
        await ui.sees("panel", "[edited]")
        await ui.press("n", "panel", "It was delivered.")
        await ui.press("c", "panel", "ended with status 0")
        await ui.sees("output", "It was delivered.")
        await ui.pilot.press("q")

    drive(script, program=("desk.py",), step=True)
    assert playhead.lines() == ["lookup A", "refund 150", "refund 5"]
    assert "It was delivered." in playhead.replay().stdout


def test_a_recording_is_walked_through_with_no_live_call(playhead, provider, drive):
    playhead.record("desk.py")
    provider.received.clear()

    async def script(ui):
        await ui.sees("panel", "before step 1")
        await ui.press("c", "panel", "ended with status 0")
        await ui.press("k g", "panel", "after step 6")

    drive(script, source=RunView.load(Archive.find(), "last"))
    assert (provider.received, playhead.lines()) == ([], desk.ALL_DONE)


def test_the_command_opens_the_full_screen_and_gives_the_terminal_back(playhead, terminal):
    playhead.env["TERM"] = "xterm-256color"
    session = terminal("debug", "--tui", "--step", "desk.py")
    session.expect("after step 2")
    session.press("q")
    assert "recorded run" in session.finish()
