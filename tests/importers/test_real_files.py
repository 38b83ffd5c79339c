"""The public traces. The expected figures were counted from the files' JSON, not by Playhead."""

import json

import pytest

from playhead.importers import read_file
from playhead.importers.source import read_json
from playhead.inspector.view import RunView
from playhead.journal.recordings import read_recording, write_recording
from playhead.model.steps import value_of

# Steps, steps at the top, depth, model calls, tool calls, tokens in and tokens out.
# W: generations that only wrap others are left out. B: only `start` events are calls.
# K: the spans name no kind, so their outputs were read. S: one step is the summarisation.
EXPECTED = {
    "exports/any-agent/GOOGLE_trace.json": (7, 7, 1, 3, 3, 2251, 86),
    "exports/any-agent/OPENAI_trace.json": (6, 1, 2, 3, 2, 1020, 76),
    "exports/any-agent/SMOLAGENTS_trace.json": (7, 1, 2, 3, 3, 2294, 87),
    "exports/any-agent/TINYAGENT_trace.json": (8, 1, 2, 4, 3, 1369, 156),
    "exports/codex/rollout-editing.jsonl": (13, 13, 1, 5, 8, 71213, 1627),
    "exports/jaeger/helm_2.json": (72, 1, 8, 1, 0, 1822, 43),
    "exports/jaeger/k8s.json": (73, 1, 8, 1, 0, 2203, 139),
    "exports/langfuse/api-autogen-2025-06-06.json": (2, 1, 2, 1, 0, 41, 3),
    "exports/langfuse/api-beeai-2025-08-01.json": (29, 1, 4, 3, 1, 5542, None),  # B
    "exports/langfuse/api-crewai-2025-07-11.json": (6, 1, 4, 1, 0, 190, 164),
    "exports/langfuse/api-google-adk-2025-08-28.json": (5, 1, 4, 2, 1, 67, 9),
    "exports/langfuse/api-google-gemini-2025-08-01.json": (1, 1, 1, 1, 0, 6, 2055),
    "exports/langfuse/api-llamaindex-2025-06-05.json": (2, 1, 2, 1, 0, 13, 81),
    "exports/langfuse/api-microsoft-agent-2025-12-17.json": (4, 1, 2, 2, 1, 293, 106),
    "exports/langfuse/api-openai-agents-2025-09-30.json": (5, 1, 3, 2, 1, 140, 44),
    "exports/langfuse/api-pydantic-ai-2025-06-06.json": (3, 1, 3, 1, 0, 31, 96),
    "exports/langfuse/api-pydantic-ai-tools-2025-12-04.json": (12, 1, 4, 4, 3, 1315, 209),
    "exports/langfuse/api-pydantic-ai-with-gemini-2025-12-24.json": (1, 1, 1, 1, 0, 40, 159),
    "exports/langfuse/api-vercel-aisdk-2025-11-17.json": (3, 1, 2, 1, 1, 62, 85),  # W
    "exports/langfuse/prism-langfuse-3.json": (7, 1, 3, 2, 1, 18439, 473),  # W
    "exports/langfuse/ui-autogen-2025-06-06.json": (2, 1, 2, 1, 0, 41, 3),
    "exports/langfuse/ui-google-adk-2025-08-28.json": (5, 1, 4, 2, 1, 67, 9),
    "exports/langfuse/ui-google-gemini-2025-08-01.json": (1, 1, 1, 1, 0, 6, 2055),
    "exports/langfuse/ui-llamaindex-2025-06-05.json": (2, 1, 2, 1, 0, 13, 81),
    "exports/langfuse/ui-microsoft-agent-2025-10-14.json": (4, 1, 2, 2, 1, 656, 105),
    "exports/langfuse/ui-openai-agents-2025-09-30.json": (5, 1, 3, 2, 1, 140, 44),
    "exports/langfuse/ui-pydantic-ai-tools-2025-12-04.json": (12, 1, 4, 4, 3, 1315, 209),
    "exports/langsmith/langsmith_js_wrap_openai_reasoning.json": (1, 1, 1, 1, 0, 43, 1901),
    "exports/langsmith/langsmith_js_wrap_openai_stream.json": (1, 1, 1, 1, 0, 9, 9),
    "exports/langsmith/langsmith_py_wrap_openai_.json": (1, 1, 1, 1, 0, 9, 9),
    "exports/langsmith/langsmith_py_wrap_openai_stream.json": (1, 1, 1, 1, 0, 9, 9),
    "exports/langsmith/trace_genres_revenue.jsonl": (15, 1, 3, 4, 3, 3327, 302),
    "exports/langsmith/trace_popular_artists.jsonl": (15, 1, 3, 4, 3, 5234, 433),
    "exports/langsmith/trace_top_customers.jsonl": (13, 1, 3, 3, 3, 3145, 409),
    "exports/otlp/any_agent_openai.otlp.json": (6, 1, 2, 3, 2, 1020, 76),
    "exports/otlp/smol_deep_research_agent.json": (8, 1, 2, 6, 0, 17952, 7122),
    "exports/strands/autogen_live_spans.json": (3, 2, 2, 0, 1, None, None),
    "exports/strands/openai_agents_genai_adot_spans.json": (17, 1, 7, 3, 1, 692, 102),
    "exports/strands/openai_agents_genai_live_spans.json": (17, 1, 3, 8, 5, 1870, 253),
    "exports/strands/openinference_adot_spans.json": (8, 8, 1, 3, 1, None, None),  # K
    "exports/strands/openinference_live_spans.json": (6, 1, 2, 2, 1, None, None),
    "exports/strands/otel_genai_convention_spans.json": (5, 1, 2, 2, 2, 200, 60),
    "exports/strands/pydantic_ai_live_spans.json": (4, 1, 2, 2, 1, 1251, 78),
    "exports/tempo/tempo_export_with_batches.json": (86, 10, 7, 2, 1, 4648, 129),
    "exports/har/ai-sdk-capture-Google-Gemini.har": (1, 1, 1, 1, 0, 12, 2),
    "exports/har/ai-sdk-capture-and-transform-Anthropic-cache.har": (1, 1, 1, 1, 0, 2431, 5),
    "exports/har/ai-sdk-capture-and-transform-OpenAI-cache.har": (1, 1, 1, 1, 0, 330, 9),
    "exports/har/ai-sdk-propagate-agent-name.har": (1, 1, 1, 1, 0, 79, 22),
    "exports/har/ai-sdk-properly-scope.har": (2, 2, 1, 2, 0, 83, 31),
    "exports/har/anthropic-beta-messages-with-thinking.har": (1, 1, 1, 1, 0, 49, 186),
    "exports/har/anthropic-messages-streaming.har": (1, 1, 1, 1, 0, 17, 158),
    "exports/har/anthropic-messages.har": (1, 1, 1, 1, 0, 17, 137),
    "exports/har/openai-function-calling.har": (1, 1, 1, 1, 0, 82, 16),
    "exports/har/openai-responses-non-streaming.har": (1, 1, 1, 1, 0, 14, 26),
    "exports/har/openai-streaming-completion.har": (1, 1, 1, 1, 0, None, None),
    "atif/harbor_terminus2_invalid_json.json": (8, 1, 2, 4, 3, 2417, 200),
    "atif/harbor_terminus2_sub_answers.json": (2, 1, 2, 1, 0, 700, 120),
    "atif/harbor_terminus2_sub_questions.json": (2, 1, 2, 1, 0, 100, 20),
    "atif/harbor_terminus2_sub_summary.json": (2, 1, 2, 1, 0, 500, 200),
    "atif/harbor_terminus2_summarization.json": (16, 1, 2, 7, 7, 6502, 690),  # S
    "atif/harbor_terminus2_timeout.json": (7, 1, 2, 3, 3, 882, 115),
    "atif/nemo_exmp03_atif.json": (2, 1, 2, 1, 0, None, None),
    "atif/nemo_exmp04_atif.json": (4, 1, 2, 2, 1, None, None),
    "atif/nemo_exmp05_atif.json": (4, 1, 2, 2, 1, None, None),
    "atif/nemo_exmp06_atif.json": (4, 1, 2, 3, 0, None, None),
    "swe-agent/6e44b9__sweagenttestrepo-1c2844.traj": (10, 10, 1, 5, 5, None, None),
    "swe-agent/pydicom__pydicom-1458.traj": (24, 24, 1, 12, 12, None, None),
    "swe-agent/swe-agent__test-repo-i1.traj": (10, 10, 1, 5, 5, None, None),
}


