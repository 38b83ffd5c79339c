"""The shapes that real programs have."""

import threading

from harness import calls, says
from harness.cli import outline

CHAT = """\
from chat import complete
messages = []
while (line := input("you> ")) != "bye":
    messages += [{"role": "user", "content": line}]
    messages += [complete(messages)]
    print(messages[-1]["content"])
"""


def first_word(received):
    last = received.prompt.messages[-1]
    return calls("shell") if last.text == "Help me." else says(last.text.split()[0])


def test_child_processes_share_one_run_and_one_tape(playhead, provider):
    provider.script(then=first_word)
    recorded = playhead.record("children.py")
    assert playhead.outline() == ["process:python", "model"] * 2 + ["model"] * 8 + [
        "tool:shell",
        "model",
    ]
    assert len(provider.model_calls) == 12

    provider.script(then=says("other"))
    assert playhead.replay().stdout == recorded.stdout == playhead.show()["stdout"]
    assert provider.received == []
    assert playhead.fork("--at", "4", "--reply", "edited").json["stdout"].startswith("first edited")


def test_time_outs_and_cancellations_happen_again(playhead, provider):
    over = threading.Event()

    def answer(received):
        if "slow" in received.prompt.messages[0].text:
            over.wait(30)
        return says("At last.")

    provider.script(then=answer)
    recorded = playhead.record("gives_up.py")
    over.set()
    assert recorded.stdout == "ReadTimeout\ncancelled\ncancelled\nAt last.\n"
    assert [step["status"] for step in playhead.show()["steps"]] == ["error"] * 3 + ["ok"]

    assert playhead.replay().stdout == recorded.stdout
    fork = playhead.fork("--at", "tool:dawdle", "--result", "null").json
    assert (fork["stdout"], playhead.lines()) == ("ReadTimeout\ncancelled\nAt last.\n", ["dawdle"])


def test_a_chat_is_forked_at_turn_14_and_its_later_turns_are_sent_again(playhead, provider):
    playhead.write("agent.py", CHAT)
    provider.script(then=first_word)
    playhead.record("agent.py", stdin="".join(f"turn{n}\n" for n in range(1, 17)) + "bye\n")
    provider.script(then=first_word)

    fork = playhead.fork("--at", "input#14", "--input", "changed").json

    assert outline(fork)[25:29] == [
        "model recorded",
        "input:input edited",
        "model",
        "input:input recorded",
    ]
    said = [m.text for m in provider.model_calls[-1].prompt.messages if m.role == "user"]
    assert (said[12:], len(provider.model_calls)) == (["turn13", "changed", "turn15", "turn16"], 3)
