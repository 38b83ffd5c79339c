import pytest

from harness import calls, says
from harness.cli import outline


@pytest.mark.parametrize("stream", ["whole", "stream"])
@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
@pytest.mark.quick_cases(3)
def test_the_refund_goes_out_once(playhead, provider, api, stream):
    provider.script(
        calls("lookup_order", order_id="A-17"), calls("refund", order_id="A-17"), says("Refunded.")
    )
    recorded = playhead.record("support_agent.py", api, stream)
    assert recorded.stdout == "Refunded.\n"
    assert playhead.outline() == ["model", "tool:lookup_order", "model", "tool:refund", "model"]
    parent = playhead.show()

    provider.script()
    assert playhead.replay().stdout == recorded.stdout
    assert provider.received == []

    provider.script(calls("refund", order_id="A-17"), says("It was delivered."))
    fork = playhead.fork("--at", "tool:lookup_order", "--result", '{"status": "delivered"}').json

    assert outline(fork) == [
        "model recorded",
        "tool:lookup_order edited",
        "model",
        "tool:refund recorded",
        "model",
    ]
    assert fork["parent"] == {"run": parent["id"], "step": 2}
    assert (fork["output"], fork["stdout"]) == ("It was delivered.", "It was delivered.\n")
    assert provider.model_calls[0].prompt.messages[-1].text == '{"status": "delivered"}'
    assert playhead.lines() == ["refund A-17"]
    assert playhead.show(parent["id"]) == parent