def views(path):
    """As they come back from storage."""
    stored = (read_recording(each.run.id, [write_recording(each)]) for each in read_file(path))
    return list(map(RunView, stored))


def test_every_public_trace_has_its_figures_here(shared_data):
    patterns = ("exports/*/*.json*", "exports/*/*.har", "atif/*.json", "swe-agent/*.traj")
    found = {str(path.relative_to(shared_data)) for p in patterns for path in shared_data.glob(p)}
    assert found == EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_trace_imports_with_its_steps_tree_and_tokens(shared_data, name):
    runs = views(shared_data / name)
    steps = [step for run in runs for step in run.steps]

    assert (
        len(steps),
        sum(step.parent is None for step in steps),
        1 + max(depth for run in runs for _, depth in run.walk()),
        sum(step.kind == "model" for step in steps),
        sum(step.kind == "tool" for step in steps),
        sum(run.input_tokens or 0 for run in runs) or None,
        sum(run.output_tokens or 0 for run in runs) or None,
    ) == EXPECTED[name]
    assert {step.origin for step in steps} == {"imported"}
    for run, again in zip(runs, read_file(shared_data / name), strict=True):
        assert run.run == again.run
        assert [step.id for step in run.steps] == [step.id for step in again.steps]
        assert run.run.imported and not run.run.program and int(run.run.id, 16)
    # These two show no model call that asks for a tool.
    if "beeai" not in name and "autogen_live" not in name:
        assert all(step.detail.asked_by for step in steps if step.kind == "tool")


