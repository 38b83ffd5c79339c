"""A real OpenTelemetry SDK sends a live agent's trace to `playhead ui`, and it is forked."""

import json

from harness import calls, says
from harness.cli import outline


def test_a_trace_that_the_sdk_sent_is_forked_with_the_local_program(playhead, provider):
    provider.script(calls("lookup", order="A-17"), calls("refund", amount=5), says("Refunded."))
    laptop = dict(playhead.env, OTEL_SDK_DISABLED="false")
    with playhead.start("ui", "--port", "0", "--no-open") as ui:
        try:
            printed = (line.split()[1] for line in ui.stderr if line.startswith("  export "))
            variables = dict(next(printed).split("=", 1) for _ in range(2))
            playhead.env = laptop | variables | {"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}
            assert playhead.python("traced_agent.py").stdout == "Refunded.\n"
        finally:
            ui.terminate()
    playhead.env = laptop
    trace = playhead.show()
    assert (trace["name"], trace["status"], trace["problems"]) == ("support", "ok", [])
    kinds = ["agent:support", "model", "tool:lookup", "model", "tool:refund", "model"]
    assert outline(trace) == [f"{kind} imported" for kind in kinds]

    provider.script(says("We sent you $5."))
    edit = ("--at", "model#3", "--system", "Name the amount.")
    fork = playhead.fork(*edit, "traced_agent.py", run=trace).json

    assert fork["stdout"] == "We sent you $5.\n"
    assert outline(fork) == [
        "model recorded",
        "tool:lookup recorded",
        "model recorded",
        "tool:refund recorded",
        "model",
    ]
    results = [m.text for m in provider.model_calls[-1].prompt.messages if m.role == "tool"]
    lost = {"order": "A-17", "status": "lost", "note": "très tard"}
    assert results == [json.dumps(lost), "5"]
    assert provider.model_calls[-1].prompt.system == "Name the amount."
    assert (len(provider.model_calls), playhead.lines()) == (1, ["lookup", "refund"])
