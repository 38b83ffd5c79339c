import pytest

from harness import calls, says
from harness.frameworks import above, only_for, project, steps_of

pytestmark = only_for("llama_index")
PROGRAM = "llama_index_features.py"


@pytest.fixture
def playhead(tmp_path, provider):
    return project(tmp_path, provider, "agents", PROGRAM)


def test_workflow_steps_retrievers_and_tools_that_hold_the_context(playhead, provider):
    def rest():
        refund = calls("refund", order_id="A-17")
        return says("Refund it."), calls("note_down", note="Lost."), refund, says("Done.")

    provider.script(calls("policy", input="Lost orders?"), *rest())
    recorded = playhead("run", PROGRAM)
    run = playhead.show()
    assert recorded.stdout == "Done. Lost.\n"
    spans = [(step["name"], step["intent"]) for step in steps_of(run, "span")]
    assert spans[:2] == [("HelpDesk", "help desk"), ("tidy_question", "tidy question")]
    (retrieval,) = steps_of(run, "retrieval")
    assert above(run, retrieval) == ["HelpDesk", "answer", "support", "policy"]
    (chunk,) = playhead.show(step=retrieval["n"])["chunks"]
    assert chunk["text"] == "Lost orders are refunded."
    assert playhead.replay().stdout == recorded.stdout

    provider.script(*rest())
    fork = playhead.fork("--at", retrieval["n"], "--result", '["Nothing is refunded."]').json
    assert "Nothing is refunded." in provider.model_calls[0].prompt.messages[-1].text
    assert provider.model_calls[-1].prompt.messages[-1].text == "Done: <<A-17 is refunded>>"
    assert fork["stdout"] == recorded.stdout
    assert playhead.lines() == ["refund A-17"]


def test_a_tool_that_holds_the_context_does_not_write_twice(playhead, provider):
    provider.script(calls("note_down", note="Lost."), says("Done."))
    playhead("run", PROGRAM, "--writes")

    playhead.replay()  # It is entered, in the sandbox.
    assert (playhead.ran(), playhead.world()) == (["Lost."] * 2, ["Lost."])