def strings(value):
    """Each text in a value, also in JSON that is inside a text."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        try:
            inner = json.loads(value)
        except ValueError:
            inner = None
        yield from strings(inner) if isinstance(inner, dict | list | str) else [value]


def stated_answer(name, text):
    """What the file itself gives as the outcome, if its format has a place for that."""
    records = [record for _, record in read_json(text)]
    if "codex" in name:
        said = [r["payload"] for r in records if r["payload"].get("role") == "assistant"]
        return said[-1]["content"][0]["text"]
    if "trace_" in name and "langsmith" in name:
        outputs = [r["outputs"] for r in records if "messages" in (r.get("outputs") or ())]
        return outputs[-1]["messages"][-1]["content"]
    record = records[0] if isinstance(records[0], dict) else {}
    if name.startswith("atif"):
        return [step["message"] for step in record["steps"] if step["source"] == "agent"][-1]
    if name.startswith("swe-agent"):
        return record["info"]["submission"]
    return record.get("trace", {}).get("output") or record.get("final_output")


# These end with a call to a tool, or have no model call.
NO_ANSWER = ("vercel-aisdk", "autogen_live", "function-calling", "agent-name")


@pytest.mark.parametrize("name", [n for n in EXPECTED if not any(map(n.__contains__, NO_ANSWER))])
def test_a_trace_keeps_its_final_answer(shared_data, name):
    run = views(shared_data / name)[-1]
    shown = [*strings(run.run.result), *strings(run.output)]
    at_the_top = strings([value_of(step) for step in run.children(None)])
    stated = strings(stated_answer(name, (shared_data / name).read_bytes()))

    assert any(shown) and max(stated, key=len, default="") in ("", *shown, *at_the_top)


def test_one_trace_in_two_formats_is_the_same_run(shared_data):
    (otlp,) = views(shared_data / "exports/otlp/any_agent_openai.otlp.json")
    (flat,) = views(shared_data / "exports/any-agent/OPENAI_trace.json")

    assert otlp.run.id == flat.run.id == f"{100927429609276267646756448943279827607:032x}"
    assert [(s.id, s.parent, s.name) for s in otlp.steps] == [
        (s.id, s.parent, s.name) for s in flat.steps
    ]
    assert "The trace lacks the prompt of 2 of 3 model calls." in otlp.run.problems


def test_a_call_that_three_instrumentations_wrapped_keeps_what_a_fork_needs(shared_data):
    (run,) = views(shared_data / "exports/tempo/tempo_export_with_batches.json")
    first, second = run.model_steps
    prompt, tool = run.prompt(second), run.step("tool:helm_list_releases")

    assert prompt.model == "gpt-4.1-mini" and prompt.params == {}
    assert prompt.system.startswith("# Helm AI Agent System Prompt")
    assert [message.role for message in prompt.messages] == ["system", "user", "assistant", "tool"]
    assert prompt.tools[0].parameters["required"] == ["name", "namespace"]
    assert (tool.detail.call_id, tool.detail.asked_by) == (
        "call_w0eKlvnaE7S9GQJeSSs0gn05",
        first.id,
    )


def test_a_history_that_the_provider_kept_is_said_to_be_missing(shared_data):
    (run,) = views(shared_data / "exports/langfuse/api-microsoft-agent-2025-12-17.json")

    assert [step.extra.get("lacks") for step in run.model_steps] == [None, ["history"]]


def test_tau_bench_gives_a_step_for_each_turn_and_its_reward_as_a_label(shared_data):
    path = shared_data / "tau-bench/gpt-4o-airline.json"
    kinds = {"assistant": "model", "tool": "tool"}

    for record, recording in zip(json.loads(path.read_text()), read_file(path), strict=True):
        turns = [(i, kinds[m["role"]]) for i, m in enumerate(record["traj"]) if m["role"] in kinds]
        assert [(step.extra["message"], step.kind) for step in recording.steps] == turns
        assert all(step.detail.asked_by for step in recording.steps if step.kind == "tool")
        assert recording.run.labels == {k: record[k] for k in ("task_id", "reward", "trial")}


def test_each_speaker_of_a_group_chat_is_an_agent(shared_data):
    paths = [*shared_data.glob("who-and-when/*/*.json"), *shared_data.glob("agentrx/mag*/*.json")]
    assert len(paths) == 124
    for path in paths:
        record = json.loads(path.read_text())
        history = record if isinstance(record, list) else record["history"]
        (run,) = map(RunView, read_file(path))

        assert {step.extra["message"]: run.agent(step) for step in run.model_steps} == {
            index: message.get("name") or message["role"].split(" (")[0]
            for index, message in enumerate(history)
            if message["role"] != "human"
        }
