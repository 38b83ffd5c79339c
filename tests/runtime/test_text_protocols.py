import pytest

from harness import says
from harness.cli import outline
from playhead.archive.store import Archive
from playhead.workspace.location import Workspace

PROGRAM = "text_protocols.py"
REACT = "Thought: pay.\nAction: refund\nAction Input: A-17\nObservation: I make this part up."
# Only `refund` is asked for. The others are the program's loop, its parser and a tool's helper.
CROWDED = (
    'Tools: "turn", "streamed_turn", "parse", "act", "audit", "billing". Try note(x) later.\n'
    "Action: Refund\nAction Input: B-2"
)


def tools_of(playhead):
    steps = Archive.open(Workspace(str(playhead.workspace))).load(playhead.show()["id"]).steps
    numbers = {step.id: step.n for step in steps}
    tools = [step for step in steps if step.kind == "tool" and step.controlled]
    return [(step.name, step.detail.asked, numbers[step.detail.asked_by]) for step in tools]


def bodies(result):
    return [line[4:] for line in result.stderr.splitlines() if line.startswith("ran ")]


@pytest.mark.parametrize("mode", ["whole", "stream"])
def test_a_function_that_the_text_names_is_a_step(playhead, provider, mode):
    texts = [
        REACT,
        "Action: look-up\nAction Input: A-18",
        '{"route": "billing"}',
        '{"tool": "ship", "args": {"order": "A-19"}}',
        "<tool>cancel</tool><order>A-20</order>",
        '```python\nfor n in (1, 2):\n    refund(order=f"C-{n * 11}")\n```',
        CROWDED,
        "I made the refund, as you asked.",
    ]
    provider.script(*map(says, texts))
    recorded = playhead.record(PROGRAM, mode)

    assert tools_of(playhead) == [
        ("refund", {"order": "A-17"}, 1),
        ("look-up", {"order": "A-18"}, 3),
        ("billing", {"question": "Why so much?"}, 5),
        ("ship", {"order": "A-19"}, 7),
        ("cancel", {"order": "A-20"}, 9),
        ("refund", {"order": "C-11"}, 11),
        ("refund", {"order": "C-22"}, 11),
        ("refund", {"order": "B-2"}, 14),
    ]
    assert len(bodies(recorded)) == 9
    assert "only seen" not in recorded.stderr
    replayed = playhead.replay()
    assert (replayed.stdout, bodies(replayed)) == (recorded.stdout, ["refund Z-0"])


def test_such_a_step_can_be_edited(playhead, provider):
    provider.script(says(REACT), says("Done."))
    playhead.record(PROGRAM)

    provider.script(says("Sorry."))
    forked = playhead.fork("--at", "tool:refund", "--result", "declined").json

    assert outline(forked) == ["model recorded", "tool:refund edited", "model"]
    assert provider.model_calls[0].prompt.messages[-1].text == "declined"


def test_a_reply_that_names_nothing_of_the_programs_starts_no_search(playhead, provider):
    playhead.add("chat.py")
    playhead.write(
        "asks.py",
        "import sys, chat\n"
        "def refund(order): return order\n"
        "for _ in range(2):\n"
        "    chat.ask('Hi')\n"
        "    print(any(name.endswith('tools.search') for name in sys.modules))\n",
    )
    provider.script(says('Your refund is due.\nStatus: "pending"\nSee help(1).'), says(REACT))

    assert playhead.record("asks.py").stdout == "False\nTrue\n"
    assert playhead.outline() == ["model", "model"]


CONCURRENT = """
import asyncio, sys, chat

async def serve(order):
    async def refund(order):
        print("ran", order, file=sys.stderr)
        chat.touch_world(order)
        return order

    text = await asyncio.to_thread(chat.ask, order)
    await asyncio.sleep(0.1)  # Until the other task has its reply too.
    return await {"refund": refund}[text.split()[1]](text.split()[-1])

async def main():
    for _ in range(2):
        print(await asyncio.gather(serve("A-1"), serve("B-2")))

asyncio.run(main())
"""


def test_concurrent_calls_are_each_linked_to_their_own_reply(playhead, provider):
    playhead.add()
    playhead.write("tasks.py", CONCURRENT)
    provider.script(then=lambda got: says(f"Action: refund\nInput: {got.prompt.messages[0].text}"))
    playhead.record("tasks.py")

    tools = tools_of(playhead)
    assert len({asker for _, _, asker in tools}) == len(tools) == 4
    for _, arguments, asker in tools:
        assert arguments["order"] in str(playhead.show(step=asker)["output"])
    assert bodies(playhead.replay()) == []
