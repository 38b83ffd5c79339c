from dataclasses import replace

import pytest
from traces import CALL, MESSAGES, TOOL, har_entry

from playhead.importers.chat import from_messages
from playhead.inspector.view import RunView
from playhead.journal.recordings import write_recording


def outline(run):
    return [(depth, step.kind, step.name) for step, depth in run.walk()]


def texts(run, step):
    return [message.text for message in run.prompt(run.step(step)).messages]


@pytest.mark.parametrize(
    "lines", [[MESSAGES], MESSAGES, [{"messages": MESSAGES}], [[{"reward": 0, "log": MESSAGES}]]]
)
def test_every_layout_of_a_conversation_is_the_same_run(imported, lines):
    (run,) = imported(*lines)

    assert run.run.id == from_messages(MESSAGES, "any").run.id
    assert [(s.kind, s.extra["message"]) for s in run.steps] == [
        ("model", 2),
        ("tool", 3),
        ("model", 4),
    ]
    assert texts(run, "model#2") == ["Be brief.", "Weather in Tromsø?", "", "snow"]


@pytest.mark.parametrize("wrap", [lambda messages: messages, lambda m: {"messages": m}])
def test_each_line_may_be_a_conversation(imported, wrap):
    runs = imported(wrap(MESSAGES), wrap(MESSAGES[:3]))

    assert [(run.run.name, len(run.steps)) for run in runs] == [("trace#1", 3), ("trace#2", 1)]
    assert "no result for the model's calls to weather" in runs[1].run.problems[-1]


def test_a_logged_request_keeps_its_model_and_tools(imported):
    (run,) = imported({"model": "gpt-4o", "tools": [TOOL], "messages": MESSAGES})
    prompt = run.prompt(run.step("model#2"))

    assert (prompt.model, prompt.tools[0].name, run.run.problems) == ("gpt-4o", "weather", ())


@pytest.mark.parametrize("key", ["traj", "messages"])
def test_a_rows_short_fields_are_labels_and_change_nothing_else(imported, key):
    facts = {"reward": 0.0, "task": "t-7", "solved": False}
    others = {"info": {"answer": 1}, "essay": "word " * 50, "api_key": "abc", "nothing": None}
    (labelled,), (plain,) = imported({**facts, **others, key: MESSAGES}), imported(MESSAGES)

    assert labelled.summary.labels == facts
    unlabelled = replace(labelled.recording, run=replace(labelled.run, labels={}))
    assert write_recording(unlabelled) == write_recording(plain.recording)


