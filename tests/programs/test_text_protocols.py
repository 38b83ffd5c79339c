import pytest

from harness import says
from harness.cli import outline

PROGRAM = "text_protocols.py"
REACT = "Thought: pay.\nAction: refund\nAction Input: A-17\nObservation: I make this part up."
# Only `refund` is asked for. The others are the program's loop, its parser and a tool's helper.
CROWDED = (
    'Tools: "turn", "streamed_turn", "parse", "act", "audit", "billing". Try note(x) later.\n'
    "Action: Refund\nAction Input: B-2"
)


def tools_of(playhead):
    run = playhead.show()
    steps = [playhead.show(step=s["n"]) for s in run["steps"] if s["kind"] == "tool"]
    assert all(step["controlled"] for step in steps)
    return [(step["name"], step["input"], step["asked_by"]) for step in steps]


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
