"""A trace that has the provider's response costs what a recording of that call would."""

import json

import pytest

ASKED = [{"role": "user", "content": "Tide?"}]
AN_HOUR = {
    "type": "message",
    "model": "claude-haiku-4-5",
    "stop_reason": "end_turn",
    "content": [{"type": "text", "text": "Low."}],
    "usage": {
        "input_tokens": 0,
        "output_tokens": 100,
        "cache_creation_input_tokens": 100_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 100_000},
    },
}
SEARCHED = {
    "object": "response",
    "model": "gpt-5.5",
    "status": "completed",
    "output": [{"type": "web_search_call", "action": {"type": "search", "query": "private"}}],
    "usage": {"input_tokens": 100, "output_tokens": 0},
}
GROUNDED = {  # As the Python SDK dumps it.
    "model_version": "gemini-3.5-flash",
    "candidates": [{"grounding_metadata": {"web_search_queries": ["private"]}}],
    "usage_metadata": {"prompt_token_count": 100, "candidates_token_count": 0},
}


def mlflow_span(response):
    said = {"spanType": "CHAT_MODEL", "spanInputs": {"messages": ASKED}, "spanOutputs": response}
    attributes = [
        {"key": f"mlflow.{key}", "value": {"stringValue": json.dumps(value)}}
        for key, value in said.items()
    ]
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "ask", "attributes": attributes}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def trajectory(response):
    reply = {"role": "assistant", "content": "Low.", "extra": {"response": response}}
    return {"trajectory_format": "mini-swe-agent-1", "messages": [*ASKED, reply]}


@pytest.mark.parametrize("logged", [mlflow_span, trajectory])
@pytest.mark.parametrize(
    ("response", "cost"), [(AN_HOUR, 0.2005), (SEARCHED, 0.0105), (GROUNDED, 0.01415)]
)
def test_what_has_a_rate_of_its_own_is_priced_at_it(imported, logged, response, cost):
    (run,) = imported(logged(response))

    assert run.cost_usd == pytest.approx(cost)
    assert "private" not in json.dumps(run.model_steps[0].extra["billed"])


def test_inspect_logs_the_response_beside_counts_that_lack_the_hour(imported):
    usage = {"input_tokens": 0, "output_tokens": 100, "input_tokens_cache_write": 100_000}
    output = {"model": "claude-haiku-4-5", "usage": usage}
    event = {"event": "model", "input": ASKED, "output": output, "call": {"response": AN_HOUR}}
    sample = {"id": 1, "epoch": 1, "messages": ASKED, "events": [event]}

    (run,) = imported({"version": 2, "eval": {"task": "tides"}, "samples": [sample]})

    assert run.cost_usd == pytest.approx(0.2005)


def test_langchain_counts_what_it_cached_only_by_how_long_it_lasts(imported):
    details = {"ephemeral_5m_input_tokens": 40_000, "ephemeral_1h_input_tokens": 60_000}
    usage = {"input_tokens": 100_000, "output_tokens": 0, "total_tokens": 100_000}
    usage["input_token_details"] = {"cache_creation": 0, **details}
    outputs = {
        "generations": [[{"message": {"kwargs": {"content": "Low.", "usage_metadata": usage}}}]]
    }
    inputs = {"model": "claude-haiku-4-5", "messages": ASKED}
    row = {"id": "r", "trace_id": "r", "name": "ask", "run_type": "llm"}

    (run,) = imported(row | {"inputs": inputs, "outputs": outputs})

    assert run.cost_usd == pytest.approx(0.04 * 1.25 + 0.06 * 2)