def test_anthropics_blocks_are_read_too(imported):
    use = {"type": "tool_use", "id": "t", "name": "weather", "input": {"city": "Oslo"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "down", "is_error": True}
    (run,) = imported(
        [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    )
    tool = run.step("tool:weather")

    assert (tool.detail.asked, tool.status, tool.error.message) == (
        {"city": "Oslo"},
        "error",
        "down",
    )


def test_a_reused_call_id_belongs_to_the_latest_call():
    asks = {"role": "assistant", "tool_calls": [CALL]}
    run = RunView(from_messages([asks, asks, MESSAGES[3]], "log"))

    assert run.step("tool").detail.asked_by == run.step("model#2").id


def test_a_long_log_takes_memory_in_proportion_to_its_length():
    recording = from_messages(MESSAGES[1:] * 200, "log")
    bodies = [step.detail.asked.body for step in recording.steps if step.kind == "model"]

    assert (
        sum(len(p) for b in bodies for p in b.pieces if isinstance(p, bytes)) < 2 * bodies[-1].size
    )
    assert len(texts(RunView(recording), "model#400")) == 799


def trajectory(name, *steps, **fields):
    return {"schema_version": "ATIF-v1.7", "agent": {"name": name}, "steps": steps, **fields}


def test_an_embedded_atif_sub_agent_is_inside_the_tool_that_started_it(imported):
    result = {
        "source_call_id": "c",
        "content": "42",
        "subagent_trajectory_ref": [{"trajectory_id": "s"}],
    }
    turn = {
        "source": "agent",
        "tool_calls": [{"tool_call_id": "c", "function_name": "delegate", "arguments": {}}],
        "observation": {"results": [result]},
    }
    sub = trajectory("counter", {"source": "agent", "message": "42"}, trajectory_id="s")
    (run,) = imported(trajectory("lead", turn, subagent_trajectories=[sub]))

    assert outline(run) == [
        (0, "agent", "lead"),
        (1, "model", ""),
        (1, "tool", "delegate"),
        (2, "agent", "counter"),
        (3, "model", ""),
    ]


def test_an_atif_sub_agent_in_another_file_is_not_taken_for_an_embedded_one(imported):
    results = [{"content": "42", "subagent_trajectory_ref": [{"trajectory_path": "other.json"}]}]
    turn = {"source": "agent", "observation": {"results": results}}
    sub = {"trajectory_id": "s", "steps": [{"source": "agent", "message": "Unrelated."}]}
    (run,) = imported(trajectory("lead", turn, subagent_trajectories=[sub]))

    assert run.run.problems == ("A sub-agent's steps are in another file: other.json.",)


def test_atif_calls_and_results_with_no_ids_are_paired_in_order(imported):
    turn = {
        "source": "agent",
        "tool_calls": [{"function_name": "first"}, {"function_name": "second"}],
        "observation": {"results": [{"content": "one"}, {"content": "two"}]},
    }
    (run,) = imported(trajectory("lead", turn))

    assert [run.step(f"tool:{name}").detail.value for name in ("first", "second")] == ["one", "two"]


def test_an_atif_compaction_replaces_the_history(imported):
    compaction = {
        "source": "system",
        "message": "Compacted",
        "observation": {"results": [{"content": "In short."}]},
        "extra": {"context_management": {"boundary": "replace"}},
    }
    said = [{"source": "user", "message": "At length."}, {"source": "agent", "message": "Yes."}]
    (run,) = imported(trajectory("lead", *said, compaction, said[1]))

    assert texts(run, "model#2") == ["In short."]


def test_codex_counts_tokens_once_wherever_the_count_comes_and_follows_a_compaction(imported):
    def item(**payload):
        return {"type": "response_item", "payload": payload}

    def count(total, last):
        info = {
            "total_token_usage": {"input_tokens": total},
            "last_token_usage": {"input_tokens": last},
        }
        return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}

    summary = {"type": "message", "role": "user", "content": "In short."}
    (run,) = imported(
        {"type": "session_meta", "payload": {"id": "s", "instructions": "Code."}},
        item(type="message", role="user", content="List."),
        item(type="local_shell_call", call_id="c", action={"command": ["ls"]}),
        item(type="function_call_output", call_id="c", output="a.py"),
        count(10, 10),
        {"type": "compacted", "payload": {"message": "", "replacement_history": [summary]}},
        item(type="reasoning", summary=[]),
        count(10, 10),
        item(type="message", role="assistant", content="One file."),
        count(17, 7),
    )

    assert [run.usage(step).input_tokens for step in run.model_steps] == [10, 7]
    assert run.step("tool:local_shell").detail.value == "a.py"
    assert texts(run, "model#2") == ["Code.", "In short."]


def test_a_langsmith_run_without_its_second_half_is_unfinished(imported):
    run = {
        "id": "a",
        "run_type": "llm",
        "start_time": 1_700_000_000_000,
        "inputs": {"messages": MESSAGES},
    }
    (view,) = imported({"post": [run]})

    assert (view.run.status, view.steps[0].status) == ("interrupted", "incomplete")


def test_a_browsers_har_keeps_its_api_calls_and_failures_and_not_its_assets(imported):
    def get(url, status, kind):
        response = {"status": status, "content": {"mimeType": kind}}
        return {"request": {"method": "GET", "url": url}, "response": response}

    entries = [
        get("https://example.com/logo.png", 200, "image/png"),
        get("https://example.com/orders?id=7", 404, "application/json"),
        {**har_entry(2), "response": {"status": 0, "_error": "net::ERR_FAILED"}},
    ]
    (run,) = imported({"log": {"entries": entries}})

    assert outline(run) == [(0, "http", "GET example.com/orders"), (0, "model", "")]
    assert [step.status for step in run.steps] == ["error", "error"]
    assert run.steps[1].detail.asked.dialect == "openai_chat"
